"""Take the tool calls that the launcher kept while warmstart was being installed."""

import contextlib
import os
import time

from warmstart.agents.profiles import AGENTS, calling_agent, parse_payload, with_common_keys
from warmstart.agents.tool_call import ToolCall
from warmstart.sessions.session_state import SessionState, find_session

_MAX_AGE_SECONDS = 10 * 60  # after that, a person may have changed the same files


def take_missed_calls(session: SessionState, folder: str) -> list[tuple[float, ToolCall]]:
    """Return and delete a session's kept calls, each with its time. Delete old ones too."""
    calls = []
    for entry in os.scandir(folder):
        agent = entry.name.partition(".")[0]
        with contextlib.suppress(OSError):  # a parallel hook has taken it
            if (made := entry.stat().st_mtime) < time.time() - _MAX_AGE_SECONDS:
                os.unlink(entry)
            elif agent in AGENTS:
                with open(entry, "rb") as file:
                    sent = parse_payload(file.read())
                payload = with_common_keys(sent)
                sender = find_session(calling_agent(agent, sent).name, payload)
                if sender and sender.name == session.name:
                    os.unlink(entry)
                    calls.append((made, ToolCall(session, payload)))
    with contextlib.suppress(OSError):
        os.rmdir(folder)
    return calls
