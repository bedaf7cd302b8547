"""Fold landed handoffs into the progress file and the decision log, and delete them.

Run it on an up-to-date base branch, and commit the result as a change of its own. It also moves
old items out of a progress file that is over budget. `recall` still finds all of it.
"""

import argparse
import difflib

from warmstart.actions.tidy import Tidied, tidy
from warmstart.cli.output import add_format, print_json, say
from warmstart.git.repo import Repo
from warmstart.text.terminal import plural

EXAMPLES = ("warmstart tidy --dry-run", "warmstart tidy")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags."""
    parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    """Tidy, and list what changed."""
    tidied = tidy(Repo.find(), args.dry_run)
    if args.format == "json":
        print_json({**tidied._asdict(), "written": list(tidied.written)})
        return 0
    if args.dry_run:
        _show_diff(tidied)
    write, delete = ("Would write", "Would delete") if args.dry_run else ("Wrote", "Deleted")
    lines = [f"{write} {path}" for path in tidied.written]
    lines += [f"{delete} {path}" for path in tidied.folded]
    if tidied.folded and not args.dry_run:
        lines.append(f"Folded {plural(len(tidied.folded), 'handoff')}. Commit this on its own.")
    say("\n".join([*lines, *tidied.notes]) or "Nothing to tidy")
    return 0


def _show_diff(tidied: Tidied) -> None:
    for path, (old, new) in tidied.written.items():
        diff = difflib.unified_diff(old.splitlines(), new.splitlines(), path, path, lineterm="")
        say("\n".join(diff))
