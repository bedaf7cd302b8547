"""Find the branches that still have work to land.

A squash or a rebase leaves no ancestry to go by, so file versions and patches are compared.
"""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from warmstart.git import refs
from warmstart.git.history import (
    FIRST_PARENT_ARGS,
    RAW_DIFF_ARGS,
    Change,
    cached_merge_bases,
    contains_commits,
    net_changes,
    parse_raw_log,
    read_log,
)
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import branch_state_at
from warmstart.logbook.ending import outcome_of
from warmstart.logbook.store import Logbook

DORMANT_AFTER = 30 * 86400  # seconds with no commit
_MAX_PATHS = 200  # passed to git at once: a command line has a limit, and they are a fair sample
_PATCH_OPTIONS = ("-p", "-U0", "--no-renames", "--no-ext-diff", "--no-textconv", "--full-index")
_REF_FORMAT = "--format=%(refname) %(objectname) %(committerdate:unix) %(upstream)"
BRANCH_TIPS_ARGS = ("for-each-ref", _REF_FORMAT, refs.LOCAL_PREFIX, refs.REMOTE_PREFIX)


class BranchTip(NamedTuple):
    """Hold a branch's ref and the time of its last commit."""

    ref: refs.Ref
    time: int
    local_name: str  # the same for a local branch and its remote counterpart


class _FileVersion(NamedTuple):
    path: str
    mode: str
    oid: str


def branch_tips(logbook: Logbook) -> list[BranchTip]:
    """Return the branches other than the bases, newest first; in a tie, local before remote."""
    output = logbook.repo.git(*BRANCH_TIPS_ARGS)
    rows = [row.split(" ") for row in output.split("\n") if row]
    tracked_by = {upstream: refs.branch_name(name) for name, _, _, upstream in rows}
    local_names = {
        refs.branch_name(name) for name, _, _, _ in rows if name.startswith(refs.LOCAL_PREFIX)
    }
    bases = ("HEAD", *logbook.config.base_branches)
    tips = []
    for full_name, oid, time, _ in rows:
        ref = refs.Ref(full_name, oid)
        if not refs.branch_matches(ref.name, bases):
            name = ref.name if ref.name in local_names else tracked_by.get(full_name, ref.name)
            tips.append(BranchTip(ref, int(time or 0), name))
    return sorted(tips, key=lambda tip: -tip.time)


def unlanded_files(logbook: Logbook, tip: BranchTip, bases: Sequence[str]) -> list[str]:
    """Return the paths whose changes on the branch no base has; none if landed or abandoned."""
    repo = logbook.repo
    key = f"{tip.ref.oid} {logbook.config.paths}"
    # What has landed stays landed as the bases move on, unless they are reset.
    landed_in = repo.cache.get("landed in", key)
    if landed_in is not None and contains_commits(repo, bases, landed_in):
        return []
    paths: list[str] = repo.cache.get_or_compute(
        "unlanded", f"{key} {bases}", lambda: _compare_with_bases(logbook, tip, bases)
    )
    if not paths:
        repo.cache.get_or_compute("landed in", key, lambda: bases)
        return []
    is_abandoned = repo.cache.get_or_compute(
        "abandoned",
        f"{key} {bases} {tip.local_name} {logbook.config.field_names}",
        lambda: _is_abandoned(logbook, tip, bases, paths),
    )
    return [] if is_abandoned else paths


def _is_abandoned(
    logbook: Logbook, tip: BranchTip, bases: Sequence[str], paths: Sequence[str]
) -> bool:
    """Return whether a branch's own handoff, which is among its `paths`, gives the work up."""
    at_tip = logbook.at(Commit(logbook.repo, tip.ref.oid))
    handoffs = (path for path in paths if logbook.kind(path) == "handoff")
    abandoned = [path for path in handoffs if outcome_of(at_tip.handoff(path)) == "abandoned"]
    if not abandoned:
        return False
    return branch_state_at(at_tip, tip.local_name, tip.ref.oid, bases).own in abandoned


def _compare_with_bases(logbook: Logbook, tip: BranchTip, bases: Sequence[str]) -> list[str]:
    """Return the branch's unlanded paths, without using the cache."""
    repo, oid = logbook.repo, tip.ref.oid
    fork_points = cached_merge_bases(repo, oid, bases)
    if not fork_points:  # no shared history: only a handoff that no base has counts as work
        ours, *theirs = (logbook.at(Commit(repo, rev)).handoff_paths() for rev in (oid, *bases))
        return sorted(set(ours).difference(*theirs))
    changes = net_changes(repo, fork_points[0], oid)
    ahead = [base for base in bases if base not in fork_points]
    if not changes or not ahead:
        return [change.path for change in changes]
    since_fork = [*ahead, *(f"^{fork}" for fork in fork_points)]
    sample = sorted(changes, key=lambda change: not logbook.owns(change.path))[:_MAX_PATHS]
    landed = _landing_times(repo, since_fork, [change.path for change in sample])
    remaining = [change.path for change in sample if _version(change) not in landed]
    if not remaining or _landed_with_handoff(logbook, tip, changes, landed):
        return []
    all_changed_on_base = {version.path for version in landed}.issuperset(remaining)
    if all_changed_on_base and _has_same_patches(repo, fork_points[0], oid, since_fork, remaining):
        return []
    return [change.path for change in changes if _version(change) not in landed]


def _version(change: Change) -> _FileVersion:
    return _FileVersion(change.path, change.mode, change.oid)


def _landing_times(
    repo: Repo, revs: Sequence[str], paths: Sequence[str]
) -> dict[_FileVersion, int]:
    """Return each version of `paths` that a base has had, and when it first had it."""
    options = (*RAW_DIFF_ARGS, *FIRST_PARENT_ARGS, "--no-renames", "--format=%ct")
    log = repo.git_z("log", *options, *revs, "--", *paths)
    return {_version(change): int(time) for time, change in parse_raw_log(log)}


def _landed_with_handoff(
    logbook: Logbook, tip: BranchTip, changes: Iterable[Change], landed: dict[_FileVersion, int]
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
    if tip.time < max(time_by_path[handoff.path] for handoff in handoffs):
        return True
    last_commit = read_log(logbook.repo, [tip.ref.oid], "-1")[0]
    return any(_version(change) in handoffs & landed.keys() for change in last_commit.changes)


def _has_same_patches(
    repo: Repo, fork: str, tip: str, since_fork: Sequence[str], paths: Sequence[str]
) -> bool:
    """Return whether a base made the branch's edits to `paths`, in one commit or one by one."""

    def patch_ids(*args: str) -> set[str]:
        patches = os.fsencode(repo.git(*args, "--", *paths)) + b"\n"
        return set(repo.git("patch-id", "--stable", input=patches).split()[::2])

    log_args = ("log", *_PATCH_OPTIONS, "--no-merges", "--format=commit %H")
    base_ids = patch_ids(*log_args, *since_fork)
    squashed = patch_ids("diff", *_PATCH_OPTIONS, fork, tip)
    rebased = patch_ids(*log_args, f"{fork}..{tip}")
    return any(ids and ids <= base_ids for ids in (squashed, rebased))
