"""Run the `check-handoff` hook."""

from collections.abc import Sequence

from warmstart.error_handler import entry_point
from warmstart.githooks.common import open_branch, open_hook_logbook


@entry_point
def main(argv: Sequence[str]) -> int:
    """Check what is staged during a commit, and every logbook file at any other time."""
    if not (logbook := open_hook_logbook()):
        return 0
    branch = open_branch(logbook)
    # Imported here, so that git works while Python loads the rules.
    from warmstart.rules.check import check_logbook
    from warmstart.rules.finding import print_report

    return print_report(check_logbook(logbook, branch))
