"""Can a newcomer see progress and pick up the next steps? The committed handoff tells."""

import re

from warmstart.actions.bootstrap.proof import Condition
from warmstart.logbook.ledger import real_items
from warmstart.logbook.store import Logbook
from warmstart.rules import repairs
from warmstart.rules.finding import command
from warmstart.text.secrets import redact
from warmstart.text.terminal import one_line, plural

CONFLICT = r"(?ms)^<{7} .*?^={7}\r?$.*?^>{7} "
QUOTE_WIDTH = 100


def can_see_progress(logbook: Logbook, path: str) -> Condition:
    """The current handoff, at `path`, says what has been done."""
    if fault := _unreadable(logbook, path):
        return fault
    done, pending = (real_items(logbook.handoff(path), field) for field in ("done", "pending"))
    if done or (pending and "done" not in logbook.config.required_fields):
        return Condition(True, f"{path} lists {len(done)} done and {len(pending)} pending")
    fix = command(logbook.repo, "handoff", "--done", "<what was achieved>")
    return Condition(False, f"{path} does not say what has been done", f"{fix}, then commit")


def can_pick_up(logbook: Logbook, path: str) -> Condition:
    """The current handoff, at `path`, says what to do first."""
    if fault := _unreadable(logbook, path):
        return fault
    if steps := real_items(logbook.handoff(path), "next"):
        first = one_line(redact(steps[0].text), QUOTE_WIDTH)
        return Condition(True, f"{path} lists {plural(len(steps), 'step')}, first: {first}")
    fix = command(logbook.repo, "handoff", "--next", "<the first step>")
    return Condition(False, f"{path} names no next step", f"{fix}, then commit")


def _unreadable(logbook: Logbook, path: str) -> Condition | None:
    text = logbook.text(path)
    if text is None:
        return Condition(False, *repairs.missing(logbook, path))
    if re.search(CONFLICT, text):
        return Condition(False, f"{path} holds a merge conflict", "resolve it, then commit")
    return None
