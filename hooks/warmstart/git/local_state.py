"""Choose the folders for a work tree's local state, so that raw output stays out of the work tree.

Some agents' sandboxes make the git directory read-only. Small records then go to the work tree,
which both sides of the sandbox see. Logs do not: packaging tools would ship them from there.
"""

import contextlib
import hashlib
import json
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from warmstart.errors import WarmstartError
from warmstart.files import write_atomically

NO_LOG_NOTE = (
    "no log is kept, because neither the git directory nor a private folder outside the work tree "
    "can be written; to keep one, set TMPDIR to a writable folder outside the work tree"
)

_SYSTEM_TEMP_DIRS = () if sys.platform == "win32" else ("/tmp", "/var/tmp")


class LocalState:
    """Find and create the state folders of the work tree at `top`."""

    def __init__(self, top: Path, common_dir: Path, record_dirs: Sequence[str]) -> None:
        self._in_git_dir, self._in_work_tree = map(Path, record_dirs)
        # A linked work tree may lie inside the main one, which must stay clean too.
        self._tops = [top, common_dir.parent] if common_dir.name == ".git" else [top]
        user = "" if sys.platform == "win32" else os.getuid()
        digest = hashlib.sha1(os.fsencode(f"{user} {top}")).hexdigest()
        self._log_dir_name = f"warmstart-logs-{digest[:16]}"
        # TMPDIR may differ inside and outside a sandbox, so this file lists each that has logs.
        self._temp_dirs_file = self._in_work_tree / "temp-dirs"

    def create_record_dir(self) -> Path:
        """Create and return the folder for small records."""
        self.move_old_output()
        return self._in_git_dir if self._git_dir_is_writable else self._create_in_work_tree()

    @cached_property
    def log_dir(self) -> Path | None:
        """Create and return the folder for raw output, or return None if none can be written."""
        if self._git_dir_is_writable:
            return self._in_git_dir
        for parent in self._temp_dirs():
            folder = parent / self._log_dir_name
            with contextlib.suppress(OSError):
                folder.mkdir(mode=0o700, exist_ok=True)
            if _is_private(folder) and _is_writable(folder):
                self._remember(parent)
                return folder
        return None

    def private_log_dirs(self) -> list[str]:
        """Return the log folders that exist outside the git directory, under any TMPDIR."""
        parents = dict.fromkeys([*self._temp_dirs(), *self._remembered()])
        folders = (parent / self._log_dir_name for parent in parents)
        return [str(folder) for folder in folders if _is_private(folder)]

    @contextlib.contextmanager
    def scratch_dir(self) -> Iterator[Path]:
        """Yield a private folder, and delete it afterwards.

        As a last resort it is in the work tree, so ask `is_in_work_tree` before writing raw output.
        """
        for parent in self._temp_dirs():
            with contextlib.suppress(OSError):
                scratch = _temporary_directory(parent)
                break
        else:
            scratch = _temporary_directory(self.create_record_dir())
        with scratch as name:
            yield Path(name)

    def is_in_work_tree(self, path: Path) -> bool:
        """Return whether `path` is in the folder that the work tree has for small records."""
        return path.is_relative_to(self._in_work_tree)

    @cached_property
    def _git_dir_is_writable(self) -> bool:
        with contextlib.suppress(OSError):
            self._in_git_dir.mkdir(exist_ok=True)
        return _is_writable(self._in_git_dir)

    def _create_in_work_tree(self) -> Path:
        if not (self._in_work_tree / ".gitignore").exists():
            self._in_work_tree.mkdir(parents=True, exist_ok=True)
            (self._in_work_tree / ".gitignore").write_bytes(b"*\n")
        return self._in_work_tree

    def _temp_dirs(self) -> Iterator[Path]:
        """Yield the temporary folders outside the work tree. `gettempdir` may return one in it."""
        names = (*map(os.environ.get, ("TMPDIR", "TEMP", "TMP")), *_SYSTEM_TEMP_DIRS)
        for folder in (Path(os.path.realpath(name)) for name in names if name):
            with contextlib.suppress(OSError):
                if not any(
                    top.samefile(f) for top in self._tops for f in (folder, *folder.parents)
                ):
                    yield folder

    def _remembered(self) -> list[Path]:
        try:
            names = self._temp_dirs_file.read_bytes().split(b"\0")
        except OSError:
            return []
        return [Path(os.fsdecode(name)) for name in names if name]

    def _remember(self, parent: Path) -> None:
        if parent not in (known := self._remembered()):
            parents = [each for each in known if os.path.isdir(each)] + [parent]
            with contextlib.suppress(OSError, WarmstartError):  # the work tree may be read-only too
                self._create_in_work_tree()
                self._temp_dirs_file.unlink(missing_ok=True)  # it may be a committed link
                write_atomically(self._temp_dirs_file, b"\0".join(map(os.fsencode, parents)))

    def move_old_output(self) -> None:
        """Move out the logs that format 2 kept in the work tree, and redact its test names.

        A log that has nowhere to go is deleted. Another process may be doing the same.
        """
        for log in self._old_files("runs/*.log", "bootstrap/*.log"):
            with contextlib.suppress(OSError):
                if self.log_dir:
                    (self.log_dir / log.parent.name).mkdir(exist_ok=True)
                    shutil.move(log, self.log_dir / log.parent.name / log.name)
            with contextlib.suppress(OSError):
                log.unlink(missing_ok=True)
        for file in self._old_files("runs/*.log.names"):
            with contextlib.suppress(OSError, WarmstartError):
                with contextlib.suppress(ValueError, TypeError, AttributeError, RecursionError):
                    write_redacted_names(file.with_suffix(""), json.loads(file.read_bytes()))
                file.unlink()

    def _old_files(self, *patterns: str) -> list[Path]:
        """Return the matching files in the work tree's folder, but none that a link leads to."""
        files = (file for pattern in patterns for file in self._in_work_tree.glob(pattern))
        return [file for file in files if os.path.realpath(file) == str(file) and file.is_file()]


def write_redacted_names(run: Path, groups: Sequence[Sequence[str]]) -> None:
    """Store lists of test names for `run`, without the credentials that parameters may hold."""
    data = json.dumps([list(map(redact_name, names)) for names in groups]).encode()
    write_atomically(f"{run}.redacted-names", data, sync=False)


def redact_name(name: str) -> str:
    """Return a test's name without the credentials that its parameters may hold."""
    from warmstart.text.sanitize import for_storage  # slow to import

    # Parameters are redacted by themselves, so that their brackets are not taken for a secret.
    test, bracket, parameters = name.partition("[")
    if bracket and parameters.endswith("]"):
        return f"{for_storage(test)}[{for_storage(parameters[:-1])}]"
    return for_storage(name)


def _temporary_directory(parent: Path) -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory(prefix="warmstart-", dir=parent, ignore_cleanup_errors=True)


def _is_private(folder: Path) -> bool:
    """Return whether `folder` is a real folder, not a link, that only this user can open."""
    try:
        status = folder.lstat()
    except OSError:
        return False
    if sys.platform != "win32" and (status.st_uid != os.getuid() or status.st_mode & 0o077):
        return False
    return stat.S_ISDIR(status.st_mode)


def _is_writable(folder: Path) -> bool:
    """Return whether a file can be written in `folder`. `os.access` misses some sandboxes."""
    try:
        (folder / "writable").write_bytes(b"")
    except OSError:
        return False
    return True
