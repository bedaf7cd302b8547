"""Count tokens exactly, in the o200k_base encoding. Other vendors' tokenizers differ.

With no file, show what a session start costs, beside the budgets.
"""

import argparse

from warmstart.briefing import session_cost
from warmstart.cli.output import add_format, print_json, say
from warmstart.git.repo import Repo
from warmstart.logbook.store import open_logbook

EXAMPLES = ("warmstart tokens", "warmstart tokens AGENTS.md PROGRESS.md --format json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("files", nargs="*", metavar="FILE", help="count these; needs no repository")
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    """Print the counts."""
    if args.files:
        costs = session_cost.of_files(args.files)
    else:
        costs = session_cost.of_session(open_logbook(Repo.find()))
    if args.format == "json":
        print_json(session_cost.as_json(costs))
    else:
        say(session_cost.as_text(costs))
    return 0
