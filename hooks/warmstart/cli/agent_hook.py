"""Answer a coding agent's lifecycle hook: JSON on stdin, JSON on stdout, and always exit 0.

`warmstart init` puts this command in the agents' settings. There is no need to run it by hand.
"""

import argparse

from warmstart.agents import hook
from warmstart.agents.profiles import AGENTS

EXAMPLES = (
    "echo '{}' | warmstart agent-hook claude start    # what a new session is told",
)  # fmt: skip


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments, for `--help`: a real call is answered before any parser is loaded."""
    parser.add_argument("agent", choices=AGENTS, help="the agent that is calling")
    parser.add_argument(
        "event",
        choices=hook.EVENTS,
        help="a session starts, a file tool is about to run, a tool has run, a compaction is near, "
        "a turn ends, or a subagent starts",
    )


def run(args: argparse.Namespace) -> int:
    """Answer the event on stdin."""
    return hook.main([args.agent, args.event])
