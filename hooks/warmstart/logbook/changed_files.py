"""Find the files that a branch has changed, and format them for a handoff's `Files` field."""

import re
from collections import Counter
from collections.abc import Iterable

from warmstart.format.inline import as_code, code_spans
from warmstart.format.parsed import Handoff
from warmstart.format.vocabulary import is_filler
from warmstart.git.history import (
    Change,
    LogEntry,
    changes_between,
    touched_paths,
    without_work_trees,
)
from warmstart.logbook.state import WorkState
from warmstart.text.terminal import plural, printable

MAX_LISTED_FILES = 12


def changed_files(
    state: WorkState,
    uncommitted_changes: Iterable[Change],
    *,
    commits: Iterable[LogEntry] | None = None,
    with_old_paths: bool = False,
) -> list[str]:
    """Return the sorted paths, outside the logbook, that changed since the branch's merge base.

    A base branch has no merge base, so there `commits` count: by default, those since the last
    handoff. `with_old_paths` adds the former name of each renamed file.
    """
    logbook, branch = state.logbook, state.branch
    changes = list(uncommitted_changes)
    if branch.head and branch.merge_bases:
        changes += changes_between(logbook.repo, branch.merge_bases[0], branch.head)
    else:
        if commits is None:
            commits = state.committed_drift.commits
        changes += [change for commit in commits for change in commit.changes]
    changes = without_work_trees(logbook.repo, changes)
    paths = touched_paths(changes) if with_old_paths else {change.path for change in changes}
    return sorted(path for path in paths if not logbook.owns(path))


def format_file_list(paths: list[str]) -> str:
    """Format the paths as one line. When there are many, group the deepest by folder."""
    counts = Counter(paths)
    depth = max((path.count("/") for path in paths), default=0)
    while len(counts) > MAX_LISTED_FILES and depth:
        counts = _count_by_folder(paths, depth)
        depth -= 1
    names = sorted(counts)
    shown = [_format_name(name, counts[name]) for name in names[:MAX_LISTED_FILES]]
    if rest := sum(counts[name] for name in names[MAX_LISTED_FILES:]):
        shown.append(f"and {rest:,} more")
    return ", ".join(shown)


def listed_paths(handoff: Handoff) -> list[str]:
    """Return the files and folders that a handoff's `Files` field names."""
    texts = [text for text in handoff.texts("files") if not is_filler(text)]
    return [path for text in texts for path in code_spans(text) or text.replace(",", " ").split()]


def is_file_list(text: str) -> bool:
    """Return whether `text` is only a generated list of files, so replacing it loses nothing."""
    return not re.sub(r"(`+)[^`].*?\1|\([\d,]+ files?\)|and [\d,]+ more|[,\s]", "", text)


def _count_by_folder(paths: list[str], depth: int) -> Counter[str]:
    """Count the files in each folder at `depth`. A file that is alone there keeps its name."""
    groups: dict[str, list[str]] = {}
    for path in paths:
        below = "".join(path.split("/", depth)[depth:])
        groups.setdefault(path.removesuffix(below), []).append(path)
    return Counter(
        {folder if len(files) > 1 else files[0]: len(files) for folder, files in groups.items()}
    )


def _format_name(name: str, count: int) -> str:
    code = as_code(printable(name).replace("\n", "\\n"))
    return f"{code} ({plural(count, 'file')})" if name.endswith("/") else code
