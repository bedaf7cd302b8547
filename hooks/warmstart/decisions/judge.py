"""Judge whether a change keeps to the decisions on its files.

`decide`, the agent hook, the commit hook and the gate all ask this module, so they agree. They
differ only in the snapshot that they hand it.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from warmstart.decisions.diff import Diff, too_large
from warmstart.decisions.proposal import DecisionChanges, Proposal, has_same_checks
from warmstart.decisions.violations import (
    Violation,
    find_partial_removals,
    find_violations,
    partition,
)
from warmstart.format.parsed import Decision
from warmstart.git.history import (
    Change,
    LogEntry,
    contains_commits,
    merge_bases,
    touched_paths,
    without_work_trees,
)
from warmstart.git.snapshots import Commit
from warmstart.logbook.decisions import DecisionSet, is_named, unique_id
from warmstart.logbook.waivers import overrides
from warmstart.text.globs import path_matches


class Override(NamedTuple):
    """Hold one `Overrides: NAME (reason)`. `commit` is empty for the pull request's body."""

    name: str
    reason: str
    commit: str = ""


class BrokenCheck(NamedTuple):
    """Hold a violation of a decision, and the override that excuses it, if one does."""

    decision: Decision
    violation: Violation
    override: Override | None = None


class Judge:
    """Find what a proposal breaks.

    In the private methods, `end` is one of the proposal's commits, to judge it only as far as
    that. By default it is judged up to its snapshot, which need not be committed.
    """

    def __init__(self, proposal: Proposal) -> None:
        self.proposal, self._repo = proposal, proposal.head.repo
        self._diffs: dict[tuple[str | None, str], Diff] = {}
        self._versions: dict[str, DecisionSet] = {}

    @cached_property
    def decisions(self) -> DecisionChanges:
        """Return what the proposal does to the decisions."""
        return DecisionChanges(self.proposal)

    @cached_property
    def overrides(self) -> list[Override]:
        """Return the overrides in the commits, oldest first, and then those in the body."""
        commits = reversed(self.proposal.commits)
        texts = [*((commit.message, commit.oid) for commit in commits), (self.proposal.body, "")]
        return [Override(*found, commit) for text, commit in texts for found in overrides(text)]

    @cached_property
    def changes(self) -> Sequence[Change]:
        """Return the proposal's changes to files."""
        snapshot = self.proposal.head.logbook.snapshot
        return without_work_trees(self._repo, snapshot.changes_since(self.proposal.start))

    @cached_property
    def broken(self) -> list[BrokenCheck]:
        """Return every violation, with the override of each that is excused."""
        found = (check for d in self.decisions.with_checks for check in self._with_overrides(d))
        unique: dict[object, BrokenCheck] = {}  # an amended decision is judged as it was and is
        for check in found:
            unique.setdefault((unique_id(check.decision), check.violation), check)
        return list(unique.values())

    def newly_broken(self, since: str = "") -> list[BrokenCheck]:
        """Return the violations that no override excuses, and that an earlier commit did not have.

        That is the commit `since`, or else the last one.
        """
        since = "" if self.proposal.is_direct else since or self._repo.head or ""
        new = []
        for decision in dict.fromkeys(check.decision for check in self.broken):
            own = [check for check in self.broken if check.decision == decision]
            earlier = self._violations(decision, since) if since else []
            fresh = set(partition([check.violation for check in own], earlier)[1])
            new += [check for check in own if check.violation in fresh and not check.override]
        return new

    def freed(self) -> list[BrokenCheck]:
        """Return what would be violations, had the proposal not superseded their decisions."""
        ended = (decision._replace(existing=()) for decision in self.decisions.superseded)
        with_checks = (decision for decision in ended if decision.has_checks)
        return [BrokenCheck(each, found) for each in with_checks for found in self._net(each, None)]

    def partial_removals(self) -> list[BrokenCheck]:
        """Return where a file loses some of a kept text. That is allowed, but worth a look."""
        diff = self._diff(self.proposal.start)
        broken = {(unique_id(check.decision), check.violation.path) for check in self.broken}
        return [
            BrokenCheck(decision, found)
            for decision in self.decisions.landed
            if decision.keeps
            for found in find_partial_removals(decision, diff.under(decision.applies_to, ()))
            if (unique_id(decision), found.path) not in broken
        ]

    def unchecked(self) -> list[str]:
        """Return the files that a check on text applies to, and that are too large to read."""
        diff = self._diff(self.proposal.start)
        scopes = {d.applies_to for d in self.decisions.with_checks if d.texts}
        return sorted({path for scope in scopes for path in too_large(diff.under(scope, ()))})

    def existing(self, decision: Decision) -> list[Violation]:
        """Return where the proposal would break the texts of a decision that it is about to add."""
        texts_only = decision._replace(frozen=False, append_only=False)
        return self._net(texts_only, self._landed.find(decision))

    def protecting(self, path: str) -> Iterator[Decision]:
        """Yield the decisions that allow no change to a file."""
        starts = (Commit(self._repo, oid) for oid in (self.proposal.start, self.proposal.base))
        has_landed = any(commit.exists(path) for commit in starts)
        for decision in self.decisions.with_checks:
            is_closed = decision.frozen or (decision.append_only and has_landed)
            if is_closed and path_matches(decision.applies_to, path):
                yield decision

    @cached_property
    def _landed(self) -> DecisionSet:
        return DecisionSet(self.decisions.landed)

    @cached_property
    def _written(self) -> DecisionSet:
        return DecisionSet(self.decisions.written)

    def _with_overrides(self, decision: Decision) -> Iterator[BrokenCheck]:
        """Yield a decision's violations. An override in a commit covers those that it had then."""
        rest = self._violations(decision)
        for override in self.overrides:
            if rest and is_named(decision, override.name):
                covered = self._violations(decision, override.commit) if override.commit else rest
                excused, rest = partition(rest, covered)
                yield from (BrokenCheck(decision, violation, override) for violation in excused)
        yield from (BrokenCheck(decision, violation) for violation in rest)

    def _violations(self, decision: Decision, end: str = "") -> list[Violation]:
        if (landed := self._landed.find(decision)) != decision:
            return self._since_written(decision, landed, end)
        if not self.proposal.is_direct:  # what existed before the decision has landed with it
            decision = decision._replace(existing=())
        amended = self._written.find(decision)
        amended = amended if amended and self._is_written_by(amended, end) else decision
        return self._net(decision, None, end, amended.applies_to if amended.has_checks else ())

    def _net(
        self, decision: Decision, old: Decision | None, end: str = "", scope: tuple[str, ...] = ()
    ) -> list[Violation]:
        """Return what the whole proposal breaks, without what the base or a merge already has.

        `old` is the version that the decision amends. `scope` is the paths that it has afterwards.
        """
        start = self.proposal.start
        if end and start:
            start = next(iter(merge_bases(self._repo, [end], [start])), start)
        violations = self._find(decision, old, self._diff(start, end), scope)
        for other in {self.proposal.base, self.proposal.merging} - {start, None}:
            if violations:
                keys = _keys(self._find(decision, old, self._diff(other, end), scope))
                violations = [violation for violation in violations if violation.key in keys]
        return violations

    def _since_written(self, decision: Decision, old: Decision | None, end: str) -> list[Violation]:
        """Return what breaks a decision of the proposal's own, from its commit on.

        That commit may itself change a file that it freezes.
        """
        texts_only = decision._replace(frozen=False, append_only=False)
        if not self._is_written_by(decision, end):
            return []
        first = self._commit_that_wrote(decision)
        if net := self._net(texts_only, old, end):
            parent = self._repo.resolve(f"{first}^" if first else "HEAD")
            since = self._find(texts_only._replace(existing=()), old, self._diff(parent, end))
            keys = _keys(since)
            net = [violation for violation in net if violation.key in keys]
        if not first:
            return net
        # The base may lack the frozen files and the kept text, so those are compared with `first`.
        kept = decision._replace(forbids=(), requires=())
        later = self._find(kept, old, self._diff(first, end), decision.applies_to)
        start, known = Commit(self._repo, self.proposal.start), _keys(net)
        later = [v for v in later if v.check != "append_only" or start.exists(v.path)]
        return [*net, *(violation for violation in later if violation.key not in known)]

    @staticmethod
    def _find(
        decision: Decision, old: Decision | None, diff: Diff, scope: tuple[str, ...] = ()
    ) -> list[Violation]:
        files = diff.under(decision.applies_to, old.applies_to if old else ())
        lost = diff.lost_scope(decision.applies_to, scope) if scope else []
        return [*find_violations(decision, files), *lost]

    def _diff(self, start: str | None, end: str = "") -> Diff:
        """Return the changes since a commit, to those files that the proposal has touched."""
        if (start, end) not in self._diffs:
            head = self.proposal.head
            logbook, changes = (head.at(end) if end else head).logbook, self.changes
            if (start, end) != (self.proposal.start, ""):
                changes = logbook.snapshot.changes_since(start)
                changes = [c for c in changes if not self._own.isdisjoint((c.path, c.old_path))]
            self._diffs[start, end] = Diff(start, logbook, changes)
        return self._diffs[start, end]

    @cached_property
    def _own(self) -> set[str]:
        committed = (change for commit in self.proposal.commits for change in commit.changes)
        return {*touched_paths(self.changes), *touched_paths(committed)}

    def _is_written_by(self, decision: Decision, end: str) -> bool:
        first = end and self._commit_that_wrote(decision)
        return not end or bool(first and contains_commits(self._repo, [end], [first]))

    def _commit_that_wrote(self, decision: Decision) -> str:
        """Return the first commit that has the decision with these checks, or "" if none has."""
        for commit in reversed(self.proposal.commits):
            if has_same_checks(decision, self._decisions_changed_by(commit).find(decision)):
                return commit.oid
        return ""

    def _decisions_changed_by(self, commit: LogEntry) -> DecisionSet:
        """Return the decisions at a commit that may have changed one, and otherwise none."""
        head = self.proposal.head
        if commit.oid not in self._versions:
            owned = any(head.logbook.owns(change.path) for change in commit.changes)
            entries = head.at(commit.oid).decisions.merged if owned or commit.parents[1:] else []
            self._versions[commit.oid] = DecisionSet(decision for decision, _ in entries)
        return self._versions[commit.oid]


def _keys(violations: Iterable[Violation]) -> set[tuple[str, str, str]]:
    return {violation.key for violation in violations}
