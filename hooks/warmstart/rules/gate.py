"""Judge a pull request: if it changes code, it must update its handoff or be exempt.

The rules of this module are `not-updated` and `exit-dropped`.
"""

import os
import re
import shlex
from collections.abc import Iterator

from warmstart.config import CONFIG_PATH, Rule, Severity
from warmstart.evidence.exit_tests import exit_progress
from warmstart.fixes import command_then_add, flag_args
from warmstart.git.history import LogEntry
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import parent_branches
from warmstart.logbook.drift import is_code_commit, measure_drift, updated_handoff
from warmstart.logbook.plan_file import named_in
from warmstart.rules import contract
from warmstart.rules.check import changed_logbook_files, check_behind
from warmstart.rules.content import check_file
from warmstart.rules.decisions import check_duplicate_ids, check_removed_decisions
from warmstart.rules.exemptions import exemption_reason, refused_waiver_notes, release_reason
from warmstart.rules.finding import (
    Finding,
    Report,
    apply_severities,
    assign_severities,
    print_report,
    report_lines,
    severity_of,
)
from warmstart.rules.gate_decisions import PullRequestDecisions
from warmstart.rules.handoff_fix import update_handoff_command
from warmstart.rules.pull_request import PullRequest, PullRequestChanges, read_pull_request_changes
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import plural

_MAX_SUMMARY_LENGTH = 100_000  # GitHub takes 1 MiB from a step
_GATE_SEVERITIES: dict[Rule, Severity] = {"behind": "error", "decision-broken": "error"}
_THEN_COMMIT = " && git commit -m 'Update the handoff'"
_HOW_TO_WAIVE = (
    "if this change needs no handoff, put a line `Handoff: none (reason)`, with your reason, "
    "into a commit message or the pull request's body"
)


def check_pull_request(repo: Repo, request: PullRequest) -> Report:
    """Return the findings, with a note on why the pull request passed, or how it could."""
    if request.skip_reason:
        return Report([], [f"passed: {request.skip_reason}"])
    pull = read_pull_request_changes(repo, request)
    reason, policy_findings = _check_handoff_policy(pull)
    findings = [*policy_findings, *apply_severities(pull.logbook, _check_changed_files(pull))]
    decisions = PullRequestDecisions(pull)
    if not release_reason(pull):  # a release's overrides may be in earlier pull requests' bodies
        broken = decisions.check_broken()
        findings += assign_severities(pull.logbook.config, broken, _GATE_SEVERITIES)
    notes = [] if Report(findings).exit_code else [f"passed: {reason}"]
    if Report(policy_findings).exit_code:
        notes = [*refused_waiver_notes(pull), _HOW_TO_WAIVE]
    notes += _unmet_exit_notes(pull)
    notes += [f"this pull request {line}" for line in decisions.summary()]
    return Report(findings, notes)


def default_gate_format() -> str:
    """Return the gate's output format: annotations on GitHub Actions, and otherwise text."""
    return "github" if os.environ.get("GITHUB_ACTIONS") else "text"


def publish_gate_report(report: Report, output_format: str) -> int:
    """Print the report, add it to any GitHub step summary, and return its exit code."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "a", encoding="utf-8") as summary:
            summary.write(_format_step_summary(report))
    return print_report(report, output_format)


def _format_step_summary(report: Report) -> str:
    """Return the report as Markdown. It goes in a code fence, where no text can become markup."""
    text = "\n".join(report_lines(report))[:_MAX_SUMMARY_LENGTH]
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 3)
    verdict = "failed" if report.exit_code else "passed"
    return f"## Handoff gate: {verdict}\n\n{fence}text\n{text}\n{fence}\n\n"


def _check_handoff_policy(pull: PullRequestChanges) -> tuple[str, list[Finding]]:
    """Return the reason to give if the pull request passes, and the findings on its handoff."""
    if reason := exemption_reason(pull):
        return reason, []
    logbook, branch = pull.logbook, pull.branch
    if not (updated := _updated_handoff_path(pull)):
        return _policy_result(pull, _not_updated_finding(pull))
    drift = measure_drift(logbook, branch)
    if finding := next(check_behind(logbook, branch, drift), None):
        return _policy_result(pull, finding)
    since = plural(len(drift.commits), "code commit")
    return f"{updated} was updated, with {since} since (limit {logbook.config.max_drift})", []


def _policy_result(pull: PullRequestChanges, finding: Finding) -> tuple[str, list[Finding]]:
    """Apply the gate's severity. Only the base's config can lower it; an ignore comment cannot."""
    severity = severity_of(pull.logbook.config, finding.rule, finding.path, _GATE_SEVERITIES)
    finding = finding._replace(severity=severity, fix=finding.fix + _THEN_COMMIT)
    return f"the config sets `{finding.rule}` to {severity}", [] if severity == "off" else [finding]


def _updated_handoff_path(pull: PullRequestChanges) -> str | None:
    """Return the branch's handoff if its substance changed.

    A parent branch's handoff counts only for the parent's code.
    """
    branch = pull.branch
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
        for path in pull.branch.unlanded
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
        if any(change.path in pull.branch.unlanded for change in edit.changes):
            return [commit for commit in pull.commits[:count] if commit.email != edit.email]
    return []


def _is_backport(pull: PullRequestChanges, commit: LogEntry) -> bool:
    """Return whether a commit brings its handoff along, or names the commit that it copies."""
    added = (change.path for change in commit.changes if change.status == "A")
    brings_handoff = any(path in pull.branch.unlanded for path in added)
    return brings_handoff or "\n(cherry picked from commit " in commit.message


def _not_updated_finding(pull: PullRequestChanges) -> Finding:
    logbook, branch, code_paths = pull.logbook, pull.branch, pull.code_paths()
    commits = [commit for commit in pull.commits if is_code_commit(logbook, commit)]
    problem = "its handoff says nothing new" if branch.own else "it has no handoff of its own"
    message = f"this pull request changes {plural(len(code_paths), 'code file')}, but {problem}"
    fix = update_handoff_command(logbook, branch, commits)
    if not logbook.snapshot.exists(CONFIG_PATH) and CONFIG_PATH not in pull.touched_paths():
        fix = f"{_merge_command(pull.request.target)} && {fix}"  # the branch predates the logbook
    return Finding("not-updated", branch.own or code_paths[0], 1, message, fix)


def _merge_command(target: str) -> str:
    fetch = "git fetch origin && " if target.startswith("origin/") else ""
    return f"{fetch}git merge --no-edit {shlex.quote(target)}"


def _check_changed_files(pull: PullRequestChanges) -> Iterator[Finding]:
    logbook, touched = pull.logbook, set(pull.touched_paths())
    files = changed_logbook_files(logbook, pull.changes)
    for path in files:
        yield from check_file(logbook, pull.branch, path)
    yield from check_duplicate_ids(logbook, files)
    yield from _check_dropped_exit_tests(pull)
    yield from check_removed_decisions(logbook, pull.merge_base, pull.request.head, files)
    yield from (finding for finding in contract.check_contract(logbook) if finding.path in touched)


def _check_dropped_exit_tests(pull: PullRequestChanges) -> Iterator[Finding]:
    """Yield a finding for each exit test that the branch's handoff named once, and no longer."""
    logbook, path = pull.logbook, pull.branch.own
    if not path:
        return
    edits = (commit for commit in pull.commits if path in (each.path for each in commit.changes))
    versions = (logbook.at(Commit(logbook.repo, commit.oid)).handoff(path) for commit in edits)
    named = dict.fromkeys(name for handoff in versions for name in named_in(handoff, "exit_tests"))
    kept = named_in(logbook.handoff(path), "exit_tests")
    for name in (display_line(name) for name in named if name not in kept):
        fix = command_then_add(logbook.repo, path, "handoff", *flag_args("--exit-test", name))
        yield Finding("exit-dropped", path, 1, f"the exit test `{name}` was dropped", fix)


def _unmet_exit_notes(pull: PullRequestChanges) -> list[str]:
    """Return a note on the unmet exit tests, if there are any. Unfinished work may still land."""
    if not (path := pull.branch.own):
        return []
    progress = exit_progress(pull.logbook, pull.logbook.handoff(path), pull.request.head)
    return [f"exit tests: {progress.describe()}"] if progress.unmet else []
