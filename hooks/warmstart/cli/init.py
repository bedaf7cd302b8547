"""Seed a new repository or adopt an existing one, and install the git hooks.

No file is overwritten: the hook config, AGENTS.md and agents' settings are added to, and a logbook
that is kept elsewhere is used where it is. Once that is committed, `init` only installs the hooks.
"""

import argparse
import sys

from warmstart.cli.output import say
from warmstart.scaffold.adopt import Request
from warmstart.scaffold.initialise import find_folder, initialise
from warmstart.scaffold.template import parse_answers

EXAMPLES = (
    "warmstart init my-app",
    "warmstart init --dry-run",
    "warmstart init --defaults -d test_command='make check' -d agents=claude,cursor",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("dir", nargs="?", metavar="DIR", help="the project; by default the repository around here")
    add("--defaults", action="store_true", help="ask nothing, as when there is no terminal")
    add("-d", "--data", action="append", default=[], metavar="KEY=VALUE", help="answer a question")
    add(
        "--source",
        metavar="URL",
        help="warmstart's git repository; by default where this came from",
    )
    add("--rev", metavar="REV", help="the tag or commit to pin; by default the one that is running")
    add("--dry-run", action="store_true", help="show the diff, and change nothing")
    add("--repair", action="store_true", help="put back files and hooks that have gone missing")


def run(args: argparse.Namespace) -> int:
    """Initialise the folder."""
    ask = not args.defaults and sys.stdin.isatty() and sys.stdout.isatty()
    request = Request(find_folder(args.dir), parse_answers(args.data), args.source, args.rev, ask)
    say(initialise(request, repair=args.repair, dry_run=args.dry_run))
    return 0
