"""Watching the context fill up, and noticing when it has been compacted."""

import json
import os
import zlib

from warmstart.agents.session import CONFIG, Session
from warmstart.transcripts.tail import context_use
from warmstart.transcripts.values import Record, count, string

WARNING = (
    "warmstart: {use}, {percent}% of {window}. Detail is lost when the context is compacted, so "
    "this project's routine is to write the handoff at this point. From the top of the repository: "
    "`.warmstart/run handoff --done '...' --pending '...' --next '...'`, with `--objective '...'` "
    "if it has none. Unfinished or failing work is a valid handoff. The work can go on afterwards."
)

CHARACTERS_PER_TOKEN = 4
LONGEST_RESULT = 40_000  # characters; of a longer one, the model is shown only a part
NEWS_LIMIT = 4 << 20  # bytes; a compressed history is far shorter
SUMMARY, SUMMARY_END = b"<state_snapshot>", b"</state_snapshot>"


def warning(session: Session, payload: Record) -> str:
    """The request for a handoff, once the context passes the limit. Only a compaction renews it."""
    if session.has("warned"):
        return ""
    tokens, recorded, wording = _measure(session, payload)
    if not tokens:
        return ""
    limits = _limits(session)
    window = recorded or count(limits, "window")
    if not window or tokens * 100 < window * count(limits, "handoff_percent"):
        return ""
    assumed = f"an assumed window of {window:,} (context.window in .warmstart/config.yaml)"
    text = WARNING.format(
        use=wording.format(f"{tokens:,} tokens"),
        percent=tokens * 100 // window,
        window=f"its window of {window:,}" if recorded else assumed,
    )
    return text if session.claim("warned") else ""


def prepare(session: Session, payload: Record) -> None:
    """Do at the start what would slow a tool call down."""
    _limits(session)
    if session.agent == "gemini":
        session.save("transcript", {"size": _size(_transcript(payload))})


def was_compressed(session: Session, payload: Record) -> bool:
    """Whether Gemini CLI has replaced its history with a new summary since the last call.

    No event says so: `PreCompress` comes on every turn, before the decision is taken.
    """
    path, seen = _transcript(payload), session.load("transcript")
    size = _size(path)
    session.save("transcript", {"size": size})
    start = max(count(seen, "size"), size - NEWS_LIMIT)
    if not seen or start >= size:
        return False
    with open(path, "rb") as file:
        file.seek(start)
        lines = file.read(size - start).split(b"\n")
    histories = [line for line in lines if line.startswith(b'{"$set"') and SUMMARY in line]
    # A history is also written again, old summary and all, when tool results are masked.
    summary = histories[-1].partition(SUMMARY)[2].partition(SUMMARY_END)[0] if histories else b""
    return bool(summary) and session.claim(f"summary-{zlib.crc32(summary):08x}")


def _measure(session: Session, payload: Record) -> tuple[int, int | None, str]:
    """The tokens in the context, the window if the agent tells, and the words for the former."""
    if tokens := count(payload, "context_tokens"):  # from OpenCode's plugin
        return tokens, count(payload, "context_window"), "the context holds {}"
    if use := context_use(_transcript(payload)):
        return use.tokens, use.window, "the context holds {}"
    if session.agent != "cursor":
        return 0, None, ""
    # Cursor reports usage only when it is about to compact, and the model can no longer be told.
    sizes = (len(json.dumps(payload.get("tool_input"))), len(string(payload, "tool_output")))
    characters = session.tally("traffic", sum(min(size, LONGEST_RESULT) for size in sizes))
    return characters // CHARACTERS_PER_TOKEN, None, "tool calls alone come to roughly {}"


def _limits(session: Session) -> Record:
    """The config's `context` settings, read again only when the file has changed."""
    status = os.stat(os.path.join(session.top, CONFIG))
    stamp = f"{status.st_mtime_ns} {status.st_size}"
    limits = session.load("limits")
    if limits.get("stamp") != stamp:
        from warmstart.agents.opening import context_settings

        limits = {"stamp": stamp, **context_settings(session)._asdict()}
        session.save("limits", limits)
    return limits


def _transcript(payload: Record) -> str:
    return os.path.expanduser(string(payload, "transcript_path"))


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0
