"""Write how a handoff's work ends, and say what that leaves open."""

import contextlib
import shlex
from collections.abc import Iterator

from warmstart.editing.editor import HandoffEditor
from warmstart.errors import WarmstartError
from warmstart.evidence.exit_tests import exit_progress
from warmstart.fixes import command_then_add, flag_args, shell_path
from warmstart.git import refs
from warmstart.logbook.branch import Branch, branch_slug
from warmstart.logbook.changed_files import listed_paths
from warmstart.logbook.dead_ends import mentioned_paths
from warmstart.logbook.ending import NO_OBJECTIVE, OUTCOME_TEXTS, goal_of
from warmstart.logbook.ledger import filled_items
from warmstart.logbook.plan_file import plan_path, plan_progress
from warmstart.logbook.store import Logbook
from warmstart.markdown.inline import as_code
from warmstart.text.globs import any_path_matches
from warmstart.text.sanitize import display_line


def abandon(editor: HandoffEditor, logbook: Logbook, branch: Branch, reason: str) -> None:
    """Mark the work as given up, and record the reason as a dead end."""
    if editor.path == logbook.config.paths.progress:
        raise WarmstartError(
            "--abandon gives up a branch, and this is the handoff of a base branch",
            "record the dead end with --avoid, and what comes instead with --objective and --next",
        )
    if editor.filled_texts("objective") in ([], [NO_OBJECTIVE]):
        editor.set("objective", [f"The work on {branch.name or 'a detached head'}"])
    editor.add("done", ["None"])
    editor.add("avoid", [f"{_goal(editor)} (abandoned): {reason}"])
    editor.set("next", [OUTCOME_TEXTS["abandoned"]])


def abandon_notes(editor: HandoffEditor, logbook: Logbook, branch: Branch) -> list[str]:
    """Return the commands that commit an abandoned handoff, and land its dead ends alone."""
    repo, paths = logbook.repo, logbook.config.paths
    file, folder = shell_path(repo, editor.path), shell_path(repo, paths.handoffs)
    bases = refs.base_branches(repo, logbook.config.base_branches)
    base = next((ref.short_name for ref in bases), logbook.config.base_branches[0])
    flags = [
        *flag_args("--objective", f"Record a dead end: {_goal(editor)}"),
        *flag_args("--done", "Recorded why it was abandoned"),
        *(arg for text in _dead_ends(editor, logbook) for arg in flag_args("--avoid", text)),
    ]
    commands = (
        f"git add {file}",
        f"(git diff --cached --quiet -- {file} || git commit -m 'Abandon this branch' -- {file})",
        shlex.join(
            ("git", "switch", "--no-track", "-c", f"{branch_slug(branch.name)}-dead-end", base)
        ),
        command_then_add(repo, paths.handoffs, "handoff", *flags, "--finish"),
        f"git commit -m 'Record a dead end' -- {folder}",
    )
    return [
        "The branch is abandoned, and `status` no longer lists it. To land the dead end without "
        "the code, run this and merge the new branch:",
        f"  {' && '.join(commands)}",
    ]


def _dead_ends(editor: HandoffEditor, logbook: Logbook) -> list[str]:
    """Return the dead ends, each naming its files, since the landing handoff changes none."""
    files = ", ".join(map(as_code, listed_paths(editor.handoff)))
    return [
        f"{text} (in {files})" if files and not _names_file(logbook, text) else text
        for text in editor.filled_texts("avoid")
    ]


def finish_notes(editor: HandoffEditor, logbook: Logbook) -> Iterator[str]:
    """Yield what finished work leaves: open items, unmet exit tests, and steps of its plan."""
    pending = [item.text for item in filled_items(editor.handoff, "pending")]
    yield from (f"Stays open: {display_line(text)}" for text in pending)
    if not pending:
        yield "Finished, and none of its items stays open."
    unmet = exit_progress(logbook, editor.handoff, logbook.repo.head).unmet
    yield from (f"Exit test not seen to pass on this code: {display_line(name)}" for name in unmet)
    if path := plan_path(editor.handoff):
        with contextlib.suppress(WarmstartError):  # the briefing reports an unreadable plan
            if (plan := plan_progress(logbook, path)).next:
                yield f"The plan is unfinished: {display_line(plan.describe())}"


def _names_file(logbook: Logbook, text: str) -> bool:
    return any_path_matches(mentioned_paths(text), logbook.repo.git_z("ls-files", "-z"))


def _goal(editor: HandoffEditor) -> str:
    return goal_of(editor.filled_texts("objective")[0])
