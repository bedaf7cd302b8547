"""Undoing a series of writes when a later step fails."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from warmstart.evidence.process import exit_on_signals
from warmstart.files import write_atomically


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
