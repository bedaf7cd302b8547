"""Was this code tested?."""

from collections.abc import Collection, Container, Sequence
from typing import Literal, NamedTuple

from warmstart.evidence import records
from warmstart.evidence.records import RunRecord, known_litter, load
from warmstart.evidence.worktree import OnDisk, capture
from warmstart.git.fingerprint import Tree, as_edits, differences, fingerprint
from warmstart.git.history import Change, uncommitted
from warmstart.git.repo import TreeEntry
from warmstart.git.snapshots import Index
from warmstart.logbook.store import Logbook

# Whether the code that is staged, or on disk, is the code that was tested.


State = Literal["pass", "fail", "stale", "none"]


class Verdict(NamedTuple):
    """From the newest run on this very code, or else, as `stale`, from the newest run of all."""

    state: State
    record: RunRecord | None = None
    changed: tuple[str, ...] = ()  # when stale: where the code differs from what was tested
    left_out_paths: tuple[str, ...] = ()  # tested untracked files that the commit lacks
    code: str = ""  # the fingerprint of what was judged; when stale, of what was tested
    tracked_code: str = ""  # of a work tree without its untracked files

    @property
    def left_out(self) -> int:
        """How many untracked files were tested and are not in the commit."""
        return len(self.left_out_paths)


def judge_staged(logbook: Logbook, explain: bool = True) -> Verdict:
    """The verdict for the commit that is being made. With `explain`, it says what `changed`."""
    if not (records := load(logbook.repo)):
        return Verdict("none")
    repo = logbook.repo
    index = logbook.snapshot if isinstance(logbook.snapshot, Index) else Index(repo)
    staged = Tree(repo.head, as_edits(index.changes))
    code = fingerprint(repo, staged, logbook.own_paths)
    for record in records:
        taken = _taken(logbook, record, staged)
        if _was_tested(logbook, record, taken, code):
            left_out = sorted(record.untracked.keys() - taken.keys() - record.litter.keys())
            return Verdict(_result(record), record, (), tuple(left_out), code)
    if not explain:
        return Verdict("stale", records[0], code=records[0].code)
    return _stale(logbook, records[0], _taken(logbook, records[0], staged), staged)


def judge_work_tree(logbook: Logbook) -> Verdict:
    """The verdict for the files on disk, untracked ones too."""
    if not (records := load(logbook.repo)):
        return Verdict("none")
    litter = known_litter(logbook.repo.top, records)
    tested = {path for record in records for path in record.untracked} - litter
    return judge_on_disk(logbook, records, capture(logbook, only=tested), litter)


def judge_on_disk(
    logbook: Logbook, records: list[RunRecord], disk: OnDisk, litter: Collection[str]
) -> Verdict:
    """`judge_work_tree`, for a work tree that has been read already."""
    repo = logbook.repo
    present = disk.tracked.plus(_without(disk.untracked, litter))
    untested = tuple(path for path in disk.unread if path not in litter)
    # What is litter to one run may have been staged since, and is then code like any other.
    loose = {path for path in litter if not disk.tracked.entry(repo, path)}
    code = fingerprint(repo, present, logbook.own_paths)
    for record in () if untested else records:
        if _was_tested(logbook, record, _without(record.untracked, loose), code):
            tracked_code = fingerprint(repo, disk.tracked, logbook.own_paths)
            return Verdict(_result(record), record, (), (), code, tracked_code)
    return _stale(logbook, records[0], _without(records[0].untracked, loose), present, untested)


def _taken(logbook: Logbook, record: RunRecord, staged: Tree) -> dict[str, TreeEntry]:
    """The tested untracked files that have been added since. Removing one again is a change."""
    repo = logbook.repo
    return {
        path: entry
        for path, entry in record.untracked.items()
        if staged.entry(repo, path)
        or (path not in record.tracked.edits and Tree(staged.base).entry(repo, path))
    }


def _was_tested(
    logbook: Logbook, record: RunRecord, untracked: dict[str, TreeEntry], code: str
) -> bool:
    if record.edited:
        return False
    if untracked.keys() == record.untracked.keys() - record.litter:
        return code == record.code
    return code == fingerprint(logbook.repo, record.tracked.plus(untracked), logbook.own_paths)


def _stale(
    logbook: Logbook,
    record: RunRecord,
    untracked: dict[str, TreeEntry],
    present: Tree,
    untested: tuple[str, ...] = (),
) -> Verdict:
    found = differences(logbook.repo, record.tracked.plus(untracked), present)
    changed = {path for path in (*found, *untested, *record.edited) if not logbook.owns(path)}
    return Verdict("stale", record, tuple(sorted(changed)), (), record.code)


def _without(files: dict[str, TreeEntry], names: Container[str]) -> dict[str, TreeEntry]:
    return {path: entry for path, entry in files.items() if path not in names}


def _result(record: RunRecord) -> State:
    return "pass" if record.passed else "fail"


# What is uncommitted and whether it was tested, for the price of one pass over the work tree.


class Desk(NamedTuple):
    """The state of a work tree. A commit has the default: nothing changed, and no verdict."""

    changes: Sequence[Change] = ()
    verdict: Verdict = Verdict("none")


def look(logbook: Logbook) -> Desk:
    """Judging the records reads all the code, which leaves only the logbook to ask about."""
    repo = logbook.repo
    if not (runs := records.load(repo)):
        return Desk(uncommitted(repo))
    litter = known_litter(repo.top, runs)
    disk = capture(logbook, only={path for run in runs for path in run.untracked} - litter)
    code = [*sorted(disk.tracked.edits), *sorted({*disk.untracked, *disk.unread} - litter)]
    changes = [Change("M", path, path) for path in dict.fromkeys(code)]
    changes += uncommitted(repo, *logbook.own_paths)
    return Desk(changes, judge_on_disk(logbook, runs, disk, litter))
