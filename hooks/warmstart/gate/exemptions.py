"""Work out why a pull request needs no handoff, or why its waiver does not count."""

from warmstart.config import CONFIG_PATH
from warmstart.gate.pull_request import PullRequestChanges
from warmstart.gate.upkeep import find_upkeep
from warmstart.git import refs
from warmstart.git.history import lines_changed, touched_paths
from warmstart.git.snapshots import Commit
from warmstart.logbook.authors import is_agent_commit
from warmstart.logbook.drift import commit_exemption
from warmstart.logbook.waivers import (
    WAIVER_LABEL,
    explain_refused_waiver,
    waived_commits,
    waiver_reason,
)
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import plural

_MAX_REFUSAL_NOTES = 3


def exemption_reason(pull: PullRequestChanges) -> str | None:
    """Return the first reason why the pull request needs no handoff, if there is one."""
    if not Commit(pull.logbook.repo, pull.request.base).exists(CONFIG_PATH):
        return "this is the change that adopts warmstart"
    if not pull.changes:
        return "it changes nothing, beyond what a base branch already holds"
    if not (code_paths := pull.code_paths()):
        return "it changes no code, only logbook files or exempt paths"
    repo = pull.logbook.repo
    upkeep = find_upkeep(Commit(repo, pull.merge_base), Commit(repo, pull.request.head), code_paths)
    if not (code_paths := [path for path in code_paths if path not in upkeep]):
        return f"it is only {' and '.join(sorted(set(upkeep.values())))}"
    return (
        _waiver_reason(pull, code_paths)
        or release_reason(pull)
        or _exempt_commits_reason(pull, code_paths)
        or _small_change_reason(pull, code_paths)
        or _no_agent_reason(pull)
    )


def refused_waiver_notes(pull: PullRequestChanges) -> list[str]:
    """Return why each waiver in a failed pull request, or attempt at one, does not count."""
    notes = []
    if refusal := explain_refused_waiver(pull.request.body):
        notes.append(_refusal_note("the pull request's body", *refusal))
    for commit in pull.commits:
        place = f"commit {commit.oid[:7]}"
        if reason := waiver_reason(commit.message):
            notes.append(_refusal_note(place, reason, "code has changed since that commit"))
        elif refusal := explain_refused_waiver(commit.message):
            notes.append(_refusal_note(place, *refusal))
    return notes[:_MAX_REFUSAL_NOTES]


def _refusal_note(place: str, quote: str, problem: str) -> str:
    return f'the waiver "{display_line(quote, 80)}" in {place} does not count: {problem}'


def release_reason(pull: PullRequestChanges) -> str | None:
    """Return the reason for exemption if this merges one base branch into another.

    Its work cannot be judged again, since a waiver in a pull request's body leaves no trace in git.
    """
    request, bases = pull.request, pull.logbook.config.base_branches
    names = {request.branch, request.target_name}
    if (
        request.from_fork
        or len(names) < 2
        or not all(refs.branch_matches(name, bases) for name in names)
    ):
        return None
    return "it merges one base branch into another, and its changes have landed already"


def _waiver_reason(pull: PullRequestChanges, code_paths: list[str]) -> str | None:
    reason = waiver_reason(pull.request.body) or _commit_waiver_reason(pull, code_paths)
    if reason:
        return f"the handoff was waived: {display_line(reason, 200)}"
    if WAIVER_LABEL in (label.strip().casefold() for label in pull.request.labels):
        return f"the handoff was waived by the label `{WAIVER_LABEL}`"
    return None


def _commit_waiver_reason(pull: PullRequestChanges, code_paths: list[str]) -> str | None:
    """Return the reason of the newest waiver in a commit, if no code that needs one comes later.

    So a waiver that has landed, in whatever form, does not excuse the branch's next pull request.
    """
    if not (waivers := [commit for commit in pull.commits if waiver_reason(commit.message)]):
        return None
    logbook, waived, unexplained = pull.logbook, waived_commits(pull.commits), set(code_paths)
    for commit in pull.commits:
        paths = set(touched_paths(commit.changes)).intersection(code_paths)
        if paths and commit.oid not in waived and not commit_exemption(logbook.config, commit):
            return None
        unexplained -= paths
    # What no commit accounts for was edited in a merge.
    then, now = (Commit(logbook.repo, oid) for oid in (waivers[0].oid, pull.request.head))
    is_covered = all(then.entry(path) == now.entry(path) for path in unexplained)
    return waiver_reason(waivers[0].message) if is_covered else None


def _exempt_commits_reason(pull: PullRequestChanges, code_paths: list[str]) -> str | None:
    wanted, covered, reasons = set(code_paths), set(), set()
    for commit in pull.commits:
        if paths := wanted.intersection(change.path for change in commit.changes):
            if not (reason := commit_exemption(pull.logbook.config, commit)):
                return None
            covered |= paths
            reasons.add(reason)
    # What no commit accounts for was edited in a merge.
    return f"its code comes from {' and '.join(sorted(reasons))}" if covered == wanted else None


def _no_agent_reason(pull: PullRequestChanges) -> str | None:
    if pull.logbook.config.gate.handoff_from == "all" or any(map(is_agent_commit, pull.commits)):
        return None
    return "no commit is known to be an agent's, and gate.handoff_from is `agents`"


def _small_change_reason(pull: PullRequestChanges, code_paths: list[str]) -> str | None:
    if not (min_lines := pull.logbook.config.min_lines):
        return None
    counts = lines_changed(pull.logbook.repo, pull.merge_base, pull.request.head)
    # A file without a line count, such as a binary one, is never a small change.
    total = sum(min_lines if (lines := counts.get(path)) is None else lines for path in code_paths)
    if total >= min_lines:
        return None
    return f"it changes {plural(total, 'line')} of code, under min_lines ({min_lines})"
