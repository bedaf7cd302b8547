"""Measure what agent sessions spent before their first edit, and compare across adoption."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from warmstart.config import CONFIG_PATH
from warmstart.git.repo import Repo
from warmstart.transcripts.discovery import RepoFolders, StoredSession, find_sessions, read_sessions
from warmstart.transcripts.session import FirstEdit, Session

MIN_SESSIONS = 3  # on each side; below that, one odd session decides the median


class Medians(NamedTuple):
    """Hold the medians over the sessions on one side of adoption that made an edit."""

    sessions: int
    tokens: float | None
    calls: float | None
    seconds: float | None


class BeforeAndAfter(NamedTuple):
    """Hold the medians of the sessions before the logbook was committed, and of those since."""

    adopted: float
    before: Medians
    after: Medians

    @property
    def has_enough_sessions(self) -> bool:
        """Return whether both sides have enough sessions for a median to mean something."""
        return min(self.before.sessions, self.after.sessions) >= MIN_SESSIONS


class RecoveryCosts(NamedTuple):
    """Hold what `warmstart cost` reports: what sessions spent before their first edit."""

    sessions: list[StoredSession]
    comparison: BeforeAndAfter | None = None
    notes: tuple[str, ...] = ()


def transcript_costs(paths: Iterable[Path], agent: str | None = None) -> RecoveryCosts:
    """Measure the sessions in these files, wherever they ran."""
    return RecoveryCosts(
        _filter_by_agent(
            agent,
            (StoredSession(path, session) for path in paths for session in read_sessions(path)),
        )
    )


def repository_costs(repo: Repo, agent: str | None = None) -> RecoveryCosts:
    """Measure the sessions on this machine that ran in any of the repository's work trees."""
    found = find_sessions(_repository_folders(repo))
    sessions = _filter_by_agent(agent, found.sessions)
    notes = tuple(f"Skipped: {cause}" for cause in found.skipped)
    adopted = _adoption_time(repo)
    if isinstance(adopted, str):
        return RecoveryCosts(sessions, None, (*notes, f"No comparison: {adopted}."))
    return RecoveryCosts(sessions, _compare([session for _, session in sessions], adopted), notes)


def _compare(sessions: Sequence[Session], adopted: float) -> BeforeAndAfter:
    """Compare the sessions before and after adoption, without those that lack an edit or a date."""
    edits = [
        (session.started, session.first_edit)
        for session in sessions
        if session.started and session.first_edit
    ]
    before = _medians([edit for started, edit in edits if started < adopted])
    after = _medians([edit for started, edit in edits if started >= adopted])
    return BeforeAndAfter(adopted, before, after)


def _medians(edits: Sequence[FirstEdit]) -> Medians:
    def median_of_known(values: Iterable[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return median(known) if len(known) >= MIN_SESSIONS else None

    return Medians(
        len(edits),
        median_of_known(edit.tokens for edit in edits),
        median_of_known(edit.calls for edit in edits),
        median_of_known(edit.seconds for edit in edits),
    )


def _filter_by_agent(agent: str | None, sessions: Iterable[StoredSession]) -> list[StoredSession]:
    return [stored for stored in sessions if agent in (None, stored.session.agent)]


def _repository_folders(repo: Repo) -> RepoFolders:
    subfolders = (
        repo.git_z("ls-tree", "-r", "-d", "-z", "--name-only", repo.head) if repo.head else []
    )
    return RepoFolders({repo.top, *map(Path, repo.work_trees())}, subfolders)


def _adoption_time(repo: Repo) -> float | str:
    """Return when the config was first added, or a sentence saying why that is unknown.

    The author date is used, because a rebase keeps it.
    """
    log = repo.try_git("log", "--diff-filter=A", "--format=%at %P", "HEAD", "--", CONFIG_PATH)
    if not log:
        return f"no commit has added {CONFIG_PATH} yet"
    date, *parents = log.split("\n")[-1].split()
    if repo.is_shallow and not parents:
        return "this clone is too shallow to date the adoption. Run: git fetch --unshallow"
    return float(date)
