"""Guess from a failed step's output what the author has and a fresh checkout lacks."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from warmstart.evidence.bootstrap.environment import private_settings
from warmstart.git.changes import uncommitted
from warmstart.git.repo import Repo

WORD = r"""(['"`‘]?)([\w.@/+-]*[\w/])"""
NOT_INSTALLED = (
    r"No module named '?([\w-]+)",
    r"Cannot find (?:module|package) ['\"](@?\w[\w./-]*)",
    r"(?m)(?:^|: )([\w.+-]+): (?:command )?not found",
)


class Cause(NamedTuple):
    """A path of the author's checkout; or for "not installed", a package or a program."""

    kind: Literal["uncommitted", "ignored", "not installed", "edited"]
    name: str
    setting: str = ""  # the variable that the file sets, if the output names that instead


def causes(repo: Repo, checkout: Path, output: str) -> Iterator[Cause]:
    """What `output` names, the likeliest first."""
    output = output.replace(f"{checkout}{os.sep}", "./")
    named = _Named(output)
    changes = uncommitted(repo)
    ignored = repo.paths("ls-files", "-z", "-o", "-i", "--exclude-standard", "--directory")
    added = [change.path for change in changes if change.status == "A"]
    for path in (*added, *ignored):
        if any(part in named for part in _absent(checkout, path)):
            yield Cause("uncommitted" if path in added else "ignored", path.rstrip("/"))
    for file, name, _ in private_settings(repo.top, checkout):
        if name.isupper() and re.search(rf"\b{name}\b", output):
            yield Cause("uncommitted" if file in added else "ignored", file, name)
    for pattern in NOT_INSTALLED:
        yield from (Cause("not installed", name) for name in re.findall(pattern, output)[:1])
    yield from (Cause("edited", c.path) for c in changes if c.status == "M" and c.path in named)


def _absent(checkout: Path, path: str) -> list[str]:
    """`path` and its folders, as far as the fresh checkout lacks them."""
    parts = (PurePosixPath(path), *PurePosixPath(path).parents)
    return [str(part) for part in parts if not os.path.lexists(checkout / part)]


class _Named:
    """The files that output may mean. A bare word such as `build` is prose, not a folder."""

    def __init__(self, output: str) -> None:
        self._output = output
        words = [(quote, word) for quote, word in re.findall(WORD, output) if word[0] != "/"]
        paths = [word for quote, word in words if quote or "/" in word or "." in word]
        self._names = {name for path in paths for name in path.split("/")}
        self._modules = {re.split(r"[./]", word)[-1] for quote, word in words if quote}

    def __contains__(self, path: str) -> bool:
        name, stem = PurePosixPath(path).name, PurePosixPath(path).stem
        return (
            name in self._names or stem in self._modules or (" " in name and name in self._output)
        )
