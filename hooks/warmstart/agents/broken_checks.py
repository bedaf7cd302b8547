"""Notice the tool call that breaks a decision's checks.

Comparing a file with the last commit takes git, so it is done only when the file's content could
break a check, and the part of it that the check looks at has changed since the last call.
"""

import os
import zlib
from collections import namedtuple

from warmstart.agents.index import Entry, stamp
from warmstart.agents.session_state import SessionState
from warmstart.agents.tool_call import ToolCall
from warmstart.text.globs import path_matches
from warmstart.transcripts.json_values import strings_at, value_at

CHECKED = "checked"  # the record of what each file looked like when it was last compared
_MAX_FILE_BYTES = 1 << 21
_MAX_COMPARED = 100  # files


class BrokenCheck(namedtuple("BrokenCheck", ("key", "entry", "path", "what"))):
    """Hold the first new violation of a decision. `what` reads `12 adds "OFFSET "`."""

    __slots__ = ()
    key: str
    entry: Entry
    path: str
    what: str


def newly_broken(session: SessionState, call: ToolCall, entries: list[Entry]) -> list[BrokenCheck]:
    """Return the decisions that uncommitted changes break, in ways that they did not before."""
    record = session.load(CHECKED)
    known = value_at(record, "files")
    known = known if isinstance(known, dict) else {}
    current = {path: _signature(session, path, entries) for path in call.files}
    if (
        all(known.get(path) == signature for path, signature in current.items())
        and not call.removed
    ):
        return []
    files = known | current
    reported = strings_at(record, "violations")
    suspects = [path for path, signature in current.items() if signature]
    violations = {}
    if suspects or call.removed:
        # Files that were named earlier count too: a line may have moved from one of them.
        paths = [*call.files, *call.removed, *reversed(known)]
        violations = _violations(session, list(dict.fromkeys(paths))[:_MAX_COMPARED], entries)
    compared = tuple(f"{entry.key} {path} " for entry in entries for path in call.files)
    kept = [key for key in reported if not key.startswith(compared)]
    session.save(CHECKED, {"files": files, "violations": list(dict.fromkeys([*kept, *violations]))})
    new = [broken for key, broken in reversed(violations.items()) if key not in reported]
    return list({broken.entry.key: broken for broken in new}.values())


def _signature(session: SessionState, path: str, entries: list[Entry]) -> int:
    """Return a checksum of what in a file may break a check, or 0 if nothing can."""
    governing = [entry for entry in entries if path_matches(entry.patterns, path)]
    content = _text(_read(session, path)) if governing else ""
    signs: list[object] = []
    for entry in governing:
        forbidden = [text for text in entry.checks.get("forbids", []) if text in content]
        lines = content.split("\n") if forbidden else []
        signs += [(entry.key, line) for line in lines if any(text in line for text in forbidden)]
        signs += [
            (entry.key, text) for text in entry.checks.get("keeps", []) if text not in content
        ]
        if "frozen" in entry.checks:
            signs.append((entry.key, stamp([os.path.join(session.top, path)])))
    return zlib.crc32(ascii(signs).encode()) if signs else 0


def _violations(
    session: SessionState, paths: list[str], entries: list[Entry]
) -> dict[str, BrokenCheck]:
    """Return what the uncommitted changes under `paths` break, by a key that omits the line."""
    options = ("--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules")
    status = os.fsdecode(session.git("--literal-pathspecs", "status", *options, "--", *paths))
    changed = dict.fromkeys(row[3:] for row in status.split("\0") if row)
    governed = [path for path in changed if any(path_matches(e.patterns, path) for e in entries)]
    if not governed or os.path.exists(os.path.join(session.git_dir, "MERGE_HEAD")):
        return {}  # in a merge, the changes are other people's
    from warmstart.logbook.checks import ChangedFile, find_violations
    from warmstart.markdown.model import Decision

    changes = [
        ChangedFile(
            path,
            _text(session.git("cat-file", "blob", f"HEAD:{path}")),
            _text(_read(session, path)),
        )
        for path in governed[:_MAX_COMPARED]
    ]
    found: dict[str, BrokenCheck] = {}
    for entry in entries:
        decision = Decision(
            entry.key,
            entry.text,
            applies_to=tuple(entry.patterns),
            forbids=tuple(entry.checks.get("forbids", [])),
            keeps=tuple(entry.checks.get("keeps", [])),
            frozen="frozen" in entry.checks,
            existing=tuple(entry.checks.get("existing", [])),
        )
        for violation in find_violations(decision, changes):
            key = f"{entry.key} {violation.path} {zlib.crc32(ascii(violation.key).encode())}"
            found.setdefault(
                key, _broken_check(entry, violation.path, violation.line, violation.action)
            )
    return found


def _broken_check(entry: Entry, path: str, line: int, action: str) -> BrokenCheck:
    """Word a violation. The text that it quotes is left out unless the redacted entry shows it."""
    verb, _, quoted = action.partition(' "')
    shown = action if quoted[:-1] in entry.text else f"{verb} such text"
    return BrokenCheck(os.urandom(8).hex(), entry, path, f"{line} {shown}")


def _read(session: SessionState, path: str) -> bytes:
    file_path = os.path.join(session.top, path)
    if not os.path.isfile(file_path):
        return b""
    with open(file_path, "rb") as file:
        return file.read(_MAX_FILE_BYTES)


def _text(data: bytes) -> str:
    """Return the text of a file's start, or "" if it is binary."""
    return "" if b"\0" in data else data[:_MAX_FILE_BYTES].decode(errors="replace")
