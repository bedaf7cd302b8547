"""Read the sessions' journals, and the log of the handoffs that were written in a work tree."""

import contextlib
import os
import time
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from warmstart.git.repo import Repo
from warmstart.sessions.journal import ACTIVITY, CALLS, EDITS, time_at
from warmstart.sessions.session_state import (
    LIFETIME_SECONDS,
    SessionState,
    StateFolder,
    sessions_folder,
)
from warmstart.transcripts.json_values import (
    JsonObject,
    count_at,
    list_at,
    parse_object,
    string_at,
    strings_at,
)

HANDOFF_LOG = "handoffs"


class Edit(NamedTuple):
    """Hold one change to one file. `before` is empty if the file was as committed."""

    time: float
    branch: str
    base: str  # the commit that it starts from
    path: str
    before: str
    after: str
    certain: bool  # an editing tool named the file


class Call(NamedTuple):
    """Hold where a session was at one of its events."""

    time: float
    size: int  # of the transcript
    branch: str
    is_start: bool = False
    is_stop: bool = False
    edited: bool = False
    may_switch: bool = False  # the call itself may have led to this branch


class HandoffPoint(NamedTuple):
    """Hold where a session stood when its work on a branch was handed off."""

    time: float
    size: int  # of the transcript
    branch: str


class Move(NamedTuple):
    """Hold a session's changes that were made on one branch, and carried to another."""

    source: str
    paths: Sequence[str]
    with_messages: bool


class Journal(NamedTuple):
    """Hold what is known of one session in one work tree. Sequences are oldest first."""

    session: SessionState
    edits: Sequence[Edit]  # those that no handoff covers
    handoffs: Sequence[HandoffPoint]
    moves: Sequence[tuple[HandoffPoint, Move]]  # with the handoff at which each was noticed

    @property
    def activity(self) -> JsonObject:
        """Return the time and branch of the session's last call, and its transcript's path."""
        return self.session.common.load(ACTIVITY)

    def calls(self) -> list[Call]:
        """Return the session's events, each on the branch to which its work has since moved."""
        calls = list(map(_parse_call, self.session.common.entries(CALLS)))
        for point, move in self.moves:
            if move.with_messages:
                calls = [
                    call._replace(branch=point.branch)
                    if call.branch == move.source and call.time <= point.time
                    else call
                    for call in calls
                ]
        return calls


class HandoffLog:
    """Read and extend the log of a work tree's handoffs.

    A command cannot tell which session runs it. So its entry names the one that was active last,
    and gives way to a `certain` entry with the same id, from the hook of the session that did.
    """

    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    @cached_property
    def entries(self) -> list[JsonObject]:
        """Return the entries, oldest first."""
        folders = map(StateFolder, self._repo.record_dirs)
        entries = [entry for folder in folders for entry in folder.entries(HANDOFF_LOG)]
        return sorted(entries, key=lambda entry: time_at(entry, "time"))

    def owners(self, entry: JsonObject) -> JsonObject:
        """Return the sessions whose work an entry covers, each with its transcript's size."""
        return {} if self.is_replaced(entry) else parse_object(entry.get("sessions"))

    def is_replaced(self, entry: JsonObject) -> bool:
        """Return whether a certain entry has taken this one's place."""
        return not entry.get("certain") and string_at(entry, "id") in self._certain_ids

    @cached_property
    def _certain_ids(self) -> set[str]:
        return {string_at(entry, "id") for entry in self.entries if entry.get("certain")}

    def append(self, entry: JsonObject) -> None:
        """Add an entry. Start a new file if all that the old one tells of is forgotten."""
        with contextlib.suppress(OSError):
            folder = StateFolder(os.fspath(self._repo.state_dir))
            if self.entries and time_at(self.entries[-1], "time") < time.time() - LIFETIME_SECONDS:
                folder.forget(HANDOFF_LOG)
            folder.append(HANDOFF_LOG, entry)


def known_sessions(repo: Repo) -> list[SessionState]:
    """Return the sessions that this work tree's hooks have seen, the last active first."""
    folder, common = sessions_folder(str(repo.git_dir)), sessions_folder(str(repo.common_dir))
    names = os.listdir(folder) if os.path.isdir(folder) else []
    activities = [StateFolder(os.path.join(common, name)).load(ACTIVITY) for name in names]
    return [
        SessionState(
            string_at(each, "agent"), string_at(each, "id"), str(repo.top), str(repo.git_dir)
        )
        for each in sorted(activities, key=lambda each: -time_at(each, "time"))
        if time_at(each, "time") > time.time() - LIFETIME_SECONDS
    ]


def read_journal(session: SessionState, log: HandoffLog) -> Journal:
    """Return a session's journal, without the edits that one of its handoffs came after."""
    edits, handoffs, moves = read_edits(session), [], []
    for entry in log.entries if edits else ():
        size = count_at(entry, "sessions", session.name)
        point = HandoffPoint(time_at(entry, "time"), size, string_at(entry, "branch"))
        for move in map(_parse_move, list_at(entry, "moves", session.name)):
            moves.append((point, move))
            edits = [_moved(edit, move, point) for edit in edits]
        if session.name in log.owners(entry):
            handoffs.append(point)
            edits = [e for e in edits if e.time > point.time or e.branch != point.branch]
    return Journal(session, edits, handoffs, moves)


def read_edits(session: SessionState) -> list[Edit]:
    """Return every change that was given to a session."""
    return [
        Edit(
            time_at(entry, "time"), string_at(entry, "branch"), string_at(entry, "base"),
            path, versions[0], versions[1], entry.get("certain") is True,
        )
        for entry in session.entries(EDITS)
        for path in parse_object(entry.get("files"))
        if len(versions := strings_at(entry, "files", path)) == 2
    ]  # fmt: skip


def _moved(edit: Edit, move: Move, to: HandoffPoint) -> Edit:
    has_moved = edit.branch == move.source and edit.time <= to.time and edit.path in move.paths
    return edit._replace(branch=to.branch) if has_moved else edit


def _parse_move(move: object) -> Move:
    fields = parse_object(move)
    return Move(
        string_at(move, "source"), strings_at(move, "paths"), bool(fields.get("with_messages"))
    )


def _parse_call(entry: JsonObject) -> Call:
    facts = (entry.get(name) is True for name in Call._field_defaults)
    return Call(time_at(entry, "time"), count_at(entry, "size"), string_at(entry, "branch"), *facts)
