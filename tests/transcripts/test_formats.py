import json
import sqlite3
import tracemalloc
from contextlib import closing

import pytest

from support import sessions
from support.session_databases import FORMATS, goose, opencode_messages, save_session, save_tables
from support.transcripts import claude_reply, jsonl, save
from warmstart.errors import WarmstartError
from warmstart.transcripts import storage
from warmstart.transcripts.discovery import UnknownFormatError, read_sessions
from warmstart.transcripts.recorder import BoundedDict


@pytest.fixture
def path(tmp_path):
    return tmp_path / "any name?#%20"


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_tells_the_same_story(path, kind):
    (session,) = read_sessions(save_session(path, kind, "/app"))
    folder = "" if kind in ("gemini", "kimi-cli", "grok") else "/app/"
    assert session.agent == kind.partition("-")[0]
    assert (session.started, session.inherited) == (sessions.START, False)
    assert session.first_edit == (3000, 2, 30)
    assert (session.calls, session.context_tokens) == (3, 900)
    assert (session.read, session.changed) == ((f"{folder}notes.txt",), (f"{folder}app.py",))
    assert session.runs[-1] == ("make test", True, "error: page 2 is empty", True)
    assert (session.prompt, session.reply) == (sessions.PROMPT, sessions.REPLY)
    assert session.summary.endswith(sessions.SUMMARY) == (kind not in ("kimi-cli", "grok"))


@pytest.mark.parametrize("kind", sessions.LINE_FORMATS)
def test_broken_lines_and_unknown_records_are_skipped(path, kind):
    def read_without_offsets():
        (session,) = read_sessions(path)
        messages = [message[:2] for message in session.messages]
        return session._replace(messages=messages, causes=list(session.causes))

    save_session(path, kind, "/app")
    expected = read_without_offsets()
    noise = b'{"type": "new", "message": 1}\n{"type": "assi\n\n\xff\0\n[1]\n' + b"[" * 5000 + b"\n"
    lines = path.read_bytes().splitlines()
    joint = b"\r\n" if kind == "kimi-cli" else b"\r\n" + noise
    path.write_bytes(b"\xef\xbb\xbf" + joint.join(lines) + b"\n" + noise + lines[0][:-3])
    assert read_without_offsets() == expected


def test_a_line_that_is_too_long_is_skipped_whole(path, monkeypatch):
    monkeypatch.setattr(storage, "MAX_LINE_BYTES", 300)
    path.write_text(jsonl([claude_reply(700)]) + " " * 300 + jsonl([claude_reply(800)]))
    assert read_sessions(path)[0].context_tokens == 700


@pytest.mark.parametrize("indent", [None, 2])
def test_documents(path, indent):
    header, *messages = [each for each in sessions.gemini("") if "$set" not in each]
    export = {"info": {"directory": "/app"}, "messages": opencode_messages()}
    for document in ({**header, "messages": messages}, export):
        path.write_text(json.dumps(document, indent=indent))
        assert read_sessions(path)[0].first_edit == (3000, 2, 30)


@pytest.mark.parametrize(
    "content", [b"", b"words", b"\0\1\2", b'{"role": "user"}\n', b'{\n"messages": []\n}', b"{\n"]
)
def test_an_unknown_format_is_an_error(path, content):
    path.write_bytes(content)
    with pytest.raises(UnknownFormatError, match="Claude Code, Codex"):
        read_sessions(path)


def test_another_programs_database_is_an_error(path):
    with pytest.raises(UnknownFormatError):
        read_sessions(save_tables(path, {"sessions": [{"id": 1}], "messages": [{"id": 1}]}))


def test_what_cannot_be_read_is_an_error(path):
    for absent in (path, path.parent):
        with pytest.raises(WarmstartError, match="is not a file"):
            read_sessions(absent)
    path.write_bytes(save_tables(path, goose("/app")).read_bytes()[:150])
    with pytest.raises(WarmstartError, match="cannot read"):
        read_sessions(path)


def test_a_database_is_left_as_it_was(path):
    with closing(sqlite3.connect(save_tables(path, goose("/app")))) as database:
        database.execute("PRAGMA journal_mode = WAL")
    before = path.read_bytes()
    assert read_sessions(path)[0].calls == 3
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


def test_a_database_in_use_is_read_up_to_date(path):
    with closing(sqlite3.connect(save_tables(path, goose("/app")))) as database:
        database.executescript("PRAGMA journal_mode = WAL; UPDATE sessions SET total_tokens = 5")
        assert read_sessions(path)[0].context_tokens == 5


def test_memory_does_not_grow_with_the_transcript(path, monkeypatch):
    monkeypatch.setattr(BoundedDict, "LIMIT", 20)

    def peak(calls):
        uses = (sessions.tool_use(f"c{n}", "Edit", file_path=f"{n:01000}") for n in range(calls))
        save(path, [claude_reply(700, use, uuid=use["id"]) for use in uses])
        tracemalloc.start()
        try:
            assert read_sessions(path)[0].first_edit.calls == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1000) < path.stat().st_size / 3
