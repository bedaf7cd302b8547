"""`over-budget`: a file that every session reads has grown too long."""

from collections.abc import Iterator
from typing import NamedTuple

from warmstart.logbook.store import Logbook
from warmstart.rules.finding import Finding, command
from warmstart.text.secrets import redact
from warmstart.text.terminal import one_line
from warmstart.tokens.count import ENCODING, TokenCounter, exceeds

CODEX_BYTES = 32 * 1024


class Part(NamedTuple):
    """A heading and what stands under it."""

    title: str
    line: int
    tokens: int


def budget_of(logbook: Logbook, path: str) -> int | None:
    """How many tokens the file may have, if it is of a kind that has a budget."""
    budgets = logbook.config.budgets
    return {"agents": budgets.agents, "handoff": budgets.handoff}.get(logbook.kind(path) or "")


def check(logbook: Logbook, path: str) -> Iterator[Finding]:
    """Judge a handoff or the agents' file, and name its heaviest section."""
    budget = budget_of(logbook, path)
    if budget is None or not (text := logbook.text(path)):
        return
    size = len(text.encode())
    too_many = size > budget and logbook.repo.cache.remember(
        f"exceeds {budget}", text, lambda: exceeds(text, budget)
    )
    if not too_many and not (size > CODEX_BYTES and logbook.kind(path) == "agents"):
        return
    counter = TokenCounter(text)
    if too_many:
        message = f"{counter.count(text):,} tokens ({ENCODING}), over the budget of {budget:,}"
    else:
        message = f"{size:,} bytes, and Codex reads only the first {CODEX_BYTES:,}"
    heaviest = max(_parts(text, counter), key=lambda part: part.tokens)
    name = f'"{one_line(redact(heaviest.title), 60)}"' if heaviest.title else "the opening text"
    message += f"; the heaviest section is {name}, with {heaviest.tokens:,} tokens"
    yield Finding("over-budget", path, heaviest.line, message, _fix(logbook, path, heaviest, name))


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


def _fix(logbook: Logbook, path: str, heaviest: Part, section: str) -> str:
    if logbook.kind(path) == "agents":
        return f"move the detail of {section} to a page of its own, and leave a link to it"
    if path == logbook.config.paths.progress and _is_finished_work(logbook, path, heaviest):
        return command(logbook.repo, "tidy")
    return (
        f"cut {section} to what the next session needs; link to plans and logs, do not paste them"
    )


def _is_finished_work(logbook: Logbook, path: str, part: Part) -> bool:
    sections = logbook.handoff(path).sections
    return not any(
        s.line == part.line and s.field in ("objective", "pending", "next") for s in sections
    )
