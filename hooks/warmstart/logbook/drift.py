"""How far the code has moved on since the handoff last said something new."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from warmstart.config import CONFIG_PATH
from warmstart.git.changes import Change
from warmstart.git.fingerprint import commit_fingerprint
from warmstart.git.history import LogEntry, log, walk
from warmstart.logbook.branch import Branch, in_order
from warmstart.logbook.exemptions import exemption
from warmstart.logbook.store import Logbook
from warmstart.logbook.substance import changed_in_substance

HORIZON = 72  # commits looked at beyond `max_drift`, so that cost does not grow with history


class Drift(NamedTuple):
    """The code commits since the handoff, newest first."""

    commits: Sequence[LogEntry] = ()
    anchor: LogEntry | None = None  # the commit that last changed a handoff in substance
    path: str | None = None  # that handoff; on a base branch, the one that landed last
    exact: bool = True  # if not, history goes on past what was seen, and there may be more


def measure(logbook: Logbook, branch: Branch, changes: Iterable[Change] = ()) -> Drift:
    """The branch's drift. It is none if the uncommitted `changes` bring the handoff up to date."""
    if path := updated_handoff(logbook, branch, changes):
        return Drift(path=path)
    if not branch.head:
        return Drift()
    if not branch.is_base and not branch.forks:
        return Drift(exact=False)
    revs = [branch.head, *(f"^{base}" for base in branch.bases)]
    since, drift = _since_anchor(logbook, branch, revs)
    if any(len(commit.parents) > 1 for commit in since):  # look inside those merges
        start = drift.anchor.oid if drift.anchor else since[-1].oid
        since = log(logbook.repo, [*revs, f"^{start}"], "--no-merges", f"-{_limit(logbook)}")
    commits = [commit for commit in since if is_code_commit(logbook, commit)]
    return drift._replace(commits=_after_described_code(logbook, branch, commits))


def updated_handoff(logbook: Logbook, branch: Branch, changes: Iterable[Change]) -> str | None:
    """The newest of the branch's handoffs that `changes` change in substance."""
    watched = (logbook.config.paths.progress, *branch.unlanded, *branch.squashed)
    handoffs = [
        change
        for change in changes
        if logbook.kind(change.path) == "handoff"
        and (branch.is_base or change.path in watched or change.status == "D")
    ]
    paths = changed_in_substance(logbook, handoffs)
    return in_order(logbook, paths)[-1] if paths else None


def is_code_commit(logbook: Logbook, commit: LogEntry) -> bool:
    """Whether a commit changes code and is not exempt."""
    changes_code = any(logbook.is_code(change.path) for change in commit.changes)
    return changes_code and not exemption(logbook.config, commit)


def _since_anchor(
    logbook: Logbook, branch: Branch, revs: Sequence[str]
) -> tuple[list[LogEntry], Drift]:
    """On a base, a handoff counts from when it was merged, however long before it was written."""
    order = ("--first-parent", "--diff-merges=first-parent") if branch.is_base else ("--no-merges",)
    since: list[LogEntry] = []
    for commit in walk(logbook.repo, revs, *order, limit=_limit(logbook)):
        if not commit.parents and logbook.repo.is_shallow:
            return since, Drift(exact=False)
        path = updated_handoff(logbook, branch, commit.changes)
        if path or _adopts(commit):
            return since, Drift(anchor=commit, path=path or logbook.config.paths.progress)
        since.append(commit)
    return since, Drift(exact=len(since) < _limit(logbook))


def _after_described_code(
    logbook: Logbook, branch: Branch, commits: list[LogEntry]
) -> list[LogEntry]:
    """An autosquash moves a handoff's update back in history, but not the code it describes."""
    if commits and (code := logbook.handoff(branch.current).marks.get("after")):
        for count, commit in enumerate(commits):
            if commit_fingerprint(logbook.repo, commit.oid, logbook.own_paths) == code:
                return commits[:count]
    return commits


def _adopts(commit: LogEntry) -> bool:
    added = (change.path for change in commit.changes if change.status == "A")
    return not commit.parents or CONFIG_PATH in added


def _limit(logbook: Logbook) -> int:
    return logbook.config.max_drift + HORIZON
