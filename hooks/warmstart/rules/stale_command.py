"""`stale-command`: a make target, package script or script file that is named is not there."""

from collections.abc import Iterator

from warmstart.git.changes import Change
from warmstart.git.snapshots import Index
from warmstart.logbook.store import Logbook
from warmstart.rules.finding import Finding

MANIFESTS = ("package.json", "makefile", ".mk", ".make")


def check(logbook: Logbook, path: str) -> Iterator[Finding]:
    """Judge the agents' file or `init.sh`. A commit that could break no command is let alone."""
    changes = logbook.snapshot.changes if isinstance(logbook.snapshot, Index) else ()
    if not changes or any(_could_break(change, path) for change in changes):
        from warmstart.rules.staleness.commands import findings

        yield from findings(logbook, path)


def _could_break(change: Change, path: str) -> bool:
    return change.status in "DR" or change.path == path or change.path.lower().endswith(MANIFESTS)
