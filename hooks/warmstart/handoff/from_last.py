"""Take unsaved sessions' work into the handoff, for `handoff --from last`."""

from collections.abc import Iterator, Sequence

from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.handoff.write import HandoffChanges, draft_to_fit, write_handoff
from warmstart.logbook.editor import HandoffResult
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import open_logbook
from warmstart.sessions.handoffs import record_drafted
from warmstart.sessions.quotes import UnsavedSession, quote, unsaved_sessions
from warmstart.sessions.unsaved import Checkout
from warmstart.text.sanitize import display_line
from warmstart.transcripts.drafts.draft import Draft


def draft_from_last(repo: Repo) -> tuple[Draft, list[UnsavedSession]]:
    """Return a draft from the sessions that left unsaved work here, and those sessions."""
    state = WorkState(open_logbook(repo))
    sessions = unsaved_sessions(Checkout(state), everywhere=True)
    if not sessions:
        raise WarmstartError(
            "no session is known to have changed this work tree's code after its last handoff",
            "give --from a transcript's path, or write the handoff with --done and --next",
        )
    parts = [s.transcript._replace(changed=tuple(s.files)) for s in sessions if s.transcript]
    if not parts:
        return Draft(source=f"the journal of a session of {sessions[0].agent}"), sessions
    said = (message.text for session in sessions for message in session.all_messages)
    return draft_to_fit(state, parts, said), sessions


def write_from_last(
    repo: Repo, changes: HandoffChanges, sessions: Sequence[UnsavedSession]
) -> HandoffResult:
    """Write the handoff with its draft, and count the sessions' work as handed off."""
    result = write_handoff(repo, changes)
    record_drafted(WorkState(open_logbook(repo)), [session.name for session in sessions])
    return result._replace(notes=(*result.notes, *message_notes(sessions)))


def message_notes(sessions: Sequence[UnsavedSession]) -> Iterator[str]:
    """Yield the user's messages for the terminal, so that the agent can record their rulings."""
    for session in sessions:
        if session.problem:
            yield f"The session's transcript: {display_line(session.problem)}"
    transcripts = filter(None, (session.transcript for session in reversed(sessions)))
    if messages := [message for transcript in transcripts for message in transcript.messages]:
        yield (
            "The user said this, oldest first. These messages were not copied to the handoff. "
            "Record any ruling among them with `decide`, in your own words:"
        )
        yield from (f"- {quote(message.text)}" for message in messages)
