"""Read the current context size from the end of an agent's transcript.

The after-tool hook runs this on every tool call. Its cost must not grow with the file, and it must
import little: not even `typing`.
"""

import io
import os
from collections import namedtuple
from collections.abc import Iterator

from warmstart.transcripts.json_values import (
    JsonObject,
    count_at,
    parse_object,
    string_at,
    sum_counts,
    value_at,
)

BLOCK_BYTES = 1 << 16
MAX_LINE_BYTES = 1 << 20  # of a longer line, only the start is read
TAIL_BYTES = 1 << 24  # enough for a few screenshots; else the next call retries
MAX_LINES = 2000

# Only a line that contains one of these is parsed.
USAGE_MARKERS = (b'"usage', b'"token_count"', b'"tokens"', b'"compact', b'"chat_comp', b'{"$')
# These two hold a whole history, so they can be too long to parse.
RESET_MARKERS = (b'"type":"compacted"', b'{"$set":{"messages":')
INDENTED_TOKENS = b'\n      "tokens": '


class ContextUsage(namedtuple("ContextUsage", ("tokens", "window", "model"), defaults=("",))):
    """Hold the size of one request, and the model's window and name if they are recorded."""

    __slots__ = ()
    tokens: int
    window: int | None
    model: str


def latest_usage(path: str | os.PathLike[str]) -> ContextUsage | None:
    """Return the size of the last request in a transcript.

    Return None if there is no such file, no request yet, or none since a compaction.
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


def usage_or_none(tokens: int, window: int = 0, model: str = "") -> ContextUsage | None:
    """Return the usage, or None for zero tokens: that request never reached a model."""
    return ContextUsage(tokens, window or None, model) if tokens else None


def claude_usage(record: JsonObject) -> ContextUsage | None:
    """Return the usage in a Claude Code record, whose `input_tokens` excludes cached tokens."""
    if record.get("type") != "assistant" or record.get("isSidechain"):
        return None
    if (model := string_at(record, "message", "model")) == "<synthetic>":
        return None
    usage = value_at(record, "message", "usage")
    return usage_or_none(
        sum_counts(usage, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"),
        model=model,
    )


def codex_usage(record: JsonObject) -> ContextUsage | None:
    """Return the usage in a Codex record. Its `total_token_usage` is only a running sum."""
    if value_at(record, "payload", "type") != "token_count":
        return None
    info = value_at(record, "payload", "info")
    tokens = count_at(info, "last_token_usage", "total_tokens")
    return usage_or_none(tokens, count_at(info, "model_context_window"))


def gemini_usage(record: JsonObject) -> ContextUsage | None:
    """Return the usage in a Gemini CLI record, whose `input` includes cached tokens."""
    return (
        usage_or_none(count_at(record, "tokens", "input"), model=string_at(record, "model"))
        if record.get("type") == "gemini"
        else None
    )


def qwen_usage(record: JsonObject) -> ContextUsage | None:
    """Return the usage in a Qwen Code record."""
    if record.get("type") != "assistant" or record.get("isSidechain"):
        return None
    tokens = count_at(record, "usageMetadata", "promptTokenCount")
    return usage_or_none(tokens, count_at(record, "contextWindowSize"), string_at(record, "model"))


def resets_context(record: JsonObject) -> bool:
    """Return whether the record is a compaction or a rewind, which outdates earlier figures."""
    return not record.get("isSidechain") and (
        record.get("subtype") == "compact_boundary"  # Claude Code
        or record.get("type") == "compacted"  # Codex
        or value_at(record, "$set", "messages") is not None  # Gemini CLI
        or bool(value_at(record, "$patch", "removeIds"))
        or "$rewindTo" in record
        or record.get("subtype") == "chat_compression"  # Qwen Code
    )


def _from_lines(file: io.BufferedReader) -> ContextUsage | None:
    """Return the last usage in a JSON Lines transcript."""
    newer = 0  # Codex records a request before its tools run, but the window only after them
    for _, (start, end) in zip(range(MAX_LINES), _lines_backwards(file), strict=False):
        file.seek(start)
        if end - start > MAX_LINE_BYTES:
            prefix = file.read(200)
            if any(marker in prefix for marker in RESET_MARKERS):
                return None
            continue
        line = file.read(end - start)
        record = parse_object(line) if any(marker in line for marker in USAGE_MARKERS) else {}
        if resets_context(record):
            return None
        if record.get("type") == "token_usage_record":
            newer = newer or count_at(record, "payload", "usage", "total_tokens")
        for read in (claude_usage, codex_usage, gemini_usage, qwen_usage):
            if usage := read(record):
                return usage._replace(tokens=newer or usage.tokens)
    return None


def _lines_backwards(file: io.BufferedReader) -> Iterator[tuple[int, int]]:
    """Yield the start and end offsets of the lines near the end of the file, last first."""
    size = end = position = file.seek(0, os.SEEK_END)
    while position > max(size - TAIL_BYTES, 0):
        length = min(BLOCK_BYTES, position)
        position = file.seek(position - length)
        block = file.read(length)
        while (length := block.rfind(b"\n", 0, length)) >= 0:
            yield position + length + 1, end
            end = position + length
    if position == 0:
        yield 0, end


def _from_document(file: io.BufferedReader) -> ContextUsage | None:
    """Return the last usage in the one indented object that older Gemini CLI writes.

    Only a message has a `tokens` key at this indentation.
    """
    file.seek(max(file.seek(0, os.SEEK_END) - MAX_LINE_BYTES, 0))
    for rest in reversed(file.read().split(INDENTED_TOKENS)[1:]):
        tokens = parse_object(rest[: rest.find(b"}") + 1])
        if usage := gemini_usage({"type": "gemini", "tokens": tokens}):
            return usage
    return None
