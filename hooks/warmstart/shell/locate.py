"""Find `sh` where it is not on PATH. Git for Windows has one, but puts only `git` there."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

_SHELL_PATHS = ("bin/sh.exe", "usr/bin/sh.exe", "bin/sh", "usr/bin/sh")


def with_shell(argv: Sequence[str], env: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """Return a command and its environment, with git's `sh` if it needs one that PATH lacks.

    The shell's folder joins PATH, since scripts call `sh` and the tools beside it.
    """
    path = env.get("PATH", os.defpath)
    if argv[0] != "sh" or shutil.which("sh", path=path) or not (shell := _shell_of_git()):
        return [*argv], {**env}
    return [str(shell), *argv[1:]], {**env, "PATH": f"{path}{os.pathsep}{shell.parent}"}


def _shell_of_git() -> Path | None:
    """Return the nearest `sh` above the `git` program or, as that may be a shim, its helpers."""
    if not (git := shutil.which("git")):
        return None
    helpers = os.fsdecode(subprocess.run((git, "--exec-path"), capture_output=True).stdout).strip()
    folders = (*Path(git).parents[:2], *Path(helpers).parents)
    shells = (folder / path for folder in folders for path in _SHELL_PATHS)
    return next(filter(Path.is_file, shells), None)
