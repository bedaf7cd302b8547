"""The latest size of the context, from the end of a transcript only.

This runs after every tool call: its cost must not grow with the file, nor its imports.
"""

import io
import os
from collections.abc import Iterator

from warmstart.transcripts.usage import (
    ContextUse,
    claude_usage,
    codex_usage,
    gemini_usage,
    resets_context,
)
from warmstart.transcripts.values import parse

__all__ = ["ContextUse", "context_use"]

BLOCK = 1 << 16
LONGEST_LINE = 1 << 20  # of a longer line, only the opening is looked at
REACH = 1 << 24  # past a few screenshots; beyond it, the next tool call will tell
MOST_LINES = 2000

WORTH_PARSING = (b'"usage"', b'"token_count"', b'"tokens"', b'"compact', b'{"$')
# These two hold a whole history, so they can be too long to parse.
LONG_RESETS = (b'"type":"compacted"', b'{"$set":{"messages":')
INDENTED_TOKENS = b'\n      "tokens": '


def context_use(path: str | os.PathLike[str]) -> ContextUse | None:
    """The last request's size in a Claude Code, Codex or Gemini CLI transcript.

    None if it is not known: no such file, no request yet, or none since a compaction.
    """
    if not os.path.isfile(path):  # opening a pipe would wait for ever
        return None
    try:
        with open(path, "rb") as file:
            if os.fspath(path).endswith(".json"):
                return _from_document(file) or _from_lines(file)
            return _from_lines(file)
    except OSError:
        return None


def _from_lines(file: io.BufferedReader) -> ContextUse | None:
    for _, (start, end) in zip(range(MOST_LINES), _lines_backwards(file), strict=False):
        file.seek(start)
        if end - start > LONGEST_LINE:
            opening = file.read(200)
            if any(mark in opening for mark in LONG_RESETS):
                return None
            continue
        line = file.read(end - start)
        record = parse(line) if any(mark in line for mark in WORTH_PARSING) else {}
        if resets_context(record):
            return None
        if use := claude_usage(record) or codex_usage(record) or gemini_usage(record):
            return use
    return None


def _lines_backwards(file: io.BufferedReader) -> Iterator[tuple[int, int]]:
    """Where each line within reach starts and ends, last line first."""
    size = end = position = file.seek(0, os.SEEK_END)
    while position > max(size - REACH, 0):
        length = min(BLOCK, position)
        position = file.seek(position - length)
        block = file.read(length)
        while (length := block.rfind(b"\n", 0, length)) >= 0:
            yield position + length + 1, end
            end = position + length
    if position == 0:
        yield 0, end


def _from_document(file: io.BufferedReader) -> ContextUse | None:
    """Older Gemini CLI keeps one indented object, where only a message has `tokens` this deep."""
    file.seek(max(file.seek(0, os.SEEK_END) - LONGEST_LINE, 0))
    for rest in reversed(file.read().split(INDENTED_TOKENS)[1:]):
        tokens = parse(rest[: rest.find(b"}") + 1])
        if use := gemini_usage({"type": "gemini", "tokens": tokens}):
            return use
    return None
