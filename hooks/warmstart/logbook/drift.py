"""Measure drift: the code commits made since a handoff last said something new.

An edit to a handoff counts only if it changes what the author says, not just how it looks.
Reverts, waived commits and the commits of exempt authors need no handoff.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from warmstart.config import CONFIG_PATH, Config
from warmstart.errors import WarmstartError
from warmstart.git.fingerprint import commit_fingerprint
from warmstart.git.history import (
    FIRST_PARENT_ARGS,
    Change,
    LogEntry,
    iter_log,
    prefetch_log,
    read_log,
)
from warmstart.git.repo import Repo
from warmstart.logbook.authors import matches_author
from warmstart.logbook.branch import Branch, sort_handoffs
from warmstart.logbook.statements import handoff_statements, without_decisions
from warmstart.logbook.store import Logbook
from warmstart.logbook.waivers import waiver_reason
from warmstart.text.lines import decode_file

_MAX_REWRITES = 10  # commits that only reformat a handoff, read to find the one that wrote it
_EXTRA_COMMITS = 72  # read beyond `max_drift`; the limit keeps the cost from growing with history


class Drift(NamedTuple):
    """Hold the code commits since the handoff, newest first."""

    commits: Sequence[LogEntry] = ()
    last_update: LogEntry | None = None  # the commit that last changed what a handoff says
    path: str | None = None  # that handoff; on a base branch, the one that landed last
    exact: bool = True  # false if history goes on past what was read, so there may be more


def measure_drift(logbook: Logbook, branch: Branch, changes: Iterable[Change] = ()) -> Drift:
    """Return the branch's drift. There is none if the uncommitted `changes` update the handoff."""
    changes = list(changes)
    if path := _handoff_ending_drift(logbook, branch, changes):
        return Drift(path=path)
    if not branch.head or adds_config(changes):
        return Drift()
    if not branch.is_base and not branch.merge_bases:
        return Drift(exact=False)
    revs = _own_commit_range(branch)
    commits_since, drift = _commits_since_update(logbook, branch, revs)
    if any(len(commit.parents) > 1 for commit in commits_since):  # look inside those merges
        start = drift.last_update.oid if drift.last_update else commits_since[-1].oid
        commits_since = read_log(
            logbook.repo, [*revs, f"^{start}"], "--no-merges", f"-{_commit_limit(logbook)}"
        )
        drift = drift._replace(exact=drift.exact and len(commits_since) < _commit_limit(logbook))
    commits = code_commits(logbook, commits_since)
    return drift._replace(commits=_after_described_code(logbook, branch, commits))


def skip_decisions(logbook: Logbook, branch: Branch, drift: Drift) -> Drift:
    """Return `drift`, extended back past the updates that changed only a handoff's decisions."""
    for _ in range(_MAX_REWRITES):
        if not (update := drift.last_update) or not _changes_only_decisions(logbook, update):
            break
        earlier = measure_drift(logbook, branch._replace(head=update.parents[0]))
        own = [update] if is_code_commit(logbook, update) else []
        drift = earlier._replace(commits=[*drift.commits, *own, *earlier.commits])
    return drift


def prefetch_drift(logbook: Logbook, branch: Branch) -> None:
    """Start reading the commits that `measure_drift` is likely to need."""
    if branch.head and (branch.is_base or branch.merge_bases):
        prefetch_log(logbook.repo, _own_commit_range(branch), *_log_options(branch))


def last_written(logbook: Logbook, drift: Drift) -> int | None:
    """Return when the handoff's words were written, and not adopted, merged, moved or formatted."""
    repo, update, path = logbook.repo, drift.last_update, drift.path
    if not update or not path:
        return None

    key = f"{update.oid} {path}"
    return int(
        repo.cache.get_or_compute("written", key, lambda: _time_written(logbook, update, path))
    )


def updated_handoff(logbook: Logbook, branch: Branch, changes: Iterable[Change]) -> str | None:
    """Return the newest of the branch's handoffs that says something else after `changes`."""
    watched = (logbook.config.paths.progress, *branch.unlanded, *branch.squashed)
    handoffs = [
        change
        for change in changes
        if logbook.kind(change.path) == "handoff"
        and (branch.is_base or change.path in watched or change.status == "D")
    ]
    paths = _changed_in_substance(logbook, handoffs)
    return sort_handoffs(logbook, paths)[-1] if paths else None


def code_commits(logbook: Logbook, commits: Iterable[LogEntry]) -> list[LogEntry]:
    """Return the commits that date a handoff or the notes. Adopting warmstart does not."""
    return [c for c in commits if is_code_commit(logbook, c) and not adds_config(c.changes)]


def adds_config(changes: Iterable[Change]) -> bool:
    """Return whether `changes` are those that adopt warmstart."""
    return any(change.status == "A" and change.path == CONFIG_PATH for change in changes)


def is_code_commit(logbook: Logbook, commit: LogEntry) -> bool:
    """Return whether a commit changes code and is not exempt."""
    changes_code = any(logbook.is_code(change.path) for change in commit.changes)
    return changes_code and not commit_exemption(logbook.config, commit)


def is_revert(commit: LogEntry) -> bool:
    """Return whether a commit comes from `git revert`, or from a host's revert button."""
    if commit.message.startswith(('Revert "', 'Reapply "')):
        return True
    before, *after = re.split(r"\n(?:This reverts commit |Reverts: [0-9a-f]{40})", commit.message)
    # A squash may list a revert among its commits.
    return bool(after) and 'Revert "' not in before


def commits_revert(repo: Repo) -> bool:
    """Return whether the commit that git is preparing is a revert, or the squash of one."""
    squashed = repo.git_dir / "SQUASH_MSG"
    is_squash = squashed.exists() and b"This reverts commit " in squashed.read_bytes()
    return is_squash or bool(repo.resolve("REVERT_HEAD"))


def commit_exemption(config: Config, commit: LogEntry) -> str | None:
    """Return why a commit needs no handoff, if so, worded to follow "the code comes from"."""
    if matches_author(config.exempt.authors, commit.author, commit.email):
        return f"the exempt author {commit.author}"
    if is_revert(commit):
        return "a revert"
    return "a waived commit" if waiver_reason(commit.message) else None


def _handoff_ending_drift(
    logbook: Logbook, branch: Branch, changes: Iterable[Change]
) -> str | None:
    """Return the updated handoff from which drift counts anew, if `changes` have one.

    One that lands with only decisions or items says nothing about the code on the base.
    """
    if branch.is_base:
        changes = [change for change in changes if not _leaves_only_records(logbook, change)]
    return updated_handoff(logbook, branch, changes)


def _leaves_only_records(logbook: Logbook, change: Change) -> bool:
    """Return whether a branch's handoff describes no work after a change."""
    path, config = change.path, logbook.config
    if change.status == "D" or path == config.paths.progress or logbook.kind(path) != "handoff":
        return False
    _, data = _contents(logbook, change)

    def compute() -> bool:
        from warmstart.logbook.ending import describes_work  # needed only on a cache miss

        try:
            return not describes_work(logbook.parse(decode_file(data, path), path))
        except WarmstartError:  # an unreadable version says nothing
            return True

    return bool(logbook.repo.cache.get_or_compute(f"records {config.field_names}", data, compute))


def _time_written(logbook: Logbook, update: LogEntry, path: str) -> int:
    """Go back from `update` to the commit that added a handoff or changed what it says.

    `git log --follow` would compare every file of the repository to find where a new one came from.
    """
    repo, rev = logbook.repo, update.oid
    options = ("-1", "--no-merges", "--no-renames", "--diff-filter=AM", "--format=%H")
    for _ in range(_MAX_REWRITES):
        if not (oid := repo.git("log", *options, rev, "--", path)):
            break
        (commit,) = read_log(repo, [oid], "-1", "-M100%")
        edits = [c for c in commit.changes if c.path == path and c.status in ("M", "R")]
        if not edits or _changed_in_substance(logbook, edits):
            return commit.time
        rev, path = commit.parents[0], edits[0].old_path
    return update.time


def _changes_only_decisions(logbook: Logbook, commit: LogEntry) -> bool:
    def compare() -> bool:
        handoffs = (change for change in commit.changes if logbook.kind(change.path) == "handoff")
        versions = (_before_and_after(logbook, change) for change in handoffs)
        changed = [text for before, after in versions for text in before ^ after]
        return bool(changed) and not without_decisions(changed)

    cache = logbook.repo.cache
    return not _adds_logbook(commit) and bool(cache.get_or_compute("decides", commit.oid, compare))


def _changed_in_substance(logbook: Logbook, changes: Iterable[Change]) -> list[str]:
    """Return the paths of the changed handoffs that now say something else; a move does not."""
    versions = [(change, *_before_and_after(logbook, change)) for change in changes]
    moved = [before for change, before, _ in versions if change.status == "D"]
    return [
        change.path
        for change, before, after in versions
        if after and after != before and after not in moved
    ]


def _before_and_after(logbook: Logbook, change: Change) -> tuple[frozenset[str], frozenset[str]]:
    """Return the statements of a handoff before and after a change."""

    def statements(data: bytes) -> frozenset[str]:
        try:
            return handoff_statements(logbook, decode_file(data, change.path), change.path)
        except WarmstartError:  # an unreadable version in history must not block later commits
            return frozenset()

    before, after = _contents(logbook, change)
    return statements(before), statements(after)


def _contents(logbook: Logbook, change: Change) -> tuple[bytes, bytes]:
    """Return a file's bytes before and after a change."""
    repo = logbook.repo
    if change.mode:
        return repo.read_data(change.old_oid), repo.read_data(change.oid)
    unhashed = logbook.snapshot.read(change.path) or b""
    return repo.read_data(f"HEAD:{change.path}"), unhashed


def _commits_since_update(
    logbook: Logbook, branch: Branch, revs: Sequence[str]
) -> tuple[list[LogEntry], Drift]:
    """Return the commits after the handoff's last update, and a `Drift` that locates the update."""
    commits_since: list[LogEntry] = []
    for commit in iter_log(logbook.repo, revs, *_log_options(branch), limit=_commit_limit(logbook)):
        if not commit.parents and logbook.repo.is_shallow:
            return commits_since, Drift(exact=False)
        if path := _handoff_ending_drift(logbook, branch, commit.changes):
            return commits_since, Drift(last_update=commit, path=path)
        if _adds_logbook(commit):
            return commits_since, Drift(last_update=commit, path=logbook.config.paths.progress)
        commits_since.append(commit)
    return commits_since, Drift(exact=len(commits_since) < _commit_limit(logbook))


def _own_commit_range(branch: Branch) -> list[str]:
    return [str(branch.head), *(f"^{base}" for base in branch.bases)]


def _log_options(branch: Branch) -> tuple[str, ...]:
    """Return the `git log` options. On a base branch, a handoff counts from when it was merged."""
    return FIRST_PARENT_ARGS if branch.is_base else ("--no-merges",)


def _after_described_code(
    logbook: Logbook, branch: Branch, commits: list[LogEntry]
) -> list[LogEntry]:
    """Return the commits newer than the code that the handoff says it describes.

    An autosquash moves a handoff's update back in history, but not that code.
    """
    if commits and (described := logbook.handoff(branch.current).metadata.get("after")):
        for count, commit in enumerate(commits):
            if commit_fingerprint(logbook.repo, commit.oid, logbook.own_paths) == described:
                return commits[:count]
    return commits


def _adds_logbook(commit: LogEntry) -> bool:
    return not commit.parents or adds_config(commit.changes)


def _commit_limit(logbook: Logbook) -> int:
    return logbook.config.max_drift + _EXTRA_COMMITS
