"""Read Qwen Code's transcripts: Gemini's message parts, in a tree of records like Claude Code's."""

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
from warmstart.transcripts.readers.gemini import tool_outcome, without_attached_files
from warmstart.transcripts.recorder import Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import tool_action
from warmstart.transcripts.usage import usage_or_none


def recognises(record: JsonObject) -> bool:
    """Return whether this is a record that only Qwen Code writes."""
    has_parts = isinstance(value_at(record, "message", "parts"), list)
    return has_parts and record.get("type") in ("user", "assistant", "tool_result")


def read(records: Iterable[JsonObject]) -> Session:
    """Return the session in one chat file."""
    recorder = Recorder("qwen")
    for record in records:
        is_artifact = string_at(record, "subtype").startswith("session_artifact")
        if not record.get("isSidechain") and not is_artifact:
            _add_record(recorder, record)
    return recorder.finish()


def _add_record(recorder: Recorder, record: JsonObject) -> None:
    recorder.set_folder(string_at(record, "cwd"))
    recorder.start_record(record)
    recorder.dialogue.follow(string_at(record, "uuid"), record.get("parentUuid", ""))
    kind, subtype = record.get("type"), record.get("subtype")
    if subtype == "chat_compression":
        history = list_at(record, "systemPayload", "compressedHistory")
        recorder.add_compaction(message_text(history[0], "parts") if history else "")
    elif kind == "user" and subtype in (None, "mid_turn_user_message"):
        shown = text_parts(record, "systemPayload", "displayText")
        texts = without_attached_files(shown or text_parts(record, "message", "parts"))
        recorder.add_prompt(texts, string_at(record, "uuid"))
    elif kind == "assistant":
        _add_assistant_message(recorder, record)
    elif kind == "tool_result":
        _add_tool_result(recorder, record)


def _add_assistant_message(recorder: Recorder, record: JsonObject) -> None:
    tokens = count_at(record, "usageMetadata", "promptTokenCount")
    recorder.start_request(usage_or_none(tokens, count_at(record, "contextWindowSize")))
    recorder.add_reply(message_text(record, "message", "parts"))
    for part in list_at(record, "message", "parts"):
        if call := value_at(part, "functionCall"):
            recorder.add_call(
                string_at(call, "id"), tool_action(string_at(call, "name"), value_at(call, "args"))
            )


def _add_tool_result(recorder: Recorder, record: JsonObject) -> None:
    status = string_at(record, "toolCallResult", "status")
    parts = list_at(record, "message", "parts")
    response = value_at(parts[0], "functionResponse") if parts else None
    call_id = string_at(record, "toolCallResult", "callId") or string_at(response, "id")
    if status == "cancelled":
        recorder.discard_call(call_id)
    recorder.add_result(call_id, *tool_outcome(string_at(response, "name"), status, parts))
