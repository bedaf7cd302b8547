"""Pi: a header, then a tree of entries. The first version's entries have no ids."""

from collections.abc import Iterable

from warmstart.transcripts.json_values import (
    JsonObject,
    array,
    at,
    count,
    first_string,
    message_text,
    passages,
    string,
    strings,
    total,
)
from warmstart.transcripts.recorder import Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import action_of
from warmstart.transcripts.usage import context


def recognises(record: JsonObject) -> bool:
    """Whether only Pi writes such a record."""
    return record.get("type") == "session" and "cwd" in record


def read(records: Iterable[JsonObject]) -> Session:
    """The session of one file."""
    log = Recorder("pi")
    for record in records:
        log.clock.set(record.get("timestamp"))
        log.dialogue.follow(string(record, "id"), string(record, "parentId"))
        if recognises(record):
            log.enter(string(record, "cwd"))
            log.inherited = bool(first_string(record, "parentSession", "branchedFrom"))
        elif record.get("type") == "compaction":
            log.compacted(string(record, "summary"))
            details = record.get("details")
            log.carry(strings(details, "readFiles"), strings(details, "modifiedFiles"))
        elif record.get("type") == "message":
            _message(log, record.get("message"))
    return log.finish()


def _message(log: Recorder, message: object) -> None:
    role = at(message, "role")
    if role == "user":
        log.prompt(passages(message, "content"))
    elif role == "toolResult":
        failed = at(message, "isError") is True
        log.result(string(message, "toolCallId"), failed, message_text(message, "content"))
    elif role == "assistant" and at(message, "stopReason") not in ("aborted", "error"):
        usage = at(message, "usage")
        added = total(usage, "input", "output", "cacheRead", "cacheWrite")
        log.request(context(count(usage, "totalTokens") or added))
        log.reply(message_text(message, "content"))
        for block in array(message, "content"):
            if at(block, "type") == "toolCall":
                log.call(
                    string(block, "id"), action_of(string(block, "name"), at(block, "arguments"))
                )
