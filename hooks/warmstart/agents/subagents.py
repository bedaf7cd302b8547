"""Tell a subagent's tool calls from those of the agent that started it."""

import os

from warmstart.transcripts.json_values import JsonObject, string_at

# These agents give a subagent's calls the parent's id and transcript. Each is listed with the tool
# that starts a subagent, whose own transcript goes in a folder named for the parent's session.
DELEGATING_TOOLS = {"gemini": "invoke_agent"}


def subagent_id(agent: str, payload: JsonObject) -> str:
    """Return the id of the subagent that sent `payload`, or "" if the main agent did."""
    if named := string_at(payload, "agent_id"):
        return named
    tool = string_at(payload, "tool_name")
    if agent not in DELEGATING_TOOLS or tool in ("", DELEGATING_TOOLS[agent]):
        return ""
    transcript = os.path.expanduser(string_at(payload, "transcript_path"))
    folder = os.path.join(os.path.dirname(transcript), string_at(payload, "session_id"))
    try:
        # A parent waits for its subagent, so the transcript that was written last is the caller's.
        newest = max(os.scandir(folder), key=lambda file: file.stat().st_mtime_ns)
        return newest.name if newest.stat().st_mtime_ns > os.stat(transcript).st_mtime_ns else ""
    except (OSError, ValueError):  # there has been no subagent
        return ""
