"""Check a logbook file against its token budget, and say what to cut."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from warmstart.config import Severity
from warmstart.fixes import warmstart_command
from warmstart.format.inline import ITEM_TAGS
from warmstart.logbook.finding import Finding
from warmstart.logbook.store import Logbook
from warmstart.text.lines import lines_with_endings
from warmstart.text.sanitize import display_line
from warmstart.tokens.count import ENCODING, TokenCounter

ROUTINE_SECTION = r"(?s)<!-- warmstart:begin -->.*<!-- warmstart:end -->\r?\n"  # of AGENTS.md
VIEW_SECTION = r"<!-- warmstart: view [^\n]*?-->[\s\S]*?<!-- warmstart: end -->"
_CODEX_MAX_BYTES = 32 * 1024  # how much of AGENTS.md Codex reads


class _SectionSize(NamedTuple):
    """Hold the title, the first line and the token count of a section."""

    title: str
    line: int
    tokens: int

    @property
    def name(self) -> str:
        """Return how a message refers to the section."""
        title = display_line(self.title, 60)
        return f'"{title}"' if title else "the opening text"


def token_budget(logbook: Logbook, path: str) -> int | None:
    """Return how many tokens the file may have, or None if its kind has no budget."""
    if logbook.is_notes(path):
        return None
    budgets = logbook.config.budgets
    return {"agents": budgets.agents, "handoff": budgets.handoff}.get(logbook.kind(path) or "")


def budgeted_text(text: str) -> str:
    """Return a file without what warmstart keeps there, which the team does not pay for."""
    return (
        re.sub(f"{ROUTINE_SECTION}|{VIEW_SECTION}| ?{ITEM_TAGS}", "", text)
        if "<!--" in text
        else text
    )


def check_budget(logbook: Logbook, path: str) -> Iterator[Finding]:
    """Yield a finding, naming the largest section, if a file is over its budget."""
    budget = token_budget(logbook, path)
    if budget is None or not (text := logbook.text(path)):
        return
    size, counter = len(text.encode()), TokenCounter(text)
    own_text = budgeted_text(text)
    if size > budget and logbook.repo.cache.get_or_compute(
        f"exceeds {budget}", own_text, lambda: counter.exceeds(own_text, budget)
    ):
        message = f"{counter.count(text):,} tokens ({ENCODING}), over the budget of {budget:,}"
        severity: Severity = "error"
    elif size > _CODEX_MAX_BYTES and logbook.kind(path) == "agents":
        message = f"{size:,} bytes, and Codex reads only the first {_CODEX_MAX_BYTES:,}"
        severity = "warning"  # the budget allows it, and other agents read it all
    else:
        return
    largest = max(_section_sizes(text, counter), key=lambda section: section.tokens)
    message += f"; the heaviest section is {largest.name}, with {largest.tokens:,} tokens"
    fix = _budget_fix(logbook, path, largest, counter.count(own_text) - budget, counter)
    yield Finding("over-budget", path, largest.line, message, fix, severity)


def _section_sizes(text: str, counter: TokenCounter) -> Iterator[_SectionSize]:
    """Yield the sections of a file, split at the highest heading level that it repeats."""
    from warmstart.format.document import parse_document  # slow to import

    document, lines = parse_document(text), lines_with_endings(text)
    levels = [block.level for block in document.blocks]
    depth = next((level for level in range(1, 7) if levels.count(level) > 1), 6)
    headings = (block for block in document.blocks if 0 < block.level <= depth)
    titles = {1: ""} | {heading.line: document.title(heading) for heading in headings}
    for start, end in pairwise([*titles, len(lines) + 1]):
        yield _SectionSize(titles[start], start, counter.count("".join(lines[start - 1 : end - 1])))


def _budget_fix(
    logbook: Logbook, path: str, largest: _SectionSize, excess: int, counter: TokenCounter
) -> str:
    if logbook.kind(path) == "agents":
        return f"move the detail of {largest.name} to a page of its own, and leave a link to it"
    if path == logbook.config.paths.progress:
        handoff = logbook.handoff(path)
        movable = handoff.texts("done")[:-1]
        if counter.count("".join(f"- {text}\n" for text in movable)) >= excess:
            return warmstart_command(logbook.repo, "tidy")
    return f"cut {largest.name} to what the next session needs, and link to the rest"
