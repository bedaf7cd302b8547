"""`handoff` commands that work as they stand, because their wording is drafted from git."""

from collections.abc import Collection, Sequence

from warmstart.fixes import command_then_add, flag_args
from warmstart.git.history import LogEntry, uncommitted
from warmstart.logbook.branch import Branch
from warmstart.logbook.changed_files import changed_files
from warmstart.logbook.drift import is_listed_failure, measure_drift, normalize_item
from warmstart.logbook.ledger import filled_items
from warmstart.logbook.store import Logbook
from warmstart.markdown.vocabulary import is_filler
from warmstart.text.sanitize import scrub
from warmstart.text.terminal import one_line

AUTHOR_FIELDS = ("objective", "done", "next")
MOST_SUBJECTS = 3


def fill_fields_command(
    logbook: Logbook, branch: Branch, path: str, fields: Collection[str]
) -> str:
    """The command that fills `fields` of one file.

    It says `--if-missing` because a hook cannot see unstaged edits, which may have filled them.
    """
    flags = _flags(logbook, branch, fields, measure_drift(logbook, branch).commits)
    target = [] if path == branch.own else ["--file", path]
    return command_then_add(logbook.repo, path, "handoff", *target, "--if-missing", *flags)


def update_handoff_command(logbook: Logbook, branch: Branch, commits: Sequence[LogEntry]) -> str:
    """The command that tells the branch's handoff of `commits`, creating it if need be."""
    handoff = logbook.handoff(branch.own) if branch.own else logbook.parse("", "")
    told = {normalize_item(text) for text in handoff.texts("done")}
    news = [commit for commit in commits if normalize_item(_draft(commit.subject)) not in told]
    fields = [name for name in AUTHOR_FIELDS if name == "done" or not filled_items(handoff, name)]
    flags = _flags(logbook, branch, fields, news)
    return command_then_add(
        logbook.repo, branch.own or logbook.config.paths.handoffs, "handoff", *flags
    )


def _flags(
    logbook: Logbook, branch: Branch, fields: Collection[str], commits: Sequence[LogEntry]
) -> list[str]:
    paths = changed_files(logbook, branch, uncommitted(logbook.repo))
    files = ", ".join(paths[:2]) + " and more" * (len(paths) > 2) or "the logbook"
    subjects = [commit.subject for commit in reversed(commits) if _is_news(commit.subject)]
    changed = f"Changed {files}" + (f", up to commit {branch.head[:7]}" if branch.head else "")
    drafts = {
        "objective": [f"Finish the work on {branch.name or files}"],
        "done": subjects[-MOST_SUBJECTS:] or [changed],
        "next": [f"Review the changes to {files}, and run the tests"],
        **{name: ["None"] for name in ("avoid", "read", "skills")},
    }
    wanted = [(name, text) for name, texts in drafts.items() if name in fields for text in texts]
    return [word for name, text in wanted for word in flag_args(f"--{name}", _draft(text))]


def _is_news(subject: str) -> bool:
    """Whether a subject would pass as an item, and count as substance."""
    text = _draft(subject)
    return " " in normalize_item(text) and not is_filler(text) and not is_listed_failure(text)


def _draft(text: str) -> str:
    return one_line(scrub(text), 100)
