"""The files that a line of work has changed, and how a handoff lists them."""

import re
from collections import Counter
from collections.abc import Iterable

from warmstart.git.history import Change, between
from warmstart.logbook.branch import Branch
from warmstart.logbook.drift import measure_drift
from warmstart.logbook.store import Logbook
from warmstart.markdown.inline import as_code
from warmstart.text.terminal import plural, printable

MOST_LISTED = 12


def changed_files(logbook: Logbook, branch: Branch, pending: Iterable[Change]) -> list[str]:
    """What changed since the branch began; on a base, since the last handoff. `pending` too."""
    if branch.is_base:
        committed = [change for c in measure_drift(logbook, branch).commits for change in c.changes]
    elif branch.head and branch.forks:
        committed = between(logbook.repo, branch.forks[0], branch.head)
    else:
        committed = []
    paths = {change.path for change in (*committed, *pending)}
    return sorted(path for path in paths if not logbook.owns(path))


def listing(paths: list[str]) -> str:
    """The paths on one line. When there are many, the deepest are folded into their folders."""
    counts = Counter(paths)
    depth = max((path.count("/") for path in paths), default=0)
    while len(counts) > MOST_LISTED and depth:
        counts = _folded(paths, depth)
        depth -= 1
    names = sorted(counts)
    shown = [_entry(name, counts[name]) for name in names[:MOST_LISTED]]
    if rest := sum(counts[name] for name in names[MOST_LISTED:]):
        shown.append(f"and {rest:,} more")
    return ", ".join(shown)


def is_listing(text: str) -> bool:
    """Whether `text` holds only what `listing` writes, so that replacing it loses no words."""
    return not re.sub(r"(`+)[^`].*?\1|\([\d,]+ files?\)|and [\d,]+ more|[,\s]", "", text)


def _folded(paths: list[str], depth: int) -> Counter[str]:
    """Files counted by their folder at `depth`. One that is alone there keeps its name."""
    groups: dict[str, list[str]] = {}
    for path in paths:
        below = "".join(path.split("/", depth)[depth:])
        groups.setdefault(path.removesuffix(below), []).append(path)
    return Counter({name if files[1:] else files[0]: len(files) for name, files in groups.items()})


def _entry(name: str, count: int) -> str:
    code = as_code(printable(name).replace("\n", "\\n"))
    return f"{code} ({plural(count, 'file')})" if name.endswith("/") else code
