"""Give each change in a work tree to the session whose call made it, or to none.

The after-tool hook runs this, so it imports little: not even `typing`.
"""

import os
import time
from collections import namedtuple

from warmstart.agents.settings import cached_settings
from warmstart.agents.tool_call import ToolCall
from warmstart.sessions.journal import LAST_SCAN, Scan, record_call
from warmstart.sessions.session_state import SessionState
from warmstart.sessions.versions import change_time
from warmstart.transcripts.json_values import strings_at

_WAITING = "waiting"  # the flag of a session whose turn has ended
_BACKGROUND = "background"  # the flag of one whose commands may write between its calls
_CLOCK_SLACK = 1  # seconds; some file systems keep no finer times


class Edits(namedtuple("Edits", "session scan paths has_code")):
    """Hold the files that one call changed in one work tree."""

    __slots__ = ()
    session: SessionState
    scan: Scan
    paths: list[str]
    has_code: bool  # not all of them are the logbook's


def between_turns(session: SessionState, transcript: str, is_start: bool) -> None:
    """Journal a start or the end of a turn. What has changed since the last call is others'."""
    record_call(session, transcript, is_start=is_start, is_stop=not is_start)
    _pass_over(session)
    if not is_start:
        session.claim(_WAITING)


def after_call(session: SessionState, call: ToolCall, transcript: str) -> list[Edits]:
    """Journal a tool call, and return what it changed in each work tree that it names."""
    if starts_turn := session.has(_WAITING):
        session.forget(_WAITING)
    if call.is_background:
        session.common.claim(_BACKGROUND)
    found = []
    if call.effect in ("edit", "any"):
        taken = (_take(tree, part, transcript) for tree, part in call.by_work_tree())
        found = list(filter(None, taken))
    elif call.effect == "test" or starts_turn or not session.has(LAST_SCAN):
        _pass_over(session)  # or the next command would be given what a person did meanwhile
    edited = [edits.session for edits in found if edits.has_code]
    where = edited[0] if edited else session
    may_switch = where is not session or (bool(call.commands) and call.effect == "any")
    record_call(where, transcript, edited=bool(edited), may_switch=may_switch)
    return found


def after_install(session: SessionState, latest: ToolCall) -> list[Edits]:
    """Journal and return the changes to the files that calls named while no hook could run.

    The `latest` call goes with them, since this scan leaves nothing new for the next to find.
    """
    folder = os.path.join(session.git_dir, "warmstart", "missed-calls")
    if not os.path.isdir(folder):
        return []
    from warmstart.agents.missed_calls import take_missed_calls

    missed = take_missed_calls(session, folder)
    calls = (call for _, call in (*missed, (0, latest)) if call.effect in ("edit", "any"))
    named = [path for call in calls for path in (*call.files, *call.removed)]
    if not (missed and named):
        return []
    if not session.has(LAST_SCAN):  # the calls may have committed, so start from before them
        before = f"HEAD@{{{int(min(made for made, _ in missed)) - 1}}}"
        head = session.git("rev-parse", "--quiet", "--verify", before).decode().strip()
        session.save(LAST_SCAN, {"head": head})
    scan = Scan(session)
    own = [path for path in scan.unclaimed() if path in named]
    if code := [path for path in own if path not in _under(session, "logbook", own)]:
        scan.record_edits(code, certain=False)
    return [Edits(session, scan, own, bool(code))] if own else []


def _pass_over(session: SessionState) -> None:
    """Note the work tree as it is, and give none of it to the session."""
    scan = Scan(session)
    if _under(session, "handoffs", list(scan.changed)):
        from warmstart.sessions.handoffs import says_something_new

        says_something_new(session, scan)


def _take(session: SessionState, call: ToolCall, transcript: str) -> Edits | None:
    """Journal and return what a call changed in one work tree, if it changed anything."""
    is_edit, named = call.effect == "edit", [*call.files, *call.removed]
    if is_edit and not named:
        return None
    scan = Scan(session, only=named if is_edit and session.has(LAST_SCAN) else None)
    own = scan.unclaimed()
    if is_edit or scan.is_first:  # with nothing to compare with, only a name ties a file to a call
        own = [path for path in (scan.changed if is_edit else own) if path in named]
    if not is_edit:
        earlier = set(_changed_before_call(session, own, transcript))
        own = [path for path in own if path not in earlier]
    restored = [] if is_edit else scan.restored()  # they stay another's work, but may break a check
    in_logbook = _under(session, "logbook", own)
    if code := [path for path in own if path not in in_logbook]:
        scan.record_edits(code, certain=is_edit)
    if handoffs := _under(session, "handoffs", list(scan.changed)):
        from warmstart.sessions.handoffs import record_seen_handoff, says_something_new

        is_asked_for = any(_says_handoff(text) for text in (call.tool, *call.commands))
        is_own = not set(own).isdisjoint(handoffs) or (scan.is_first and is_asked_for)
        if says_something_new(session, scan) and is_own:
            record_seen_handoff(session, certain=is_edit or is_asked_for)
            scan.claim(handoffs if is_edit or is_asked_for else [])
    paths = list(dict.fromkeys([*own, *restored]))
    return Edits(session, scan, paths, bool(code)) if paths else None


def _changed_before_call(session: SessionState, paths: list[str], transcript: str) -> list[str]:
    """Return those of `paths` that were last written before the agent asked for this call."""
    times = {path: change_time(os.path.join(session.top, path)) for path in paths}
    written = {path: when + _CLOCK_SLACK for path, when in times.items() if when}
    if all(when > time.time() for when in written.values()) or session.common.has(_BACKGROUND):
        return []
    from warmstart.sessions.call_start import call_start

    start = call_start(session, transcript)
    return [path for path, when in written.items() if when < start]


def _says_handoff(text: str) -> bool:
    return "handoff" in text.replace("handoffs", "")


def _under(session: SessionState, setting: str, paths: list[str]) -> list[str]:
    """Return those of `paths` that are at or under one of a setting's paths."""
    folders = tuple(f"{p}/" for p in strings_at(cached_settings(session), setting)) if paths else ()
    return [path for path in paths if f"{path}/".startswith(folders)]
