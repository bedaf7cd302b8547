"""Line numbers as Markdown and editors count them: only LF, CRLF and CR end a line."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator


def lines_of(text: str) -> list[str]:
    """The lines, without their endings."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def positions(text: str, offsets: Iterable[int]) -> list[tuple[int, int]]:
    """The line and the column of each offset, counted from 1."""
    starts = [0, *(ending.end() for ending in re.finditer(r"\r\n?|\n", text))]
    found = ((bisect_right(starts, offset), offset) for offset in offsets)
    return [(line, offset - starts[line - 1] + 1) for line, offset in found]


def first_on_each_line(text: str, offsets: list[int]) -> Iterator[tuple[int, int, int]]:
    """Of ascending offsets, the index, line and column of each that is the first on its line."""
    last = 0
    for index, (line, column) in enumerate(positions(text, offsets) if offsets else ()):
        if line > last:
            last = line
            yield index, line, column
