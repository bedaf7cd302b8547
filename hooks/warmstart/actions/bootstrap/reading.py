"""Can a newcomer see progress and pick up the next steps? The committed handoff tells."""

from warmstart.actions.bootstrap.proof import Condition
from warmstart.logbook.branch import Branch
from warmstart.logbook.drift import measure
from warmstart.logbook.ledger import real_items
from warmstart.logbook.store import Logbook
from warmstart.logbook.wording import is_nothing
from warmstart.rules import conflict_marker, drafting, repairs
from warmstart.text.secrets import redact
from warmstart.text.terminal import one_line, plural

QUOTE_WIDTH = 100


def can_see_progress(logbook: Logbook, branch: Branch) -> Condition:
    """The current handoff says what has been done."""
    path = branch.current
    if fault := _unreadable(logbook, path):
        return fault
    done, pending = (real_items(logbook.handoff(path), field) for field in ("done", "pending"))
    if done or (pending and "done" not in logbook.config.required_fields):
        return Condition(True, f"{path} lists {len(done)} done and {len(pending)} pending")
    if _says_none(logbook, path, "done"):
        fix = drafting.catch_up(logbook, branch, measure(logbook, branch).commits)
    else:
        fix = drafting.completion(logbook, branch, path, ["done"])
    return Condition(False, f"{path} does not say what has been done", fix)


def can_pick_up(logbook: Logbook, branch: Branch) -> Condition:
    """The current handoff says what to do first, or that the work is finished."""
    path = branch.current
    if fault := _unreadable(logbook, path):
        return fault
    if steps := real_items(logbook.handoff(path), "next"):
        first = one_line(redact(steps[0].text), QUOTE_WIDTH)
        return Condition(True, f"{path} lists {plural(len(steps), 'step')}, first: {first}")
    if _says_none(logbook, path, "next"):
        return Condition(True, f"{path} says that no step is left")
    fix = drafting.completion(logbook, branch, path, ["next"])
    return Condition(False, f"{path} names no next step", fix)


def _says_none(logbook: Logbook, path: str, field: str) -> bool:
    return any(map(is_nothing, logbook.handoff(path).texts(field)))


def _unreadable(logbook: Logbook, path: str) -> Condition | None:
    text = logbook.text(path)
    if text is None:
        return Condition(False, *repairs.missing(logbook, path))
    if conflict := next(conflict_marker.check(logbook.repo, path, text), None):
        return Condition(False, f"{path}:{conflict.line}: {conflict.message}", conflict.fix)
    return None
