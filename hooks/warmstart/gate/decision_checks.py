"""Check a pull request against the decisions on its files, and list them for the reviewer."""

from collections.abc import Iterator
from functools import cached_property

from warmstart.checks.broken import broken_findings, describe_action, unchecked_notes
from warmstart.checks.decision_log import check_renamed_scope
from warmstart.decisions.judge import BrokenCheck, Judge
from warmstart.decisions.proposal import Proposal
from warmstart.format.inline import as_code
from warmstart.format.parsed import TEXT_CHECKS, Decision
from warmstart.gate.exemptions import release_reason
from warmstart.gate.pull_request import PullRequestChanges
from warmstart.git.history import merge_bases, read_log
from warmstart.logbook.decisions import is_named, unique_id
from warmstart.logbook.finding import Finding, assign_severities
from warmstart.logbook.waivers import explain_refused_override
from warmstart.text.globs import PathSet
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import abbreviate_list, plural

_MAX_GOVERNING = 30
_MAX_REFUSALS = 3


class PullRequestDecisions:
    """Put a pull request before the judge of decisions."""

    def __init__(self, pull: PullRequestChanges) -> None:
        self._pull, request = pull, pull.request
        proposal = Proposal(pull.head, pull.merge_base, request.base, pull.commits, request.body)
        self.judge = Judge(proposal)
        self.changes = self.judge.decisions

    @cached_property
    def broken(self) -> list[BrokenCheck]:
        """Return what the pull request's own work breaks, if no override excuses it."""
        is_release = release_reason(self._pull)
        return [] if is_release else [check for check in self.judge.broken if not check.override]

    @cached_property
    def inherited(self) -> list[BrokenCheck]:
        """Return what is broken by work that comes from another base branch.

        It only earns a warning, since it may have had an override in a pull request's body.
        """
        own = {(unique_id(check.decision), check.violation.key) for check in self.broken}
        return [
            check
            for check in self._whole.broken
            if not (check.override or (unique_id(check.decision), check.violation.key) in own)
        ]

    @cached_property
    def excused(self) -> list[BrokenCheck]:
        """Return every violation that an override excuses."""
        return [check for check in self._whole.broken if check.override]

    @cached_property
    def freed(self) -> list[BrokenCheck]:
        """Return what passes only because the pull request supersedes a decision."""
        return self.judge.freed()

    @cached_property
    def partial_removals(self) -> list[BrokenCheck]:
        """Return where a file loses some, but not all, of a text that a decision keeps."""
        return self.judge.partial_removals()

    @cached_property
    def governing(self) -> list[Decision]:
        """Return the base's decisions on the pull request's files, rulings first, then newest."""
        paths = PathSet(self._pull.touched_paths())
        found = (d for d in reversed(self.changes.landed) if paths.has_match(d.applies_to))
        return sorted(found, key=lambda decision: not decision.ruling)

    @cached_property
    def unknown_overrides(self) -> list[str]:
        """Return the names in overrides that no live decision has."""
        live = (*self.changes.landed, *self.changes.superseded, *self.changes.written)
        names = dict.fromkeys(override.name for override in self.judge.overrides)
        return [name for name in names if not any(is_named(d, name) for d in live)]

    @property
    def refused_overrides(self) -> list[str]:
        """Return why an attempt at an override does not count, while a check is broken."""
        texts = {"the pull request's body": self._pull.request.body}
        texts |= {f"commit {commit.oid[:7]}": commit.message for commit in self._pull.commits}
        return [
            f'the override "{display_line(refusal[0], 80)}" in {place} does not count: {refusal[1]}'
            for place, text in texts.items()
            if self.broken and (refusal := explain_refused_override(text))
        ][:_MAX_REFUSALS]

    @property
    def unchecked(self) -> list[str]:
        """Return a note on the files that are too large to check, if there are any."""
        return unchecked_notes(self._whole)

    def findings(self) -> list[Finding]:
        """Return the findings on broken checks, and on files that are renamed out of a check."""
        config = self._pull.logbook.config
        own = broken_findings(self.judge, self.broken)
        inherited = assign_severities(config, broken_findings(self._whole, self.inherited))
        return [
            *assign_severities(config, own, {"decision-broken": "error"}),
            *(finding._replace(severity="warning") for finding in inherited),
            *assign_severities(config, self._check_renames()),
        ]

    def summary(self) -> Iterator[str]:
        """Yield a line for each decision that the pull request changes, overrides or is under."""
        for decision in self.changes.written:
            yield f"{self.verb(decision)} {_describe(decision, self.effect(decision))}"
        yield from (f"supersedes {_describe(decision)}" for decision in self.changes.superseded)
        yield from (f"reverts, and so ends, {_describe(each)}" for each in self.changes.reverted)
        for check in self.excused:
            reason, place = check.override.reason if check.override else "", check.violation
            where = f"{display_line(place.path)}:{place.line} {describe_action(check)}"
            yield f"overrides {_describe(check.decision._replace(why=reason))}; {where}"
        for check in self.partial_removals:
            where = f"{display_line(check.violation.path)}:{check.violation.line}"
            yield f"may weaken {_describe(check.decision)}; {where} {describe_action(check)}"
        for name in self.unknown_overrides:
            yield f"overrides `{display_line(name, 80)}`, but no live decision has that id"
        for decision in self.governing[:_MAX_GOVERNING]:
            yield f"is governed by {_describe(decision)}"
        if rest := len(self.governing[_MAX_GOVERNING:]):
            yield f"is governed by {plural(rest, 'more decision')}: see `warmstart recall PATH`"

    def verb(self, written: Decision) -> str:
        """Return what the pull request does to a decision that it has written."""
        return "amends" if written in self.changes.earlier else "adds"

    def needs_a_look(self, written: Decision) -> bool:
        """Return whether the pull request has changed a ruling, or written a weakened check."""
        old = self.changes.earlier.find(written)
        return bool((old and old.ruling) or self.effect(written))

    def effect(self, written: Decision) -> str:
        """Return how a decision that the pull request has written is weaker than it looks."""
        old = self.changes.earlier.find(written)
        count = len(written.existing) - len(old.existing if old else ())
        effects = [f"with {plural(count, 'existing violation')}"] if count > 0 else []
        if dropped := old and _dropped(written, old):
            effects.append(f"and drops a check or a path ({abbreviate_list(dropped)})")
            if paths := [p for p in written.applies_to if old and p not in old.applies_to]:
                names = [as_code(display_line(path, 80)) for path in paths]
                effects.append(f"and now applies to {abbreviate_list(names)}")
        if old and old.ruling and not written.ruling:
            effects.append("and makes it no longer a ruling")
        return "".join(f", {text}" for text in effects)

    @cached_property
    def _whole(self) -> Judge:
        """Return a judge of all that the pull request brings, from other base branches too."""
        request, repo = self._pull.request, self._pull.logbook.repo
        starts = merge_bases(repo, [request.head], [request.base])
        if self._pull.merge_base in starts:
            return self.judge
        commits = read_log(repo, [request.head, f"^{request.base}"])
        return Judge(self.judge.proposal._replace(start=starts[0], commits=commits))

    def _check_renames(self) -> Iterator[Finding]:
        """Yield a finding for each decision with checks that keeps some files, but loses others."""
        head = self._pull.head
        renames = [change for change in self._pull.changes if change.status == "R"]
        lost = (c.decision for c in self.judge.broken if c.violation.check == "applies_to")
        reported = set(map(unique_id, lost))
        for decision, path in head.decisions.merged if renames else ():
            if decision.has_checks and unique_id(decision) not in reported:
                yield from check_renamed_scope(head, path, decision, renames)


def _dropped(new: Decision, old: Decision) -> list[str]:
    """Return the checks that an amendment drops or rereads, and the paths that they lose."""
    lists = ("applies_to", *TEXT_CHECKS)
    texts = [
        text for name in lists for text in getattr(old, name) if text not in getattr(new, name)
    ]
    texts += [glob[1:] for glob in new.applies_to if glob[:1] == "!" and glob not in old.applies_to]
    texts += old.texts if old.pattern != new.pattern else ()
    texts += ["Frozen"] if old.frozen and not new.frozen else []
    texts += ["Append only"] if old.append_only and not (new.append_only or new.frozen) else []
    return [as_code(display_line(text, 80)) for text in dict.fromkeys(texts) if old.has_checks]


def _describe(decision: Decision, effect: str = "") -> str:
    kind = "ruling" if decision.ruling else "decision"
    name = f'the {kind} "{display_line(decision.title, 100)}" ({display_line(decision.id)}){effect}'
    return f"{name}: {display_line(decision.why, 200)}" if decision.why else name
