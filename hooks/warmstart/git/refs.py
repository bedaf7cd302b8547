"""List branches, and work out their names."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from warmstart.git.repo import Repo

LOCAL_PREFIX, REMOTE_PREFIX = "refs/heads/", "refs/remotes/"
_USUAL_REMOTES = ("origin", "upstream")


class Ref(NamedTuple):
    """Hold a local or remote-tracking branch."""

    full_name: str
    oid: str
    tracked_remote: str = ""  # the remote from which a local branch pulls

    @property
    def name(self) -> str:
        """Return the branch's name without any remote."""
        return branch_name(self.full_name)

    @property
    def short_name(self) -> str:
        """Return the name as people write it: `main`, or `origin/main`."""
        return self.full_name.split("/", 2)[2]


def branch_name(full_name: str) -> str:
    """Return `main` for `refs/heads/main` or `refs/remotes/origin/main`; "" for other refs."""
    if full_name.startswith(REMOTE_PREFIX):
        return full_name.split("/", 3)[-1]
    return full_name.removeprefix(LOCAL_PREFIX) if full_name.startswith(LOCAL_PREFIX) else ""


def list_branches(repo: Repo, patterns: Iterable[str] | None = None) -> list[Ref]:
    """Return the local and remote branches whose names match `patterns`; by default, all."""
    names = ["**"] if patterns is None else list(patterns)
    rows = repo.git(*branches_args(names)).split("\n") if names else []
    refs = [Ref(*row.split(" ", 2)) for row in rows if row]
    return [ref for ref in refs if ref.name != "HEAD" and branch_matches(ref.name, names)]


def base_branches(repo: Repo, patterns: Iterable[str]) -> list[Ref]:
    """Return the matching branches that are local, or on a remote that the repository pulls from.

    Work has not landed because it is on the `main` of a deploy remote or of someone's fork. Where
    no other branch matches, any remote's will do.
    """
    matching = list_branches(repo, patterns)
    remotes = {*_USUAL_REMOTES, *(ref.tracked_remote for ref in matching)}
    prefixes = (LOCAL_PREFIX, *(f"{REMOTE_PREFIX}{remote}/" for remote in remotes))
    return [ref for ref in matching if ref.full_name.startswith(prefixes)] or matching


def branch_names(repo: Repo, *options: str) -> set[str]:
    """Return the names of the branches that `git for-each-ref` selects with `options`."""
    full_names = repo.git(
        "for-each-ref", "--format=%(refname)", *options, LOCAL_PREFIX, REMOTE_PREFIX
    )
    return set(map(branch_name, full_names.split("\n"))) - {"", "HEAD"}


def branches_args(patterns: Iterable[str]) -> tuple[str, ...]:
    """Return the git arguments that list the matching branches, for `Repo.prefetch`."""
    ref_patterns = (
        prefix + name for name in patterns for prefix in (LOCAL_PREFIX, f"{REMOTE_PREFIX}*/")
    )
    return "for-each-ref", "--format=%(refname) %(objectname) %(upstream:remotename)", *ref_patterns


def branch_matches(name: str, patterns: Iterable[str]) -> bool:
    """Return whether a branch name matches one of `patterns`, which may contain `*`."""
    return any(
        name == pattern or ("*" in pattern and name and fnmatchcase(name, pattern))
        for pattern in patterns
    )


def current_branch(repo: Repo) -> str:
    """Return the branch that is checked out or being rebased, or "" on a detached head."""
    if name := branch_name(repo.head_ref or repo.try_git("symbolic-ref", "-q", "HEAD") or ""):
        return name
    for folder in ("rebase-merge", "rebase-apply"):
        if (file := repo.git_dir / folder / "head-name").is_file():
            return branch_name(os.fsdecode(file.read_bytes()).strip())
    return ""


def former_names(repo: Repo, name: str) -> list[str]:
    """Return the names that a branch had before it was renamed, as far as this clone knows."""
    reflog = repo.try_git("log", "--walk-reflogs", "--format=%gs", LOCAL_PREFIX + name, "--")
    names = []
    for message in (reflog or "").split("\n"):
        if message.startswith("Branch: copied "):  # older entries are those of the original
            break
        names += re.findall(rf"^Branch: renamed {LOCAL_PREFIX}(\S+) to ", message)
    return names
