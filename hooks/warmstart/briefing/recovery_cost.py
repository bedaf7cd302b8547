"""Recovery cost: what a session spends before its first edit, before and after adoption."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from warmstart.config import CONFIG_PATH
from warmstart.git.repo import Repo
from warmstart.transcripts.discovery import Folders, find_sessions
from warmstart.transcripts.formats import read_sessions
from warmstart.transcripts.session import FirstEdit, Session

FEWEST_SESSIONS = 3  # on each side; below that, one odd session decides the median


class Medians(NamedTuple):
    """Over the sessions on one side of adoption that made an edit."""

    sessions: int
    tokens: float | None
    calls: float | None
    seconds: float | None


class Comparison(NamedTuple):
    """The sessions that started before the logbook was committed, and those since."""

    adopted: float
    before: Medians
    after: Medians

    @property
    def is_enough(self) -> bool:
        """Whether both sides have enough sessions for a median to mean something."""
        return min(self.before.sessions, self.after.sessions) >= FEWEST_SESSIONS


class Costs(NamedTuple):
    """What `warmstart cost` reports."""

    sessions: list[tuple[Path, Session]]
    comparison: Comparison | None = None
    notes: tuple[str, ...] = ()


def of_transcripts(paths: Iterable[Path], agent: str | None = None) -> Costs:
    """The sessions in these files, wherever they ran."""
    return Costs(_by(agent, ((path, each) for path in paths for each in read_sessions(path))))


def of_repository(repo: Repo, agent: str | None = None) -> Costs:
    """The sessions on this machine that ran in any of the repository's work trees."""
    found = find_sessions(_folders(repo))
    sessions = _by(agent, found.sessions)
    notes = tuple(f"Skipped: {cause}" for cause in found.unread)
    adopted = _adoption(repo)
    if isinstance(adopted, str):
        return Costs(sessions, None, (*notes, f"No comparison: {adopted}."))
    return Costs(sessions, compare([session for _, session in sessions], adopted), notes)


def compare(sessions: Sequence[Session], adopted: float) -> Comparison:
    """A session that made no edit, or has no date, is on neither side."""
    edits = [
        (each.started, each.first_edit) for each in sessions if each.started and each.first_edit
    ]
    before = _medians([edit for started, edit in edits if started < adopted])
    after = _medians([edit for started, edit in edits if started >= adopted])
    return Comparison(adopted, before, after)


def _medians(edits: Sequence[FirstEdit]) -> Medians:
    def middle(values: Iterable[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return median(known) if len(known) >= FEWEST_SESSIONS else None

    return Medians(
        len(edits),
        middle(edit.tokens for edit in edits),
        middle(edit.calls for edit in edits),
        middle(edit.seconds for edit in edits),
    )


def _by(agent: str | None, sessions: Iterable[tuple[Path, Session]]) -> list[tuple[Path, Session]]:
    return [(path, session) for path, session in sessions if agent in (None, session.agent)]


def _folders(repo: Repo) -> Folders:
    inside = repo.paths("ls-tree", "-r", "-d", "-z", "--name-only", repo.head) if repo.head else []
    return Folders({repo.top, *map(Path, repo.work_trees())}, inside)


def _adoption(repo: Repo) -> float | str:
    """When the config was first added, by its author date, which a rebase keeps; or why not."""
    log = repo.ask("log", "--diff-filter=A", "--format=%at %P", "HEAD", "--", CONFIG_PATH)
    if not log:
        return f"no commit has added {CONFIG_PATH} yet"
    date, *parents = log.split("\n")[-1].split()
    if repo.is_shallow and not parents:
        return "this clone is too shallow to date the adoption. Run: git fetch --unshallow"
    return float(date)
