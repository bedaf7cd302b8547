"""Diffs, logs, merge bases."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from warmstart.git.repo import Repo

# Which files differ between two states.


RAW = ("--raw", "-z", "-r", "--no-abbrev", "--ignore-submodules=none")
RENAMES = ("-M", "-l400")


class Change(NamedTuple):
    """One changed file. `status` is git's letter: A, D, M, R, T or U.

    `old_path` differs from `path` only in a rename. An id is empty where there is no file, or
    where git has not hashed it.
    """

    status: str
    path: str
    old_path: str
    mode: str = ""
    oid: str = ""
    old_oid: str = ""


def staged(repo: Repo) -> list[Change]:
    """What the next commit would change."""
    return _parse(repo.git(*staged_args(repo)))


def staged_args(repo: Repo) -> tuple[str, ...]:
    """The arguments with which `staged` asks git."""
    against = "HEAD" if repo.head_ref or repo.head else repo.empty_tree
    return "diff-index", *RAW, *RENAMES, "--cached", "--ita-invisible-in-index", against, "--"


def between(repo: Repo, old: str | None, new: str) -> list[Change]:
    """What changed from one commit to another. None stands for the time before the first."""
    return _parse(repo.git("diff-tree", *RAW, *RENAMES, old or repo.empty_tree, new, "--"))


def uncommitted(repo: Repo, *within: str) -> list[Change]:
    """What differs from the last commit in the index or on disk, untracked files included."""
    options = ("--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=untracked")
    rows = repo.git_z("status", *options, "--", *within)
    found = {row[3:]: _letter(row[:2]) for row in rows}
    return [Change(status, path, path) for path, status in found.items()]


def lines_changed(repo: Repo, old: str, new: str) -> dict[str, int | None]:
    """Lines added and removed, by path; None for a binary file."""
    rows = repo.git_z("diff-tree", "-r", "-z", "--numstat", "--no-renames", old, new, "--")
    return {
        path: None if added == "-" else int(added) + int(removed)
        for added, removed, path in (row.split("\t", 2) for row in rows)
    }


def take_change(header: str, words: Iterator[str]) -> Change:
    """One record of `--raw -z` output: its header, then one or two paths from `words`."""
    _, mode, old_oid, oid, status = header.split()
    old_path = next(words)
    path = next(words) if status[0] in "RC" else old_path
    return Change(status[0], path, old_path, mode, _known(oid), _known(old_oid))


def _parse(output: str) -> list[Change]:
    words = iter(output.split("\0"))
    return [take_change(header, words) for header in words if header]


def _known(oid: str) -> str:
    return oid if oid.strip("0") else ""


def _letter(state: str) -> str:
    if "D" in state:
        return "D"
    return "A" if state[0] in "?A" else "M"


# Commits, each with the files that it changed.


FORMAT = "--format=%H%x00%P%x00%an%x00%ae%x00%at%x00%B"


class LogEntry(NamedTuple):
    """One commit. `time` is when it was authored, which a rebase does not change."""

    oid: str
    parents: list[str]
    author: str
    email: str
    time: int
    message: str
    changes: list[Change]

    @property
    def subject(self) -> str:
        """The first line of the message."""
        return self.message.partition("\n")[0]


def log(repo: Repo, revs: Sequence[str], *options: str) -> list[LogEntry]:
    """The commits that `git log` selects, newest first. A first commit lists no changes."""
    flags = (FORMAT, *RAW, "--no-renames", "--no-notes", *options)
    words = iter(repo.git("-c", "log.showRoot=false", "log", *flags, *revs, "--").split("\0"))
    entries: list[LogEntry] = []
    for word in filter(None, map(str.strip, words)):
        if word.startswith(":"):
            entries[-1].changes.append(take_change(word, words))
        else:
            parents, author, email, time, message = (next(words) for _ in range(5))
            entry = LogEntry(word, parents.split(), author, email, int(time or 0), message, [])
            entries.append(entry)
    return entries


def walk(repo: Repo, revs: Sequence[str], *options: str, limit: int) -> Iterator[LogEntry]:
    """Like `log`, in growing pages, for a caller that usually stops after a few commits."""
    seen, page = 0, 8
    while seen < limit:
        size = min(page, limit - seen)
        entries = log(repo, revs, f"--skip={seen}", f"--max-count={size}", *options)
        yield from entries
        if len(entries) < size:
            return
        seen, page = seen + size, page * 8


def merge_bases(repo: Repo, heads: Sequence[str], others: Sequence[str]) -> tuple[str, ...]:
    """The newest commits that one of `heads` and one of `others` have in common."""
    if not others:
        return ()
    answers = (repo.try_git("merge-base", "--all", head, *others) or "" for head in heads)
    found = list(dict.fromkeys(oid for answer in answers for oid in answer.split()))
    if len(found) > 1:
        found = repo.git("merge-base", "--independent", *found).split()
    return tuple(found)
