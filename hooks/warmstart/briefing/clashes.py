"""The files that two lines of work in flight both change."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from warmstart.briefing.flight import forks_of
from warmstart.briefing.words import safe_line
from warmstart.briefing.work import Work
from warmstart.git.history import LogEntry, log
from warmstart.git.repo import Repo

MOST_COMMITS = 200  # of a branch, read to tell its own changes from those of its parent


class Flying(NamedTuple):
    """A line of work, and the files that it has yet to land; `dirty` are the uncommitted ones."""

    work: Work
    head: str | None
    files: set[str]
    dirty: Sequence[str] = ()


class Overlap(NamedTuple):
    """Files that each of these branches changes."""

    branches: Sequence[str]
    files: Sequence[str]


def overlaps(repo: Repo, flying: Sequence[Flying], bases: Sequence[str]) -> list[Overlap]:
    """Grouped by who changes them. What a stacked branch has from its parent is no overlap."""
    commits = [_own_commits(repo, each.head, bases) for each in flying]
    changers: dict[str, set[int]] = {}
    for one, other in combinations(range(len(flying)), 2):
        both = flying[one].files & flying[other].files
        if both and not commits[one].keys().isdisjoint(commits[other]):
            both &= _apart(flying[one], commits[one], commits[other])
            both &= _apart(flying[other], commits[other], commits[one])
        for path in both:
            changers.setdefault(path, set()).update((one, other))
    groups: dict[tuple[int, ...], list[str]] = {}
    for path in sorted(changers):
        groups.setdefault(tuple(sorted(changers[path])), []).append(safe_line(path))
    return [Overlap([flying[n].work.name for n in group], files) for group, files in groups.items()]


def _own_commits(repo: Repo, head: str | None, bases: Sequence[str]) -> dict[str, LogEntry]:
    if not head or not (forks := forks_of(repo, head, bases)):
        return {}
    commits = log(repo, [head, *(f"^{fork}" for fork in forks)], f"-{MOST_COMMITS}")
    return {commit.oid: commit for commit in commits}


def _apart(
    flying: Flying, mine: Mapping[str, LogEntry], theirs: Mapping[str, LogEntry]
) -> set[str]:
    changes = (change for oid in mine.keys() - theirs for change in mine[oid].changes)
    return {*flying.dirty, *(change.path for change in changes)}
