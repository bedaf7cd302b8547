"""Make a temporary clone of one commit, and run commands in it as a newcomer would."""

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
from warmstart.git.repo import Repo, env_without_repository, without_repository_variables

# A user's global hooks must not run in a copy that is about to be deleted.
GIT_CONFIG = (f"core.hooksPath={os.devnull}", "clone.rejectShallow=false")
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


def check_out(source: Path, commit: str, target: Path) -> list[str]:
    """Clone `source` at `commit`, without using the network or changing `source`.

    Return the submodules of which `source` has no usable copy.
    """
    try:
        with without_repository_variables():
            return _clone(source, commit, target)
    except GitCommandError as error:
        stderr = str(error.stderr).strip().removeprefix("stderr: ").strip("'")
        raise WarmstartError(
            f"git cannot check out {commit[:12]} in a temporary folder: {stderr}",
            "fix what git reports, then run this again",
        ) from None


def _git_in(folder: Path) -> Git:
    """Return GitPython's command interface. Its `Repo` supports neither reftable nor SHA-256."""
    git = Git(folder)
    git.set_persistent_git_options(c=GIT_CONFIG)
    return git


def _clone(source: Path, commit: str, target: Path) -> list[str]:
    _git_in(target.parent).clone(
        "--", source, target,
        shared=True, no_checkout=True, template="", origin="origin", config=NO_PUSHING,
    )  # fmt: skip
    git = _git_in(target)
    if not _has_commit(target, commit):  # from a shallow source, git copies only branches' commits
        git.fetch("origin", commit, update_shallow=True)
    on_branch = git.rev_parse("HEAD", verify=True, with_exceptions=False) == commit
    git.checkout(None if on_branch else commit, force=True, no_recurse_submodules=True)
    if url := _git_in(source).config("remote.origin.url", with_exceptions=False):
        git.config("--", "remote.origin.url", url)  # relative submodule URLs start here
    return _copy_submodules(source, target) if (target / ".gitmodules").is_file() else []


def _copy_submodules(source: Path, target: Path) -> list[str]:
    """Clone each submodule from its local copy, and return the paths of those that have none."""
    absent = []
    for path, (name, commit) in _submodules(target).items():
        stored = _git_in(source).rev_parse("--git-path", f"modules/{name}", with_exceptions=False)
        copies = [source / path] if (source / path / ".git").exists() else []
        if stored and (source / stored / "HEAD").exists():
            copies.append(source / stored)
        if copy := next((copy for copy in copies if _has_commit(copy, commit)), None):
            absent += [f"{path}/{inner}" for inner in _clone(copy, commit, target / path)]
            _git_in(target).submodule("init", "--", path, with_exceptions=False)
        else:
            absent.append(path)
    return absent


def _submodules(top: Path) -> dict[str, tuple[str, str]]:
    """Return the name and the commit of each submodule, by path."""
    git = _git_in(top)
    settings = git.config(
        "--get-regexp", r"^submodule\..*\.path$", z=True, file=".gitmodules", with_exceptions=False
    )
    pairs = (setting.partition("\n") for setting in settings.split("\0"))
    names = {path: key.removeprefix("submodule.").removesuffix(".path") for key, _, path in pairs}
    gitlinks = re.findall(r"(?:^|\0)160000 (\w+) \d\t([^\0]+)", git.ls_files(z=True, stage=True))
    return {path: (names[path], commit) for commit, path in gitlinks if path in names}


def _has_commit(folder: Path, commit: str) -> bool:
    # After `submodule deinit`, a nested submodule's config names a work tree that is gone.
    git = _git_in(folder)(work_tree=".")
    return bool(git.cat_file("-t", commit, with_exceptions=False) == "commit")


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

    def log(self, step: str) -> Path:
        """Return the path of a step's log."""
        return self._root / ".logs" / f"{step}.log"

    def keep_log(self, step: str) -> Path | None:
        """Move a step's log to the git directory, replacing that of its last failure."""
        kept = self.repo.state_dir / "bootstrap" / f"{step}.log"
        try:
            kept.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.log(step), kept)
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
        tempfile.TemporaryDirectory(prefix="warmstart-", ignore_cleanup_errors=True) as root,
        contextlib.ExitStack() as services,
    ):
        yield Workspace(repo, commit, Path(root).resolve(), services)
