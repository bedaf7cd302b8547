"""`stale-path`: a live line names a path that existed when it was written, and is gone now."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from warmstart.git.changes import Change, staged
from warmstart.git.snapshots import Index, WorkTree
from warmstart.logbook.store import Logbook
from warmstart.rules.finding import Finding
from warmstart.rules.repairs import mend
from warmstart.rules.staleness.history import History, absent_on_purpose, is_there, renamed
from warmstart.rules.staleness.mentions import Mention, mentions
from warmstart.rules.staleness.phrasing import allows_absence
from warmstart.rules.staleness.present import live_lines, settled_lines
from warmstart.text.lines import lines_of


class Stale(NamedTuple):
    """A path that `line` names. `new_path` is what it is called now; None if it was deleted."""

    line: int
    path: str
    new_path: str | None


def check(logbook: Logbook, path: str, head: str | None) -> Iterator[Finding]:
    """Judge one live file against the history that ends at the commit `head`."""
    return (_finding(logbook, path, stale) for stale in find(logbook, path, head))


def find(logbook: Logbook, path: str, head: str | None) -> list[Stale]:
    """The stale paths in one live file. History is read only if a named path is missing."""
    if head is None:
        return []
    lines = lines_of(logbook.text(path) or "")
    history = History(logbook.repo, head, path)
    missing = _missing(logbook, mentions(path, lines, live_lines(logbook, path, lines)))
    gone = [each for each in missing if history.when_written(each.text).exists(each.path)]
    return _stale(logbook, path, gone, lambda old: _new_name(logbook, history, old))


def removed_now(logbook: Logbook, path: str, changes: Sequence[Change]) -> Iterator[Finding]:
    """The paths that one live file names and `changes` take away. The snapshot follows them."""
    removed = _with_folders({change.old_path for change in changes if change.status in "DR"})
    if not removed or not (text := logbook.text(path)):
        return
    names = {posixpath.basename(old) for old in removed}
    if not (names := {name for name in names if name in text}):
        return
    lines = lines_of(text)
    numbers = [n for n, line in enumerate(lines, 1) if any(name in line for name in names)]
    named = (each for each in mentions(path, lines, numbers) if each.path in removed)
    if gone := _missing(logbook, named):
        live = set(live_lines(logbook, path, lines))
        gone = [each for each in gone if each.line in live]
        for stale in _stale(logbook, path, gone, lambda old: renamed(old, changes)):
            yield _finding(logbook, path, stale)


def whole_path(path: str) -> str:
    """A pattern for `path` where it is neither the end of a longer one nor the start of a name."""
    return rf"(?a)(?<![\w.-])(?<![\w-]/){re.escape(path)}(?![\w-]|\.\w)"


def _with_folders(paths: set[str]) -> set[str]:
    return paths | {path[:at] for path in paths for at, char in enumerate(path) if char == "/"}


def _missing(logbook: Logbook, found: Iterable[Mention]) -> list[Mention]:
    named = list(found)
    missing = {path for path in {m.path for m in named} if not is_there(logbook.snapshot, path)}
    return [mention for mention in named if mention.path in missing]


def _stale(
    logbook: Logbook, path: str, gone: list[Mention], new_name: Callable[[str], str | None]
) -> list[Stale]:
    if not (gone := [each for each in gone if not allows_absence(each.text, each.written)]):
        return []
    settled = settled_lines(logbook, path)
    paths = {each.path for each in gone if each.line not in settled}
    new_names = {old: new_name(old) for old in paths - absent_on_purpose(logbook.repo, paths)}
    stale = (
        Stale(each.line, each.path, new_names[each.path])
        for each in gone
        if each.path in new_names
        and each.line not in settled
        and new_names[each.path] not in [other.path for other in mentions(path, [each.text], [1])]
    )
    return list(dict.fromkeys(stale))


def _new_name(logbook: Logbook, history: History, old: str) -> str | None:
    """The name that history gave the path, and then the one that a staged rename gives that."""
    new, snapshot = history.successor(old), logbook.snapshot
    if new and not snapshot.exists(new) and isinstance(snapshot, Index | WorkTree):
        changes = snapshot.changes if isinstance(snapshot, Index) else staged(logbook.repo)
        new = renamed(new, changes)
    return new if new and snapshot.exists(new) else None


def _finding(logbook: Logbook, path: str, stale: Stale) -> Finding:
    if stale.new_path:
        message = f"`{stale.path}` has been renamed to `{stale.new_path}`"
        line = lines_of(logbook.text(path) or "")[stale.line - 1]
        fix = f"write `{stale.new_path}` in its place"
        if re.search(whole_path(stale.path), line):  # and not as a relative link
            fix = mend(logbook.repo, "stale-path", path)
    else:
        message = f"`{stale.path}` has been removed"
        fix = "name what took its place, or delete the line"
    return Finding("stale-path", path, stale.line, message, fix)
