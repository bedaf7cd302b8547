"""`warmstart agent-hook AGENT EVENT`: one JSON object in, one out, and exit 0 whatever happens.

The after-tool event comes on every tool call. Its usual path, through this module and those that
it imports at the top, runs no git and loads little beyond `json`: not even `typing` or `pathlib`.
"""

import json
import os
import sys

from warmstart.agents import context, dialects
from warmstart.agents.session import Session, find_session
from warmstart.errors import WarmstartError
from warmstart.transcripts.values import Record, parse, string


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


def _read_payload() -> Record:
    return {} if sys.stdin is None or sys.stdin.isatty() else parse(sys.stdin.buffer.read())


def _answer(argv: list[str], payload: Record) -> Record:
    if len(argv) != 2 or argv[0] not in dialects.AGENTS or argv[1] not in HANDLERS:
        raise WarmstartError(
            f"agent-hook takes one of {', '.join(dialects.AGENTS)} and one of "
            f"{', '.join(HANDLERS)}",
            ".warmstart/run update",
        )
    wired, event = argv
    # Cursor runs Claude Code's hooks as well as its own.
    agent = "cursor" if "cursor_version" in payload else wired
    if payload.get("agent_id") or not (session := find_session(agent, payload)):
        return {}  # a subagent answers to its parent, who writes the handoff
    if agent != wired and dialects.cursor_is_wired(session.top):
        return {}
    if event != "start" and not session.id:
        return {}
    text = HANDLERS[event](session, payload)
    return dialects.reply(agent, event, text) if text else {}


def _start(session: Session, payload: Record) -> str:
    source = string(payload, "source")
    if source in ("compact", "clear"):
        _compact(session, payload)
    # Cursor does not wait for this hook, so the first tool call may have brought the briefing.
    if not session.claim("briefed") and session.agent == "cursor":
        return ""
    context.prepare(session, payload)
    from warmstart.agents.opening import open_session

    return open_session(session, anew=source != "compact")


def _tool(session: Session, payload: Record) -> str:
    if session.agent == "gemini" and context.was_compressed(session, payload):
        _compact(session, payload)
    briefing = ""
    if session.claim("briefed"):  # no start event came, or none follows this agent's compactions
        from warmstart.agents.opening import open_session

        briefing = open_session(session, anew=False)
    return "\n\n".join(filter(None, (briefing, context.warning(session, payload))))


def _compact(session: Session, payload: Record) -> str:
    session.forget("briefed", "warned", "traffic")
    return ""


def _stop(session: Session, payload: Record) -> str:
    interrupted = payload.get("status") in ("aborted", "error")
    if interrupted or payload.get("stop_hook_active") or session.has("reminded"):
        return ""
    from warmstart.agents.reminder import reminder

    text = reminder(session)
    return text if text and session.claim("reminded") else ""


HANDLERS = {"start": _start, "tool": _tool, "compact": _compact, "stop": _stop}


def _complain(error: BaseException) -> None:
    import contextlib
    import traceback

    from warmstart.doorway import explain
    from warmstart.text.terminal import printable

    with contextlib.suppress(OSError):
        if os.environ.get("WARMSTART_DEBUG"):
            traceback.print_exception(error)
        elif isinstance(error, Exception):
            print(f"warmstart: {printable(str(explain(error)))}", file=sys.stderr)
