"""Hold the released JSON keys and MCP tools. Add to the tables; never remove."""

import io
import json
import os

import anyio
import pytest
from mcp import Client, StdioServerParameters

# Each table maps the path of an object to its keys. The path of a list stands for its elements.
DECISION = "id title why rejected applies_to supersedes superseded line end forbids keeps frozen"
FIELDS = "objective done pending decisions files verification next avoid read skills closes"
WORK = (
    "name state worktree last_commit handoff commits_since verified tests objective next pending "
    "done decisions avoid uncommitted unknown author outcome waiting follow_ups plan exit"
)
CONDITIONS = "start test progress next"
FIRST_EDIT = "tokens_at_first_edit calls_before_first_edit seconds_to_first_edit"
REPORT = {"": "findings notes", "findings": "rule path line message fix severity"}
STATUS = {"": "current in_flight overlaps open_items checkpoints dormant", "current": WORK}
HANDOFF = "docs/handoffs/2026-12-25-feature-naïve-names-8vsy.md"
KEYS = {
    "resume": {"": "text tokens commits_since verified plan exit unsaved"},
    "handoff --done More": {"": "path id changed missing notes"},
    "handoff --out ../copy.md": {"": "path id changed missing notes"},
    "decide Title --why Reason": {"": "path id changed amended missing notes"},
    "verify": {
        "": "verified command exit_code timed_out seconds runners counts failing code changed "
        "untracked litter preview log",
        "counts": "passed failed skipped",
    },
    "status": STATUS
    | {
        "in_flight": WORK,
        "overlaps": "branches files",
        "open_items": "text source time",
        "checkpoints": "commit time subject handoff verified",
    },
    "status --current": STATUS,
    "recall users": {"": "results", "results": "source text id kind superseded unmerged"},
    "recall --id sqlite": {"": "text"},
    "bootstrap": {
        "": "conditions commit details notes",
        "conditions": CONDITIONS,
        **{f"details/{name}": "met evidence fix output log seconds" for name in CONDITIONS.split()},
    },
    f"show {HANDOFF}": {
        "": "kind title fields lines missing decisions",
        "fields": FIELDS,
        "lines": FIELDS,
        "decisions": DECISION,
    },
    "show DECISIONS.md": {"": "kind entries", "entries": DECISION},
    "tokens": {
        "": "encoding files total budgets briefing",
        "files": "AGENTS.md",
        "budgets": "AGENTS.md",
        "briefing": "tokens budget",
    },
    "tokens app.py": {"": "encoding files total", "files": "app.py"},
}
COST = {
    "": "sessions adopted before after enough_sessions notes",
    "sessions": f"agent transcript started {FIRST_EDIT} calls context_tokens context_window",
    "before": f"sessions {FIRST_EDIT}",
    "after": f"sessions {FIRST_EDIT}",
}
AGENTS = ("claude", "codex", "gemini", "cursor", "opencode", "kilo", "qwen", "pi", "copilot")
# The parameters of each tool, by type. A `!` marks one that is required.
MCP_TOOLS = {
    "resume": {"string": "target", "integer": "budget"},
    "handoff": {
        "string": "objective exit ref plan abandon",
        "array": "done pending closes next avoid read skills waiting exit_test",
        "boolean": "finish from_last",
    },
    "decide": {
        "string": "title! why!",
        "array": "rejected applies_to supersedes forbids keeps",
        "boolean": "frozen",
    },
    "check": {},
    "recall": {"string": "query!", "integer": "limit"},
}


def assert_keys(data, table):
    """Assert that each object that the table names is there, and has the table's keys."""
    for path, keys in table.items():
        value = data
        for step in filter(None, path.split("/")):
            value = value[step]
        objects = value if isinstance(value, list) else [value]
        assert objects, f"{path} is empty"
        for each in objects:
            assert set(keys.split()) <= each.keys(), path


@pytest.mark.parametrize("arguments", KEYS)
def test_each_command_keeps_its_keys(released, arguments):
    result = released.warmstart(*arguments.split(), "--format", "json")
    assert result.code == 0, result.text
    assert_keys(result.json, KEYS[arguments])


@pytest.mark.parametrize(("command", "rule"), [("check", "missing-field"), ("gate", "not-updated")])
def test_findings_keep_their_keys(project, command, rule):
    project.commit("Empty the handoff", {"PROGRESS.md": "# Progress\n"})
    project.git("switch", "-qc", "work")
    project.commit("Add a user", {"app.py": "USERS = [1]\n"})
    report = project.warmstart(command, "--format", "json").json
    assert_keys(report, REPORT)
    assert (rule, "error") in [(each["rule"], each["severity"]) for each in report["findings"]]


def test_tidy_keeps_its_keys(released):
    released.git("switch", "-qC", "main")
    result = released.warmstart("tidy", "--format", "json").json
    assert (result["folded"], result["notes"]) == ([HANDOFF], [])
    assert "PROGRESS.md" in result["written"]


def test_cost_keeps_its_keys(released, home):
    edit = {"type": "tool_use", "id": "t1", "name": "Edit", "input": {"file_path": "app.py"}}
    record = {
        "type": "assistant",
        "sessionId": "s1",
        "cwd": str(released.path),
        "timestamp": "2026-05-28T20:26:40Z",
        "message": {"role": "assistant", "usage": {"input_tokens": 900}, "content": [edit]},
    }
    transcript = home / ".claude/projects/app/s1.jsonl"
    transcript.parent.mkdir(parents=True)
    transcript.write_text(json.dumps(record) + "\n")
    assert_keys(released.warmstart("cost", "--format", "json").json, COST)


@pytest.mark.parametrize("agent", AGENTS)
def test_agent_hook_replies_keep_their_keys(released, monkeypatch, agent):
    def send(event):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b'{"session_id": "s1"}')))
        result = released.warmstart("agent-hook", agent, event)
        assert (result.code, result.err) == (0, "")
        return result.json

    def context_of(reply, event_name):
        if agent == "cursor":
            return reply["additional_context"]
        if agent == "copilot":
            return reply["additionalContext"]
        assert reply["hookSpecificOutput"]["hookEventName"] == event_name
        return reply["hookSpecificOutput"]["additionalContext"]

    assert "Allow emoji" in context_of(send("start"), "SessionStart")
    assert send("compact") == {}
    after_tool = "AfterTool" if agent == "gemini" else "PostToolUse"
    assert "Allow emoji" in context_of(send("tool"), after_tool)
    released.write({"app.py": "USERS = [1]\n"})
    send("tool")
    stop = send("stop")
    if agent == "claude":
        assert "app.py" in context_of(stop, "Stop")
    else:
        assert "app.py" in stop["followup_message" if agent == "cursor" else "reason"]
        assert agent == "cursor" or stop["decision"] == "block"


def test_the_mcp_server_keeps_its_tools_and_resources(released):
    server = StdioServerParameters(
        command="warmstart", args=["mcp"], cwd=released.path, env=dict(os.environ)
    )

    async def ask():
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            handoff = await client.read_resource("handoff://2026-12-25-sorting-f0wc")
            decision = await client.read_resource("decision://sqlite")
        return {tool.name: tool.input_schema for tool in tools}, handoff, decision

    schemas, handoff, decision = anyio.run(ask)
    assert "Sort by age" in handoff.contents[0].text
    assert "a list is lost on restart" in decision.contents[0].text
    for tool, by_type in MCP_TOOLS.items():
        types = {name: kind for kind, names in by_type.items() for name in names.split()}
        assert {f"{name}!" for name in schemas[tool].get("required", [])} <= types.keys()
        for name, kind in types.items():
            schema = schemas[tool]["properties"][name.removesuffix("!")]
            assert kind in [each["type"] for each in schema.get("anyOf", [schema])], (tool, name)
