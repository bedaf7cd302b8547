"""Read Cursor's transcripts: messages and tool calls, without times, results or usage."""

from collections.abc import Iterable

from warmstart.transcripts.json_values import JsonObject, list_at, message_text, string_at, value_at
from warmstart.transcripts.recorder import Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import tool_action


def recognises(record: JsonObject) -> bool:
    """Return whether this is a record that only Cursor writes."""
    return record.get("role") in ("user", "assistant") and bool(
        list_at(record, "message", "content")
    )


def read(records: Iterable[JsonObject]) -> Session:
    """Return the session in one file."""
    recorder = Recorder("cursor")
    for record in filter(recognises, records):
        recorder.start_record(record)
        text = message_text(record, "message", "content")
        if record["role"] == "user":
            recorder.add_prompt([text.rpartition("<user_query>")[2].partition("</user_query>")[0]])
        else:
            recorder.add_reply(text)
        for block in list_at(record, "message", "content"):
            if value_at(block, "type") == "tool_use":
                recorder.add_call(
                    "", tool_action(string_at(block, "name"), value_at(block, "input"))
                )
    return recorder.finish()
