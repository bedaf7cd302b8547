"""Work out which fields a handoff must fill, and which it has not."""

from collections.abc import Iterator
from typing import NamedTuple

from warmstart.config import CONFIG_PATH, Rule
from warmstart.format.parsed import Handoff
from warmstart.format.vocabulary import is_nothing, is_placeholder
from warmstart.git.history import read_log
from warmstart.git.snapshots import Commit
from warmstart.logbook.changed_files import changed_files
from warmstart.logbook.drift import is_code_commit
from warmstart.logbook.items import filled_items
from warmstart.logbook.state import WorkState
from warmstart.logbook.waivers import waived_commits
from warmstart.text.terminal import one_line

_RECORD_FIELDS = ("decisions", "closes", "pending", "avoid")
_WORK_FIELDS = ("objective", "done", "next")


class UnfilledField(NamedTuple):
    """Hold a handoff field that still has to be written."""

    rule: Rule
    field: str
    line: int
    message: str


def required_fields(state: WorkState, path: str, handoff: Handoff) -> tuple[str, ...]:
    """Return the fields that a handoff must fill.

    A branch that needs no handoff needs no objective, if it records a decision or an item.
    """
    logbook = state.logbook
    required = logbook.config.required_fields
    has_record = any(filled_items(handoff, field) for field in _RECORD_FIELDS)
    if (
        not has_record
        or path == logbook.config.paths.progress
        or filled_items(handoff, "objective")
    ):
        return required
    is_own = path == state.branch.own or not logbook.snapshot.exists(path)
    if is_own and _changes_code(state):
        return required
    return tuple(field for field in required if field not in _WORK_FIELDS)


def _changes_code(state: WorkState) -> bool:
    """Return whether the branch changes code that no waiver or exemption in its commits covers."""
    logbook, branch, uncommitted = state.logbook, state.branch, state.uncommitted_changes
    if not any(map(logbook.is_code, changed_files(state, uncommitted))):
        return False
    if branch.bases and not any(
        Commit(state.repo, oid).exists(CONFIG_PATH) for oid in branch.bases
    ):
        return False  # the change that adopts warmstart needs no handoff
    if not (branch.head and branch.merge_bases) or any(
        logbook.is_code(c.path) for c in uncommitted
    ):
        return True
    commits = read_log(state.repo, [branch.head, *(f"^{oid}" for oid in branch.merge_bases)])
    waived = waived_commits(commits)
    return any(is_code_commit(logbook, commit) for commit in commits if commit.oid not in waived)


def unfilled_fields(handoff: Handoff, required: tuple[str, ...]) -> Iterator[UnfilledField]:
    """Yield the required fields that are absent or empty, and the placeholders in any field."""
    for field in required:
        lines = [section.line for section in handoff.sections if section.field == field]
        if not lines:
            yield UnfilledField("missing-field", field, 1, f"there is no `{field}` field")
        elif lines and not handoff.items(field):
            yield UnfilledField("missing-field", field, lines[0], f"`{field}` is empty")
    # A placeholder in the title of a decision is left to `decision-incomplete`.
    titles = {decision.line for decision in handoff.decisions}
    for section in handoff.sections:
        for item in section.items:
            if is_unfilled(section.field, item.text) and item.line not in titles:
                message = f"`{section.field}` holds the placeholder `{one_line(item.text, 40)}`"
                yield UnfilledField("placeholder", section.field, item.line, message)


def is_unfilled(field: str, text: str) -> bool:
    """Return whether an item is still to be written. "None" fills any field but the objective."""
    return is_placeholder(text) or (field == "objective" and is_nothing(text))
