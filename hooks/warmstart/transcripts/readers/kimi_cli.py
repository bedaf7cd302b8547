"""Read the `wire.jsonl` of Kimi CLI, Kimi Code's predecessor: the events sent to its UI."""

from collections.abc import Iterable, Iterator

from warmstart.transcripts.json_values import (
    JsonObject,
    count_at,
    message_text,
    parse_object,
    string_at,
    text_parts,
    value_at,
)
from warmstart.transcripts.recorder import Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import tool_action
from warmstart.transcripts.usage import usage_or_none

MESSAGE_TYPES = ("TurnBegin", "StepBegin", "ToolCall", "StatusUpdate")


def recognises(record: JsonObject) -> bool:
    """Return whether this is a record that only Kimi CLI writes."""
    return value_at(record, "message", "type") in MESSAGE_TYPES


def read(records: Iterable[JsonObject]) -> Session:
    """Return the session in one wire file. Its summaries are in another file, and are not read."""
    recorder = Recorder("kimi")
    for record, arguments in _with_arguments(records):
        recorder.start_record(record)
        kind, payload = value_at(record, "message", "type"), value_at(record, "message", "payload")
        if kind == "TurnBegin":
            recorder.add_prompt(text_parts(payload, "user_input"))
        elif kind == "ContentPart":
            recorder.add_reply(string_at(payload, "text"))
        elif kind == "StatusUpdate":
            recorder.end_request(
                usage_or_none(
                    count_at(payload, "context_tokens"), count_at(payload, "max_context_tokens")
                )
            )
        elif kind == "CompactionEnd":
            recorder.add_compaction()
        elif kind == "ToolCall":
            recorder.add_call(
                string_at(payload, "id"),
                tool_action(string_at(payload, "function", "name"), arguments),
            )
        elif kind == "ToolResult":
            result = value_at(payload, "return_value")
            output = message_text(result, "output") or string_at(result, "message")
            recorder.add_result(
                string_at(payload, "tool_call_id"), value_at(result, "is_error") is True, output
            )
    return recorder.finish()


def _with_arguments(records: Iterable[JsonObject]) -> Iterator[tuple[JsonObject, JsonObject]]:
    """Yield each record with its tool call's arguments, which may continue in later records."""
    previous: JsonObject = {}
    fragments: list[str] = []
    for record in records:
        payload = value_at(record, "message", "payload")
        if value_at(record, "message", "type") == "ToolCallPart":
            fragments.append(string_at(payload, "arguments_part"))
        else:
            yield previous, parse_object("".join(fragments))
            previous, fragments = record, [string_at(payload, "function", "arguments")]
    yield previous, parse_object("".join(fragments))
