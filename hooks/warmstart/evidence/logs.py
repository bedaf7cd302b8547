"""Read a log of any size in bounded memory."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

BLOCK = 1 << 18
LONGEST_LINE = 4096  # what is kept of a line that outgrows a block
ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)?|[()][0-B])")


class Follower:
    """Hands out the whole lines of a file that may still be growing."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._partial = b""

    def read(self) -> str | None:
        """The next lines, as plain text. None when there is nothing more for now."""
        data = self._file.read(BLOCK)
        if not data:
            return None
        lines, newline, rest = (self._partial + data).rpartition(b"\n")
        self._partial = rest[:LONGEST_LINE]
        return plain(lines + newline)

    def rest(self) -> Iterator[str]:
        """All that is left, the unfinished last line too."""
        yield from filter(None, iter(self.read, None))
        if self._partial:
            yield plain(self._partial + b"\n")


def blocks(log: Path) -> Iterator[str]:
    """The log as runs of whole lines, each line ending in a newline."""
    with log.open("rb") as file:
        yield from Follower(file).rest()


def tail(log: Path, count: int) -> list[str]:
    """The last `count` lines that are not blank. They are neither redacted nor safe to print."""
    with log.open("rb") as file:
        start = file.seek(max(0, log.stat().st_size - 16 * LONGEST_LINE))
        lines = plain(file.read(16 * LONGEST_LINE)).split("\n")
    # A line cut at its start could hold half a secret, which redaction would not recognise.
    return [line.rstrip() for line in lines[1 if start else 0 :] if line.strip()][-count:]


def plain(data: bytes) -> str:
    """Output as text, without colours. A line drawn over another counts as a new line."""
    text = data.decode("utf-8", "replace")
    if "\x1b" in text:
        text = ESCAPE.sub("", text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
