"""Run the `check-bootstrap` hook, which reads the project and executes none of it."""

from collections.abc import Sequence

from warmstart.error_handler import entry_point
from warmstart.githooks.common import open_hook_logbook
from warmstart.rules.contract import check_bootstrap
from warmstart.rules.finding import print_report


@entry_point
def main(argv: Sequence[str]) -> int:
    """Check what is staged during a commit, and what is on disk at any other time."""
    logbook = open_hook_logbook()
    return print_report(check_bootstrap(logbook)) if logbook else 0
