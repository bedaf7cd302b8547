"""Record a decision: in the branch's handoff, or on a base branch in the decision log."""

import argparse

from warmstart.cli.output import add_format_option, print_advice, print_json, print_text
from warmstart.editing.decide import record_decision
from warmstart.git.repo import Repo
from warmstart.markdown.model import Decision

EXAMPLES = (
    "warmstart decide 'Use cursors, not offsets' --why 'offsets skip rows after a delete' \\",
    "    --rejected 'page numbers' --applies-to 'src/api/**' --forbids 'OFFSET '",
)
_REPEATED_FLAGS = (
    ("--rejected", "TEXT", "an alternative that was turned down"),
    ("--applies-to", "GLOB", "paths that it governs, from the current folder"),
    ("--forbids", "TEXT", "literal text that no change may add to those files"),
    ("--keeps", "TEXT", "literal text that no change may remove from those files"),
    ("--supersedes", "ID", "a decision that it replaces, by id or title"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags."""
    add = parser.add_argument
    add("title", metavar="TITLE", help="what was decided; the same title again amends the entry")
    add("--why", metavar="TEXT", default="", help="the reason; a new decision needs one")
    for flag, metavar, help_text in _REPEATED_FLAGS:
        add(flag, metavar=metavar, action="append", default=[], help=f"{help_text} (repeats)")
    add("--frozen", action="store_true", help="allow no change to those files")
    add("--id", default="", help="the id for a new entry, or of one to amend or restore")
    add("--file", metavar="PATH", default="", help="write to this logbook file instead")
    add_format_option(parser)


def run(args: argparse.Namespace) -> int:
    """Record the decision, and print its id."""
    decision = Decision(
        id=args.id,
        title=args.title,
        why=args.why,
        rejected=args.rejected,
        applies_to=args.applies_to,
        supersedes=args.supersedes,
        forbids=args.forbids,
        keeps=args.keeps,
        frozen=args.frozen,
    )
    result = record_decision(Repo.find(), decision, args.file)
    if args.format == "json":
        print_json(result._asdict())
    else:
        verb = "Amended" if result.amended else "Recorded"
        print_text(f"{verb if result.changed else 'Already have'} {result.id} in {result.path}")
        print_advice(result.missing, result.notes)
    return 0
