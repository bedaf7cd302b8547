"""Work out what is still to do. The briefing and `status` both follow this one rule.

Once a handoff lands, its objective and waiting items are over, and its steps are follow-ups.
"""

from collections.abc import Sequence
from typing import NamedTuple

from warmstart.briefing.shown_handoff import BriefingState
from warmstart.errors import WarmstartError
from warmstart.evidence.exit_tests import ExitProgress, exit_progress
from warmstart.format.parsed import Handoff, Item
from warmstart.git.history import read_log
from warmstart.logbook.ending import (
    NO_OBJECTIVE,
    describes_work,
    ends_on_landing,
    goal_of,
    has_tests,
    is_seeded,
    outcome_of,
)
from warmstart.logbook.items import filled_items
from warmstart.logbook.landing import lands_a_branch
from warmstart.logbook.plan_file import PlanProgress, plan_path, plan_progress
from warmstart.logbook.store import archive_entries, handoff_id
from warmstart.text.sanitize import display_line


class LandedWork(NamedTuple):
    """Hold a landed handoff, which may be in the archive, and its id."""

    id: str
    handoff: Handoff

    @property
    def summary(self) -> str:
        """Return what the work was about."""
        objectives = [item.text for item in filled_items(self.handoff, "objective")]
        goal = goal_of(objectives[0]) if objectives else self.handoff.title
        return f"[abandoned] {goal}" if outcome_of(self.handoff) == "abandoned" else goal

    @property
    def follow_ups(self) -> list[Item]:
        """Return the steps that the work left, without those that its landing has ended."""
        steps, branch = filled_items(self.handoff, "next"), self.handoff.metadata.get("branch", "")
        return [step for step in steps if not ends_on_landing(step.text, branch)]


class Agenda(NamedTuple):
    """Hold the current handoff's items that are not over, and any work that landed after it."""

    objective: Sequence[Item] = ()
    next: Sequence[Item] = ()
    waiting: Sequence[Item] = ()
    landed: LandedWork | None = None

    @property
    def caveat(self) -> str:
        """Return what to print after each step, since landed work may have taken it."""
        return " [may be done: work has landed since]" if self.landed else ""


class PlanStatus(NamedTuple):
    """Hold a plan's progress, and a line that gives it or says why the plan is unreadable."""

    progress: PlanProgress | None = None
    text: str = ""


def plan_status(state: BriefingState) -> PlanStatus:
    """Read the current handoff's plan, if it names one. The result is safe to print."""
    if not (path := plan_path(state.handoff)):
        return PlanStatus()
    try:
        progress = plan_progress(state.logbook, path)
    except WarmstartError as error:
        return PlanStatus(text=display_line(f"unreadable: {error.cause}"))
    progress = progress._replace(next=progress.next and display_line(progress.next))
    return PlanStatus(progress, progress.describe())


def exit_status(state: BriefingState) -> ExitProgress:
    """Judge the current handoff's exit tests."""
    return exit_progress(state.logbook, state.handoff, state.branch.head, state.verdict)


def agenda_of(state: BriefingState) -> Agenda:
    """Return what is still to do in a state."""
    landed = _landed_since(state)
    objective, steps, waiting = (
        [item for item in filled_items(state.handoff, field) if item.text != NO_OBJECTIVE]
        for field in ("objective", "next", "waiting")
    )
    has_seeded = any(is_seeded(item.text) for item in (*objective, *steps))
    if has_seeded and (landed or not _is_being_initialised(state)):
        objective = [item for item in objective if not is_seeded(item.text)]
        steps = [step for step in steps if not is_seeded(step.text)]
    lasting = [step for step in steps if not ends_on_landing(step.text)]
    if (waiting or lasting != steps) and _was_merged(state):
        steps, waiting = lasting, []
    return Agenda(objective, steps, [] if landed else waiting, landed)


def _was_merged(state: BriefingState) -> bool:
    """Return whether the handoff is the progress file, as a branch that has landed left it."""
    if not state.branch.is_base or state.path != state.progress_path:
        return False
    commit = next((oid for oid, path in state.handoff_updates() if path == state.path), "")
    return bool(commit) and lands_a_branch(read_log(state.repo, [commit], "-1", "--no-patch")[0])


def _landed_since(state: BriefingState) -> LandedWork | None:
    """Return the last work to land after the current handoff was written."""
    logbook = state.logbook
    if state.landed_path:
        return LandedWork(handoff_id(state.landed_path), logbook.handoff(state.landed_path))
    if not state.branch.is_base or state.requested_path or not logbook.archive_paths():
        return None
    # `tidy` has changed the progress file since, or an earlier release has folded the work.
    archived = {entry.id: entry.text for entry in archive_entries(logbook)}
    for path in state.landed_since_progress():
        handoff = logbook.parse(logbook.text(path) or archived.get(handoff_id(path), ""), path)
        if describes_work(handoff):
            return LandedWork(handoff_id(path), handoff)
    return None


def _is_being_initialised(state: BriefingState) -> bool:
    """Return whether the seeded objective holds: the project has no tests, and no other work."""
    logbook, head = state.logbook, state.branch.head
    if not any(map(is_seeded, state.handoff.texts("objective"))):
        return False
    others = map(logbook.handoff, logbook.handoff_paths())
    if logbook.archive_paths() or state.drift.commits or any(map(describes_work, others)):
        return False
    paths = state.repo.git_z("ls-tree", "-r", "-z", "--name-only", head) if head else []
    return not has_tests(logbook.snapshot, paths)
