"""Write or update the current handoff: PROGRESS.md on a base branch, else the branch's own file.

--objective, --done and --next make a complete one; when nothing is left, give --finish instead of
--next. The changed files and the last result of `verify` are filled in. Unfinished or failing work
is a valid handoff.
"""

import argparse
from pathlib import Path

from warmstart.cli.output import add_format_option, print_advice, print_json, print_text
from warmstart.editing.editor import HandoffEditor, clean_text, require_text
from warmstart.editing.handoff import (
    HandoffChanges,
    HandoffResult,
    draft_to_fit,
    edited_handoff,
    missing_fields,
    write_handoff,
)
from warmstart.errors import WarmstartError
from warmstart.files import write_atomically
from warmstart.git.history import Change, uncommitted_changes
from warmstart.git.repo import Repo
from warmstart.logbook.branch import Branch, current_branch_state
from warmstart.logbook.changed_files import changed_files, format_file_list
from warmstart.logbook.ledger import Ledger
from warmstart.logbook.store import Logbook, handoff_id, open_logbook
from warmstart.markdown.inline import as_code
from warmstart.markdown.write_handoff import set_metadata
from warmstart.text.globs import path_matches
from warmstart.text.sanitize import redaction_notes
from warmstart.text.terminal import plural

_SIGNATURE = "Exported by warmstart"
_MAX_INHERITED_ITEMS = 10

EXAMPLES = (
    "warmstart handoff --objective 'Paginate GET /users' --exit 'its tests pass' \\",
    "    --done 'Cursor parsing' --next 'Handle the empty last page'",
    "warmstart handoff --closes 'empty last page' --done 'The last page is an empty list'",
    "warmstart handoff --from last    # after a session that ended without one",
    "warmstart handoff --finish --waiting 'A review of the cursor format'",
)
_SINGLE_FLAGS = {
    "objective": "the one deliverable",
    "exit": "how to tell that it is delivered",
    "ref": "a ticket or a link",
}
_REPEATED_FLAGS = {
    "done": "add something achieved",
    "pending": "add something broken, blocked or still open; it stays open after the merge",
    "waiting": "add something that ends with the merge, such as a review",
    "closes": "close the open items that contain these words",
    "next": "a next step, in order; these replace the old ones",
    "avoid": "add a dead end",
    "read": "add something to read first",
    "skills": "add a suggested skill",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags."""
    add = parser.add_argument
    for name, help_text in _SINGLE_FLAGS.items():
        add(f"--{name}", metavar="TEXT", default="", help=help_text)
    for name, help_text in _REPEATED_FLAGS.items():
        add(f"--{name}", metavar="TEXT", action="append", default=[], help=f"{help_text} (repeats)")
    add("--finish", action="store_true", help="nothing is next; lists what stays open")
    add("--abandon", metavar="WHY", help="give up this branch, and record the dead end")
    add("--plan", metavar="FILE", help="a Markdown checklist or a feature_list.json to follow")
    add(
        "--exit-test",
        metavar="NAME",
        action="append",
        help="add a test that `verify` must see pass (repeats)",
    )
    add("--from", dest="source", metavar="FILE", help="import a transcript, a summary or `last`")
    add("--out", metavar="FILE", type=Path, help="write only a copy, outside the repository")
    add("--file", metavar="PATH", default="", help="edit this handoff instead of the current one")
    add("--if-missing", action="store_true", help="leave alone any field that has content")
    add_format_option(parser)


def run(args: argparse.Namespace) -> int:
    """Write the handoff, and print what it still lacks."""
    repo = Repo.find()
    flags = {name: getattr(args, name, None) for name in HandoffChanges._fields}
    changes = HandoffChanges(**{name: value for name, value in flags.items() if value is not None})
    if args.abandon is not None:
        require_text(args.abandon, "abandon")
    if args.source == "last" and not Path("last").is_file():
        from warmstart.briefing.unsaved import last_transcripts  # it is slow to load

        changes = changes._replace(draft=draft_to_fit(repo, last_transcripts(open_logbook(repo))))
    elif args.source is not None:
        changes = changes._replace(draft=draft_to_fit(repo, Path(args.source)))
    result = _export_handoff(repo, changes, args.out) if args.out else write_handoff(repo, changes)
    if args.format == "json":
        print_json(result._asdict())
        return 0
    if args.source:
        left_out = changes.draft.dropped_items
        note = f", less {plural(left_out, 'item')} for the budget" if left_out else ""
        print_text(
            f"Drafted from {changes.draft.source}{note}. Read it over: it is claimed, not verified."
        )
    print_text(f"Wrote {result.path}" if result.changed else f"{result.path} is up to date")
    print_advice(result.missing, result.notes)
    return 0


def _export_handoff(repo: Repo, changes: HandoffChanges, out: Path) -> HandoffResult:
    """Write the current handoff, with `changes` applied, to `out`. The repository is only read.

    The copy is for a reader who has no access to the logbook.
    """
    repo.cache.writable = False
    _check_target(repo, out)
    logbook = open_logbook(repo)
    branch = current_branch_state(logbook)
    if branch.unlanded and not (branch.own or changes.file or changes.objective):
        changes = changes._replace(file=branch.current)  # a stacked branch reads its parent's
    editor = edited_handoff(logbook, branch, changes)
    uncommitted = uncommitted_changes(repo)
    _add_context(editor, branch, uncommitted)
    origin = _origin_text(logbook, branch, uncommitted)
    text = f"{set_metadata(editor.text, {}).rstrip()}\n\n## Origin\n{origin}"
    write_atomically(out, f"{clean_text(text)}\n".encode())
    notes = (*changes.redaction_notes(), *redaction_notes({out.name: text}))
    return HandoffResult(str(out), handoff_id(editor.path), True, missing_fields(editor), notes)


def _check_target(repo: Repo, out: Path) -> None:
    """Raise an error if `out` is in the repository, or holds anything but an earlier export."""
    target = out.resolve()
    if target.is_relative_to(repo.top.resolve()) or target.is_relative_to(repo.common_dir):
        raise WarmstartError(
            f"{out} is inside the repository",
            "give --out a path outside it, or leave out --out to update the logbook itself",
        )
    if out.exists() and not (out.is_file() and _is_export_or_empty(out.read_bytes())):
        cause = f"{out} exists, and is not an exported handoff"
        raise WarmstartError(cause, "give --out the name of a new file")


def _is_export_or_empty(data: bytes) -> bool:
    return not data or _SIGNATURE.encode() in data


def _add_context(editor: HandoffEditor, branch: Branch, uncommitted: list[Change]) -> None:
    """Copy in what other files hold: the newest open items, and the decisions that apply."""
    ledger, closed = Ledger(editor.logbook), editor.filled_texts("closes")
    inherited = [item.text_with_origin for item in ledger.open_items() if item.path != editor.path]
    still_open = [text for text in inherited if text not in closed]
    editor.add("pending", still_open[-_MAX_INHERITED_ITEMS:])
    files = changed_files(editor.logbook, branch, uncommitted)
    for decision, path in ledger.decisions():
        governs_changes = any(path_matches(decision.applies_to, file) for file in files)
        applies = governs_changes or path in branch.unlanded
        if applies and path != editor.path and not decision.superseded:
            editor.add_decision(decision)


def _origin_text(logbook: Logbook, branch: Branch, uncommitted: list[Change]) -> str:
    """Return a sentence that names the repository, branch and commit of the export."""
    where = f"branch {as_code(branch.name)}" if branch.name else "a detached head"
    when = f"at commit {branch.head[:12]}" if branch.head else "before its first commit"
    text = f"{_SIGNATURE} from {as_code(logbook.repo.top.name)}, on {where}, {when}."
    if uncommitted:
        files = format_file_list(sorted(change.path for change in uncommitted))
        text += f" Not committed there: {files}."
    return text
