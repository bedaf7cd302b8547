"""Tell an agent, once, what the logbook has on the files that it has just read or edited."""

import json
import os
import re
import zlib
from collections import Counter, namedtuple

from warmstart.agents.index import Entry, branches_changing, entries_near
from warmstart.agents.session_state import SessionState
from warmstart.agents.tool_call import ToolCall
from warmstart.text.globs import path_matches
from warmstart.transcripts.json_values import JsonObject

MAX_TOKENS = 300
DELIVERED = "delivered-"  # starts the name of the flag that each delivered note leaves

# Stated as facts: agents distrust hook output that reads as an order.
HEADING = "warmstart: recorded for the files in that call:"
BROKEN = (
    "- An uncommitted change breaks the decision below: {place}. The gate will refuse it, unless "
    "the decision is superseded or a commit says `Overrides: ID (reason)`.\n{entry}"
)
REST = "{count} more. To list them: .warmstart/run recall {path}"
# Counting needs a tokenizer, which is slow to load. What fills these in counts a token a byte.
HEADING_TOKENS, BROKEN_TOKENS, REST_TOKENS = 11, 38, 19
_MAX_PLACE_BYTES = 60
_MAX_REST_PATH_BYTES = 90

_MAX_SEARCHED = 50_000  # characters of a call's input, and of its result
_RESULT_KEYS = ("tool_response", "tool_output")


class Note(namedtuple("Note", ("keys", "paths", "text", "tokens"))):
    """Hold one thing to say. `tokens` is an upper bound."""

    __slots__ = ()
    keys: list[str]  # the first makes it new; the others are delivered with it
    paths: list[str]
    text: str
    tokens: int


def deliver(session: SessionState, payload: JsonObject) -> str:
    """Return what applies to the files that a tool call names and has not been said, or ""."""
    call = ToolCall(session, payload)
    if not call.files and not call.removed:
        return ""
    entries = entries_near(session, [*call.files, *call.removed])
    delivered = session.flags(DELIVERED)
    fresh = [entry for entry in entries if entry.key not in delivered]
    notes = _most_relevant_first(_entry_notes(fresh, call.files), payload)
    notes += [note for note in _branch_notes(session, call.files) if note.keys[0] not in delivered]
    notes = _broken_notes(session, call, entries) + _without_ignored(session, notes)
    return _fit(session, notes)


def prepare_deliveries(session: SessionState) -> None:
    """Build the indexes, so that the first tool call need not."""
    entries_near(session, [])
    branches_changing(session, [])


def forget_deliveries(session: SessionState) -> None:
    """Have everything delivered again, since a compaction has removed it from the context."""
    session.forget("checked", *(DELIVERED + key for key in session.flags(DELIVERED)))


def _entry_notes(entries: list[Entry], files: list[str]) -> list[Note]:
    notes = []
    for entry in entries:
        near = [path for path in files if any(text in path for text in entry.literals)]
        if paths := [path for path in near if path_matches(entry.patterns, path)]:
            notes.append(Note([entry.key], paths, entry.text, entry.tokens))
    return notes


def _branch_notes(session: SessionState, files: list[str]) -> list[Note]:
    notes = []
    for path, branches in branches_changing(session, files).items():
        for branch in branches:
            text = f"- Branch {branch}, not merged yet, also changes "
            text += _shorten(path, _MAX_PLACE_BYTES)
            key = f"{zlib.crc32(ascii((branch, path)).encode()):08x}"
            notes.append(Note([key], [path], text, len(text.encode()) + 1))
    return notes


def _broken_notes(session: SessionState, call: ToolCall, entries: list[Entry]) -> list[Note]:
    """Return a note for each decision whose checks the call has newly broken."""
    if not (checked := [entry for entry in entries if entry.checks]):
        return []
    from warmstart.agents.broken_checks import newly_broken

    notes = []
    for key, entry, path, what in newly_broken(session, call, checked):
        place = f"{path}:{what}"
        if len(place.encode(errors="replace")) > _MAX_PLACE_BYTES:
            place = f"{os.path.basename(path)}:{what}"
        place = _shorten(place, _MAX_PLACE_BYTES)
        tokens = BROKEN_TOKENS + len(place.encode()) + entry.tokens
        text = BROKEN.format(place=place, entry=entry.text)
        notes.append(Note([key, entry.key], [path], text, tokens))
    return notes


def _without_ignored(session: SessionState, notes: list[Note]) -> list[Note]:
    paths = {path for note in notes for path in note.paths}
    if not paths:
        return []
    names = os.fsencode("\0".join(f"./{path}" for path in paths))
    output = os.fsdecode(session.git("check-ignore", "-z", "--stdin", input=names))
    ignored = {name.removeprefix("./") for name in output.split("\0")}
    return [note for note in notes if not ignored.issuperset(note.paths)]


def _most_relevant_first(notes: list[Note], payload: JsonObject) -> list[Note]:
    """Sort notes by the words that they share with the call, if they do not all fit.

    A word counts for more if few notes have it, if it looks like a name in code, and if it is in
    the call's arguments and not only in its result.
    """
    if HEADING_TOKENS + sum(note.tokens for note in notes) <= MAX_TOKENS:
        return notes
    in_input = _words_of(payload.get("tool_input"))
    in_call = in_input | _words_of([payload.get(key) for key in _RESULT_KEYS])
    shared = {note.text: _words(note.text) & in_call for note in notes}
    counts = Counter(word for words in shared.values() for word in words)

    def weight(word: str, text: str) -> float:
        is_name = not word.isalpha() or not word[1:].islower() or f"`{word}" in text
        return (10 if is_name else 1) * (3 if word in in_input else 1) / counts[word]

    return sorted(notes, key=lambda note: -sum(weight(w, note.text) for w in shared[note.text]))


def _words_of(value: object) -> set[str]:
    text = json.dumps(value, ensure_ascii=False)[:_MAX_SEARCHED]
    return _words(re.sub(r"\\[nrt]", " ", text))


def _words(text: str) -> set[str]:
    """Return the longer words of `text`, and its dotted names, such as those of files."""
    return {*re.findall(r"\w{4,}", text), *re.findall(r"\b\w++\.\w+", text)}


def _fit(session: SessionState, notes: list[Note]) -> str:
    """Return the first notes that fit, and the command for the rest. Mark them as delivered."""
    room = MAX_TOKENS - HEADING_TOKENS
    lines: list[str] = []
    waiting = list(notes)
    while waiting:
        note, later = waiting[0], waiting[1:]
        later = [each for each in later if each.keys[0] not in note.keys]
        reserve = REST_TOKENS + len(_common_path(later).encode()) if later else 0
        if lines and note.tokens + reserve > room:
            break
        if session.claim(DELIVERED + note.keys[0]):  # or a parallel call has it
            for key in note.keys[1:]:
                session.claim(DELIVERED + key)
            lines.append(note.text)
            room -= note.tokens
        waiting = later
    if lines and waiting:
        path = _common_path(waiting)
        fits = REST_TOKENS + len(path.encode()) <= room
        lines.append(REST.format(count=len(waiting), path=path if fits else "").rstrip())
    return "\n".join([HEADING, *lines]) if lines else ""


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
