"""Gather what `status` shows: the work in flight on every branch and in every work tree."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from warmstart.briefing.agenda import agenda_of, exit_status, plan_status
from warmstart.briefing.blockers import (
    MAX_WIDTH,
    Blocker,
    BranchItems,
    OpenItemSummary,
    find_blockers,
    items_at_tip,
    items_of_base,
    summarize_items,
    unlanded_items,
)
from warmstart.briefing.decision_lines import decision_with_reason
from warmstart.briefing.notes import Notes
from warmstart.briefing.open_items import ranked_open_items
from warmstart.briefing.state import (
    RECENT_COMMITS_OPTIONS,
    BriefingState,
    HandoffDescription,
    describe_handoff,
    unknown_history,
)
from warmstart.briefing.verification import verification_status
from warmstart.errors import WarmstartError
from warmstart.evidence.trailers import checkpoint_ids, reported_runs
from warmstart.format.records import Decision, Item
from warmstart.git.fingerprint import commit_fingerprint
from warmstart.git.history import LogEntry, cached_merge_bases, contains_commits, read_log
from warmstart.git.refs import Ref, branch_matches
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.base_history import base_tips
from warmstart.logbook.branch import base_branch_state, base_commits, branch_state_at, handoff_owner
from warmstart.logbook.decisions import unique_id
from warmstart.logbook.ending import outcome_of
from warmstart.logbook.in_flight import DORMANT_AFTER, BranchTip, branch_tips, unlanded_files
from warmstart.logbook.items import filled_items, prose_decisions
from warmstart.logbook.store import Logbook, find_logbook, handoff_id
from warmstart.text.sanitize import display_line

_MAX_COMMITS = 200  # of a branch, read to tell its own changes from those of its parent
_MIN_BRANCHES = 20  # this many of the newest branches are checked, however old they are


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
    notes: Sequence[str] = ()  # each with its date; only for what is checked out
    open_items: Sequence[OpenItemSummary] = ()  # those that have not landed
    is_base: bool = False
    is_unreadable: bool = False
    is_inherited: bool = False  # the handoff is that of the branch on which it is stacked

    @property
    def items(self) -> BranchItems:
        """Return what is open on the branch, and what it waits for."""
        waiting = () if self.is_base or self.is_inherited else self.waiting
        own = None if self.is_inherited else self.handoff
        return BranchItems(self.name, self.open_items, waiting, self.author, own)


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


class DecisionSummary(NamedTuple):
    """Hold a live decision."""

    id: str
    title: str
    why: str
    ruling: bool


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
    blocked: Sequence[Blocker] = ()
    decisions: Sequence[DecisionSummary] = ()
    behind: str | None = None  # the newer ref of the base branch that is checked out


def checked_out_status(current: BriefingState) -> StatusReport:
    """Report only on what is checked out."""
    return StatusReport(_checked_out_status(_pull_request_state(current) or current))


def gather_status(current: BriefingState, include_dormant: bool) -> StatusReport:
    """Report on all the work in flight."""
    logbook = current.logbook
    bases, tips = base_commits(logbook), base_tips(logbook)
    current_status = _checked_out_status(current)
    checked, dormant = _checked_branches(logbook, include_dormant)
    work_trees = [(current, current_status), *_other_work_trees(logbook)]
    unlanded = list(_unlanded_branches(current, work_trees, checked, bases))
    in_flight = [branch.status for branch in unlanded]
    pushed = _items_not_pulled(current, [state for state, _ in work_trees], checked, bases)
    heads = [head for head in (current.branch.head, *(branch.head for branch in unlanded)) if head]
    commits = read_log(logbook.repo, heads, *RECENT_COMMITS_OPTIONS) if heads else []
    return StatusReport(
        current_status,
        in_flight,
        _find_overlaps(logbook.repo, unlanded, bases),
        summarize_items(current, ranked_open_items(current), date_all=True),
        [_checkpoint(logbook, commit) for commit in commits],
        dormant,
        _blockers(current, tips, [*(each.items for each in in_flight), *pushed]),
        [summarize_decision(decision) for decision in live_decisions(current)],
        _newer_base(current, tips),
    )


def committed_branches(
    base: BriefingState, include_dormant: bool
) -> tuple[list[BranchStatus], int]:
    """Return the branches in flight, reading no work tree, and how many were left as dormant."""
    checked, dormant = _checked_branches(base.logbook, include_dormant)
    unlanded = _unlanded_branches(base, [], checked, base_commits(base.logbook))
    return [branch.status for branch in unlanded], dormant


def live_decisions(state: BriefingState) -> list[Decision]:
    """Return the decisions that hold: rulings first, then the newest."""
    live = [decision for decision, _ in reversed(state.decisions.merged) if not decision.superseded]
    return sorted(live, key=lambda decision: not decision.ruling)


def summarize_decision(decision: Decision) -> DecisionSummary:
    """Return a decision ready to print."""
    texts = unique_id(decision), decision.title_with_status, decision.why
    id, title, why = (display_line(text, MAX_WIDTH) for text in texts)
    return DecisionSummary(id, title, why, decision.ruling)


def _newer_base(current: BriefingState, tips: Sequence[Ref]) -> str | None:
    """Return the ref that has commits which the checked-out base branch lacks, if there is one."""
    branch = current.branch
    for tip in tips:
        is_ours = tip.name == branch.name and branch.head
        if is_ours and not contains_commits(current.repo, [str(branch.head)], [tip.oid]):
            return display_line(tip.short_name)
    return None


def _blockers(
    current: BriefingState, tips: Sequence[Ref], in_flight: Sequence[BranchItems]
) -> list[Blocker]:
    """Return what is blocked anywhere, except what the checked-out work has closed.

    The checkout may be behind a base, so each base is read at its newest tip.
    """
    logbook, branch = current.logbook, current.branch
    here = [tip for tip in tips if branch.is_base and tip.oid == branch.head]
    bases = [
        items_of_base(current, tip.name) if tip in here else items_at_tip(logbook, tip)
        for tip in tips
    ]
    if branch.is_base and not (
        branch.head and contains_commits(current.repo, [tip.oid for tip in tips], [branch.head])
    ):
        bases.append(items_of_base(current, branch.name))
    closed = current.items.ids() - {item.id for item in current.open_items}
    blockers = find_blockers(bases, in_flight)
    return [blocker for blocker in blockers if blocker.id not in closed]


def _items_not_pulled(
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


def _checked_out_status(state: BriefingState) -> BranchStatus:
    """Return the status of what is checked out, which also names the team's notes."""
    notes = Notes(state)
    return _branch_status(state)._replace(
        state=display_line(notes.describe_handoff(), MAX_WIDTH),
        commits_since=notes.commit_count,
        notes=notes.names(),
    )


def _branch_status(state: BriefingState, name: str = "") -> BranchStatus:
    """Return what the state's handoff says, and how far it can be trusted."""
    path, handoff = state.shown_path, state.shown_handoff
    tests, agenda = verification_status(state), agenda_of(state)

    def texts(items: Sequence[Item]) -> list[str]:
        return [display_line(item.text, MAX_WIDTH) for item in items]

    return BranchStatus(
        name=display_line(name or _branch_name(state), MAX_WIDTH),
        state=display_line(str(describe_handoff(state)), MAX_WIDTH),
        worktree=display_line(str(state.repo.top)) if state.is_work_tree else None,
        last_commit=state.recent_commits[0].time if state.recent_commits else None,
        handoff=display_line(handoff_id(path)) if path else None,
        commits_since=len(state.drift.commits),
        verified=tests.state,
        tests=tests.describe(),
        objective=" ".join(texts(agenda.objective))[:MAX_WIDTH],
        next=[step + agenda.caveat for step in texts(agenda.next)],
        pending=texts(filled_items(handoff, "pending")),
        done=texts(filled_items(handoff, "done")),
        decisions=[display_line(text, MAX_WIDTH) for text in _shown_decisions(state)],
        avoid=texts(filled_items(handoff, "avoid")),
        uncommitted=[display_line(change.path) for change in state.uncommitted_changes],
        unknown=unknown_history(state),
        author=_author(state),
        outcome=outcome_of(state.handoff) if state.path == state.branch.own else None,
        waiting=texts(agenda.waiting),
        follow_ups=texts(agenda.landed.follow_ups) if agenda.landed else [],
        plan=plan_status(state).text[:MAX_WIDTH],
        exit=exit_status(state).describe()[:MAX_WIDTH],
        open_items=summarize_items(state, unlanded_items(state)),
        is_base=state.branch.is_base,
        is_inherited=state.is_inherited,
    )


def _author(state: BriefingState) -> str | None:
    """Return who last updated a branch's handoff, or else who made its last commit."""
    branch = state.branch
    if branch.is_base or not branch.head or branch.head in branch.merge_bases:
        return None
    commit = (branch.own and state.drift.last_update) or state.recent_commits[0]
    return display_line(commit.author, MAX_WIDTH)


def _shown_decisions(state: BriefingState) -> list[str]:
    """Return the shown handoff's decisions, except those superseded anywhere in the logbook."""
    handoff = state.shown_handoff
    live = [
        decision for decision in handoff.decisions if not state.decisions.is_superseded(decision)
    ]
    return [*map(decision_with_reason, live), *(item.text for item in prose_decisions(handoff))]


def _branch_name(state: BriefingState) -> str:
    """Return the branch's name. A detached head goes by the name in its handoff, if it has one."""
    branch = state.branch
    if branch.name:
        return branch.name
    if branch.own and not branch.is_base and (owner := handoff_owner(state.logbook, branch.own)):
        return owner
    return f"detached at {(branch.head or '')[:7]}"


def _checked_branches(logbook: Logbook, include_dormant: bool) -> tuple[list[BranchTip], int]:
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


def _pull_request_state(current: BriefingState) -> BriefingState | None:
    """Return the state of a pull request's head, if CI has checked out that or its merge commit.

    The request's tests never ran on the merged code.
    """
    from warmstart.gate.pull_request import described_by_ci  # only a job summary needs it

    logbook, repo, branch = current.logbook, current.repo, current.branch
    if branch.name or not branch.head:
        return None
    name, head = "", None
    with suppress(WarmstartError):  # the gate reports an unreadable event
        if request := described_by_ci(repo):
            name, head = request.branch, repo.resolve(request.head)
    if not (head := head or _merged_head(current) or (name and branch.head)):
        return None
    if head != branch.head:
        logbook = logbook.at(Commit(repo, head))
    if branch_matches(name, logbook.config.base_branches):  # a release, or a fork's `main`
        return BriefingState(logbook, base_branch_state(logbook, name, head))
    return BriefingState(logbook, branch_state_at(logbook, name, head, base_commits(logbook)))


def _merged_head(current: BriefingState) -> str | None:
    """Return HEAD's second parent, if HEAD merges unlanded work into a base or a parent branch."""
    branch, parents = current.branch, current.recent_commits[0].parents
    if branch.is_base or len(parents) != 2 or parents[1] in branch.merge_bases:
        return None
    brings_handoff = branch.own and not Commit(current.repo, parents[0]).exists(branch.own)
    return parents[1] if brings_handoff or parents[0] in branch.merge_bases else None


def _unlanded_branches(
    current: BriefingState,
    work_trees: Sequence[tuple[BriefingState, BranchStatus]],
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
    for state, status in work_trees:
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
        return _branch_status(state, name), describe_handoff(state)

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


def _other_work_trees(logbook: Logbook) -> Iterator[tuple[BriefingState, BranchStatus]]:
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
        commit.oid, commit.time, display_line(commit.subject, MAX_WIDTH), handoff, verified
    )
