import json
import os
import subprocess
import sys

import pytest

from support.transcripts import (
    claude_reply,
    claude_user,
    codex,
    codex_count,
    gemini_reply,
    jsonl,
    save,
)
from warmstart.transcripts import usage
from warmstart.transcripts.usage import latest_usage

HUGE = "x" * (usage.MAX_LINE_BYTES + 1)
BOUNDARY = {"type": "system", "subtype": "compact_boundary"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "session.jsonl"


@pytest.mark.parametrize(
    ("reply", "window"), [(claude_reply, None), (codex_count, 258_400), (gemini_reply, None)]
)
def test_the_latest_request_counts(path, reply, window):
    assert latest_usage(save(path, [reply(9000), reply(700)])) == (700, window, "")


@pytest.mark.parametrize(
    "noise",
    [
        claude_reply(99, isSidechain=True),
        {**BOUNDARY, "isSidechain": True},
        {"type": "assistant", "message": {"model": "<synthetic>", "usage": {"input_tokens": 1}}},
        {"type": "assistant", "message": {"usage": {"input_tokens": 0}}},
        claude_user("ok", toolUseResult={"usage": {"input_tokens": 5}}),
        claude_user(jsonl([BOUNDARY, claude_reply(99)])),
        claude_user(HUGE),
        codex("event_msg", type="token_count", info=None),
        codex("event_msg", type="context_compacted"),
        {"$set": {"lastUpdated": "now"}},
        ["usage"],
    ],
)
def test_other_records_are_passed_over(path, noise):
    assert latest_usage(save(path, [claude_reply(700), noise])).tokens == 700


@pytest.mark.parametrize(
    ("reply", "reset"),
    [
        (claude_reply, BOUNDARY),
        (codex_count, codex("compacted", message="")),
        (codex_count, codex("compacted", message="", replacement_history=[HUGE])),
        (gemini_reply, {"$set": {"messages": [gemini_reply(150_000)]}}),
        (gemini_reply, {"$set": {"messages": [HUGE]}}),
        (gemini_reply, {"$rewindTo": "g1"}),
    ],
)
def test_a_figure_from_before_a_compaction_is_not_reported(path, reply, reset):
    assert latest_usage(save(path, [reply(150_000), reset])) is None
    assert latest_usage(save(path, [reply(150_000), reset, reply(700)])).tokens == 700


def test_a_half_written_last_line_is_passed_over(path):
    path.write_text(jsonl([claude_reply(700), claude_reply(800)])[:-9])
    assert latest_usage(path).tokens == 700


@pytest.mark.parametrize("block", [1, 7, 64])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_lines_may_straddle_blocks(path, monkeypatch, block, ending):
    monkeypatch.setattr(usage, "BLOCK_BYTES", block)
    text = jsonl([claude_reply(700), claude_user("a"), claude_user("b")])
    path.write_bytes(text.replace("\n", ending).encode())
    assert latest_usage(path).tokens == 700


def test_only_the_tail_is_read(path):
    with path.open("wb") as file:
        file.write(jsonl([claude_reply(700)]).encode())
        file.truncate(usage.TAIL_BYTES * 2)
    assert latest_usage(path) is None
    with path.open("a") as file:
        file.write("\n" + jsonl([claude_reply(800)]))
    assert latest_usage(path).tokens == 800


def test_the_older_gemini_document(tmp_path):
    call = {"args": {"tokens": {"input": 1}}}
    messages = [gemini_reply(600), gemini_reply(700, call), {"type": "gemini", "tokens": None}]
    path = tmp_path / "session.json"
    path.write_text(json.dumps({"messages": messages}, indent=2))
    assert latest_usage(path).tokens == 700


def test_what_cannot_be_read_is_unknown(path):
    assert latest_usage(path) is None
    assert latest_usage(path.parent) is None
    assert latest_usage("a\0b") is None
    assert latest_usage(save(path, [])) is None


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_pipe_is_not_waited_for(path):
    os.mkfifo(path)
    assert latest_usage(path) is None


def test_it_imports_nothing_heavy():
    source = os.path.dirname(os.path.dirname(os.path.dirname(usage.__file__)))
    code = "import sys, warmstart.transcripts.usage; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-S", "-c", code], cwd=source, text=True)
    heavy = {"typing", "pathlib", "subprocess", "sqlite3", "dataclasses", "datetime"}
    assert not heavy & set(loaded.split())
