"""Find the files that several of the branches in flight change."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from warmstart.briefing.unlanded import UnlandedBranch
from warmstart.git.history import cached_merge_bases, read_log
from warmstart.git.repo import Repo
from warmstart.text.sanitize import display_line

_MAX_COMMITS = 200  # of a branch, read to tell its own changes from those of its parent


class Overlap(NamedTuple):
    """Hold the files that each of these branches changes."""

    branches: Sequence[str]
    files: Sequence[str]


def find_overlaps(
    repo: Repo, unlanded: Sequence[UnlandedBranch], bases: Sequence[str]
) -> list[Overlap]:
    """Return the files that several branches change, grouped by those branches.

    What a stacked branch inherits from its parent is not an overlap.
    """

    @cache
    def commits(number: int) -> dict[str, list[str]]:
        return _paths_by_commit(repo, unlanded[number].head, bases)

    def changes_apart_from(path: str, one: int, other: int) -> bool:
        """Return whether branch `one` changes `path` outside the commits that the two share."""
        if commits(one).keys().isdisjoint(commits(other)) or path in unlanded[one].uncommitted_code:
            return True
        return any(path in commits(one)[oid] for oid in commits(one).keys() - commits(other))

    def overlaps(path: str, one: int) -> bool:
        return any(
            changes_apart_from(path, one, other) and changes_apart_from(path, other, one)
            for other in branches_by_path[path]
            if other != one
        )

    branches_by_path: dict[str, list[int]] = {}
    for number, branch in enumerate(unlanded):
        for path in branch.files:
            branches_by_path.setdefault(path, []).append(number)
    groups: dict[tuple[int, ...], list[str]] = {}
    for path, numbers in sorted(branches_by_path.items()):
        if group := tuple(number for number in numbers if overlaps(path, number)):
            groups.setdefault(group, []).append(display_line(path))
    return [
        Overlap([unlanded[n].status.name for n in group], files) for group, files in groups.items()
    ]


def _paths_by_commit(repo: Repo, head: str | None, bases: Sequence[str]) -> dict[str, list[str]]:
    """Return the paths that each commit since the merge base changes."""
    if not head or not (fork_points := cached_merge_bases(repo, head, bases)):
        return {}
    revs = [head, *(f"^{fork}" for fork in fork_points)]

    def compute() -> dict[str, list[str]]:
        commits = read_log(repo, revs, f"-{_MAX_COMMITS}")
        return {commit.oid: [change.path for change in commit.changes] for commit in commits}

    return dict(repo.cache.get_or_compute("paths", str(revs), compute))
