"""Goose: its database. Usage is in a ledger of its own, which only time ties to the messages."""

import heapq
from collections.abc import Callable, Iterator

from warmstart.transcripts.json_values import (
    JsonObject,
    array,
    at,
    count,
    load_json,
    message_text,
    parse_json,
    passages,
    string,
    total,
)
from warmstart.transcripts.recorder import Recorder, instant
from warmstart.transcripts.session import Session
from warmstart.transcripts.storage import Database
from warmstart.transcripts.tools import action_of
from warmstart.transcripts.usage import context


def owns(database: Database) -> bool:
    """Whether this is Goose's database."""
    query = "SELECT 1 FROM pragma_table_info('messages') WHERE name = 'content_json'"
    return database.has("sessions") and any(database.rows(query))


def sessions(database: Database, wanted: Callable[[str], bool]) -> Iterator[Session]:
    """The sessions that ran in a wanted folder."""
    for row in database.rows("SELECT * FROM sessions"):
        if wanted(string(row, "working_dir")):
            yield _session(row, _history(database, row.get("id")))


def _history(database: Database, session: object) -> Iterator[JsonObject]:
    """Messages and ledger entries, by time. An entry is written when its reply is complete."""
    tables = [table for table in ("messages", "usage_ledger") if database.has(table)]
    query = "SELECT * FROM {} WHERE session_id = ? ORDER BY rowid"
    streams = [database.rows(query.format(table), session) for table in tables]
    return heapq.merge(*streams, key=lambda row: instant(row.get("created_timestamp")) or 0)


def _session(facts: JsonObject, history: Iterator[JsonObject]) -> Session:
    log = Recorder("goose")
    log.enter(string(facts, "working_dir"))
    log.inherited = facts.get("session_type") in ("sub_agent", "hidden")
    any_hidden = any_shown = False
    for row in history:
        if "content_json" not in row:
            tokens = count(row, "total_tokens") or total(row, "input_tokens", "output_tokens")
            log.paid(None if row.get("is_compaction") else context(tokens))
            continue
        log.clock.set(row.get("created_timestamp"))
        flags, content = parse_json(row.get("metadata_json")), array(load_json(row["content_json"]))
        is_hidden = flags.get("agentVisible") is False
        if flags.get("userVisible") is not False:
            _message(log, string(row, "role"), content)
        elif any_hidden and not any_shown and not is_hidden:  # a compaction hides all before it
            log.compacted(message_text(content))
        any_hidden, any_shown = any_hidden or is_hidden, any_shown or not is_hidden
    window = count(parse_json(facts.get("model_config_json")), "context_limit")
    log.measured(context(count(facts, "total_tokens"), window))
    return log.finish()


def _message(log: Recorder, role: str, content: list[object]) -> None:
    if role == "user":
        log.prompt(passages(content))
    else:
        log.reply(message_text(content))
    for block in content:
        if at(block, "type") == "toolRequest":
            call = at(block, "toolCall", "value")
            log.call(string(block, "id"), action_of(string(call, "name"), at(call, "arguments")))
        elif at(block, "type") == "toolResponse":
            result = at(block, "toolResult")
            failed = at(result, "status") == "error" or at(result, "value", "isError") is True
            output = message_text(result, "value", "content") or message_text(result, "value")
            log.result(string(block, "id"), failed, output or string(result, "error"))
