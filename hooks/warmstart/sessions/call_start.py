"""Read from a session's transcript when the tool call that has just ended began."""

from warmstart.errors import WarmstartError
from warmstart.sessions.journal import ACTIVITY, time_at
from warmstart.sessions.session_state import SessionState
from warmstart.transcripts.discovery import read_hooked_session


def call_start(session: SessionState, transcript: str) -> float:
    """Return the earliest time at which the call can have begun, or 0 if that is not known.

    Calls may run in parallel, so it is the time of the first one since the hook last ran.
    """
    try:
        whole, _ = read_hooked_session(session.agent, session.id, transcript)
    except (WarmstartError, OSError):
        return 0
    last_hook = time_at(session.common.load(ACTIVITY), "time")
    return min((time for time in whole.call_times if time > last_hook), default=0)
