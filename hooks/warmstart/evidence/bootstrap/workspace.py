"""A temporary checkout to run commands in, gone afterwards with everything that they started."""

import contextlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from warmstart.evidence import process
from warmstart.evidence.bootstrap.environment import newcomer_environment
from warmstart.git.checkout import check_out
from warmstart.git.environment import without_repository
from warmstart.git.repo import Repo

PYTHON_SIGNS = ("pyproject.toml", "setup.py", "requirements*.txt", "Pipfile")
CONDA_SIGNS = ("environment.yml", "environment.yaml")


class Workspace:
    """It keeps the author's files out of sight. It is no defence against the code that it runs."""

    def __init__(self, repo: Repo, commit: str, root: Path, services: contextlib.ExitStack) -> None:
        self.repo = repo
        self.top = root / (repo.top.name.lstrip(".") or "checkout")
        self.absent_submodules = check_out(repo.top, commit, self.top)
        self.env, self.withheld = newcomer_environment(without_repository(), repo.top, self.top)
        self._root = root
        self._services = services

    def prepare(self, limit: float) -> None:
        """Do what a newcomer does before setup. If that fails, setup shows whether it matters."""
        if self.absent_submodules:
            argv = ("git", "submodule", "update", "--init", "--recursive")
            if self.run("submodules", argv, limit).exit_code == 0:
                self.absent_submodules = []
        needs_packages = self._holds(PYTHON_SIGNS) or self._would_find_ours()
        if needs_packages and not self._holds(CONDA_SIGNS):
            self._use_empty_python(limit)

    def log(self, step: str) -> Path:
        """Where the output of a step goes."""
        return self._root / ".logs" / f"{step}.log"

    def keep_log(self, step: str) -> Path | None:
        """Move a step's log to the git directory, over that of its last failure."""
        kept = self.repo.store / "bootstrap" / f"{step}.log"
        try:
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.log(step), kept)
        except OSError:
            return None
        return kept

    def run(self, step: str, argv: Sequence[str], limit: float) -> process.Outcome:
        """What a successful step leaves running, such as a database, lives on for later steps."""
        with contextlib.ExitStack() as stack:
            running = stack.enter_context(self.started(step, argv))
            code = running.poll(limit)
            if code == 0:
                self._services.push(stack.pop_all())
            return process.Outcome(124 if code is None else code, running.seconds, code is None)

    def started(
        self, step: str, argv: Sequence[str]
    ) -> contextlib.AbstractContextManager[process.Running]:
        """Start a command, and stop it with its children when the block ends."""
        return process.started(argv, self.top, self.log(step), env=self.env)

    def _holds(self, patterns: Sequence[str]) -> bool:
        return any(any(self.top.glob(pattern)) for pattern in patterns)

    def _would_find_ours(self) -> bool:
        """Outside a virtualenv, warmstart's own dependencies are in the machine's Python."""
        return sys.prefix == sys.base_prefix and self._holds(("**/*.py",))

    def _use_empty_python(self, limit: float) -> None:
        """Hides packages installed by hand, and keeps a bare `pip install` off the real Python."""
        venv, path = self._root / ".python", self.env.get("PATH", os.defpath)
        python = shutil.which("python3", path=path) or sys.executable
        # virtualenv is seconds quicker than venv, and needs no python3-venv on Debian.
        for maker in (("virtualenv", "--no-periodic-update", "--python", python), ("venv",)):
            argv = (sys.executable, "-I", "-m", *maker, "--clear", str(venv))
            if self.run("venv", argv, limit).exit_code == 0:
                # Not VIRTUAL_ENV: uv and Poetry would prefer it to the project's own.
                scripts = venv / ("Scripts" if sys.platform == "win32" else "bin")
                self.env["PATH"] = f"{scripts}{os.pathsep}{path}"
                return


@contextlib.contextmanager
def workspace(repo: Repo, commit: str) -> Iterator[Workspace]:
    """A fresh checkout of `commit`, removed however the block ends."""
    with (
        process.exit_on_signals(),
        tempfile.TemporaryDirectory(prefix="warmstart-", ignore_cleanup_errors=True) as root,
        contextlib.ExitStack() as services,
    ):
        yield Workspace(repo, commit, Path(root).resolve(), services)
