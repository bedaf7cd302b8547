"""Write or update the current handoff: PROGRESS.md on a base branch, else the branch's own file.

--objective, --done and --next make a complete one. The changed files and the last result of
`verify` are filled in. Unfinished or failing work is a valid handoff.
"""

import argparse
from pathlib import Path

from warmstart.actions.handoff import Written, draft_to_fit, write_handoff
from warmstart.actions.update import Update
from warmstart.cli.output import add_format, print_json, say, say_missing
from warmstart.git.repo import Repo
from warmstart.text.terminal import plural

EXAMPLES = (
    "warmstart handoff --objective 'Paginate GET /users' --exit 'its tests pass' \\",
    "    --done 'Cursor parsing' --next 'Handle the empty last page'",
    "warmstart handoff --closes 'empty last page' --done 'The last page is an empty list'",
)
SINGLE = {
    "objective": "the one deliverable",
    "exit": "how to tell that it is delivered",
    "ref": "a ticket or plan",
}
REPEATED = {
    "done": "add something achieved",
    "pending": "add something broken, blocked or still open",
    "closes": "close an open item, named by a few of its words",
    "next": "a next step, in order; these replace the old ones",
    "avoid": "add a dead end",
    "read": "add something to read first",
    "skills": "add a suggested skill",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags."""
    for name, meaning in SINGLE.items():
        parser.add_argument(f"--{name}", metavar="TEXT", default="", help=meaning)
    for name, meaning in REPEATED.items():
        parser.add_argument(
            f"--{name}", metavar="TEXT", action="append", default=[], help=f"{meaning} (repeats)"
        )
    add = parser.add_argument
    add("--from", dest="source", metavar="FILE", type=Path, help="import a transcript or summary")
    add("--out", metavar="FILE", type=Path, help="write only a copy, outside the repository")
    add("--file", metavar="PATH", default="", help="edit this handoff instead of the current one")
    add("--if-missing", action="store_true", help="leave alone any field that has content")
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    """Write the handoff, and say what it still lacks."""
    repo = Repo.find()
    names = (*SINGLE, *REPEATED, "file", "if_missing")
    update = Update(**{name: getattr(args, name) for name in names})
    if args.source:
        update = update._replace(draft=draft_to_fit(repo, args.source))
    written = _export(repo, update, args.out) if args.out else write_handoff(repo, update)
    if args.format == "json":
        print_json(written._asdict())
        return 0
    if args.source:
        left_out = update.draft.left_out
        note = f", less {plural(left_out, 'item')} for the budget" if left_out else ""
        say(f"Drafted from {update.draft.source}{note}. Read it over: it is claimed, not verified.")
    say(f"Wrote {written.path}" if written.changed else f"{written.path} is up to date")
    say_missing(written.missing)
    for note in written.notes:
        say(note)
    return 0


def _export(repo: Repo, update: Update, out: Path) -> Written:
    from warmstart.actions.export import export_handoff

    return export_handoff(repo, update, out)
