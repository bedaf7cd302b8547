"""Answer `warmstart agent-hook AGENT EVENT`: read one JSON object, print one, and always exit 0.

The after-tool event comes on every tool call. Its usual path, through this module and those that it
imports at the top, runs no git and loads little beyond `json`: not even `typing` or `pathlib`. That
is why the other imports are inside functions.
"""

import json
import os
import re
import sys

from warmstart.agents import gemini_events
from warmstart.agents.context import context_limits, context_warning, note_model
from warmstart.agents.delivery import deliver, forget_deliveries, prepare_deliveries
from warmstart.agents.profiles import AGENTS, calling_agent, with_common_keys
from warmstart.agents.session_state import SessionState, find_session
from warmstart.errors import WarmstartError
from warmstart.skipped_files import SkippedFiles
from warmstart.transcripts.json_values import JsonObject, parse_object, string_at

FAILED_TOOL_EVENT = "PostToolUseFailure"  # some agents send their usual event instead


def main(argv: list[str]) -> int:
    """Answer the event on stdin. Errors go to stderr, which agents keep for their logs."""
    try:
        reply = _handle_event(argv, with_common_keys(_read_payload()))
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
    agent = calling_agent(configured_agent, payload)
    if not (session := find_session(agent, payload)):
        return {}
    if os.path.isdir(folder := string_at(payload, "cwd")):
        os.chdir(folder)  # the briefing and the commands are for the agent's folder
    failed = string_at(payload, "hook_event_name").lower() == FAILED_TOOL_EVENT.lower()
    if failed and (agent == "cursor" or agent != configured_agent):
        return {}  # it would not show the reply
    if agent != configured_agent and _has_own_hooks(session):
        return {}
    if event != "start" and not session.id:
        return {}
    if event == "tool":
        session.forget("left")  # what the last turn left unsaved is out of date
    if subagent := _subagent_id(agent, payload):
        session.note_activity("")
        text = _on_subagent_event(session.of_subagent(subagent), event, payload)
        return _format_reply(agent, event, _from_here(session, text), failed) if text else {}
    with SkippedFiles() as skipped:
        text = HANDLERS[event](session, payload)
    session.note_activity(_transcript_path(payload))
    if text and skipped.errors:  # agents cut long text off, so name only the first few
        text = "\n".join((text, *skipped.lines()[:3]))
    return _format_reply(agent, event, _from_here(session, text), failed) if text else {}


def _subagent_id(agent: str, payload: JsonObject) -> str:
    """Return the id of the subagent that sent `payload`, or "" if the main agent did."""
    named = string_at(payload, "agent_id")
    if agent == "gemini" and not named:
        return gemini_events.calling_subagent(payload, _transcript_path(payload))
    return named


def _from_here(session: SessionState, text: str) -> str:
    """Return `text` with commands that call the launcher from the current subfolder."""
    if not os.getcwd().startswith(session.top + os.sep):
        return text
    up = os.path.relpath(session.top).replace(os.sep, "/")
    return re.sub(r"(?<![\w/])(?=\.warmstart/run )", f"{up}/", text)


def _format_reply(agent: str, event: str, text: str, failed: bool) -> JsonObject:
    """Return the output that shows `text` to the model."""
    profile = AGENTS[agent]
    if key := profile.stop_key if event == "stop" else profile.context_key:
        return {key: text}
    if event == "stop":
        return {"decision": "block", "reason": text}
    after_tool = FAILED_TOOL_EVENT if failed else profile.tool_event
    name = "SessionStart" if event == "start" else after_tool
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}


def _has_own_hooks(session: SessionState) -> bool:
    """Return whether the agent's own settings call this hook."""
    try:
        with open(os.path.join(session.top, AGENTS[session.agent].own_hooks), "rb") as file:
            return f"agent-hook {session.agent}".encode() in file.read()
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
    context_limits(session)
    note_model(session, payload)
    prepare_deliveries(session)
    if session.agent == "gemini":
        gemini_events.note_transcript_size(session, _transcript_path(payload))
    from warmstart.agents.messages import start_briefing

    return start_briefing(session, reset_baseline=source != "compact")


def _on_tool(session: SessionState, payload: JsonObject) -> str:
    """Return what is due: the briefing, the decisions on the call's files, the context warning."""
    transcript = _transcript_path(payload)
    if session.agent == "gemini" and gemini_events.has_compacted(session, transcript):
        _on_compact(session, payload)
    briefing, decisions = "", deliver(session, payload)
    if session.claim("briefed"):  # no start event came, or none follows this agent's compactions
        from warmstart.agents.messages import start_briefing

        briefing = start_briefing(session, reset_baseline=False, reserved=len(decisions.encode()))
    warning = context_warning(session, payload, transcript)
    return "\n\n".join(filter(None, (briefing, decisions, warning)))


def _on_compact(session: SessionState, payload: JsonObject) -> str:
    """Reset the session's state, so that all that it was told comes again."""
    session.forget("briefed", "warned", "traffic")
    note_model(session, payload)
    forget_deliveries(session)
    return ""


def _on_stop(session: SessionState, payload: JsonObject) -> str:
    """Return the reminder to write a handoff, if one is due."""
    interrupted = payload.get("status") in ("aborted", "error")
    may_remind = not interrupted and not payload.get("stop_hook_active")
    from warmstart.agents.messages import end_turn

    return end_turn(session, may_remind, preview=payload.get("preview") is True)


def _on_subagent_event(session: SessionState, event: str, payload: JsonObject) -> str:
    """Return the decisions on a call's files, and no more: the parent writes the handoff."""
    if event == "compact" or string_at(payload, "source") == "compact":
        forget_deliveries(session)
    return deliver(session, payload) if event == "tool" else ""


HANDLERS = {"start": _on_start, "tool": _on_tool, "compact": _on_compact, "stop": _on_stop}


def _transcript_path(payload: JsonObject) -> str:
    return os.path.expanduser(string_at(payload, "transcript_path"))
