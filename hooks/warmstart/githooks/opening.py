"""What the commit hooks do first."""

import os

from warmstart.git import refs
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Index
from warmstart.logbook.store import Logbook, find_logbook


def judged_logbook(*, staged: bool = False) -> Logbook | None:
    """The staged logbook during a commit, and otherwise the one on disk; None if there is none."""
    repo = Repo.find()
    return find_logbook(repo, Index(repo) if staged or "GIT_INDEX_FILE" in os.environ else None)


def look_for_bases(logbook: Logbook) -> None:
    """Set git to finding the base branches, while the hook imports the code that needs them."""
    logbook.repo.begin(*refs.branches_question(logbook.config.base_branches))
