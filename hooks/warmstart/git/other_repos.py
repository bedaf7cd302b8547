"""Run git through GitPython, on repositories other than the one that is open."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from warmstart.errors import WarmstartError
from warmstart.git.repo import REPOSITORY_VARIABLES


class GitResult(NamedTuple):
    """Hold git's exit status, and its output and error output without the last newline."""

    status: int
    stdout: str
    stderr: str


def run_git(*args: str | Path) -> GitResult:
    """Run a git command, and return its result whether it fails or not.

    GitPython's object model is not used, since it supports neither reftable nor SHA-256.
    """
    try:
        from git import Git  # slow to import, and a clone that only installs hooks never needs it
    except ImportError:  # how GitPython reports that it cannot run git
        raise WarmstartError("git is not on PATH", "install git") from None

    with _without_repository_variables():
        status, stdout, stderr = Git().execute(
            ["git", *map(str, args)], with_extended_output=True, with_exceptions=False
        )
    return GitResult(status, stdout, stderr)


@contextlib.contextmanager
def _without_repository_variables() -> Iterator[None]:
    """Take git's repository variables out of this process's environment until the block ends.

    GitPython can add to the environment of the git that it runs, but cannot leave anything out.
    """
    removed = {name: os.environ.pop(name) for name in REPOSITORY_VARIABLES & set(os.environ)}
    try:
        yield
    finally:
        os.environ.update(removed)


def init_repository(folder: Path, branch: str) -> None:
    """Create a repository in `folder`, with `branch` as its initial branch."""
    status, _, stderr = run_git("init", "-q", f"--initial-branch={branch}", str(folder))
    if status:
        raise WarmstartError(f"`git init` failed: {stderr}", "fix that, then run this again")


def git_output(*args: str) -> str | None:
    """Run git and return its output, or None if it fails."""
    status, stdout, _ = run_git(*args)
    return None if status else stdout
