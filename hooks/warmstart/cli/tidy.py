"""Refresh the lists of landed work in the progress file and the decision log.

Run it on an up-to-date base branch. The lists are for people: no handoff is moved or deleted. It
also moves old `done` items out of a progress file that is over budget, where `recall` still finds
them.
"""

import argparse
import difflib

from warmstart.cli.output import add_format_option, print_json, print_text
from warmstart.git.repo import Repo
from warmstart.logbook.editor import locked_logbook, save_logbook_file
from warmstart.logbook.state import WorkState
from warmstart.logbook.tidy import plan_tidy
from warmstart.text.terminal import plural

EXAMPLES = ("warmstart tidy --dry-run", "warmstart tidy")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags."""
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
    add_format_option(parser)


def run(args: argparse.Namespace) -> int:
    """Refresh the views, and list what changed."""
    with locked_logbook(Repo.find()) as logbook:
        files, folded, notes = plan_tidy(WorkState(logbook))
        for path, text in () if args.dry_run else files.items():
            save_logbook_file(logbook, path, text)
    if args.format == "json":
        print_json({"written": list(files), "folded": folded, "notes": notes})
        return 0
    for path, text in files.items() if args.dry_run else ():
        old, new = (logbook.text(path) or "").splitlines(), text.splitlines()
        print_text("\n".join(difflib.unified_diff(old, new, path, path, lineterm="")))
    lines = [f"{'Would write' if args.dry_run else 'Wrote'} {path}" for path in files]
    if folded and files and not args.dry_run:
        lines.append(f"The lists now cover {plural(len(folded), 'more handoff')}.")
    print_text("\n".join([*lines, *notes]) or "Nothing to tidy")
    return 0
