"""Read the database of OpenCode or its fork Kilo, in either schema, and `opencode export`."""

from collections.abc import Callable, Iterable, Iterator

from warmstart.transcripts.json_values import (
    JsonObject,
    count_at,
    first_string,
    list_at,
    message_text,
    parse_object,
    string_at,
    strings_at,
    sum_counts,
    text_parts,
    value_at,
)
from warmstart.transcripts.recorder import Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.storage import Database
from warmstart.transcripts.tools import tool_action
from warmstart.transcripts.usage import usage_or_none

_Message = tuple[object, list[object]]  # its metadata, and its parts


def recognises(record: JsonObject) -> bool:
    """Return whether this is an exported session."""
    return isinstance(record.get("messages"), list) and bool(string_at(record, "info", "directory"))


def read(records: Iterable[JsonObject]) -> Session:
    """Return the session in an export."""
    export = next(filter(recognises, records))
    messages = (
        (value_at(message, "info"), list_at(message, "parts"))
        for message in list_at(export, "messages")
    )
    return _build_session(export["info"], messages)


def recognises_database(database: Database) -> bool:
    """Return whether this is OpenCode's database."""
    return database.has_tables("session", "message", "part") or database.has_tables("session_v2")


def read_database(database: Database, wanted: Callable[[str, str], bool]) -> Iterator[Session]:
    """Yield the sessions whose id and folder are `wanted`, once each.

    Version 2 copies the old sessions to its own tables.
    """
    seen = set()
    for table, messages in (("session_v2", _v2_messages), ("session", _v1_messages)):
        for row in database.rows(f"SELECT * FROM {table}") if database.has_tables(table) else ():
            session_id = string_at(row, "id")
            if session_id not in seen and wanted(session_id, string_at(row, "directory")):
                seen.add(session_id)
                yield _build_session(row, messages(database, session_id))


def _v1_messages(database: Database, session_id: str) -> Iterator[_Message]:
    query = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY 2, 1"
    for row in database.rows(query, session_id):
        parts = database.rows(
            "SELECT id, data FROM part WHERE message_id = ? ORDER BY id", row["id"]
        )
        metadata = {"time": {"created": row["time_created"]}, **parse_object(row["data"])}
        yield (
            {**metadata, "id": row["id"]},
            [{**parse_object(part["data"]), "id": part["id"]} for part in parts],
        )


def _v2_messages(database: Database, session_id: str) -> Iterator[_Message]:
    query = "SELECT * FROM session_message WHERE session_id = ? ORDER BY seq"
    for row in database.rows(query, session_id):
        metadata = {**parse_object(row["data"]), "id": row.get("id")}
        yield {**metadata, "role": row["type"]}, list_at(metadata, "content") or [metadata]


def _build_session(metadata: object, messages: Iterable[_Message]) -> Session:
    recorder = Recorder("opencode")
    recorder.set_folder(string_at(metadata, "directory"))
    recorder.inherited = bool(first_string(metadata, "parent_id", "parentID", "fork_session_id"))
    # A revert hides a message, or the end of one, and all after it. The next prompt deletes them.
    revert = parse_object(value_at(metadata, "revert"))
    for message, parts in messages:
        recorder.clock.advance(value_at(message, "time", "created"))
        if revert and value_at(message, "id") == revert.get("messageID"):
            ids, part_id = [string_at(part, "id") for part in parts], string_at(revert, "partID")
            kept = ids.index(part_id) if part_id and part_id in ids else 0
            _add_message(recorder, message, parts[:kept])
            recorder.dialogue.mark("revert")
            _add_message(recorder, message, parts[kept:])
        else:
            _add_message(recorder, message, parts)
    recorder.dialogue.rewind("revert")
    return recorder.finish()


def _add_message(recorder: Recorder, message: object, parts: list[object]) -> None:
    role = value_at(message, "role")
    if role == "user":
        typed = [
            part for part in parts if not (value_at(part, "synthetic") or value_at(part, "ignored"))
        ]
        recorder.add_prompt(text_parts(typed))
    elif role == "compaction" and value_at(message, "status") == "completed":
        recorder.add_compaction(string_at(message, "summary"))
    elif role == "assistant" and value_at(message, "summary") is True:
        recorder.add_compaction(message_text(parts))
    elif role == "assistant":
        _add_assistant_message(recorder, value_at(message, "tokens"), parts)


def _add_assistant_message(recorder: Recorder, tokens: object, parts: list[object]) -> None:
    summed = sum_counts(tokens, "input", "output") + sum_counts(
        value_at(tokens, "cache"), "read", "write"
    )
    recorder.start_request(usage_or_none(count_at(tokens, "total") or summed))
    recorder.add_reply(message_text(parts))
    for part in parts:
        if value_at(part, "type") == "tool":
            _add_tool_call(recorder, part)
        elif value_at(part, "type") == "patch":  # all that changed meanwhile, through the shell too
            recorder.add_files([], strings_at(part, "files"), recorder.clock.now)


def _add_tool_call(recorder: Recorder, part: object) -> None:
    call_id, state = first_string(part, "callID", "id"), value_at(part, "state")
    recorder.clock.advance(value_at(state, "time", "start") or value_at(part, "time", "ran"))
    recorder.add_call(
        call_id, tool_action(first_string(part, "tool", "name"), value_at(state, "input"))
    )
    if value_at(state, "status") in ("completed", "error"):
        failed = value_at(state, "status") == "error" or bool(value_at(state, "metadata", "exit"))
        output = (
            string_at(state, "metadata", "output")  # without what plugins have added
            or first_string(state, "output", "error")
            or message_text(state, "content")
            or string_at(state, "error", "message")
        )
        recorder.add_result(call_id, failed, output)
