"""Keep what the after-tool hook delivers ready to send, and notice when it is out of date.

Reading the logbook takes many times as long as the hook may. So the result is stored, with the size
and time of each file that it came from, and is built again only when one of those differs.
"""

import json
import os
from collections import namedtuple
from collections.abc import Iterator

from warmstart.agents.session_state import SessionState
from warmstart.transcripts.json_values import (
    JsonObject,
    list_at,
    parse_object,
    strings_at,
)

_REF_STORES = ("packed-refs", "refs/heads", "refs/remotes", "reftable")
_RECENT_FILES = 50  # of a folder, checked at every call


class Entry(namedtuple("Entry", ("key", "literals", "patterns", "text", "tokens", "checks"))):
    """Hold a decision or a dead end, as a line that is safe to print."""

    __slots__ = ()
    key: str  # changes when the entry does
    literals: list[str]  # a path that matches `patterns` contains one of these
    patterns: list[str]
    text: str
    tokens: int
    checks: dict[str, list[str]]  # the `forbids`, `keeps` and `frozen` that it has


def entries_near(session: SessionState, paths: list[str]) -> list[Entry]:
    """Return the entries that may apply to `paths` or to files under them, newest first."""
    index = _load(session, "entries")
    if not _is_current(index, [os.path.join(session.top, path) for path in paths]):
        from warmstart.agents.index_builder import build_entries

        index = _save(session, "entries", build_entries(session, index))
    joined, folders = "\0".join(paths), tuple(f"{path}/" for path in paths)
    by_literal = parse_object(index.get("by_literal"))
    near = [text for text in by_literal if text in joined or text.startswith(folders)]
    numbers = {n for text in near for n in list_at(by_literal, text) if isinstance(n, int)}
    rows = list_at(index, "entries")
    return [Entry(*row) for n in sorted(numbers) if isinstance(row := rows[n], list)]


def branches_changing(session: SessionState, paths: list[str]) -> dict[str, list[str]]:
    """Return, for those of `paths` that other branches change, the names of the branches."""
    head = _read(os.path.join(session.git_dir, "HEAD")).decode(errors="replace").strip()
    own_ref = os.path.normpath(os.path.join(session.common_git_dir, head.removeprefix("ref: ")))
    stores = [os.path.join(session.common_git_dir, name) for name in _REF_STORES]
    stamps = {"others": f"{head} {stamp(stores, without=own_ref)}", "own": stamp([own_ref])}
    index = _load(session, "branches")
    # A commit here can only land another branch's change, so it matters only if there is one.
    has_any = any(strings_at(index, "files", path) for path in paths)
    if index.get("others") != stamps["others"] or (has_any and index.get("own") != stamps["own"]):
        from warmstart.agents.index_builder import build_branches

        index = _save(session, "branches", {**stamps, "files": build_branches(session)})
    return {path: names for path in paths if (names := strings_at(index, "files", path))}


def source_stamps(watched: list[str]) -> JsonObject:
    """Return the members of an index that tell whether the files under `watched` have changed."""
    recent = list(watched)
    for folder in filter(os.path.isdir, watched):
        files = sorted(
            os.scandir(folder), key=lambda file: -file.stat(follow_symlinks=False).st_mtime
        )
        recent += [file.path for file in files[:_RECENT_FILES]]
    return {
        "watched": watched,
        "stamp": stamp(watched),
        "recent": recent,
        "recent_stamp": _shallow_stamp(recent),
    }


def _is_current(index: JsonObject, named: list[str]) -> bool:
    """Return whether an index is up to date, for a call that names these files, or for a start.

    Git and warmstart replace a file, which changes its folder's time. So an old file among many
    needs checking only at a start, or when the call may have edited it in place.
    """
    if not index or index.get("recent_stamp") != _shallow_stamp(strings_at(index, "recent")):
        return False
    watched = strings_at(index, "watched")
    is_elsewhere = bool(named) and not any(path.startswith(tuple(watched)) for path in named)
    return is_elsewhere or index.get("stamp") == stamp(watched)


def _shallow_stamp(paths: list[str]) -> int:
    return _hash_statuses(os.stat(path) for path in paths if os.path.exists(path))


def stamp(paths: list[str], without: str = "") -> int:
    """Return a number that changes when a file at or under `paths` does."""
    return _hash_statuses(
        each for path in paths for each in _statuses(os.path.normpath(path), without)
    )


def _hash_statuses(statuses: Iterator[os.stat_result]) -> int:
    return hash(tuple((each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in statuses))


def _statuses(path: str, without: str) -> Iterator[os.stat_result]:
    try:
        if not os.path.isdir(path):
            yield os.stat(path)
            return
        for file in list(os.scandir(path)):
            if file.is_dir(follow_symlinks=False):
                yield from _statuses(file.path, without)
            elif file.path != without:
                yield file.stat(follow_symlinks=False)
    except OSError:  # it is missing, or being changed
        return


def _load(session: SessionState, name: str) -> JsonObject:
    """Return a stored index; empty if it is missing, half written, or another installation's."""
    index = parse_object(_read(_index_path(session, name)))
    return index if index.get("installation") == stamp([__file__]) else {}


def _save(session: SessionState, name: str, index: JsonObject) -> JsonObject:
    """Store an index if that is possible, and return it as it would be loaded."""
    import contextlib

    text = json.dumps({**index, "installation": stamp([__file__])})
    path = _index_path(session, name)
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="ascii") as file:
            file.write(text)
    return parse_object(text)


def _index_path(session: SessionState, name: str) -> str:
    return os.path.join(session.git_dir, "warmstart", "delivery", f"{name}.json")


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""
