"""Qwen Code: Gemini's message parts, in a tree of records like Claude Code's."""

from collections.abc import Iterable

from warmstart.transcripts.json_values import (
    JsonObject,
    array,
    at,
    count,
    message_text,
    passages,
    string,
)
from warmstart.transcripts.readers.gemini import outcome
from warmstart.transcripts.recorder import Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import action_of
from warmstart.transcripts.usage import context


def recognises(record: JsonObject) -> bool:
    """Whether only Qwen Code writes such a record."""
    has_parts = isinstance(at(record, "message", "parts"), list)
    return has_parts and record.get("type") in ("user", "assistant", "tool_result")


def read(records: Iterable[JsonObject]) -> Session:
    """The session of one chat file."""
    log = Recorder("qwen")
    for record in records:
        is_artifact = string(record, "subtype").startswith("session_artifact")
        if not record.get("isSidechain") and not is_artifact:
            _note(log, record)
    return log.finish()


def _note(log: Recorder, record: JsonObject) -> None:
    log.enter(string(record, "cwd"))
    log.clock.set(record.get("timestamp"))
    log.dialogue.follow(string(record, "uuid"), string(record, "parentUuid"))
    kind, subtype = record.get("type"), record.get("subtype")
    if subtype == "chat_compression":
        history = array(record, "systemPayload", "compressedHistory")
        log.compacted(message_text(history[0], "parts") if history else "")
    elif kind == "user" and subtype in (None, "mid_turn_user_message"):
        log.prompt(passages(record, "message", "parts"))
    elif kind == "assistant":
        _assistant(log, record)
    elif kind == "tool_result":
        _result(log, record)


def _assistant(log: Recorder, record: JsonObject) -> None:
    tokens = count(record, "usageMetadata", "promptTokenCount")
    log.request(context(tokens, count(record, "contextWindowSize")))
    log.reply(message_text(record, "message", "parts"))
    for part in array(record, "message", "parts"):
        if call := at(part, "functionCall"):
            log.call(string(call, "id"), action_of(string(call, "name"), at(call, "args")))


def _result(log: Recorder, record: JsonObject) -> None:
    status = string(record, "toolCallResult", "status")
    parts = array(record, "message", "parts")
    answer = at(parts[0], "functionResponse") if parts else None
    name = string(record, "toolCallResult", "callId") or string(answer, "id")
    if status == "cancelled":
        log.withdraw(name)
    log.result(name, *outcome(string(answer, "name"), status, parts))
