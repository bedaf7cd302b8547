"""Read Pi's transcripts: a header, then a tree of entries. Version 1 gives entries no ids."""

import re
from collections.abc import Iterable

from warmstart.transcripts.json_values import (
    JsonObject,
    count_at,
    first_string,
    list_at,
    message_text,
    string_at,
    strings_at,
    sum_counts,
    text_parts,
    value_at,
)
from warmstart.transcripts.recorder import Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import tool_action
from warmstart.transcripts.usage import usage_or_none

# What `pi @file` puts before the request.
ATTACHED_FILES = re.compile(r'\A(?:<file name="[^"\n]*+">.*?</file>(?:\n|\Z))++', re.DOTALL)


def recognises(record: JsonObject) -> bool:
    """Return whether this is a record that only Pi writes."""
    return record.get("type") == "session" and "cwd" in record


def read(records: Iterable[JsonObject]) -> Session:
    """Return the session in one file."""
    recorder = Recorder("pi")
    for record in records:
        recorder.start_record(record)
        recorder.dialogue.follow(string_at(record, "id"), record.get("parentId", ""))
        if recognises(record):
            recorder.set_folder(string_at(record, "cwd"))
            recorder.inherited = bool(first_string(record, "parentSession", "branchedFrom"))
        elif record.get("type") == "compaction":
            recorder.add_compaction(string_at(record, "summary"))
            details = record.get("details")
            recorder.add_files(
                strings_at(details, "readFiles"), strings_at(details, "modifiedFiles")
            )
        elif record.get("type") == "message":
            _add_message(recorder, record.get("message"))
    return recorder.finish()


def _add_message(recorder: Recorder, message: object) -> None:
    role = value_at(message, "role")
    if role == "user":
        recorder.add_prompt(
            [ATTACHED_FILES.sub("", text) for text in text_parts(message, "content")]
        )
    elif role == "toolResult":
        failed = value_at(message, "isError") is True
        recorder.add_result(
            string_at(message, "toolCallId"), failed, message_text(message, "content")
        )
    elif role == "assistant" and value_at(message, "stopReason") not in ("aborted", "error"):
        usage = value_at(message, "usage")
        summed = sum_counts(usage, "input", "output", "cacheRead", "cacheWrite")
        recorder.start_request(usage_or_none(count_at(usage, "totalTokens") or summed))
        recorder.add_reply(message_text(message, "content"))
        for block in list_at(message, "content"):
            if value_at(block, "type") == "toolCall":
                recorder.add_call(
                    string_at(block, "id"),
                    tool_action(string_at(block, "name"), value_at(block, "arguments")),
                )
