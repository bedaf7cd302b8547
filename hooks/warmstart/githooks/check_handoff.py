"""Run the `check-handoff` hook."""

from collections.abc import Sequence

from warmstart.githooks.common import hook_script, open_hook_logbook, open_state


@hook_script(
    "check-handoff",
    "Check the logbook: what is staged during a commit, and otherwise what is on disk.",
)
def main(argv: Sequence[str]) -> int:
    """Check what is staged during a commit, and every logbook file at any other time."""
    if not (logbook := open_hook_logbook()):
        return 0
    state = open_state(logbook)
    # Imported here, so that git works while Python loads the rules.
    from warmstart.checks.select_rules import check_logbook
    from warmstart.logbook.finding import print_report

    return print_report(check_logbook(state))
