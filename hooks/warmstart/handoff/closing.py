"""Say what a finished or abandoned handoff leaves open, and how to land a dead end."""

import contextlib
import shlex
from collections.abc import Iterator

from warmstart.errors import WarmstartError
from warmstart.evidence.exit_tests import exit_progress
from warmstart.evidence.gone import gone_in_handoff
from warmstart.fixes import command_then_add, flag_args, shell_path
from warmstart.format.inline import as_code
from warmstart.git import refs
from warmstart.logbook.branch import branch_slug, handoff_owner
from warmstart.logbook.changed_files import listed_paths
from warmstart.logbook.dead_ends import mentioned_paths
from warmstart.logbook.editor import HandoffEditor, clean_text
from warmstart.logbook.ending import goal_of
from warmstart.logbook.items import filled_items
from warmstart.logbook.plan_file import plan_path, plan_progress
from warmstart.logbook.store import Logbook
from warmstart.text.globs import any_path_matches
from warmstart.text.sanitize import display_line, for_display


def finish_notes(editor: HandoffEditor) -> Iterator[str]:
    """Yield what finished work leaves: open items, unmet or gone tests, and steps of its plan."""
    logbook = editor.logbook
    pending = [item.text for item in filled_items(editor.handoff, "pending")]
    yield from (f"Stays open: {display_line(text)}" for text in pending)
    unmet = exit_progress(logbook, editor.handoff, logbook.repo.head).unmet
    gone = gone_in_handoff(editor.handoff).describe()
    if not (pending or unmet or gone):
        yield "Finished, and none of its items stays open."
    yield from (f"Exit test not seen to pass on this code: {display_line(name)}" for name in unmet)
    if gone:
        yield f"Tests gone: {gone}"
    if path := plan_path(editor.handoff):
        with contextlib.suppress(WarmstartError):  # the briefing reports an unreadable plan
            if (plan := plan_progress(logbook, path)).next:
                yield f"The plan is unfinished: {display_line(plan.describe())}"


def abandon_notes(editor: HandoffEditor) -> list[str]:
    """Return what happens to open items, and the commands that land the dead ends alone."""
    repo, config = editor.logbook.repo, editor.logbook.config
    file, folder = shell_path(repo, editor.path), shell_path(repo, config.paths.handoffs)
    bases = refs.base_branches(repo, config.base_branches)
    base = next((ref.short_name for ref in bases), config.base_branches[0])
    flags = [
        *flag_args("--objective", f"Record a dead end: {current_goal(editor)}"),
        *flag_args("--done", "Recorded why it was abandoned"),
        *(arg for text in _dead_ends(editor) for arg in flag_args("--avoid", text)),
    ]
    new_branch = f"{branch_slug(editor.state.branch.name)}-dead-end"
    has_edits = bool({*repo.git_z("diff", "--name-only", "-z", "HEAD", "--")} - {editor.path})
    commands = (
        f"git add {file}",
        f"(git diff --cached --quiet -- {file} || git commit -m 'Abandon this branch' -- {file})",
        *(["git stash"] if has_edits else []),
        shlex.join(("git", "switch", "--no-track", "-c", new_branch, base)),
        command_then_add(repo, config.paths.handoffs, "handoff", *flags, "--finish"),
        f"git commit -m 'Record a dead end' -- {folder}",
    )
    return [
        *_dropped_decision_notes(editor),
        *(["The last command below stashes your uncommitted changes."] if has_edits else []),
        *_open_item_notes(editor, base),
        "The branch is abandoned, and `status` no longer lists it. To land the dead end without "
        "the code, run this and merge the new branch:",
        f"  {' && '.join(commands)}",
    ]


def _dropped_decision_notes(editor: HandoffEditor) -> Iterator[str]:
    """Yield the decisions that only an abandoned branch holds. A ruling may still be meant."""
    live = (each for each, path in editor.state.decisions.merged if path == editor.path)
    for decision in (each for each in live if not each.superseded):
        kind = "The user's ruling" if decision.ruling else "Decision"
        yield (
            f"{kind} dropped with this branch: {in_full(decision.title)}. "
            "If it still holds, record it again with `decide` after the last command below."
        )


def _open_item_notes(editor: HandoffEditor, base: str) -> Iterator[str]:
    """Yield the items that an abandoned branch closed in vain, and those that end with it."""
    branch = editor.state.branch
    logbook, repo = editor.logbook, editor.logbook.repo
    here = editor.state.with_handoffs(editor.state.handoffs | {editor.path: editor.handoff})
    still_open = {item.id for item in here.open_items}
    commits = dict.fromkeys((repo.resolve(base), *branch.merge_bases))
    at_base, *at_forks = map(editor.state.at, commits)
    for item in at_base.open_items:
        if item.id in here.items.ids() - still_open:
            yield f"Stays open on {base}, since only this branch closed it: {in_full(item.text)}"
    landed = {id for state in (at_base, *at_forks) for id in state.items.ids()}
    parents = {path for path in branch.unlanded if handoff_owner(logbook, path) != branch.name}
    dropped = [
        item.text
        for item in here.open_items
        if item.path not in parents - {editor.path}
        if item.id not in landed
    ]
    yield from (f"Open item dropped with this branch: {in_full(text)}" for text in dropped)
    if dropped:
        yield f"To keep one that is true of {base} too, run its line after the last command below:"
    folder = logbook.config.paths.handoffs
    for text in dropped:
        add = command_then_add(repo, folder, "handoff", *flag_args("--pending", clean_text(text)))
        yield f"  {add} && git commit -m 'Keep an open item' -- {shell_path(repo, folder)}"


def _dead_ends(editor: HandoffEditor) -> list[str]:
    """Return the dead ends, each naming its files, since the landing handoff changes none."""
    files = ", ".join(map(as_code, listed_paths(editor.handoff)))
    return [
        f"{text} (in {files})" if files and not _names_file(editor.logbook, text) else text
        for text in editor.filled_texts("avoid")
    ]


def _names_file(logbook: Logbook, text: str) -> bool:
    return any_path_matches(mentioned_paths(text), logbook.repo.git_z("ls-files", "-z"))


def current_goal(editor: HandoffEditor) -> str:
    """Return the objective's goal, without its exit condition."""
    return goal_of(editor.filled_texts("objective")[0])


def in_full(text: str) -> str:
    """Return an item for display, uncut, with its later lines indented."""
    return for_display(text).replace("\n", "\n  ")
