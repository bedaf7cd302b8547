"""Make a temporary clone of one commit, and run commands in it as a newcomer would."""

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from warmstart.errors import WarmstartError
from warmstart.evidence import process
from warmstart.evidence.log import Log, MemoryLog
from warmstart.evidence.run import ProjectCommand, TestRun, run_tests
from warmstart.git.other_repos import run_git
from warmstart.git.repo import Repo, env_without_repository
from warmstart.logbook.store import Logbook

# A user's global hooks must not run in a copy that is about to be deleted.
GIT_CONFIG = ("-c", f"core.hooksPath={os.devnull}", "-c", "clone.rejectShallow=false")
NO_PUSHING = "remote.origin.pushurl=/nowhere/this-is-a-temporary-checkout"

# Each makes packages visible that the project's setup did not install.
LIBRARY_VARIABLES = (
    "VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT", "POETRY_ACTIVE", "PIPENV_ACTIVE", "UV_PROJECT_ENVIRONMENT",
    "PYTHONPATH", "NODE_PATH", "PERL5LIB", "RUBYLIB", "CLASSPATH",
)  # fmt: skip
CALLER_PREFIXES = ("PRE_COMMIT", "PREK_", "npm_package_", "npm_lifecycle_", "DIRENV_")
ESSENTIAL_VARIABLES = ("HOME", "TMPDIR", "TMP", "TEMP", "SHELL")
UNREPORTED_PREFIXES = ("OLDPWD", "PWD", "_", "VIRTUAL_ENV_PROMPT", *CALLER_PREFIXES)
ASSIGNMENT = r"(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(.*?)\s*$"

PYTHON_PROJECT_FILES = ("pyproject.toml", "setup.py", "requirements*.txt", "Pipfile")
CONDA_PROJECT_FILES = ("environment.yml", "environment.yaml")


class _GitFailedError(Exception):
    """Carry the error output of a git command."""


def check_out(source: Path, commit: str, target: Path) -> list[str]:
    """Clone `source` at `commit`, without using the network or changing `source`.

    Return the submodules of which `source` has no usable copy.
    """
    try:
        return _clone(source, commit, target)
    except _GitFailedError as error:
        raise WarmstartError(
            f"git cannot check out {commit[:12]} in a temporary folder: {error}",
            "fix what git reports, then run this again",
        ) from None


def _git(folder: Path, *args: str | Path, check: bool = True) -> str:
    """Run git in `folder` and return its output. With `check`, raise an error if it fails."""
    result = run_git("-C", folder, *GIT_CONFIG, *args)
    if check and result.status:
        raise _GitFailedError(result.stderr)
    return result.stdout


def _clone(source: Path, commit: str, target: Path) -> list[str]:
    options = ("--shared", "--no-checkout", "--template=", "--origin=origin")
    _git(target.parent, "clone", *options, f"--config={NO_PUSHING}", "--", source, target)
    if not _has_commit(target, commit):  # from a shallow source, git copies only branches' commits
        _git(target, "fetch", "--update-shallow", "origin", commit)
    on_branch = _git(target, "rev-parse", "--verify", "HEAD", check=False) == commit
    _git(target, "checkout", "--force", "--no-recurse-submodules", *([] if on_branch else [commit]))
    if url := _git(source, "config", "remote.origin.url", check=False):
        _git(target, "config", "--", "remote.origin.url", url)  # relative submodule URLs start here
    return _copy_submodules(source, target) if (target / ".gitmodules").is_file() else []


def _copy_submodules(source: Path, target: Path) -> list[str]:
    """Clone each submodule from its local copy, and return the paths of those that have none."""
    absent = []
    for path, (name, commit) in _submodules(target).items():
        stored = _git(source, "rev-parse", "--git-path", f"modules/{name}", check=False)
        copies = [source / path] if (source / path / ".git").exists() else []
        if stored and (source / stored / "HEAD").exists():
            copies.append(source / stored)
        if copy := next((copy for copy in copies if _has_commit(copy, commit)), None):
            absent += [f"{path}/{inner}" for inner in _clone(copy, commit, target / path)]
            _git(target, "submodule", "init", "--", path, check=False)
        else:
            absent.append(path)
    return absent


def _submodules(top: Path) -> dict[str, tuple[str, str]]:
    """Return the name and the commit of each submodule, by path."""
    query = ("--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    settings = _git(top, "config", "-z", *query, check=False)
    pairs = (setting.partition("\n") for setting in settings.split("\0"))
    names = {path: key.removeprefix("submodule.").removesuffix(".path") for key, _, path in pairs}
    index = _git(top, "ls-files", "-z", "--stage")
    gitlinks = re.findall(r"(?:^|\0)160000 (\w+) \d\t([^\0]+)", index)
    return {path: (names[path], commit) for commit, path in gitlinks if path in names}


def _has_commit(folder: Path, commit: str) -> bool:
    # After `submodule deinit`, a nested submodule's config names a work tree that is gone.
    return _git(folder, "--work-tree=.", "cat-file", "-t", commit, check=False) == "commit"


class NewcomerEnvironment(NamedTuple):
    """Hold the variables that commands get, and the names of those removed or shortened."""

    variables: dict[str, str]
    withheld: tuple[str, ...]


def newcomer_environment(
    inherited: Mapping[str, str], top: Path, checkout: Path
) -> NewcomerEnvironment:
    """Return the environment for `checkout`, without what the author has set up in `top`."""
    private = {(name, value) for _, name, value in private_variables(top, checkout)}
    variables = {}
    for name, value in inherited.items():
        if name in ESSENTIAL_VARIABLES:
            variables[name] = value
        elif (
            name not in LIBRARY_VARIABLES
            and not name.startswith(CALLER_PREFIXES)
            and (name, value) not in private
        ):
            entries = value.split(os.pathsep)
            if kept := [entry for entry in entries if not _belongs_to_author(name, entry, top)]:
                variables[name] = os.pathsep.join(kept)
    changed = (name for name in inherited if variables.get(name) != inherited[name])
    withheld = tuple(sorted(name for name in changed if not name.startswith(UNREPORTED_PREFIXES)))
    return NewcomerEnvironment(variables | _isolating_variables(checkout), withheld)


def _isolating_variables(checkout: Path) -> dict[str, str]:
    """Return variables that keep Python's tools from reading or filling the home folder."""
    return {
        "PWD": str(checkout),
        "PYTHONUSERBASE": str(checkout.parent / ".python-user"),
        "POETRY_VIRTUALENVS_PATH": str(checkout.parent / ".poetry"),
        "WORKON_HOME": str(checkout.parent / ".pipenv"),
    }


def private_variables(top: Path, checkout: Path) -> Iterator[tuple[str, str, str]]:
    """Yield the file, name and value of each variable in the author's uncommitted `.env` files."""
    for file in sorted(top.glob(".env*")):
        if file.is_file() and os.access(file, os.R_OK) and not (checkout / file.name).exists():
            for name, value in re.findall(ASSIGNMENT, file.read_text("utf-8", "replace")):
                yield file.name, name, value.strip("\"'")


def _belongs_to_author(name: str, entry: str, top: Path) -> bool:
    """Return whether a variable's entry is in the author's checkout, or is a virtualenv on PATH."""
    if not os.path.isabs(entry):
        return False
    if name == "PATH" and os.path.isfile(os.path.join(entry, os.pardir, "pyvenv.cfg")):
        return True
    holds_home = Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(top)
    return not holds_home and Path(os.path.realpath(entry)).is_relative_to(top)


class Workspace:
    """Run commands in a temporary checkout.

    This keeps the author's files out of sight, but is no defence against the code that it runs.
    """

    def __init__(self, repo: Repo, commit: str, root: Path, services: contextlib.ExitStack) -> None:
        self.repo = repo
        self.top = root / (repo.top.name.lstrip(".") or "checkout")
        self.absent_submodules = check_out(repo.top, commit, self.top)
        self.env, self.withheld = newcomer_environment(env_without_repository(), repo.top, self.top)
        self._root = root
        self._services = services
        self._memory_logs: dict[str, MemoryLog] = {}

    def prepare(self, limit: float) -> None:
        """Fetch missing submodules and create an empty virtualenv, as a newcomer would.

        A failure is ignored here: setup will show whether it matters.
        """
        if self.absent_submodules:
            argv = ("git", "submodule", "update", "--init", "--recursive")
            if self.run("submodules", argv, limit).exit_code == 0:
                self.absent_submodules = []
        needs_packages = self._has_files(PYTHON_PROJECT_FILES) or self._could_import_our_packages()
        if needs_packages and not self._has_files(CONDA_PROJECT_FILES):
            self._use_empty_virtualenv(limit)

    def log(self, step: str) -> Log:
        """Return a step's log."""
        if self.repo.local_state.is_in_work_tree(self._root):
            return self._memory_logs.setdefault(step, MemoryLog())
        return self._root / ".logs" / f"{step}.log"

    def keep_log(self, step: str) -> Path | None:
        """Move a step's log to the log folder, replacing that of its last failure."""
        log, folder = self.log(step), self.repo.local_state.log_dir
        if not (folder and isinstance(log, Path)):
            return None
        kept = folder / "bootstrap" / f"{step}.log"
        try:
            self.repo.local_state.move_old_output()  # first, or an old log would replace this one
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(log, kept)
        except OSError:
            return None
        return kept

    def run(self, step: str, argv: Sequence[str], limit: float) -> process.ProcessResult:
        """Run a step. After a success, what it started, such as a database, stays up."""
        with contextlib.ExitStack() as stack:
            running = stack.enter_context(self.start(step, argv))
            result = running.wait(limit)
            if result.exit_code == 0:
                self._services.push(stack.pop_all())
        return result

    def run_tests(
        self, step: str, command: ProjectCommand, logbook: Logbook, limit: float
    ) -> TestRun:
        """Run the tests, and read their output and their reports."""
        return run_tests(logbook, command, self.top, self.log(step), limit, self.env)

    def start(
        self, step: str, argv: Sequence[str]
    ) -> contextlib.AbstractContextManager[process.RunningCommand]:
        """Start a step, and stop its process tree when the block ends."""
        return process.start_command(argv, self.top, self.log(step), env=self.env)

    def _has_files(self, patterns: Sequence[str]) -> bool:
        return any(any(self.top.glob(pattern)) for pattern in patterns)

    def _could_import_our_packages(self) -> bool:
        """Return whether the project's Python code could import warmstart's own dependencies.

        Outside a virtualenv, they are installed in the machine's Python.
        """
        return sys.prefix == sys.base_prefix and self._has_files(("**/*.py",))

    def _use_empty_virtualenv(self, limit: float) -> None:
        """Put an empty virtualenv first on PATH.

        It hides packages installed by hand, and keeps a bare `pip install` out of the real Python.
        """
        venv, path = self._root / ".python", self.env.get("PATH", os.defpath)
        python = shutil.which("python3", path=path) or sys.executable
        # virtualenv is seconds quicker than venv, and needs no python3-venv on Debian.
        for module_args in (("virtualenv", "--no-periodic-update", "--python", python), ("venv",)):
            argv = (sys.executable, "-I", "-m", *module_args, "--clear", str(venv))
            if self.run("venv", argv, limit).exit_code == 0:
                # Not VIRTUAL_ENV: uv and Poetry would prefer it to the project's own.
                scripts = venv / ("Scripts" if sys.platform == "win32" else "bin")
                self.env["PATH"] = f"{scripts}{os.pathsep}{path}"
                return


@contextlib.contextmanager
def temporary_workspace(repo: Repo, commit: str) -> Iterator[Workspace]:
    """Yield a fresh checkout of `commit`. Afterwards, stop its processes and delete it."""
    with (
        process.exit_on_signals(),
        repo.local_state.scratch_dir() as root,
        contextlib.ExitStack() as services,
    ):
        yield Workspace(repo, commit, root, services)
