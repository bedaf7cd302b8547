"""Write or update the current handoff: PROGRESS.md on a base branch, else the branch's own file.

--objective, --done and --next make a complete one. The changed files and the last result of
`verify` are filled in. Unfinished or failing work is a valid handoff.
"""

import argparse
from pathlib import Path

from warmstart.cli.output import add_format, print_json, say, say_missing
from warmstart.editing.editor import HandoffEditor, clean
from warmstart.editing.handoff import (
    HandoffChanges,
    HandoffResult,
    draft_to_fit,
    missing_fields,
    updated_page,
    write_handoff,
)
from warmstart.errors import WarmstartError
from warmstart.files import write_atomically
from warmstart.git.history import Change, uncommitted
from warmstart.git.repo import Repo
from warmstart.logbook.branch import Branch, current_branch_state
from warmstart.logbook.changed_files import changed_files, listing
from warmstart.logbook.ledger import Ledger
from warmstart.logbook.store import Logbook, handoff_id, open_logbook
from warmstart.markdown.inline import as_code
from warmstart.markdown.write_handoff import set_metadata
from warmstart.text.globs import matches
from warmstart.text.terminal import plural

# A handoff for a reader who has no access to the logbook.


SIGNATURE = "Exported by warmstart"
MOST_INHERITED = 10


def export_handoff(repo: Repo, update: HandoffChanges, out: Path) -> HandoffResult:
    """Write the current handoff, with `update` applied, to `out`. The repository is only read."""
    repo.cache.writable = False
    _check_target(repo, out)
    logbook = open_logbook(repo)
    branch = current_branch_state(logbook)
    if branch.unlanded and not (branch.own or update.file or update.objective):
        update = update._replace(file=branch.current)  # a stacked branch reads its parent's
    page = updated_page(logbook, branch, update)
    changes = uncommitted(repo)
    _add_context(page, logbook, branch, changes)
    origin = _origin(logbook, branch, changes)
    text = f"{set_metadata(page.text, {}).rstrip()}\n\n## Origin\n{origin}"
    write_atomically(out, f"{clean(text)}\n".encode())
    return HandoffResult(str(out), handoff_id(page.path), True, missing_fields(logbook, page))


def _check_target(repo: Repo, out: Path) -> None:
    if any(
        out.resolve().is_relative_to(inside) for inside in (repo.top.resolve(), repo.common_dir)
    ):
        raise WarmstartError(
            f"{out} is inside the repository",
            "give --out a path outside it, or leave out --out to update the logbook itself",
        )
    if out.exists() and not (out.is_file() and _may_replace(out.read_bytes())):
        cause = f"{out} exists, and is not an exported handoff"
        raise WarmstartError(cause, "give --out the name of a new file")


def _may_replace(data: bytes) -> bool:
    return not data or SIGNATURE.encode() in data


def _add_context(
    page: HandoffEditor, logbook: Logbook, branch: Branch, changes: list[Change]
) -> None:
    """Copy in what other files hold: the newest open items, and the decisions that apply."""
    ledger, closed = Ledger(logbook), page.said("closes")
    inherited = [i.cited for i in ledger.open_items() if i.path != page.path]
    page.add("pending", [text for text in inherited if text not in closed][-MOST_INHERITED:])
    files = changed_files(logbook, branch, changes)
    for decision, path in ledger.decisions():
        applies = path in branch.unlanded or any(matches(decision.applies_to, f) for f in files)
        if applies and path != page.path and not decision.superseded:
            page.add_decision(decision)


def _origin(logbook: Logbook, branch: Branch, changes: list[Change]) -> str:
    where = f"branch {as_code(branch.name)}" if branch.name else "a detached head"
    when = f"at commit {branch.head[:12]}" if branch.head else "before its first commit"
    text = f"{SIGNATURE} from {as_code(logbook.repo.top.name)}, on {where}, {when}."
    loose = sorted(change.path for change in changes)
    return f"{text} Not committed there: {listing(loose)}." if loose else text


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
    update = HandoffChanges(**{name: getattr(args, name) for name in names})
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


def _export(repo: Repo, update: HandoffChanges, out: Path) -> HandoffResult:

    return export_handoff(repo, update, out)
