"""Write the briefing that an agent gets at a start, and the reminder that it gets at a stop."""

import contextlib
import os
import time

from warmstart.agents.profiles import AGENTS
from warmstart.agents.session_state import SessionState
from warmstart.briefing.resume import build_briefing
from warmstart.config import Context
from warmstart.digest import hexdigest
from warmstart.errors import WarmstartError
from warmstart.evidence.baseline import SessionChanges
from warmstart.git.repo import Repo
from warmstart.logbook.branch import current_branch_state
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.rules.finding import severity_of
from warmstart.text.terminal import one_line, plural

REMINDER = (
    "warmstart: code changed in this session ({files}) and the handoff does not say so yet. "
    "Record where things stand: "
    "`.warmstart/run handoff --done '...' --pending '...' --next '...'`, with `--objective '...'` "
    "if it has none. Unfinished or failing work is a valid handoff: nothing else needs doing, and "
    "you can stop once it is written. This reminder is not repeated."
)

# Stated as a fact: agents distrust hook output that reads as an order.
PREFACE = "warmstart briefing, from this repository's logbook and its git history:\n"
SESSION_LIFETIME_SECONDS = 14 * 24 * 60 * 60


def start_briefing(session: SessionState, reset_baseline: bool, reserved: int = 0) -> str:
    """Return the briefing, or why there is none, and save a baseline if the session has none.

    With `reset_baseline`, changes made so far no longer count as this session's. `reserved` is
    the number of bytes that the same reply needs for other text.
    """
    _prune_old_sessions(session)
    try:
        logbook = open_logbook(Repo.find(session.top))
        if reset_baseline or not session.has("baseline"):
            baseline = SessionChanges(logbook, current_branch_state(logbook)).baseline()
            session.save("baseline", baseline)
            if not session.has("origin"):  # what is unsaved stays so when the session is resumed
                session.save("origin", baseline)
        max_bytes = AGENTS[session.agent].briefing_bytes
        return _briefing_within(logbook, max_bytes and max_bytes - reserved)
    except WarmstartError as error:
        cause, fix = one_line(error.cause, 500), one_line(error.fix, 500)
        return f"warmstart could not prepare the briefing: {cause}\nfix: {fix}"


def end_turn(session: SessionState, may_remind: bool, preview: bool) -> str:
    """Record the files that a turn leaves unsaved, and return the reminder if one is due.

    Another is due only once the handoff has been updated, for a commit that it does not cover.
    A `preview` does not use the reminder up.
    """
    if not (baseline := session.load("baseline")):
        return ""
    logbook = open_logbook(Repo.find(session.top))
    branch = current_branch_state(logbook)
    changes, last = SessionChanges(logbook, branch), session.load("reminded")
    session.save("left", {"files": changes.unsaved(session.load("origin") or baseline)})
    if not may_remind:
        return ""
    if not session.has("reminded"):
        changed = changes.unsaved(baseline)
    elif changes.rewritten(last) and changes.handoff_time > session.saved_at("reminded"):
        changed = changes.unsaved_commits(baseline)
    else:
        return ""
    if not changed or severity_of(logbook.config, "behind", branch.current) == "off":
        return ""
    flag = f"reminded-{hexdigest(ascii(changes.statements).encode())}"
    if session.has(flag):
        return ""
    if not preview:
        if not session.claim(flag):
            return ""
        session.save("reminded", {"said": changes.statements})
    more = f" and {plural(len(changed) - 1, 'other file')}" if len(changed) > 1 else ""
    return REMINDER.format(files=one_line(changed[0], 120) + more)


def context_settings(session: SessionState) -> Context:
    """Return the `context` settings, or the defaults: the briefing reports a broken config."""
    try:
        return open_logbook(Repo.find(session.top)).config.context
    except WarmstartError:
        return Context()


def _briefing_within(logbook: Logbook, max_bytes: int | None) -> str:
    """Return the briefing in `max_bytes`. Lowering its budget drops the least important first."""
    budget = logbook.config.budgets.briefing
    while True:
        briefing = build_briefing(logbook, budget)
        text = PREFACE + briefing.text
        size = len(text.encode(errors="replace"))
        if max_bytes is None or size <= max_bytes:
            return text
        budget = min(budget, briefing.tokens) * max_bytes * 9 // (size * 10)


def _prune_old_sessions(session: SessionState) -> None:
    """Delete the state of sessions that have not been used for two weeks."""
    with contextlib.suppress(OSError):
        os.utime(session.folder)
        for entry in list(os.scandir(os.path.dirname(session.folder))):
            if time.time() - entry.stat().st_mtime > SESSION_LIFETIME_SECONDS:
                import shutil

                shutil.rmtree(entry, ignore_errors=True)
