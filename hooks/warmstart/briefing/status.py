"""Gather what `status` shows: the work in flight on every branch and in every work tree."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from warmstart.briefing.agenda import agenda_of, exit_status, plan_status
from warmstart.briefing.decision_lines import decision_with_reason
from warmstart.briefing.open_items import ranked_open_items, times_raised
from warmstart.briefing.state import (
    RECENT_COMMITS_OPTIONS,
    WorkState,
    current_state,
    describe_handoff,
    unknown_history,
)
from warmstart.briefing.verification import verification_status
from warmstart.errors import WarmstartError
from warmstart.evidence.trailers import checkpoint_ids, reported_runs
from warmstart.git.fingerprint import commit_fingerprint
from warmstart.git.history import LogEntry, cached_merge_bases, contains_commits, read_log
from warmstart.git.refs import Ref
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import base_commits, branch_state_at, handoff_owner
from warmstart.logbook.drift import last_written
from warmstart.logbook.ending import outcome_of
from warmstart.logbook.in_flight import DORMANT_AFTER, BranchTip, branch_tips, unlanded_files
from warmstart.logbook.ledger import filled_items, prose_decisions
from warmstart.logbook.store import Logbook, find_logbook, handoff_id
from warmstart.markdown.model import Item
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import format_age

_MAX_WIDTH = 1000  # characters of any one item: a job summary holds 1 MiB at most
_MAX_COMMITS = 200  # of a branch, read to tell its own changes from those of its parent
_MIN_BRANCHES = 20  # this many of the newest branches are checked, however old they are
_AGE = r"(?:under a minute|[\d,]+ \w+)(?= old$)"  # as it ends the description of a handoff


class BranchStatus(NamedTuple):
    """Hold the status of a work tree or a branch. Every text is one line, and safe to print."""

    name: str
    state: str  # such as "handoff 2 commits and 3 hours old"
    worktree: str | None = None
    last_commit: int | None = None  # seconds since the epoch
    handoff: str | None = None  # its id
    commits_since: int = 0
    verified: str = "none"
    tests: str = ""
    objective: str = ""
    next: Sequence[str] = ()
    pending: Sequence[str] = ()
    done: Sequence[str] = ()
    decisions: Sequence[str] = ()
    avoid: Sequence[str] = ()
    uncommitted: Sequence[str] = ()
    unknown: str | None = None
    author: str | None = None
    outcome: str | None = None  # "finished" or "abandoned"
    waiting: Sequence[str] = ()
    follow_ups: Sequence[str] = ()  # of work that landed after the handoff
    plan: str = ""
    exit: str = ""


class _UnlandedBranch(NamedTuple):
    """Hold a branch or work tree that is in flight, and the files that it has yet to land."""

    status: BranchStatus
    head: str | None
    files: set[str]
    uncommitted_code: Sequence[str] = ()


class Overlap(NamedTuple):
    """Hold the files that each of these branches changes."""

    branches: Sequence[str]
    files: Sequence[str]


class OpenItemSummary(NamedTuple):
    """Hold an open item's text, the id of the handoff that raised it, and when."""

    text: str
    source: str
    time: int | None  # seconds since the epoch; None if no commit shows it


class CheckpointCommit(NamedTuple):
    """Hold a recent commit. `verified` is its trailer's result, if that is for its own code."""

    commit: str
    time: int
    subject: str
    handoff: str | None
    verified: str


class StatusReport(NamedTuple):
    """Hold all that `status` shows.

    `current` is what is checked out. It is in `in_flight` too if it has work to land.
    """

    current: BranchStatus
    in_flight: Sequence[BranchStatus] = ()
    overlaps: Sequence[Overlap] = ()
    open_items: Sequence[OpenItemSummary] = ()
    checkpoints: Sequence[CheckpointCommit] = ()
    dormant: int = 0  # how many old branches were skipped

    @property
    def dormant_note(self) -> str:
        """Say how many branches were skipped, and how to include them."""
        return (
            f"Not looked at: {self.dormant:,} more with no commit for 30 days; --all includes them"
        )

    def as_data(self) -> dict[str, Any]:
        """Return what `--format json` prints."""
        lists = ("in_flight", "overlaps", "open_items", "checkpoints")
        data = {key: [row._asdict() for row in getattr(self, key)] for key in lists}
        return {"current": self.current._asdict(), **data, "dormant": self.dormant}


def checked_out_status(logbook: Logbook) -> StatusReport:
    """Report only on what is checked out."""
    current = current_state(logbook)
    return StatusReport(_branch_status(_pull_request_state(current) or current))


def gather_status(logbook: Logbook, include_dormant: bool) -> StatusReport:
    """Report on all the work in flight."""
    current = current_state(logbook)
    bases = base_commits(logbook)
    current_status = _branch_status(current)
    branches = branch_tips(logbook)
    checked = branches if include_dormant else _recent_branches(branches)
    unlanded = list(_unlanded_branches(current, current_status, checked, bases))
    items = ranked_open_items(current)
    heads = [head for head in (current.branch.head, *(branch.head for branch in unlanded)) if head]
    commits = read_log(logbook.repo, heads, *RECENT_COMMITS_OPTIONS) if heads else []
    return StatusReport(
        current_status,
        [branch.status for branch in unlanded],
        _find_overlaps(logbook.repo, unlanded, bases),
        [
            OpenItemSummary(display_line(item.text, _MAX_WIDTH), display_line(item.source), raised)
            for item, raised in zip(items, times_raised(current, items), strict=True)
        ],
        [_checkpoint(logbook, commit) for commit in commits],
        len({tip.local_name for tip in branches} - {tip.local_name for tip in checked}),
    )


def _branch_status(state: WorkState, name: str = "") -> BranchStatus:
    """Return what the state's handoff says, and how far it can be trusted."""
    path, handoff = state.shown_path, state.shown_handoff
    tests, agenda = verification_status(state), agenda_of(state)

    def texts(items: Sequence[Item]) -> list[str]:
        return [display_line(item.text, _MAX_WIDTH) for item in items]

    return BranchStatus(
        name=display_line(name or _branch_name(state), _MAX_WIDTH),
        state=display_line(describe_handoff(state), _MAX_WIDTH),
        worktree=display_line(str(state.repo.top)) if state.is_work_tree else None,
        last_commit=state.recent_commits[0].time if state.recent_commits else None,
        handoff=display_line(handoff_id(path)) if path else None,
        commits_since=len(state.drift.commits),
        verified=tests.state,
        tests=tests.describe(),
        objective=" ".join(texts(agenda.objective))[:_MAX_WIDTH],
        next=[step + agenda.caveat for step in texts(agenda.next)],
        pending=texts(filled_items(handoff, "pending")),
        done=texts(filled_items(handoff, "done")),
        decisions=[display_line(text, _MAX_WIDTH) for text in _live_decisions(state)],
        avoid=texts(filled_items(handoff, "avoid")),
        uncommitted=[display_line(change.path) for change in state.uncommitted_changes],
        unknown=unknown_history(state),
        author=_author(state),
        outcome=outcome_of(state.handoff) if state.path == state.branch.own else None,
        waiting=texts(agenda.waiting),
        follow_ups=texts(agenda.landed.follow_ups) if agenda.landed else [],
        plan=plan_status(state).text[:_MAX_WIDTH],
        exit=exit_status(state).describe()[:_MAX_WIDTH],
    )


def _author(state: WorkState) -> str | None:
    """Return who last updated a branch's handoff, or else who made its last commit."""
    branch = state.branch
    if branch.is_base or not branch.head or branch.head in branch.merge_bases:
        return None
    commit = (branch.own and state.drift.last_update) or state.recent_commits[0]
    return display_line(commit.author, _MAX_WIDTH)


def _live_decisions(state: WorkState) -> list[str]:
    """Return the shown handoff's decisions, except those superseded anywhere in the logbook."""
    handoff = state.shown_handoff
    live = [decision for decision in handoff.decisions if not state.ledger.is_superseded(decision)]
    return [*map(decision_with_reason, live), *(item.text for item in prose_decisions(handoff))]


def _branch_name(state: WorkState) -> str:
    """Return the branch's name. A detached head goes by the name in its handoff, if it has one."""
    branch = state.branch
    if branch.name:
        return branch.name
    if branch.own and not branch.is_base and (owner := handoff_owner(state.logbook, branch.own)):
        return owner
    return f"detached at {(branch.head or '')[:7]}"


def _recent_branches(branches: Sequence[BranchTip]) -> list[BranchTip]:
    """Return the branches that are not dormant.

    An old branch is expensive to check: all that the bases did since it forked has to be read.
    """
    names = set(list(dict.fromkeys(tip.local_name for tip in branches))[:_MIN_BRANCHES])
    names |= {tip.local_name for tip in branches if time.time() - tip.time < DORMANT_AFTER}
    return [tip for tip in branches if tip.local_name in names]


def _pull_request_state(current: WorkState) -> WorkState | None:
    """Return the state of the pull request's head, if HEAD is the merge commit that CI makes.

    The request's tests never ran on the merged code.
    """
    branch = current.branch
    if branch.name or not current.recent_commits or len(current.recent_commits[0].parents) != 2:
        return None
    base, head = current.recent_commits[0].parents
    if base not in branch.merge_bases or head in branch.merge_bases:
        return None
    return _state_at_tip(current.logbook, "", head, branch.bases)


def _unlanded_branches(
    current: WorkState,
    current_status: BranchStatus,
    branches: Sequence[BranchTip],
    bases: Sequence[str],
) -> Iterator[_UnlandedBranch]:
    """Yield each work tree and branch that has work to land.

    Of a local branch and its remote counterpart, only the newer is yielded.
    """
    logbook = current.logbook
    seen = set()
    counterparts: dict[str, list[BranchTip]] = {}
    for tip in branches:
        counterparts.setdefault(tip.local_name, []).append(tip)
    for state, status in ((current, current_status), *_other_work_trees(logbook)):
        files = _unlanded_in_work_tree(logbook, state, branches, bases)
        if status.outcome == "abandoned":
            seen.add(state.branch.name)
        elif files or state.uncommitted_changes:
            seen.add(state.branch.name)
            yield _UnlandedBranch(
                status, state.branch.head, {*files, *state.uncommitted_code}, state.uncommitted_code
            )
    for tip in branches:
        if tip.local_name in seen:
            continue
        if files := _unlanded_at_tip(logbook, tip, counterparts[tip.local_name], bases):
            seen.add(tip.local_name)
            status = _status_at_tip(current, tip, bases, files)
            yield _UnlandedBranch(status, tip.ref.oid, set(files))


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
    logbook: Logbook, state: WorkState, branches: Sequence[BranchTip], bases: Sequence[str]
) -> list[str]:
    head = state.branch.head
    if state.branch.is_base or not head:
        return []
    detached = BranchTip(Ref("refs/heads/HEAD", head), state.recent_commits[0].time, "")
    tip = next((other for other in branches if other.ref.oid == head), detached)
    return _unlanded_at_tip(logbook, tip, branches, bases)


def _state_at_tip(
    logbook: Logbook, name: str, commit: str, bases: Sequence[str], to_land: Sequence[str] = ()
) -> WorkState:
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
    return WorkState(other_logbook, branch)


def _status_at_tip(
    current: WorkState, tip: BranchTip, bases: Sequence[str], to_land: Sequence[str]
) -> BranchStatus:
    """Return a branch's status, or why its handoff is unreadable, so the others still show.

    It is cached while the tip stays, except for what changes with time: the handoff's age, and
    the result of a test run in this clone.
    """
    logbook, repo, oid, name = current.logbook, current.repo, tip.ref.oid, tip.ref.short_name

    def compute() -> tuple[BranchStatus, int | None]:
        state = _state_at_tip(logbook, tip.local_name, oid, bases, to_land)
        if state.branch.own:
            state.logbook.require_readable(state.branch.own)
        return _branch_status(state, name), last_written(state.logbook, state.drift)

    merge_bases = cached_merge_bases(repo, oid, bases)
    key = f"{tip} {merge_bases} {to_land} {logbook.config}"
    try:
        if _was_tested_here(current, oid):
            fields, updated = compute()
        else:
            fields, updated = repo.cache.get_or_compute("status", key, compute)
    except WarmstartError as error:
        return BranchStatus(display_line(name), display_line(f"handoff unreadable: {error.cause}"))
    status = BranchStatus(*fields)
    if not updated:
        return status
    return status._replace(state=re.sub(_AGE, format_age(updated), status.state))


def _was_tested_here(current: WorkState, commit: str) -> bool:
    """Return whether this work tree has a record of a test run on the commit's code."""
    repo, own_paths = current.repo, current.logbook.own_paths
    code = repo.cache.get_or_compute(
        "code", f"{commit} {own_paths}", lambda: commit_fingerprint(repo, commit, own_paths)
    )
    return any(run.code == code for run in current.test_runs)


def _other_work_trees(logbook: Logbook) -> Iterator[tuple[WorkState, BranchStatus]]:
    """Yield the state and status of each other work tree.

    One that is missing, or has no readable logbook, is skipped; its branch is still reported.
    """
    for folder in logbook.repo.work_trees():
        if not os.path.exists(os.path.join(folder, ".git")):
            continue
        try:
            repo = Repo.find(folder)
            if repo.git_dir != logbook.repo.git_dir and (other_logbook := find_logbook(repo)):
                state = current_state(other_logbook)
                yield state, _branch_status(state)
        except WarmstartError:
            continue


def _find_overlaps(
    repo: Repo, unlanded: Sequence[_UnlandedBranch], bases: Sequence[str]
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


def _checkpoint(logbook: Logbook, commit: LogEntry) -> CheckpointCommit:
    named, reported = checkpoint_ids(commit.message), reported_runs(commit.message)
    code = commit_fingerprint(logbook.repo, commit.oid, logbook.own_paths) if reported else ""
    results = [run.state for run in reported if run.covers(code)]
    verified = "stale" if reported else "none"
    if results:
        verified = results[-1]
    handoff = display_line(named[-1]) if named else None
    return CheckpointCommit(
        commit.oid, commit.time, display_line(commit.subject, _MAX_WIDTH), handoff, verified
    )
