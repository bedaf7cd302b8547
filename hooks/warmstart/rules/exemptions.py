"""Work out why a pull request needs no handoff, or why its waiver does not count."""

from collections import Counter
from collections.abc import Iterable

from warmstart.config import CONFIG_PATH
from warmstart.git import refs
from warmstart.git.history import (
    Change,
    LogEntry,
    changes_between,
    lines_changed,
    merge_bases,
    read_log,
)
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.drift import commit_exemption
from warmstart.logbook.waivers import explain_refused_waiver, waiver_reason
from warmstart.rules.pull_request import PullRequestChanges
from warmstart.rules.upkeep import find_upkeep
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
        _waiver_reason(pull)
        or release_reason(pull)
        or _exempt_commits_reason(pull, code_paths)
        or _small_change_reason(pull, code_paths)
    )


def refused_waiver_notes(pull: PullRequestChanges) -> list[str]:
    """Return why each waiver in a failed pull request, or attempt at one, does not count."""
    notes = []
    if refusal := explain_refused_waiver(pull.request.body):
        notes.append(_refusal_note("the pull request's body", *refusal))
    for commit in pull.commits:
        place = f"commit {commit.oid[:7]}"
        if reason := waiver_reason(commit.message):
            notes.append(_refusal_note(place, reason, "the change that it excused has landed"))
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


def _waiver_reason(pull: PullRequestChanges) -> str | None:
    unlanded = (
        reason
        for commit in pull.commits
        if (reason := waiver_reason(commit.message)) and not has_landed(pull, commit)
    )
    reason = waiver_reason(pull.request.body) or next(unlanded, None)
    return reason and f"the handoff was waived: {display_line(reason, 200)}"


def has_landed(pull: PullRequestChanges, commit: LogEntry) -> bool:
    """Return whether the base has taken the branch up to `commit` or beyond, by squash or rebase.

    It has if its own commits made every edit that the branch had made by then. Edits are compared
    by line, because the base may have changed the same files before and since.
    """
    repo, base, head = pull.logbook.repo, pull.request.base, pull.request.head
    paths = {change.path for each in pull.commits for change in each.changes}
    base_commits = read_log(repo, [base, f"^{commit.oid}"], "--no-merges")
    landed = _line_edits(
        repo, (change for each in base_commits for change in each.changes if change.path in paths)
    )
    if not landed:
        return False
    later = repo.git("rev-list", "--reverse", "--ancestry-path", f"{commit.oid}..{head}").split()
    for tip in (commit.oid, *later):
        start = merge_bases(repo, [tip], [base])
        edits = _line_edits(repo, changes_between(repo, next(iter(start), None), tip))
        if edits and edits <= landed:
            return True
    return False


def _line_edits(repo: Repo, changes: Iterable[Change]) -> set[tuple[str, str, bytes]]:
    """Return the lines that `changes` add to each path (`+`) or remove from it (`-`)."""

    def count_lines(oid: str) -> Counter[bytes]:
        blob = repo.read_object(oid) if oid else None
        return Counter(blob.data.split(b"\n") if blob else oid.encode().split())  # or a submodule

    edits: set[tuple[str, str, bytes]] = set()
    for change in changes:
        before, after = count_lines(change.old_oid), count_lines(change.oid)
        if change.old_path == change.path:
            before, after = before - after, after - before
        edits.update((change.old_path, "-", line) for line in before)
        edits.update((change.path, "+", line) for line in after)
        if not before and not after:  # only the order of its lines changed, or its mode
            edits.add((change.path, "=", change.oid.encode()))
    return edits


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


def _small_change_reason(pull: PullRequestChanges, code_paths: list[str]) -> str | None:
    if not (min_lines := pull.logbook.config.min_lines):
        return None
    counts = lines_changed(pull.logbook.repo, pull.merge_base, pull.request.head)
    # A file without a line count, such as a binary one, is never a small change.
    total = sum(min_lines if (lines := counts.get(path)) is None else lines for path in code_paths)
    if total >= min_lines:
        return None
    return f"it changes {plural(total, 'line')} of code, under min_lines ({min_lines})"
