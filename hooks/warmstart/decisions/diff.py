"""Read the files that differ between two snapshots, each once however many checks look at it."""

import zlib
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from warmstart.decisions.violations import ChangedFile, Content, Violation, to_content
from warmstart.git.history import Change, touched_paths
from warmstart.git.repo import READ_LIMIT
from warmstart.git.snapshots import Commit, Snapshot
from warmstart.logbook.store import Logbook
from warmstart.text.globs import PathSet, alternatives, any_path_matches, path_matches


class Diff:
    """Hold the changes from the commit `start` to a logbook's snapshot, for checks to read."""

    def __init__(self, start: str | None, logbook: Logbook, changes: Iterable[Change]) -> None:
        self._start, self._logbook = Commit(logbook.repo, start), logbook
        self._changes = [
            change
            for change in changes
            if is_checked(logbook, change.path) or is_checked(logbook, change.old_path)
        ]
        self._paths = PathSet(touched_paths(self._changes))
        self._read: dict[str, ChangedFile] = {}
        # Many checks share their paths.
        self.under, self.lost_scope = cache(self._under), cache(self._lost_scope)

    def _under(self, scope: tuple[str, ...], old_scope: tuple[str, ...]) -> list[ChangedFile]:
        """Return the changed files that match `scope` under either name.

        A file that is renamed from outside both `scope` and `old_scope` counts as new.
        """
        inside = self._paths.matching(scope)
        known = inside | self._paths.matching(old_scope)
        return [
            self._file(change) if change.old_path in known else self._as_new(change)
            for change in (self._changes if inside else ())
            if change.path in inside or change.old_path in inside
        ]

    def _lost_scope(self, old_scope: tuple[str, ...], scope: tuple[str, ...]) -> list[Violation]:
        """Return a violation if checks that had files under `old_scope` have none under `scope`.

        Also return one if a rename takes the last file from one of several patterns.
        """
        gone = [
            file
            for file in self.under(old_scope, ())
            if file.leaves_old_path and not (file.after and path_matches(scope, file.path))
        ]
        if not gone and scope == old_scope:
            return []
        left = self._all_paths
        if not any_path_matches(scope, left):
            had = [*(file.path for file in gone), *sorted(PathSet(left).matching(old_scope))]
            return [_left_empty(path, ", ".join(scope)) for path in had[:1]]
        patterns = (each for glob in scope if glob[:1] != "!" for each in alternatives(glob))
        emptied = [pattern for pattern in patterns if not any_path_matches([pattern], left)]
        renamed = [file for file in gone if file.after]
        found = ((f, p) for f in renamed for p in emptied if path_matches([p], f.old_path))
        return [_left_empty(file.path, pattern) for file, pattern in list(found)[:1]]

    @cached_property
    def _all_paths(self) -> list[str]:
        return self._logbook.snapshot.all_files()

    def _as_new(self, change: Change) -> ChangedFile:
        return ChangedFile(change.path, change.path, None, self._file(change).after)

    def _file(self, change: Change) -> ChangedFile:
        if change.path not in self._read:
            end = self._logbook.snapshot
            before = None if change.status == "A" else read_content(self._start, change.old_path)
            after = None if change.status == "D" else read_content(end, change.path)
            if after and (after.is_binary or after.is_cut):  # its text does not tell it apart
                after = after._replace(checksum=after.checksum or zlib.crc32(change.oid.encode()))
            self._read[change.path] = ChangedFile(change.path, change.old_path, before, after)
        return self._read[change.path]


def is_checked(logbook: Logbook, path: str) -> bool:
    """Return whether checks apply to a file. One that records decisions has to quote them."""
    return logbook.kind(path) not in ("handoff", "decisions", "notes")


def read_content(snapshot: Snapshot, path: str) -> Content:
    """Return what the checks can see of a file."""
    data = snapshot.read_regular_file(path)
    return Content(is_binary=True) if data is None else to_content(data, READ_LIMIT)


def too_large(files: Sequence[ChangedFile]) -> list[str]:
    """Return the paths of the text files of which only the start could be read."""
    return [file.path for file in files if file.is_cut]


def _left_empty(path: str, patterns: str) -> Violation:
    return Violation("applies_to", path, 1, f"leaves no file to check under `{patterns}`")
