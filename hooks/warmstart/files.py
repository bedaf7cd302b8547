"""Write files so that no crash, full disk or second writer can lose an edit."""

import contextlib
import errno
import os
import sys
import time
from collections.abc import Iterator

from warmstart.errors import WarmstartError

AnyPath = str | os.PathLike[str]  # the commit hooks do without `pathlib`, which is slow to import

_LOCK_TIMEOUT_SECONDS = 120


def write_atomically(
    path: AnyPath,
    data: bytes,
    *,
    mode: int | None = None,
    temp_dir: AnyPath | None = None,
    sync: bool = True,
) -> None:
    """Replace a file whole or not at all, keeping its permissions unless `mode` is given.

    The temporary file is made in `temp_dir` if that is on the same file system, so that a
    killed process leaves nothing in the work tree. Without `sync` this does not wait for the disk,
    which is enough for a file that is read at once.
    """
    path = os.path.realpath(path)
    folder = os.path.dirname(path)
    try:
        os.makedirs(folder, exist_ok=True)
        if mode is None and os.path.exists(path):
            mode = os.stat(path).st_mode
        try:
            _write_and_rename(path, data, mode, temp_dir or folder, sync)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            _write_and_rename(path, data, mode, folder, sync)
    except OSError as error:
        raise WarmstartError(
            f"cannot write {path}: {error.strerror}. The file is as it was",
            "free some disk space or correct the permissions, then run this again",
        ) from None


@contextlib.contextmanager
def file_lock(path: AnyPath) -> Iterator[None]:
    """Hold the lock file `path`. The system releases it if the process dies."""
    import filelock  # slow to import, and only writers need it

    os.makedirs(os.path.dirname(path), exist_ok=True)
    try:
        lock = filelock.FileLock(path).acquire(timeout=_LOCK_TIMEOUT_SECONDS, poll_interval=0.02)
    except filelock.Timeout:
        raise _lock_timeout_error(path) from None
    with lock:
        yield


@contextlib.contextmanager
def folder_lock(folder: AnyPath) -> Iterator[None]:
    """Hold a lock on a folder itself, where the system has such locks.

    It needs no permission to write, so writers inside and outside a sandbox can share it.
    """
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
            while True:
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if time.monotonic() > deadline:
                        raise _lock_timeout_error(folder) from None
                    time.sleep(0.02)
                except OSError:  # NFS locks only files that are open for writing
                    break
        yield


def _lock_timeout_error(path: AnyPath) -> WarmstartError:
    return WarmstartError(
        f"another warmstart has held {path} for {_LOCK_TIMEOUT_SECONDS} seconds",
        "let it finish or stop it, then run this again",
    )


def _write_and_rename(
    path: str, data: bytes, mode: int | None, folder: AnyPath, sync: bool
) -> None:
    temp_file = os.path.join(folder, f".warmstart-{os.urandom(6).hex()}.tmp")
    try:
        with open(temp_file, "xb") as stream:
            stream.write(data)
            stream.flush()
            if sync:
                os.fsync(stream.fileno())
        if mode is not None:
            os.chmod(temp_file, mode)
        os.replace(temp_file, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temp_file)
