"""The `checkpoint` hook."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from warmstart.doorway import explain, guarded
from warmstart.git.repo import Repo
from warmstart.githooks.opening import judged_logbook, look_for_bases
from warmstart.text.terminal import printable


@guarded
def main(argv: Sequence[str]) -> int:
    """Add the trailers to the message file in `argv`. No failure blocks the commit."""
    try:
        if logbook := judged_logbook(staged=True):
            look_for_bases(logbook)
            from warmstart.actions.checkpoint import add_checkpoint

            add_checkpoint(logbook, Path(argv[0]) if argv else _message_file(logbook.repo))
    except Exception as error:
        print(f"warmstart: no checkpoint: {printable(str(explain(error)))}", file=sys.stderr)
    return 0


def _message_file(repo: Repo) -> Path:
    """pre-commit withholds the file's name if the config's top-level `files` does not match it."""
    files = (repo.git_dir / name for name in ("COMMIT_EDITMSG", "MERGE_MSG"))
    return max(filter(Path.exists, files), key=os.path.getmtime)
