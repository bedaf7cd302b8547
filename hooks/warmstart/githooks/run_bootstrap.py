"""The `run-bootstrap` hook: prove the bootstrap contract for what is about to be pushed."""

import os
import sys
from collections.abc import Sequence

from warmstart.actions.bootstrap import pushed
from warmstart.doorway import guarded
from warmstart.git.repo import Repo
from warmstart.text.terminal import printable


@guarded
def main(argv: Sequence[str]) -> int:
    """Git passes the remote as arguments; a hook runner passes none, and sets variables."""
    from_git = argv and "PRE_COMMIT" not in os.environ and not sys.stdin.isatty()
    pushes = pushed.from_git(sys.stdin) if from_git else pushed.from_runner(os.environ)
    code = 0
    for proof in pushed.prove_pushes(Repo.find(), pushes):
        print(printable(proof.as_text()))
        code |= proof.exit_code
    return code
