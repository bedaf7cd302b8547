"""Changes to a project's files, held in memory until all of them are known to be possible."""

import difflib
import posixpath
from collections.abc import Iterator
from pathlib import Path

from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Names, WorkTree
from warmstart.scaffold.journal import Journal


class Plan(WorkTree):
    """The work tree as it will be. As a snapshot, it can be checked before it is written."""

    def __init__(self, repo: Repo) -> None:
        super().__init__(repo)
        self.disk = WorkTree(repo)
        self.notes: list[str] = []
        self._files: dict[str, bytes | None] = {}

    def write(self, path: str, content: bytes | None) -> None:
        """Plan a file's content, through links; None deletes it."""
        real = self.resolve(path)
        file = self.repo.top / real
        if blocker := next((p for p in file.parents if p.is_file()), file.is_dir() and file):
            raise WarmstartError(
                f"cannot write {path}: {blocker} is in the way", "rename that, then run this again"
            )
        self._files[real] = content
        if content == self.disk.read(real):
            del self._files[real]

    @property
    def paths(self) -> Names:
        """The files that change."""
        return sorted(self._files)

    def read(self, path: str) -> bytes | None:
        return self._files.get(self.resolve(path), self.disk.read(path))

    def exists(self, path: str) -> bool:
        if path in self._files:
            return self._files[path] is not None
        return self.disk.exists(path) or bool(self.list(path))

    def list(self, folder: str) -> Names:
        planned = (path for path in self._files if posixpath.dirname(path) == folder)
        found = {*self.disk.list(folder), *planned}
        return sorted(path for path in found if self._files.get(path, b"") is not None)

    def is_executable(self, path: str) -> bool:
        if self.disk.exists(path):
            return self.disk.is_executable(path)
        return (self._files.get(path) or b"").startswith(b"#!")

    def verbs(self) -> dict[str, str]:
        """What will happen to each file that changes."""
        return {
            path: "removed" if new is None else "changed" if self.disk.exists(path) else "created"
            for path, new in sorted(self._files.items())
        }

    def diff(self) -> str:
        """The changes as a unified diff."""
        return "".join(line for path in self.paths for line in self._diff(path))

    def apply(self, journal: Journal, top: Path) -> None:
        """Write it all under `top`, noting in `journal` how to undo it."""
        for path, content in sorted(self._files.items()):
            is_script = not (top / path).exists() and (content or b"").startswith(b"#!")
            journal.write(top / path, content, mode=0o755 if is_script else None)

    def _diff(self, path: str) -> Iterator[str]:
        old, new = self.disk.read(path), self._files[path]
        names = (
            "/dev/null" if old is None else f"a/{path}",
            "/dev/null" if new is None else f"b/{path}",
        )
        for line in difflib.unified_diff(_lines(old), _lines(new), *names):
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _lines(content: bytes | None) -> list[str]:
    return [line.decode(errors="replace") for line in (content or b"").splitlines(keepends=True)]
