"""Tell an agent, once, what applies to the files that it has just read or edited."""

import os
import re
from collections import namedtuple

from warmstart.agents.index import checks_on, entries_near, history_near, latest_entries
from warmstart.agents.index_format import (
    CHOICE,
    OTHER_BRANCH,
    RULE,
    RULING,
    Entry,
    Rule,
)
from warmstart.agents.path_rules import known_to_agent, prepare_rules, rules_for
from warmstart.agents.settings import cached_settings
from warmstart.agents.tool_call import ToolCall
from warmstart.sessions.session_state import SessionState, checksum
from warmstart.text.globs import path_matches
from warmstart.transcripts.json_values import JsonObject, strings_at
from warmstart.transcripts.tool_input import argument_sets

MAX_TOKENS = 1200
DELIVERED = "delivered-"  # starts the name of each flag or record of what the session was told

# Stated as facts: agents distrust hook output that reads as an order.
HEADING = "warmstart: recorded for the files in that call:"
LEGEND = "Only the user can reverse a ruling. Other decisions are working choices."
REST = "Shortened or left out: {count}. In full: .warmstart/run recall {path}"
# Counting needs a tokenizer, which is slow to load. What fills these in counts a token a byte.
HEADING_TOKENS, LEGEND_TOKENS, REST_TOKENS = 11, 14, 22
_MAX_PLACE_BYTES = 60
_MAX_REST_PATH_BYTES = 90
_MAX_RESERVED = 450  # tokens that a note in full leaves for the summaries of those after it


class Note(
    namedtuple("Note", ("key", "paths", "rank", "text", "tokens", "summary", "summary_tokens"))
):
    """Hold one thing to say, in full and in short. The token counts are upper bounds."""

    __slots__ = ()
    key: str
    paths: list[str]
    rank: int
    text: str
    tokens: int
    summary: str
    summary_tokens: int


def deliver(session: SessionState, call: ToolCall, payload: JsonObject) -> str:
    """Return what applies to the files that a tool call names and has not been said, or ""."""
    if call.effect in ("edit", "any"):
        _note_recorded(session, call, payload)
    if not call.files:
        return ""
    entries = entries_near(session, call.files)
    reverts, branches = history_near(session, call.files)
    told = session.common.flags(DELIVERED)
    notes = _entry_notes([e for e in (*entries, *reverts) if e.key not in told], call.files)
    notes += _rule_notes(session, call, told)
    notes += [note for note in _branch_notes(branches) if note.key not in told]
    notes = _without_ignored(session, _without_left_out(session, call.files, notes, told))
    return _say(session, call.files, notes)


def prepare_deliveries(session: SessionState) -> None:
    """Build the indexes, so that the first tool call need not."""
    entries_near(session, [])
    history_near(session, [])
    checks_on(session, [])
    prepare_rules(session)


def forget_deliveries(session: SessionState) -> None:
    """Have everything delivered again, since a compaction has removed it from the context."""
    session.common.forget(*(DELIVERED + key for key in session.common.flags(DELIVERED)))


def _note_recorded(session: SessionState, call: ToolCall, payload: JsonObject) -> None:
    """Count what a call has recorded as delivered, so that it is not read back to its author.

    An entry is the call's if it has just appeared, and its title is in the call's arguments. What
    a person or another session records meanwhile is not. An amendment does not show the rest.
    """
    words = {call.tool, *re.split(r"\W", " ".join(call.commands))}
    if "revert" in words:  # a revert's key is its commit
        session.common.claim(DELIVERED + session.git("rev-parse", "HEAD").decode().strip())
    logbook = tuple(f"{path}/" for path in strings_at(cached_settings(session), "logbook"))
    names_logbook = any(f"{path}/".startswith(logbook) for path in call.files)
    if names_logbook or words & {"decide", "handoff"}:
        typed = _letters(str(argument_sets(payload.get("tool_input"))))
        for key, (title, *replaced) in latest_entries(session).items():
            knows_rest = all(session.common.has(DELIVERED + old) for old in replaced)
            if knows_rest and _letters(title) in typed:
                session.common.claim(DELIVERED + key)


def _letters(text: str) -> str:
    """Return the letters and digits of `text`, which quoting leaves as they are."""
    return re.sub(r"\\+[nrt]|\W", "", text)


def _note(found: Entry | Rule, paths: list[str], rank: int) -> Note:
    wording = (found.text, found.tokens, found.summary, found.summary_tokens)
    return Note(found.key, paths, rank, *wording)


def _entry_notes(entries: list[Entry], files: list[str]) -> list[Note]:
    notes = []
    for entry in entries:
        near = [path for path in files if any(text in path for text in entry.literals)]
        if paths := [path for path in near if path_matches(entry.patterns, path)]:
            notes.append(_note(entry, paths, entry.rank))
    return notes


def _rule_notes(session: SessionState, call: ToolCall, told: set[str]) -> list[Note]:
    """Return the team's rules that the agent has not seen. Those that it has count as delivered."""
    rules = rules_for(session, call.files)
    known = known_to_agent(session, call, rules, f"{DELIVERED}loaded-")
    for key in known - told:
        session.common.claim(DELIVERED + key)
    due = ((rule, paths) for rule, paths in rules if rule.key not in told and rule.key not in known)
    return [_note(rule, paths, RULE) for rule, paths in due if paths and rule.text]


def _branch_notes(branches_by_path: dict[str, list[str]]) -> list[Note]:
    notes = []
    for path, branches in branches_by_path.items():
        for branch in branches:
            text = f"- Branch {branch}, not merged yet, also changes "
            text += _shorten(path, _MAX_PLACE_BYTES)
            key, size = checksum((branch, path)), len(text.encode()) + 1
            notes.append(Note(key, [path], OTHER_BRANCH, text, size, text, size))
    return notes


def _without_ignored(session: SessionState, notes: list[Note]) -> list[Note]:
    paths = {path for note in notes for path in note.paths}
    if not paths:
        return []
    names = os.fsencode("\0".join(f"./{path}" for path in paths))
    output = os.fsdecode(session.git("check-ignore", "-z", "--stdin", input=names))
    ignored = {name.removeprefix("./") for name in output.split("\0")}
    return [note for note in notes if not ignored.issuperset(note.paths)]


def _without_left_out(
    session: SessionState, files: list[str], notes: list[Note], told: set[str]
) -> list[Note]:
    """Drop what found no room in an earlier call on these same files, or on each of its own."""
    if not notes:
        return []

    def left_out(paths: list[str]) -> set[str]:
        name = _left_out_name(paths)
        return set(
            strings_at(session.common.load(DELIVERED + name), "keys") if name in told else ()
        )

    by_path, by_all = {path: left_out([path]) for path in files}, left_out(files)
    return [
        note
        for note in notes
        if note.key not in by_all and any(note.key not in by_path[p] for p in note.paths)
    ]


def _left_out_name(files: list[str]) -> str:
    return f"left-out-{checksum(sorted(files))}"


def _say(session: SessionState, files: list[str], notes: list[Note]) -> str:
    """Return the message, most binding first, and record what it has and has not told.

    A summary is not enough of a ruling or a check, nor in a call on many files of anything but a
    plain choice. Such a note, like one that is left out, still comes at the first touch of a file.
    """
    unique: dict[str, Note] = {}
    for note in sorted(notes, key=lambda note: note.rank):
        unique.setdefault(note.key, note)
    notes = list(unique.values())
    path = _common_path(notes) if notes else ""
    legend = [LEGEND] if any(note.rank == RULING for note in notes) else []
    room = MAX_TOKENS - HEADING_TOKENS - LEGEND_TOKENS * len(legend)
    if sum(note.tokens for note in notes) > room:
        room -= REST_TOKENS + len(path.encode())
    lines, left_out, incomplete = list[str](), [], 0
    for note, line in zip(notes, _fit(notes, room), strict=True):
        is_enough = note.rank == CHOICE or (note.rank >= RULE and len(files) == 1)
        incomplete += line != note.text and note.rank not in (RULE, OTHER_BRANCH)
        if line != note.text and not (line and is_enough):
            left_out.append(note.key)
        elif not session.common.claim(DELIVERED + note.key):
            continue  # a parallel call has it
        lines += filter(None, [line])
    if left_out:
        name = DELIVERED + _left_out_name(files)
        earlier = strings_at(session.common.load(name), "keys")
        session.common.save(name, {"keys": [*earlier, *left_out]})
    rest = [REST.format(count=incomplete, path=path).rstrip()] if incomplete else []
    return "\n".join([HEADING, *lines, *legend, *rest]) if lines else ""


def _fit(notes: list[Note], room: int) -> list[str]:
    """Return each note in full, as its summary, or as "", so that together they fit in `room`.

    A note in full leaves room for the summaries after it: if it is binding, only for those that
    are too. A plain choice is given in full only if no other would be left out for it.
    """
    later = sum(note.summary_tokens for note in notes)
    later_binding = sum(note.summary_tokens for note in notes if note.rank <= RULE)
    lines = []
    for note in notes:
        later -= note.summary_tokens
        later_binding -= note.summary_tokens if note.rank <= RULE else 0
        reserved = min(later_binding if note.rank <= RULE else later, _MAX_RESERVED)
        is_whole = note.tokens + (later if note.rank == CHOICE else reserved) <= room
        room -= note.tokens if is_whole else note.summary_tokens
        lines.append(note.text if is_whole else note.summary if room >= 0 else "")
    return lines


def _common_path(notes: list[Note]) -> str:
    """Return the one file or folder that the notes are about, quoted for the shell, or ""."""
    import posixpath
    import shlex

    path = posixpath.commonpath([note.paths[0] for note in notes])
    if not path or not path.isprintable() or len(path.encode()) > _MAX_REST_PATH_BYTES:
        return ""
    return shlex.quote(f"./{path}" if path.startswith("-") else path)


def _shorten(text: str, max_bytes: int) -> str:
    """Return `text` in `max_bytes`, with escapes if it is not safe to print."""
    data = (text if text.isprintable() else ascii(text)).encode()
    if len(data) <= max_bytes:
        return data.decode()
    return data[: max_bytes - 3].decode(errors="ignore") + "…"
