"""Run the `gate` hook, for teams whose CI runs everything through their hook runner."""

import os
from collections.abc import Sequence

from warmstart.briefing.gate_output import default_gate_format, publish_gate_result
from warmstart.gate.evaluate import check_pull_request
from warmstart.gate.pull_request import find_pull_request
from warmstart.git.repo import Repo
from warmstart.githooks.common import hook_script
from warmstart.logbook.store import find_logbook


@hook_script(
    "gate",
    "Judge the pull request that CI names, or the range from --from-ref to --to-ref of pre-commit.",
)
def main(argv: Sequence[str]) -> int:
    """Check the range given to the runner as `--from-ref` and `--to-ref`, or else CI's."""
    repo = Repo.find()
    if not find_logbook(repo):
        return 0
    base, head = (os.environ.get(f"PRE_COMMIT_{end}_REF") for end in ("FROM", "TO"))
    result = check_pull_request(repo, find_pull_request(repo, base, head))
    return publish_gate_result(result, default_gate_format())
