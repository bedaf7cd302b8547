"""Run the `gate` hook, for teams whose CI runs everything through their hook runner."""

import os
from collections.abc import Sequence

from warmstart.error_handler import entry_point
from warmstart.git.repo import Repo
from warmstart.logbook.store import find_logbook
from warmstart.rules.gate import check_pull_request, default_gate_format, publish_gate_report
from warmstart.rules.pull_request import find_pull_request


@entry_point
def main(argv: Sequence[str]) -> int:
    """Check the range given to the runner as `--from-ref` and `--to-ref`, or else CI's."""
    repo = Repo.find()
    if not find_logbook(repo):
        return 0
    base, head = (os.environ.get(f"PRE_COMMIT_{end}_REF") for end in ("FROM", "TO"))
    report = check_pull_request(repo, find_pull_request(repo, base, head))
    return publish_gate_report(report, default_gate_format())
