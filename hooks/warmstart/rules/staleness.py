"""When a line was written, and whether it is still live."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from warmstart.errors import WarmstartError
from warmstart.git.history import Change, between
from warmstart.git.repo import LINK, SUBMODULE, Repo
from warmstart.git.snapshots import Commit, Snapshot
from warmstart.logbook.store import Logbook
from warmstart.markdown.model import Decision
from warmstart.text.lines import decode

# When a line was written, and what became of a path. No question looks past `WINDOW` commits.


WINDOW = 500
_MOST_RENAMES = 5


class History:
    """The past of the file `path`, and of the paths that it names, up to the commit `head`."""

    def __init__(self, repo: Repo, head: str | None, path: str) -> None:
        self.latest = Commit(repo, head)
        self._repo, self._head, self._path = repo, head, path

    def is_committed(self, line: str) -> bool:
        """Whether `head` has a line with this text."""
        return line.strip() in self._numbers

    def when_written(self, line: str) -> Commit:
        """The commit that brought this line; an empty one if the line is not committed yet."""
        number = self._numbers.get(line.strip())
        return Commit(self._repo, self._origins.get(number) if number else None)

    def ever_had(self, paths: list[str]) -> bool:
        """Whether any of `paths` was committed at some time."""
        return any(map(self.latest.exists, paths)) or bool(self._head and self._removal(*paths))

    def successor(self, path: str) -> str | None:
        """What `path` is called in `head`, through however many renames; None if it was deleted."""
        found: str | None = self._repo.cache.get_or_compute(
            "successor", f"{self._head} {path}", lambda: self._follow(path)
        )
        return found

    def _removal(self, *paths: str) -> str | None:
        options = ("-1", "--format=%H", "--first-parent", "-m", "-s", "--no-renames")
        asked = ("log", *options, "--diff-filter=D", self._range, "--", *paths)
        return self._remember(*asked) or None

    def _follow(self, path: str) -> str | None:
        for _ in range(_MOST_RENAMES):
            if self.latest.exists(path):
                return path
            commit = self._removal(path)
            new = commit and renamed(path, between(self._repo, f"{commit}^", commit))
            if not new:
                break
            path = new
        return None

    @cached_property
    def _range(self) -> str:
        floor = self._repo.resolve(f"{self._head}~{WINDOW}")
        return f"{floor}..{self._head}" if floor else str(self._head)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        try:
            text = decode(self.latest.read(self._path) or b"", self._path)
        except WarmstartError:  # this version has been put right since
            return {}
        return {line.strip(): number for number, line in enumerate(text.split("\n"), 1)}

    @cached_property
    def _origins(self) -> dict[int, str]:
        options = ("--incremental", "-w", "--no-textconv", "--no-ignore-revs-file")
        blamed = self._remember("blame", *options, self._range, "--", self._path)
        runs = re.findall(r"(?m)^([0-9a-f]{40,}) \d+ (\d+) (\d+)$", blamed)
        return {int(first) + n: commit for commit, first, count in runs for n in range(int(count))}

    def _remember(self, *args: str) -> str:
        key = f"{self._repo.is_shallow} {args}"
        return str(
            self._repo.cache.get_or_compute("history", key, lambda: self._repo.try_git(*args) or "")
        )


def renamed(path: str, changes: Sequence[Change]) -> str | None:
    """The name that `changes` give to a file, or to most of a folder."""
    inside = [c for c in changes if c.status in "DR" and f"{c.old_path}/".startswith(f"{path}/")]
    votes: dict[str, int] = {}
    for change in inside:
        rest = change.old_path.removeprefix(path)
        if change.status == "R" and change.path.endswith(rest):
            new = change.path.removesuffix(rest)
            votes[new] = votes.get(new, 0) + 1
    return next((new for new, count in votes.items() if 2 * count > len(inside)), None)


def is_there(snapshot: Snapshot, path: str) -> bool:
    """Whether `path` exists, or lies where the snapshot cannot see: past a link, in a submodule."""
    if snapshot.exists(path):
        return True
    while path := posixpath.dirname(path):
        entry = snapshot.entry(path) if isinstance(snapshot, Commit) else None
        if entry and entry.mode in (SUBMODULE, LINK):
            return True
    return False


def absent_on_purpose(repo: Repo, paths: Iterable[str]) -> set[str]:
    """Those of `paths` that are generated, private, or left out of a sparse checkout."""
    if not (wanted := sorted(set(paths))):
        return set()
    asked = b"".join(os.fsencode(f"{path}\0{path}/\0") for path in wanted)
    options = ("--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin")
    ignored = (repo.try_git(*options, input=asked) or "").split("\0")
    tracked = [path for path in wanted if Commit(repo, repo.head).exists(path)][:200]
    listed = repo.git_z("ls-files", "-t", "-z", "--", *tracked) if tracked else []
    skipped = [f"{entry[2:]}/" for entry in listed if entry.startswith("S")]
    sparse = {path for path in tracked if any(name.startswith(f"{path}/") for name in skipped)}
    return {path.removesuffix("/") for path in ignored} | sparse


# Which lines speak of the present. A record of the past stays true when its files go.


_LIVE_FIELDS = ("objective", "pending", "next", "read", "skills")
_LOG_HEADING = (
    r"(?i)\b(?:change ?log|(?:recent|latest) (?:changes|updates|work)|history|(?:work|session) log"
    r"|release notes|completed|20\d\d-\d\d-\d\d)\b"
)


def live_lines(logbook: Logbook, path: str, lines: list[str]) -> list[int]:
    """The numbers of the lines that may tell the next session what is so."""
    kind = logbook.kind(path)
    if kind == "agents":
        return list(range(1, len(lines) + 1))
    if kind not in ("handoff", "decisions"):
        return []
    live = {line for decision in logbook.decisions(path) for line in _scope(decision, lines)}
    if kind == "handoff":
        handoff = logbook.handoff(path)
        live.update(_covered((i.line, i.end) for f in _LIVE_FIELDS for i in handoff.items(f)))
    return sorted(line for line in live if line <= len(lines))


def historical_lines(logbook: Logbook, path: str) -> set[int]:
    """Those of the live lines that a closer, dearer look shows to be past."""
    if logbook.kind(path) == "agents":
        text = logbook.text(path) or ""
        return set(
            logbook.repo.cache.get_or_compute("logs", text, lambda: [*_covered(_logs(text))])
        )
    from warmstart.logbook.ledger import Ledger

    ledger = Ledger(logbook)
    spans = [(d.line, d.end) for d, file in ledger.decisions() if file == path and d.superseded]
    if logbook.kind(path) == "handoff":
        still_open = {entry.item for entry in ledger.open_items() if entry.path == path}
        pending = logbook.handoff(path).items("pending")
        spans += [(item.line, item.end) for item in pending if item not in still_open]
    return set(_covered(spans))


def _scope(decision: Decision, lines: list[str]) -> Iterator[int]:
    """Where a decision says what it applies to. Its reasons tell how things stood at the time."""
    for number, line in enumerate(lines[decision.line - 1 : decision.end], decision.line):
        is_scope = any(pattern in line for pattern in decision.applies_to)
        if is_scope and not re.match(r"(?i)\W*(?:why|rejected)\b", line):
            yield number


def _logs(text: str) -> Iterator[tuple[int, int]]:
    """The comments, and the sections that are a log of changes."""
    from warmstart.markdown.document import parse

    document = parse(text)
    yield from ((line, line) for line in document.hidden)
    level = 0
    for block in document.blocks:
        if block.level and not (level and block.level > level):
            is_log = block.line > 1 and re.search(_LOG_HEADING, block.text)
            level = block.level if is_log else 0
        if level:
            yield block.line, block.end


def _covered(spans: Iterable[tuple[int, int]]) -> Iterator[int]:
    return (line for first, last in spans for line in range(first, last + 1))
