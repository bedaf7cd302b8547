"""Read the records of a JSON Lines file, or the one object of a JSON file."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from warmstart.errors import WarmstartError
from warmstart.transcripts.values import Record, parse

LONGEST_LINE = 1 << 25
LARGEST_DOCUMENT = 1 << 28


def records(path: Path) -> Iterator[Record]:
    """Each line that holds an object. Broken lines and those over 32 MB are skipped."""
    with path.open("rb") as file:
        starts_line = True
        while piece := file.readline(LONGEST_LINE):
            if starts_line and len(piece) < LONGEST_LINE and (record := parse(piece)):
                yield record
            starts_line = piece.endswith(b"\n")


def is_indented(path: Path) -> bool:
    """Whether the file opens as an object that is spread over lines."""
    with path.open("rb") as file:
        return file.readline(16).removeprefix(codecs.BOM_UTF8).strip() == b"{"


def document(path: Path) -> Record:
    """The object that the whole file holds. Only this is not streamed."""
    if path.stat().st_size > LARGEST_DOCUMENT:
        raise WarmstartError(
            f"{path} is one JSON object of over {LARGEST_DOCUMENT >> 20} MB",
            "use a JSON Lines transcript, or the agent's database",
        )
    return parse(path.read_bytes())
