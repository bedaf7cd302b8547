"""What to add, and where, when a tool other than pre-commit manages the git hooks."""

import os
import re
from collections.abc import Iterator

from warmstart.git.repo import Repo
from warmstart.rules import installed, repairs
from warmstart.scaffold.git_hooks import BY_OWN_NAME, hook_folder, read_script


def advice(repo: Repo) -> list[str]:
    """What is left for the user to do before git runs the hooks."""
    if repo.ask("config", "core.hooksPath") is not None:
        fixes = [finding.fix for finding in installed.check(repo)]
        return _to_run("core.hooksPath is set, so another tool manages the git hooks", fixes)
    husky = _to_run("husky will take over the git hooks once it is installed", [*_husky(repo)])
    return [*husky, *_managed(repo)]


def _husky(repo: Repo) -> Iterator[str]:
    for name, call in installed.CALLS.items():
        script = repo.top / ".husky" / name
        if script.parent.is_dir() and not re.search(installed.RUNS_US, read_script(script)):
            yield repairs.append(repo, f".husky/{name}", call)


def _managed(repo: Repo) -> Iterator[str]:
    for name, call in installed.CALLS.items():
        script = read_script(hook_folder(repo) / name)
        if "lefthook" in script:
            yield from _lefthook(repo, name, call.replace('"$1"', "{1}"))
        elif re.search(BY_OWN_NAME, script):
            yield f"Another tool manages the {name} hook. Have it run:\n  {call}"


def _lefthook(repo: Repo, name: str, call: str) -> Iterator[str]:
    files = [
        file for file in os.listdir(repo.top) if re.fullmatch(installed.LEFTHOOK_CONFIGS, file)
    ]
    if not any(call in read_script(repo.top / file) for file in files):
        yield (
            f"lefthook manages the {name} hook. Add to its config whichever lines it lacks:\n"
            f"  {name}:\n    commands:\n      warmstart:\n        run: {call}"
        )


def _to_run(reason: str, commands: list[str]) -> list[str]:
    return ["\n  ".join((f"{reason}. To add warmstart's, run:", *commands))] if commands else []
