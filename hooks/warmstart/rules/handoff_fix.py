"""Build the `handoff` commands that findings offer as fixes.

Their text is drafted from git, so that they work when pasted unchanged. Git does not know what
should happen next, so they record no step.
"""

from collections.abc import Collection, Sequence

from warmstart.fixes import command_then_add, flag_args
from warmstart.git.history import LogEntry, uncommitted_changes
from warmstart.logbook.branch import Branch
from warmstart.logbook.changed_files import changed_files
from warmstart.logbook.drift import measure_drift
from warmstart.logbook.statements import is_generated_failure, normalize_item
from warmstart.logbook.store import Logbook
from warmstart.markdown.vocabulary import is_filler
from warmstart.rules.content import unfilled_fields
from warmstart.text.sanitize import display_line

_MAX_SUBJECTS = 3


def fill_fields_command(
    logbook: Logbook, branch: Branch, path: str, fields: Collection[str]
) -> str:
    """Return the command that fills `fields` of one file.

    It has `--if-missing` because a hook cannot see unstaged edits, which may have filled them.
    """
    flags = _draft_flags(logbook, branch, fields, measure_drift(logbook, branch).commits)
    if "pending" in fields and logbook.has_other_layout(path):
        flags += ["--pending", "None"]  # the author must say so: it may be there under another name
    target = [] if path == branch.own else ["--file", path]
    return command_then_add(logbook.repo, path, "handoff", *target, "--if-missing", *flags)


def update_handoff_command(logbook: Logbook, branch: Branch, commits: Sequence[LogEntry]) -> str:
    """Return the command that records `commits` in the branch's handoff, creating it if needed."""
    handoff = logbook.handoff(branch.own) if branch.own else logbook.parse("", "")
    recorded = {normalize_item(text) for text in handoff.texts("done")}
    unrecorded = [
        commit for commit in commits if normalize_item(_item_text(commit.subject)) not in recorded
    ]
    unfilled = {gap.field for gap in unfilled_fields(handoff, ("objective", "next"))}
    fields = {"done"} | (unfilled & {"objective", "next"})
    flags = _draft_flags(logbook, branch, fields, unrecorded)
    written = branch.own or logbook.config.paths.handoffs
    return command_then_add(logbook.repo, written, "handoff", *flags)


def _draft_flags(
    logbook: Logbook, branch: Branch, fields: Collection[str], commits: Sequence[LogEntry]
) -> list[str]:
    """Return the `handoff` flags that give each of `fields` a drafted value."""
    paths = changed_files(logbook, branch, uncommitted_changes(logbook.repo))
    files = ", ".join(paths[:2]) or "the logbook"
    if len(paths) > 2:
        files += " and more"
    subjects = [commit.subject for commit in reversed(commits) if _is_informative(commit.subject)]
    changed = f"Changed {files}"
    if branch.head:
        changed += f", up to commit {branch.head[:7]}"
    drafts = {
        "objective": [f"Changes to {files}"],
        "done": subjects[-_MAX_SUBJECTS:] or [changed],
        **{name: ["None"] for name in ("next", "waiting", "avoid", "read", "skills")},
    }
    wanted = [(name, text) for name, texts in drafts.items() if name in fields for text in texts]
    return [arg for name, text in wanted for arg in flag_args(f"--{name}", _item_text(text))]


def _is_informative(subject: str) -> bool:
    """Return whether a commit subject would be accepted as an item, and count as an update."""
    text = _item_text(subject)
    return " " in normalize_item(text) and not is_filler(text) and not is_generated_failure(text)


def _item_text(text: str) -> str:
    return display_line(text, 100)
