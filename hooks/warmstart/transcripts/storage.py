"""Read JSON Lines and SQLite."""

import codecs
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from warmstart.errors import WarmstartError
from warmstart.transcripts.json_values import JsonObject, parse_json

# Read the records of a JSON Lines file, or the one object of a JSON file.


LONGEST_LINE = 1 << 25
LARGEST_DOCUMENT = 1 << 28


def read_records(path: Path) -> Iterator[JsonObject]:
    """Each line that holds an object. Broken lines and those over 32 MB are skipped."""
    with path.open("rb") as file:
        starts_line = True
        while piece := file.readline(LONGEST_LINE):
            if starts_line and len(piece) < LONGEST_LINE and (record := parse_json(piece)):
                yield record
            starts_line = piece.endswith(b"\n")


def is_indented(path: Path) -> bool:
    """Whether the file opens as an object that is spread over lines."""
    with path.open("rb") as file:
        return file.readline(16).removeprefix(codecs.BOM_UTF8).strip() == b"{"


def document(path: Path) -> JsonObject:
    """The object that the whole file holds. Only this is not streamed."""
    if path.stat().st_size > LARGEST_DOCUMENT:
        raise WarmstartError(
            f"{path} is one JSON object of over {LARGEST_DOCUMENT >> 20} MB",
            "use a JSON Lines transcript, or the agent's database",
        )
    return parse_json(path.read_bytes())


# Read an agent's SQLite database without changing it, whichever columns its version has.


MAGIC = b"SQLite format 3\0"


class Database:
    """A read-only connection that returns rows as records."""

    def __init__(self, path: Path) -> None:
        path = path.resolve()
        # Even a read-only connection leaves two files beside a database with a write-ahead log.
        at_rest = _header(path)[18:19] == b"\2" and not Path(f"{path}-wal").exists()
        options = "mode=ro&immutable=1" if at_rest else "mode=ro"
        self._connection = sqlite3.connect(f"{path.as_uri()}?{options}", uri=True)
        self._connection.text_factory = lambda data: data.decode("utf-8", "replace")

    def close(self) -> None:
        """Close the connection."""
        self._connection.close()

    def has(self, *tables: str) -> bool:
        """Whether it has all of these tables."""
        query = "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?"
        return all(any(self.rows(query, table)) for table in tables)

    def rows(self, query: str, *parameters: object) -> Iterator[JsonObject]:
        """Stream the result of a query."""
        cursor = self._connection.execute(query, parameters)
        names = [column[0] for column in cursor.description]
        return (dict(zip(names, row, strict=True)) for row in cursor)


def is_database(path: Path) -> bool:
    """Whether the file is an SQLite database."""
    return _header(path).startswith(MAGIC)


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(20)
