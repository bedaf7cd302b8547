"""Judge a pull request: if it changes code, it must update its handoff or be exempt.

The rules of this module are `not-updated` and `exit-dropped`.
"""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from warmstart.checks import contract
from warmstart.checks.content import check_file
from warmstart.checks.decision_log import check_duplicate_ids, check_removed_decisions
from warmstart.checks.handoff_fix import update_handoff_command
from warmstart.checks.select_rules import changed_logbook_files, check_behind
from warmstart.config import CONFIG_PATH, Rule, Severity
from warmstart.evidence.exit_tests import ExitProgress, exit_progress
from warmstart.evidence.gone import Gone, gone_on_branch
from warmstart.fixes import command_then_add, flag_args
from warmstart.gate.decision_checks import PullRequestDecisions
from warmstart.gate.exemptions import exemption_reason, refused_waiver_notes
from warmstart.gate.pull_request import PullRequest, PullRequestChanges, read_pull_request_changes
from warmstart.git.history import LogEntry
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import parent_branches
from warmstart.logbook.drift import is_code_commit, updated_handoff
from warmstart.logbook.finding import (
    Finding,
    Report,
    apply_severities,
    severity_of,
)
from warmstart.logbook.plan_file import named_in
from warmstart.logbook.waivers import WAIVER_LABEL, WAIVER_TEMPLATE
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import plural

_GATE_SEVERITIES: dict[Rule, Severity] = {"behind": "error"}
_THEN_COMMIT = " && git commit -m 'Update the handoff'"
_BODY_IS_CUT = (
    "GitLab gave this job only the first 2,700 characters of the description, so a waiver or an "
    "override further down was not seen: move it to the top, then run a new pipeline"
)


class Review(NamedTuple):
    """Hold what the gate has learnt of a pull request that a reviewer will want to know."""

    pull: PullRequestChanges
    handoff: str | None  # the one that it has updated, if it needed to
    decisions: PullRequestDecisions
    exit_tests: ExitProgress
    gone: Gone
    advice: list[str]  # why a waiver or an override may not have counted


class GateResult(NamedTuple):
    """Hold the findings and notes. `review` is None for a pull request that is not judged."""

    report: Report
    verdict: str  # "passed", "failed", or that it would have failed
    reason: str  # why it passes, if it does
    review: Review | None = None


def check_pull_request(repo: Repo, request: PullRequest) -> GateResult:
    """Return the findings, with a note on why the pull request passed, or how it could."""
    if reason := request.skip_reason:
        return GateResult(Report([], [f"passed: {reason}"]), "passed", reason)
    pull = read_pull_request_changes(repo, request)
    exemption = exemption_reason(pull)
    handoff = None if exemption else _updated_handoff_path(pull)
    reason, policy_findings = (exemption, []) if exemption else _check_handoff(pull, handoff)
    decisions = PullRequestDecisions(pull)
    in_files = apply_severities(pull.logbook, _check_changed_files(pull))
    findings = [*policy_findings, *in_files, *decisions.findings()]
    fails = Report(findings).exit_code
    advice = refused_waiver_notes(pull) if Report(policy_findings).exit_code else []
    advice += decisions.refused_overrides
    advice += [_BODY_IS_CUT] if fails and request.is_body_cut else []
    gone = gone_on_branch(pull.head, pull.commits)
    review = Review(pull, handoff, decisions, _exit_progress(pull), gone, advice)
    report = Report(findings, [*(advice if fails else [f"passed: {reason}"]), *_notes(review)])
    if fails and pull.logbook.config.gate.mode == "report":
        verdict = "would have failed, but `gate.mode` is `report`"
        return GateResult(_without_failing(report), verdict, reason, review)
    return GateResult(report, "failed" if fails else "passed", reason, review)


def _notes(review: Review) -> Iterator[str]:
    """Yield what fails nothing, but should be seen. Unfinished work may still land."""
    if review.exit_tests.unmet:
        yield f"exit tests: {review.exit_tests.describe()}"
    yield from review.decisions.unchecked
    if review.gone.total:
        yield f"tests gone: {review.gone.describe()}"
    yield from (f"this pull request {line}" for line in review.decisions.summary())


def _without_failing(report: Report) -> Report:
    """Return the report with its errors lowered to warnings, and a first note that names them."""
    failed = dict.fromkeys(f"`{each.rule}`" for each in report.findings if each.severity == "error")
    note = f"passed: gate.mode is `report`; it would have failed on {', '.join(failed)}"
    warnings = [finding._replace(severity="warning") for finding in report.findings]
    return Report(warnings, [note, *report.notes])


def _check_handoff(pull: PullRequestChanges, updated: str | None) -> tuple[str, list[Finding]]:
    """Return the reason to give if the pull request passes, and the findings on its handoff."""
    if not updated:
        return _policy_result(pull, _not_updated_finding(pull))
    if finding := next(check_behind(pull.head), None):
        return _policy_result(pull, finding)
    since = plural(len(pull.head.drift.commits), "code commit")
    return f"{updated} was updated, with {since} since (limit {pull.logbook.config.max_drift})", []


def _policy_result(pull: PullRequestChanges, finding: Finding) -> tuple[str, list[Finding]]:
    """Apply the gate's severity. Only the base's config can lower it; an ignore comment cannot."""
    severity = severity_of(pull.logbook.config, finding.rule, finding.path, _GATE_SEVERITIES)
    fix = (
        f"if this change needs no handoff, {_how_to_waive(pull.request)}\n"
        f"otherwise write the handoff, in your own words:\n{finding.fix}{_THEN_COMMIT}"
    )
    finding = finding._replace(severity=severity, fix=fix)
    return f"the config sets `{finding.rule}` to {severity}", [] if severity == "off" else [finding]


def _how_to_waive(request: PullRequest) -> str:
    """Return the ways to waive the handoff, starting with those that need no checkout."""
    line = f"the line `{WAIVER_TEMPLATE}`"
    if request.host == "gitlab":
        return (
            f"add the label `{WAIVER_LABEL}`, or put {line} at the top of the description; "
            "then run a new pipeline"
        )
    places = "the pull request's description" + ("" if request.host else " or your last commit")
    return f"add the label `{WAIVER_LABEL}`, or put {line} in {places}"


def _updated_handoff_path(pull: PullRequestChanges) -> str | None:
    """Return the branch's handoff if its substance changed.

    A parent branch's handoff counts only for the parent's code.
    """
    branch = pull.head.branch
    foreign = set(branch.squashed)
    if not branch.own and _adds_code_to_parent(pull):
        foreign.update(branch.unlanded)
    changes = [change for change in pull.changes if change.path not in foreign]
    return updated_handoff(pull.logbook, branch, changes)


def _adds_code_to_parent(pull: PullRequestChanges) -> bool:
    """Return whether a branch has code commits that the handoffs of its parents do not cover.

    They cover the commits of those branches, and copies of them, as in a backport.
    """
    logbook, request = pull.logbook, pull.request
    tips = [
        ref.oid
        for path in pull.head.branch.unlanded
        for ref in parent_branches(logbook, request.head, path)
    ]
    commits = pull.commits if tips else _later_commits_of_others(pull)
    own = {commit.oid for commit in commits if not _is_backport(pull, commit)}
    for tip in tips:
        uncopied = ("rev-list", "--cherry-pick", "--right-only", f"{tip}...{request.head}")
        own.intersection_update(logbook.repo.git(*uncopied).split())
    return any(is_code_commit(logbook, commit) for commit in commits if commit.oid in own)


def _later_commits_of_others(pull: PullRequestChanges) -> list[LogEntry]:
    """Return the commits that others made after the last edit to a handoff whose branch is gone.

    Its author's own commits are left out, since in CI a renamed branch looks just the same.
    """
    for count, edit in enumerate(pull.commits):
        if any(change.path in pull.head.branch.unlanded for change in edit.changes):
            return [commit for commit in pull.commits[:count] if commit.email != edit.email]
    return []


def _is_backport(pull: PullRequestChanges, commit: LogEntry) -> bool:
    """Return whether a commit brings its handoff along, or names the commit that it copies."""
    added = (change.path for change in commit.changes if change.status == "A")
    brings_handoff = any(path in pull.head.branch.unlanded for path in added)
    return brings_handoff or "\n(cherry picked from commit " in commit.message


def _not_updated_finding(pull: PullRequestChanges) -> Finding:
    logbook, branch, code_paths = pull.logbook, pull.head.branch, pull.code_paths()
    own = branch.own if branch.own in pull.touched_paths() or not branch.is_base else None
    problem = "its handoff says nothing new" if own else "it has no handoff of its own"
    message = f"this pull request changes {plural(len(code_paths), 'code file')}, but {problem}"
    fix = update_handoff_command(pull.head)
    if not logbook.snapshot.exists(CONFIG_PATH) and CONFIG_PATH not in pull.touched_paths():
        fix = f"{_merge_command(pull.request.target)} && {fix}"  # the branch predates the logbook
    return Finding("not-updated", own or code_paths[0], 1, message, fix)


def _merge_command(target: str) -> str:
    fetch = "git fetch origin && " if target.startswith("origin/") else ""
    return f"{fetch}git merge --no-edit {shlex.quote(target)}"


def _check_changed_files(pull: PullRequestChanges) -> Iterator[Finding]:
    logbook, touched = pull.logbook, set(pull.touched_paths())
    files = changed_logbook_files(logbook, pull.changes)
    for path in files:
        yield from check_file(pull.head, path)
    yield from check_duplicate_ids(pull.head, files)
    yield from _check_dropped_exit_tests(pull)
    yield from check_removed_decisions(pull.head, pull.merge_base, files)
    yield from (finding for finding in contract.check_contract(logbook) if finding.path in touched)


def _check_dropped_exit_tests(pull: PullRequestChanges) -> Iterator[Finding]:
    """Yield a finding for each exit test that the branch's handoff named once, and no longer."""
    logbook, path = pull.logbook, pull.head.branch.own
    if not path:
        return
    edits = (commit for commit in pull.commits if path in (each.path for each in commit.changes))
    versions = (logbook.at(Commit(logbook.repo, commit.oid)).handoff(path) for commit in edits)
    named = dict.fromkeys(name for handoff in versions for name in named_in(handoff, "exit_tests"))
    kept = named_in(logbook.handoff(path), "exit_tests")
    for name in (display_line(name) for name in named if name not in kept):
        fix = command_then_add(logbook.repo, path, "handoff", *flag_args("--exit-test", name))
        yield Finding("exit-dropped", path, 1, f"the exit test `{name}` was dropped", fix)


def _exit_progress(pull: PullRequestChanges) -> ExitProgress:
    if not (path := pull.head.branch.own):
        return ExitProgress(0, [])
    return exit_progress(pull.logbook, pull.logbook.handoff(path), pull.request.head)
