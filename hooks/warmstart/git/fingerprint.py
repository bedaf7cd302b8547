"""A name for the content of the code, the same in every clone and whatever the history.

It is the start of the id that git would give the tree, were the logbook's paths left out.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from warmstart.digest import hexdigest
from warmstart.git.history import Change
from warmstart.git.repo import TREE, Repo, TreeEntry
from warmstart.git.snapshots import Commit

LENGTH = 12

Edits = Mapping[str, TreeEntry | None]  # None removes the path


class Tree(NamedTuple):
    """A tree that git may not hold: a commit or tree that it does hold, with edits on top."""

    base: str | None
    edits: Edits = MappingProxyType({})

    def plus(self, edits: Edits) -> "Tree":
        """This tree with more edits."""
        return Tree(self.base, {**self.edits, **edits})

    def entry(self, repo: Repo, path: str) -> TreeEntry | None:
        """The file at `path`, if there is one."""
        found = self.edits[path] if path in self.edits else Commit(repo, self.base).entry(path)
        return found if found and found.mode != TREE else None


def as_edits(changes: Sequence[Change]) -> dict[str, TreeEntry | None]:
    """Changes that git has hashed, in the form that `Tree` takes."""
    removed = dict.fromkeys(change.old_path for change in changes)
    return removed | {c.path: TreeEntry(c.mode, c.oid) for c in changes if c.oid}


def commit_fingerprint(repo: Repo, rev: str, left_out: Iterable[str]) -> str:
    """The fingerprint of a commit, without the files and folders in `left_out`."""
    return fingerprint(repo, Tree(rev), left_out)


def fingerprint(repo: Repo, tree: Tree, left_out: Iterable[str]) -> str:
    """Writes nothing, and reads only the folders that lead to an edit or to a path left out."""
    removed = dict.fromkeys(left_out)
    folders = tuple(f"{path}/" for path in removed)
    edits = {path: entry for path, entry in tree.edits.items() if not path.startswith(folders)}
    return (_tree_id(repo, tree.base, edits | removed) or repo.empty_tree)[:LENGTH]


def differences(repo: Repo, one: Tree, other: Tree) -> list[str]:
    """The paths at which two trees differ; not all of them if git has pruned a base."""
    edited = {*one.edits, *other.edits}
    found = {path for path in edited if one.entry(repo, path) != other.entry(repo, path)}
    if one.base != other.base:
        options = ("-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none")
        bases = (one.base or repo.empty_tree, other.base or repo.empty_tree)
        found |= set((repo.try_git("diff-tree", *options, *bases, "--") or "").split("\0")) - edited
    return sorted(found - {""})


def _tree_id(repo: Repo, base: str | None, edits: Edits) -> str | None:
    """None for a folder with nothing left in it, which git does not keep."""
    entries: dict[str, TreeEntry | None] = {**repo.tree(base)} if base else {}
    deeper: dict[str, dict[str, TreeEntry | None]] = {}
    for path, entry in edits.items():
        name, slash, rest = path.partition("/")
        if slash:
            deeper.setdefault(name, {})[rest] = entry
        else:
            entries[name] = entry
    for name, inside in deeper.items():
        old = entries.get(name)
        folder = old.oid if old and old.mode == TREE else None
        if oid := _tree_id(repo, folder, inside):
            entries[name] = TreeEntry(TREE, oid)
        elif folder:
            entries[name] = None
    return _hash([(os.fsencode(name), entry) for name, entry in entries.items() if entry])


def _hash(entries: list[tuple[bytes, TreeEntry]]) -> str | None:
    if not entries:
        return None
    entries.sort(key=lambda item: item[0] + b"/" if item[1].mode == TREE else item[0])
    body = b"".join(
        b"%s %s\0%s" % (mode.encode(), name, bytes.fromhex(oid)) for name, (mode, oid) in entries
    )
    algorithm = "sha1" if len(entries[0][1].oid) == 40 else "sha256"
    data = b"tree %d\0%s" % (len(body), body)
    return hexdigest(data, algorithm)
