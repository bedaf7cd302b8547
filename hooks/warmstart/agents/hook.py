"""Answer `warmstart agent-hook AGENT EVENT`: read one JSON object, print one, and always exit 0.

The after-tool event comes on every tool call. Its usual path, through this module and those that it
imports at the top, runs at most one `git status` and loads little beyond `json`: not even `typing`
or `pathlib`. That is why the other imports are inside functions.
"""

import json
import os
import re
import sys

from warmstart.agents import attribution, broken_checks, gemini_events, guard, work_trees
from warmstart.agents.context import context_warning, note_model
from warmstart.agents.delivery import deliver, forget_deliveries, prepare_deliveries
from warmstart.agents.profiles import (
    AGENTS,
    Profile,
    calling_agent,
    parse_payload,
    with_common_keys,
)
from warmstart.agents.settings import cached_settings
from warmstart.agents.subagents import find_caller
from warmstart.agents.tool_call import ToolCall
from warmstart.errors import WarmstartError
from warmstart.sessions.session_state import SessionState, find_session
from warmstart.skipped_files import SkippedFiles
from warmstart.transcripts.json_values import JsonObject, list_at, string_at

EVENTS = ("start", "before", "tool", "compact", "stop", "subagent")

_FULL_REPLY_BYTES = 4000  # after this much, another work tree's decisions wait for the next call
_WAKING_TASKS = ("subagent", "workflow")  # these end by themselves, and another turn follows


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
    has_input = sys.stdin is not None and not sys.stdin.isatty()
    return parse_payload(sys.stdin.buffer.read() if has_input else b"")


def _handle_event(argv: list[str], sent: JsonObject) -> JsonObject:
    """Run the event's handler, and return the reply in the agent's format."""
    if len(argv) != 2 or argv[0] not in AGENTS or argv[1] not in EVENTS:
        raise WarmstartError(
            f"agent-hook takes one of {', '.join(AGENTS)} and one of {', '.join(EVENTS)}",
            ".warmstart/run update",
        )
    configured_agent, event = argv
    profile, payload = calling_agent(configured_agent, sent), with_common_keys(sent)
    folder = string_at(payload, "cwd")
    if not (session := find_session(profile.name, payload)):
        return {}
    if os.path.isdir(folder):
        os.chdir(folder)  # the briefing and the commands are for the agent's folder
    if profile.name != configured_agent and _has_own_hooks(profile, session.top):
        return {}
    if event not in ("start", "before") and not session.id:
        return {}
    session, subagent = find_caller(profile, session, event, payload)
    if event == "subagent":  # `find_caller` has noted whose it is
        return {}
    kind, text = _answer(profile, event, session, subagent, payload)
    return profile.reply(kind, _from_here(session, text))


def _answer(
    profile: Profile, event: str, session: SessionState, subagent: str, payload: JsonObject
) -> tuple[str, str]:
    """Return the kind of reply that an event gets, and its text."""
    own = session.of_subagent(subagent) if subagent else session
    if event == "before":
        return guard.before_edit(profile, ToolCall(own, payload), payload)
    call, broken = ToolCall(session, payload), ""
    try:
        transcript = None if subagent else _transcript_path(payload)
        with SkippedFiles():
            broken = _broken_by(session, _journal_event(session, event, call, transcript))
    except Exception as error:  # the agent still gets its decisions
        _print_error(error)
    kind = "failure" if call.has_failure_event else event
    if kind == "failure" and kind not in profile.replies:
        return kind, ""  # keep what is due for a reply that it shows
    if subagent:
        return kind, (broken + _on_subagent_event(own, event, call, payload)).strip()
    with SkippedFiles() as skipped:
        if event == "tool":
            text = _on_tool(session, call, payload, broken)
        else:
            text = _HANDLERS[event](session, payload)
    # Agents cut long text off, so name only the first few files that were skipped.
    return kind, text and "\n".join((text, *skipped.lines()[:3]))


def _journal_event(
    session: SessionState, event: str, call: ToolCall, transcript: str | None
) -> list[attribution.Edits]:
    """Journal an event, and return its edits. A subagent, with no `transcript`, adds only calls."""
    missed = attribution.after_install(session, call)
    if event == "tool":
        return missed + attribution.after_call(session, call, transcript or "")
    if event != "compact" and transcript is not None:
        attribution.between_turns(session, transcript, is_start=event == "start")
    return missed


def _broken_by(session: SessionState, edits: list[attribution.Edits]) -> str:
    """Return a paragraph for each work tree in which these edits have broken a check."""
    return "".join(
        work_trees.paragraph(session, tree, broken_checks.newly_broken(tree, scan, paths))
        for tree, scan, paths, _ in edits
    )


def _from_here(session: SessionState, text: str) -> str:
    """Return `text` with commands that call the launcher from the current subfolder."""
    if not text or not os.getcwd().startswith(session.top + os.sep):
        return text
    up = os.path.relpath(session.top).replace(os.sep, "/")
    return re.sub(r"(?<![\w/])(?=\.warmstart/run )", f"{up}/", text)


def _has_own_hooks(profile: Profile, top: str) -> bool:
    """Return whether the agent's own settings call this hook."""
    try:
        with open(os.path.join(top, profile.own_hooks), "rb") as file:
            return f"agent-hook {profile.name}".encode() in file.read()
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
    profile = AGENTS[session.agent]
    if not session.claim("briefed") and not profile.waits_for_start:
        return ""  # the first tool call has brought the briefing
    # Do now what would otherwise slow down the first tool call.
    cached_settings(session)
    note_model(session, payload)
    prepare_deliveries(session)
    if profile.events_in_transcript:
        gemini_events.note_transcript_size(session, _transcript_path(payload))
    from warmstart.agents.messages import start_briefing

    return start_briefing(session)


def _on_tool(session: SessionState, call: ToolCall, payload: JsonObject, broken: str) -> str:
    """Return what is due: the briefing, `broken`, the files' decisions, the context warning."""
    transcript = _transcript_path(payload)
    is_unannounced = AGENTS[session.agent].events_in_transcript
    if is_unannounced and gemini_events.has_compacted(session, transcript):
        _on_compact(session, payload)
    briefing, decisions = "", (broken + _deliver(session, call, payload)).strip()
    if session.claim("briefed"):  # no start event came, or none follows this agent's compactions
        from warmstart.agents.messages import start_briefing

        is_first = not session.has("compacted")
        briefing = start_briefing(session, len(decisions.encode()), knows_own_work=is_first)
    warning = "" if _is_planning(payload) else context_warning(session, payload, transcript)
    return "\n\n".join(filter(None, (briefing, decisions, warning)))


def _deliver(session: SessionState, call: ToolCall, payload: JsonObject) -> str:
    """Return the decisions on a call's files, from the logbook of the work tree that has each."""
    text = ""
    for named_tree, part in call.by_work_tree():
        tree = work_trees.visit(session, named_tree)
        if call.effect == "edit":
            guard.note_agreement(tree, part)
        if len(text.encode()) < _FULL_REPLY_BYTES:
            text += work_trees.paragraph(session, tree, deliver(tree, part, payload))
    return text.strip()


def _on_compact(session: SessionState, payload: JsonObject) -> str:
    """Reset the session's state, so that all that it was told comes again."""
    session.forget("briefed", "warned", "traffic")
    session.claim("compacted")
    note_model(session, payload)
    for tree in work_trees.visited(session):
        forget_deliveries(tree)
        broken_checks.forget_told(tree)
    return ""


def _on_stop(session: SessionState, payload: JsonObject) -> str:
    """Return the checks that are still broken, and the reminder to write a handoff if it is due."""
    interrupted = payload.get("status") in ("aborted", "error")
    if interrupted or payload.get("stop_hook_active") or _is_planning(payload):
        return ""
    if _is_waiting(session, payload):
        return ""
    from warmstart.agents.messages import reminder

    preview = payload.get("preview") is True
    broken = (
        work_trees.paragraph(session, tree, broken_checks.still_broken(tree, preview))
        for tree in work_trees.visited(session)
    )
    return "".join((*broken, reminder(session, preview=preview))).strip()


def _is_planning(payload: JsonObject) -> bool:
    """Return whether the agent is in plan mode, where it cannot write a handoff."""
    return payload.get("permission_mode") == "plan"


def _is_waiting(session: SessionState, payload: JsonObject) -> bool:
    """Return whether the turn only pauses for a task in the background.

    A command may be a server that never ends, so it excuses only one turn.
    """
    waits = [
        string_at(task, "type") in _WAKING_TASKS
        or session.claim("task-" + re.sub(r"\W", "", string_at(task, "id")))
        for task in list_at(payload, "background_tasks")
    ]
    return any(waits)


def _on_subagent_event(
    session: SessionState, event: str, call: ToolCall, payload: JsonObject
) -> str:
    """Return the decisions on a call's files, and no more: the parent writes the handoff."""
    if event == "compact" or string_at(payload, "source") == "compact":
        return _on_compact(session, payload)
    return _deliver(session, call, payload) if event == "tool" else ""


_HANDLERS = {"start": _on_start, "compact": _on_compact, "stop": _on_stop}


def _transcript_path(payload: JsonObject) -> str:
    return os.path.expanduser(string_at(payload, "transcript_path"))
