"""Where a checkout of warmstart can be fetched from.

The build hook runs this file by itself, so it imports nothing from the package.
"""

import os
import re
import subprocess
from pathlib import Path
from typing import TypedDict

RECORD = "origin.json"


class Origin(TypedDict):
    """A commit, and the repositories that hold it, the most widely reachable first."""

    commit: str
    urls: list[str]


def describe(checkout: Path) -> Origin | None:
    """The origin of `checkout`; None unless it is the top of a repository with a commit."""
    commit = (checkout / ".git").exists() and _git(checkout, "rev-parse", "--verify", "HEAD")
    if not commit:
        return None
    urls = [checkout.resolve().as_posix()]
    if _git(checkout, "for-each-ref", "--contains", commit, "refs/remotes/origin"):
        remote = _git(checkout, "config", "remote.origin.url")
        urls.insert(0, re.sub(r"^(https?://)[^/]*@", r"\1", remote))
    return {"commit": commit, "urls": urls}


def _git(checkout: Path, *args: str) -> str:
    # A hook runner builds the package with the variables of the user's repository still set.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(("git", *args), cwd=checkout, env=env, capture_output=True)
    except OSError:
        return ""
    return "" if done.returncode else os.fsdecode(done.stdout).strip()
