"""Planned file changes, applied with rollback."""

import contextlib
import difflib
import os
import posixpath
import shutil
from collections.abc import Iterator
from pathlib import Path

from warmstart.errors import WarmstartError
from warmstart.evidence.process import exit_on_signals
from warmstart.files import write_atomically
from warmstart.git.repo import Repo
from warmstart.git.snapshots import WorkTree

# Undoing a series of writes when a later step fails.


class Journal:
    """What each path was before it was touched."""

    def __init__(self, undo: contextlib.ExitStack) -> None:
        self._undo = undo

    def watch(self, path: Path) -> None:
        """Be ready to put back the file or link at `path`, or to remove whatever appears there."""
        for folder in reversed(path.parents):
            if not folder.exists():
                self._undo.callback(_remove_if_empty, folder)
        if path.is_symlink():
            self._undo.callback(path.symlink_to, os.readlink(path))
        elif path.exists():
            self._undo.callback(_restore, path, path.read_bytes(), path.stat().st_mode)
            return
        self._undo.callback(_remove, path)

    def write(self, path: Path, content: bytes | None, *, mode: int | None = None) -> None:
        """Write a file, or delete it for None."""
        self.watch(path)
        if content is None:
            path.unlink()
        else:
            write_atomically(path, content, mode=mode)


@contextlib.contextmanager
def all_or_nothing() -> Iterator[Journal]:
    """Undo what the journal holds on any error, Ctrl-C or polite signal."""
    with exit_on_signals(), contextlib.ExitStack() as undo:
        yield Journal(undo)
        undo.pop_all()


def _restore(path: Path, content: bytes, mode: int) -> None:
    if not path.is_file() or (path.read_bytes(), path.stat().st_mode) != (content, mode):
        write_atomically(path, content, mode=mode)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    elif os.path.lexists(path):
        path.unlink()


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


# Changes to a project's files, held in memory until all of them are known to be possible.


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
    def paths(self) -> list[str]:
        """The files that change."""
        return sorted(self._files)

    def read(self, path: str) -> bytes | None:
        return self._files.get(self.resolve(path), self.disk.read(path))

    def exists(self, path: str) -> bool:
        if path in self._files:
            return self._files[path] is not None
        return self.disk.exists(path) or bool(self.list_files(path))

    def list_files(self, folder: str) -> list[str]:
        planned = (path for path in self._files if posixpath.dirname(path) == folder)
        found = {*self.disk.list_files(folder), *planned}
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
