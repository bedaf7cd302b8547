"""Cache results in the git directory, so that a hook need not parse what has not changed."""

import contextlib
import functools
import json
import os
from collections.abc import Callable, Iterator
from typing import Any

from warmstart.digest import hexdigest

_MAX_ENTRIES = 4000


class Cache:
    """Store each result in a file named by a hash of its input. Any file may be deleted.

    A result is used again only with the same `salt`, and by the same code.
    """

    def __init__(self, folder: str | os.PathLike[str], salt: str = "") -> None:
        self._folder, self._salt = folder, salt
        self.writable = True
        self._pruned = False

    def get(self, name: str, content: str | bytes) -> Any:
        """Return the cached result for `content`, or None if there is none."""
        return json.loads(_read_entry(self._file(name, content)) or b"null")

    def get_or_compute(self, name: str, content: str | bytes, compute: Callable[[], Any]) -> Any:
        """Return the cached result for `content`, calling `compute` if there is none.

        The result always passes through JSON, so tuples become lists.
        """
        file = self._file(name, content)
        if (stored := _read_entry(file)) is None:
            stored = json.dumps(compute()).encode()
            if self.writable:
                with contextlib.suppress(OSError):  # a read-only or full disk only costs time
                    self._write(file, stored)
        return json.loads(stored)

    def _file(self, name: str, content: str | bytes) -> str:
        key = hexdigest(_as_bytes(f"{_code_version()} {self._salt} {name} ") + _as_bytes(content))
        return os.path.join(self._folder, key)

    def _write(self, file: str, stored: bytes) -> None:
        if not self._pruned:
            self._pruned = True
            os.makedirs(self._folder, exist_ok=True)
            self._prune()
        with open(file, "wb") as stream:
            stream.write(hexdigest(stored).encode() + b"\n" + stored)

    def _prune(self) -> None:
        if len(os.listdir(self._folder)) > _MAX_ENTRIES:
            by_age = sorted(os.scandir(self._folder), key=os.path.getmtime)
            for file in by_age[: len(by_age) // 2]:
                os.unlink(file)


@functools.cache
def _code_version() -> str:
    """Identify this installation and the state of its files, which decide how input is parsed."""
    package = os.path.dirname(__file__)
    if os.path.dirname(package).endswith("site-packages"):  # pip replaces all files or none
        return f"{package} {os.stat(__file__).st_mtime_ns}"
    return f"{package} {sum(_modification_times(package))}"


def _modification_times(folder: str) -> Iterator[int]:
    for entry in os.scandir(folder):
        if not entry.is_dir():
            yield entry.stat().st_mtime_ns
        elif entry.name != "__pycache__":
            yield from _modification_times(entry.path)


def _read_entry(file: str) -> bytes | None:
    """Return a stored result, or None if it is missing, damaged or half written."""
    try:
        with open(file, "rb") as stream:
            checksum, _, stored = stream.read().partition(b"\n")
    except OSError:
        return None
    return stored if checksum == hexdigest(stored).encode() else None


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="surrogatepass") if isinstance(content, str) else content
