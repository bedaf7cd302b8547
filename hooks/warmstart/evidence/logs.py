"""Read a log of any size in bounded memory."""

import re
from collections.abc import Iterator
from pathlib import Path

BLOCK = 1 << 18
LONGEST_LINE = 4096  # what is kept of a line that outgrows a block
ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)?|[()][0-B])")


def blocks(log: Path) -> Iterator[str]:
    """The log as runs of whole lines, each line ending in a newline."""
    partial = b""
    with log.open("rb") as file:
        while data := file.read(BLOCK):
            lines, newline, rest = (partial + data).rpartition(b"\n")
            partial = rest[:LONGEST_LINE]
            if newline:
                yield plain(lines + newline)
    if partial:
        yield plain(partial + b"\n")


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
