"""Branches and their names."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from warmstart.git.repo import Repo

LOCAL, REMOTE = "refs/heads/", "refs/remotes/"


class Ref(NamedTuple):
    """A local or remote-tracking branch."""

    full_name: str
    oid: str

    @property
    def name(self) -> str:
        """The branch's name, without any remote."""
        return branch_name(self.full_name)

    @property
    def label(self) -> str:
        """As people write it: `main`, or `origin/main`."""
        return self.full_name.split("/", 2)[2]


def branch_name(full_name: str) -> str:
    """`main` for `refs/heads/main` and `refs/remotes/origin/main`; empty for any other ref."""
    if full_name.startswith(REMOTE):
        return full_name.split("/", 3)[-1]
    return full_name.removeprefix(LOCAL) if full_name.startswith(LOCAL) else ""


def branches(repo: Repo, patterns: Iterable[str] | None = None) -> list[Ref]:
    """The local and remote branches whose names fit `patterns`; by default, all of them."""
    names = ["**"] if patterns is None else list(patterns)
    rows = repo.git(*branches_args(names)).split("\n") if names else []
    refs = [Ref(*row.split(" ")) for row in rows if row]
    return [ref for ref in refs if ref.name != "HEAD" and fits(ref.name, names)]


def branches_args(patterns: Iterable[str]) -> tuple[str, ...]:
    """The arguments with which `branches` asks git."""
    wanted = (prefix + name for name in patterns for prefix in (LOCAL, f"{REMOTE}*/"))
    return "for-each-ref", "--format=%(refname) %(objectname)", *wanted


def fits(name: str, patterns: Iterable[str]) -> bool:
    """Whether a branch name is one of `patterns`, which may hold `*`."""
    return any(name == p or ("*" in p and name and fnmatchcase(name, p)) for p in patterns)


def current_branch(repo: Repo) -> str:
    """The branch that is checked out or being rebased; empty on a detached head."""
    if name := branch_name(repo.head_ref or repo.try_git("symbolic-ref", "-q", "HEAD") or ""):
        return name
    for folder in ("rebase-merge", "rebase-apply"):
        if (file := repo.git_dir / folder / "head-name").is_file():
            return branch_name(os.fsdecode(file.read_bytes()).strip())
    return ""


def was_renamed(repo: Repo, old: str, new: str) -> bool:
    """Whether this clone remembers that the branch `new` was once called `old`."""
    options = ("--walk-reflogs", "--format=%gs", "--fixed-strings")
    grep = f"--grep-reflog=renamed {LOCAL}{old} to "
    return bool(repo.try_git("log", *options, grep, f"{LOCAL}{new}", "--"))
