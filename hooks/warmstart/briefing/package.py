"""Find the package of a monorepo in which a session has started."""

import posixpath
import re
from pathlib import Path
from typing import NamedTuple

from warmstart.git.repo import Repo

_MANIFESTS = (
    "AGENTS.md", "package.json", "deno.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod",
    "pom.xml", "build.gradle*", "composer.json", "Gemfile", "*.csproj",
)  # fmt: skip


class Package(NamedTuple):
    """Hold a folder below the top, and its files. At the top, both are empty."""

    folder: str = ""
    files: tuple[str, ...] = ()

    def is_named_in(self, text: str) -> bool:
        """Return whether `text` gives the folder or a path in it, or opens with "name:"."""
        path, name = re.escape(self.folder), re.escape(posixpath.basename(self.folder))
        slash = "" if "/" in self.folder else "(?=/)"  # or a folder `api` would match the word
        pattern = rf"(?<![\w/-])(\./)?{path}{slash}(?![\w-])|^\W*{name}\W?:"
        return bool(self.folder and re.search(pattern, text))


def current_package(repo: Repo) -> Package:
    """Return the nearest folder with a manifest, from the current one up, or else the current."""
    here = Path.cwd()
    below_top = [folder for folder in (here, *here.parents) if repo.top in folder.parents]
    if not below_top:
        return Package()
    packages = (each for each in below_top if any(any(each.glob(name)) for name in _MANIFESTS))
    folder = next(packages, here).relative_to(repo.top).as_posix()
    options = ("-z", "--cached", "--others", "--exclude-standard")
    return Package(folder, tuple(repo.git_z("ls-files", *options, "--", folder)))
