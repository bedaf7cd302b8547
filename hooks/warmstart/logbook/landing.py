"""Say whether a handoff or a branch has landed on a base branch.

A squash or a rebase leaves no ancestry to go by. So work has landed if, since the merge base, a
base has had the same versions of its files, or has made the same edits to their lines.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from warmstart.git.history import (
    FIRST_PARENT_ARGS,
    RAW_DIFF_ARGS,
    Change,
    LogEntry,
    cached_merge_bases,
    net_changes,
    parse_raw_log,
    read_log,
)
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.store import Logbook, archived_ids, handoff_id

_MAX_PATHS = 200  # passed to git at once: a command line has a limit, and they are a fair sample
_SQUASH_SUBJECT = r"\([#!]\d+\)$"  # hosts end it with the number of the pull request


class _FileVersion(NamedTuple):
    path: str
    mode: str
    oid: str


def landed_handoffs(
    logbook: Logbook, paths: Sequence[str], bases: Sequence[str], fork_points: Sequence[str] = ()
) -> set[str]:
    """Return those of `paths` that a base has had since `fork_points`, or else has at its tip.

    A handoff that an earlier release folded into the archive has landed too.
    """
    if not paths:
        return set()
    repo, ids = logbook.repo, archived_ids(logbook)
    if not fork_points:
        for at_base in (logbook.at(Commit(repo, base)) for base in bases):
            ids.update(map(handoff_id, at_base.handoff_paths()), archived_ids(at_base))
    elif since_fork := _since_fork(bases, fork_points):
        ids.update(handoff_id(each.path) for each in _landing_times(repo, since_fork, paths))
    return {path for path in paths if handoff_id(path) in ids}


def unlanded_paths(logbook: Logbook, tip: str, bases: Sequence[str]) -> list[str]:
    """Return the paths whose changes on the branch at commit `tip` no base has."""
    repo = logbook.repo
    fork_points = cached_merge_bases(repo, tip, bases)
    if not fork_points:  # no shared history: only a handoff that has not landed counts as work
        at_tip = logbook.at(Commit(repo, tip))
        handoffs = at_tip.handoff_paths()
        return sorted(set(handoffs) - landed_handoffs(at_tip, handoffs, bases))
    changes = net_changes(repo, fork_points[0], tip)
    since_fork = _since_fork(bases, fork_points)
    if not changes or not since_fork:
        return [change.path for change in changes]
    sample = sorted(changes, key=lambda change: not logbook.owns(change.path))[:_MAX_PATHS]
    landed = _landing_times(repo, since_fork, [change.path for change in sample])
    remaining = [change for change in sample if _version(change) not in landed]
    if not remaining or _landed_with_handoff(logbook, tip, changes, landed):
        return []
    paths = {change.path for change in remaining}
    all_changed_on_base = paths <= {version.path for version in landed}
    if all_changed_on_base and _line_edits(repo, remaining) <= _edits_in(repo, since_fork, paths):
        return []
    return [change.path for change in changes if _version(change) not in landed]


def lands_a_branch(commit: LogEntry) -> bool:
    """Return whether a base branch's commit is a merge, or a host's squash."""
    return len(commit.parents) > 1 or bool(re.search(_SQUASH_SUBJECT, commit.subject))


def _since_fork(bases: Sequence[str], fork_points: Sequence[str]) -> list[str]:
    """Return the revisions that select the bases' later commits; none if there are none."""
    ahead = [base for base in bases if base not in fork_points]
    return [*ahead, *(f"^{fork}" for fork in fork_points)] if ahead else []


def _version(change: Change) -> _FileVersion:
    return _FileVersion(change.path, change.mode, change.oid)


def _changes_in(
    repo: Repo, revs: Sequence[str], paths: Collection[str], *options: str
) -> list[tuple[str, Change]]:
    """Return each change that some commits make to `paths`, newest first, with its time."""
    within = sorted(paths) if len(paths) <= _MAX_PATHS else []
    args = ("log", *RAW_DIFF_ARGS, *options, "--no-renames", "--format=%ct", *revs, "--", *within)
    log = parse_raw_log(repo.cached_git(*args).split("\0"))
    return [(time, change) for time, change in log if change.path in paths]


def _landing_times(
    repo: Repo, revs: Sequence[str], paths: Sequence[str]
) -> dict[_FileVersion, int]:
    """Return each version of `paths` that a base has had, and when it first had it."""
    changes = _changes_in(repo, revs, set(paths), *FIRST_PARENT_ARGS)
    return {_version(change): int(time) for time, change in changes}


def _landed_with_handoff(
    logbook: Logbook, tip: str, changes: Iterable[Change], landed: dict[_FileVersion, int]
) -> bool:
    """Return whether the branch's handoffs have landed, with no work on the branch since.

    A merge that resolves conflicts changes the code, but the handoff still comes in with it.
    Work has gone on only if there are later commits, or a later version of the handoff.
    """
    handoffs = {
        _version(change)
        for change in changes
        if change.status == "A" and logbook.kind(change.path) == "handoff"
    }
    time_by_path = {version.path: time for version, time in landed.items()}
    if not handoffs or any(handoff.path not in time_by_path for handoff in handoffs):
        return False
    committed = int(logbook.repo.git("log", "-1", "--format=%ct", tip, "--"))
    if committed < max(time_by_path[handoff.path] for handoff in handoffs):
        return True
    last_commit = read_log(logbook.repo, [tip], "-1")[0]
    return any(_version(change) in handoffs & landed.keys() for change in last_commit.changes)


def _edits_in(
    repo: Repo, revs: Sequence[str], paths: Collection[str]
) -> set[tuple[str, str, bytes]]:
    """Return the edits that some commits make to the lines of `paths`."""
    changes = _changes_in(repo, revs, paths, "--no-merges", "--full-history")
    return _line_edits(repo, (change for _, change in changes))


def _line_edits(repo: Repo, changes: Iterable[Change]) -> set[tuple[str, str, bytes]]:
    """Return the lines that `changes` add to each path (`+`) or remove from it (`-`)."""

    def count_lines(oid: str) -> Counter[bytes]:
        blob = repo.read_object(oid) if oid else None
        return Counter(blob.data.split(b"\n") if blob else oid.encode().split())  # or a submodule

    edits: set[tuple[str, str, bytes]] = set()
    for change in changes:
        before, after = count_lines(change.old_oid), count_lines(change.oid)
        if change.old_path == change.path:
            before, after = before - after, after - before
        edits.update((change.old_path, "-", line) for line in before)
        edits.update((change.path, "+", line) for line in after)
        if not before and not after:  # only the order of its lines changed, or its mode
            edits.add((change.path, "=", change.oid.encode()))
    return edits
