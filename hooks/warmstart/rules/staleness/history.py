"""When a line was written, and what became of a path. No question looks past `WINDOW` commits."""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from warmstart.errors import WarmstartError
from warmstart.git.changes import Change, between
from warmstart.git.objects import LINK, SUBMODULE
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit, Snapshot
from warmstart.text.encoding import decode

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
        found: str | None = self._repo.cache.remember(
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
        return str(self._repo.cache.remember("history", key, lambda: self._repo.ask(*args) or ""))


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
    ignored = (repo.ask(*options, input=asked) or "").split("\0")
    tracked = [path for path in wanted if Commit(repo, repo.head).exists(path)][:200]
    listed = repo.paths("ls-files", "-t", "-z", "--", *tracked) if tracked else []
    skipped = [f"{entry[2:]}/" for entry in listed if entry.startswith("S")]
    sparse = {path for path in tracked if any(name.startswith(f"{path}/") for name in skipped)}
    return {path.removesuffix("/") for path in ignored} | sparse
