"""Decide whether the code that is staged, or on disk, is the code that was tested."""

from collections.abc import Collection, Container
from typing import Literal, NamedTuple

from warmstart.evidence.records import RunRecord, known_litter, load_records
from warmstart.evidence.worktree import WorkTreeScan, scan_work_tree
from warmstart.git.fingerprint import (
    EditedTree,
    changes_to_edits,
    differing_paths,
    tree_fingerprint,
)
from warmstart.git.repo import TreeEntry
from warmstart.git.snapshots import Index
from warmstart.logbook.store import Logbook

VerdictState = Literal["pass", "fail", "stale", "none"]


class Verdict(NamedTuple):
    """Hold the result of the newest run on this exact code, or else the newest run as `stale`."""

    state: VerdictState
    record: RunRecord | None = None
    changed: tuple[str, ...] = ()  # of a stale work tree: the paths that differ from the run
    left_out: int = 0  # how many tested untracked files the commit lacks
    code: str = ""  # the fingerprint of the code; when stale, of what was tested
    tracked_code: str = ""  # of a work tree without its untracked files


def staged_verdict(logbook: Logbook) -> Verdict:
    """Return the verdict for the commit that is being made. It does not list what `changed`."""
    if not (records := load_records(logbook.repo)):
        return Verdict("none")
    repo = logbook.repo
    index = logbook.snapshot if isinstance(logbook.snapshot, Index) else Index(repo)
    staged = EditedTree(repo.head, changes_to_edits(index.changes))
    code = tree_fingerprint(repo, staged, logbook.own_paths)
    for record in records:
        added = _added_since(logbook, record, staged)
        if _was_tested(logbook, record, added, code):
            left_out = record.untracked.keys() - added.keys() - record.litter.keys()
            return Verdict(_state_of(record), record, left_out=len(left_out), code=code)
    return Verdict("stale", records[0], code=records[0].code)


def work_tree_verdict(logbook: Logbook) -> Verdict:
    """Return the verdict for the files on disk, including untracked ones."""
    if not (records := load_records(logbook.repo)):
        return Verdict("none")
    litter = known_litter(logbook.repo.top, records)
    tested = {path for record in records for path in record.untracked} - litter
    return scanned_verdict(logbook, records, scan_work_tree(logbook, only=tested), litter)


def scanned_verdict(
    logbook: Logbook, records: list[RunRecord], disk: WorkTreeScan, litter: Collection[str]
) -> Verdict:
    """Return the verdict for a work tree that has already been read."""
    repo = logbook.repo
    current = disk.tracked.plus(_without(disk.untracked, litter))
    untested = tuple(path for path in disk.unread if path not in litter)
    # What is litter to one run may have been staged since, and is then code like any other.
    untracked_litter = {path for path in litter if not disk.tracked.entry(repo, path)}
    code = tree_fingerprint(repo, current, logbook.own_paths)
    for record in () if untested else records:
        if _was_tested(logbook, record, _without(record.untracked, untracked_litter), code):
            tracked_code = tree_fingerprint(repo, disk.tracked, logbook.own_paths)
            return Verdict(_state_of(record), record, code=code, tracked_code=tracked_code)
    newest = records[0]
    tested = newest.tracked.plus(_without(newest.untracked, untracked_litter))
    paths = {*differing_paths(repo, tested, current), *untested, *newest.edited}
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
    logbook: Logbook, record: RunRecord, untracked: dict[str, TreeEntry], code: str
) -> bool:
    """Return whether `code` is the record's tracked files plus these of its `untracked` files."""
    if record.edited:
        return False
    if untracked.keys() == record.untracked.keys() - record.litter:
        return code == record.code
    return code == tree_fingerprint(logbook.repo, record.tracked.plus(untracked), logbook.own_paths)


def _without(files: dict[str, TreeEntry], names: Container[str]) -> dict[str, TreeEntry]:
    return {path: entry for path, entry in files.items() if path not in names}


def _state_of(record: RunRecord) -> VerdictState:
    return "pass" if record.result.passed else "fail"
