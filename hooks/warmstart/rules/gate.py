"""`not-updated`, and the exemptions."""

import shlex
from collections.abc import Iterator

from warmstart.config import CONFIG_PATH, Rule, Severity
from warmstart.git import refs
from warmstart.git.history import lines_changed, log
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import parents
from warmstart.logbook.drift import (
    exemption,
    is_code_commit,
    measure_drift,
    updated_handoff,
    waiver,
)
from warmstart.rules import contract, decisions
from warmstart.rules.check import check_behind, logbook_files
from warmstart.rules.content import check_file
from warmstart.rules.finding import Finding, Report, apply_severities, severity_of
from warmstart.rules.handoff_fix import update_handoff_command
from warmstart.rules.pull_request import PullRequest, PullRequestChanges, read_proposal
from warmstart.text.terminal import one_line, plural

# The reasons for which a pull request needs no handoff.


def exemption_reason(proposal: PullRequestChanges) -> str | None:
    """The first reason that applies, as a sentence."""
    if not Commit(proposal.logbook.repo, proposal.request.base).exists(CONFIG_PATH):
        return "this is the change that adopts warmstart"
    if not proposal.changes:
        return "it changes nothing, beyond what a base branch already holds"
    if not (code := proposal.code()):
        return "it changes no code, only logbook files or exempt paths"
    return (
        _waived(proposal)
        or _release(proposal)
        or _from_exempt_commits(proposal, code)
        or _small(proposal, code)
    )


def _release(proposal: PullRequestChanges) -> str | None:
    """A waiver in a body leaves no trace in history, so such work cannot be judged again."""
    request, bases = proposal.request, proposal.logbook.config.base_branches
    names = {request.branch, request.target_name}
    if request.from_fork or len(names) < 2 or not all(refs.fits(name, bases) for name in names):
        return None
    return "it merges one base branch into another, and its changes have landed already"


def _waived(proposal: PullRequestChanges) -> str | None:
    for text in (proposal.request.body, *(commit.message for commit in proposal.commits)):
        if reason := waiver(text):
            return f"the handoff was waived: {one_line(reason, 200)}"
    return None


def _from_exempt_commits(proposal: PullRequestChanges, code: list[str]) -> str | None:
    wanted, covered, reasons = set(code), set(), set()
    for commit in proposal.commits:
        if paths := wanted.intersection(change.path for change in commit.changes):
            if not (reason := exemption(proposal.logbook.config, commit)):
                return None
            covered |= paths
            reasons.add(reason)
    # What no commit accounts for was edited in a merge.
    return f"its code comes from {' and '.join(sorted(reasons))}" if covered == wanted else None


def _small(proposal: PullRequestChanges, code: list[str]) -> str | None:
    if not (least := proposal.logbook.config.min_lines):
        return None
    counts = lines_changed(proposal.logbook.repo, proposal.fork, proposal.request.head)
    total = sum(least if (lines := counts.get(path)) is None else lines for path in code)
    if total >= least:
        return None
    return f"it changes {plural(total, 'line')} of code, under min_lines ({least})"


# The gate: a pull request that changes code brings its handoff up to date.


STRICTER: dict[Rule, Severity] = {"behind": "error"}
THEN_COMMIT = " && git commit -m 'Update the handoff'"
QUEUED = "passed: a merge queue does not judge again what each pull request's own run has judged"
HOW_TO_WAIVE = (
    "if this change needs no handoff, put a line `Handoff: none (reason)`, with your reason, "
    "into a commit message or the pull request's body"
)


def check_pull_request(repo: Repo, request: PullRequest) -> Report:
    """The findings, with a note that says why the pull request passed, or how it could."""
    if request.queued:
        return Report([], [QUEUED])
    proposal = read_proposal(repo, request)
    reason, lapses = _policy(proposal)
    report = Report([*lapses, *apply_severities(proposal.logbook, _file_findings(proposal))])
    if not report.exit_code:
        return report._replace(notes=[f"passed: {reason}"])
    return report._replace(notes=[HOW_TO_WAIVE] if Report(lapses).exit_code else [])


def _policy(proposal: PullRequestChanges) -> tuple[str, list[Finding]]:
    """Why the handoff would pass, and what it lacks."""
    if reason := exemption_reason(proposal):
        return reason, []
    logbook, branch = proposal.logbook, proposal.branch
    if not (updated := _updated(proposal)):
        return _policy_finding(proposal, _not_updated(proposal))
    drift = measure_drift(logbook, branch)
    for finding in check_behind(logbook, branch, drift):
        return _policy_finding(proposal, finding)
    since = plural(len(drift.commits), "code commit")
    return f"{updated} was updated, with {since} since (limit {logbook.config.max_drift})", []


def _policy_finding(proposal: PullRequestChanges, found: Finding) -> tuple[str, list[Finding]]:
    """Only the base's config can soften this finding; no comment in the pull request can."""
    severity = severity_of(proposal.logbook.config, found.rule, found.path, STRICTER)
    weighed = found._replace(severity=severity, fix=found.fix + THEN_COMMIT)
    return f"the config sets `{found.rule}` to {severity}", [] if severity == "off" else [weighed]


def _updated(proposal: PullRequestChanges) -> str | None:
    """The handoff of its own that changed in substance. A parent's covers the parent's code."""
    branch = proposal.branch
    foreign = set(branch.squashed)
    if not branch.own and _adds_to_parent(proposal):
        foreign.update(branch.unlanded)
    changes = [change for change in proposal.changes if change.path not in foreign]
    return updated_handoff(proposal.logbook, branch, changes)


def _adds_to_parent(proposal: PullRequestChanges) -> bool:
    logbook, request = proposal.logbook, proposal.request
    found = (parents(logbook, request.head, path) for path in proposal.branch.unlanded)
    if not (tips := [f"^{ref.oid}" for refs in found for ref in refs]):
        return False
    beyond = log(logbook.repo, [request.head, f"^{request.base}", *tips])
    return any(is_code_commit(logbook, commit) for commit in beyond)


def _not_updated(proposal: PullRequestChanges) -> Finding:
    logbook, branch, code = proposal.logbook, proposal.branch, proposal.code()
    commits = [commit for commit in proposal.commits if is_code_commit(logbook, commit)]
    lack = "its handoff says nothing new" if branch.own else "it has no handoff of its own"
    message = f"this pull request changes {plural(len(code), 'code file')}, but {lack}"
    fix = update_handoff_command(logbook, branch, commits)
    if not logbook.snapshot.exists(CONFIG_PATH) and CONFIG_PATH not in proposal.touched():
        fix = f"{_merging(proposal.request.target)} && {fix}"  # it is older than the logbook
    return Finding("not-updated", branch.own or code[0], 1, message, fix)


def _merging(target: str) -> str:
    fetch = "git fetch origin && " if target.startswith("origin/") else ""
    return f"{fetch}git merge --no-edit {shlex.quote(target)}"


def _file_findings(proposal: PullRequestChanges) -> Iterator[Finding]:
    logbook, touched = proposal.logbook, set(proposal.touched())
    files = logbook_files(logbook, proposal.changes)
    for path in files:
        yield from check_file(logbook, proposal.branch, path)
    yield from decisions.removed(logbook, proposal.fork, proposal.request.head, files)
    yield from (found for found in contract.check_init_script(logbook) if found.path in touched)
