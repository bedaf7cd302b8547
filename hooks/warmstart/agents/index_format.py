"""Define what an index holds: its entries, and the stamps that tell when it is out of date."""

import os
from collections import namedtuple
from collections.abc import Iterator

from warmstart.transcripts.json_values import JsonObject, strings_at

_RECENT_FILES = 50  # of a folder, checked at every call

# How binding a note is: the lowest rank comes first. RULE is one of the team's own rule files, and
# REJECTED is a dead end or a decision that has rejected options.
RULING, CHECK, RULE, REJECTED, OTHER_BRANCH, CHOICE = range(6)


class Entry(
    namedtuple("Entry", "key literals patterns id rank text tokens summary summary_tokens")
):
    """Hold a decision or a dead end, as a line and a shorter line that are safe to print."""

    __slots__ = ()
    key: str  # changes when the entry does
    literals: list[str]  # a path that matches `patterns` contains one of these
    patterns: list[str]
    id: str  # of a decision
    rank: int
    text: str
    tokens: int
    summary: str
    summary_tokens: int


class Rule(
    namedtuple("Rule", "key path kind folder patterns imports text tokens summary summary_tokens")
):
    """Hold one of the team's rule files, quoted and named in words that are safe to print."""

    __slots__ = ()
    key: str  # the same for files that say the same
    path: str
    kind: str
    folder: str  # whose files it is for, as `src/`
    patterns: list[str]  # none if it is for them all
    imports: list[str]
    text: str  # empty if the file says nothing
    tokens: int
    summary: str
    summary_tokens: int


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


def is_current(index: JsonObject, named: list[str]) -> bool:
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
