"""Check a pull request against the decisions on its files, and list them for the reviewer."""

from collections.abc import Iterator

from warmstart.errors import WarmstartError
from warmstart.git.history import changes_between
from warmstart.git.snapshots import Commit
from warmstart.logbook.checks import Violation
from warmstart.logbook.ledger import Ledger, is_named
from warmstart.logbook.store import find_logbook
from warmstart.logbook.waivers import overrides
from warmstart.markdown.model import Decision
from warmstart.rules.decision_broken import (
    broken_findings,
    override_reason,
    remaining_violations,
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

    The base's version of a decision applies, so editing or deleting it does not avoid its checks.
    """

    def __init__(self, pull: PullRequestChanges) -> None:
        self._pull, self._repo = pull, pull.logbook.repo
        overriding = (commit for commit in pull.commits if overrides(commit.message))
        # An override that has landed in a squash excuses nothing more.
        messages = (commit.message for commit in overriding if not has_landed(pull, commit))
        self._override_texts = [pull.request.body, *messages]
        base, head = (self._ledger_at(pull.request.base), Ledger(pull.logbook))
        # What the base has since changed or superseded is not the pull request's doing.
        known = set(_decisions(base))
        if pull.merge_base != pull.request.base:
            known.update(_decisions(self._ledger_at(pull.merge_base)))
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
        landed_checks, paths = set(map(_checks, self._landed)), self._pull.touched_paths()
        landed = [d for d in self._landed if d.has_checks and any_path_matches(d.applies_to, paths)]
        new = [d for d in self._written if d.has_checks and _checks(d) not in landed_checks]
        # What existed before a landed decision has landed with it.
        judged = [(d, self._violations(d._replace(existing=()))) for d in landed]
        judged += [(decision, self._violations_since_written(decision)) for decision in new]
        reported: set[object] = set()  # an amended decision is judged as it was and as it is
        for decision, violations in judged:
            unreported = [found for found in violations if (decision.name, found) not in reported]
            reported.update((decision.name, found) for found in violations)
            if not override_reason(decision, self._override_texts):
                yield from broken_findings(self._pull.logbook, decision, unreported)

    def summary(self) -> Iterator[str]:
        """Yield a line for each decision that the pull request changes, overrides or is under."""
        old = {decision.name: decision for decision in self._base}
        for decision in self._written:
            if decision.name not in old:
                count = plural(len(decision.existing), "existing violation")
                effect = f", with {count}" if decision.existing else ""
                yield f"adds the decision {_describe(decision, effect)}"
            else:
                is_weaker = _drops_check(decision, old[decision.name])
                effect = ", and drops a check or a path" if is_weaker else ""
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
        found = (override for text in self._override_texts for override in overrides(text))
        for name, reason in dict.fromkeys(found):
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
        return remaining_violations(base, violations, decision, pull.logbook, pull.changes)

    def _violations_since_written(self, decision: Decision) -> list[Violation]:
        """Return what breaks a decision of the pull request's own, from its commit on.

        That commit may itself change a file that it freezes.
        """
        first = self._commit_that_wrote(decision)
        parent = self._repo.resolve(f"{first}^")
        unfrozen = decision._replace(frozen=False)
        since_parent = self._violations_since(parent, unfrozen._replace(existing=()))
        keys = {violation.key for violation in since_parent}
        net = [violation for violation in self._violations(unfrozen) if violation.key in keys]
        # The base may lack the frozen files and the kept text, so those are compared with `first`.
        since_first = self._violations_since(first, decision._replace(forbids=()))
        known = {violation.key for violation in net}
        return [*net, *(violation for violation in since_first if violation.key not in known)]

    def _violations_since(self, rev: str | None, decision: Decision) -> list[Violation]:
        """Return what breaks a decision after a commit, in files that the pull request touched."""
        pull = self._pull
        own_paths = {change.path for commit in pull.commits for change in commit.changes}
        later = changes_between(self._repo, rev, pull.request.head)
        own = (change for change in later if change.path in own_paths)
        return violations_in(decision, pull.logbook, Commit(self._repo, rev), own)

    def _commit_that_wrote(self, decision: Decision) -> str:
        """Return the pull request's first commit that has the decision with these checks."""
        logbook = self._pull.logbook
        for commit in reversed(self._pull.commits):
            if any(logbook.owns(change.path) for change in commit.changes):
                entries = Ledger(logbook.at(Commit(self._repo, commit.oid))).decisions()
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
    return [entry.decision.without_lines for entry in ledger.decisions()]


def _checks(decision: Decision) -> tuple[object, ...]:
    return decision.id, decision.applies_to, decision.forbids, decision.keeps, decision.frozen


def _drops_check(new: Decision, old: Decision) -> bool:
    """Return whether an amendment drops a check, or a pattern that the checks applied to."""
    pairs = ((old.applies_to, new.applies_to), (old.forbids, new.forbids), (old.keeps, new.keeps))
    drops_text = any(set(before) - set(after) for before, after in pairs)
    return old.has_checks and (drops_text or (old.frozen and not new.frozen))


def _describe(decision: Decision, effect: str = "") -> str:
    name = f'"{display_line(decision.title, 100)}" ({display_line(decision.id)}){effect}'
    return f"{name}: {display_line(decision.why, 200)}" if decision.why else name
