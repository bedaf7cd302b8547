"""Start a hook's script, and open the logbook for it.

Most of a hook's time goes to imports. So each git command is started as early as it can be, and the
code that reads its output is imported while it runs.
"""

import functools
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from warmstart.error_handler import entry_point
from warmstart.git import refs
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Index

if TYPE_CHECKING:
    from warmstart.logbook.state import WorkState
    from warmstart.logbook.store import Logbook

_Main = Callable[[Sequence[str]], int]


def hook_script(usage: str, description: str) -> Callable[[_Main], Callable[..., int]]:
    """Return a decorator for a hook's `main`, which answers `--help` without loading argparse."""

    def decorate(main: _Main) -> Callable[..., int]:
        @functools.wraps(main)
        def run(argv: Sequence[str]) -> int:
            if {"-h", "--help"}.isdisjoint(argv):
                return main(argv)
            print(f"usage: warmstart-{usage}\n\n{description}")
            print("\nGit or the hook runner starts this. For the commands: .warmstart/run --help")
            return 0

        return entry_point(run)

    return decorate


def open_hook_logbook(*, staged: bool = False) -> "Logbook | None":
    """Return the staged logbook during a commit, and otherwise the one on disk, if any."""
    repo = Repo.find()
    snapshot = Index(repo) if staged or "GIT_INDEX_FILE" in os.environ else None
    from warmstart.logbook.store import find_logbook

    return find_logbook(repo, snapshot)


def prefetch_base_branches(logbook: "Logbook") -> None:
    """Start listing the base branches."""
    logbook.repo.prefetch(*refs.branches_args(logbook.config.base_branches))


def open_state(logbook: "Logbook") -> "WorkState":
    """Return the state of the checked-out branch, and start reading its commits."""
    prefetch_base_branches(logbook)
    from warmstart.logbook.drift import prefetch_drift
    from warmstart.logbook.state import WorkState

    state = WorkState(logbook)
    prefetch_drift(logbook, state.branch)
    return state
