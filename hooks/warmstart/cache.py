"""Cache results in the git directory, so that a hook need not parse what has not changed."""

import contextlib
import functools
import hashlib
import json
import marshal
import os
from collections.abc import Callable, Hashable, Iterator
from typing import Any, Generic, TypeVar

_MAX_FILES, _MAX_BYTES = 10_000, 100 << 20
_SPARE_ROWS = 100
_CHECKSUM_SIZE = hashlib.sha1().digest_size

_T = TypeVar("_T")


class Cache:
    """Store each result in a file named by a hash of its input. Any file may be deleted.

    A result is used again only with the same `salt`, and by the same code.
    """

    def __init__(self, folder: str | os.PathLike[str], salt: str = "") -> None:
        self._folder, self._salt = folder, salt
        self.writable = True
        self._remembered: dict[tuple[str, Hashable], Any] = {}

    def get(self, name: str, content: str | bytes) -> Any:
        """Return the cached result for `content`, or None if there is none."""
        return json.loads(self.read(f"{self._salt} {name}", content) or b"null")

    def get_or_compute(self, name: str, content: str | bytes, compute: Callable[[], Any]) -> Any:
        """Return the cached result for `content`, calling `compute` if there is none.

        The result always passes through JSON, so tuples become lists.
        """
        name = f"{self._salt} {name}"
        if (stored := self.read(name, content)) is None:
            stored = json.dumps(compute()).encode()
            self.write(name, content, stored)
        return json.loads(stored)

    def table(self, name: str, restore: Callable[[Any], _T]) -> "Table[_T]":
        """Return the table of this name. Its rows do not depend on the salt."""
        name = f"table {marshal.version} {name}"
        return self.remember(name, "", lambda: Table(name, self.read(name, ""), restore))

    def save(self, table: "Table[Any]") -> None:
        """Store a table's new rows."""
        if table.has_new_rows:
            self.write(table.name, "", table.dump())

    def remember(self, name: str, content: Hashable, compute: Callable[[], _T]) -> _T:
        """Return a result that is kept only in memory, calling `compute` if there is none."""
        result: _T | None = self._remembered.get((name, content))
        if result is None:
            result = self._remembered[name, content] = compute()
        return result

    def read(self, name: str, content: str | bytes) -> bytes | None:
        """Return the stored bytes, or None if they are missing or damaged."""
        file = self._file(name, content)
        try:
            with open(file, "rb") as stream:
                checksum, stored = stream.read(_CHECKSUM_SIZE), stream.read()
        except OSError:
            return None
        if self.writable:
            with contextlib.suppress(OSError):
                os.utime(file)  # pruning spares what is in use
        return stored if checksum == hashlib.sha1(stored).digest() else None

    def write(self, name: str, content: str | bytes, stored: bytes) -> None:
        """Store bytes, if that can be done: a read-only or full disk only costs time."""
        if not self.writable:
            return
        file = self._file(name, content)
        with contextlib.suppress(OSError):
            os.makedirs(self._folder, exist_ok=True)
            with open(f"{file}.{os.getpid()}", "wb") as stream:
                stream.writelines((hashlib.sha1(stored).digest(), stored))
            os.replace(stream.name, file)
            if file.endswith("00"):  # one write in 256, since pruning looks at every file
                self.prune()

    def prune(self) -> None:
        """Delete the files that were used least recently, down to the limits."""
        size, newest_first = 0, sorted(os.scandir(self._folder), key=os.path.getmtime)[::-1]
        for count, file in enumerate(newest_first, 1):
            size += file.stat().st_size
            if count > _MAX_FILES or size > _MAX_BYTES:
                os.unlink(file)

    def _file(self, name: str, content: str | bytes) -> str:
        key = hashlib.sha1(_as_bytes(f"{_code_version()} {name} ") + _as_bytes(content))
        return os.path.join(self._folder, key.hexdigest())


class Table(Generic[_T]):
    """Keep results that are needed by the thousand in one file, as rows of plain tuples.

    A key must name the content that its row is made from. `restore` makes a result of a row.
    """

    def __init__(self, name: str, stored: bytes | None, restore: Callable[[Any], _T]) -> None:
        self.name, self._restore, self.has_new_rows = name, restore, False
        self._room: int
        self._rows: dict[str, bytes]
        self._room, self._rows = marshal.loads(stored) if stored else (0, {})
        self._used: dict[str, _T] = {}

    def __contains__(self, key: str) -> bool:
        """Return whether `key` has a row."""
        return key in self._rows

    def get_or_compute(self, key: str, compute: Callable[..., Any], *args: Any) -> _T:
        """Return the result for `key`. If it has no row, `compute(*args)` gives one."""
        if key not in self._used:
            if key not in self._rows:
                self._rows[key], self.has_new_rows = marshal.dumps(as_tuples(compute(*args))), True
            self._used[key] = self._restore(marshal.loads(self._rows[key]))
        return self._used[key]

    def dump(self) -> bytes:
        """Return the table as bytes, without the rows that were used least recently.

        There is room for two versions of each row in use, as git and the work tree may have. The
        room never shrinks, so reading an old commit does not empty the table.
        """
        self._room, self.has_new_rows = max(self._room, 2 * len(self._used) + _SPARE_ROWS), False
        keys = [*(key for key in self._rows if key not in self._used), *self._used]
        return marshal.dumps((self._room, {key: self._rows[key] for key in keys[-self._room :]}))


def as_tuples(value: Any) -> Any:
    """Turn lists and records into plain tuples, at any depth."""
    return tuple(map(as_tuples, value)) if isinstance(value, tuple | list) else value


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


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="surrogatepass") if isinstance(content, str) else content
