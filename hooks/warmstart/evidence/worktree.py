"""Read the code on disk as git would commit it, without writing the index or any object."""

import hashlib
import json
import os
import time
from collections.abc import Container, Iterator
from typing import NamedTuple

from warmstart.git.fingerprint import EditedTree, changes_to_edits
from warmstart.git.history import RAW_DIFF_ARGS, parse_raw_change, read_status
from warmstart.git.repo import SUBMODULE_MODE, Repo, TreeEntry
from warmstart.logbook.store import Logbook

STATUS_ARGS = (
    "status",
    "--porcelain=v2",
    "-z",
    "--no-renames",
    "-uall",
    "--ignore-submodules=none",
)
LARGE_FILE_BYTES = 8 << 20
MTIME_RESOLUTION = 2.0  # seconds after which a write is sure to change a file's modification time


class WorkTreeScan(NamedTuple):
    """Hold the code in the work tree, without logbook files and ignored files.

    Nested work trees are left out too, but a gitlink that was committed for one stays as it is.
    """

    tracked: EditedTree
    untracked: dict[str, TreeEntry]
    unread: tuple[str, ...]  # untracked files that were not asked for
    work_trees: tuple[str, ...] = ()  # nested ones, with any that is gone but left a gitlink

    def tree(self, without: Container[str] = ()) -> EditedTree:
        """Return the tracked files, and the untracked ones that are not in `without`."""
        untracked = {path: entry for path, entry in self.untracked.items() if path not in without}
        return self.tracked.plus(untracked)


class _Status(NamedTuple):
    modified: list[str]
    deleted: list[str]
    untracked: list[str]
    dirty_submodules: list[str]
    in_submodules: list[str]  # untracked files there, which git does not list here
    work_trees: list[str]


def scan_work_tree(logbook: Logbook, only: Container[str] | None = None) -> WorkTreeScan:
    """Hash the files that differ from the last commit.

    If `only` is given, untracked files that are not in it are listed but not read.
    """
    repo = logbook.repo
    top_tree = repo.read_object("HEAD^{tree}")  # not `repo.head`: a commit may come in between
    base = top_tree.oid if top_tree else None
    status = _read_status(logbook)
    wanted = [path for path in status.untracked if only is None or path in only]
    large = {path: entry for path in wanted if (entry := _cached_entry(repo, base, path))}
    to_hash = [path for path in status.modified + wanted if path not in large]
    whole = EditedTree(base, _stage_in_copy(repo, base, to_hash) | large)
    untracked = {path: entry for path in wanted if (entry := whole.entry(repo, path))}
    edits = {
        path: entry
        for path, entry in whole.edits.items()
        if path not in untracked and path not in status.work_trees and not logbook.owns(path)
    }
    edits |= dict.fromkeys(status.deleted)
    # After `git rm --cached`, a file is both committed and untracked.
    edits |= {path: None for path in untracked if EditedTree(base).entry(repo, path)}
    edits |= {path: _dirty_submodule_entry(repo, path) for path in status.dirty_submodules}
    inside = [path for path in status.in_submodules if only is None or path in only]
    untracked |= _hash_files(repo, inside)
    unread = {*status.untracked, *status.in_submodules} - {*wanted, *inside}
    work_trees = tuple(sorted({*status.work_trees, *repo.nested_work_trees}))
    return WorkTreeScan(EditedTree(base, edits), untracked, tuple(sorted(unread)), work_trees)


def _hash_files(repo: Repo, paths: list[str]) -> dict[str, TreeEntry]:
    """Hash files that cannot be staged in this repository, because they lie in a submodule."""
    names = "".join(json.dumps(path, ensure_ascii=False) + "\n" for path in paths)  # C quoting
    oids = repo.git("hash-object", "--stdin-paths", input=os.fsencode(names)) if paths else ""
    return {path: TreeEntry("100644", oid) for path, oid in zip(paths, oids.split(), strict=True)}


def _read_status(logbook: Logbook) -> _Status:
    """Sort the paths that `git status` reports by their kind of change."""
    status = _Status([], [], [], [], [], [])
    for kind, path, states, submodule_flags, is_work_tree in read_status(logbook.repo, STATUS_ARGS):
        if logbook.owns(path):
            continue
        if is_work_tree:
            status.work_trees.append(path.removesuffix("/"))
            continue
        if kind == "?" or states == ".A":  # `git add -N` stages nothing
            if _can_be_added(logbook.repo, path):
                status.untracked.append(path.removesuffix("/"))
            continue
        if "U" in submodule_flags:
            status.in_submodules.extend(_untracked_in_submodule(logbook.repo, path))
        if "M" in submodule_flags:
            status.dirty_submodules.append(path)
        elif kind == "1" and states.endswith("D"):
            status.deleted.append(path)
        elif not states.endswith("."):
            status.modified.append(path)
    return status


def _untracked_in_submodule(repo: Repo, path: str) -> Iterator[str]:
    """Yield the untracked files of a submodule and of the submodules in it."""
    submodule = Repo.find(repo.top / path)
    for row in read_status(submodule, STATUS_ARGS):
        if row.kind == "?" and os.path.isfile(submodule.top / row.path):
            yield f"{path}/{row.path}"
        elif "U" in row.submodule_flags and not row.is_work_tree:  # one with untracked files
            yield from (f"{path}/{name}" for name in _untracked_in_submodule(submodule, row.path))


def _can_be_added(repo: Repo, path: str) -> bool:
    if path.endswith("/"):  # a repository inside this one, which needs a commit
        return repo.try_git("--git-dir", f"{path}.git", "rev-parse", "--verify", "HEAD") is not None
    file = os.path.join(repo.top, path)
    return os.access(file, os.R_OK) or os.path.islink(file)


def _cached_entry(repo: Repo, base: str | None, path: str) -> TreeEntry | None:
    """Return the cached entry of a large untracked file, or None for any other file.

    The cache saves reading a data set for every briefing.
    """
    try:
        stat = os.lstat(os.path.join(repo.top, path))
    except OSError:
        return None
    age = time.time() - max(stat.st_mtime, stat.st_ctime)
    if stat.st_size < LARGE_FILE_BYTES or age < MTIME_RESOLUTION:
        return None
    key = f"{repo.top / path} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
    entry = repo.cache.get_or_compute(
        "untracked", key, lambda: _stage_in_copy(repo, base, [path]).get(path)
    )
    return TreeEntry(*entry) if entry else None


def _stage_in_copy(repo: Repo, base: str | None, paths: list[str]) -> dict[str, TreeEntry | None]:
    """Stage `paths` in a copy of the index, and return how that differs from `base`.

    `git hash-object` would miss file modes, symbolic links and CRLFs that are already committed.
    """
    if not paths:
        return _staged_edits(repo, base)
    from warmstart.git.index_copy import with_index_copy  # kept off the commit path

    with with_index_copy(repo) as copy:
        options = ("--no-split-index", "--add", "--remove", "--replace", "--info-only")
        names = b"".join(os.fsencode(path) + b"\0" for path in paths)
        copy.git("update-index", *options, "-z", "--stdin", input=names)
        return _staged_edits(copy, base)


def _staged_edits(repo: Repo, base: str | None) -> dict[str, TreeEntry | None]:
    # Looking for renames would read objects that were never written.
    options = (*RAW_DIFF_ARGS, "--cached", "--no-renames", "--ita-invisible-in-index")
    fields = iter(repo.git_z("diff-index", *options, base or repo.empty_tree, "--"))
    return changes_to_edits([parse_raw_change(header, fields) for header in fields])


def _dirty_submodule_entry(repo: Repo, path: str) -> TreeEntry:
    """Return an entry with a made-up id, which changes with a submodule's uncommitted changes."""
    submodule = Repo.find(repo.top / path)
    state = f"{submodule.head}\n{submodule.git('diff-index', '-p', '--full-index', 'HEAD', '--')}"
    oid = hashlib.sha256(os.fsencode(state)).hexdigest()[: len(repo.empty_tree)]
    return TreeEntry(SUBMODULE_MODE, oid)
