"""Work out what is still to do. The briefing, `status` and `tidy` all follow this one rule.

Once a handoff lands, its objective and waiting items are over, and its steps are follow-ups.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from warmstart.briefing.state import WorkState
from warmstart.digest import hexdigest
from warmstart.errors import WarmstartError
from warmstart.evidence.exit_tests import ExitProgress, exit_progress
from warmstart.logbook.ending import (
    NO_OBJECTIVE,
    ends_on_landing,
    goal_of,
    has_tests,
    is_seeded,
    outcome_of,
)
from warmstart.logbook.ledger import filled_items
from warmstart.logbook.plan_file import PlanProgress, plan_path, plan_progress
from warmstart.logbook.statements import normalize_item
from warmstart.logbook.store import archive_entries, handoff_id
from warmstart.markdown.model import Handoff, Item
from warmstart.text.sanitize import display_line

FOLDED_KEY = "folded"  # in the progress file's metadata: the digest of steps that predate a landing

_SQUASH_SUBJECT = r"\([#!]\d+\)$"  # hosts end it with the number of the pull request


class LandedWork(NamedTuple):
    """Hold a landed handoff, which `tidy` may have folded, and its id."""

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


def plan_status(state: WorkState) -> PlanStatus:
    """Read the current handoff's plan, if it names one. The result is safe to print."""
    if not (path := plan_path(state.handoff)):
        return PlanStatus()
    try:
        progress = plan_progress(state.logbook, path)
    except WarmstartError as error:
        return PlanStatus(text=display_line(f"unreadable: {error.cause}"))
    progress = progress._replace(next=progress.next and display_line(progress.next))
    return PlanStatus(progress, progress.describe())


def exit_status(state: WorkState) -> ExitProgress:
    """Judge the current handoff's exit tests."""
    return exit_progress(state.logbook, state.handoff, state.branch.head, state.verdict)


def agenda_of(state: WorkState) -> Agenda:
    """Return what is still to do in a state."""
    handoff, landed = state.handoff, _landed_since(state)
    objective, steps = filled_items(handoff, "objective"), filled_items(handoff, "next")
    over = {normalize_item(NO_OBJECTIVE), *(text for work in landed for text in _achieved(work))}
    seeded = [item.text for item in (*objective, *steps) if is_seeded(item.text)]
    if seeded and (landed or not _is_being_initialised(state)):
        over.update(map(_goal_key, seeded))
    if landed and FOLDED_KEY not in handoff.metadata and _folded_since(state):
        steps = []  # the first release's `tidy` copied them from a landed handoff
    was_merged = _was_merged(state)
    if was_merged:
        steps = [step for step in steps if not ends_on_landing(step.text)]
    return Agenda(
        objective=[item for item in objective if _goal_key(item.text) not in over],
        next=[item for item in steps if _goal_key(item.text) not in over],
        waiting=[] if landed or was_merged else filled_items(handoff, "waiting"),
        landed=landed[0] if landed else None,
    )


def steps_digest(handoff: Handoff) -> str:
    """Return a short hash of a handoff's next steps."""
    return hexdigest(ascii(handoff.texts("next")).encode())[:8]


def _goal_key(text: str) -> str:
    """Return an objective or a step in the form in which it is compared with finished work."""
    return normalize_item(goal_of(text))


def _was_merged(state: WorkState) -> bool:
    """Return whether the progress file's last update came from a branch, as a merge or a squash."""
    commit = state.drift.last_update
    if not (state.branch.is_base and commit and state.drift.path == state.path):
        return False
    return len(commit.parents) > 1 or bool(re.search(_SQUASH_SUBJECT, commit.subject))


def _landed_since(state: WorkState) -> list[LandedWork]:
    """Return the work that landed after the current handoff was written, newest first."""
    if not state.landed_path:
        return _folded_since(state) if state.branch.is_base and not state.requested_path else []
    recent = state.recent_handoffs if state.branch.is_base else []
    newer = takewhile(lambda path: path != state.progress_path, recent)
    paths = dict.fromkeys([state.landed_path, *newer])
    return [LandedWork(handoff_id(path), state.logbook.handoff(path)) for path in paths]


def _folded_since(state: WorkState) -> list[LandedWork]:
    """Return the last folded handoff, if the progress file's steps have stayed as `tidy` left them.

    The first release's `tidy` recorded no digest, and left that handoff's own steps.
    """
    logbook, own_id = state.logbook, handoff_id(state.progress_path)
    entries = [entry for entry in archive_entries(logbook) if entry.id != own_id]
    if not entries:
        return []
    last = LandedWork(entries[-1].id, logbook.parse(entries[-1].text, entries[-1].path))
    digest = state.handoff.metadata.get(FOLDED_KEY, steps_digest(last.handoff))
    return [last] if digest == steps_digest(state.handoff) else []


def _achieved(work: LandedWork) -> set[str]:
    """Return the normalized texts of what landed work has done, and of its goal if it is met."""
    texts = work.handoff.texts("done")
    if not work.follow_ups:
        texts.append(work.summary)
    return set(filter(None, map(normalize_item, texts)))


def _is_being_initialised(state: WorkState) -> bool:
    """Return whether the seeded objective holds: the project has no tests, and no other work."""
    logbook, head = state.logbook, state.branch.head
    if not any(map(is_seeded, state.handoff.texts("objective"))):
        return False
    if logbook.handoff_paths() or logbook.archive_paths() or state.drift.commits:
        return False
    paths = state.repo.git_z("ls-tree", "-r", "-z", "--name-only", head) if head else []
    return not has_tests(logbook.snapshot, paths)
