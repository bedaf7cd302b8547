"""Read the files in which agents store transcripts: JSON Lines, JSON and SQLite."""

import codecs
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from warmstart.errors import WarmstartError
from warmstart.transcripts.json_values import JsonObject, parse_object

MAX_LINE_BYTES = 1 << 25
MAX_DOCUMENT_BYTES = 1 << 28
# A briefing waits for no transcript: it reads this much of a file, and a database for this long.
QUICK_BYTES, QUICK_SECONDS = 1 << 23, 1

SQLITE_MAGIC = b"SQLite format 3\0"
_OFFSET_KEY = "warmstart.offset"


def read_records(path: Path, quick: bool = False) -> Iterator[JsonObject]:
    """Yield the object on each line, marked for `record_offset`.

    Skip broken lines and those over 32 MB. With `quick`, skip the middle of a large file too.
    """
    with path.open("rb") as file:
        starts_line, last_part = True, path.stat().st_size - QUICK_BYTES // 2
        while chunk := file.readline(MAX_LINE_BYTES):
            if starts_line and len(chunk) < MAX_LINE_BYTES and (record := parse_object(chunk)):
                record[_OFFSET_KEY] = file.tell() - len(chunk.removeprefix(codecs.BOM_UTF8))
                yield record
            starts_line = chunk.endswith(b"\n")
            if quick and QUICK_BYTES // 2 < file.tell() < last_part:
                file.seek(last_part)
                starts_line = False


def record_offset(record: JsonObject) -> int | None:
    """Return the byte at which a record starts, or None unless it comes from `read_records`."""
    offset = record.get(_OFFSET_KEY)
    return offset if isinstance(offset, int) else None


def is_indented_json(path: Path) -> bool:
    """Return whether the file starts with a JSON object that spans several lines."""
    with path.open("rb") as file:
        return file.readline(16).removeprefix(codecs.BOM_UTF8).strip() == b"{"


def read_json_file(path: Path, quick: bool = False) -> JsonObject:
    """Return the one object that the file holds. This is the only read that is not streamed."""
    if path.stat().st_size > (limit := QUICK_BYTES if quick else MAX_DOCUMENT_BYTES):
        raise WarmstartError(
            f"{path} is one JSON object of over {limit >> 20} MB",
            "use a JSON Lines transcript, or the agent's database",
        )
    return parse_object(path.read_bytes())


class Database:
    """Query an SQLite database read-only. Rows are dicts, since columns vary by version."""

    def __init__(self, path: Path, quick: bool = False) -> None:
        path = path.resolve()
        # Even a read-only connection leaves two files beside a database with a write-ahead log.
        is_closed_wal = _header(path)[18:19] == b"\2" and not Path(f"{path}-wal").exists()
        options = "mode=ro&immutable=1" if is_closed_wal else "mode=ro"
        seconds = QUICK_SECONDS if quick else 5
        self._connection = sqlite3.connect(f"{path.as_uri()}?{options}", timeout=seconds, uri=True)
        if quick:
            deadline = time.monotonic() + seconds
            self._connection.set_progress_handler(lambda: time.monotonic() > deadline, 100)
        self._connection.text_factory = lambda data: data.decode("utf-8", "replace")

    def close(self) -> None:
        """Close the connection."""
        self._connection.close()

    def has_tables(self, *tables: str) -> bool:
        """Return whether all of these tables exist."""
        query = "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?"
        return all(any(self.rows(query, table)) for table in tables)

    def rows(self, query: str, *parameters: object) -> Iterator[JsonObject]:
        """Stream the result of a query."""
        cursor = self._connection.execute(query, parameters)
        names = [column[0] for column in cursor.description]
        return (dict(zip(names, row, strict=True)) for row in cursor)


def is_database(path: Path) -> bool:
    """Return whether the file is an SQLite database."""
    return _header(path).startswith(SQLITE_MAGIC)


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(20)
