"""Find unsaved work of agents whose hooks do not run, from what their own transcripts record.

Such a session has no journal. Its transcript says which files its editing tools changed and when,
and git says which branch was checked out at the time.
"""

import os
import time
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from warmstart.logbook.drift import skip_decisions
from warmstart.sessions.journal import ACTIVITY, time_at
from warmstart.sessions.read_journal import HandoffLog, known_sessions
from warmstart.sessions.session_state import LIFETIME_SECONDS
from warmstart.sessions.unsaved import Checkout
from warmstart.transcripts.folders import hookless_transcripts
from warmstart.transcripts.json_values import string_at

if TYPE_CHECKING:
    from warmstart.transcripts.session import Message, Session

_MAX_REFLOG_ENTRIES = 500
_CHECKOUT = "checkout: moving from "

# A transcript, the files that it left unsaved, its messages on this branch, and the new ones.
UnhookedWork = tuple["Session", list[str], list["Message"], list["Message"]]


def unhooked_work(checkout: Checkout, log: HandoffLog, everywhere: bool) -> Iterator[UnhookedWork]:
    """Yield the unsaved work of agents that can have no hooks; with `everywhere`, of any agent."""
    paths = [] if everywhere else list(hookless_transcripts())
    if not everywhere and not paths:
        return
    since = _last_handoff_time(checkout, log)
    # A file that has not been written since then has no later record, so it need not be read.
    paths = [path for path in paths if _written_at(path) > since]
    if not everywhere and not paths:
        return
    switches = _Switches(checkout)
    for session in _sessions_without_journal(checkout, paths):
        edits = {
            path: edited
            for path, edited in _edit_times(checkout, session)
            if edited > since and switches.was_here(edited) and _is_in_work(checkout, path, edited)
        }
        if edits:
            here = switches.messages_here(session.messages, list(edits.values()))
            yield session, sorted(edits), here, [m for m in here if (m.time or 0) > since]


def _last_handoff_time(checkout: Checkout, log: HandoffLog) -> float:
    """Return when this branch last got a handoff that no session with hooks has claimed."""
    logbook, branch = checkout.logbook, checkout.branch
    entries = [entry for entry in log.entries if entry.get("branch") == branch.name]
    times = [time_at(e, "time") for e in entries if not e.get("certain") and not log.is_replaced(e)]
    if not entries:
        update = skip_decisions(logbook, branch, checkout.state.committed_drift).last_update
        times = [update.time] if update else []
    return max([time.time() - LIFETIME_SECONDS, *times])


def _written_at(path: Path) -> float:
    files = (str(path), f"{path}-wal")  # a database keeps its latest changes in the second
    return max(map(os.path.getmtime, filter(os.path.exists, files)), default=0)


def _sessions_without_journal(checkout: Checkout, paths: Sequence[Path]) -> list["Session"]:
    from warmstart.transcripts.discovery import RepoFolders, find_sessions  # slow to import

    # An agent that keeps all its sessions in a database names no transcript.
    hooked = {
        string_at(session.common.load(ACTIVITY), "transcript") or session.agent
        for session in known_sessions(checkout.repo)
    }
    stored = find_sessions(RepoFolders([checkout.repo.top]), paths).sessions
    return [session for path, session in stored if hooked.isdisjoint((str(path), session.agent))]


def _edit_times(checkout: Checkout, session: "Session") -> Iterator[tuple[str, float]]:
    """Yield the code files of this work tree that a session edited, each with the last time."""
    top = os.path.join(os.path.realpath(checkout.repo.top), "")
    for name, edited in session.edit_times.items():
        path = os.path.realpath(os.path.join(top, name)) if "\0" not in name else ""
        inside = path.removeprefix(top).replace(os.sep, "/")
        if path.startswith(top) and checkout.logbook.is_code(inside):
            yield inside, edited


def _is_in_work(checkout: Checkout, path: str, edited: float) -> bool:
    return path in checkout.uncommitted or checkout.commit_times.get(path, 0) >= int(edited)


class _Switches:
    """Tell from git's record of checkouts when the work tree was on the current branch."""

    def __init__(self, checkout: Checkout) -> None:
        options = ("--walk-reflogs", "--date=unix", "--format=%H %gd %gs", "-z")
        output = checkout.repo.try_git("log", *options, f"-{_MAX_REFLOG_ENTRIES}", "HEAD", "--")
        entries = [entry.split(" ", 2) for entry in (output or "").split("\0") if entry]
        self._before: list[tuple[int, bool]] = []  # each checkout, and whether it left this branch
        is_here, branch = True, checkout.branch
        for (oid, selector, action), (old_oid, *_) in pairwise(entries):
            if action.startswith(_CHECKOUT):
                source = action.removeprefix(_CHECKOUT).split()[0]
                is_branched_off = is_here and oid == old_oid and not branch.is_base
                is_here = source == branch.name or is_branched_off
                self._before.append((int(selector.strip("HEAD@{}")), is_here))

    def was_here(self, moment: float) -> bool:
        """Return whether this branch, or what it was made from, was checked out at a time."""
        later = [was_here for switched, was_here in self._before if switched > moment]
        return later[-1] if later else True

    def messages_here(
        self, messages: Sequence["Message"], edits: Sequence[float]
    ) -> list["Message"]:
        """Return the messages that were said on this branch, or whose turn made one of `edits`."""
        starts = [message.time or 0 for message in messages]
        return [
            message
            for message, start, end in zip(
                messages, starts, [*starts[1:], time.time()], strict=False
            )
            if self.was_here(start) or any(start <= edited < end for edited in edits)
        ]
