"""Which files differ between two states."""

from collections.abc import Iterator
from typing import NamedTuple

from warmstart.git.repo import Repo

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
    return _parse(repo.git(*staged_question(repo)))


def staged_question(repo: Repo) -> tuple[str, ...]:
    """The arguments with which `staged` asks git."""
    against = "HEAD" if repo.head_ref or repo.head else repo.empty_tree
    return "diff-index", *RAW, *RENAMES, "--cached", "--ita-invisible-in-index", against, "--"


def between(repo: Repo, old: str | None, new: str) -> list[Change]:
    """What changed from one commit to another. None stands for the time before the first."""
    return _parse(repo.git("diff-tree", *RAW, *RENAMES, old or repo.empty_tree, new, "--"))


def uncommitted(repo: Repo, *within: str) -> list[Change]:
    """What differs from the last commit in the index or on disk, untracked files included."""
    options = ("--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=untracked")
    rows = repo.paths("status", *options, "--", *within)
    found = {row[3:]: _letter(row[:2]) for row in rows}
    return [Change(status, path, path) for path, status in found.items()]


def lines_changed(repo: Repo, old: str, new: str) -> dict[str, int | None]:
    """Lines added and removed, by path; None for a binary file."""
    rows = repo.paths("diff-tree", "-r", "-z", "--numstat", "--no-renames", old, new, "--")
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
