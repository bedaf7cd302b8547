"""Read Goose's database. Older versions keep usage only in a table tied to messages by time."""

import heapq
from collections.abc import Callable, Iterator

from warmstart.transcripts.json_values import (
    JsonObject,
    count_at,
    list_at,
    load_json,
    message_text,
    parse_object,
    string_at,
    sum_counts,
    text_parts,
    value_at,
)
from warmstart.transcripts.recorder import Recorder, unix_time
from warmstart.transcripts.session import Session
from warmstart.transcripts.storage import Database
from warmstart.transcripts.tools import tool_action
from warmstart.transcripts.usage import usage_or_none


def recognises_database(database: Database) -> bool:
    """Return whether this is Goose's database."""
    query = "SELECT 1 FROM pragma_table_info('messages') WHERE name = 'content_json'"
    return database.has_tables("sessions") and any(database.rows(query))


def read_database(database: Database, wanted: Callable[[str, str], bool]) -> Iterator[Session]:
    """Yield the sessions whose id and folder are `wanted`."""
    for row in database.rows("SELECT * FROM sessions"):
        if wanted(string_at(row, "id"), string_at(row, "working_dir")):
            yield _build_session(row, _history(database, row.get("id")))


def _history(database: Database, session_id: object) -> Iterator[JsonObject]:
    """Yield messages and usage rows by time. A usage row is written when its reply is complete."""
    tables = [table for table in ("messages", "usage_ledger") if database.has_tables(table)]
    query = "SELECT * FROM {} WHERE session_id = ? ORDER BY rowid"
    streams = [database.rows(query.format(table), session_id) for table in tables]
    return heapq.merge(*streams, key=lambda row: unix_time(row.get("created_timestamp")) or 0)


def _build_session(session_row: JsonObject, history: Iterator[JsonObject]) -> Session:
    recorder = Recorder("goose")
    recorder.set_folder(string_at(session_row, "working_dir"))
    recorder.inherited = session_row.get("session_type") in ("sub_agent", "hidden")
    any_hidden = any_shown = any_usage = False
    for row in history:
        if "content_json" not in row:
            tokens = count_at(row, "total_tokens") or sum_counts(
                row, "input_tokens", "output_tokens"
            )
            recorder.end_request(
                usage_or_none(0 if any_usage or row.get("is_compaction") else tokens)
            )
            continue
        recorder.clock.advance(row.get("created_timestamp"))
        flags, content = (
            parse_object(row.get("metadata_json")),
            list_at(load_json(row["content_json"])),
        )
        if usage := usage_or_none(count_at(flags, "usage", "totalTokens")):
            any_usage = True
            recorder.start_request(usage)
        is_hidden = flags.get("agentVisible") is False
        if flags.get("userVisible") is not False:
            _add_message(recorder, string_at(row, "role"), content)
        elif any_hidden and not any_shown and not is_hidden:  # a compaction hides all before it
            recorder.add_compaction(message_text(content))
        any_hidden, any_shown = any_hidden or is_hidden, any_shown or not is_hidden
    window = count_at(parse_object(session_row.get("model_config_json")), "context_limit")
    recorder.set_usage(usage_or_none(count_at(session_row, "total_tokens"), window))
    return recorder.finish()


def _add_message(recorder: Recorder, role: str, content: list[object]) -> None:
    if role == "user":
        recorder.add_prompt(text_parts(content))
    else:
        recorder.add_reply(message_text(content))
    for block in content:
        if value_at(block, "type") == "toolRequest":
            call = value_at(block, "toolCall", "value")
            recorder.add_call(
                string_at(block, "id"),
                tool_action(string_at(call, "name"), value_at(call, "arguments")),
            )
        elif value_at(block, "type") == "toolResponse":
            result = value_at(block, "toolResult")
            failed = (
                value_at(result, "status") == "error"
                or value_at(result, "value", "isError") is True
            )
            output = message_text(result, "value", "content") or message_text(result, "value")
            recorder.add_result(
                string_at(block, "id"), failed, output or string_at(result, "error")
            )
