"""The code on disk, as git would commit it. The index is not written, nor is any object."""

import os
import time
from collections.abc import Container
from typing import NamedTuple

from warmstart.digest import hexdigest
from warmstart.git.fingerprint import Tree, as_edits
from warmstart.git.history import RAW, take_change
from warmstart.git.repo import SUBMODULE, Repo, TreeEntry, without_repository
from warmstart.logbook.store import Logbook

STATUS = ("status", "--porcelain=v2", "-z", "--no-renames", "-uall")
FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
LARGE = 8 << 20
SETTLED = 2.0  # seconds after which another write is sure to give a file another time


class OnDisk(NamedTuple):
    """Logbook files and ignored files are no part of it."""

    tracked: Tree
    untracked: dict[str, TreeEntry]
    unread: tuple[str, ...]  # untracked files that were not asked for


class _Status(NamedTuple):
    modified: list[str]
    deleted: list[str]
    untracked: list[str]
    dirty_submodules: list[str]


def capture(logbook: Logbook, only: Container[str] | None = None) -> OnDisk:
    """Hash what differs from the last commit; of untracked files, `only` some if given."""
    repo = logbook.repo
    top_tree = repo.read_object("HEAD^{tree}")  # not `repo.head`: a commit may come in between
    base = top_tree.oid if top_tree else None
    status = _status(logbook)
    wanted = [path for path in status.untracked if only is None or path in only]
    large = {path: entry for path in wanted if (entry := _remembered(repo, base, path))}
    to_hash = [path for path in status.modified + wanted if path not in large]
    whole = Tree(base, _hash_as_git_would(repo, base, to_hash) | large)
    untracked = {path: entry for path in wanted if (entry := whole.entry(repo, path))}
    edits = {
        path: entry
        for path, entry in whole.edits.items()
        if path not in untracked and not logbook.owns(path)
    }
    edits |= dict.fromkeys(status.deleted)
    edits |= {path: None for path in untracked if Tree(base).entry(repo, path)}  # `rm --cached`
    edits |= {path: _dirty_submodule(repo, path) for path in status.dirty_submodules}
    return OnDisk(Tree(base, edits), untracked, tuple(sorted({*status.untracked} - {*wanted})))


def _status(logbook: Logbook) -> _Status:
    status = _Status([], [], [], [])
    for row in logbook.repo.git_z(*STATUS, "--ignore-submodules=untracked"):
        if row[0] not in FIELDS_BEFORE_PATH:
            continue
        *fields, path = row.split(" ", FIELDS_BEFORE_PATH[row[0]])
        if logbook.owns(path):
            continue
        if row[0] == "?" or fields[1] == ".A":  # `git add -N` stages nothing
            if _can_be_added(logbook.repo, path):
                status.untracked.append(path.removesuffix("/"))
        elif fields[2][2] == "M":
            status.dirty_submodules.append(path)
        elif row[0] == "1" and fields[1][1] == "D":
            status.deleted.append(path)
        elif fields[1][1] != ".":
            status.modified.append(path)
    return status


def _can_be_added(repo: Repo, path: str) -> bool:
    if path.endswith("/"):  # a repository inside this one, which needs a commit
        return repo.try_git("--git-dir", f"{path}.git", "rev-parse", "--verify", "HEAD") is not None
    file = os.path.join(repo.top, path)
    return os.access(file, os.R_OK) or os.path.islink(file)


def _remembered(repo: Repo, base: str | None, path: str) -> TreeEntry | None:
    """The entry of a large untracked file, so that a data set is not read for every briefing."""
    try:
        stat = os.lstat(os.path.join(repo.top, path))
    except OSError:
        return None
    if stat.st_size < LARGE or time.time() - max(stat.st_mtime, stat.st_ctime) < SETTLED:
        return None
    stamp = f"{repo.top / path} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
    entry = repo.cache.get_or_compute(
        "untracked", stamp, lambda: _hash_as_git_would(repo, base, [path]).get(path)
    )
    return TreeEntry(*entry) if entry else None


def _hash_as_git_would(
    repo: Repo, base: str | None, paths: list[str]
) -> dict[str, TreeEntry | None]:
    """Stage `paths` in a copy of the index. `hash-object` knows no modes, links or old CRLFs."""
    if not paths:
        return _staged(repo, base)
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory(prefix="warmstart-") as folder:
        index = os.path.join(folder, "index")
        if (repo.git_dir / "index").exists():
            shutil.copy2(repo.git_dir / "index", index)  # git compares its time with the files'
        place = {"GIT_DIR": str(repo.git_dir), "GIT_WORK_TREE": str(repo.top)}
        copy = Repo(repo.top, without_repository() | place | {"GIT_INDEX_FILE": index})
        options = ("--no-split-index", "--add", "--remove", "--replace", "--info-only")
        names = b"".join(os.fsencode(path) + b"\0" for path in paths)
        copy.git("update-index", *options, "-z", "--stdin", input=names)
        return _staged(copy, base)


def _staged(repo: Repo, base: str | None) -> dict[str, TreeEntry | None]:
    # Looking for renames would read objects that were never written.
    options = (*RAW, "--cached", "--no-renames", "--ita-invisible-in-index")
    words = iter(repo.git_z("diff-index", *options, base or repo.empty_tree, "--"))
    return as_edits([take_change(header, words) for header in words])


def _dirty_submodule(repo: Repo, path: str) -> TreeEntry:
    """An id that follows the uncommitted changes in a submodule, and that no commit has."""
    inner = Repo.find(repo.top / path)
    state = f"{inner.head}\n{inner.git('diff-index', '-p', '--full-index', 'HEAD', '--')}"
    return TreeEntry(SUBMODULE, hexdigest(os.fsencode(state), "sha256")[: len(repo.empty_tree)])
