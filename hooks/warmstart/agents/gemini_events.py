"""Work out from Gemini CLI's transcripts what its hooks do not say: compactions and subagents."""

import os
import zlib

from warmstart.sessions.session_state import SessionState
from warmstart.transcripts.json_values import JsonObject, count_at, parse_object, string_at

DELEGATING_TOOL = "invoke_agent"
MAX_APPENDED_BYTES = 4 << 20  # a compressed history is far shorter
SUMMARY_START, SUMMARY_END = b"<state_snapshot>", b"</state_snapshot>"


def note_transcript_size(session: SessionState, transcript: str) -> int:
    """Save the transcript's size, and return it. The next call reads on from there."""
    size = os.path.getsize(transcript) if os.path.isfile(transcript) else 0
    session.save("transcript", {"size": size})
    return size


def has_compacted(session: SessionState, transcript: str) -> bool:
    """Return whether a new summary has replaced the history since the last call.

    No event says so: `PreCompress` comes on every turn, before the decision is taken.
    """
    seen = session.load("transcript")
    size = note_transcript_size(session, transcript)
    start = max(count_at(seen, "size"), size - MAX_APPENDED_BYTES)
    if not seen or start >= size:
        return False
    with open(transcript, "rb") as file:
        file.seek(start)
        lines = file.read(size - start).split(b"\n")
    # Older versions set a whole history. Newer ones add a message, then remove the others.
    removed = any(line.startswith(b'{"$patch"') and b'"removeIds"' in line for line in lines)
    histories = [
        line
        for line in lines
        if SUMMARY_START in line
        and (line.startswith(b'{"$set"') or (removed and parse_object(line).get("type") == "user"))
    ]
    if not histories:
        return False
    # A history is also written again, old summary and all, when tool results are masked.
    summary = histories[-1].partition(SUMMARY_START)[2].partition(SUMMARY_END)[0]
    return bool(summary) and session.claim(f"summary-{zlib.crc32(summary):08x}")


def calling_subagent(payload: JsonObject, transcript: str) -> str:
    """Return the id of the subagent that sent `payload`, or "" if the main agent did.

    A subagent's calls carry its parent's id and transcript. Its own transcript goes in a folder
    named for the parent's session.
    """
    if string_at(payload, "tool_name") in ("", DELEGATING_TOOL):
        return ""
    folder = os.path.join(os.path.dirname(transcript), string_at(payload, "session_id"))
    try:
        # A parent waits for its subagent, so the transcript that was written last is the caller's.
        newest = max(os.scandir(folder), key=lambda file: file.stat().st_mtime_ns)
        return newest.name if newest.stat().st_mtime_ns > os.stat(transcript).st_mtime_ns else ""
    except (OSError, ValueError):  # there has been no subagent
        return ""
