"""Work out when a line was written, what became of a path, and which lines are still live.

A live line describes the present. A record of the past stays true when its files are gone.
"""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from warmstart.errors import WarmstartError
from warmstart.format.parsed import Decision
from warmstart.git.history import Change, changes_between
from warmstart.git.repo import LINK_MODE, SUBMODULE_MODE, Repo
from warmstart.git.snapshots import Commit, Snapshot
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook
from warmstart.text.lines import decode_file

MAX_HISTORY_COMMITS = 500  # how many commits back git is asked to look
_MAX_RENAMES = 5
_MAX_VERSIONS = 20

_LIVE_FIELDS = ("objective", "pending", "next", "read", "skills")
_LOG_HEADING = (
    r"(?i)\b(?:change ?log|(?:recent|latest) (?:changes|updates|work)|history|(?:work|session) log"
    r"|release notes|completed|20\d\d-\d\d-\d\d)\b"
)


class FileHistory:
    """Look up the past of the file `path`, and of the paths that it names, up to `head`."""

    def __init__(self, repo: Repo, head: str | None, path: str) -> None:
        self.head_commit = Commit(repo, head)
        self._repo, self._head, self._path = repo, head, path

    def origin_of(self, line: str) -> Commit:
        """Return the commit that added this line, or an empty commit if it is not committed yet."""
        number = self._line_numbers.get(line.strip())
        return Commit(self._repo, self._blame.get(number) if number else None)

    def commits_with(self, line: str, paths: list[str]) -> Iterator[Commit]:
        """Yield those commits that have this line, of `head` and the last changes to `paths`.

        A change to the file itself counts too, and so does the commit before each change.
        """
        if line.strip() not in self._line_numbers:
            return
        yield self.head_commit
        options = (f"-{_MAX_VERSIONS}", "--format=%H %P", "--first-parent", "-s")
        log = self._cached_git("log", *options, self._range, "--", self._path, *paths)
        for oid in dict.fromkeys(log.split()):
            if line.strip() in self._lines_at(commit := Commit(self._repo, oid)):
                yield commit

    def current_name(self, path: str) -> str | None:
        """Return what `path` is called in `head`, following renames, or None if it was deleted."""
        name: str | None = self._repo.cache.get_or_compute(
            "successor", f"{self._head} {path}", lambda: self._follow_renames(path)
        )
        return name

    def _deleting_commit(self, path: str) -> str | None:
        options = ("-1", "--format=%H", "--first-parent", "-m", "-s", "--no-renames")
        args = ("log", *options, "--diff-filter=D", self._range, "--", path)
        return self._cached_git(*args) or None

    def _follow_renames(self, path: str) -> str | None:
        for _ in range(_MAX_RENAMES):
            if self.head_commit.exists(path):
                return path
            commit = self._deleting_commit(path)
            new = commit and renamed_path(path, changes_between(self._repo, f"{commit}^", commit))
            if not new:
                break
            path = new
        return None

    @cached_property
    def _range(self) -> str:
        floor = self._repo.resolve(f"{self._head}~{MAX_HISTORY_COMMITS}")
        return f"{floor}..{self._head}" if floor else str(self._head)

    @cached_property
    def _line_numbers(self) -> dict[str, int]:
        return self._lines_at(self.head_commit)

    def _lines_at(self, commit: Commit) -> dict[str, int]:
        try:
            text = decode_file(commit.read(self._path) or b"", self._path)
        except WarmstartError:  # this version is unreadable, and has been fixed since
            return {}
        return {line.strip(): number for number, line in enumerate(text.split("\n"), 1)}

    @cached_property
    def _blame(self) -> dict[int, str]:
        """Map each line number to the commit that added the line."""
        options = ("--incremental", "-w", "--no-textconv", "--no-ignore-revs-file")
        blamed = self._cached_git("blame", *options, self._range, "--", self._path)
        runs = re.findall(r"(?m)^([0-9a-f]{40,}) \d+ (\d+) (\d+)$", blamed)
        return {
            int(first) + offset: commit
            for commit, first, count in runs
            for offset in range(int(count))
        }

    def _cached_git(self, *args: str) -> str:
        repo = self._repo
        return str(
            repo.cache.get_or_compute("history", str(args), lambda: repo.try_git(*args) or "")
        )


def package_folder(path: str) -> str:
    """Return the folder of a nested `AGENTS.md`, where its paths and commands start, or else ""."""
    return path.removesuffix("/AGENTS.md") if path.endswith("/AGENTS.md") else ""


def renamed_path(path: str, changes: Sequence[Change]) -> str | None:
    """Return the new name that `changes` give to a file, or to most of a folder's files."""
    inside = [
        change
        for change in changes
        if change.removes_old_path and f"{change.old_path}/".startswith(f"{path}/")
    ]
    counts: Counter[str] = Counter()
    for change in inside:
        rest = change.old_path.removeprefix(path)
        if change.status == "R" and change.path.endswith(rest):
            counts[change.path.removesuffix(rest)] += 1
    return next((new for new, count in counts.items() if 2 * count > len(inside)), None)


def may_exist(snapshot: Snapshot, path: str) -> bool:
    """Return whether `path` exists, or is out of sight behind a symlink or in a submodule."""
    if snapshot.exists(path):
        return True
    while path := posixpath.dirname(path):
        entry = snapshot.entry(path) if isinstance(snapshot, Commit) else None
        if entry and entry.mode in (SUBMODULE_MODE, LINK_MODE):
            return True
    return False


def expected_absences(repo: Repo, paths: Iterable[str]) -> set[str]:
    """Return those of `paths` that git ignores or that a sparse checkout leaves out."""
    if not (wanted := sorted(set(paths))):
        return set()
    stdin = b"".join(os.fsencode(f"{path}\0{path}/\0") for path in wanted)
    options = ("--no-literal-pathspecs", "check-ignore", "--no-index", "-z", "--stdin")
    ignored = (repo.try_git(*options, input=stdin) or "").split("\0")
    tracked = [path for path in wanted if Commit(repo, repo.head).exists(path)][:200]
    listed = repo.git_z("ls-files", "-t", "-z", "--", *tracked) if tracked else []
    skipped = [f"{entry[2:]}/" for entry in listed if entry.startswith("S")]
    sparse = {path for path in tracked if any(name.startswith(f"{path}/") for name in skipped)}
    return {path.removesuffix("/") for path in ignored} | sparse


def live_lines(logbook: Logbook, path: str, lines: list[str]) -> list[int]:
    """Return the numbers of the lines that may describe the present to the next session."""
    kind = logbook.kind(path)
    if kind == "agents":
        return list(range(1, len(lines) + 1))
    if not logbook.holds_decisions(path):
        return []
    live = {
        line for decision in logbook.decisions(path) for line in _applies_to_lines(decision, lines)
    }
    if kind == "handoff":
        handoff = logbook.handoff(path)
        items = (item for field in _LIVE_FIELDS for item in handoff.items(field))
        live.update(_lines_in((item.line, item.end) for item in items))
    return sorted(line for line in live if line <= len(lines))


def changelog_lines(logbook: Logbook, path: str) -> set[int]:
    """Return the lines of the comments and of the changelog sections in an `AGENTS.md`."""
    text = logbook.text(path) or ""
    spans = logbook.repo.cache.get_or_compute("logs", text, lambda: [*_changelog_spans(text)])
    return _lines_in(spans)


def historical_lines(state: WorkState, path: str) -> set[int]:
    """Return the lines of closed items, superseded decisions, comments and changelog sections.

    They are found apart from `live_lines` because finding them is expensive.
    """
    logbook = state.logbook
    if logbook.kind(path) == "agents":
        return changelog_lines(logbook, path)
    spans = [(entry.line, entry.end) for entry in state.decisions.outdated_entries(path)]
    if logbook.kind(path) == "handoff":
        still_open = {entry.item for entry in state.open_items if entry.path == path}
        pending = logbook.handoff(path).items("pending")
        spans += [(item.line, item.end) for item in pending if item not in still_open]
    return _lines_in(spans)


def _applies_to_lines(decision: Decision, lines: list[str]) -> Iterator[int]:
    """Yield the lines that say what a decision applies to. Its reasons describe the past."""
    for pattern in decision.applies_to:
        for number, line in enumerate(lines[decision.line - 1 : decision.end], decision.line):
            if pattern in line and not re.match(r"(?i)\W*(?:why|rejected)\b", line):
                yield number


def _changelog_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the first and last lines of the comments and of the changelog sections."""
    from warmstart.format.document import parse_document  # slow to import

    document = parse_document(text)
    yield from ((line, line) for line in document.hidden)
    level = 0
    for block in document.blocks:
        if block.level and not (level and block.level > level):
            is_log = block.line > 1 and re.search(_LOG_HEADING, block.text)
            level = block.level if is_log else 0
        if level:
            yield block.line, block.end


def _lines_in(spans: Iterable[tuple[int, int]]) -> set[int]:
    return {line for first, last in spans for line in range(first, last + 1)}
