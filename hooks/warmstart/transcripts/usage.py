"""How full the context is, by one record of Claude Code, Codex or Gemini CLI.

The after-tool hook loads this on every tool call, so it does not import `typing`.
"""

from collections import namedtuple

from warmstart.transcripts.values import Record, at, count, total


class ContextUse(namedtuple("ContextUse", ("tokens", "window"))):
    """The size of one request, and of the model's window where the transcript records it."""

    __slots__ = ()
    tokens: int
    window: int | None


def context(tokens: int, window: int = 0) -> ContextUse | None:
    """None for zero tokens, which agents record for requests that never reached a model."""
    return ContextUse(tokens, window or None) if tokens else None


def claude_usage(record: Record) -> ContextUse | None:
    """Cached tokens are counted apart from `input_tokens`."""
    if record.get("type") != "assistant" or record.get("isSidechain"):
        return None
    if at(record, "message", "model") == "<synthetic>":
        return None
    usage = at(record, "message", "usage")
    return context(
        total(usage, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    )


def codex_usage(record: Record) -> ContextUse | None:
    """`total_token_usage`, beside it, is a sum over the session and no measure of context."""
    if at(record, "payload", "type") != "token_count":
        return None
    info = at(record, "payload", "info")
    tokens = count(info, "last_token_usage", "total_tokens")
    return context(tokens, count(info, "model_context_window"))


def gemini_usage(record: Record) -> ContextUse | None:
    """Cached tokens are counted inside `input`."""
    return context(count(record, "tokens", "input")) if record.get("type") == "gemini" else None


def resets_context(record: Record) -> bool:
    """Whether a compaction or a rewind here makes every earlier figure stale."""
    return not record.get("isSidechain") and (
        record.get("subtype") == "compact_boundary"  # Claude Code
        or record.get("type") == "compacted"  # Codex
        or at(record, "$set", "messages") is not None  # Gemini CLI
        or "$rewindTo" in record
    )
