"""Move the pin to a newer revision of warmstart, and update the files that the template owns.

Your own files and your edits stay. Needs a clean work tree, and exits with 1 on a conflict.
"""

import argparse

from warmstart.cli.output import say
from warmstart.git.repo import Repo
from warmstart.scaffold.template import parse_answers
from warmstart.scaffold.upgrade import update

EXAMPLES = (
    "warmstart update",
    "warmstart update --rev v0.2.0",
    "warmstart update -d agents=claude,gemini -d mcp=true",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("--rev", metavar="REV", help="a tag or commit; by default the newest release")
    add("-d", "--data", action="append", default=[], metavar="KEY=VALUE", help="change an answer")


def run(args: argparse.Namespace) -> int:
    """Update the repository."""
    outcome = update(Repo.find(), args.rev, parse_answers(args.data))
    say(outcome.report)
    return 1 if outcome.conflicts else 0
