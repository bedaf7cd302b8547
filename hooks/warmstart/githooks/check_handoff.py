"""The `check-handoff` hook."""

import os
from collections.abc import Sequence

from warmstart.doorway import guarded
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Index
from warmstart.logbook.store import find_logbook
from warmstart.rules.check import check_logbook
from warmstart.rules.report import print_report


@guarded
def main(argv: Sequence[str]) -> int:
    """Judge what is staged during a commit, and every logbook file at any other time."""
    repo = Repo.find()
    logbook = find_logbook(repo, Index(repo) if "GIT_INDEX_FILE" in os.environ else None)
    return print_report(check_logbook(logbook)) if logbook else 0
