"""The `check-handoff` hook."""

from collections.abc import Sequence

from warmstart.doorway import guarded
from warmstart.githooks.opening import judged_logbook, look_for_bases


@guarded
def main(argv: Sequence[str]) -> int:
    """Judge what is staged during a commit, and every logbook file at any other time."""
    if not (logbook := judged_logbook()):
        return 0
    look_for_bases(logbook)
    from warmstart.rules.check import check_logbook
    from warmstart.rules.report import print_report

    return print_report(check_logbook(logbook))
