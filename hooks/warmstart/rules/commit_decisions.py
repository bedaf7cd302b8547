"""Report the decisions that govern a commit's files, and those that the commit breaks."""

import contextlib
import os
from collections.abc import Iterator, Sequence

from warmstart.digest import hexdigest
from warmstart.git.history import Change, changes_between, read_log, touched_paths
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import Branch
from warmstart.logbook.ledger import LocatedDecision, decisions_on
from warmstart.logbook.store import Logbook
from warmstart.markdown.model import Decision
from warmstart.rules.finding import Finding
from warmstart.text.terminal import plural

_MAX_TITLES = 10


class CommitDecisions:
    """Hold the live decisions on the files that uncommitted `changes` touch.

    Few commits need more than that list, so other modules are imported where they are used.
    """

    def __init__(self, logbook: Logbook, branch: Branch, changes: Sequence[Change]) -> None:
        self._logbook, self._branch, self._changes = logbook, branch, changes
        self._head = Commit(logbook.repo, branch.head)
        paths = touched_paths(changes)
        self._current = decisions_on(logbook, paths)
        self._committed = self._current
        if any(map(logbook.owns, paths)):
            self._committed = decisions_on(logbook.at(self._head), paths)

    def check_broken(self) -> Iterator[Finding]:
        """Yield a finding for each check that the changes break.

        As in the gate, a landed decision holds until it is superseded, even if it was edited.
        """
        unlanded = self._branch.unlanded
        landed = _live([entry for entry in self._committed if entry.path not in unlanded])
        retired = {entry.decision.name for entry in self._current if entry.decision.superseded}
        was_frozen = {entry.decision.name for entry in self._committed if entry.decision.frozen}
        for decision in dict.fromkeys([*landed, *_live(self._current)]):
            if decision.has_checks and decision.name not in retired:
                frozen = decision.frozen and decision.name in was_frozen  # from the next commit on
                yield from self._check(decision._replace(frozen=frozen), decision in landed)

    def check_renames(self, others: Sequence[Finding]) -> list[Finding]:
        """Return a finding for each decision that loses renamed files, unless `others` has one."""
        renames = [change for change in self._changes if change.status == "R"]
        if not (renames and self._current):
            return []
        from warmstart.rules.decisions import check_renamed_scope

        stale = {(found.path, found.line) for found in others if found.rule == "stale-path"}
        return [
            finding
            for decision, path in self._current
            if stale.isdisjoint((path, line) for line in range(decision.line, decision.end + 1))
            for finding in check_renamed_scope(self._logbook, self._branch, path, decision, renames)
        ]

    def announce(self) -> list[str]:
        """Return a note for each committed decision that has not been announced on this branch."""
        earlier = {entry.decision.name for entry in self._committed}
        new = self._mark_announced([d for d in _live(self._current) if d.name in earlier])
        if not new:
            return []
        from warmstart.text.sanitize import display_line

        notes = [
            f"a decision governs these files: {display_line(decision.title, 100)} "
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
        name = os.path.join("announced", hexdigest(ascii(self._branch.name).encode()))
        for folder in repo.state_dirs:
            with contextlib.suppress(OSError), open(os.path.join(folder, name), "rb") as stream:
                announced.update(stream.read().splitlines())
        keyed = {ascii(decision.name).encode(): decision for decision in decisions}
        new = {key: decision for key, decision in keyed.items() if key not in announced}
        if not new:
            return []
        with contextlib.suppress(OSError):  # then they are announced again
            file = repo.state_dir / name
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("ab") as record:
                record.writelines(key + b"\n" for key in new)
        return list(new.values())

    def _check(self, decision: Decision, has_landed: bool) -> Iterator[Finding]:
        """Yield the findings on one decision, except those that the gate would not make."""
        from warmstart.rules.decision_broken import (
            broken_findings,
            override_reason,
            remaining_violations,
            violations_in,
        )

        logbook, branch, changes = self._logbook, self._branch, self._changes
        if has_landed and not branch.is_base:  # the violations older than it have landed too
            decision = decision._replace(existing=())
        violations = violations_in(decision, logbook, self._head, changes)
        if violations and branch.head and branch.merge_bases:
            revs = [branch.head, *(f"^{oid}" for oid in branch.merge_bases)]
            messages = (commit.message for commit in read_log(logbook.repo, revs))
            if override_reason(decision, messages):
                return
            # The changes may only undo the branch's own, or finish moving a line.
            start, paths = branch.merge_bases[0], {change.path for change in changes}
            committed = changes_between(logbook.repo, start, branch.head)
            whole = [*changes, *(change for change in committed if change.path not in paths)]
            base = Commit(logbook.repo, start)
            net = remaining_violations(base, violations, decision, logbook, whole)
            # The base may lack what an unlanded decision keeps or freezes.
            violations = [v for v in violations if v in net or not (has_landed or v.added_line)]
        if violations and (merging := logbook.repo.resolve("MERGE_HEAD")):
            theirs = Commit(logbook.repo, merging)
            violations = remaining_violations(theirs, violations, decision, logbook, changes)
        yield from broken_findings(logbook, decision, violations)


def _live(entries: Sequence[LocatedDecision]) -> list[Decision]:
    return [decision.without_lines for decision, _ in entries if not decision.superseded]
