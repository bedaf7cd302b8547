"""Record a decision: in the branch's handoff, or on a base branch in the decision log."""

import argparse

from warmstart.cli.output import add_format, print_json, say, say_missing
from warmstart.editing.decide import record_decision
from warmstart.git.repo import Repo
from warmstart.markdown.model import Decision

EXAMPLES = (
    "warmstart decide 'Use cursors, not offsets' --why 'offsets skip rows after a delete' \\",
    "    --rejected 'page numbers' --applies-to 'src/api/**'",
)
REPEATED = (
    ("--rejected", "TEXT", "an alternative that was turned down"),
    ("--applies-to", "GLOB", "paths that it governs"),
    ("--supersedes", "ID", "a decision that it replaces, by id or title"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags."""
    add = parser.add_argument
    add("title", metavar="TITLE", help="what was decided")
    add("--why", metavar="TEXT", required=True, help="the reason")
    for flag, metavar, meaning in REPEATED:
        add(flag, metavar=metavar, action="append", default=[], help=f"{meaning} (repeats)")
    add("--id", default="", help="complete or restore the entry with this id")
    add("--file", metavar="PATH", default="", help="write to this logbook file instead")
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    """Record the decision, and print its id."""
    decision = Decision(
        args.id, args.title, args.why, args.rejected, args.applies_to, args.supersedes
    )
    decided = record_decision(Repo.find(), decision, args.file)
    if args.format == "json":
        print_json(decided._asdict())
    else:
        say(f"{'Recorded' if decided.changed else 'Already have'} {decided.id} in {decided.path}")
        say_missing(decided.missing)
        for note in decided.notes:
            say(note)
    return 0
