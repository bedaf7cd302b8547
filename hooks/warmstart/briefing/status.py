"""Gather what `status` shows: the work in flight on every branch and in every work tree."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from warmstart.briefing.blockers import (
    MAX_WIDTH,
    Blocker,
    BranchItems,
    OpenItemSummary,
    find_blockers,
    items_at_tip,
    items_of_base,
    summarize_items,
)
from warmstart.briefing.branch_status import BranchStatus, branch_status
from warmstart.briefing.decision_lines import live_decisions
from warmstart.briefing.open_items import ranked_open_items
from warmstart.briefing.quoted_notes import Notes
from warmstart.briefing.shown_handoff import (
    RECENT_COMMITS_OPTIONS,
    BriefingState,
)
from warmstart.briefing.status_overlaps import Overlap, find_overlaps
from warmstart.briefing.unlanded import (
    checked_branches,
    items_not_pulled,
    other_work_trees,
    unlanded_branches,
)
from warmstart.errors import WarmstartError
from warmstart.evidence.trailers import checkpoint_ids, reported_runs
from warmstart.format.parsed import Decision
from warmstart.git.fingerprint import commit_fingerprint
from warmstart.git.history import LogEntry, contains_commits, read_log
from warmstart.git.refs import Ref, branch_matches
from warmstart.git.snapshots import Commit
from warmstart.logbook.base_history import base_tips
from warmstart.logbook.branch import base_branch_state, base_commits, branch_state_at
from warmstart.logbook.decisions import unique_id
from warmstart.logbook.store import Logbook
from warmstart.text.sanitize import display_line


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
    checked, dormant = checked_branches(logbook, include_dormant)
    work_trees = [(current, current_status), *other_work_trees(logbook)]
    unlanded = list(unlanded_branches(current, work_trees, checked, bases))
    in_flight = [branch.status for branch in unlanded]
    pushed = items_not_pulled(current, [state for state, _ in work_trees], checked, bases)
    heads = [head for head in (current.branch.head, *(branch.head for branch in unlanded)) if head]
    commits = read_log(logbook.repo, heads, *RECENT_COMMITS_OPTIONS) if heads else []
    return StatusReport(
        current_status,
        in_flight,
        find_overlaps(logbook.repo, unlanded, bases),
        summarize_items(current, ranked_open_items(current), date_all=True),
        [_checkpoint(logbook, commit) for commit in commits],
        dormant,
        _blockers(current, tips, [*(each.items for each in in_flight), *pushed]),
        [summarize_decision(decision) for decision in rulings_first(current)],
        _newer_base(current, tips),
    )


def rulings_first(state: BriefingState) -> list[Decision]:
    """Return the live decisions: the rulings, and then the others, each from the newest."""
    live = (decision for decision, _ in live_decisions(state))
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


def _checked_out_status(state: BriefingState) -> BranchStatus:
    """Return the status of what is checked out, which also names the team's notes."""
    notes = Notes(state)
    return branch_status(state)._replace(
        state=display_line(notes.describe_handoff(), MAX_WIDTH),
        commits_since=notes.commit_count,
        notes=notes.names(),
    )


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
