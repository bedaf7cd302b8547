"""Installing the git hooks that no other tool manages."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from warmstart.config import HOOK_CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.git.environment import without_repository
from warmstart.git.repo import Repo
from warmstart.git.snapshots import WorkTree
from warmstart.scaffold import hook_config
from warmstart.scaffold.journal import Journal
from warmstart.text.terminal import one_line

# pre-commit keeps a script that it finds, under another name. These would not survive that.
BY_OWN_NAME = r"husky|overcommit"
NOT_OURS_TO_MOVE = rf"{BY_OWN_NAME}|lefthook|\bprek\b|--config=(?!\.pre-commit-config\.yaml)"


def running_config(repo: Repo) -> list[str]:
    """The git hooks through which a hook runner already runs the config in this clone."""
    hooks = sorted(hook_folder(repo).glob("*"))
    return [hook.name for hook in hooks if not hook.suffix and "hook-impl" in read_script(hook)]


def install(repo: Repo, journal: Journal) -> list[str]:
    """Install those that no other tool manages. Returns the names of those that changed."""
    content = WorkTree(repo).read(HOOK_CONFIG_PATH)
    if content is None or repo.ask("config", "core.hooksPath") is not None:
        return []
    folder = hook_folder(repo)
    before = {name: read_script(folder / name) for name in hook_config.git_hooks(content)}
    names = [name for name, script in before.items() if not re.search(NOT_OURS_TO_MOVE, script)]
    for name in names:
        journal.watch(folder / name)
        journal.watch(folder / f"{name}.legacy")
    if names:
        _run_installer(repo, names, prefer_prek="prek" in before["pre-commit"])
    return [name for name in names if read_script(folder / name) != before[name]]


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


def hook_folder(repo: Repo) -> Path:
    """Where git looks for hooks unless `core.hooksPath` is set."""
    return repo.common_dir / "hooks"


def read_script(script: Path) -> str:
    """A file's text; empty if there is none."""
    return script.read_text("utf-8", "replace") if script.is_file() else ""
