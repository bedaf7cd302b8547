"""Where and when each message and edit was first recorded."""

import codecs
import json

import pytest

from support.session_databases import opencode, save_tables
from support.sessions import START, iso, text, tool_result, tool_use
from support.transcripts import claude_reply, claude_user, codex, gemini_reply, jsonl, save
from warmstart.transcripts.discovery import read_sessions
from warmstart.transcripts.storage import QUICK_BYTES

GEMINI = {"sessionId": "s", "projectHash": "0"}


@pytest.fixture
def positions(tmp_path):
    """Read records that are a second apart, and return each message with its record's number."""

    def read(*records):
        timed = [{**record, "timestamp": iso(START + n)} for n, record in enumerate(records)]
        (session,) = read_sessions(save(tmp_path / "session.jsonl", timed))
        numbers = {(START + n, len(jsonl(timed[:n]))): n for n in range(len(timed))}
        return [(said.text, numbers[said.time, said.offset]) for said in session.messages]

    return read


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_an_offset_counts_bytes_also_after_a_skipped_middle(tmp_path, mark, newline):
    filler = [claude_reply(100, text("é" * 50_000))] * (QUICK_BYTES // 90_000)
    records = [claude_user("添加分页"), *filler, claude_user("Now test it")]
    lines = [json.dumps(record, ensure_ascii=False).encode() + newline for record in records]
    path = tmp_path / "session.jsonl"
    path.write_bytes(mark + b"".join(lines))
    (session,) = read_sessions(path, quick=True)
    expected = [len(mark), path.stat().st_size - len(lines[-1])]
    assert [message.offset for message in session.messages] == expected


@pytest.mark.parametrize("indent", [None, 2])
def test_a_chat_in_one_object_has_times_but_no_offsets(tmp_path, indent):
    message = {"id": "1", "type": "user", "content": "Add paging", "timestamp": iso(START)}
    path = tmp_path / "session.json"
    path.write_text(json.dumps({**GEMINI, "messages": [message]}, indent=indent))
    assert read_sessions(path)[0].messages == (("Add paging", START, None),)


def test_a_database_has_no_offsets(tmp_path):
    (session,) = read_sessions(save_tables(tmp_path / "db", opencode("/app")))
    assert {message.offset for message in session.messages} == {None}
    assert session.edit_times.keys() == {"/app/app.py"}


def test_claude_history_that_is_written_again_keeps_its_place(positions):
    first = claude_user("Add paging", uuid="1", parentUuid=None)
    second = claude_user("Carry on", uuid="2", parentUuid="1")
    again = claude_user("Carry on", uuid="3", parentUuid="2")
    expected = [("Add paging", 0), ("Carry on", 1), ("Carry on", 4)]
    assert positions(first, second, first, second, again) == expected


def test_claude_messages_that_a_compaction_keeps_count_once(positions):
    first = claude_user("Add paging", uuid="1", parentUuid=None)
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "2", "parentUuid": None}
    assert positions(first, boundary, {**first, "parentUuid": "2"}) == [("Add paging", 0)]


@pytest.mark.parametrize("order", [1, -1])
def test_codex_logs_each_message_twice(positions, order):
    item = codex("response_item", type="message", role="user", content=[text("Carry on")])
    pair = [item, codex("event_msg", type="user_message", message="Carry on")][::order]
    assert positions(*pair, *pair) == [("Carry on", 0), ("Carry on", 2)]


def test_gemini_messages_that_are_written_again_keep_their_place(positions):
    first, again = ({"id": id, "type": "user", "content": "Carry on"} for id in "12")
    records = GEMINI, first, gemini_reply(9), first, {"$set": {"messages": [first]}}, again
    assert positions(*records) == [("Carry on", 1), ("Carry on", 5)]


def test_each_path_has_the_time_of_its_last_edit_that_worked(tmp_path):
    def edit(id, path):
        return claude_reply(100, tool_use(id, "Write", file_path=path))

    records = [
        edit("unanswered", "a.py"),
        edit("1", "a.py"), tool_result("1"),
        edit("2", "b.py"),
        edit("3", "a.py"), tool_result("3", failed=True),
    ]  # fmt: skip
    timed = [{**record, "timestamp": iso(START + n)} for n, record in enumerate(records)]
    (session,) = read_sessions(save(tmp_path / "timed.jsonl", timed))
    assert session.edit_times == {"a.py": START + 2, "b.py": START + 3}
    assert read_sessions(save(tmp_path / "untimed.jsonl", records))[0].edit_times == {}
