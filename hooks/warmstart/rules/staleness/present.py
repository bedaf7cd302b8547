"""Which lines speak of the present. A record of the past stays true when its files go."""

import re
from collections.abc import Iterable, Iterator

from warmstart.logbook.records import Decision
from warmstart.logbook.store import Logbook

_LIVE_FIELDS = ("objective", "pending", "next", "read", "skills")
_LOG_HEADING = (
    r"(?i)\b(?:change ?log|(?:recent|latest) (?:changes|updates|work)|history|(?:work|session) log"
    r"|release notes|completed|20\d\d-\d\d-\d\d)\b"
)


def live_lines(logbook: Logbook, path: str, lines: list[str]) -> list[int]:
    """The numbers of the lines that may tell the next session what is so."""
    kind = logbook.kind(path)
    if kind == "agents":
        return list(range(1, len(lines) + 1))
    if kind not in ("handoff", "decisions"):
        return []
    live = {line for decision in logbook.decisions(path) for line in _scope(decision, lines)}
    if kind == "handoff":
        handoff = logbook.handoff(path)
        live.update(_covered((i.line, i.end) for f in _LIVE_FIELDS for i in handoff.items(f)))
    return sorted(line for line in live if line <= len(lines))


def settled_lines(logbook: Logbook, path: str) -> set[int]:
    """Those of the live lines that a closer, dearer look shows to be past."""
    if logbook.kind(path) == "agents":
        text = logbook.text(path) or ""
        return set(logbook.repo.cache.remember("logs", text, lambda: [*_covered(_logs(text))]))
    from warmstart.logbook.ledger import Ledger

    ledger = Ledger(logbook)
    spans = [(d.line, d.end) for d, file in ledger.decisions() if file == path and d.superseded]
    if logbook.kind(path) == "handoff":
        still_open = {entry.item for entry in ledger.open_items() if entry.path == path}
        pending = logbook.handoff(path).items("pending")
        spans += [(item.line, item.end) for item in pending if item not in still_open]
    return set(_covered(spans))


def _scope(decision: Decision, lines: list[str]) -> Iterator[int]:
    """Where a decision says what it applies to. Its reasons tell how things stood at the time."""
    for number, line in enumerate(lines[decision.line - 1 : decision.end], decision.line):
        is_scope = any(pattern in line for pattern in decision.applies_to)
        if is_scope and not re.match(r"(?i)\W*(?:why|rejected)\b", line):
            yield number


def _logs(text: str) -> Iterator[tuple[int, int]]:
    """The comments, and the sections that are a log of changes."""
    from warmstart.logbook.document import parse

    document = parse(text)
    yield from ((line, line) for line in document.hidden)
    level = 0
    for block in document.blocks:
        if block.level and not (level and block.level > level):
            is_log = block.line > 1 and re.search(_LOG_HEADING, block.text)
            level = block.level if is_log else 0
        if level:
            yield block.line, block.end


def _covered(spans: Iterable[tuple[int, int]]) -> Iterator[int]:
    return (line for first, last in spans for line in range(first, last + 1))
