"""What a rule reports, and the commands that its fixes are made of."""

import os
import shlex
from typing import NamedTuple

from warmstart.config import LAUNCHER_PATH, Rule, Severity
from warmstart.git.repo import Repo


class Finding(NamedTuple):
    """One fault. `warmstart.rules.severity` sets `severity`; a rule leaves it alone."""

    rule: Rule
    path: str
    line: int
    message: str
    fix: str
    severity: Severity = "error"


def command(repo: Repo, *args: str) -> str:
    """A warmstart command that works when pasted where the user stands."""
    if not (repo.top / LAUNCHER_PATH).is_file():
        return shlex.join(("warmstart", *args))
    return f"{typed_path(repo, LAUNCHER_PATH)} {shlex.join(args)}".rstrip()


def option(flag: str, text: str) -> list[str]:
    """A flag and its value as arguments. A value that looks like a flag is joined to it."""
    return [f"{flag}={text}"] if text.startswith("-") else [flag, text]


def staging(repo: Repo, path: str, *args: str) -> str:
    """A warmstart command, followed by staging what it wrote."""
    return f"{command(repo, *args)} && git add {typed_path(repo, path)}"


def typed_path(repo: Repo, path: str) -> str:
    """`path` as a shell word, from where the user stands.

    Git runs hooks at the top of the work tree, and notes in `GIT_PREFIX` where it was called.
    """
    here = os.path.join(os.getcwd(), os.environ.get("GIT_PREFIX", ""))
    relative = os.path.relpath(repo.top / path, here).replace(os.sep, "/")
    return shlex.quote(f"./{relative}" if relative.startswith("-") else relative)
