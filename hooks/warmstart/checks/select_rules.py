"""Choose which rules run on which files, for a commit or a whole checkout, and check `behind`.

Most rules are imported where they are used: an ordinary commit needs few of them.
"""

import contextlib
from collections.abc import Iterator, Sequence

from warmstart.checks.commit_decisions import CommitDecisions
from warmstart.git.history import Change, LogEntry, read_log, touched_paths, without_work_trees
from warmstart.git.snapshots import Commit, Index
from warmstart.logbook.authors import is_agent_commit
from warmstart.logbook.drift import adds_config, commits_revert
from warmstart.logbook.finding import Finding, Report, apply_severities
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook
from warmstart.logbook.waivers import waived_commits
from warmstart.text.terminal import plural

_SHALLOW_NOTE = (
    "this clone is shallow, so `behind` and `stale-path` were skipped: git fetch --unshallow"
)


def check_all(state: WorkState) -> Report:
    """Run every static rule: those for the logbook, the bootstrap contract and the wiring."""
    from warmstart.checks.contract import check_bootstrap

    report = check_logbook(state)
    return report._replace(findings=[*report.findings, *check_bootstrap(state.logbook).findings])


def check_logbook(state: WorkState) -> Report:
    """Check the staged changes if the snapshot is the index, and otherwise every logbook file."""
    if isinstance(state.logbook.snapshot, Index):
        return _commit_report(state, state.logbook.snapshot)
    return _checkout_report(state)


def check_behind(state: WorkState) -> Iterator[Finding]:
    """Yield a finding if more than `max_drift` code commits follow the last handoff update."""
    drift, limit = state.drift, state.logbook.config.max_drift
    if len(drift.commits) <= limit or len(commits := _commits_owing_handoff(state)) <= limit:
        return
    from warmstart.checks.handoff_fix import update_handoff_command

    count = plural(len(commits), "code commit")
    if not drift.exact:
        count = f"at least {count}"
    has_handoff = state.branch.own or drift.last_update
    when = "since the handoff last changed" if has_handoff else "with no handoff for this branch"
    if (update := drift.last_update) and state.logbook.note_paths() and adds_config(update.changes):
        when = "since the logbook was added"  # the briefing counts from the notes, which are older
    message = f"{count} {when}; the limit is {limit}"
    path = state.branch.own or state.logbook.config.paths.handoffs
    yield Finding("behind", path, 1, message, update_handoff_command(state))


def _commits_owing_handoff(state: WorkState) -> Sequence[LogEntry]:
    """Return the code commits since the handoff, without those that the gate would excuse."""
    branch, commits = state.branch, state.drift.commits
    if not branch.is_base:
        own = read_log(state.repo, [str(branch.head), *(f"^{base}" for base in branch.bases)])
        waived = waived_commits(own)
    else:
        own, waived = list(commits), set()
    if state.logbook.config.gate.handoff_from == "agents" and not any(map(is_agent_commit, own)):
        return ()
    return [commit for commit in commits if commit.oid not in waived]


def changed_logbook_files(logbook: Logbook, changes: Sequence[Change]) -> list[str]:
    """Return the logbook files that `changes` touch."""
    return [path for path in touched_paths(changes) if _is_logbook_text(logbook, path)]


def _live_paths(state: WorkState) -> list[str]:
    """Return the files that describe the present, if they are readable.

    A landed handoff is a record of the past.
    """
    logbook = state.logbook
    paths = logbook.config.paths
    agents = (paths.agents, *logbook.nested_agents_paths)
    named = (*agents, paths.progress, *logbook.decision_paths(), *state.branch.unlanded)
    return [
        p for p in dict.fromkeys(named) if logbook.snapshot.exists(p) and logbook.is_readable(p)
    ]


def _commit_report(state: WorkState, index: Index) -> Report:
    """Check the staged changes, and name the decisions on their files."""
    logbook = state.logbook
    changes = _authored_changes(index)
    decisions = CommitDecisions(state, changes)
    findings = list(_check_commit(state, index, changes))
    findings += decisions.check_renames(findings)
    broken = decisions.check_broken()
    notes = [*broken.notes, *decisions.announce()]
    if files := changed_logbook_files(logbook, changes):
        from warmstart.checks.decision_log import prose_decision_notes, unscoped_check_notes

        notes += [*unscoped_check_notes(logbook, files), *prose_decision_notes(state, files)]
    rated = [each for each in apply_severities(logbook, findings) if not _is_repeat(state, each)]
    return Report([*rated, *broken.findings], notes)


def _is_repeat(state: WorkState, finding: Finding) -> bool:
    """Return whether a base branch has had this `behind` warning since its last handoff.

    The first is recorded. Most of a base's commits are other people's, so it would never stop.
    """
    if (finding.rule, finding.severity) != ("behind", "warning") or not state.branch.is_base:
        return False
    update = state.drift.last_update
    warning = ascii((state.branch.name, update and update.oid))
    with contextlib.suppress(OSError), open(state.repo.state_dir / "behind", "a+") as record:
        record.seek(0)
        if warning in record.read():
            return True
        print(warning, file=record)
    return False


def _check_commit(state: WorkState, index: Index, changes: Sequence[Change]) -> Iterator[Finding]:
    """Check the staged changes, loading only the rules that they could break."""
    if files := changed_logbook_files(state.logbook, changes):
        from warmstart.checks.decision_log import check_duplicate_ids

        yield from _check_files(state, files)
        yield from check_duplicate_ids(state, files)
    if any(change.removes_old_path for change in changes):
        from warmstart.checks import stale_path

        for path in _live_paths(state):
            yield from stale_path.check_removed_paths(state, path, changes)
    if not index.changes or any(state.logbook.is_code(change.path) for change in changes):
        yield from check_behind(state)


def _check_files(state: WorkState, files: Sequence[str]) -> Iterator[Finding]:
    from warmstart.checks import stale_path
    from warmstart.checks.content import check_closes, check_file

    for path in files:
        yield from check_file(state, path)
    for path in set(files) & set(_live_paths(state)):
        yield from check_closes(state, path)
        if not state.logbook.repo.is_shallow:
            yield from stale_path.check_stale_paths(state, path)
    yield from _check_decisions_kept(state, files)


def _checkout_report(state: WorkState) -> Report:
    """Check every logbook file, and check the uncommitted changes against the decisions."""
    from warmstart.checks.decision_log import unscoped_check_notes

    logbook = state.logbook
    notes = [_SHALLOW_NOTE] if logbook.repo.is_shallow else []
    notes += unscoped_check_notes(logbook, _live_paths(state))
    findings = apply_severities(logbook, _check_checkout(state))
    broken = CommitDecisions(state, state.uncommitted_changes).check_broken()
    return Report([*findings, *broken.findings], [*notes, *broken.notes])


def _check_checkout(state: WorkState) -> Iterator[Finding]:
    """Check the live and the changed files fully, and the text of the other logbook files."""
    from warmstart.checks.content import check_text
    from warmstart.checks.decision_log import check_duplicate_ids

    logbook, branch = state.logbook, state.branch
    paths = logbook.config.paths
    if branch.own and not branch.is_base:
        logbook.require_readable(branch.own)
    live, changed = _live_paths(state), changed_logbook_files(logbook, state.uncommitted_changes)
    files = list(dict.fromkeys([*live, *changed]))
    # A team's own decision record is asked for its reason only when someone changes it.
    records = {*logbook.decision_paths()} - {paths.decisions, *changed}
    for finding in _check_files(state, files):
        if finding.rule != "decision-incomplete" or finding.path not in records:
            yield finding
    yield from check_duplicate_ids(state, [*files, *logbook.handoff_paths()])
    others = {*logbook.snapshot.list_files(paths.handoffs), *logbook.note_paths(), paths.memory}
    for path in others.difference(files):
        if _is_logbook_text(logbook, path) and logbook.is_readable(path):
            yield from check_text(logbook, path)
    if not logbook.repo.is_shallow:
        yield from check_behind(state)


def _check_decisions_kept(state: WorkState, files: Sequence[str]) -> Iterator[Finding]:
    """Check that no landed decision was removed.

    A branch may drop a decision of its own until it lands, and a revert may drop any.
    """
    from warmstart.checks.decision_log import check_removed_decisions

    branch = state.branch
    before = branch.head if branch.is_base else next(iter(branch.merge_bases), None)
    if before and branch.head and not commits_revert(state.repo):
        yield from check_removed_decisions(state, before, files)


def _authored_changes(index: Index) -> Sequence[Change]:
    """Return the staged changes, without those that a merge only brings in."""
    if not (merge_head := index.repo.resolve("MERGE_HEAD")):
        return without_work_trees(index.repo, index.changes)
    theirs = Commit(index.repo, merge_head)
    return [
        change for change in index.changes if theirs.entry(change.path) != index.entry(change.path)
    ]


def _is_logbook_text(logbook: Logbook, path: str) -> bool:
    if f"{logbook.config.paths.handoffs}/".startswith(f"{path}/"):
        return True  # a link in place of the folder
    return bool(path and logbook.kind(path)) or (logbook.owns(path) and path.endswith(".md"))
