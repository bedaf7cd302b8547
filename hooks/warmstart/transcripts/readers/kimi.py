"""Kimi Code: the `wire.jsonl` of one agent."""

from collections.abc import Iterable

from warmstart.transcripts.json_values import (
    JsonObject,
    at,
    count,
    message_text,
    passages,
    string,
    total,
)
from warmstart.transcripts.recorder import Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import action_of
from warmstart.transcripts.usage import context

KINDS = (
    "config.update", "turn.prompt", "usage.record", "context.append_message",
    "context.append_loop_event", "context.apply_compaction",
)  # fmt: skip


def recognises(record: JsonObject) -> bool:
    """Whether only Kimi Code writes such a record."""
    return record.get("type") in KINDS


def read(records: Iterable[JsonObject]) -> Session:
    """The session of one wire file."""
    log = Recorder("kimi")
    for record in filter(recognises, records):
        log.clock.set(record.get("time"))
        log.enter(string(record, "cwd"))
        if record["type"] == "context.append_loop_event":
            _event(log, record.get("event"))
        elif record["type"] == "context.append_message":
            _message(log, record.get("message"))
        elif record["type"] == "context.apply_compaction":
            log.compacted(message_text(record, "summary"))
            log.measured(context(count(record, "tokensAfter")))
        elif record.get("usageScope") == "turn":
            usage = record.get("usage")
            log.paid(context(total(usage, "inputOther", "inputCacheRead", "inputCacheCreation")))
    return log.finish()


def _message(log: Recorder, message: object) -> None:
    if at(message, "role") == "assistant":
        log.reply(message_text(message, "content"))
    elif at(message, "role") == "user" and at(message, "origin", "kind") in (None, "user"):
        log.prompt(passages(message, "content"))


def _event(log: Recorder, event: object) -> None:
    kind, name = at(event, "type"), string(event, "toolCallId")
    if kind == "content.part":
        log.reply(message_text(event, "part"))
    elif kind == "tool.call":
        log.call(name, action_of(string(event, "name"), at(event, "args")))
    elif kind == "tool.result":
        failed = at(event, "result", "isError") is True
        log.result(name, failed, message_text(event, "result", "output"))
