"""Find the commit of a warmstart checkout, and the URLs from which it can be fetched.

The build hook runs this file by path, so it imports only the standard library.
"""

import os
import re
import subprocess
from pathlib import Path
from typing import TypedDict

ORIGIN_FILE = "origin.json"


class Origin(TypedDict):
    """Hold a commit and the repositories that have it, the most widely reachable first."""

    commit: str
    urls: list[str]


def checkout_origin(checkout: Path) -> Origin | None:
    """Return the origin of `checkout`, or None unless it is a repository's top with a commit."""
    commit = (checkout / ".git").exists() and _git(checkout, "rev-parse", "--verify", "HEAD")
    if not commit:
        return None
    urls = [checkout.resolve().as_posix()]
    if _git(checkout, "for-each-ref", "--contains", commit, "refs/remotes/origin"):
        remote = _git(checkout, "config", "remote.origin.url")
        urls.insert(0, re.sub(r"^(https?://)[^/]*@", r"\1", remote))
    return {"commit": commit, "urls": urls}


def _git(checkout: Path, *args: str) -> str:
    """Return git's output, or an empty string if it fails."""
    # A hook runner builds the package with the variables of the user's repository still set.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        process = subprocess.run(("git", *args), cwd=checkout, env=env, capture_output=True)
    except OSError:
        return ""
    return "" if process.returncode else os.fsdecode(process.stdout).strip()
