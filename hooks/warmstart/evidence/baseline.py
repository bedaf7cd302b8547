"""Work out which code an agent's session has changed that the handoff does not describe.

A baseline records the work tree when the session starts, so that earlier changes do not count.
"""

import itertools
import os
import stat
import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from warmstart.digest import hexdigest
from warmstart.evidence.records import known_litter, load_records
from warmstart.evidence.trailers import parse_reported_run
from warmstart.evidence.verdict import work_tree_verdict
from warmstart.git.history import Change, changes_between, read_log, uncommitted_changes
from warmstart.git.repo import Repo
from warmstart.logbook.branch import Branch
from warmstart.logbook.drift import (
    Drift,
    is_code_commit,
    last_written,
    measure_drift,
    skip_decisions,
)
from warmstart.logbook.statements import handoff_statements, without_decisions
from warmstart.logbook.store import Logbook

MAX_HASHED_FILES, MAX_HASHED_BYTES = 500, 1 << 20  # beyond either, compare size and mtime instead
REFLOG_ENTRIES = 200
# The reflog actions that are the session's own work, unlike a pull, a checkout or a rebase.
COMMIT_ACTIONS = ("commit:", "commit (amend):", "cherry-pick:")

Baseline = dict[str, Any]


class SessionChanges:
    """Compare the work tree with baselines, reading each fact from git once."""

    def __init__(
        self,
        logbook: Logbook,
        branch: Branch,
        uncommitted: Sequence[Change] | None = None,
        drift: Drift | None = None,
    ) -> None:
        """Take the uncommitted changes, and the drift of HEAD, if the caller knows them."""
        self._logbook, self._repo, self._branch = logbook, logbook.repo, branch
        self._known_changes, self._known_drift = uncommitted, drift

    def baseline(self) -> Baseline:
        """Return the uncommitted changes, the last commit and the handoff's text, as of now."""
        by_content = len(self._uncommitted_code) <= MAX_HASHED_FILES
        stamps = {p: _file_stamp(self._repo, p, by_content) for p in self._uncommitted_code}
        return {"dirty": stamps, "reflog": self._reflog[:1], "said": self.statements}

    def unsaved(self, baseline: Baseline) -> list[str]:
        """Return the code files that changed since `baseline`, unless the handoff covers them."""
        in_drift = {change.path for commit in self.drift.commits for change in commit.changes}
        committed = in_drift & self._committed_code(baseline) if in_drift else set()
        changed = self._changed_since(baseline, self._uncommitted_code | committed)
        is_described = changed and self.rewritten(baseline) and self._covers(changed)
        return [] if is_described else changed

    def unsaved_commits(self, baseline: Baseline) -> list[str]:
        """Return the `unsaved` files that were changed and committed after the handoff."""
        commits = (c for c in self.drift.commits if c.time >= int(self.handoff_time))
        committed = {change.path for commit in commits for change in commit.changes}
        return [p for p in self.unsaved(baseline) if p in committed and not self._covers([p])]

    def rewritten(self, baseline: Baseline) -> bool:
        """Return whether the handoff says something else than it did at `baseline`."""
        return bool(self.statements) and self.statements != baseline.get("said")

    def changed_by(self, paths: Sequence[str], end: float) -> list[str]:
        """Return the `paths` that were last changed by `end`. A checkout is no change."""
        repo, commits = self._repo, reversed(self.drift.commits)
        committed = {change.path: commit.time for commit in commits for change in commit.changes}

        def changed_at(path: str) -> float:
            written = modified_at(repo, path) or modified_at(repo, os.path.dirname(path))
            is_committed = path in committed and path not in self._uncommitted
            return min(written, committed[path]) if is_committed else written

        return [path for path in paths if changed_at(path) <= end]

    def switched_since(self, start: float) -> bool:
        """Return whether another commit has been checked out since `start`."""
        return any(
            "} checkout: " in entry and entry.split()[0] != earlier.split()[0]
            for entry, earlier in itertools.pairwise(self._reflog)
            if _reflog_time(entry) >= int(start)
        )

    @cached_property
    def statements(self) -> list[str]:
        """Return the handoff's statements without its decisions, which report no progress."""
        path = self._branch.current
        text = self._logbook.text(path) or ""
        return without_decisions(handoff_statements(self._logbook, text, path))

    @cached_property
    def handoff_time(self) -> float:
        """Return when the handoff was written. Its commit counts, as a checkout resets mtimes."""
        path = self._branch.current
        committed = None if path in self._uncommitted else last_written(self._logbook, self.drift)
        written = modified_at(self._repo, path)
        if committed and written > committed + 1 and (update := self.drift.last_update):
            # An amended commit keeps its first date.
            amended = (e for e in self._reflog if e.startswith(update.oid) and "(amend):" in e)
            committed = max([committed, *map(_reflog_time, amended)])
        return min(written, committed + 1 if committed else time.time())

    @cached_property
    def drift(self) -> Drift:
        """Return the drift of HEAD since the handoff last reported progress."""
        drift = self._known_drift or measure_drift(self._logbook, self._branch)
        return skip_decisions(self._logbook, self._branch, drift)

    @cached_property
    def _uncommitted(self) -> set[str]:
        known = self._known_changes
        return {c.path for c in (uncommitted_changes(self._repo) if known is None else known)}

    @cached_property
    def _uncommitted_code(self) -> set[str]:
        """Return the code files with uncommitted changes, without those that test runs leave."""
        paths = set(filter(self._logbook.is_code, self._uncommitted))
        return paths - known_litter(self._repo.top, load_records(self._repo))

    @cached_property
    def _reflog(self) -> list[str]:
        """Return the newest entries of HEAD's reflog, each as `oid selector action`."""
        options = ("--walk-reflogs", "--date=unix", "--format=%H %gd %gs", f"-{REFLOG_ENTRIES}")
        output = self._repo.try_git("log", *options, "-z", "HEAD", "--") or ""
        return list(filter(None, output.split("\0")))

    def _committed_code(self, baseline: Baseline) -> set[str]:
        """Return the code files changed by commits made in this work tree since the baseline."""
        repo, before = self._repo, baseline.get("reflog", [])
        since = itertools.takewhile(lambda entry: entry not in before, self._reflog)
        entries = (entry.split(" ", 2) for entry in since)
        oids = [oid for oid, _, action in entries if action.startswith(COMMIT_ACTIONS)]
        if not oids or not repo.head:
            return set()
        commits = (c for c in read_log(repo, oids, "--no-walk") if is_code_commit(self._logbook, c))
        touched = {change.path for commit in commits for change in commit.changes}
        # An amended commit also lists what it changed before the session.
        net_changes = changes_between(repo, before[0].split()[0] if before else None, repo.head)
        return set(filter(self._logbook.is_code, touched & {c.path for c in net_changes}))

    def _changed_since(self, baseline: Baseline, paths: set[str]) -> list[str]:
        """Return `paths`, without those that are still as they were at the baseline."""
        return sorted(
            path
            for path in paths
            if not (stamp := baseline.get("dirty", {}).get(path))
            or stamp != _file_stamp(self._repo, path, by_content=stamp.startswith("content"))
        )

    def _covers(self, paths: list[str]) -> bool:
        """Return whether the handoff is newer than `paths`, or cites a test of this very code."""
        handoff = self._branch.current
        times = [modified_at(self._repo, path) for path in paths]
        is_newer = self.handoff_time >= max(times)
        # A deletion has no time. It came after the handoff if that was committed without it.
        if is_newer and (all(times) or handoff in self._uncommitted):
            return True
        # A stash, a hook runner's too, moves a file's time and leaves its content as it was.
        summaries = map(parse_reported_run, self._logbook.handoff(handoff).texts("verification"))
        if not (summary := next(filter(None, summaries), None)):
            return False
        verdict = work_tree_verdict(self._logbook)
        return verdict.state != "stale" and summary.covers(verdict.code)


def modified_at(repo: Repo, path: str | os.PathLike[str]) -> float:
    """Return when a file was last written, or 0 if there is none."""
    return os.lstat(repo.top / path).st_mtime if os.path.lexists(repo.top / path) else 0


def _reflog_time(entry: str) -> int:
    return int(entry.split()[1].strip("HEAD@{}"))


def _file_stamp(repo: Repo, path: str, by_content: bool) -> str:
    """Return a string that changes when the file does: a hash, or its mtime and size."""
    try:
        status = os.lstat(repo.top / path)
        if by_content and stat.S_ISREG(status.st_mode) and status.st_size <= MAX_HASHED_BYTES:
            return f"content {hexdigest((repo.top / path).read_bytes())}"
    except OSError:
        return "absent"
    if stat.S_ISDIR(status.st_mode):  # a nested repository, whose mtime means nothing
        return "folder"
    return f"time {status.st_mtime_ns} {status.st_size}"
