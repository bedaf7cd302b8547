"""The rules of the `check-bootstrap` hook."""

from warmstart.logbook.store import Logbook
from warmstart.rules import contract, stale_command, wiring
from warmstart.rules.report import Report
from warmstart.rules.severity import weigh


def check_bootstrap(logbook: Logbook) -> Report:
    """The contract, the wiring, and the commands that `init.sh` and the agents' file name."""
    paths = logbook.config.paths
    findings = [*contract.check(logbook), *wiring.check(logbook, local=True)]
    for path in (paths.agents, paths.init):
        findings += stale_command.check(logbook, path)
    return Report(weigh(logbook, findings))
