"""Read Kimi Code's transcripts: the `wire.jsonl` of one agent."""

from collections.abc import Iterable

from warmstart.transcripts.json_values import (
    JsonObject,
    count_at,
    message_text,
    string_at,
    sum_counts,
    text_parts,
    value_at,
)
from warmstart.transcripts.recorder import Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import tool_action
from warmstart.transcripts.usage import usage_or_none

RECORD_TYPES = (
    "config.update", "turn.prompt", "usage.record", "context.append_message",
    "context.append_loop_event", "context.apply_compaction", "context.undo",
)  # fmt: skip


def recognises(record: JsonObject) -> bool:
    """Return whether this is a record that only Kimi Code writes."""
    return record.get("type") in RECORD_TYPES


def read(records: Iterable[JsonObject]) -> Session:
    """Return the session in one wire file."""
    recorder, has_called = Recorder("kimi"), False
    for record in filter(recognises, records):
        recorder.start_record(record, "time")
        recorder.set_folder(string_at(record, "cwd"))
        if record["type"] == "context.append_loop_event":
            _add_event(recorder, record.get("event"))
            kind = value_at(record, "event", "type")
            has_called = kind == "tool.call" or (has_called and kind != "step.begin")
        elif record["type"] == "context.append_message":
            _add_message(recorder, record.get("message"))
        elif record["type"] == "context.apply_compaction":
            recorder.add_compaction(message_text(record, "summary"))
            recorder.set_usage(usage_or_none(count_at(record, "tokensAfter")))
        elif record["type"] == "context.undo":
            recorder.dialogue.undo(count_at(record, "count"))
        elif record.get("usageScope") == "turn":
            # A step's usage comes before its calls in version 2, and after them in version 1.
            counts = ("inputOther", "inputCacheRead", "inputCacheCreation")
            add_usage = recorder.end_request if has_called else recorder.start_request
            add_usage(usage_or_none(sum_counts(record.get("usage"), *counts)))
    return recorder.finish()


def _add_message(recorder: Recorder, message: object) -> None:
    role, origin = value_at(message, "role"), value_at(message, "origin")
    if role == "assistant":
        recorder.add_reply(message_text(message, "content"))
    elif role == "user" and value_at(origin, "kind") in (None, "user"):
        recorder.dialogue.start_turn()
        recorder.add_prompt(text_parts(message, "content"))
    elif role == "user" and value_at(origin, "trigger") == "user-slash":  # a skill's own text
        recorder.dialogue.start_turn()


def _add_event(recorder: Recorder, event: object) -> None:
    kind, call_id = value_at(event, "type"), string_at(event, "toolCallId")
    if kind == "content.part":
        recorder.add_reply(message_text(event, "part"))
    elif kind == "tool.call":
        recorder.add_call(call_id, tool_action(string_at(event, "name"), value_at(event, "args")))
    elif kind == "tool.result":
        failed = value_at(event, "result", "isError") is True
        recorder.add_result(call_id, failed, message_text(event, "result", "output"))
