"""Build the after-tool hook's indexes from the logbook and from git. See `agents.index`."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from warmstart.agents.index import Entry, source_stamps
from warmstart.agents.session_state import CONFIG, SessionState
from warmstart.briefing.decision_lines import (
    constraints,
    describe_dead_end,
    join_sentences,
    live_decisions,
)
from warmstart.briefing.overlap import files_in_flight
from warmstart.briefing.state import current_state
from warmstart.digest import hexdigest
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.logbook.dead_ends import dead_ends
from warmstart.logbook.ledger import Ledger
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.markdown.inline import as_code
from warmstart.markdown.model import Decision
from warmstart.skipped_files import SkippedFiles
from warmstart.text.globs import longest_literal
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import abbreviate_list, one_line
from warmstart.tokens.count import TokenCounter
from warmstart.transcripts.json_values import JsonObject, list_at, strings_at

MAX_ENTRY_TOKENS = 170  # leaves room for what is said around one entry
_PART_WIDTHS = (400, 250, 150, 80, 40, 15, 5)  # characters, tried in turn on a longer entry
_MAX_BRANCH_NAME = 40


class _Source(NamedTuple):
    """Hold what an entry is made from. Each of `parts` is a sentence."""

    id: str
    patterns: Sequence[str]
    parts: list[str]
    checks: dict[str, list[str]]


def build_entries(session: SessionState, previous: JsonObject) -> JsonObject:
    """Return the index of decisions and dead ends. While the config is broken, the last holds."""
    entries = [Entry(*row) for row in list_at(previous, "entries") if isinstance(row, list)]
    watched = strings_at(previous, "watched") or [os.path.join(session.top, CONFIG)]
    stamps = source_stamps(watched)
    try:
        logbook = open_logbook(Repo.find(session.top))
        paths = logbook.config.paths
        names = (CONFIG, paths.decisions, paths.progress, paths.handoffs)
        watched = [os.path.join(session.top, name) for name in names]
        stamps = source_stamps(watched)  # before reading, or an edit meanwhile would be missed
        with SkippedFiles():
            sources = list(_sources(logbook))
        entries = _entries(sources, {entry.key: entry for entry in entries})
    except WarmstartError:  # the briefing and the commit hook report it
        pass
    by_literal: dict[str, list[int]] = {}
    for number, entry in enumerate(entries):
        for literal in entry.literals:
            by_literal.setdefault(literal, []).append(number)
    return {**stamps, "entries": entries, "by_literal": by_literal}


def build_branches(session: SessionState) -> dict[str, list[str]]:
    """Return, by path, the other branches that have yet to land a change to it."""
    try:
        with SkippedFiles():
            in_flight = files_in_flight(current_state(open_logbook(Repo.find(session.top))))
    except WarmstartError:
        return {}
    branches: dict[str, list[str]] = {}
    for name, paths in in_flight.items():
        shown = display_line(name, _MAX_BRANCH_NAME)
        for path in paths:
            branches.setdefault(path, []).append(shown)
    return branches


def _sources(logbook: Logbook) -> Iterator[_Source]:
    ledger = Ledger(logbook)
    for decision, _ in live_decisions(ledger):
        if decision.applies_to:
            scope = abbreviate_list([*map(as_code, decision.applies_to)])
            why = [f"Why: {decision.why}"] if decision.why else []
            parts = [decision.title, *why, *constraints(decision)]
            parts.append(f"(Decision {decision.id}, on {scope})")
            yield _Source(decision.id, decision.applies_to, parts, _checks(decision))
    for dead_end in dead_ends(ledger):
        if dead_end.applies_to:
            parts = [f"Dead end: {describe_dead_end(dead_end)}"]
            yield _Source(dead_end.source, dead_end.applies_to, parts, {})


def _checks(decision: Decision) -> dict[str, list[str]]:
    checks = {name: [*getattr(decision, name)] for name in ("forbids", "keeps", "existing")}
    checks["frozen"] = ["yes"] if decision.frozen else []
    return {name: texts for name, texts in checks.items() if texts}


def _entries(sources: Sequence[_Source], known: dict[str, Entry]) -> list[Entry]:
    """Return an entry for each source. Only new ones are redacted and counted, which is slow."""
    by_key = {hexdigest(ascii(source).encode())[:16]: source for source in sources}
    new = (source for key, source in by_key.items() if key not in known)
    counter = TokenCounter("\n".join(_line(source.parts)[:2000] for source in new))
    return [known.get(key) or _entry(key, source, counter) for key, source in by_key.items()]


def _entry(key: str, source: _Source, counter: TokenCounter) -> Entry:
    """Return a source as one line. In a long one each part is cut, so that none is lost."""
    parts = [display_line(part) for part in source.parts]
    text = _line(parts)
    for width in _PART_WIDTHS:
        if not counter.exceeds(f"{text}\n", MAX_ENTRY_TOKENS):
            break
        rest = f"In full: .warmstart/run recall --id {display_line(source.id)[-width * 2 :]}"
        text = _line([*(one_line(part, width) for part in parts), rest])
    literals = [longest_literal(pattern) for pattern in source.patterns]
    return Entry(key, literals, source.patterns, text, counter.count(f"{text}\n"), source.checks)


def _line(parts: Sequence[str]) -> str:
    return f"- {join_sentences(parts)}"
