"""Which rules run on a commit or a checkout; `behind`."""

from collections.abc import Iterator, Sequence

from warmstart.git.history import Change, uncommitted
from warmstart.git.snapshots import Commit, Index
from warmstart.logbook.branch import Branch, current_branch_state
from warmstart.logbook.drift import Drift, measure_drift
from warmstart.logbook.store import Logbook
from warmstart.rules.finding import Finding, Report, apply_severities
from warmstart.text.terminal import plural

# `behind`: the handoff keeps up with the code.


def check_behind(logbook: Logbook, branch: Branch, drift: Drift) -> Iterator[Finding]:
    """A finding if there are more code commits since the handoff than `max_drift`."""
    limit = logbook.config.max_drift
    if len(drift.commits) <= limit:
        return
    from warmstart.rules.handoff_fix import update_handoff_command

    count = f"{'' if drift.exact else 'at least '}{plural(len(drift.commits), 'code commit')}"
    has_one = branch.own or drift.anchor
    state = "since the handoff last changed" if has_one else "with no handoff for this branch"
    message = f"{count} {state}; the limit is {limit}"
    path = branch.own or logbook.config.paths.handoffs
    yield Finding(
        "behind", path, 1, message, update_handoff_command(logbook, branch, drift.commits)
    )


# Which rules run on which files: in a commit, and over a whole checkout.


SHALLOW = "this clone is shallow, so `behind` and `stale-path` were skipped: git fetch --unshallow"


def check_all(logbook: Logbook) -> Report:
    """Every static rule: the logbook's, the bootstrap contract's and the wiring's."""
    from warmstart.rules.contract import check_bootstrap

    report = check_logbook(logbook)
    return report._replace(findings=[*report.findings, *check_bootstrap(logbook).findings])


def check_logbook(logbook: Logbook) -> Report:
    """The commit being made if the snapshot is the index; otherwise every logbook file."""
    branch = current_branch_state(logbook)
    if isinstance(logbook.snapshot, Index):
        return Report(apply_severities(logbook, _check_commit(logbook, branch, logbook.snapshot)))
    notes = [SHALLOW] if logbook.repo.is_shallow else []
    return Report(apply_severities(logbook, _check_checkout(logbook, branch)), notes)


def live_paths(logbook: Logbook, branch: Branch) -> list[str]:
    """The files that speak of the present. A landed handoff is a record of the past."""
    paths = logbook.config.paths
    named = (paths.agents, paths.progress, *logbook.decision_paths(), *branch.unlanded)
    return [path for path in dict.fromkeys(named) if logbook.snapshot.exists(path)]


def logbook_files(logbook: Logbook, changes: Sequence[Change]) -> list[str]:
    """The logbook's files among those that `changes` touch."""
    paths = dict.fromkeys(path for change in changes for path in (change.old_path, change.path))
    return [path for path in paths if _is_logbook_text(logbook, path)]


def _check_commit(logbook: Logbook, branch: Branch, index: Index) -> Iterator[Finding]:
    """Most commits change no logbook file and remove nothing, and so load few rules."""
    changes = _authored(index)
    if files := logbook_files(logbook, changes):
        yield from _check_changed(logbook, branch, files)
    if any(change.status in "DR" for change in changes):
        from warmstart.rules import stale_path

        for path in live_paths(logbook, branch):
            yield from stale_path.removed_now(logbook, path, changes)
    if not index.changes or any(logbook.is_code(change.path) for change in changes):
        yield from check_behind(logbook, branch, measure_drift(logbook, branch, index.changes))


def _check_changed(logbook: Logbook, branch: Branch, files: Sequence[str]) -> Iterator[Finding]:
    from warmstart.rules import stale_path
    from warmstart.rules.content import check_file

    for path in files:
        yield from check_file(logbook, branch, path)
    for path in set(files) & set(live_paths(logbook, branch)):
        yield from () if logbook.repo.is_shallow else stale_path.check(logbook, path, branch.head)
    yield from _removed_decisions(logbook, branch, files)


def _check_checkout(logbook: Logbook, branch: Branch) -> Iterator[Finding]:
    from warmstart.rules.content import check_text

    changes, paths = uncommitted(logbook.repo), logbook.config.paths
    files = list(dict.fromkeys([*live_paths(logbook, branch), *logbook_files(logbook, changes)]))
    yield from _check_changed(logbook, branch, files)
    for path in {*logbook.snapshot.list_files(paths.handoffs), paths.memory}.difference(files):
        if path and _is_logbook_text(logbook, path):
            yield from check_text(logbook, path)
    if not logbook.repo.is_shallow:
        yield from check_behind(logbook, branch, measure_drift(logbook, branch, changes))


def _removed_decisions(logbook: Logbook, branch: Branch, files: Sequence[str]) -> Iterator[Finding]:
    """A branch may drop a decision of its own until it lands, and a revert may drop any."""
    from warmstart.rules import decisions

    before = branch.head if branch.is_base else next(iter(branch.forks), None)
    if before and branch.head and not logbook.repo.resolve("REVERT_HEAD"):
        yield from decisions.removed(logbook, before, branch.head, files)


def _authored(index: Index) -> Sequence[Change]:
    """The staged changes, less what a merge merely brings in."""
    if not (merging := index.repo.resolve("MERGE_HEAD")):
        return index.changes
    theirs = Commit(index.repo, merging)
    return [
        change for change in index.changes if theirs.entry(change.path) != index.entry(change.path)
    ]


def _is_logbook_text(logbook: Logbook, path: str) -> bool:
    return logbook.owns(path) and (path.endswith(".md") or logbook.kind(path) is not None)
