"""Hold a pull request to the decisions on its files, and list them for the reviewer."""

from collections.abc import Iterator

from warmstart.errors import WarmstartError
from warmstart.git.history import changes_between
from warmstart.git.snapshots import Commit
from warmstart.logbook.checks import Violation
from warmstart.logbook.ledger import Ledger, is_named, scoped_decisions
from warmstart.logbook.store import find_logbook
from warmstart.logbook.waivers import overrides
from warmstart.markdown.model import Decision
from warmstart.rules.decision_broken import (
    also_since,
    broken_findings,
    override_reason,
    violations_in,
)
from warmstart.rules.exemptions import has_landed
from warmstart.rules.finding import Finding
from warmstart.rules.pull_request import PullRequestChanges
from warmstart.text.globs import any_path_matches
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import plural

_MAX_GOVERNING = 30


class PullRequestDecisions:
    """Compare the decisions of a pull request's base with those of its head.

    A decision of the base holds as the base has it, so editing or deleting it is no way through.
    """

    def __init__(self, pull: PullRequestChanges) -> None:
        self._pull, self._repo = pull, pull.logbook.repo
        overriding = (commit for commit in pull.commits if overrides(commit.message))
        # An override that has landed in a squash excuses nothing more.
        messages = (commit.message for commit in overriding if not has_landed(pull, commit))
        self._texts = [pull.request.body, *messages]
        base, head = (self._ledger_at(pull.request.base), Ledger(pull.logbook))
        # What the base has since changed or superseded is not the pull request's doing.
        known = {*_decisions(base), *_decisions(self._ledger_at(pull.merge_base))}
        new = [decision for decision in _decisions(head) if decision not in known]
        retired = {decision.name for decision in new if decision.superseded}
        self._base = [decision for decision in _decisions(base) if not decision.superseded]
        self._superseded = [
            decision
            for decision in self._base
            if decision.name in retired or head.is_superseded(decision)
        ]
        self._landed = [decision for decision in self._base if decision not in self._superseded]
        self._written = [
            decision
            for decision in new
            if not (decision.superseded or base.is_superseded(decision))
        ]

    def check_broken(self) -> Iterator[Finding]:
        """Yield a finding for each check that the pull request breaks and does not override."""
        paths = self._pull.touched_paths()
        reported: set[object] = set()  # an amended decision is judged as it was and as it is
        for decision in (*self._landed, *self._written):
            if not decision.has_checks or override_reason(decision, self._texts):
                continue
            if decision in self._written:
                violations = self._violations_since_written(decision)
            else:
                violations = (
                    self._violations(decision)
                    if any_path_matches(decision.applies_to, paths)
                    else []
                )
            unreported = [found for found in violations if (decision.name, found) not in reported]
            reported.update((decision.name, found) for found in violations)
            yield from broken_findings(self._pull.logbook, decision, unreported)

    def summary(self) -> Iterator[str]:
        """Yield a line for each decision that the pull request changes, overrides or is under."""
        old = {decision.name: decision for decision in self._base}
        for decision in self._written:
            if decision.name not in old:
                yield f"adds the decision {_describe(decision)}"
            else:
                effect = (
                    ", and loosens its checks" if _loosens(decision, old[decision.name]) else ""
                )
                yield f"amends the decision {_describe(decision, effect)}"
        for decision in self._superseded:
            yield f"supersedes the decision {_describe(decision)}"
        yield from self._override_lines()
        paths = self._pull.touched_paths()
        governing = [d for d in reversed(self._landed) if any_path_matches(d.applies_to, paths)]
        for decision in governing[:_MAX_GOVERNING]:
            yield f"is governed by the decision {_describe(decision)}"
        if rest := len(governing[_MAX_GOVERNING:]):
            yield f"is governed by {plural(rest, 'more decision')}: see `warmstart recall PATH`"

    def _override_lines(self) -> Iterator[str]:
        decisions = {d.name: d for d in (*self._base, *self._written)}.values()
        for name, reason in dict.fromkeys(
            found for text in self._texts for found in overrides(text)
        ):
            named = [decision for decision in decisions if is_named(decision, name)]
            for decision in named:
                yield f"overrides the decision {_describe(decision._replace(why=reason))}"
            if not named:
                yield f"overrides `{display_line(name, 80)}`, but no live decision has that id"

    def _violations(self, decision: Decision) -> list[Violation]:
        """Return what the pull request breaks, without what has landed already in a squash."""
        pull = self._pull
        start, base = Commit(self._repo, pull.merge_base), Commit(self._repo, pull.request.base)
        violations = violations_in(decision, pull.logbook, start, pull.changes)
        return also_since(base, violations, decision, pull.logbook, pull.changes)

    def _violations_since_written(self, decision: Decision) -> list[Violation]:
        """Return what breaks a decision of the pull request's own, from its commit on.

        That commit may itself change a file that it freezes.
        """
        pull, first = self._pull, self._commit_that_wrote(decision)
        unfrozen = decision._replace(frozen=False)
        parent = Commit(self._repo, self._repo.resolve(f"{first}^"))
        violations = also_since(
            parent, self._violations(unfrozen), unfrozen, pull.logbook, pull.changes
        )
        own_paths = {change.path for commit in pull.commits for change in commit.changes}
        later = [
            c for c in changes_between(self._repo, first, pull.request.head) if c.path in own_paths
        ]
        start = Commit(self._repo, first)
        violations += violations_in(decision._replace(forbids=()), pull.logbook, start, later)
        return list(
            {
                violation.key if not violation.added_line else violation: violation
                for violation in violations
            }.values()
        )

    def _commit_that_wrote(self, decision: Decision) -> str:
        """Return the pull request's first commit that has the decision with these checks."""
        logbook = self._pull.logbook
        for commit in reversed(self._pull.commits):
            if any(logbook.owns(change.path) for change in commit.changes):
                entries = scoped_decisions(logbook.at(Commit(self._repo, commit.oid)))
                if _checks(decision) in (_checks(entry.decision) for entry in entries):
                    return commit.oid
        return self._pull.request.head

    def _ledger_at(self, rev: str) -> Ledger:
        """Return a commit's ledger under its own config, since a pull request may move the log."""
        snapshot = Commit(self._repo, rev)
        try:
            logbook = find_logbook(self._repo, snapshot)
        except WarmstartError:  # the pull request may be the one that repairs the config
            logbook = None
        return Ledger(logbook or self._pull.logbook.at(snapshot))


def _decisions(ledger: Ledger) -> list[Decision]:
    """Return the decisions without their line numbers, so that those of two commits compare."""
    return [entry.decision._replace(line=0, end=0) for entry in ledger.decisions()]


def _checks(decision: Decision) -> tuple[object, ...]:
    return decision.id, decision.applies_to, decision.forbids, decision.keeps, decision.frozen


def _loosens(new: Decision, old: Decision) -> bool:
    """Return whether an amendment drops a check, or a pattern that the checks applied to."""
    pairs = ((old.applies_to, new.applies_to), (old.forbids, new.forbids), (old.keeps, new.keeps))
    drops_text = any(set(before) - set(after) for before, after in pairs)
    return old.has_checks and (drops_text or old.frozen > new.frozen)


def _describe(decision: Decision, effect: str = "") -> str:
    name = f'"{display_line(decision.title, 100)}" ({display_line(decision.id)}){effect}'
    return f"{name}: {display_line(decision.why, 200)}" if decision.why else name
