"""Write or update the current handoff: PROGRESS.md on a base branch, else the branch's own file.

--objective, --done and --next make a complete one; when nothing is left, give --finish instead of
--next. The changed files and the last result of `verify` are filled in. Unfinished or failing work
is a valid handoff. Repeat --next, --closes or a flag that adds, to give several.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from warmstart.cli.output import add_format_option, print_advice, print_json, print_text
from warmstart.errors import WarmstartError
from warmstart.files import write_atomically
from warmstart.format.inline import as_code
from warmstart.format.write_handoff import set_metadata
from warmstart.git.repo import Repo
from warmstart.handoff.from_last import draft_from_last, message_notes, write_from_last
from warmstart.handoff.write import HandoffChanges, draft_to_fit, edited_handoff, write_handoff
from warmstart.logbook.changed_files import changed_files, format_file_list
from warmstart.logbook.editor import (
    HandoffEditor,
    HandoffResult,
    clean_text,
    missing_fields,
    require_text,
)
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import handoff_id, open_logbook
from warmstart.sessions.quotes import UnsavedSession
from warmstart.text.globs import path_matches
from warmstart.text.sanitize import redaction_notes
from warmstart.text.terminal import plural

_SIGNATURE = "Exported by warmstart"
_MAX_INHERITED_ITEMS = 10
_SINGLE: dict[str, Any] = {"metavar": "TEXT", "default": ""}
_REPEATED: dict[str, Any] = {"metavar": "TEXT", "action": "append", "default": []}

EXAMPLES = (
    "warmstart handoff --objective 'Paginate GET /users' --exit 'its tests pass' \\",
    "    --done 'Cursor parsing' --next 'Handle the empty last page'",
    "warmstart handoff --closes 'empty last page' --done 'The last page is an empty list'",
    "warmstart handoff --from last    # after a session that ended without one",
    "warmstart handoff --finish --waiting 'A review of the cursor format'",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags in groups, the everyday ones first."""
    parser.usage = "%(prog)s --objective TEXT --done TEXT (--next TEXT | --finish) [options]"
    add = parser.add_argument_group("every day").add_argument
    add("--objective", **_SINGLE, help="the one deliverable")
    add("--exit", **_SINGLE, help="how to tell that it is delivered")
    add("--done", **_REPEATED, help="add something achieved")
    add("--next", **_REPEATED, help="a next step, in order; these replace the old ones")
    add("--finish", action="store_true", help="nothing is next; lists what stays open")

    add = parser.add_argument_group("open items and dead ends").add_argument
    add(
        "--pending",
        **_REPEATED,
        help="add something broken, open or 'Blocked: …'; it outlives the merge",
    )
    add("--waiting", **_REPEATED, help="add something that ends with the merge, such as a review")
    add("--closes", **_REPEATED, help="close the open item with this id, or those with these words")
    add("--avoid", **_REPEATED, help="add a dead end")
    add("--abandon", metavar="WHY", help="give up this branch, and record the dead end")

    add = parser.add_argument_group("more for the next session").add_argument
    add("--ref", **_SINGLE, help="a ticket or a link")
    add("--read", **_REPEATED, help="add something to read first")
    add("--skills", **_REPEATED, help="add a suggested skill")
    add("--plan", metavar="FILE", help="a Markdown checklist or a feature_list.json to follow")
    add("--exit-test", metavar="NAME", action="append", help="add a test that must pass")

    add = parser.add_argument_group("what to read and write").add_argument
    add("--from", dest="source", metavar="FILE", help="add from a transcript, summary or `last`")
    add("--out", metavar="FILE", type=Path, help="write only a copy, outside the repository")
    add("--file", metavar="PATH", default="", help="edit this handoff instead of the current one")
    add("--new", action="store_true", help="start another handoff for this branch")
    add("--if-missing", action="store_true", help="leave alone any field that has content")
    add_format_option(parser)


def run(args: argparse.Namespace) -> int:
    """Write the handoff, and print what it still lacks."""
    repo = Repo.find()
    flags = {name: getattr(args, name, None) for name in HandoffChanges._fields}
    changes = HandoffChanges(**{name: value for name, value in flags.items() if value is not None})
    if args.abandon is not None:
        require_text(args.abandon, "abandon")
    sessions: Sequence[UnsavedSession] = ()
    if args.source == "last" and not Path("last").is_file():
        draft, sessions = draft_from_last(repo)
        changes = changes._replace(draft=draft)
    elif args.source is not None:
        changes = changes._replace(
            draft=draft_to_fit(WorkState(open_logbook(repo)), Path(args.source))
        )
    if args.out:
        result = _export_handoff(repo, changes, args.out)
        result = result._replace(notes=(*result.notes, *message_notes(sessions)))
    elif sessions:
        result = write_from_last(repo, changes, sessions)
    else:
        result = write_handoff(repo, changes)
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
    state = WorkState(open_logbook(repo))
    branch = state.branch
    if branch.unlanded and not (branch.own or changes.file or changes.objective or changes.new):
        changes = changes._replace(file=branch.current)  # a stacked branch reads its parent's
    editor = edited_handoff(state, changes)
    _add_context(editor)
    origin = _origin_text(state)
    text = f"{set_metadata(editor.render(), {}).rstrip()}\n\n## Origin\n\n{origin}"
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


def _add_context(editor: HandoffEditor) -> None:
    """Copy in what other files hold: the newest open items, and the decisions that apply."""
    state = editor.state
    inherited = (item for item in state.open_items if item.path != editor.path)
    still_open = [item.text_with_origin for item in inherited if item not in editor.closed]
    editor.add("pending", still_open[-_MAX_INHERITED_ITEMS:])
    files = changed_files(state, state.uncommitted_changes)
    for decision, path in state.decisions.merged:
        governs_changes = any(path_matches(decision.applies_to, file) for file in files)
        applies = governs_changes or path in state.branch.unlanded
        if applies and path != editor.path and not decision.superseded:
            editor.add_decision(decision)


def _origin_text(state: WorkState) -> str:
    """Return a sentence that names the repository, branch and commit of the export."""
    branch = state.branch
    where = f"branch {as_code(branch.name)}" if branch.name else "a detached head"
    when = f"at commit {branch.head[:12]}" if branch.head else "before its first commit"
    text = f"{_SIGNATURE} from {as_code(state.logbook.repo.top.name)}, on {where}, {when}."
    if uncommitted := state.uncommitted_changes:
        files = format_file_list(sorted(change.path for change in uncommitted))
        text += f" Not committed there: {files}."
    return text
