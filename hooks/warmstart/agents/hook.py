"""Answer `warmstart agent-hook AGENT EVENT`: read one JSON object, print one, and always exit 0.

The after-tool event comes on every tool call. Its usual path, through this module and those that it
imports at the top, runs no git and loads little beyond `json`: not even `typing` or `pathlib`. That
is why the other imports are inside functions.
"""

import json
import os
import re
import sys
import zlib

from warmstart.agents.delivery import deliver, forget_deliveries, prepare_deliveries
from warmstart.agents.session_state import CONFIG, SessionState, find_session
from warmstart.agents.subagents import subagent_id
from warmstart.errors import WarmstartError
from warmstart.skipped_files import SkippedFiles
from warmstart.transcripts.json_values import JsonObject, count_at, parse_object, string_at
from warmstart.transcripts.usage import latest_usage

AGENTS = ("claude", "codex", "gemini", "cursor", "opencode")
AFTER_TOOL_EVENTS = {"gemini": "AfterTool"}  # where it is not `PostToolUse`
FAILED_TOOL_EVENT = "PostToolUseFailure"  # Claude Code's; the others send the same event as ever

CONTEXT_WARNING = (
    "warmstart: {usage}, {percent}% of {window}. Detail is lost when the context is compacted, so "
    "this project's routine is to write the handoff at this point: "
    "`.warmstart/run handoff --done '...' --pending '...' --next '...'`, with `--objective '...'` "
    "if it has none. Unfinished or failing work is a valid handoff. The work can go on afterwards."
)

CHARACTERS_PER_TOKEN = 4
MAX_RESULT_LENGTH = 40_000  # characters; of a longer one, the model is shown only a part
MAX_APPENDED_BYTES = 4 << 20  # a compressed history is far shorter
SUMMARY_START, SUMMARY_END = b"<state_snapshot>", b"</state_snapshot>"


def main(argv: list[str]) -> int:
    """Answer the event on stdin. Errors go to stderr, which agents keep for their logs."""
    try:
        reply = _handle_event(argv, _read_payload())
    except (Exception, KeyboardInterrupt) as error:
        reply = {}
        _print_error(error)
    try:
        print(json.dumps(reply), flush=True)
    except OSError:  # the agent has gone; keep Python from trying again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _read_payload() -> JsonObject:
    return {} if sys.stdin is None or sys.stdin.isatty() else parse_object(sys.stdin.buffer.read())


def _handle_event(argv: list[str], payload: JsonObject) -> JsonObject:
    """Run the event's handler, and return the reply in the agent's format."""
    if len(argv) != 2 or argv[0] not in AGENTS or argv[1] not in HANDLERS:
        raise WarmstartError(
            f"agent-hook takes one of {', '.join(AGENTS)} and one of {', '.join(HANDLERS)}",
            ".warmstart/run update",
        )
    configured_agent, event = argv
    # Cursor runs Claude Code's hooks as well as its own.
    agent = "cursor" if "cursor_version" in payload else configured_agent
    if not (session := find_session(agent, payload)):
        return {}
    if os.path.isdir(folder := string_at(payload, "cwd")):
        os.chdir(folder)  # the briefing and the commands are for the agent's folder
    failed = string_at(payload, "hook_event_name").lower() == FAILED_TOOL_EVENT.lower()
    if failed and agent == "cursor":
        return {}  # it would not show the reply
    if agent != configured_agent and _cursor_has_own_hook(session.top):
        return {}
    if event != "start" and not session.id:
        return {}
    if subagent := subagent_id(agent, payload):
        session.note_activity("")
        text = _on_subagent_event(session.of_subagent(subagent), event, payload)
        return _format_reply(agent, event, _from_here(session, text), failed) if text else {}
    with SkippedFiles() as skipped:
        text = HANDLERS[event](session, payload)
    session.note_activity(_transcript_path(payload))
    if text and skipped.errors:  # agents cut long text off, so name only the first few
        text = "\n".join((text, *skipped.lines()[:3]))
    return _format_reply(agent, event, _from_here(session, text), failed) if text else {}


def _from_here(session: SessionState, text: str) -> str:
    """Return `text` with commands that call the launcher from the current subfolder."""
    if not os.getcwd().startswith(session.top + os.sep):
        return text
    up = os.path.relpath(session.top).replace(os.sep, "/")
    return re.sub(r"(?<![\w/])(?=\.warmstart/run )", f"{up}/", text)


def _format_reply(agent: str, event: str, text: str, failed: bool) -> JsonObject:
    """Return the output that shows `text` to the model. OpenCode's plugin takes Claude Code's."""
    if event == "stop":
        if agent == "cursor":
            return {"followup_message": text}
        return {"decision": "block", "reason": text}
    if agent == "cursor":
        return {"additional_context": text}
    after_tool = FAILED_TOOL_EVENT if failed else AFTER_TOOL_EVENTS.get(agent, "PostToolUse")
    name = "SessionStart" if event == "start" else after_tool
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}


def _cursor_has_own_hook(top: str) -> bool:
    """Return whether Cursor's own settings call this hook."""
    try:
        with open(os.path.join(top, ".cursor", "hooks.json"), "rb") as file:
            return b"agent-hook cursor" in file.read()
    except OSError:
        return False


def _print_error(error: BaseException) -> None:
    import contextlib
    import traceback

    from warmstart.error_handler import as_user_error
    from warmstart.text.terminal import printable

    with contextlib.suppress(OSError):
        if os.environ.get("WARMSTART_DEBUG"):
            traceback.print_exception(error)
        elif isinstance(error, Exception):
            print(f"warmstart: {printable(str(as_user_error(error)))}", file=sys.stderr)


def _on_start(session: SessionState, payload: JsonObject) -> str:
    """Return the briefing for a session that starts, resumes or has been compacted."""
    source = string_at(payload, "source")
    if source in ("compact", "clear"):
        _on_compact(session, payload)
    # Cursor does not wait for this hook, so the first tool call may have brought the briefing.
    if not session.claim("briefed") and session.agent == "cursor":
        return ""
    # Do now what would otherwise slow down the first tool call.
    _context_limits(session)
    prepare_deliveries(session)
    if session.agent == "gemini":
        session.save("transcript", {"size": _file_size(_transcript_path(payload))})
    from warmstart.agents.messages import start_briefing

    return start_briefing(session, reset_baseline=source != "compact")


def _on_tool(session: SessionState, payload: JsonObject) -> str:
    """Return what is due: the briefing, the decisions on the call's files, the context warning."""
    if session.agent == "gemini" and _gemini_compacted(session, payload):
        _on_compact(session, payload)
    briefing, decisions = "", deliver(session, payload)
    if session.claim("briefed"):  # no start event came, or none follows this agent's compactions
        from warmstart.agents.messages import start_briefing

        briefing = start_briefing(session, reset_baseline=False, reserved=len(decisions.encode()))
    return "\n\n".join(filter(None, (briefing, decisions, _context_warning(session, payload))))


def _on_compact(session: SessionState, payload: JsonObject) -> str:
    """Reset the session's state, so that all that it was told comes again."""
    session.forget("briefed", "warned", "traffic")
    forget_deliveries(session)
    return ""


def _on_stop(session: SessionState, payload: JsonObject) -> str:
    """Return the reminder to write a handoff, if one is due."""
    interrupted = payload.get("status") in ("aborted", "error")
    if interrupted or payload.get("stop_hook_active"):
        return ""
    from warmstart.agents.messages import stop_reminder

    return stop_reminder(session)


def _on_subagent_event(session: SessionState, event: str, payload: JsonObject) -> str:
    """Return the decisions on a call's files, and no more: the parent writes the handoff."""
    if event == "compact" or string_at(payload, "source") == "compact":
        forget_deliveries(session)
    return deliver(session, payload) if event == "tool" else ""


HANDLERS = {"start": _on_start, "tool": _on_tool, "compact": _on_compact, "stop": _on_stop}


def _context_warning(session: SessionState, payload: JsonObject) -> str:
    """Return the request for a handoff if the context is past the limit; once per compaction."""
    if session.has("warned"):
        return ""
    tokens, recorded_window, phrase = _measure_context(session, payload)
    if not tokens:
        return ""
    limits = _context_limits(session)
    window = recorded_window or count_at(limits, "window")
    if not window or tokens * 100 < window * count_at(limits, "handoff_percent"):
        return ""
    assumed = f"an assumed window of {window:,} (context.window in .warmstart/config.yaml)"
    text = CONTEXT_WARNING.format(
        usage=phrase.format(f"{tokens:,} tokens"),
        percent=tokens * 100 // window,
        window=f"its window of {window:,}" if recorded_window else assumed,
    )
    return text if session.claim("warned") else ""


def _gemini_compacted(session: SessionState, payload: JsonObject) -> bool:
    """Return whether Gemini CLI has replaced its history with a new summary since the last call.

    No event says so: `PreCompress` comes on every turn, before the decision is taken.
    """
    path, seen = _transcript_path(payload), session.load("transcript")
    size = _file_size(path)
    session.save("transcript", {"size": size})
    start = max(count_at(seen, "size"), size - MAX_APPENDED_BYTES)
    if not seen or start >= size:
        return False
    with open(path, "rb") as file:
        file.seek(start)
        lines = file.read(size - start).split(b"\n")
    histories = [line for line in lines if line.startswith(b'{"$set"') and SUMMARY_START in line]
    if not histories:
        return False
    # A history is also written again, old summary and all, when tool results are masked.
    summary = histories[-1].partition(SUMMARY_START)[2].partition(SUMMARY_END)[0]
    return bool(summary) and session.claim(f"summary-{zlib.crc32(summary):08x}")


def _measure_context(session: SessionState, payload: JsonObject) -> tuple[int, int | None, str]:
    """Return the tokens in the context, the window if known, and a phrase for the tokens."""
    if tokens := count_at(payload, "context_tokens"):  # from OpenCode's plugin
        return tokens, count_at(payload, "context_window"), "the context holds {}"
    if usage := latest_usage(_transcript_path(payload)):
        return usage.tokens, usage.window, "the context holds {}"
    if session.agent != "cursor":
        return 0, None, ""
    # Cursor reports usage only when it is about to compact, and the model can no longer be told.
    sizes = (len(json.dumps(payload.get("tool_input"))), len(string_at(payload, "tool_output")))
    characters = session.add_to_total(
        "traffic", sum(min(size, MAX_RESULT_LENGTH) for size in sizes)
    )
    return characters // CHARACTERS_PER_TOKEN, None, "tool calls alone come to roughly {}"


def _context_limits(session: SessionState) -> JsonObject:
    """Return the config's `context` settings, parsed again only when the file has changed."""
    status = os.stat(os.path.join(session.top, CONFIG))
    stamp = f"{status.st_mtime_ns} {status.st_size}"
    limits = session.load("limits")
    if limits.get("stamp") != stamp:
        from warmstart.agents.messages import context_settings

        limits = {"stamp": stamp, **context_settings(session)._asdict()}
        session.save("limits", limits)
    return limits


def _transcript_path(payload: JsonObject) -> str:
    return os.path.expanduser(string_at(payload, "transcript_path"))


def _file_size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0
