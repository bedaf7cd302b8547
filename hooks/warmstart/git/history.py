"""Commits, each with the files that it changed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from warmstart.git.changes import RAW, Change, take_change
from warmstart.git.repo import Repo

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
    answers = (repo.ask("merge-base", "--all", head, *others) or "" for head in heads)
    found = list(dict.fromkeys(oid for answer in answers for oid in answer.split()))
    if len(found) > 1:
        found = repo.git("merge-base", "--independent", *found).split()
    return tuple(found)
