"""Installing the git hooks, or saying what to add where another tool manages them."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from warmstart.config import HOOK_CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.git.environment import without_repository
from warmstart.git.repo import Repo
from warmstart.git.snapshots import WorkTree
from warmstart.rules import installed, repairs
from warmstart.scaffold import hook_config
from warmstart.scaffold.journal import Journal
from warmstart.text.terminal import one_line

# pre-commit keeps a script that it finds, under another name. These would not survive that.
BY_OWN_NAME = r"husky|overcommit"
NOT_OURS_TO_MOVE = rf"{BY_OWN_NAME}|lefthook|\bprek\b|--config=(?!\.pre-commit-config\.yaml)"


def running_config(repo: Repo) -> list[str]:
    """The git hooks through which a hook runner already runs the config in this clone."""
    hooks = sorted(_folder(repo).glob("*"))
    return [hook.name for hook in hooks if not hook.suffix and "hook-impl" in _read(hook)]


def install(repo: Repo, journal: Journal) -> list[str]:
    """Install those that no other tool manages. Returns the names of those that changed."""
    content = WorkTree(repo).read(HOOK_CONFIG_PATH)
    if content is None or repo.ask("config", "core.hooksPath") is not None:
        return []
    folder = _folder(repo)
    before = {name: _read(folder / name) for name in hook_config.git_hooks(content)}
    names = [name for name, script in before.items() if not re.search(NOT_OURS_TO_MOVE, script)]
    for name in names:
        journal.watch(folder / name)
        journal.watch(folder / f"{name}.legacy")
    if names:
        _run_installer(repo, names, prefer_prek="prek" in before["pre-commit"])
    return [name for name in names if _read(folder / name) != before[name]]


def advice(repo: Repo) -> Iterator[str]:
    """What is left for the user to do before git runs the hooks."""
    if repo.ask("config", "core.hooksPath") is None:
        if unmanaged := list(_dormant_husky(repo)):
            yield _to_run("husky will take over the git hooks once it is installed", unmanaged)
        managed = [n for n in installed.CALLS if re.search(BY_OWN_NAME, _read(_folder(repo) / n))]
        for name in managed:
            yield f"Another tool manages the {name} hook. Have it run:\n  {installed.CALLS[name]}"
        if managed:
            return
    if fixes := [finding.fix for finding in installed.check(repo)]:
        yield _to_run("Another tool manages the git hooks", fixes)


def _dormant_husky(repo: Repo) -> Iterator[str]:
    for name, call in installed.CALLS.items():
        script = repo.top / ".husky" / name
        if script.parent.is_dir() and not re.search(installed.RUNS_US, _read(script)):
            yield repairs.append(repo, f".husky/{name}", call)


def _to_run(reason: str, commands: list[str]) -> str:
    return "\n  ".join((f"{reason}. To add warmstart's, run:", *commands))


def _run_installer(repo: Repo, names: list[str], *, prefer_prek: bool) -> None:
    prek = shutil.which("prek") if prefer_prek else None
    runner = (prek,) if prek else (sys.executable, "-P", "-m", "pre_commit")
    # Without the option, no commit would pass on a branch from before the config.
    argv = (*runner, "install", "--allow-missing-config", *(f"--hook-type={n}" for n in names))
    done = subprocess.run(
        argv, cwd=repo.top, env=without_repository(),
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )  # fmt: skip
    if done.returncode:
        said = one_line(done.stdout.decode(errors="replace"), 400)
        raise WarmstartError(
            f"cannot install the git hooks, so nothing was changed: {said}",
            "put right what it reports, then run this again",
        )


def _folder(repo: Repo) -> Path:
    return repo.common_dir / "hooks"


def _read(script: Path) -> str:
    return script.read_text("utf-8", "replace") if script.is_file() else ""
