"""Kimi CLI, which came before Kimi Code: a `wire.jsonl` of what its screen was told."""

from collections.abc import Iterable, Iterator

from warmstart.transcripts.json_values import (
    JsonObject,
    at,
    count,
    message_text,
    parse_json,
    passages,
    string,
)
from warmstart.transcripts.recorder import Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import action_of
from warmstart.transcripts.usage import context

KINDS = ("TurnBegin", "StepBegin", "ToolCall", "StatusUpdate")


def recognises(record: JsonObject) -> bool:
    """Whether only Kimi CLI writes such a record."""
    return at(record, "message", "type") in KINDS


def read(records: Iterable[JsonObject]) -> Session:
    """The session of one wire file. Its summaries are kept in another file, and are not read."""
    log = Recorder("kimi")
    for record, arguments in _with_arguments(records):
        log.clock.set(record.get("timestamp"))
        kind, payload = at(record, "message", "type"), at(record, "message", "payload")
        if kind == "TurnBegin":
            log.prompt(passages(payload, "user_input"))
        elif kind == "ContentPart":
            log.reply(string(payload, "text"))
        elif kind == "StatusUpdate":
            log.paid(
                context(count(payload, "context_tokens"), count(payload, "max_context_tokens"))
            )
        elif kind == "CompactionEnd":
            log.compacted()
        elif kind == "ToolCall":
            log.call(
                string(payload, "id"), action_of(string(payload, "function", "name"), arguments)
            )
        elif kind == "ToolResult":
            result = at(payload, "return_value")
            output = message_text(result, "output") or string(result, "message")
            log.result(string(payload, "tool_call_id"), at(result, "is_error") is True, output)
    return log.finish()


def _with_arguments(records: Iterable[JsonObject]) -> Iterator[tuple[JsonObject, JsonObject]]:
    """A call's arguments may go on in the records after it."""
    held: JsonObject = {}
    pieces: list[str] = []
    for record in records:
        payload = at(record, "message", "payload")
        if at(record, "message", "type") == "ToolCallPart":
            pieces.append(string(payload, "arguments_part"))
        else:
            yield held, parse_json("".join(pieces))
            held, pieces = record, [string(payload, "function", "arguments")]
    yield held, parse_json("".join(pieces))
