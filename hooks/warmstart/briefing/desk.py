"""What is uncommitted and whether it was tested, for the price of one pass over the work tree."""

from collections.abc import Sequence
from typing import NamedTuple

from warmstart.evidence import records
from warmstart.evidence.litter import known_litter
from warmstart.evidence.verdict import Verdict, judge_on_disk
from warmstart.evidence.worktree import capture
from warmstart.git.changes import Change, uncommitted
from warmstart.logbook.store import Logbook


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
