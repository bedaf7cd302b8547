"""The environment of a newcomer: the author's, less what they have set up for this project."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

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
