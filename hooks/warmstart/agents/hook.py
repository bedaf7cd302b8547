"""`agent-hook`: dispatch, and the context warning."""

import json
import os
import sys
import zlib

from warmstart.agents.state import (
    AGENTS,
    CONFIG,
    SessionState,
    cursor_is_wired,
    find_session,
    reply,
)
from warmstart.errors import WarmstartError
from warmstart.transcripts.json_values import JsonObject, count, parse_json, string
from warmstart.transcripts.usage import context_use

# Watching the context fill up, and noticing when it has been compacted.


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


def warning(session: SessionState, payload: JsonObject) -> str:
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


def prepare(session: SessionState, payload: JsonObject) -> None:
    """Do at the start what would slow a tool call down."""
    _limits(session)
    if session.agent == "gemini":
        session.save("transcript", {"size": _size(_transcript(payload))})


def was_compressed(session: SessionState, payload: JsonObject) -> bool:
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


def _measure(session: SessionState, payload: JsonObject) -> tuple[int, int | None, str]:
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


def _limits(session: SessionState) -> JsonObject:
    """The config's `context` settings, read again only when the file has changed."""
    status = os.stat(os.path.join(session.top, CONFIG))
    stamp = f"{status.st_mtime_ns} {status.st_size}"
    limits = session.load("limits")
    if limits.get("stamp") != stamp:
        from warmstart.agents.messages import context_settings

        limits = {"stamp": stamp, **context_settings(session)._asdict()}
        session.save("limits", limits)
    return limits


def _transcript(payload: JsonObject) -> str:
    return os.path.expanduser(string(payload, "transcript_path"))


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


# `warmstart agent-hook AGENT EVENT`: one JSON object in, one out, and exit 0 whatever happens.
#
# The after-tool event comes on every tool call. Its usual path, through this module and those that
# it imports at the top, runs no git and loads little beyond `json`: not even `typing` or `pathlib`.


def main(argv: list[str]) -> int:
    """Answer the event on stdin. Trouble goes to stderr, which agents keep for their logs."""
    try:
        reply = _answer(argv, _read_payload())
    except (Exception, KeyboardInterrupt) as error:
        reply = {}
        _complain(error)
    try:
        print(json.dumps(reply), flush=True)
    except OSError:  # the agent has gone; keep Python from trying again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _read_payload() -> JsonObject:
    return {} if sys.stdin is None or sys.stdin.isatty() else parse_json(sys.stdin.buffer.read())


def _answer(argv: list[str], payload: JsonObject) -> JsonObject:
    if len(argv) != 2 or argv[0] not in AGENTS or argv[1] not in HANDLERS:
        raise WarmstartError(
            f"agent-hook takes one of {', '.join(AGENTS)} and one of {', '.join(HANDLERS)}",
            ".warmstart/run update",
        )
    wired, event = argv
    # Cursor runs Claude Code's hooks as well as its own.
    agent = "cursor" if "cursor_version" in payload else wired
    if payload.get("agent_id") or not (session := find_session(agent, payload)):
        return {}  # a subagent answers to its parent, who writes the handoff
    if agent != wired and cursor_is_wired(session.top):
        return {}
    if event != "start" and not session.id:
        return {}
    text = HANDLERS[event](session, payload)
    return reply(agent, event, text) if text else {}


def _start(session: SessionState, payload: JsonObject) -> str:
    source = string(payload, "source")
    if source in ("compact", "clear"):
        _compact(session, payload)
    # Cursor does not wait for this hook, so the first tool call may have brought the briefing.
    if not session.claim("briefed") and session.agent == "cursor":
        return ""
    prepare(session, payload)
    from warmstart.agents.messages import open_session

    return open_session(session, anew=source != "compact")


def _tool(session: SessionState, payload: JsonObject) -> str:
    if session.agent == "gemini" and was_compressed(session, payload):
        _compact(session, payload)
    briefing = ""
    if session.claim("briefed"):  # no start event came, or none follows this agent's compactions
        from warmstart.agents.messages import open_session

        briefing = open_session(session, anew=False)
    return "\n\n".join(filter(None, (briefing, warning(session, payload))))


def _compact(session: SessionState, payload: JsonObject) -> str:
    session.forget("briefed", "warned", "traffic")
    return ""


def _stop(session: SessionState, payload: JsonObject) -> str:
    interrupted = payload.get("status") in ("aborted", "error")
    if interrupted or payload.get("stop_hook_active") or session.has("reminded"):
        return ""
    from warmstart.agents.messages import reminder

    text = reminder(session)
    return text if text and session.claim("reminded") else ""


HANDLERS = {"start": _start, "tool": _tool, "compact": _compact, "stop": _stop}


def _complain(error: BaseException) -> None:
    import contextlib
    import traceback

    from warmstart.error_handler import as_user_error
    from warmstart.text.terminal import printable

    with contextlib.suppress(OSError):
        if os.environ.get("WARMSTART_DEBUG"):
            traceback.print_exception(error)
        elif isinstance(error, Exception):
            print(f"warmstart: {printable(str(as_user_error(error)))}", file=sys.stderr)
