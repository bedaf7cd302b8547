"""Show each branch and work tree in flight, with its objective, next step, age and test state;
the files that two of them both change; the open items; and the recent checkpoints.
"""

import argparse
import sys

from warmstart.briefing.status import survey
from warmstart.briefing.status_markdown import as_markdown
from warmstart.briefing.status_text import as_text, screen_of
from warmstart.cli.output import add_format, print_json
from warmstart.git.repo import Repo
from warmstart.logbook.store import open_logbook

EXAMPLES = (
    "warmstart status",
    'warmstart status --current --format markdown >> "$GITHUB_STEP_SUMMARY"',
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument(
        "--current", action="store_true", help="show only the checked-out handoff, in full"
    )
    parser.add_argument("--all", action="store_true", help="look at dormant branches too")
    parser.add_argument("--items", action="store_true", help="list every open item")
    add_format(parser, "markdown")


def run(args: argparse.Namespace) -> int:
    """Print the survey."""
    found = survey(open_logbook(Repo.find()), args.current, args.all)
    options = {"current_only": args.current, "everything": args.all or args.items}
    if args.format == "json":
        print_json(found.as_data())
    elif args.format == "markdown":
        print(as_markdown(found, **options))
    else:
        print(as_text(found, screen_of(sys.stdout), **options))
    return 0
