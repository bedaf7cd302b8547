"""Draft a handoff from a file, whichever tool wrote it."""

from pathlib import Path

from warmstart.actions.drafts.cleaning import Roots, clean
from warmstart.actions.drafts.draft import Draft
from warmstart.actions.drafts.sessions import from_session
from warmstart.actions.drafts.summaries import from_summary
from warmstart.actions.drafts.trimming import trim
from warmstart.config import Budgets
from warmstart.errors import WarmstartError
from warmstart.logbook.inline import as_code
from warmstart.text.encoding import decode
from warmstart.transcripts.discovery import Folders
from warmstart.transcripts.formats import UnknownFormat, read_sessions
from warmstart.transcripts.session import Session

LARGEST_SUMMARY = 1 << 19
DEFAULT_BUDGET = Budgets().handoff


def draft_from(path: Path, top: Path, budget: int = DEFAULT_BUDGET) -> Draft:
    """A clean draft for the repository at `top`, which leaves a handoff within `budget` tokens."""
    try:
        session = _session(path, top)
    except UnknownFormat as unknown:
        draft = clean(_summary(path, unknown), Roots(top))
    else:
        draft = clean(from_session(session), Roots(top, session.folder))
    if draft == Draft(source=draft.source):
        raise WarmstartError(
            f"{path} holds nothing that a handoff could be drafted from",
            "name another file, or write the handoff with --objective, --done and --next",
        )
    return trim(_fill_in(draft), budget)


def _session(path: Path, top: Path) -> Session:
    """A database holds many: take the last that ran here."""
    sessions = read_sessions(path, Folders([top]).holds)
    if not sessions and len(sessions := read_sessions(path)) != 1:
        raise WarmstartError(
            f"{path} holds no session that ran in {top}",
            "run this in the work tree in which the agent ran",
        )
    return max(
        sessions, key=lambda each: (bool(each.prompt), not each.inherited, each.started or 0)
    )


def _summary(path: Path, unknown: UnknownFormat) -> Draft:
    if path.suffix in (".jsonl", ".db") or path.stat().st_size > LARGEST_SUMMARY:
        raise unknown
    draft = from_summary(decode(path.read_bytes(), str(path)))
    if not draft.source:
        raise WarmstartError(
            f"{path} is JSON, but no transcript or summary in a known format",
            f"{unknown.fix}; or a summary as text",
        )
    return draft


def _fill_in(draft: Draft) -> Draft:
    """Say in one field what the source shows only in another."""
    changed = ", ".join(map(as_code, draft.files[:3])) + (" and more" if draft.files[3:] else "")
    return draft._replace(
        done=draft.done or ((f"Changed {changed}",) if changed else ()),
        next=draft.next or tuple(f"Take up: {item}" for item in draft.pending[:1]),
    )
