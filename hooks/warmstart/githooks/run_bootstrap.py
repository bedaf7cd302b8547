"""Run the `run-bootstrap` hook, which checks the bootstrap contract for what is being pushed."""

import os
import sys
from collections.abc import Sequence

from warmstart.bootstrap.prove import prove_pushes, pushes_from_git, pushes_from_runner
from warmstart.git.repo import Repo
from warmstart.githooks.common import hook_script
from warmstart.text.terminal import printable


@hook_script(
    "run-bootstrap [REMOTE URL]",
    "Set up, start and test a fresh checkout of each commit that is being pushed.",
)
def main(argv: Sequence[str]) -> int:
    """Check each pushed commit.

    Git passes the remote as arguments; a hook runner passes none, and sets variables.
    """
    from_git = argv and "PRE_COMMIT" not in os.environ and not sys.stdin.isatty()
    pushes = pushes_from_git(sys.stdin) if from_git else pushes_from_runner(os.environ)
    code = 0
    for result in prove_pushes(Repo.find(), pushes):
        print(printable(result.as_text()))
        code |= result.exit_code
    return code
