"""Open the logbook for a commit hook.

Most of a hook's time goes to imports. So each git command is started as early as it can be, and the
code that reads its output is imported while it runs.
"""

import os
from typing import TYPE_CHECKING

from warmstart.git import refs
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Index

if TYPE_CHECKING:
    from warmstart.logbook.branch import Branch
    from warmstart.logbook.store import Logbook


def open_hook_logbook(*, staged: bool = False) -> "Logbook | None":
    """Return the staged logbook during a commit, and otherwise the one on disk, if any."""
    repo = Repo.find()
    snapshot = Index(repo) if staged or "GIT_INDEX_FILE" in os.environ else None
    from warmstart.logbook.store import find_logbook

    return find_logbook(repo, snapshot)


def prefetch_base_branches(logbook: "Logbook") -> None:
    """Start listing the base branches."""
    logbook.repo.prefetch(*refs.branches_args(logbook.config.base_branches))


def open_branch(logbook: "Logbook") -> "Branch":
    """Return the checked-out branch, and start reading its commits."""
    prefetch_base_branches(logbook)
    from warmstart.logbook.branch import current_branch_state
    from warmstart.logbook.drift import prefetch_drift

    branch = current_branch_state(logbook)
    prefetch_drift(logbook, branch)
    return branch
