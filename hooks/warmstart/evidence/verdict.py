"""Decide whether the code that is staged, or on disk, is the code that was tested."""

from collections.abc import Collection, Container, Sequence
from typing import Literal, NamedTuple

from warmstart.evidence.records import SOURCE_SUFFIXES, RunRecord, known_litter, load_records
from warmstart.evidence.ticks import with_earlier_ticks
from warmstart.evidence.worktree import WorkTreeScan, scan_work_tree
from warmstart.git.fingerprint import (
    EditedTree,
    changes_to_edits,
    differing_paths,
    edited_work_trees,
    tree_fingerprint,
    without_gitlinks,
)
from warmstart.git.repo import TreeEntry
from warmstart.git.snapshots import Index
from warmstart.logbook.store import Logbook

VerdictState = Literal["pass", "fail", "unconfirmed", "partial", "stale", "none"]


class Verdict(NamedTuple):
    """Hold what the tests say about some code. If none ran on it, the newest run is `stale`."""

    state: VerdictState
    record: RunRecord | None = None
    changed: tuple[str, ...] = ()  # of a stale work tree: the paths that differ from the run
    left_out: int = 0  # how many tested untracked files the commit lacks
    code: str = ""  # the fingerprint of the code; when stale, of what was tested
    tracked_code: str = ""  # of a work tree without its untracked files
    records: tuple[RunRecord, ...] = ()  # every run on this code, newest first
    plan: str = ""  # the blob id of the plan file, as `code` covers it


def staged_verdict(logbook: Logbook, plan: str | None = None) -> Verdict:
    """Return the verdict for the commit that is being made. It does not list what `changed`."""
    if not (records := load_records(logbook.repo)):
        return Verdict("none")
    repo = logbook.repo
    index = logbook.snapshot if isinstance(logbook.snapshot, Index) else Index(repo)
    staged = EditedTree(repo.head, changes_to_edits(index.changes))
    code = tree_fingerprint(repo, staged, logbook.own_paths)
    nested = [*repo.nested_work_trees, *edited_work_trees(repo, staged)]
    matching = tuple(
        record
        for record in records
        if _was_tested(
            logbook, record, _added_since(logbook, record, staged), staged, code, plan, nested
        )
    )
    if matching:
        record = deciding_record(matching)
        added = _added_since(logbook, record, staged)
        left_out = record.untracked.keys() - added.keys() - record.litter.keys()
        if any(path.endswith(SOURCE_SUFFIXES) for path in left_out):
            matching = ()  # the commit may lack the very tests that passed
        state = state_of(record)
        return Verdict(state, record, left_out=len(left_out), code=code, records=matching)
    return Verdict("stale", records[0], code=records[0].code)


def work_tree_verdict(logbook: Logbook, plan: str | None = None) -> Verdict:
    """Return the verdict for the files on disk, including untracked ones.

    Ticks in the file `plan` do not count as changes.
    """
    if not (records := load_records(logbook.repo)):
        return Verdict("none")
    litter = known_litter(logbook.repo.top, records)
    tested = {path for record in records for path in record.untracked} - litter
    return scanned_verdict(logbook, records, scan_work_tree(logbook, only=tested), litter, plan)


def scanned_verdict(
    logbook: Logbook,
    records: list[RunRecord],
    disk: WorkTreeScan,
    litter: Collection[str],
    plan: str | None = None,
) -> Verdict:
    """Return the verdict for a work tree that has already been read."""
    repo = logbook.repo
    current = disk.tree(without=litter)
    untested = tuple(path for path in disk.unread if path not in litter)
    # What is litter to one run may have been staged since, and is then code like any other.
    untracked_litter = {path for path in litter if not disk.tracked.entry(repo, path)}
    code = tree_fingerprint(repo, current, logbook.own_paths)
    matching = tuple(
        record
        for record in (() if untested else records)
        if _was_tested(
            logbook,
            record,
            _without(record.untracked, untracked_litter),
            current,
            code,
            plan,
            disk.work_trees,
        )
    )
    if matching:
        record = deciding_record(matching)
        plan_entry = current.entry(repo, plan) if plan else None
        return Verdict(
            state_of(record),
            record,
            code=code,
            tracked_code=tree_fingerprint(repo, disk.tracked, logbook.own_paths),
            records=matching,
            plan=plan_entry.oid if plan_entry else "",
        )
    newest = records[0]
    tested = newest.tracked.plus(_without(newest.untracked, untracked_litter))
    current = _with_tested_ticks(logbook, newest, current, plan)
    paths = {*differing_paths(repo, tested, current), *untested, *newest.edited}
    paths -= {*disk.work_trees, *newest.work_trees}
    changed = tuple(sorted(path for path in paths if not logbook.owns(path)))
    return Verdict("stale", newest, changed, code=newest.code)


def _added_since(logbook: Logbook, record: RunRecord, staged: EditedTree) -> dict[str, TreeEntry]:
    """Return the tested untracked files that have been added to git since the run.

    One that was committed and then removed is included, so that its removal counts as a change.
    """
    repo = logbook.repo
    return {
        path: entry
        for path, entry in record.untracked.items()
        if staged.entry(repo, path)
        or (path not in record.tracked.edits and EditedTree(staged.base).entry(repo, path))
    }


def _was_tested(
    logbook: Logbook,
    record: RunRecord,
    untracked: dict[str, TreeEntry],
    tree: EditedTree,
    code: str,
    plan: str | None,
    work_trees: Sequence[str],
) -> bool:
    """Return whether `tree` is the record's tracked files plus these of its `untracked` files.

    `code` is the tree's fingerprint, which is the same for every record. It covers any gitlink
    of a nested work tree, as it does in every clone, but those are left out of the comparison.
    """
    repo, own_paths = logbook.repo, logbook.own_paths
    if record.edited:
        return False
    nested, tested = {*work_trees, *record.work_trees}, record.tracked.plus(untracked)
    current = without_gitlinks(repo, _with_tested_ticks(logbook, record, tree, plan), nested)
    if current is not tree:
        code = tree_fingerprint(repo, current, own_paths)
    tested_code = without_gitlinks(repo, tested, nested)
    if tested_code is tested and untracked.keys() == record.untracked.keys() - record.litter:
        return code == record.code
    return code == tree_fingerprint(repo, tested_code, own_paths)


def _with_tested_ticks(
    logbook: Logbook, record: RunRecord, tree: EditedTree, plan: str | None
) -> EditedTree:
    """Return `tree` with its plan as the record tested it, if only the ticks differ."""
    if plan and (tested := record.tracked.plus(record.untracked).entry(logbook.repo, plan)):
        versions = with_earlier_ticks(logbook, tree, plan, [tested.oid], record.unticked)
        return next(iter(versions), tree)
    return tree


def _without(files: dict[str, TreeEntry], names: Container[str]) -> dict[str, TreeEntry]:
    return {path: entry for path, entry in files.items() if path not in names}


def deciding_record(records: Sequence[RunRecord]) -> RunRecord:
    """Return the run that decides the verdict, among runs on the same code.

    It is the newest whole pass, unless a newer failure stands, or else simply the newest. A named
    failure stands until its command passes in full, and any other until its command exits with 0.
    """
    passed, not_failed = set(), set()
    for record in records:
        state = state_of(record)
        stands = record.failing and not (record.partial and record.command in passed)
        if state == "pass" or stands:
            return record
        if state == "fail" and not record.partial and record.command not in not_failed:
            return record
        if state != "fail":
            not_failed.add(record.command)
        if state == "partial":
            passed.add(record.command)
    return records[0]


def state_of(record: RunRecord) -> VerdictState:
    """Return what a run says about the code that it ran on."""
    if record.result.failed:
        return "fail"
    if not record.confirmed:
        return "unconfirmed"
    return "partial" if record.partial else "pass"
