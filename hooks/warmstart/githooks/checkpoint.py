"""Run the `checkpoint` hook, which adds trailers to a commit message, and may print a notice."""

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from warmstart.error_handler import as_user_error
from warmstart.git.message import MESSAGE_CONFIG_ARGS, read_message
from warmstart.git.repo import Repo
from warmstart.githooks.common import hook_script, open_hook_logbook, prefetch_base_branches
from warmstart.text.terminal import printable

if TYPE_CHECKING:
    from warmstart.logbook.state import WorkState


@hook_script(
    "checkpoint [MESSAGE_FILE]",
    "Add the trailers, with the last test result, to a commit message. Never blocks the commit.",
)
def main(argv: Sequence[str]) -> int:
    """Add the trailers to the message file in `argv`. No failure blocks the commit."""
    try:
        if logbook := open_hook_logbook(staged=True):
            prefetch_base_branches(logbook)
            logbook.repo.prefetch(*MESSAGE_CONFIG_ARGS)
            # Imported here, so that git works while Python loads the module.
            from warmstart.logbook.state import WorkState

            _checkpoint(WorkState(logbook), argv[0] if argv else _message_file(logbook.repo))
    except Exception as error:
        print(f"warmstart: no checkpoint: {printable(str(as_user_error(error)))}", file=sys.stderr)
    return 0


def _checkpoint(state: "WorkState", file: str) -> None:
    """Add the trailers. The notice comes from this hook because a message can hold a waiver."""
    from warmstart.evidence.trailers import add_trailers

    if state.logbook.config.gate.handoff_from == "agents":
        from warmstart.sessions.trailer import add_agent_trailers

        add_agent_trailers(state, file)
    add_trailers(state.logbook, state.branch, file)
    if state.branch.name and state.branch.merge_bases and not state.branch.own:
        from warmstart.gate.notice import handoff_notice

        if notice := handoff_notice(state, read_message(file)):
            print(f"warmstart: {printable(notice)}")


def _message_file(repo: Repo) -> str:
    """Return the newest commit message file.

    pre-commit withholds the file's name if the config's top-level `files` does not match it.
    """
    files = (str(repo.git_dir / name) for name in ("COMMIT_EDITMSG", "MERGE_MSG"))
    return max(filter(os.path.exists, files), key=os.path.getmtime)
