"""Temporary clone with a clean environment."""

import contextlib
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from git import Git, GitCommandError
from warmstart.errors import WarmstartError
from warmstart.evidence import process
from warmstart.git.repo import REPOSITORY_VARIABLES, Repo, without_repository

# A fresh checkout of one commit, made without the network and without touching the original.


# A user's global hooks have no business in a copy that is about to be deleted.
SETTINGS = ("-c", f"core.hooksPath={os.devnull}", "-c", "clone.rejectShallow=false")
NO_PUSHING = "remote.origin.pushurl=/nowhere/this-is-a-temporary-checkout"


def check_out(source: Path, commit: str, target: Path) -> list[str]:
    """Clone `source` at `commit`. Returns the submodules of which it has no usable copy."""
    # GitPython can add to this process's environment, but cannot leave anything out.
    hidden = {name: os.environ.pop(name) for name in REPOSITORY_VARIABLES & set(os.environ)}
    try:
        return _clone(source, commit, target)
    except GitCommandError as error:
        said = str(error.stderr).strip().removeprefix("stderr: ").strip("'")
        raise WarmstartError(
            f"git cannot check out {commit[:12]} in a temporary folder: {said}",
            "put right what git reports, then run this again",
        ) from None
    finally:
        os.environ.update(hidden)


def _clone(source: Path, commit: str, target: Path) -> list[str]:
    _git(
        target.parent, "clone", "--shared", "--no-checkout", "--template=", "--origin=origin",
        "--config", NO_PUSHING, "--", str(source), str(target),
    )  # fmt: skip
    if not _has(target, commit):  # from a shallow source, git copies only what branches reach
        _git(target, "fetch", "--update-shallow", "origin", commit)
    on_branch = _ask(target, "rev-parse", "--verify", "HEAD") == commit
    _git(
        target, "checkout", "--force", "--no-recurse-submodules", *(() if on_branch else (commit,))
    )
    if url := _ask(source, "config", "remote.origin.url"):  # relative submodule URLs start here
        _git(target, "config", "--", "remote.origin.url", url)
    return _copy_submodules(source, target) if (target / ".gitmodules").is_file() else []


def _copy_submodules(source: Path, target: Path) -> list[str]:
    absent = []
    for path, (name, commit) in _submodules(target).items():
        stored = _ask(source, "rev-parse", "--git-path", f"modules/{name}")
        copies = [source / path] if (source / path / ".git").exists() else []
        copies += [source / stored] if stored and (source / stored / "HEAD").exists() else []
        if copy := next((copy for copy in copies if _has(copy, commit)), None):
            absent += [f"{path}/{inner}" for inner in _clone(copy, commit, target / path)]
            _ask(target, "submodule", "init", "--", path)
        else:
            absent.append(path)
    return absent


def _submodules(top: Path) -> dict[str, tuple[str, str]]:
    """The name and the commit of each submodule, by path."""
    settings = _ask(
        top, "config", "-z", "-f", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"
    )
    pairs = (setting.partition("\n") for setting in settings.split("\0"))
    names = {path: key.removeprefix("submodule.").removesuffix(".path") for key, _, path in pairs}
    entries = (
        entry.partition("\t") for entry in _git(top, "ls-files", "-z", "--stage").split("\0")
    )
    return {
        path: (names[path], about.split()[1])
        for about, _, path in entries
        if about.startswith("160000") and path in names
    }


def _has(folder: Path, commit: str) -> bool:
    # After `submodule deinit`, a nested submodule's config names a work tree that is gone.
    return _ask(folder, "--work-tree=.", "cat-file", "-t", commit) == "commit"


def _ask(folder: Path, *args: str) -> str:
    try:
        return _git(folder, *args)
    except GitCommandError:
        return ""


def _git(folder: Path, *args: str) -> str:
    """Plain commands: GitPython's object model knows neither reftable nor SHA-256."""
    return str(Git(folder).execute(["git", *SETTINGS, *args]))


# The environment of a newcomer: the author's, less what they have set up for this project.


# Each makes packages visible that the project's setup did not install.
LIBRARIES = (
    "VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT", "POETRY_ACTIVE", "PIPENV_ACTIVE", "UV_PROJECT_ENVIRONMENT",
    "PYTHONPATH", "NODE_PATH", "PERL5LIB", "RUBYLIB", "CLASSPATH",
)  # fmt: skip
CALLERS = ("PRE_COMMIT", "PREK_", "npm_package_", "npm_lifecycle_", "DIRENV_")
ESSENTIAL = ("HOME", "TMPDIR", "TMP", "TEMP", "SHELL")
NOT_WORTH_NAMING = ("OLDPWD", "PWD", "_", "VIRTUAL_ENV_PROMPT", *CALLERS)
ASSIGNMENT = r"(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(.*?)\s*$"


class Environment(NamedTuple):
    """What children get, and the names of the variables that lost something."""

    variables: dict[str, str]
    withheld: tuple[str, ...]


def newcomer_environment(inherited: Mapping[str, str], top: Path, checkout: Path) -> Environment:
    """`inherited`, for running `checkout`, without what leads back to the author's `top`."""
    private = {(name, value) for _, name, value in private_settings(top, checkout)}
    variables = {}
    for name, value in inherited.items():
        if name in ESSENTIAL:
            variables[name] = value
        elif (
            name not in LIBRARIES and not name.startswith(CALLERS) and (name, value) not in private
        ):
            entries = value.split(os.pathsep)
            if kept := [entry for entry in entries if not _is_authors(name, entry, top)]:
                variables[name] = os.pathsep.join(kept)
    changed = (name for name in inherited if variables.get(name) != inherited[name])
    withheld = tuple(sorted(name for name in changed if not name.startswith(NOT_WORTH_NAMING)))
    return Environment(variables | _contained(checkout), withheld)


def _contained(checkout: Path) -> dict[str, str]:
    """Settings that keep Python's tools from reading or filling the home folder."""
    return {
        "PWD": str(checkout),
        "PYTHONUSERBASE": str(checkout.parent / ".python-user"),
        "POETRY_VIRTUALENVS_PATH": str(checkout.parent / ".poetry"),
        "WORKON_HOME": str(checkout.parent / ".pipenv"),
    }


def private_settings(top: Path, checkout: Path) -> Iterator[tuple[str, str, str]]:
    """File, name and value of each setting in the author's uncommitted `.env` files."""
    for file in sorted(top.glob(".env*")):
        if file.is_file() and os.access(file, os.R_OK) and not (checkout / file.name).exists():
            for name, value in re.findall(ASSIGNMENT, file.read_text("utf-8", "replace")):
                yield file.name, name, value.strip("\"'")


def _is_authors(name: str, entry: str, top: Path) -> bool:
    """Does this entry of a variable lie in their checkout, or put a virtualenv on PATH?"""
    if not os.path.isabs(entry):
        return False
    if name == "PATH" and os.path.isfile(os.path.join(entry, os.pardir, "pyvenv.cfg")):
        return True
    holds_home = Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(top)
    return not holds_home and Path(os.path.realpath(entry)).is_relative_to(top)


# A temporary checkout to run commands in, gone afterwards with everything that they started.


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
        kept = self.repo.state_dir / "bootstrap" / f"{step}.log"
        try:
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.log(step), kept)
        except OSError:
            return None
        return kept

    def run(self, step: str, argv: Sequence[str], limit: float) -> process.ProcessResult:
        """What a successful step leaves running, such as a database, lives on for later steps."""
        with contextlib.ExitStack() as stack:
            running = stack.enter_context(self.started(step, argv))
            code = running.poll(limit)
            if code == 0:
                self._services.push(stack.pop_all())
            return process.ProcessResult(
                124 if code is None else code, running.seconds, code is None
            )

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
