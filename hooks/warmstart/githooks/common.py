"""Open the logbook for a commit hook."""

import os

from warmstart.git import refs
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Index
from warmstart.logbook.store import Logbook, find_logbook


def open_hook_logbook(*, staged: bool = False) -> Logbook | None:
    """Return the staged logbook during a commit, and otherwise the one on disk, if any."""
    repo = Repo.find()
    return find_logbook(repo, Index(repo) if staged or "GIT_INDEX_FILE" in os.environ else None)


def prefetch_base_branches(logbook: Logbook) -> None:
    """Start listing the base branches, while the hook imports the code that needs them."""
    logbook.repo.prefetch(*refs.branches_args(logbook.config.base_branches))
