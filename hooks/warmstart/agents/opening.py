"""The start of a session: brief the agent, and note how things stand."""

import contextlib
import os
import time

from warmstart.agents import reminder
from warmstart.agents.dialects import BRIEFING_BYTES
from warmstart.agents.session import Session
from warmstart.briefing.resume import brief
from warmstart.config import Context
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.text.terminal import one_line

# Stated as a fact: agents distrust hook output that poses as an order.
PREFACE = "warmstart briefing, from this repository's logbook and its git history:\n"
KEPT_SECONDS = 14 * 24 * 60 * 60


def open_session(session: Session, anew: bool) -> str:
    """The briefing, or why there is none. With `anew`, earlier changes are not this session's."""
    _prune(session)
    try:
        logbook = open_logbook(Repo.find(session.top))
        if anew or not session.has("baseline"):
            reminder.take_baseline(session, logbook)
        return _fitted(logbook, BRIEFING_BYTES.get(session.agent))
    except WarmstartError as error:
        cause, fix = one_line(error.cause, 500), one_line(error.fix, 500)
        return f"warmstart could not prepare the briefing: {cause}\nfix: {fix}"


def context_settings(session: Session) -> Context:
    """When to ask for a handoff. A broken config is reported with the briefing, not here."""
    try:
        return open_logbook(Repo.find(session.top)).config.context
    except WarmstartError:
        return Context()


def _fitted(logbook: Logbook, cap: int | None) -> str:
    """Lower the budget until the text fits, so that the least important goes first."""
    budget = logbook.config.budgets.briefing
    while True:
        briefing = brief(logbook, budget)
        text = PREFACE + briefing.text
        size = len(text.encode(errors="replace"))
        if cap is None or size <= cap:
            return text
        budget = min(budget, briefing.tokens) * cap * 9 // (size * 10)


def _prune(session: Session) -> None:
    with contextlib.suppress(OSError):
        os.utime(session.folder)
        for entry in list(os.scandir(os.path.dirname(session.folder))):
            if time.time() - entry.stat().st_mtime > KEPT_SECONDS:
                import shutil

                shutil.rmtree(entry, ignore_errors=True)
