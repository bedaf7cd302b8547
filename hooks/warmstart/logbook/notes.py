"""Read the team's notes, and ask git when their words were written."""

from collections.abc import Iterator, Sequence
from time import gmtime, strftime
from typing import NamedTuple

from warmstart.errors import WarmstartError
from warmstart.format.parsed import Handoff, Passage
from warmstart.git.history import RAW_DIFF_ARGS, Change, parse_raw_log, read_log
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.ending import describes_work
from warmstart.logbook.items import filled_items
from warmstart.logbook.store import Logbook
from warmstart.text.lines import decode_file

UNCOMMITTED = 2**62  # the time of words that no commit has: later than any other

_MAX_HANDOFF_COMMITS = 100  # searched for one that says something new
_WRITTEN_FIELDS = ("objective", "done", "pending", "next", "avoid", "waiting", "closes")
_SEEDED_ITEM = "Seeded the logbook, "  # starts the only `done` item of the template's PROGRESS.md


class Written(NamedTuple):
    """Hold the commit that last changed some words, and its time. Uncommitted words have none."""

    commit: str = ""
    time: int = UNCOMMITTED
    date: str = ""  # in the author's time zone, as `git log` shows it


def note_passages(logbook: Logbook, path: str, text: str | None = None) -> list[Passage]:
    """Return the team's passages in a file, or in `text` as a version of it."""
    content = (logbook.text(path) or "") if text is None else text
    is_markdown = not path.lower().endswith(".txt")

    def compute() -> list[Passage]:
        from warmstart.format.passages import read_passages  # slow; only on a cache miss

        try:
            return read_passages(content, is_markdown=is_markdown)
        except WarmstartError:  # past the parser's limits: the file is still named
            return []

    rows = logbook.repo.cache.get_or_compute(f"passages {is_markdown}", content, compute)
    return [Passage(*row) for row in rows]


def notes_written(logbook: Logbook, head: str | None) -> dict[str, Written]:
    """Return when the team last changed the words of each note. Moving or wrapping is no change."""
    paths, repo = logbook.note_paths(), logbook.repo
    committed: dict[str, Written] = {}
    if head and paths and (last := repo.cached_git("rev-list", "-1", head, "--", *paths)):
        rows = repo.cache.get_or_compute(
            "notes written", f"{last} {paths}", lambda: _committed_notes(logbook, last, paths)
        )
        committed = {path: Written(*row) for path, row in rows.items()}
    at_head = logbook.at(Commit(repo, head))

    def is_edited(path: str) -> bool:
        old, new = at_head.read(path) or b"", logbook.read(path) or b""
        return old != new and _team_words(logbook, path, old) != _team_words(logbook, path, new)

    return {
        path: Written() if is_edited(path) else committed.get(path, Written()) for path in paths
    }


def handoff_written(
    logbook: Logbook, head: str | None, uncommitted: Sequence[Change]
) -> Written | None:
    """Return when any handoff last reported something, or None if none ever has."""
    repo, paths = logbook.repo, logbook.config.paths
    at_head = logbook.at(Commit(repo, head))
    for path in (change.path for change in uncommitted if logbook.kind(change.path) == "handoff"):
        if _reports_news(logbook, path, at_head.read(path) or b"", logbook.read(path) or b""):
            return Written()
    if not head:
        return None
    limit = f"-{_MAX_HANDOFF_COMMITS}"
    for written, change in _file_changes(repo, head, (paths.progress, paths.handoffs), limit):
        if logbook.kind(change.path) == "handoff":
            old, new = repo.read_data(change.old_oid), repo.read_data(change.oid)
            if _reports_news(logbook, change.path, old, new):
                return written
    # The search may have ended before it reached the commit that wrote what the file says now.
    if _reports_news(logbook, paths.progress, b"", at_head.read(paths.progress) or b""):
        return Written(head, 0)
    return None


def passages_written(
    logbook: Logbook, head: str | None, path: str, passages: Sequence[Passage]
) -> list[Written]:
    """Return the commit to which `git blame -w` gives the newest line of each passage."""
    repo, data = logbook.repo, logbook.read(path) or b""
    last = head and repo.cached_git("rev-list", "-1", head, "--", path)
    if not last:
        return [Written()] * len(passages)

    def compute() -> list[Written]:
        is_committed = data == Commit(repo, last).read(path)
        version = (last,) if is_committed else ("--contents", "-")
        options = ("--incremental", "-w", "--no-textconv", "--no-ignore-revs-file")
        output = repo.try_git("blame", *options, *version, "--", path, input=data)
        blamed = dict(_blamed_lines(output or ""))
        spans = (
            [blamed.get(n, Written(time=0)) for n in range(p.line, p.end + 1)] for p in passages
        )
        return [max(span, key=lambda written: written.time) for span in spans]

    rows = repo.cache.get_or_compute(f"blame {last} {path}", data, compute)
    return [Written(*row) for row in rows]


def _blamed_lines(output: str) -> Iterator[tuple[int, Written]]:
    """Yield each line's number and commit from the output of `git blame --incremental`."""
    commits: dict[str, Written] = {}
    header: list[str] = []
    time = 0
    for row in output.split("\n"):
        key, _, value = row.partition(" ")
        header = header or row.split()
        if key == "author-time":
            time = int(value)
        elif key == "author-tz" and header[0].strip("0"):
            hours, minutes = divmod(abs(int(value)), 100)
            offset = (hours * 3600 + minutes * 60) * (-1 if value.startswith("-") else 1)
            commits[header[0]] = Written(
                header[0], time, strftime("%Y-%m-%d", gmtime(time + offset))
            )
        elif key == "filename":  # ends a run of lines
            commit, _, first, count = header
            yield from ((int(first) + n, commits.get(commit, Written())) for n in range(int(count)))
            header = []


def _file_changes(
    repo: Repo, head: str, paths: Sequence[str], *options: str
) -> Iterator[tuple[Written, Change]]:
    """Yield the additions and edits under `paths`, newest first."""
    flags = (*RAW_DIFF_ARGS, "--root", "--no-renames", "--diff-filter=AM", "--format=%H %at %as")
    output = repo.cached_git("log", *flags, *options, head, "--", *paths)
    for header, change in parse_raw_log(output.split("\0")):
        commit, time, date = header.split()
        yield Written(commit, int(time), date), change


def _committed_notes(logbook: Logbook, head: str, paths: Sequence[str]) -> dict[str, Written]:
    repo = logbook.repo
    found: dict[str, Written] = {}
    for written, change in _file_changes(repo, head, paths):
        path = change.path
        if path in found:
            continue
        if change.status == "A":
            (commit,) = read_log(repo, [written.commit], "-1", "-M100%")
            old = next((c.old_path for c in commit.changes if c.path == path), path)
            earlier = _committed_notes(logbook, commit.parents[0], [old]) if old != path else {}
            found[path] = earlier.get(old, written)
        else:
            before, after = repo.read_data(change.old_oid), repo.read_data(change.oid)
            if _team_words(logbook, path, before) != _team_words(logbook, path, after):
                found[path] = written
    return found


def _team_words(logbook: Logbook, path: str, data: bytes) -> list[str]:
    """Return the team's words in a version of a file, without the marks that formatters change."""
    passages = note_passages(logbook, path, _decode(data, path))
    words = (word.strip("*_+-\\") for passage in passages for word in passage.all_text.split())
    return list(filter(None, words))


def _reports_news(logbook: Logbook, path: str, old: bytes, new: bytes) -> bool:
    """Return whether a handoff says something else about its work. Records alone are no report."""

    def fields(handoff: Handoff) -> dict[str, list[str]]:
        return {
            field: [" ".join(item.text.split()) for item in filled_items(handoff, field)]
            for field in _WRITTEN_FIELDS
        }

    before, after = (logbook.parse(_decode(data, path), path) for data in (old, new))
    done = fields(after)["done"]
    is_seeded = not old and [text.startswith(_SEEDED_ITEM) for text in done] == [True]
    return describes_work(after) and fields(after) != fields(before) and not is_seeded


def _decode(data: bytes, path: str) -> str:
    try:
        return decode_file(data, path)
    except WarmstartError:  # an unreadable version in history must not stop the briefing
        return ""
