"""The `check-bootstrap` hook. It reads the project, and runs nothing of it."""

from collections.abc import Sequence

from warmstart.doorway import guarded
from warmstart.githooks.opening import judged_logbook
from warmstart.rules.check_bootstrap import check_bootstrap
from warmstart.rules.report import print_report


@guarded
def main(argv: Sequence[str]) -> int:
    """Judge what is staged during a commit, and what is on disk at any other time."""
    logbook = judged_logbook()
    return print_report(check_bootstrap(logbook)) if logbook else 0
