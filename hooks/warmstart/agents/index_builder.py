"""Build the after-tool hook's indexes from the logbook, git and the team's rule files."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from warmstart.agents.index_format import (
    CHECK,
    CHOICE,
    REJECTED,
    RULING,
    Entry,
    Rule,
    source_stamps,
)
from warmstart.agents.rule_files import read_rule_file
from warmstart.briefing.decision_lines import (
    constraints,
    describe_dead_end,
    join_sentences,
    live_decisions,
    marked_title,
)
from warmstart.briefing.overlap import files_in_flight
from warmstart.briefing.shown_handoff import BriefingState
from warmstart.decisions.proposal import CHECKED, DecisionChanges, local_proposal
from warmstart.errors import WarmstartError
from warmstart.format.inline import as_code
from warmstart.format.parsed import Decision
from warmstart.git.repo import Repo
from warmstart.logbook.dead_ends import DeadEnd, dead_ends, reverted_work
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.sessions.session_state import CONFIG, SessionState
from warmstart.skipped_files import SkippedFiles
from warmstart.text.globs import longest_literal
from warmstart.text.sanitize import display_line, for_display
from warmstart.text.terminal import abbreviate_list, one_line, plural
from warmstart.tokens.count import TokenCounter, count_tokens, exceeds_tokens
from warmstart.transcripts.json_values import JsonObject, strings_at

_MAX_BINDING_TOKENS = 350  # of a ruling, or of a decision that has checks
_MAX_ENTRY_TOKENS = 170
_MAX_RULE_TOKENS = 600  # a longer rule file is only named
_PART_WIDTHS = (800, 400, 250, 150, 80, 40, 15, 5)  # characters, tried in turn on a longer entry
_SUMMARY_WIDTH = 120
_MAX_BRANCH_NAME = 40
_MAX_LATEST = 100  # more than one call records


class _Source(NamedTuple):
    """Hold what an entry is made from. Each of `parts` is a sentence."""

    id: str  # of a decision
    title: str  # as its author typed it
    rank: int
    patterns: Sequence[str]
    parts: list[str]
    full_text_command: str


def build_entries(session: SessionState, previous: JsonObject) -> JsonObject:
    """Return the index of decisions and dead ends. While the config is broken, the last holds."""
    known = _stored_entries(previous)
    entries, latest = list(known.values()), {}
    watched = strings_at(previous, "watched") or [os.path.join(session.top, CONFIG)]
    stamps = source_stamps(watched)
    try:
        logbook = open_logbook(Repo.find(session.top))
        stamps = _logbook_stamps(logbook)
        with SkippedFiles():
            sources = {_digest(source): source for source in _sources(WorkState(logbook))}
        entries = _entries(sources, known)
        old_keys = {entry.id: [key] for key, entry in known.items() if entry.id}
        latest = {
            key: [display_line(source.title), *old_keys.get(source.id, [])]
            for key, source in sources.items()
            if previous and key not in known
        }
    except WarmstartError:  # the briefing and the commit hook report it
        pass
    return {**stamps, **_table(entries), "latest": dict(islice(latest.items(), _MAX_LATEST))}


def build_checks(session: SessionState, previous: JsonObject) -> JsonObject:
    """Return the index of the checks that the gate would apply, which include the base's."""
    try:
        logbook = open_logbook(Repo.find(session.top))
        stamps = _logbook_stamps(logbook)
        with SkippedFiles():
            decisions = DecisionChanges(local_proposal(WorkState(logbook))).with_checks
    except WarmstartError:
        watched = strings_at(previous, "watched") or [os.path.join(session.top, CONFIG)]
        return previous | source_stamps(watched)
    checks = [
        [list(map(longest_literal, each.applies_to)), {key: getattr(each, key) for key in CHECKED}]
        for each in decisions
    ]
    return {**stamps, "checks": checks}


def _logbook_stamps(logbook: Logbook) -> JsonObject:
    """Return the stamps of the logbook's files. Take them first, or an edit could be missed."""
    names = (CONFIG, *logbook.config.paths.decision_stores)
    return source_stamps([os.path.join(logbook.repo.top, name) for name in names])


def build_history(session: SessionState, previous: JsonObject) -> JsonObject:
    """Return the index of reverts, and of the files that other branches have yet to land."""
    try:
        with SkippedFiles():
            state = BriefingState(open_logbook(Repo.find(session.top)))
            in_flight, reverts = files_in_flight(state), reverted_work(state)
    except WarmstartError:
        return {}
    branches: dict[str, list[str]] = {}
    for name, paths in in_flight.items():
        shown = display_line(name, _MAX_BRANCH_NAME)
        for path in paths:
            branches.setdefault(path, []).append(shown)
    sources = {r.source: _dead_end_source(r, f"git show {r.source[:12]}") for r in reverts}
    entries = _entries(sources, _stored_entries(previous))
    return {"head": state.repo.head, "files": branches, **_table(entries)}


def build_rule(session: SessionState, path: str, kind: str, folder: str) -> Rule | None:
    """Return one of the team's rule files, quoted or, if it is long, named."""
    if not (file := read_rule_file(session.top, path, kind)):
        return None
    lines, name = file.text.split("\n"), display_line(path, 200)
    summary = f"- The team's rules for these files are in {name} ({plural(len(lines), 'line')})."
    text = summary if file.text else ""
    if file.text and not exceeds_tokens(file.text, _MAX_RULE_TOKENS):
        quoted = (f"  > {line}".rstrip() for line in for_display(file.text).split("\n"))
        text = "\n".join((f"- The team's rules for these files, from {name}:", *quoted))
    wording = (text, count_tokens(f"{text}\n"), summary, count_tokens(f"{summary}\n"))
    return Rule(_digest(file.text), path, kind, folder, file.patterns, file.imports, *wording)


def _stored_entries(index: JsonObject) -> dict[str, Entry]:
    entries = (Entry(*json.loads(row)) for row in strings_at(index, "entries"))
    return {entry.key: entry for entry in entries}


def _table(entries: list[Entry]) -> JsonObject:
    """Return the members of an index by which entries are looked up."""
    by_literal: dict[str, list[int]] = {}
    for number, entry in enumerate(entries):
        for literal in entry.literals:
            by_literal.setdefault(literal, []).append(number)
    return {"entries": [*map(json.dumps, entries)], "by_literal": by_literal}


def _sources(state: WorkState) -> Iterator[_Source]:
    ends = dead_ends(state)  # first, since the handoffs that it loads have the decisions too
    for decision, _ in (*state.landed_since_fork, *live_decisions(state)):
        if decision.applies_to:
            scope = abbreviate_list([*map(as_code, decision.applies_to)])
            why = [f"Why: {decision.why}"] if decision.why else []
            parts = [marked_title(decision), *why, *constraints(decision)]
            parts.append(f"(Decision {decision.id}, on {scope})")
            yield _Source(
                decision.id, decision.title, _rank(decision), decision.applies_to, parts,
                f".warmstart/run recall --id {decision.id}",
            )  # fmt: skip
    for dead_end in ends:
        if dead_end.applies_to:
            yield _dead_end_source(dead_end, f".warmstart/run recall --id {dead_end.source}")


def _dead_end_source(dead_end: DeadEnd, command: str) -> _Source:
    parts = [f"Dead end: {describe_dead_end(dead_end)}"]
    return _Source("", dead_end.item.text, REJECTED, dead_end.applies_to, parts, command)


def _rank(decision: Decision) -> int:
    if decision.ruling:
        return RULING
    return CHECK if decision.has_checks else REJECTED if decision.rejected else CHOICE


def _digest(value: object) -> str:
    return hashlib.sha1(ascii(value).encode()).hexdigest()[:16]


def _entries(sources: dict[str, _Source], known: dict[str, Entry]) -> list[Entry]:
    """Return an entry for each source. Only new ones are redacted and counted, which is slow."""
    new = (source for key, source in sources.items() if key not in known)
    counter = TokenCounter("\n".join(f"{_line(s.parts)[:2000]}\n{s.title[:200]}" for s in new))
    return [known.get(key) or _entry(key, source, counter) for key, source in sources.items()]


def _entry(key: str, source: _Source, counter: TokenCounter) -> Entry:
    """Return a source as one line. In a long one each part is cut, so that none is lost."""
    parts = [display_line(part) for part in source.parts]
    text, summary = _line(parts), _line([one_line(parts[0], _SUMMARY_WIDTH)])
    limit = _MAX_BINDING_TOKENS if source.rank <= CHECK else _MAX_ENTRY_TOKENS
    for width in _PART_WIDTHS:
        if not counter.exceeds(f"{text}\n", limit):
            break
        rest = f"In full: {display_line(source.full_text_command, 30 + width * 2)}"
        text = _line([*(one_line(part, width) for part in parts), rest])
    literals = [longest_literal(pattern) for pattern in source.patterns]
    wording = (text, counter.count(f"{text}\n"), summary, counter.count(f"{summary}\n"))
    return Entry(key, literals, source.patterns, source.id, source.rank, *wording)


def _line(parts: Sequence[str]) -> str:
    return f"- {join_sentences(parts)}"
