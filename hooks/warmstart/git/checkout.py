"""A fresh checkout of one commit, made without the network and without touching the original."""

import os
from pathlib import Path

from git import Git, GitCommandError
from warmstart.errors import WarmstartError
from warmstart.git.environment import REPOSITORY_VARIABLES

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
