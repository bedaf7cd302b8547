"""Identify a file's content by checksums, so that a journal can follow it and hold none of it.

The after-tool hook uses this, so it imports little: not even `typing` or `hashlib`.
"""

import os
import stat
import zlib

ABSENT = "absent"
MAX_READ_BYTES = 4 << 20  # a larger file is known by its size

_NOT_IN_WORDS = bytes(byte for byte in range(128) if not chr(byte).isalnum() and byte != ord("\n"))


def read_version(path: str, limit: int = MAX_READ_BYTES) -> tuple[str, bytes]:
    """Return a name for what a file holds, and its bytes unless there are more than `limit`."""
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            data = os.fsencode(os.readlink(path))
        elif not stat.S_ISREG(status.st_mode):  # a submodule
            return "folder", b""
        elif status.st_size > limit:
            return f"{status.st_size}", b""
        else:
            with open(path, "rb") as file:
                data = file.read()
    except OSError:
        return ABSENT, b""
    executable = "x" if status.st_mode & stat.S_IXUSR else ""
    return f"{len(data)}{executable}-{zlib.crc32(data):08x}", data


def file_stamp(path: str) -> str:
    """Return a text that changes whenever a file is written, so that it need not be read again."""
    try:
        status = os.lstat(path)
    except OSError:
        return ABSENT
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def change_time(path: str) -> float:
    """Return when a file was last written or moved, or 0 if it is gone."""
    try:
        status = os.lstat(path)
    except OSError:
        return 0
    return max(status.st_mtime, status.st_ctime)  # on Windows, the second is when it was created


def line_checksums(data: bytes) -> set[int]:
    """Return a checksum of each line's letters and digits, which a formatter leaves alone."""
    if b"\0" in data:
        return set()
    return set(map(zlib.crc32, filter(None, data.translate(None, _NOT_IN_WORDS).split(b"\n"))))
