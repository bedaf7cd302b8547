"""Decode UTF-8 with the size limit; line and column numbers."""

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from warmstart.errors import WarmstartError

# Line numbers as Markdown and editors count them: only LF, CRLF and CR end a line.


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


# Bytes to text and back, in the encodings that editors and shells leave behind.


MAX_BYTES = 2 * 1024 * 1024

# UTF-32 comes first because its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)


def decode(data: bytes, name: str) -> str:
    """The text of the file `name`, without its byte order mark and with its line endings."""
    if len(data) > MAX_BYTES:
        raise WarmstartError(
            f"{name} is larger than the limit of 2 MB",
            "delete its old entries, which git remembers, or move them to another file",
        )
    mark, encoding = _detect(data)
    body = data[len(mark) :]
    readable = body.decode(encoding, "replace")
    if "\0" in readable:
        raise WarmstartError(
            f"{name} is a binary file: it holds NUL bytes", "save it as UTF-8 text"
        )
    try:
        return body.decode(encoding)
    except UnicodeDecodeError as error:
        line = body[: error.start].decode(encoding, "replace").count("\n") + 1
        raise WarmstartError(
            f"{name}:{line}: byte 0x{body[error.start]:02x} is not valid {encoding.upper()}",
            "save the file as UTF-8",
        ) from None


def encode(text: str, like: bytes | None) -> bytes:
    """`text` with the encoding and byte order mark of `like`, or as plain UTF-8."""
    mark, encoding = _detect(like or b"")
    try:
        return mark + text.encode(encoding)
    except UnicodeEncodeError as error:
        near = text[max(error.start - 20, 0) : error.end]
        raise WarmstartError(
            f"the text to write is not valid Unicode, at {near!a}", "pass it as UTF-8"
        ) from None


def _detect(data: bytes) -> tuple[bytes, str]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return mark, encoding
    # Without a mark, UTF-16 shows in the NUL that goes with each ASCII character.
    even, odd = data[0:512:2], data[1:512:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) * 2 > len(high) and 0 not in low:
            return b"", encoding
    return b"", "utf-8"
