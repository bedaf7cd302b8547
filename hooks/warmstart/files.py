"""Write files so that no crash, full disk or second writer can lose an edit."""

import contextlib
import errno
import os
import sys
import time
from collections.abc import Iterator

from warmstart.errors import WarmstartError

AnyPath = str | os.PathLike[str]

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
def write_lock(file: AnyPath, folder: AnyPath) -> Iterator[None]:
    """Lock `file` and, where possible, `folder`. The system releases both if the process dies.

    Only the file's lock reaches other machines over NFS. Only the folder's needs no permission to
    write, and so is shared by writers inside and outside a sandbox.
    """
    os.makedirs(os.path.dirname(file), exist_ok=True)
    with contextlib.ExitStack() as stack:
        if not _flock(stack, file, os.O_RDWR | os.O_CREAT):
            import filelock  # slow to import

            try:
                stack.enter_context(filelock.FileLock(file, timeout=_LOCK_TIMEOUT_SECONDS))
            except filelock.Timeout:
                raise _lock_timeout_error(file) from None
        _flock(stack, folder, os.O_RDONLY)
        yield


def _flock(stack: contextlib.ExitStack, path: AnyPath, flags: int) -> bool:
    """Lock `path` until `stack` closes. Return False if the system has no such lock for it."""
    if sys.platform == "win32":
        return False
    import fcntl

    descriptor = os.open(path, flags | (os.O_NOFOLLOW if flags & os.O_CREAT else 0), 0o666)
    stack.callback(os.close, descriptor)
    deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        except BlockingIOError:
            time.sleep(0.02)
        except OSError:
            return False
    raise _lock_timeout_error(path)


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
