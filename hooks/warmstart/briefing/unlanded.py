"""Find the branches and work trees that have work to land, and read the status of each."""

import os
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from warmstart.briefing.blockers import (
    MAX_WIDTH,
    BranchItems,
    OpenItemSummary,
)
from warmstart.briefing.branch_status import BranchStatus, branch_status
from warmstart.briefing.shown_handoff import (
    BriefingState,
    HandoffDescription,
    describe_handoff,
)
from warmstart.errors import WarmstartError
from warmstart.git.fingerprint import commit_fingerprint
from warmstart.git.history import cached_merge_bases, contains_commits
from warmstart.git.refs import Ref
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import base_commits, branch_state_at
from warmstart.logbook.in_flight import DORMANT_AFTER, BranchTip, branch_tips, unlanded_files
from warmstart.logbook.store import Logbook, find_logbook
from warmstart.text.sanitize import display_line

_MIN_BRANCHES = 20  # this many of the newest branches are checked, however old they are


class UnlandedBranch(NamedTuple):
    """Hold a branch or work tree that is in flight, and the files that it has yet to land."""

    status: BranchStatus
    head: str | None
    files: set[str]
    uncommitted_code: Sequence[str] = ()


def committed_branches(
    base: BriefingState, include_dormant: bool
) -> tuple[list[BranchStatus], int]:
    """Return the branches in flight, reading no work tree, and how many were left as dormant."""
    checked, dormant = checked_branches(base.logbook, include_dormant)
    unlanded = unlanded_branches(base, [], checked, base_commits(base.logbook))
    return [branch.status for branch in unlanded], dormant


def checked_branches(logbook: Logbook, include_dormant: bool) -> tuple[list[BranchTip], int]:
    """Return the branches to look at, and how many others are dormant.

    An old branch is expensive to check: all that the bases did since it forked has to be read.
    """
    branches = branch_tips(logbook)
    if include_dormant:
        return branches, 0
    names = set(list(dict.fromkeys(tip.local_name for tip in branches))[:_MIN_BRANCHES])
    names |= {tip.local_name for tip in branches if time.time() - tip.time < DORMANT_AFTER}
    dormant = {tip.local_name for tip in branches} - names
    return [tip for tip in branches if tip.local_name in names], len(dormant)


def items_not_pulled(
    current: BriefingState,
    work_trees: Sequence[BriefingState],
    branches: Sequence[BranchTip],
    bases: Sequence[str],
) -> Iterator[BranchItems]:
    """Yield the open items of each remote branch that is ahead of its work tree, which hides it."""
    heads = {state.branch.name: state.branch.head for state in work_trees}
    for tip in branches:
        head = heads.get(tip.local_name)
        is_ahead = (
            head and head != tip.ref.oid and contains_commits(current.repo, [tip.ref.oid], [head])
        )
        if is_ahead and (files := unlanded_files(current.logbook, tip, bases)):
            yield _status_at_tip(current, tip, bases, files).items._replace(waiting=())


def unlanded_branches(
    current: BriefingState,
    work_trees: Sequence[tuple[BriefingState, BranchStatus]],
    branches: Sequence[BranchTip],
    bases: Sequence[str],
) -> Iterator[UnlandedBranch]:
    """Yield each work tree and branch that has work to land.

    Of a local branch and its remote counterpart, only the newer is yielded.
    """
    logbook = current.logbook
    seen = set()
    counterparts: dict[str, list[BranchTip]] = {}
    for tip in branches:
        counterparts.setdefault(tip.local_name, []).append(tip)
    for state, status in work_trees:
        files = _unlanded_in_work_tree(logbook, state, branches, bases)
        if status.outcome == "abandoned":
            seen.add(state.branch.name)
        elif files or state.uncommitted_changes:
            seen.add(state.branch.name)
            yield UnlandedBranch(
                status, state.branch.head, {*files, *state.uncommitted_code}, state.uncommitted_code
            )
    for tip in branches:
        if tip.local_name in seen:
            continue
        if files := _unlanded_at_tip(logbook, tip, counterparts[tip.local_name], bases):
            seen.add(tip.local_name)
            status = _status_at_tip(current, tip, bases, files)
            yield UnlandedBranch(status, tip.ref.oid, set(files))


def _unlanded_at_tip(
    logbook: Logbook, tip: BranchTip, branches: Sequence[BranchTip], bases: Sequence[str]
) -> list[str]:
    """Return a branch's unlanded files; none if a counterpart that is ahead of it has landed."""
    if not (files := unlanded_files(logbook, tip, bases)):
        return []
    for other in branches:
        if other.local_name == tip.local_name and other.ref.oid != tip.ref.oid:
            is_ahead = contains_commits(logbook.repo, [other.ref.oid], [tip.ref.oid])
            if is_ahead and not unlanded_files(logbook, other, bases):
                return []
    return files


def _unlanded_in_work_tree(
    logbook: Logbook, state: BriefingState, branches: Sequence[BranchTip], bases: Sequence[str]
) -> list[str]:
    head = state.branch.head
    if state.branch.is_base or not head:
        return []
    detached = BranchTip(Ref("refs/heads/HEAD", head), state.recent_commits[0].time, "")
    tip = next((other for other in branches if other.ref.oid == head), detached)
    return _unlanded_at_tip(logbook, tip, branches, bases)


def _state_at_tip(
    logbook: Logbook, name: str, commit: str, bases: Sequence[str], to_land: Sequence[str]
) -> BriefingState:
    """Build the state of a branch at its tip.

    The merge bases are tried in place of the bases: they are much cheaper, and give the same
    result unless a handoff has landed since.
    """
    other_logbook = logbook.at(Commit(logbook.repo, commit))
    branch = branch_state_at(
        other_logbook, name, commit, cached_merge_bases(logbook.repo, commit, bases)
    )
    if not set(branch.unlanded) <= set(to_land):
        branch = branch_state_at(other_logbook, name, commit, bases)
    return BriefingState(other_logbook, branch)


def _status_at_tip(
    current: BriefingState, tip: BranchTip, bases: Sequence[str], to_land: Sequence[str]
) -> BranchStatus:
    """Return a branch's status, or why its handoff is unreadable, so the others still show.

    It is cached while the tip stays, except for what changes with time: the handoff's age, and
    the result of a test run in this clone.
    """
    logbook, repo, oid, name = current.logbook, current.repo, tip.ref.oid, tip.ref.short_name

    def compute() -> tuple[BranchStatus, HandoffDescription]:
        state = _state_at_tip(logbook, tip.local_name, oid, bases, to_land)
        if state.branch.own:
            state.logbook.require_readable(state.branch.own)
        return branch_status(state, name), describe_handoff(state)

    merge_bases = cached_merge_bases(repo, oid, bases)
    key = f"{tip} {merge_bases} {to_land} {logbook.config}"
    try:
        if _was_tested_here(current, oid):
            fields, described = compute()
        else:
            fields, described = repo.cache.get_or_compute("status", key, compute)
    except WarmstartError as error:
        unreadable = display_line(f"handoff unreadable: {error.cause}")
        return BranchStatus(
            display_line(name), unreadable, last_commit=tip.time, is_unreadable=True
        )
    description = display_line(str(HandoffDescription(*described)), MAX_WIDTH)
    status = BranchStatus(*fields)
    items = list(map(OpenItemSummary._make, status.open_items))
    return status._replace(state=description, open_items=items)


def _was_tested_here(current: BriefingState, commit: str) -> bool:
    """Return whether this work tree has a record of a test run on the commit's code."""
    repo, own_paths = current.repo, current.logbook.own_paths
    code = repo.cache.get_or_compute(
        "code", f"{commit} {own_paths}", lambda: commit_fingerprint(repo, commit, own_paths)
    )
    return any(run.code == code for run in current.test_runs)


def other_work_trees(logbook: Logbook) -> Iterator[tuple[BriefingState, BranchStatus]]:
    """Yield the state and status of each other work tree.

    One that is missing, or has no readable logbook, is skipped; its branch is still reported.
    """
    for folder in logbook.repo.work_trees():
        if not os.path.exists(os.path.join(folder, ".git")):
            continue
        try:
            repo = Repo.find(folder)
            if repo.git_dir != logbook.repo.git_dir and (other_logbook := find_logbook(repo)):
                state = BriefingState(other_logbook)
                yield state, branch_status(state)
        except WarmstartError:
            continue
