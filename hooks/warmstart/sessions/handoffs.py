"""Record that a handoff was written, and whose work it covers."""

import hashlib
import time
from collections.abc import Sequence

from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import Branch, current_branch_state
from warmstart.logbook.state import WorkState
from warmstart.logbook.statements import handoff_statements, without_decisions
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.sessions.journal import Scan, transcript_size
from warmstart.sessions.read_journal import HandoffLog, Journal, known_sessions, read_journal
from warmstart.sessions.session_state import SessionState
from warmstart.sessions.unsaved import Checkout
from warmstart.transcripts.json_values import string_at


def progress_digest(logbook: Logbook, path: str) -> str:
    """Return a digest of the progress that a handoff reports, or "" if it reports none."""
    said = without_decisions(handoff_statements(logbook, logbook.text(path) or "", path))
    return hashlib.sha1(ascii([path, said]).encode()).hexdigest() if said else ""


def says_something_new(session: SessionState, scan: Scan) -> bool:
    """Return whether a scan found new progress in the branch's handoff, and note what it says."""
    logbook = open_logbook(Repo.find(session.top))
    path = current_branch_state(logbook).current
    if path not in scan.changed:
        return False
    said, digest = session.load("said"), progress_digest(logbook, path)
    session.save("said", said | {path: digest})
    committed = progress_digest(logbook.at(Commit(logbook.repo, scan.base or None)), path)
    was_uncommitted = scan.changed[path][0]
    return digest not in ("", said.get(path) if was_uncommitted else committed)


def record_seen_handoff(session: SessionState, certain: bool) -> None:
    """Give a session the handoff that its hook found, if that is `certain` or it is nobody's."""
    state = WorkState(open_logbook(Repo.find(session.top)))
    log, id = HandoffLog(state.repo), progress_digest(state.logbook, state.branch.current)
    if certain or all(entry.get("id") != id for entry in log.entries):
        _record(Checkout(state), log, id, [session.name], certain)


def record_written_handoff(state: WorkState, path: str, old_digest: str) -> None:
    """Record that a command has written the branch's handoff, if that says something new."""
    id = progress_digest(state.logbook, path)
    if id not in ("", old_digest) and path == state.branch.current:
        _record(Checkout(state), HandoffLog(state.repo), id, None, certain=False)


def record_drafted(state: WorkState, sessions: Sequence[str]) -> None:
    """Record that the work of these sessions, given by name, is now in the handoff."""
    _record(Checkout(state), HandoffLog(state.repo), "", sessions, certain=False)


def _record(
    checkout: Checkout, log: HandoffLog, id: str, owners: Sequence[str] | None, certain: bool
) -> None:
    """Add an entry to the log, for these `owners` or else for the session that was active last.

    It also lists any session's work that has moved to this branch. That work would otherwise seem
    unsaved on the branch where it began, once this one has landed there.
    """
    journals = [read_journal(session, log) for session in known_sessions(checkout.repo)]
    found = filter(None, map(checkout.unsaved_work, journals))
    unsaved = {work.journal.session.name: work for work in found}
    if owners is None:
        here = (j for j in journals if j.session.name in unsaved or _is_on(j, checkout.branch))
        owners = [journal.session.name for journal in here][:1]
    sizes = {
        journal.session.name: transcript_size(string_at(journal.activity, "transcript"))
        for journal in journals
        if journal.session.name in owners
    }
    moves = {
        name: [move._asdict() for move in work.moves]
        for name, work in unsaved.items()
        if work.moves
    }
    entry = {"time": time.time(), "branch": checkout.branch.name, "id": id, "certain": certain}
    log.append({**entry, "sessions": sizes, "moves": moves})


def _is_on(journal: Journal, branch: Branch) -> bool:
    return string_at(journal.activity, "branch") == branch.name
