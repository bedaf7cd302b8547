"""Choose which rules run on which files, for a commit or a whole checkout, and check `behind`.

Most rules are imported where they are used: an ordinary commit needs few of them.
"""

from collections.abc import Iterator, Sequence

from warmstart.git.history import Change, touched_paths, uncommitted_changes
from warmstart.git.snapshots import Commit, Index
from warmstart.logbook.branch import Branch, current_branch_state
from warmstart.logbook.drift import Drift, measure_drift
from warmstart.logbook.store import Logbook
from warmstart.rules.commit_decisions import CommitDecisions
from warmstart.rules.finding import Finding, Report, apply_severities, assign_severities
from warmstart.text.terminal import plural

_SHALLOW_NOTE = (
    "this clone is shallow, so `behind` and `stale-path` were skipped: git fetch --unshallow"
)


def check_all(logbook: Logbook) -> Report:
    """Run every static rule: those for the logbook, the bootstrap contract and the wiring."""
    from warmstart.rules.contract import check_bootstrap

    report = check_logbook(logbook)
    return report._replace(findings=[*report.findings, *check_bootstrap(logbook).findings])


def check_logbook(logbook: Logbook, branch: Branch | None = None) -> Report:
    """Check the staged changes if the snapshot is the index, and otherwise every logbook file."""
    branch = branch or current_branch_state(logbook)
    if isinstance(logbook.snapshot, Index):
        return _commit_report(logbook, branch, logbook.snapshot)
    return _checkout_report(logbook, branch)


def check_behind(logbook: Logbook, branch: Branch, drift: Drift) -> Iterator[Finding]:
    """Yield a finding if more than `max_drift` code commits follow the last handoff update."""
    limit = logbook.config.max_drift
    if len(drift.commits) <= limit:
        return
    from warmstart.rules.handoff_fix import update_handoff_command

    count = plural(len(drift.commits), "code commit")
    if not drift.exact:
        count = f"at least {count}"
    has_handoff = branch.own or drift.last_update
    state = "since the handoff last changed" if has_handoff else "with no handoff for this branch"
    message = f"{count} {state}; the limit is {limit}"
    path = branch.own or logbook.config.paths.handoffs
    fix = update_handoff_command(logbook, branch, drift.commits)
    yield Finding("behind", path, 1, message, fix)


def changed_logbook_files(logbook: Logbook, changes: Sequence[Change]) -> list[str]:
    """Return the logbook files that `changes` touch."""
    return [path for path in touched_paths(changes) if _is_logbook_text(logbook, path)]


def _live_paths(logbook: Logbook, branch: Branch) -> list[str]:
    """Return the files that describe the present, if they are readable.

    A landed handoff is a record of the past.
    """
    paths = logbook.config.paths
    agents = (paths.agents, *logbook.nested_agents_paths)
    named = (*agents, paths.progress, *logbook.decision_paths(), *branch.unlanded)
    return [
        p for p in dict.fromkeys(named) if logbook.snapshot.exists(p) and logbook.is_readable(p)
    ]


def _commit_report(logbook: Logbook, branch: Branch, index: Index) -> Report:
    """Check the staged changes, and name the decisions on their files."""
    changes = _authored_changes(index)
    decisions = CommitDecisions(logbook, branch, changes)
    findings = list(_check_commit(logbook, branch, index, changes))
    findings += decisions.check_renames(findings)
    broken = assign_severities(logbook.config, decisions.check_broken())
    notes = decisions.announce()
    if files := changed_logbook_files(logbook, changes):
        from warmstart.rules.decisions import unscoped_check_notes

        notes += unscoped_check_notes(logbook, files)
    return Report([*apply_severities(logbook, findings), *broken], notes)


def _check_commit(
    logbook: Logbook, branch: Branch, index: Index, changes: Sequence[Change]
) -> Iterator[Finding]:
    """Check the staged changes, loading only the rules that they could break."""
    if files := changed_logbook_files(logbook, changes):
        from warmstart.rules.decisions import check_duplicate_ids

        yield from _check_files(logbook, branch, files)
        yield from check_duplicate_ids(logbook, files)
    if any(change.removes_old_path for change in changes):
        from warmstart.rules import stale_path

        for path in _live_paths(logbook, branch):
            yield from stale_path.check_removed_paths(logbook, path, changes)
    if not index.changes or any(logbook.is_code(change.path) for change in changes):
        yield from check_behind(logbook, branch, measure_drift(logbook, branch, index.changes))


def _check_files(logbook: Logbook, branch: Branch, files: Sequence[str]) -> Iterator[Finding]:
    from warmstart.rules import stale_path
    from warmstart.rules.content import check_closes, check_file

    for path in files:
        yield from check_file(logbook, branch, path)
    for path in set(files) & set(_live_paths(logbook, branch)):
        yield from check_closes(logbook, path)
        if not logbook.repo.is_shallow:
            yield from stale_path.check_stale_paths(logbook, path, branch.head)
    yield from _check_decisions_kept(logbook, branch, files)


def _checkout_report(logbook: Logbook, branch: Branch) -> Report:
    """Check every logbook file, and check the uncommitted changes against the decisions."""
    from warmstart.rules.decisions import unscoped_check_notes

    notes = [_SHALLOW_NOTE] if logbook.repo.is_shallow else []
    notes += unscoped_check_notes(logbook, _live_paths(logbook, branch))
    changes = uncommitted_changes(logbook.repo)
    findings = apply_severities(logbook, _check_checkout(logbook, branch, changes))
    broken = CommitDecisions(logbook, branch, changes).check_broken()
    return Report([*findings, *assign_severities(logbook.config, broken)], notes)


def _check_checkout(
    logbook: Logbook, branch: Branch, changes: Sequence[Change]
) -> Iterator[Finding]:
    """Check the live and the changed files fully, and the text of the other logbook files."""
    from warmstart.rules.content import check_text
    from warmstart.rules.decisions import check_duplicate_ids

    paths = logbook.config.paths
    if branch.own and not branch.is_base:
        logbook.require_readable(branch.own)
    live, changed = _live_paths(logbook, branch), changed_logbook_files(logbook, changes)
    files = list(dict.fromkeys([*live, *changed]))
    yield from _check_files(logbook, branch, files)
    yield from check_duplicate_ids(logbook, [*files, *logbook.handoff_paths()])
    for path in {*logbook.snapshot.list_files(paths.handoffs), paths.memory}.difference(files):
        if _is_logbook_text(logbook, path) and logbook.is_readable(path):
            yield from check_text(logbook, path)
    if not logbook.repo.is_shallow:
        yield from check_behind(logbook, branch, measure_drift(logbook, branch, changes))


def _check_decisions_kept(
    logbook: Logbook, branch: Branch, files: Sequence[str]
) -> Iterator[Finding]:
    """Check that no landed decision was removed.

    A branch may drop a decision of its own until it lands, and a revert may drop any.
    """
    from warmstart.rules.decisions import check_removed_decisions

    before = branch.head if branch.is_base else next(iter(branch.merge_bases), None)
    if before and branch.head and not logbook.repo.resolve("REVERT_HEAD"):
        yield from check_removed_decisions(logbook, before, branch.head, files)


def _authored_changes(index: Index) -> Sequence[Change]:
    """Return the staged changes, without those that a merge only brings in."""
    if not (merge_head := index.repo.resolve("MERGE_HEAD")):
        return index.changes
    theirs = Commit(index.repo, merge_head)
    return [
        change for change in index.changes if theirs.entry(change.path) != index.entry(change.path)
    ]


def _is_logbook_text(logbook: Logbook, path: str) -> bool:
    if f"{logbook.config.paths.handoffs}/".startswith(f"{path}/"):
        return True  # a link in place of the folder
    return bool(path and logbook.kind(path)) or (logbook.owns(path) and path.endswith(".md"))
