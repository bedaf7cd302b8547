"""Convert files between bytes and text, and work with offsets in that text.

Only LF, CRLF and CR end a line, as in Markdown and in editors.
"""

import codecs
import json
import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from warmstart.errors import WarmstartError

MAX_BYTES = 2 * 1024 * 1024


class Span(NamedTuple):
    """Hold the offsets of something found in a text. `kind` completes "this line holds …"."""

    kind: str
    start: int
    end: int


def read_text_file(path: str | os.PathLike[str]) -> str:
    """Read and decode a file that the user named."""
    try:
        with open(path, "rb") as file:
            return decode_file(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise WarmstartError(f"cannot read {path}: {error.strerror}", "check the path") from None


def decode_file(data: bytes, name: str) -> str:
    """Decode the file `name` as UTF-8, UTF-16 or UTF-32, dropping any byte order mark."""
    if len(data) > MAX_BYTES:
        raise WarmstartError(
            f"{name} is larger than the limit of 2 MB",
            "delete its old entries, which git remembers, or move them to another file",
        )
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        _refuse_binary(error.object.decode(error.encoding, "replace"), name)
        line = error.object[: error.start].decode(error.encoding, "replace").count("\n") + 1
        byte = error.object[error.start]
        raise WarmstartError(
            f"{name}:{line}: byte 0x{byte:02x} is not valid {error.encoding.upper()}",
            "save the file as UTF-8",
        ) from None
    _refuse_binary(text, name)
    return text


def _refuse_binary(text: str, name: str) -> None:
    if "\0" in text:
        raise WarmstartError(
            f"{name} is a binary file: it holds NUL bytes", "save it as UTF-8 text"
        ) from None


def encode_like(text: str, like: bytes | None) -> bytes:
    """Encode `text` with the encoding and byte order mark of `like`, or else as plain UTF-8."""
    like = like or b""
    encoding: str = json.detect_encoding(like)
    if encoding in ("utf-16", "utf-32"):  # these codecs would write in the machine's byte order
        encoding += "-le" if like.startswith(codecs.BOM_LE) else "-be"
        text = f"\ufeff{text}"
    try:
        return text.encode(encoding)
    except UnicodeEncodeError as error:
        context = error.object[max(error.start - 20, 0) : error.end]
        raise WarmstartError(
            f"the text to write is not valid Unicode, at {context!a}", "pass it as UTF-8"
        ) from None


def split_lines(text: str) -> list[str]:
    """Split `text` into lines, without their endings."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def lines_with_endings(text: str) -> list[str]:
    """Split `text` into lines, keeping the endings. As in Markdown, those are LF, CRLF and CR."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def newline_of(text: str) -> str:
    """Return the line ending that `text` uses."""
    return "\r\n" if "\r\n" in text else "\n"


def line_and_column_numbers(text: str, offsets: Iterable[int]) -> list[tuple[int, int]]:
    """Return the line and the column of each offset, counted from 1."""
    starts = [0, *(ending.end() for ending in re.finditer(r"\r\n?|\n", text))]
    located = ((bisect_right(starts, offset), offset) for offset in offsets)
    return [(line, offset - starts[line - 1] + 1) for line, offset in located]


def first_on_each_line(text: str, offsets: list[int]) -> Iterator[tuple[int, int, int]]:
    """Yield the index, line and column of the first of the ascending `offsets` on each line."""
    if not offsets:
        return
    previous_line = 0
    for index, (line, column) in enumerate(line_and_column_numbers(text, offsets)):
        if line > previous_line:
            previous_line = line
            yield index, line, column


def replace_spans(text: str, spans: Iterable[Span], replacement: str) -> str:
    """Replace each span of `text`. The spans are in order, and may overlap."""
    kept, position = [], 0
    for span in spans:
        kept.append(text[position : span.start])
        position = max(position, span.end)
    return replacement.join([*kept, text[position:]])
