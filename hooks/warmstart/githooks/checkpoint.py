"""Run the `checkpoint` hook, which adds trailers to a commit message."""

import os
import sys
from collections.abc import Sequence

from warmstart.error_handler import as_user_error, entry_point
from warmstart.git.message import MESSAGE_CONFIG_ARGS
from warmstart.git.repo import Repo
from warmstart.githooks.common import open_hook_logbook, prefetch_base_branches
from warmstart.text.terminal import printable


@entry_point
def main(argv: Sequence[str]) -> int:
    """Add the trailers to the message file in `argv`. No failure blocks the commit."""
    try:
        if logbook := open_hook_logbook(staged=True):
            prefetch_base_branches(logbook)
            logbook.repo.prefetch(*MESSAGE_CONFIG_ARGS)
            # Imported here, so that git works while Python loads the module.
            from warmstart.evidence.trailers import add_trailers

            add_trailers(logbook, argv[0] if argv else _message_file(logbook.repo))
    except Exception as error:
        print(f"warmstart: no checkpoint: {printable(str(as_user_error(error)))}", file=sys.stderr)
    return 0


def _message_file(repo: Repo) -> str:
    """Return the newest commit message file.

    pre-commit withholds the file's name if the config's top-level `files` does not match it.
    """
    files = (str(repo.git_dir / name) for name in ("COMMIT_EDITMSG", "MERGE_MSG"))
    return max(filter(os.path.exists, files), key=os.path.getmtime)
