"""Record a decision: in the branch's handoff, or on a base branch in the decision log."""

import argparse

from warmstart.cli.output import add_format_option, print_advice, print_json, print_text
from warmstart.decisions.decide import record_decision
from warmstart.format.parsed import Decision
from warmstart.git.repo import Repo

EXAMPLES = (
    "warmstart decide 'Use cursors, not offsets' --why 'offsets skip rows after a delete' \\",
    "    --rejected 'page numbers' --applies-to 'src/api/**' --forbids 'OFFSET ' --ruling",
)
_REPEATED_FLAGS = (
    ("--rejected", "TEXT", "an alternative that was turned down"),
    ("--applies-to", "GLOB", "paths that it governs, from the current folder"),
    ("--forbids", "TEXT", "text that no change may add to those files"),
    ("--keeps", "TEXT", "text that each of those files must still have, if it had it"),
    ("--requires", "TEXT", "text that every new file there must contain"),
    ("--supersedes", "ID", "a decision that it replaces, by id or title"),
)
_SWITCHES = (
    ("--frozen", "allow no change to those files"),
    ("--append-only", "allow new files there, but no change to those that have landed"),
    ("--pattern", "read the texts of its checks as regular expressions"),
    ("--ruling", "a person decided it, so an agent must ask before superseding it"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags."""
    add = parser.add_argument
    add("title", metavar="TITLE", help="what was decided; the same title again amends the entry")
    add("--why", metavar="TEXT", default="", help="the reason; a new decision needs one")
    for flag, metavar, help_text in _REPEATED_FLAGS:
        add(flag, metavar=metavar, action="append", default=[], help=f"{help_text} (repeats)")
    for flag, help_text in _SWITCHES:
        add(flag, action="store_true", help=help_text)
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
        requires=args.requires,
        frozen=args.frozen,
        append_only=args.append_only,
        pattern=args.pattern,
        ruling=args.ruling,
    )
    result = record_decision(Repo.find(), decision, args.file)
    if args.format == "json":
        print_json(result._asdict())
    else:
        verb = "Amended" if result.amended else "Recorded"
        print_text(f"{verb if result.changed else 'Already have'} {result.id} in {result.path}")
        print_advice(result.missing, result.notes)
    return 0
