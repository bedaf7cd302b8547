"""Find the sessions that left unsaved work, and choose what may be quoted from their transcripts.

No message is stored. The readers are slow to load and an ordinary briefing needs none, so they are
imported inside functions.
"""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from warmstart.errors import WarmstartError
from warmstart.sessions.journal import time_at
from warmstart.sessions.read_journal import (
    Call,
    HandoffLog,
    HandoffPoint,
    known_sessions,
    read_journal,
)
from warmstart.sessions.unhooked import unhooked_work
from warmstart.sessions.unsaved import Checkout, UnsavedWork
from warmstart.text.sanitize import display_line, without_random_words
from warmstart.transcripts.json_values import string_at
from warmstart.transcripts.session import Message, Session

_MAX_SESSIONS = 3


class UnsavedSession(NamedTuple):
    """Hold a session whose changes are in the work tree, and in none of its handoffs."""

    name: str  # of its journal, if it has one
    agent: str
    active: float  # when it was last seen
    files: Sequence[str]
    transcript: Session | None  # only the part on this branch, with the messages since its handoff
    all_messages: Sequence[Message] = ()
    problem: str = ""  # why the transcript was not read, or not all of it


def unsaved_sessions(checkout: Checkout, everywhere: bool = False) -> list[UnsavedSession]:
    """Return the last few sessions that have unsaved work here, newest first.

    If there is none, `everywhere` searches all agents' folders, as their hooks may not have run.
    """
    log = HandoffLog(checkout.repo)
    journals = (read_journal(session, log) for session in known_sessions(checkout.repo))
    works = islice(filter(None, map(checkout.unsaved_work, journals)), _MAX_SESSIONS)
    found = [_with_transcript(work, checkout.branch.name) for work in works]
    for whole, files, here, new in unhooked_work(checkout, log, everywhere and not found):
        part = whole.part(here)._replace(messages=tuple(new))
        found.append(UnsavedSession("", whole.agent, whole.ended, files, part, whole.messages))
    return sorted(found, key=lambda session: -session.active)[:_MAX_SESSIONS]


def quote(text: str) -> str:
    """Return a transcript's text as one line that is fit to send to another agent's vendor."""
    return display_line(without_random_words(text))


def _with_transcript(work: UnsavedWork, branch: str) -> UnsavedSession:
    from warmstart.transcripts.discovery import read_hooked_session

    journal, state, activity = work.journal, work.journal.session, work.journal.activity
    found = UnsavedSession(state.name, state.agent, time_at(activity, "time"), work.files, None)
    try:
        whole, problem = read_hooked_session(
            state.agent, state.id, string_at(activity, "transcript")
        )
    except WarmstartError as error:
        return found._replace(problem=error.cause)
    branches = {branch, *(move.source for move in work.moves if move.with_messages)}
    places = zip(whole.messages, _branches(whole.messages, journal.calls()), strict=True)
    here = [message for message, said_on in places if said_on in branches]
    handoffs = [point for point in journal.handoffs if point.time < work.since]
    new = [message for message in here if not handoffs or not _precedes(message, handoffs[-1])]
    part = whole.part(here)._replace(messages=tuple(new))
    return found._replace(transcript=part, all_messages=whole.messages, problem=problem)


def _branches(messages: Sequence[Message], calls: Sequence[Call]) -> list[str | None]:
    """Return the branch of each message, or None if that is not known."""
    starts, number = [], 0
    for message in messages:
        while number < len(calls) and not _precedes(message, calls[number]):
            number += 1
        starts.append(number)
    return [
        _branch_of_turn(calls[start:end]) if start < end and not calls[start].is_start
        else _agreed_branch(calls[max(start - 1, 0) : start + 1])
        for start, end in zip(starts, [*starts[1:], len(calls)], strict=False)
    ]  # fmt: skip


def _branch_of_turn(calls: Sequence[Call]) -> str:
    """Return the branch on which a turn first changed code, or else to which its calls led."""
    branch = calls[0].branch
    for call in calls:
        if call.branch != branch and not call.may_switch:  # someone else switched
            break
        branch = call.branch
        if call.edited or call.is_stop:
            break
    return branch


def _agreed_branch(around: Sequence[Call]) -> str | None:
    """Return the branch of a message that no call answered, if the calls around it agree."""
    branches = {call.branch for call in around}
    return branches.pop() if len(branches) == 1 else None


def _precedes(message: Message, point: Call | HandoffPoint) -> bool:
    """Return whether a message was in the transcript at that point. A database has only times."""
    if message.offset is not None:
        return message.offset < point.size
    return message.time is None or message.time < point.time
