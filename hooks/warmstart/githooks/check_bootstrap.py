"""Run the `check-bootstrap` hook, which reads the project and executes none of it."""

from collections.abc import Sequence

from warmstart.checks.contract import check_bootstrap
from warmstart.githooks.common import hook_script, open_hook_logbook
from warmstart.logbook.finding import print_report


@hook_script(
    "check-bootstrap",
    "Check that a fresh checkout has what it needs, and that the hooks are wired. Runs nothing.",
)
def main(argv: Sequence[str]) -> int:
    """Check what is staged during a commit, and what is on disk at any other time."""
    logbook = open_hook_logbook()
    return print_report(check_bootstrap(logbook)) if logbook else 0
