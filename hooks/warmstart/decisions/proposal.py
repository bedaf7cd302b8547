"""Describe a change on its way to a base branch, and what it does to the decisions there."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from warmstart.format.parsed import TEXT_CHECKS, Decision
from warmstart.git.history import LogEntry, read_log
from warmstart.logbook.branch import target_commit
from warmstart.logbook.decisions import DecisionSet, is_same
from warmstart.logbook.drift import commits_revert, is_revert
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import logbook_at
from warmstart.skipped_files import SkippedFiles

CHECKED = ("applies_to", *TEXT_CHECKS, "frozen", "append_only", "pattern")  # what the judge reads
_checks = attrgetter(*CHECKED)


class Proposal(NamedTuple):
    """Hold a pull request, or what one would hold if it were made from a local snapshot."""

    head: WorkState
    start: str | None  # the commit that the change is measured from
    base: str | None  # the commit whose decisions bind it, and whose content is not its doing
    commits: Sequence[LogEntry] = ()  # newest first
    body: str = ""
    is_direct: bool = False  # it is made on a base branch, with no pull request
    merging: str | None = None  # the commit that an unfinished merge brings in


def local_proposal(state: WorkState, since: str = "") -> Proposal:
    """Return the branch's work up to the state's snapshot, as the gate will later see it.

    A base branch has no pull request, so there it is the work `since` a commit, or since the last.
    """
    repo, branch = state.repo, state.branch
    merging = repo.resolve("MERGE_HEAD")
    if not (branch.head and branch.merge_bases):
        start = since or branch.head
        commits = read_log(repo, ["HEAD", f"^{start}"]) if start != branch.head else []
        return Proposal(state, start, start, commits, is_direct=True, merging=merging)
    commits = read_log(repo, [branch.head, *(f"^{oid}" for oid in branch.merge_bases)])
    base = target_commit(repo, branch)
    return Proposal(state, branch.merge_bases[0], base, commits, merging=merging)


class DecisionChanges:
    """Sort the decisions by what a proposal does to them.

    The base's version of a decision binds, so editing or deleting it does not avoid its checks.
    Only superseding it does, or a revert of the commit that made it.
    """

    def __init__(self, proposal: Proposal) -> None:
        head = proposal.head
        start = base = WorkState(logbook_at(head.logbook, proposal.base))
        if proposal.start != proposal.base:
            start = WorkState(logbook_at(head.logbook, proposal.start))
        at_base, at_head = _decisions(base), _decisions(head)
        before = at_base if start is base else [*_decisions(start), *at_base]
        # What the base has since changed or superseded is not the proposal's doing.
        new = _not_among(at_head, before)
        retired = DecisionSet(decision for decision in new if decision.superseded)
        live = [decision for decision in at_base if not decision.superseded]
        self.earlier = DecisionSet(decision for decision in before if not decision.superseded)
        self.superseded = [d for d in live if d in retired or head.decisions.is_superseded(d)]
        self.written = [d for d in new if not (d.superseded or base.decisions.is_superseded(d))]
        reverts = list(_reverts(proposal))
        undone, ended = DecisionSet(old for old, _ in reverts), DecisionSet(self.superseded)
        restored = DecisionSet(new for _, new in reverts if new)
        remaining = DecisionSet(at_head if reverts else ())
        self.reverted = [d for d in live if d in undone and d not in remaining]
        self.landed = [
            version
            for decision in live
            if decision not in ended
            if (version := restored.find(decision) or (decision not in self.reverted and decision))
        ]

    @cached_property
    def with_checks(self) -> list[Decision]:
        """Return each version of a decision whose checks the proposal must keep to."""
        landed = DecisionSet(self.landed)
        new = (d for d in self.written if not has_same_checks(d, landed.find(d)))
        return [decision for decision in (*self.landed, *new) if decision.has_checks]


def has_same_checks(decision: Decision, other: Decision | None) -> bool:
    """Return whether `other` is a version of the decision with the same paths and checks."""
    return other is not None and is_same(decision, other) and _checks(decision) == _checks(other)


def _reverts(proposal: Proposal) -> Iterator[tuple[Decision, Decision | None]]:
    """Yield each decision that a revert removes or changes, with what it leaves of it."""
    head = proposal.head
    steps = [
        (head.at(commit.parents[0]), head.at(commit.oid))
        for commit in proposal.commits
        if commit.parents and is_revert(commit)
        if any(head.logbook.holds_decisions(change.path) for change in commit.changes)
    ]
    if head.uncommitted_changes and commits_revert(head.repo):
        steps.append((head.at(head.repo.head), head))
    for before, after in steps:
        with SkippedFiles():
            old, new = _decisions(before), DecisionSet(_decisions(after))
        yield from ((d, new.find(d)) for d in old if not has_same_checks(d, new.find(d)))


def _decisions(state: WorkState) -> list[Decision]:
    return [entry.decision.without_lines for entry in state.decisions.merged]


def _not_among(decisions: Sequence[Decision], others: Sequence[Decision]) -> list[Decision]:
    """Return the decisions that say what none of `others` says."""
    same = set(others)
    changed = [decision for decision in decisions if decision not in same]
    ids = {decision.id for decision in changed}
    known = {_content(other) for other in others if other.id in ids}
    return [decision for decision in changed if _content(decision) not in known]


def _content(decision: Decision) -> Decision:
    """Return what a decision says, without how its entries are numbered or told apart."""
    return decision._replace(amendment=0, shares_id=False)
