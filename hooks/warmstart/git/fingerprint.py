"""Identify the content of the code, the same in every clone and whatever the history.

A fingerprint is the start of the id that git would give the tree without the logbook's paths.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from warmstart.git.history import Change
from warmstart.git.repo import SUBMODULE_MODE, TREE_MODE, Repo, TreeEntry
from warmstart.git.snapshots import Commit

_LENGTH = 12

Edits = Mapping[str, TreeEntry | None]  # None removes the path


class EditedTree(NamedTuple):
    """Hold a commit or tree that git has stored, with edits on top that it may not have."""

    base: str | None
    edits: Edits = MappingProxyType({})

    def plus(self, edits: Edits) -> "EditedTree":
        """Return this tree with more edits applied."""
        return EditedTree(self.base, {**self.edits, **edits})

    def entry(self, repo: Repo, path: str) -> TreeEntry | None:
        """Return the file at `path`, if there is one."""
        entry = self.edits[path] if path in self.edits else Commit(repo, self.base).entry(path)
        return entry if entry and entry.mode != TREE_MODE else None


def changes_to_edits(changes: Sequence[Change]) -> dict[str, TreeEntry | None]:
    """Convert changes that git has hashed to edits for an `EditedTree`."""
    removed = dict.fromkeys(change.old_path for change in changes)
    return removed | {
        change.path: TreeEntry(change.mode, change.oid) for change in changes if change.oid
    }


def edited_work_trees(repo: Repo, tree: EditedTree) -> list[str]:
    """Return the nested work trees whose gitlinks the edits of `tree` add, change or remove."""
    base = EditedTree(tree.base)
    entries = ((path, entry or base.entry(repo, path)) for path, entry in tree.edits.items())
    return [
        path
        for path, entry in entries
        if entry and entry.mode == SUBMODULE_MODE and repo.is_nested_work_tree(path, entry.oid)
    ]


def without_gitlinks(repo: Repo, tree: EditedTree, paths: Iterable[str]) -> EditedTree:
    """Return `tree` without the gitlinks at `paths`, or `tree` itself if it has none of them."""
    links = [p for p in paths if (entry := tree.entry(repo, p)) and entry.mode == SUBMODULE_MODE]
    return tree.plus(dict.fromkeys(links)) if links else tree


def commit_fingerprint(repo: Repo, rev: str, excluded: Iterable[str]) -> str:
    """Return the fingerprint of a commit, without the files and folders in `excluded`."""
    return tree_fingerprint(repo, EditedTree(rev), excluded)


def tree_fingerprint(repo: Repo, tree: EditedTree, excluded: Iterable[str]) -> str:
    """Return the fingerprint of a tree, without the files and folders in `excluded`.

    This writes nothing, and reads only the folders that lead to an edit or an excluded path.
    """
    removed = dict.fromkeys(excluded)
    folders = tuple(f"{path}/" for path in removed)
    edits = {path: entry for path, entry in tree.edits.items() if not path.startswith(folders)}
    return (_tree_id(repo, tree.base, edits | removed) or repo.empty_tree)[:_LENGTH]


def differing_paths(repo: Repo, first: EditedTree, second: EditedTree) -> list[str]:
    """Return the paths at which two trees differ. Some are missed if git has pruned a base."""
    edited = {*first.edits, *second.edits}
    paths = {path for path in edited if first.entry(repo, path) != second.entry(repo, path)}
    if first.base != second.base:
        options = ("-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none")
        bases = (first.base or repo.empty_tree, second.base or repo.empty_tree)
        output = repo.try_git("diff-tree", *options, *bases, "--") or ""
        paths |= set(output.split("\0")) - edited
    return sorted(paths - {""})


def _tree_id(repo: Repo, base: str | None, edits: Edits) -> str | None:
    """Return the id of `base` with `edits` applied, or None if it is empty: git drops those."""
    entries: dict[str, TreeEntry | None] = {**repo.tree(base)} if base else {}
    edits_by_folder: dict[str, dict[str, TreeEntry | None]] = {}
    for path, entry in edits.items():
        name, slash, rest = path.partition("/")
        if slash:
            edits_by_folder.setdefault(name, {})[rest] = entry
        else:
            entries[name] = entry
    for name, folder_edits in edits_by_folder.items():
        old = entries.get(name)
        folder = old.oid if old and old.mode == TREE_MODE else None
        if old and old.mode == SUBMODULE_MODE and any(folder_edits.values()):
            folder_edits[".git"] = old  # untracked files add to a submodule's commit
        if oid := _tree_id(repo, folder, folder_edits):
            entries[name] = TreeEntry(TREE_MODE, oid)
        elif folder:
            entries[name] = None
    remaining = {name: entry for name, entry in entries.items() if entry}
    return _hash_tree(remaining) if remaining else None


def _hash_tree(entries: Mapping[str, TreeEntry]) -> str:
    """Return the id that git gives a tree object with these entries."""
    rows = {}
    for name, entry in entries.items():
        raw_name = os.fsencode(name)
        sort_key = raw_name + b"/" if entry.mode == TREE_MODE else raw_name
        rows[sort_key] = b"%s %s\0%s" % (entry.mode.encode(), raw_name, bytes.fromhex(entry.oid))
    body = b"".join(rows[sort_key] for sort_key in sorted(rows))
    algorithm = "sha1" if len(next(iter(entries.values())).oid) == 40 else "sha256"
    return hashlib.new(algorithm, b"tree %d\0%s" % (len(body), body)).hexdigest()
