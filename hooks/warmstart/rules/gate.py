"""The gate: a pull request that changes code brings its handoff up to date."""

import shlex
from collections.abc import Iterator

from warmstart.config import CONFIG_PATH, Rule, Severity
from warmstart.git.history import log
from warmstart.git.repo import Repo
from warmstart.logbook.branch import parents
from warmstart.logbook.drift import is_code_commit, measure, updated_handoff
from warmstart.rules import behind, contract, decisions
from warmstart.rules.check import logbook_files
from warmstart.rules.drafting import catch_up
from warmstart.rules.excuses import excuse
from warmstart.rules.finding import Finding
from warmstart.rules.per_file import check_file
from warmstart.rules.proposal import Proposal, read_proposal
from warmstart.rules.pull_request import PullRequest
from warmstart.rules.report import Report
from warmstart.rules.severity import severity_of, weigh
from warmstart.text.terminal import plural

STRICTER: dict[Rule, Severity] = {"behind": "error"}
THEN_COMMIT = " && git commit -m 'Update the handoff'"
QUEUED = "passed: a merge queue does not judge again what each pull request's own run has judged"
HOW_TO_WAIVE = (
    "if this change needs no handoff, put a line `Handoff: none (reason)`, with your reason, "
    "into a commit message or the pull request's body"
)


def judge(repo: Repo, request: PullRequest) -> Report:
    """The findings, with a note that says why the pull request passed, or how it could."""
    if request.queued:
        return Report([], [QUEUED])
    proposal = read_proposal(repo, request)
    reason, lapses = _policy(proposal)
    report = Report([*lapses, *weigh(proposal.logbook, _file_findings(proposal))])
    if not report.exit_code:
        return report._replace(notes=[f"passed: {reason}"])
    return report._replace(notes=[HOW_TO_WAIVE] if Report(lapses).exit_code else [])


def _policy(proposal: Proposal) -> tuple[str, list[Finding]]:
    """Why the handoff would pass, and what it lacks."""
    if reason := excuse(proposal):
        return reason, []
    logbook, branch = proposal.logbook, proposal.branch
    if not (updated := _updated(proposal)):
        return _lapse(proposal, _not_updated(proposal))
    drift = measure(logbook, branch)
    for finding in behind.check(logbook, branch, drift):
        return _lapse(proposal, finding)
    since = plural(len(drift.commits), "code commit")
    return f"{updated} was updated, with {since} since (limit {logbook.config.max_drift})", []


def _lapse(proposal: Proposal, found: Finding) -> tuple[str, list[Finding]]:
    """Only the base's config can soften this finding; no comment in the pull request can."""
    severity = severity_of(proposal.logbook.config, found.rule, found.path, STRICTER)
    weighed = found._replace(severity=severity, fix=found.fix + THEN_COMMIT)
    return f"the config sets `{found.rule}` to {severity}", [] if severity == "off" else [weighed]


def _updated(proposal: Proposal) -> str | None:
    """The handoff of its own that changed in substance. A parent's covers the parent's code."""
    branch = proposal.branch
    foreign = set(branch.squashed)
    if not branch.own and _adds_to_parent(proposal):
        foreign.update(branch.unlanded)
    changes = [change for change in proposal.changes if change.path not in foreign]
    return updated_handoff(proposal.logbook, branch, changes)


def _adds_to_parent(proposal: Proposal) -> bool:
    logbook, request = proposal.logbook, proposal.request
    found = (parents(logbook, request.head, path) for path in proposal.branch.unlanded)
    if not (tips := [f"^{ref.oid}" for refs in found for ref in refs]):
        return False
    beyond = log(logbook.repo, [request.head, f"^{request.base}", *tips])
    return any(is_code_commit(logbook, commit) for commit in beyond)


def _not_updated(proposal: Proposal) -> Finding:
    logbook, branch, code = proposal.logbook, proposal.branch, proposal.code()
    commits = [commit for commit in proposal.commits if is_code_commit(logbook, commit)]
    lack = "its handoff says nothing new" if branch.own else "it has no handoff of its own"
    message = f"this pull request changes {plural(len(code), 'code file')}, but {lack}"
    fix = catch_up(logbook, branch, commits)
    if not logbook.snapshot.exists(CONFIG_PATH) and CONFIG_PATH not in proposal.touched():
        fix = f"{_merging(proposal.request.target)} && {fix}"  # it is older than the logbook
    return Finding("not-updated", branch.own or code[0], 1, message, fix)


def _merging(target: str) -> str:
    fetch = "git fetch origin && " if target.startswith("origin/") else ""
    return f"{fetch}git merge --no-edit {shlex.quote(target)}"


def _file_findings(proposal: Proposal) -> Iterator[Finding]:
    logbook, touched = proposal.logbook, set(proposal.touched())
    files = logbook_files(logbook, proposal.changes)
    for path in files:
        yield from check_file(logbook, proposal.branch, path)
    yield from decisions.removed(logbook, proposal.fork, proposal.request.head, files)
    yield from (found for found in contract.check(logbook) if found.path in touched)
