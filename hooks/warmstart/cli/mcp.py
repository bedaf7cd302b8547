"""Serve the logbook to an agent over MCP, on stdin and stdout.

Tools: resume, handoff, decide, check, recall. Resources: handoff://ID and decision://ID.
"""

import argparse
import gc

from warmstart.errors import WarmstartError
from warmstart.fixes import warmstart_command
from warmstart.git.repo import Repo
from warmstart.logbook.store import open_logbook

EXAMPLES = (".warmstart/run mcp    # installs the MCP SDK on first use",)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add nothing: the command has no options."""


def run(args: argparse.Namespace) -> int:
    """Serve until the client closes stdin."""
    gc.set_threshold(700)  # the default again: a server lives long enough to collect garbage
    repo = open_logbook(Repo.find()).repo
    try:
        from warmstart.agents.mcp import build_server
    except ImportError as error:
        raise WarmstartError(
            f"this needs version 2 of the MCP SDK, which is warmstart's `mcp` extra ({error})",
            warmstart_command(repo, "mcp"),
        ) from None
    build_server().run()
    return 0
