"""Add the `Agent:` trailer, by which the gate knows a commit that holds an agent's edits."""

import re

from warmstart.files import write_atomically
from warmstart.git.message import AGENT, read_message, read_message_conventions, with_trailers
from warmstart.logbook.state import WorkState
from warmstart.sessions.unsaved import Checkout


def add_agent_trailers(state: WorkState, file: str) -> None:
    """Name in the commit message each agent whose journalled edits are staged.

    The trailers of an amended commit stay, since it still holds those agents' work.
    """
    if not (agents := sorted(Checkout(state).staged_agents())):
        return
    trailers = [f"{AGENT} {agent}" for agent in agents]
    repeats = "|".join(rf"{re.escape(trailer)}\s*$" for trailer in trailers)
    message = read_message(file)
    updated = with_trailers(
        message, trailers, repeats, read_message_conventions(state.repo, message)
    )
    write_atomically(file, updated.encode(errors="surrogateescape"), sync=False)
