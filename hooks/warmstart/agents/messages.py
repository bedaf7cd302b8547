"""Write the briefing that an agent gets at a start, and the reminder that it gets at a stop."""

import contextlib
import os
import time

from warmstart.agents.profiles import AGENTS
from warmstart.briefing.resume import build_briefing
from warmstart.briefing.shown_handoff import BriefingState
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.logbook.finding import severity_of
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.sessions.journal import EDITS
from warmstart.sessions.read_journal import HandoffLog, read_journal
from warmstart.sessions.session_state import LIFETIME_SECONDS, SessionState
from warmstart.sessions.unsaved import Checkout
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
_REMINDED = "reminded-"  # starts the name of the flag that each reminder leaves


def start_briefing(session: SessionState, reserved: int = 0, knows_own_work: bool = False) -> str:
    """Return the briefing, or why there is none.

    `reserved` is the number of bytes that the same reply needs for other text.
    """
    _prune_old_sessions(session)
    try:
        max_bytes = AGENTS[session.agent].briefing_bytes
        logbook = open_logbook(Repo.find(session.top))
        reader = session.name if knows_own_work else ""
        return _briefing_within(logbook, max_bytes and max_bytes - reserved, reader)
    except WarmstartError as error:
        cause, fix = one_line(error.cause, 500), one_line(error.fix, 500)
        return f"warmstart could not prepare the briefing: {cause}\nfix: {fix}"


def reminder(session: SessionState, preview: bool) -> str:
    """Return the reminder to write a handoff, if the session has unsaved work and one is due.

    Another is due only once the session has handed off, for a commit that comes after that.
    A `preview` does not use the reminder up.
    """
    if not session.has(EDITS):
        return ""
    state = WorkState(open_logbook(Repo.find(session.top)))
    checkout, journal = Checkout(state), read_journal(session, HandoffLog(state.repo))
    work = checkout.unsaved_work(journal)
    changed = work.files if work else []
    if session.flags(_REMINDED):
        changed = [path for path in changed if path not in checkout.uncommitted]
    flag = f"{_REMINDED}{journal.handoffs[-1].time if journal.handoffs else 0}"
    if not changed or severity_of(state.logbook.config, "behind", state.branch.current) == "off":
        return ""
    if session.has(flag) or not (preview or session.claim(flag)):
        return ""
    more = f" and {plural(len(changed) - 1, 'other file')}" if len(changed) > 1 else ""
    return REMINDER.format(files=one_line(changed[0], 120) + more)


def _briefing_within(logbook: Logbook, max_bytes: int | None, reader: str) -> str:
    """Return the briefing in `max_bytes`. Lowering its budget drops the least important first."""
    state, budget = BriefingState(logbook), logbook.config.budgets.briefing
    while True:
        briefing = build_briefing(state, budget, reader=reader)
        text = PREFACE + briefing.text
        size = len(text.encode(errors="replace"))
        if max_bytes is None or size <= max_bytes:
            return text
        budget = min(budget, briefing.tokens) * max_bytes * 9 // (size * 10)


def _prune_old_sessions(session: SessionState) -> None:
    """Delete the state of sessions that have not been used for two weeks."""
    for folder in {session.folder, session.common.folder}:
        with contextlib.suppress(OSError):
            os.utime(folder)
            for entry in list(os.scandir(os.path.dirname(folder))):
                if time.time() - entry.stat().st_mtime > LIFETIME_SECONDS:
                    import shutil

                    shutil.rmtree(entry, ignore_errors=True)
