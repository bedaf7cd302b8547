"""Read Grok Build's `updates.jsonl`: the Agent Client Protocol updates that it sent to its UI."""

from collections.abc import Iterable

from warmstart.transcripts.json_values import (
    JsonObject,
    count_at,
    list_at,
    message_text,
    string_at,
    text_parts,
    value_at,
)
from warmstart.transcripts.recorder import Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import tool_action
from warmstart.transcripts.usage import usage_or_none


def recognises(record: JsonObject) -> bool:
    """Return whether this is a record that only Grok Build writes."""
    return bool(string_at(record, "params", "update", "sessionUpdate"))


def read(records: Iterable[JsonObject]) -> Session:
    """Return the session in one file. Its folder and summaries are in other files."""
    recorder, reply = Recorder("grok"), ""
    for record in filter(recognises, records):
        update = value_at(record, "params", "update")
        kind = string_at(update, "sessionUpdate")
        recorder.clock.advance(record.get("timestamp"))
        recorder.start_request(usage_or_none(count_at(record, "params", "_meta", "totalTokens")))
        reply = reply + message_text(update, "content") if kind == "agent_message_chunk" else ""
        recorder.add_reply(reply)
        _add_update(recorder, kind, update)
    return recorder.finish()


def _add_update(recorder: Recorder, kind: str, update: object) -> None:
    call_id, status = string_at(update, "toolCallId"), value_at(update, "status")
    if kind == "user_message_chunk":
        if isinstance(index := value_at(update, "_meta", "promptIndex"), int):
            recorder.dialogue.mark(str(index))
        if not any(value_at(update, "_meta", flag) for flag in ("hideFromScrollback", "hostTurn")):
            recorder.add_prompt(text_parts(update, "content"))
    elif kind == "rewind_marker":
        recorder.dialogue.rewind(str(count_at(update, "target_prompt_index")))
    elif kind == "auto_compact_completed":
        recorder.add_compaction()
    elif kind == "plan":  # the whole list; the to-do tool's own call may hold only a change
        recorder.add_effect(tool_action("todo_write", {"todos": list_at(update, "entries")}))
    elif kind == "tool_call":
        action = tool_action(string_at(update, "title"), value_at(update, "rawInput"))
        recorder.add_call(call_id, action._replace(tasks=None))
    elif kind == "tool_call_update" and status in ("completed", "failed"):
        failed = status == "failed" or bool(value_at(update, "rawOutput", "exit_code"))
        output = "\n".join(message_text(part, "content") for part in list_at(update, "content"))
        recorder.add_result(call_id, failed, output)
