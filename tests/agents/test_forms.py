"""The form of each agent's payloads and replies, as its vendor documents them or users saw them."""

import io
import json
import time
from unittest.mock import ANY

import pytest

from support.briefing import decision
from support.transcripts import claude_reply, save

BRIEFING, CURSORS, REMINDER = "warmstart briefing", "Use cursors", "warmstart: code changed"
EVENTS = ("start", "tool", "stop")
NAMES = ("SessionStart", "PostToolUse", "Stop")
BLOCK = {"decision": "block", "reason": ANY}


def nested(event, **fields):
    return {
        "hookSpecificOutput": {"hookEventName": event, **(fields or {"additionalContext": ANY})}
    }


def payloads(common, names, call):
    """Return a start, a call and a stop. Some agents do not name the event."""
    named = [{"hook_event_name": name} if name else {} for name in names]
    return [common | named[0], common | named[1] | call, common | named[2]]


def edit(name, **arguments):
    return {"tool_name": name, "tool_input": arguments}


COMMON = {"session_id": "s1", "transcript_path": "/missing/s1.jsonl"}
DATED = {**COMMON, "timestamp": "2026-12-01T10:00:00.000Z"}
CURSOR = {"conversation_id": "s1", "cursor_version": "3.18.25", "transcript_path": None, "cwd": ""}
PATCH = "*** Begin Patch\n*** Update File: app.py\n@@\n+USERS = [1]\n*** End Patch"
USUAL = [nested("SessionStart"), nested("PostToolUse"), BLOCK]
FROM_CURSOR = (
    payloads(CURSOR, ("sessionStart", "postToolUse", "stop"), edit("Write", file_path="app.py")),
    [{"additional_context": ANY}, {"additional_context": ANY}, {"followup_message": ANY}],
)
FROM_VS_CODE = (
    payloads(
        DATED, NAMES, edit("multi_replace_string_in_file", replacements=[{"filePath": "app.py"}])
    ),
    [*USUAL[:2], nested("Stop", **BLOCK)],
)
TO_COPILOT = [{"additionalContext": ANY}, {"additionalContext": ANY}, BLOCK]

# By agent: whose hooks it runs, what it sends, and the replies that it reads.
FORMS = {
    "Claude Code": (
        "claude",
        payloads(COMMON, NAMES, edit("Edit", file_path="app.py")),
        [*USUAL[:2], nested("Stop")],
    ),
    "Codex": ("codex", payloads(COMMON, NAMES, edit("apply_patch", command=PATCH)), USUAL),
    "Gemini CLI": (
        "gemini",
        payloads(
            DATED, ("SessionStart", "AfterTool", "AfterAgent"), edit("replace", file_path="app.py")
        ),
        [USUAL[0], nested("AfterTool"), BLOCK],
    ),
    "Qwen Code": ("qwen", payloads(DATED, NAMES, edit("edit", file_path="app.py")), USUAL),
    "OpenCode": ("opencode", payloads(COMMON, [""] * 3, edit("edit", filePath="app.py")), USUAL),
    "Kilo Code": ("kilo", payloads(COMMON, [""] * 3, edit("write", filePath="app.py")), USUAL),
    "Pi": ("pi", payloads(COMMON, [""] * 3, edit("edit", path="app.py")), USUAL),
    "Cursor": ("cursor", *FROM_CURSOR),
    "Cursor, on Claude Code's hooks": ("claude", *FROM_CURSOR),
    "Copilot CLI": (
        "copilot",
        payloads(
            {"sessionId": "s1", "timestamp": 1796119200000},
            [""] * 3,
            {"toolName": "edit", "toolArgs": '{"path": "app.py"}'},
        ),
        TO_COPILOT,
    ),
    "Copilot CLI, on Claude Code's hooks": (
        "claude",
        [
            *payloads({"session_id": "s1", "timestamp": ""}, NAMES, edit("Edit", path="app.py"))[
                :2
            ],
            {**DATED, "hook_event_name": "Stop", "stop_reason": "end_turn"},
        ],
        TO_COPILOT,
    ),
    "Copilot in VS Code": ("copilot", *FROM_VS_CODE),
    "Copilot in VS Code, on Claude Code's hooks": ("claude", *FROM_VS_CODE),
    "Grok Build": (
        "claude",
        payloads({"sessionId": "s1"}, [""] * 3, {"toolInput": {"path": "app.py"}}),
        [{}, {}, BLOCK],
    ),
}


@pytest.fixture(autouse=True)
def _governed(project):
    entry = decision("d1", CURSORS, level=2, applies_to="`app.py`")
    project.commit("Decide", {"DECISIONS.md": f"# Decisions\n\n{entry}"})


@pytest.fixture
def send(project, monkeypatch):
    def reply_to(agent, event, payload, prefix=b""):
        data = io.BytesIO(prefix + json.dumps(payload).encode())
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(data))
        result = project.warmstart("agent-hook", agent, event)
        assert (result.code, result.err) == (0, "")
        return result.json

    return reply_to


@pytest.mark.parametrize(("agent", "sent", "forms"), FORMS.values(), ids=FORMS)
def test_each_agent_is_answered_in_its_own_form(project, send, agent, sent, forms):
    texts = (BRIEFING, CURSORS, REMINDER)
    for event, payload, form, text in zip(EVENTS, sent, forms, texts, strict=True):
        reply = send(agent, event, payload)
        assert reply == form
        assert not form or text in str(reply)
        project.write({"app.py": "USERS = [1]\n"})


def edit_app(project, hook, agent="claude", **payload):
    project.write({"app.py": "USERS = [1]\n"})
    return hook("tool", agent, **edit("Edit", file_path="app.py"), **payload)


def test_plan_mode_uses_up_neither_the_request_nor_the_reminder(project, hook, tmp_path):
    hook("start")
    edit_app(project, hook)
    full = {"transcript_path": str(save(tmp_path / "t.jsonl", [claude_reply(150_000)]))}
    assert hook("tool", permission_mode="plan", **full) == ""
    assert hook("stop", permission_mode="plan") == ""
    assert "75%" in hook("tool", permission_mode="default", **full)
    assert REMINDER in hook("stop", permission_mode="default")


@pytest.mark.parametrize(("kind", "is_held_back"), [("subagent", True), ("shell", False)])
def test_a_wait_for_a_task_is_no_stop_unless_it_may_be_a_server(project, hook, kind, is_held_back):
    hook("start")
    edit_app(project, hook)
    tasks = [{"id": "task-1", "type": kind, "status": "running"}]
    assert hook("stop", background_tasks=tasks) == ""
    assert (REMINDER in hook("stop", background_tasks=tasks)) != is_held_back
    assert (REMINDER in hook("stop", background_tasks=[])) == is_held_back


@pytest.mark.parametrize("marks", ["\ufeff", "\ufeff\ufeff", "ï»¿"])
def test_byte_order_marks_before_a_payload_are_skipped(send, marks):
    assert BRIEFING in str(send("cursor", "tool", CURSOR, marks.encode()))


@pytest.mark.parametrize(("context", "reads"), [("200k", 13), ("300k", 19)])
def test_cursors_reads_count_by_their_length_against_the_chosen_window(hook, context, reads):
    hook("start", "cursor")
    read = {"tool_name": "Read", "tool_output": '{"content_length": 39000}'}
    parameters = [{"id": "thinking", "value": "true"}, {"id": "context", "value": context}]
    said = [hook("tool", "cursor", model_params=parameters, **read) for _ in range(reads)]
    assert not any(said[:-1])
    assert "tool calls alone" in said[-1]


def test_in_cursors_cloud_the_first_event_may_be_an_edit(project, hook):
    assert BRIEFING in edit_app(project, hook, "cursor")
    assert REMINDER in hook("stop", "cursor", status="completed")


@pytest.mark.parametrize("agent", ["cursor", "copilot"])
def test_a_subagent_with_a_session_of_its_own_works_for_its_parent(project, hook, agent):
    hook("start", agent)
    if agent == "cursor":  # Copilot does not announce every subagent
        assert hook("subagent", agent) == ""
    said = edit_app(project, hook, agent, session_id="child")
    assert (CURSORS in said, BRIEFING in said) == (True, False)
    hook("subagent", agent, session_id="child")
    assert hook("tool", agent, session_id="grandchild") == ""
    assert hook("stop", agent, session_id="child", transcript_path="/missing/s1.jsonl") == ""
    assert REMINDER in hook("stop", agent)


@pytest.mark.parametrize("agent", ["cursor", "copilot"])
def test_another_session_is_not_taken_for_a_subagent(hook, monkeypatch, agent):
    hook("start", agent)
    hook("subagent", agent)
    assert BRIEFING in hook("tool", agent, session_id="old", transcript_path="/missing/old.jsonl")
    assert hook("tool", agent, session_id="early") == ""
    assert BRIEFING in hook("start", agent, session_id="early")

    later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert BRIEFING in hook("tool", agent, session_id="unstarted")


def test_a_session_named_for_a_tool_call_is_a_subagent_however_late(hook, monkeypatch):
    hook("start", "copilot")
    later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert hook("tool", "copilot", session_id="toolu_01") == ""
