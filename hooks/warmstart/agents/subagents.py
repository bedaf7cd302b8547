"""Tell a subagent's events from those of the session that the user talks to.

Most agents mark them. Cursor and Copilot give a subagent a session id of its own and name no
parent, but send no start event for it.
"""

import os
import time

from warmstart.agents import gemini_events
from warmstart.agents.profiles import Profile
from warmstart.sessions.journal import ACTIVITY, time_at
from warmstart.sessions.session_state import SessionState, StateFolder
from warmstart.transcripts.json_values import JsonObject, string_at

_PARENT = "parent"  # the record, in a subagent's state, of the session that it works for
_MAX_DELAY_SECONDS = 10 * 60  # from a parent's last event to its subagent's first
_TOOL_CALL_IDS = ("toolu_", "call_")  # a session with such an id is a subagent, however late


def find_caller(
    profile: Profile, session: SessionState, event: str, payload: JsonObject
) -> tuple[SessionState, str]:
    """Return the user's session, and the id of its subagent that sent `payload`, or ""."""
    transcript = os.path.expanduser(string_at(payload, "transcript_path"))
    if marked := string_at(payload, "agent_id"):
        return session, marked
    if profile.events_in_transcript:
        return session, gemini_events.calling_subagent(payload, transcript)
    if not profile.subagents_follow:
        return session, ""
    shared = StateFolder(os.path.join(session.common_git_dir, "warmstart"))
    latest = f"latest-{session.agent}-parent"
    if event == "start":
        session.common.forget(_PARENT)
    parent = string_at(session.common.load(_PARENT), "id")
    is_unknown = not (parent or transcript or event == "start" or session.common.has(ACTIVITY))
    if is_unknown and (parent := _likely_parent(session, shared.load(latest))):
        session.common.save(_PARENT, {"id": parent})
    if event in profile.subagents_follow:
        shared.save(latest, {"id": parent or session.id, "time": time.time()})
    if not parent:
        return session, ""
    return SessionState(session.agent, parent, session.top, session.git_dir), session.id


def _likely_parent(session: SessionState, latest: JsonObject) -> str:
    """Return the id of the session that may just have started this one, or ""."""
    is_recent = time.time() - time_at(latest, "time") < _MAX_DELAY_SECONDS
    parent = string_at(latest, "id") if is_recent or session.id.startswith(_TOOL_CALL_IDS) else ""
    return "" if parent == session.id else parent
