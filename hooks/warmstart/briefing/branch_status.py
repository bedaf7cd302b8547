"""Describe one branch or work tree for `status`: its handoff, and how far that can be trusted."""

from collections.abc import Sequence
from typing import NamedTuple

from warmstart.briefing.agenda import agenda_of, exit_status, plan_status
from warmstart.briefing.blockers import (
    MAX_WIDTH,
    BranchItems,
    OpenItemSummary,
    summarize_items,
    unlanded_items,
)
from warmstart.briefing.decision_lines import decision_with_reason
from warmstart.briefing.shown_handoff import (
    BriefingState,
    describe_handoff,
    unknown_history,
)
from warmstart.briefing.verification import verification_status
from warmstart.format.parsed import Item
from warmstart.logbook.branch import handoff_owner
from warmstart.logbook.ending import outcome_of
from warmstart.logbook.items import filled_items, prose_decisions
from warmstart.logbook.store import handoff_id
from warmstart.text.sanitize import display_line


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


def branch_status(state: BriefingState, name: str = "") -> BranchStatus:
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
