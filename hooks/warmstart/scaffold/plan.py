"""Plan changes to a project's files in memory, report them, and apply them with rollback.

Nothing is written until every change is known to be possible. A change that would lose text for
good is never made: the file is kept, and the report says so.
"""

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
from warmstart.scaffold.recovery import Originals
from warmstart.text.lines import decode_file, encode_like


class UndoJournal:
    """Record the state of each path before it is changed, so that it can be restored."""

    def __init__(self, undo: contextlib.ExitStack) -> None:
        self._undo = undo

    def watch(self, path: Path) -> None:
        """Arrange to restore the file or link at `path`, or to remove what is created there."""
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
        """Write a file, or delete it if `content` is None."""
        self.watch(path)
        if content is None:
            path.unlink()
        else:
            write_atomically(path, content, mode=mode)


@contextlib.contextmanager
def all_or_nothing() -> Iterator[UndoJournal]:
    """Yield a journal, and roll it back on any error, Ctrl-C or termination signal."""
    with exit_on_signals(), contextlib.ExitStack() as undo:
        yield UndoJournal(undo)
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


class Plan(WorkTree):
    """Hold the work tree as it will be.

    It is a snapshot, so the rules can check it before it is written.
    """

    def __init__(self, repo: Repo) -> None:
        super().__init__(repo)
        self.disk = WorkTree(repo)
        self.notes: list[str] = []
        self.originals = Originals(repo)
        self._files: dict[str, bytes | None] = {}
        self._replaced: set[str] = set()

    def write(self, path: str, content: bytes | None) -> None:
        """Plan an edit that gives a file this content, following symlinks. None deletes it."""
        resolved = self.resolve(path)
        file = self.repo.top / resolved
        blocker = file if file.is_dir() else next(filter(Path.is_file, file.parents), None)
        if blocker:
            raise WarmstartError(
                f"cannot write {path}: {blocker} is in the way", "rename that, then run this again"
            )
        self._files[resolved] = content
        if content == self.disk.read(resolved):
            del self._files[resolved]

    def replace(self, path: str, content: bytes | None) -> None:
        """Plan to overwrite or delete a whole file, in which any edit at all would be lost."""
        self.write(path, content)
        self._replaced.add(self.resolve(path))

    def keep_unrecoverable(self) -> list[str]:
        """Drop each change that removes what neither the template nor git has. Return the paths."""
        paths = [path for path in self.paths if not self._is_recoverable(path)]
        for path in paths:
            if path not in self._replaced:
                reason, fix = "warmstart's part of it has edits", "remove or update it by hand"
            elif self._files[path] is None:
                reason, fix = "it has edits", "copy out what you need, then delete it"
            else:
                reason = "it has edits"
                fix = "for the new version, move it aside and run: .warmstart/run init --repair"
            self.notes.append(kept_note(path, f"{reason} that git could not restore", fix))
            del self._files[path]
        return paths

    def _is_recoverable(self, path: str) -> bool:
        if (old := self._on_disk(path)) is None or self.originals.has_file(path, old):
            return True
        new = self._files[path] or b""
        return path not in self._replaced and self.originals.has_removed_text(path, old, new)

    def _on_disk(self, path: str) -> bytes | None:
        """Return the whole of a file, however long it is."""
        file = self.repo.top / path
        return file.read_bytes() if file.is_file() else None

    def read_text(self, path: str) -> str:
        """Return a file's text, or "" if there is no such file."""
        return decode_file(self.read(path) or b"", path)

    def write_text(self, path: str, text: str) -> None:
        """Plan a file's text, in the encoding that the file has now."""
        self.write(path, encode_like(text, self.read(path)))

    @property
    def paths(self) -> list[str]:
        """Return the paths that change, sorted."""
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

    def actions(self) -> dict[str, str]:
        """Return "created", "changed" or "removed" for each path that changes."""
        self.keep_unrecoverable()
        return {path: self._action(path) for path in self.paths}

    def preview(self) -> str:
        """Return the report of a dry run: the changes as a unified diff, then the notes."""
        self.keep_unrecoverable()
        diff = "".join(line for path in self.paths for line in self._diff(path))
        return format_report([diff.removesuffix("\n")], self.notes)

    def apply(self, journal: UndoJournal, top: Path) -> None:
        """Write the changes under `top`, recording in `journal` how to undo them."""
        self.keep_unrecoverable()
        for path, content in sorted(self._files.items()):
            if content is not None:
                self.originals.record_write(path, self._on_disk(path), content)
            is_script = not (top / path).exists() and (content or b"").startswith(b"#!")
            journal.write(top / path, content, mode=0o755 if is_script else None)

    def _action(self, path: str) -> str:
        if self._files[path] is None:
            return "removed"
        return "changed" if self.disk.exists(path) else "created"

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


def kept_note(name: str, reason: str, fix: str) -> str:
    """Return the note on a file that was left as it is."""
    return f"Kept {name} as it is: {reason}.\n  fix: {fix}"


def action_lines(actions: dict[str, str]) -> list[str]:
    """Return one line for each path, saying what happened to it."""
    return [f"{action:<11}{path}" for path, action in actions.items()]


def format_report(lines: list[str], notes: list[str]) -> str:
    """Return the lines that say what was done, then each note as a paragraph."""
    summary = "\n".join(lines) or "warmstart: all in place, nothing to change"
    return "\n\n".join((summary, *dict.fromkeys(notes)))
