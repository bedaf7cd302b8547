"""Run git through GitPython, on repositories other than the one that is open."""

from pathlib import Path

from warmstart.errors import WarmstartError
from warmstart.git.repo import without_repository_variables


def init_repository(folder: Path, branch: str) -> None:
    """Create a repository in `folder`, with `branch` as its initial branch."""
    status, _, stderr = _execute("init", "-q", f"--initial-branch={branch}", str(folder))
    if status:
        raise WarmstartError(f"`git init` failed: {stderr}", "fix that, then run this again")


def git_output(*args: str) -> str | None:
    """Run git and return its output, or None if it fails."""
    status, stdout, _ = _execute(*args)
    return None if status else stdout


def _execute(*args: str) -> tuple[int, str, str]:
    """Run a git command, and return its exit status, output and error output.

    GitPython's object model is not used, since it supports neither reftable nor SHA-256.
    """
    try:
        from git import Git  # slow to import, and a clone that only installs hooks never needs it
    except ImportError:  # how GitPython reports that it cannot run git
        raise WarmstartError("git is not on PATH", "install git") from None

    with without_repository_variables():
        return Git().execute(  # type: ignore[call-overload,no-any-return,unused-ignore]
            ["git", *args], with_extended_output=True, with_exceptions=False
        )
