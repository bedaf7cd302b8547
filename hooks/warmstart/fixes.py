"""Build the shell commands printed after `fix:`. Each works from the user's current folder."""

import os
import shlex

from warmstart.config import LAUNCHER_PATH
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit, Snapshot, WorkTree


def warmstart_command(repo: Repo, *args: str) -> str:
    """Return a warmstart command line, using the repository's launcher if it has one."""
    if not (repo.top / LAUNCHER_PATH).is_file():
        return shlex.join(("warmstart", *args))
    return f"{shell_path(repo, LAUNCHER_PATH)} {shlex.join(args)}".rstrip()


def flag_args(flag: str, text: str) -> list[str]:
    """Return a flag and its value as arguments, joined by `=` if the value looks like a flag."""
    return [f"{flag}={text}"] if text.startswith("-") else [flag, text]


def command_then_add(repo: Repo, path: str, *args: str) -> str:
    """Return a warmstart command line, followed by a `git add` of the file that it writes."""
    return f"{warmstart_command(repo, *args)} && git add {shell_path(repo, path)}"


def shell_path(repo: Repo, path: str) -> str:
    """Return `path` relative to the user's current folder, quoted for the shell.

    Git runs hooks at the top of the work tree, and notes in `GIT_PREFIX` where it was called.
    """
    user_folder = os.path.join(os.getcwd(), os.environ.get("GIT_PREFIX", ""))
    relative = os.path.relpath(repo.top / path, user_folder).replace(os.sep, "/")
    return shlex.quote(f"./{relative}" if relative.startswith("-") else relative)


def missing_file_advice(snapshot: Snapshot, path: str) -> tuple[str, str]:
    """Return a message about a file that the snapshot lacks, and a command that restores it."""
    repo, quoted = snapshot.repo, shell_path(snapshot.repo, path)
    if not isinstance(snapshot, WorkTree) and (repo.top / path).exists():
        return f"{path} is on disk, but not in git", f"git add -f {quoted}"
    if Commit(repo, repo.head).exists(path):
        return f"{path} is missing", f"git checkout HEAD -- {quoted}"
    return f"{path} is missing", init_repair_command(repo)


def init_repair_command(repo: Repo) -> str:
    """Return a command that adds missing files and hooks, and overwrites nothing."""
    return warmstart_command(repo, "init", "--repair")


def repair_command(repo: Repo, rule: str, path: str) -> str:
    """Return a command that runs `warmstart repair` on a file and stages it."""
    return command_then_add(repo, path, "repair", rule, path)


def chmod_command(snapshot: Snapshot, path: str) -> str:
    """Return a command that makes a file executable on disk and, for Windows, in the index."""
    quoted = shell_path(snapshot.repo, snapshot.resolve(path))
    return f"chmod +x {quoted} && git add --chmod=+x {quoted}"


def filter_command(snapshot: Snapshot, path: str, program: str) -> str:
    """Return a command that passes a file through `program` and stages it.

    It uses a temporary copy because `sed -i` differs from system to system.
    """
    target = snapshot.resolve(path)
    quoted, copy = shell_path(snapshot.repo, target), shell_path(snapshot.repo, f"{target}.new")
    return (
        f"{program} < {quoted} > {copy} && cat {copy} > {quoted} && rm {copy} && git add {quoted}"
    )


def append_command(repo: Repo, path: str, *lines: str) -> str:
    """Return a command that appends `lines`, after a newline in case the file ends without one."""
    return f"printf '%s\\n' {shlex.join(('', *lines))} >> {shell_path(repo, path)}"
