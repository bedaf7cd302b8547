"""Context size from the end of a transcript (after-tool path)."""

import io
import os
from collections import namedtuple
from collections.abc import Iterator

from warmstart.transcripts.json_values import JsonObject, at, count, parse_json, total

# How full the context is, by one record of Claude Code, Codex or Gemini CLI.
#
# The after-tool hook loads this on every tool call, so it does not import `typing`.


class ContextUse(namedtuple("ContextUse", ("tokens", "window"))):
    """The size of one request, and of the model's window where the transcript records it."""

    __slots__ = ()
    tokens: int
    window: int | None


def context(tokens: int, window: int = 0) -> ContextUse | None:
    """None for zero tokens, which agents record for requests that never reached a model."""
    return ContextUse(tokens, window or None) if tokens else None


def claude_usage(record: JsonObject) -> ContextUse | None:
    """Cached tokens are counted apart from `input_tokens`."""
    if record.get("type") != "assistant" or record.get("isSidechain"):
        return None
    if at(record, "message", "model") == "<synthetic>":
        return None
    usage = at(record, "message", "usage")
    return context(
        total(usage, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    )


def codex_usage(record: JsonObject) -> ContextUse | None:
    """`total_token_usage`, beside it, is a sum over the session and no measure of context."""
    if at(record, "payload", "type") != "token_count":
        return None
    info = at(record, "payload", "info")
    tokens = count(info, "last_token_usage", "total_tokens")
    return context(tokens, count(info, "model_context_window"))


def gemini_usage(record: JsonObject) -> ContextUse | None:
    """Cached tokens are counted inside `input`."""
    return context(count(record, "tokens", "input")) if record.get("type") == "gemini" else None


def resets_context(record: JsonObject) -> bool:
    """Whether a compaction or a rewind here makes every earlier figure stale."""
    return not record.get("isSidechain") and (
        record.get("subtype") == "compact_boundary"  # Claude Code
        or record.get("type") == "compacted"  # Codex
        or at(record, "$set", "messages") is not None  # Gemini CLI
        or "$rewindTo" in record
    )


# The latest size of the context, from the end of a transcript only.
#
# This runs after every tool call: its cost must not grow with the file, nor its imports.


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
        record = parse_json(line) if any(mark in line for mark in WORTH_PARSING) else {}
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
        tokens = parse_json(rest[: rest.find(b"}") + 1])
        if use := gemini_usage({"type": "gemini", "tokens": tokens}):
            return use
    return None
