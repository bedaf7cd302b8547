"""OpenCode: its database, in either layout, and what `opencode export` prints."""

from collections.abc import Callable, Iterable, Iterator

from warmstart.transcripts.json_values import (
    JsonObject,
    array,
    at,
    count,
    first_string,
    message_text,
    parse_json,
    passages,
    string,
    strings,
    total,
)
from warmstart.transcripts.recorder import Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.storage import Database
from warmstart.transcripts.tools import action_of
from warmstart.transcripts.usage import context

Message = tuple[object, list[object]]  # its facts, and its parts


def recognises(record: JsonObject) -> bool:
    """Whether this is an exported session."""
    return isinstance(record.get("messages"), list) and bool(string(record, "info", "directory"))


def read(records: Iterable[JsonObject]) -> Session:
    """An exported session."""
    export = next(filter(recognises, records))
    messages = ((at(each, "info"), array(each, "parts")) for each in array(export, "messages"))
    return _session(export["info"], messages)


def owns(database: Database) -> bool:
    """Whether this is OpenCode's database."""
    return database.has("session", "message", "part") or database.has("session_v2")


def sessions(database: Database, wanted: Callable[[str], bool]) -> Iterator[Session]:
    """The sessions that ran in a wanted folder. Version 2 copies the old ones to its own tables."""
    copied = set()
    for table, messages in (("session_v2", _new_messages), ("session", _old_messages)):
        for row in database.rows(f"SELECT * FROM {table}") if database.has(table) else ():
            name = string(row, "id")
            if name not in copied and wanted(string(row, "directory")):
                copied.add(name)
                yield _session(row, messages(database, name))


def _old_messages(database: Database, session: str) -> Iterator[Message]:
    query = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY 2, 1"
    for row in database.rows(query, session):
        parts = database.rows("SELECT data FROM part WHERE message_id = ? ORDER BY id", row["id"])
        facts = {"time": {"created": row["time_created"]}, **parse_json(row["data"])}
        yield facts, [parse_json(part["data"]) for part in parts]


def _new_messages(database: Database, session: str) -> Iterator[Message]:
    query = "SELECT type, data FROM session_message WHERE session_id = ? ORDER BY seq"
    for row in database.rows(query, session):
        facts = parse_json(row["data"])
        yield {**facts, "role": row["type"]}, array(facts, "content") or [facts]


def _session(facts: object, messages: Iterable[Message]) -> Session:
    log = Recorder("opencode")
    log.enter(string(facts, "directory"))
    log.inherited = bool(first_string(facts, "parent_id", "parentID", "fork_session_id"))
    for message, parts in messages:
        log.clock.set(at(message, "time", "created"))
        role = at(message, "role")
        if role == "user":
            log.prompt(passages([part for part in parts if not at(part, "synthetic")]))
        elif role == "compaction" and at(message, "status") == "completed":
            log.compacted(string(message, "summary"))
        elif role == "assistant" and at(message, "summary") is True:
            log.compacted(message_text(parts))
        elif role == "assistant":
            _assistant(log, at(message, "tokens"), parts)
    return log.finish()


def _assistant(log: Recorder, tokens: object, parts: list[object]) -> None:
    added = total(tokens, "input", "output") + total(at(tokens, "cache"), "read", "write")
    log.request(context(count(tokens, "total") or added))
    log.reply(message_text(parts))
    for part in parts:
        if at(part, "type") == "tool":
            _tool(log, part)
        elif at(part, "type") == "patch":  # all that changed meanwhile, through the shell too
            log.carry([], strings(part, "files"))


def _tool(log: Recorder, part: object) -> None:
    name, state = first_string(part, "callID", "id"), at(part, "state")
    log.clock.set(at(state, "time", "start") or at(part, "time", "ran"))
    log.call(name, action_of(first_string(part, "tool", "name"), at(state, "input")))
    if at(state, "status") in ("completed", "error"):
        failed = at(state, "status") == "error" or bool(at(state, "metadata", "exit"))
        output = first_string(state, "output", "error") or message_text(state, "content")
        log.result(name, failed, output or string(state, "error", "message"))
