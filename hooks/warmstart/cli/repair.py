"""Put a finding right: redact secrets, take out hidden text, or give renamed paths their new names.

Lines that silence the rule stay as they are.
"""

import argparse

from warmstart.actions.repair import REPAIRS, repair
from warmstart.cli.output import say
from warmstart.git.repo import Repo
from warmstart.text.terminal import plural

EXAMPLES = ("warmstart repair secret PROGRESS.md", "warmstart repair stale-path AGENTS.md")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("rule", choices=REPAIRS, help="the rule that the finding names")
    parser.add_argument("path", metavar="PATH", help="the file, from the top of the repository")


def run(args: argparse.Namespace) -> int:
    """Edit the file, and say in how many places."""
    say(f"Changed {plural(repair(Repo.find(), args.rule, args.path), 'place')} in {args.path}")
    return 0
