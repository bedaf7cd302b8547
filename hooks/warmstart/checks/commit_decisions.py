"""Report the decisions that govern a commit's files, and those that the commit breaks."""

import contextlib
import hashlib
import os
from collections.abc import Iterable, Sequence

from warmstart.format.parsed import Decision
from warmstart.git.history import Change, touched_paths
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import target_commit
from warmstart.logbook.decisions import DecisionSet, LocatedDecision, unique_id
from warmstart.logbook.finding import Finding, Report, assign_severities
from warmstart.logbook.state import WorkState
from warmstart.skipped_files import SkippedFiles
from warmstart.text.terminal import plural

_MAX_TITLES = 10


class CommitDecisions:
    """Hold the live decisions on the files that uncommitted `changes` touch.

    Few commits need more than that list, so other modules are imported where they are used.
    """

    def __init__(self, state: WorkState, changes: Sequence[Change]) -> None:
        self._state, self._changes = state, changes
        self._logbook, self._branch = state.logbook, state.branch
        self._head = Commit(state.repo, self._branch.head)
        paths = touched_paths(changes)
        self._current = state.decisions_on(paths)
        self._committed = self._current
        if any(map(state.logbook.owns, paths)):
            with SkippedFiles():  # the change may be the very one that repairs a file
                self._committed = state.at(self._branch.head).decisions_on(paths)

    def check_broken(self) -> Report:
        """Return a finding for each check that the changes newly break, as the gate will see it."""
        if not self._may_break():
            return Report([])
        from warmstart.checks.broken import broken_findings, unchecked_notes
        from warmstart.decisions.judge import Judge
        from warmstart.decisions.proposal import local_proposal

        judge = Judge(local_proposal(self._state))
        findings = broken_findings(judge, judge.newly_broken())
        return Report(assign_severities(self._logbook.config, findings), unchecked_notes(judge))

    def _may_break(self) -> bool:
        """Return whether the judge could find anything new. Asking it reads the whole branch."""
        logbook, paths = self._logbook, touched_paths(self._changes)
        logs, last = filter(logbook.holds_decisions, paths), logbook.at(self._head)
        with SkippedFiles():  # other rules report a file that cannot be read
            if any(_binding(logbook.decisions(p)) != _binding(last.decisions(p)) for p in logs):
                return True
            entries = [*self._current, *self._committed]
            target = target_commit(logbook.repo, self._branch)
            if target and not self._has_logbook_of(target):
                entries += self._state.at(target).decisions_on(paths)
        if not (checked := {decision for decision in _live(entries) if decision.has_checks}):
            return False
        from warmstart.decisions.diff import Diff
        from warmstart.decisions.violations import may_break

        diff = Diff(self._branch.head, logbook, self._changes)
        return any(may_break(each, diff.under(each.applies_to, ())) for each in checked)

    def _has_logbook_of(self, commit: str) -> bool:
        """Return whether a commit's decisions are those of the last commit, by their files' ids."""
        paths, other = self._logbook.config.paths, Commit(self._logbook.repo, commit)
        return all(other.entry(name) == self._head.entry(name) for name in paths.decision_stores)

    def check_renames(self, others: Sequence[Finding]) -> list[Finding]:
        """Return a finding for each decision that loses renamed files, unless `others` has one."""
        renames = [change for change in self._changes if change.status == "R"]
        if not (renames and self._current):
            return []
        from warmstart.checks.decision_log import check_renamed_scope

        stale = {(found.path, found.line) for found in others if found.rule == "stale-path"}
        return [
            finding
            for decision, path in self._current
            if stale.isdisjoint((path, line) for line in range(decision.line, decision.end + 1))
            for finding in check_renamed_scope(self._state, path, decision, renames)
        ]

    def announce(self) -> list[str]:
        """Return a note for each committed decision that has not been announced on this branch."""
        earlier = DecisionSet(decision for decision, _ in self._committed)
        new = self._mark_announced([d for d in _live(self._current) if d in earlier])
        if not new:
            return []
        from warmstart.text.sanitize import display_line

        notes = [
            f"a decision governs these files: {display_line(decision.title_with_status, 100)} "
            f"({display_line(decision.id)})"
            for decision in new[::-1][:_MAX_TITLES]
        ]
        if rest := len(new[_MAX_TITLES:]):
            notes.append(f"and {plural(rest, 'more decision')}: see `warmstart recall PATH`")
        return notes

    def _mark_announced(self, decisions: Sequence[Decision]) -> list[Decision]:
        """Record `decisions` as announced on this branch, and return those that were not yet."""
        if not decisions:
            return []
        repo, announced = self._logbook.repo, set()
        name = os.path.join(
            "announced", hashlib.sha1(ascii(self._branch.name).encode()).hexdigest()
        )
        for folder in repo.record_dirs:
            with contextlib.suppress(OSError), open(os.path.join(folder, name), "rb") as stream:
                announced.update(stream.read().splitlines())
        keyed = {ascii(unique_id(decision)).encode(): decision for decision in decisions}
        new = {key: decision for key, decision in keyed.items() if key not in announced}
        if not new:
            return []
        with contextlib.suppress(OSError):  # then they are announced again
            file = repo.state_dir / name
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("ab") as record:
                record.writelines(key + b"\n" for key in new)
        return list(new.values())


def _binding(entries: Iterable[Decision]) -> list[Decision]:
    """Return the entries of a file that bear on what is checked."""
    return [
        entry.without_lines
        for entry in entries
        if entry.has_checks or entry.is_partial or entry.supersedes
    ]


def _live(entries: Sequence[LocatedDecision]) -> list[Decision]:
    return [decision.without_lines for decision, _ in entries if not decision.superseded]
