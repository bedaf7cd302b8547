"""Find the test files that a branch changed, and restore them in a temporary checkout."""

import os
import posixpath
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from warmstart.bootstrap.checkout import GIT_CONFIG
from warmstart.errors import WarmstartError
from warmstart.evidence.worktree import scan_work_tree
from warmstart.gate.pull_request import described_by_ci, find_pull_request
from warmstart.git import refs
from warmstart.git.fingerprint import EditedTree, Edits, differing_paths
from warmstart.git.history import Change, changes_between, merge_bases, uncommitted_changes
from warmstart.git.repo import SUBMODULE_MODE, Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import current_branch_state
from warmstart.logbook.store import Logbook, logbook_at
from warmstart.text.globs import path_matches


class BaseTests(NamedTuple):
    """Hold the commit at which a branch left its base, and how their test files differ."""

    base: Logbook  # at that commit
    commit: str
    is_test: Callable[[str], bool]
    changed: list[str]  # the base's files that the branch edited, moved or deleted
    has_removed: bool
    has_added: bool


def find_base_tests(logbook: Logbook, ref: str | None) -> BaseTests:
    """Compare the work tree's test files with those of its base, or of `ref` if that is given."""
    repo, commit = logbook.repo, _merge_base(logbook, ref)
    base = logbook_at(logbook, commit)

    def is_test(path: str) -> bool:
        # The base's setting counts too, or a branch could hide its changes by narrowing it.
        settings = {logbook.config.test_paths, base.config.test_paths}
        return not logbook.owns(path) and any(path_matches(each, path) for each in settings)

    old, new = EditedTree(commit), scan_work_tree(logbook).tree()
    entries = {p: old.entry(repo, p) for p in differing_paths(repo, old, new) if is_test(p)}
    changed = [path for path, entry in entries.items() if entry and entry.mode != SUBMODULE_MODE]
    has_removed = not all(new.entry(repo, path) for path in changed)
    return BaseTests(base, commit, is_test, changed, has_removed, not all(entries.values()))


def _merge_base(logbook: Logbook, ref: str | None) -> str:
    """Return the commit to compare with. On a base branch, that is the last one pushed."""
    repo = logbook.repo
    if not repo.head:
        raise WarmstartError(
            "there is no commit to compare with yet", "commit, then run this again"
        )
    request = described_by_ci(repo)
    if ref or (request and request.base):
        found = merge_bases(repo, [repo.head], [find_pull_request(repo, ref, "HEAD").base])
    elif (branch := current_branch_state(logbook)).is_base:
        copies = refs.base_branches(repo, [branch.name])
        pushed = [each.oid for each in copies if each.full_name.startswith(refs.REMOTE_PREFIX)]
        found = merge_bases(repo, [repo.head], pushed) or (repo.head,)
    else:
        found = branch.merge_bases
    if not found:
        raise WarmstartError(
            "this clone does not show where the branch left its base",
            "fetch all history: git fetch --unshallow"
            if repo.is_shallow
            else "fetch the base branch, or name one: verify --against-base --base REF",
        )
    return found[0]


def copy_uncommitted(repo: Repo, checkout: Path) -> None:
    """Make a checkout of the last commit match the work tree, apart from ignored files."""
    # In this order, a link is gone before any path that would lead through it is removed.
    paths = sorted(change.path.removesuffix("/") for change in uncommitted_changes(repo))
    for target in (checkout / path for path in paths):
        if target.is_dir() and not target.is_symlink():
            shutil.rmtree(target)
        elif os.path.lexists(target):
            target.unlink()
    _copy_files(repo.top, paths, checkout)


def _copy_files(top: Path, paths: Iterable[str], checkout: Path) -> None:
    """Copy those of `paths` that exist. A repository among them is copied as plain files."""
    for path in paths:
        source, target = top / path, checkout / path
        if source.parent.resolve() != (top.resolve() / path).parent:  # its folder is now a link
            continue
        if source.is_symlink() or (source.is_file() and os.access(source, os.R_OK)):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target, follow_symlinks=False)
        elif (source / ".git").exists():
            _copy_files(source, Repo.find(source).files(), target)


def restore_base_tests(tests: BaseTests, checkout: Path, *, keep_added: bool) -> None:
    """Give a checkout the base's test files, and no others unless `keep_added` is set.

    A renamed file gets its old name back, so that no test is defined twice and none is hidden under
    a name that the runner passes over.
    """
    repo = Repo.find(checkout)
    try:
        repo.git(*GIT_CONFIG, "add", "--all")
        current = repo.git(*GIT_CONFIG, "write-tree")
        _apply_edits(repo, current, _base_edits(repo, tests, current, keep_added=keep_added))
    finally:
        repo.close()


def _base_edits(repo: Repo, tests: BaseTests, current: str, *, keep_added: bool) -> Edits:
    """Return the edits that give the tree `current` the base's test files."""
    base, changes = Commit(repo, tests.commit), changes_between(repo, tests.commit, current)
    moves = dict(_moved_folders(repo, tests, current, changes))
    of_tests = [change for change in changes if tests.is_test(change.path)]
    added = [] if keep_added else [each.path for each in of_tests if each.status in "AR"]
    renamed = {each.path: each.old_path for each in of_tests if keep_added and each.status == "R"}
    followed = _moved_with_code(tests, changes)
    places = {followed.get(path) or _after_moves(path, moves): path for path in tests.changed}
    sources = renamed | places
    return dict.fromkeys(added) | {path: base.entry(source) for path, source in sources.items()}


def _moved_with_code(tests: BaseTests, changes: Sequence[Change]) -> dict[str, str]:
    """Return the new place of each test file that went to another folder with code beside it."""
    renames = {
        c: (posixpath.dirname(c.old_path), posixpath.dirname(c.path))
        for c in changes
        if c.status == "R"
    }
    of_code = {folders for c, folders in renames.items() if not tests.is_test(c.old_path)}
    return {
        change.old_path: posixpath.join(folders[1], posixpath.basename(change.old_path))
        for change, folders in renames.items()
        if folders in of_code
    }


def _moved_folders(
    repo: Repo, tests: BaseTests, current: str, changes: Sequence[Change]
) -> Iterator[tuple[str, str]]:
    """Yield the old and new path of each folder of code that was moved whole."""
    tree = Commit(repo, current)
    for change in changes:
        if change.status == "R" and not tests.is_test(change.old_path):
            old, new = change.old_path, change.path
            while True:
                old, new = posixpath.dirname(old), posixpath.dirname(new)
                if not old or tree.exists(old):
                    break
                yield old, new
                if posixpath.basename(old) != posixpath.basename(new):
                    break


def _after_moves(path: str, moves: dict[str, str]) -> str:
    """Return where a test file belongs, since it moves with the code around it."""
    folder = next((str(each) for each in PurePosixPath(path).parents if str(each) in moves), None)
    return posixpath.join(moves[folder], path.removeprefix(f"{folder}/")) if folder else path


def _apply_edits(repo: Repo, current: str, edits: Edits) -> None:
    """Have git write the edits, since it never follows a link out of the checkout."""
    rows = (
        f"{entry.mode} {entry.oid}\t{path}\0" if entry else f"0 {'0' * len(current)}\t{path}\0"
        for path, entry in edits.items()
    )
    repo.git(*GIT_CONFIG, "update-index", "-z", "--index-info", input=os.fsencode("".join(rows)))
    wanted = repo.git(*GIT_CONFIG, "write-tree")
    repo.git(*GIT_CONFIG, "read-tree", current)
    repo.git(*GIT_CONFIG, "read-tree", "--reset", "-u", "--no-recurse-submodules", wanted)
