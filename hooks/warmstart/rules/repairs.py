"""Commands that put a file of the contract right, and work when pasted."""

import shlex

from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit, WorkTree
from warmstart.logbook.store import Logbook
from warmstart.rules.finding import command, staging, typed_path


def missing(logbook: Logbook, path: str) -> tuple[str, str]:
    """What is the matter with a file that the snapshot lacks, and how to get it back."""
    repo, word = logbook.repo, typed_path(logbook.repo, path)
    if not isinstance(logbook.snapshot, WorkTree) and (repo.top / path).exists():
        return f"{path} is on disk, but not in git", f"git add -f {word}"
    if Commit(repo, repo.head).exists(path):
        return f"{path} is missing", f"git checkout HEAD -- {word}"
    return f"{path} is missing", reseed(repo)


def reseed(repo: Repo) -> str:
    """Adds whichever files and hooks are absent, and overwrites nothing."""
    return command(repo, "init", "--repair")


def mend(repo: Repo, rule: str, path: str) -> str:
    """Has `warmstart repair` edit a file, and stages it."""
    return staging(repo, path, "repair", rule, path)


def make_executable(logbook: Logbook, path: str) -> str:
    """Sets the bit in the index too, which is all that there is on Windows."""
    word = typed_path(logbook.repo, logbook.snapshot.resolve(path))
    return f"chmod +x {word} && git add --chmod=+x {word}"


def rewrite(logbook: Logbook, path: str, filter: str) -> str:
    """Passes a file through `filter` and stages it. `sed -i` differs from system to system."""
    real = logbook.snapshot.resolve(path)
    word, copy = typed_path(logbook.repo, real), typed_path(logbook.repo, f"{real}.new")
    return f"{filter} < {word} > {copy} && cat {copy} > {word} && rm {copy} && git add {word}"


def append(repo: Repo, path: str, *lines: str) -> str:
    """Adds `lines` to a file, after an empty one in case its last line is unfinished."""
    return f"printf '%s\\n' {shlex.join(('', *lines))} >> {typed_path(repo, path)}"
