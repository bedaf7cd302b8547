"""List branches, and work out their names."""

import os
import re
from collections.abc import Iterable, Sequence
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


def reflog(repo: Repo, name: str, *paths: str) -> list[str]:
    """Return the reflog messages of a branch, or of HEAD if `name` is empty, newest first.

    With `paths`, return only those of the commits that add one of them.
    """
    options = ("--diff-filter=A", "--no-renames", "--no-patch") if paths else ()
    ref = LOCAL_PREFIX + name if name else "HEAD"
    output = repo.try_git("log", "--walk-reflogs", "--format=%gs", *options, ref, "--", *paths)
    return output.split("\n") if output else []


def former_names(repo: Repo, name: str) -> list[str]:
    """Return the names that a branch had before it was renamed, as far as this clone knows."""
    names = []
    for message in reflog(repo, name):
        if message.startswith("Branch: copied "):  # older entries are those of the original
            break
        names += re.findall(rf"^Branch: renamed {LOCAL_PREFIX}(\S+) to ", message)
    return names


def start_commit(repo: Repo, name: str) -> str | None:
    """Return the oldest commit in a local branch's reflog, without starting another process."""
    return repo.resolve(f"{LOCAL_PREFIX}{name}@{{1971-01-01}}") if name else None


def was_cut_from_another(repo: Repo, names: Sequence[str], start: str) -> bool:
    """Return whether a branch began at `start` as new work on top of another branch.

    The alternative is a checkout of work that already had this name, such as a remote branch.
    `names` has the branch's name first, and then any former ones.
    """
    oldest = "".join(reflog(repo, names[0])[-1:])
    source = oldest.removeprefix("branch: Created from ")
    if source == oldest or source.endswith(tuple(f"/{name}" for name in names)):
        return False
    return _is_on_another(repo, names, start)


def was_merged_from_another(repo: Repo, names: Sequence[str], head: str, path: str) -> bool:
    """Return whether a branch got a file from another one, by a merge, a rebase or a reset."""
    if was_committed_on(repo, names[0], path):
        return False
    options = ("-1", "--diff-filter=A", "--no-renames", "--no-patch", "--format=%H")
    added = repo.git("log", *options, head, "--", path)
    return bool(added) and _is_on_another(repo, names, added)


def was_committed_on(repo: Repo, name: str, path: str) -> bool:
    """Return whether this clone made the commit that adds a file while it was on that branch."""
    return any(message.startswith("commit") for message in reflog(repo, name, path))


def _is_on_another(repo: Repo, names: Sequence[str], commit: str) -> bool:
    return bool(branch_names(repo, f"--contains={commit}").difference(names))
