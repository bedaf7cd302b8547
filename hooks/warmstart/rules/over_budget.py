"""`over-budget`: a file that every session reads has grown too long."""

from collections.abc import Iterator
from typing import NamedTuple

from warmstart.logbook.store import Logbook
from warmstart.rules.finding import Finding, command
from warmstart.text.cleaning import scrub
from warmstart.text.terminal import one_line
from warmstart.tokens.count import ENCODING, TokenCounter

CODEX_BYTES = 32 * 1024


class Part(NamedTuple):
    """A heading and what stands under it."""

    title: str
    line: int
    tokens: int

    @property
    def name(self) -> str:
        """How a message refers to it."""
        title = one_line(scrub(self.title), 60)
        return f'"{title}"' if title else "the opening text"


def budget_of(logbook: Logbook, path: str) -> int | None:
    """How many tokens the file may have, if it is of a kind that has a budget."""
    budgets = logbook.config.budgets
    return {"agents": budgets.agents, "handoff": budgets.handoff}.get(logbook.kind(path) or "")


def check(logbook: Logbook, path: str) -> Iterator[Finding]:
    """Judge a handoff or the agents' file, and name its heaviest section."""
    budget = budget_of(logbook, path)
    if budget is None or not (text := logbook.text(path)):
        return
    size, counter = len(text.encode()), TokenCounter(text)
    remember = logbook.repo.cache.remember
    if size > budget and remember(f"exceeds {budget}", text, lambda: counter.exceeds(text, budget)):
        message = f"{counter.count(text):,} tokens ({ENCODING}), over the budget of {budget:,}"
    elif size > CODEX_BYTES and logbook.kind(path) == "agents":
        message = f"{size:,} bytes, and Codex reads only the first {CODEX_BYTES:,}"
    else:
        return
    heaviest = max(_parts(text, counter), key=lambda part: part.tokens)
    message += f"; the heaviest section is {heaviest.name}, with {heaviest.tokens:,} tokens"
    fix = _fix(logbook, path, heaviest, counter.count(text) - budget, counter)
    yield Finding("over-budget", path, heaviest.line, message, fix)


def _parts(text: str, counter: TokenCounter) -> Iterator[Part]:
    """The file, cut at the highest level of heading that it uses more than once."""
    from warmstart.logbook.document import parse, split_lines

    document, lines = parse(text), split_lines(text)
    levels = [block.level for block in document.blocks]
    depth = next((level for level in range(1, 7) if levels.count(level) > 1), 6)
    headings = (block for block in document.blocks if 0 < block.level <= depth)
    titles = {1: ""} | {heading.line: document.title(heading) for heading in headings}
    for line, following in zip(titles, [*titles, len(lines) + 1][1:], strict=True):
        yield Part(titles[line], line, counter.count("".join(lines[line - 1 : following - 1])))


def _fix(logbook: Logbook, path: str, heaviest: Part, excess: int, counter: TokenCounter) -> str:
    if logbook.kind(path) == "agents":
        return f"move the detail of {heaviest.name} to a page of its own, and leave a link to it"
    if path == logbook.config.paths.progress:
        handoff = logbook.handoff(path)
        movable = [*handoff.texts("done")[:-1], *handoff.texts("pending")[:-1]]
        if counter.count("".join(f"- {text}\n" for text in movable)) >= excess:
            return command(logbook.repo, "tidy")
    return f"cut {heaviest.name} to what the next session needs, and link to the rest"
