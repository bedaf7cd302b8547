"""Build the shell commands printed after `fix:`."""

import os
import shlex

from warmstart.config import LAUNCHER_PATH
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit, Snapshot, WorkTree


def warmstart_command(repo: Repo, *args: str) -> str:
    """A warmstart command that works when pasted where the user stands."""
    if not (repo.top / LAUNCHER_PATH).is_file():
        return shlex.join(("warmstart", *args))
    return f"{shell_path(repo, LAUNCHER_PATH)} {shlex.join(args)}".rstrip()


def flag_args(flag: str, text: str) -> list[str]:
    """A flag and its value as arguments. A value that looks like a flag is joined to it."""
    return [f"{flag}={text}"] if text.startswith("-") else [flag, text]


def command_then_add(repo: Repo, path: str, *args: str) -> str:
    """A warmstart command, followed by staging what it wrote."""
    return f"{warmstart_command(repo, *args)} && git add {shell_path(repo, path)}"


def shell_path(repo: Repo, path: str) -> str:
    """`path` as a shell word, from where the user stands.

    Git runs hooks at the top of the work tree, and notes in `GIT_PREFIX` where it was called.
    """
    here = os.path.join(os.getcwd(), os.environ.get("GIT_PREFIX", ""))
    relative = os.path.relpath(repo.top / path, here).replace(os.sep, "/")
    return shlex.quote(f"./{relative}" if relative.startswith("-") else relative)


# Commands that put a file of the contract right, and work when pasted.


def missing_file_advice(snapshot: Snapshot, path: str) -> tuple[str, str]:
    """What is the matter with a file that the snapshot lacks, and how to get it back."""
    repo, word = snapshot.repo, shell_path(snapshot.repo, path)
    if not isinstance(snapshot, WorkTree) and (repo.top / path).exists():
        return f"{path} is on disk, but not in git", f"git add -f {word}"
    if Commit(repo, repo.head).exists(path):
        return f"{path} is missing", f"git checkout HEAD -- {word}"
    return f"{path} is missing", init_repair_command(repo)


def init_repair_command(repo: Repo) -> str:
    """Adds whichever files and hooks are absent, and overwrites nothing."""
    return warmstart_command(repo, "init", "--repair")


def repair_command(repo: Repo, rule: str, path: str) -> str:
    """Has `warmstart repair` edit a file, and stages it."""
    return command_then_add(repo, path, "repair", rule, path)


def chmod_command(snapshot: Snapshot, path: str) -> str:
    """Sets the bit in the index too, which is all that there is on Windows."""
    word = shell_path(snapshot.repo, snapshot.resolve(path))
    return f"chmod +x {word} && git add --chmod=+x {word}"


def filter_command(snapshot: Snapshot, path: str, filter: str) -> str:
    """Passes a file through `filter` and stages it. `sed -i` differs from system to system."""
    real = snapshot.resolve(path)
    word, copy = shell_path(snapshot.repo, real), shell_path(snapshot.repo, f"{real}.new")
    return f"{filter} < {word} > {copy} && cat {copy} > {word} && rm {copy} && git add {word}"


def append_command(repo: Repo, path: str, *lines: str) -> str:
    """Adds `lines` to a file, after an empty one in case its last line is unfinished."""
    return f"printf '%s\\n' {shlex.join(('', *lines))} >> {shell_path(repo, path)}"
