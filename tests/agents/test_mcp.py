"""The server in a subprocess, started by the generated command and driven by the SDK's client."""

import json
import os
import re
import sys

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters

from support.project import HANDOFF
from support.secrets import GITHUB_TOKEN
from warmstart.config import CONFIG_PATH


def converse(project, conversation):
    server = json.loads(project.read(".mcp.json"))["mcpServers"]["warmstart"]
    place = {"cwd": project.path / "docs", "env": dict(os.environ)}

    async def talk():
        async with Client(StdioServerParameters(**server, **place)) as client:
            await conversation(client)

    anyio.run(talk)


async def call(client, tool, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result
    return result.content[0].text


async def read(client, uri):
    return (await client.read_resource(uri)).contents[0].text


def test_a_session_through_the_tools_and_resources(wired):
    wired.install_hooks()

    async def session(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        writers = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
        assert (writers, set(tools) - writers) == (
            {"handoff", "decide"},
            {"resume", "check", "recall"},
        )
        assert await call(client, "resume") == wired.warmstart("resume", cwd="docs").out

        wired.git("switch", "-qc", "分页")
        assert "needs: done, next" in await call(client, "handoff", objective="Page the users")
        assert "missing-field" in await call(client, "check")
        written = await call(client, "handoff", done=["A cursor"], next=["Add a limit"])
        assert await call(client, "check") == "No findings."
        assert "Add a limit" in await call(client, "resume")

        decided = await call(client, "decide", title="Use cursors", why="Offsets skip rows")
        assert (
            f"{await call(client, 'recall', query='offsets')}\n"
            == wired.warmstart("recall", "offsets").out
        )
        handoff, decision = (re.search(r"\((\S+)\)", said)[1] for said in (written, decided))
        assert "Page the users" in await read(client, handoff)
        assert "Offsets skip rows" in await read(client, decision)
        listed = [await read(client, r.uri) for r in (await client.list_resources()).resources]
        assert listed == [HANDOFF, await read(client, handoff), await read(client, decision)]

        async with anyio.create_task_group() as group:
            for number in range(4):
                group.start_soon(client.call_tool, "handoff", {"done": [f"Step {number}"]})
        assert (await read(client, handoff)).count("- Step ") == 4

    converse(wired, session)


def test_a_decision_is_given_checks_and_held_to_them(wired):
    async def session(client):
        ruling = {"title": "Keep users", "why": "the API lists them", "applies_to": ["app.py"]}
        await call(client, "decide", **ruling, forbids=["OFFSET "], keeps=["USERS"])
        assert "Amended" in await call(client, "decide", **ruling, frozen=True)
        wired.commit("Decide", {})
        wired.write({"app.py": "query = 'OFFSET 1'\n"})
        assert (await call(client, "check")).count("decision-broken") == 3

    converse(wired, session)


def test_bad_requests_get_a_cause_and_the_server_carries_on(wired):
    async def session(client):
        assert "fix:" in await call(client, "resume", fails=True, budget=1)
        assert "no reason" in await call(client, "decide", fails=True, title="Use tabs", why="None")
        assert "done" in await call(client, "handoff", fails=True, done=3)
        assert "it takes" in await call(client, "handoff", fails=True, done=["A"], next_steps=["B"])
        for uri in ("handoff://nothing", "decision://PROGRESS"):
            with pytest.raises(MCPError, match="has the id"):
                await read(client, uri)
        assert wired.git("status", "--porcelain") == ""

        wired.write({CONFIG_PATH: "max_drift: many\n"})
        assert "max_drift" in await call(client, "check", fails=True)
        with pytest.raises(MCPError, match="max_drift"):
            await client.list_resources()

        wired.write({CONFIG_PATH: "", "PROGRESS.md": HANDOFF.replace("skeleton", GITHUB_TOKEN)})
        assert "The project [redacted]" in await read(client, "handoff://PROGRESS")

    converse(wired, session)


def test_without_the_extra_the_launcher_is_named(project, monkeypatch):
    monkeypatch.delitem(sys.modules, "warmstart.agents.mcp", raising=False)
    monkeypatch.setitem(sys.modules, "mcp.server.mcpserver", None)
    result = project.warmstart("mcp")
    assert (result.code, result.out) == (2, "")
    assert "`mcp` extra" in result.err
    assert result.err.endswith("fix: .warmstart/run mcp\n")


def test_an_unreadable_handoff_is_skipped_and_named(wired):
    wired.commit("Land it", {"docs/handoffs/old.md": b"caf\xe9\n"})

    async def session(client):
        calls = {"resume": {}, "check": {}, "recall": {"query": "users"}}
        calls["handoff"] = {"pending": ["Slow"]}
        for tool, arguments in calls.items():
            assert "skipped docs/handoffs/old.md:1" in await call(client, tool, **arguments)
        assert "Recorded" in await call(client, "decide", title="Cursors", why="stable")
        assert (await client.list_resources()).resources
        assert "GET /users" in await read(client, "handoff://PROGRESS")

    converse(wired, session)


def test_work_can_be_finished_or_abandoned(wired):
    wired.git("switch", "-qc", "paging")
    wired.write({"PLAN.md": "- [x] Parse\n- [ ] Page\n"})

    async def session(client):
        work = {"objective": "Page", "done": ["A cursor"], "pending": ["Slow"], "plan": "PLAN.md"}
        ending = {"waiting": ["A review"], "exit_test": ["test_page"], "finish": True}
        assert "Stays open: Slow" in await call(client, "handoff", **work, **ending)
        briefing = await call(client, "resume")
        for line in ("Plan: 1 of 2; next: Page", "Exit: 0 of 1 met", "Waiting: A review"):
            assert line in briefing
        assert "paging-dead-end" in await call(client, "handoff", abandon="Too slow")

    converse(wired, session)


def test_a_write_says_what_it_removed_and_redacted(wired):
    async def session(client):
        said = await call(client, "handoff", next=[f"Rotate {GITHUB_TOKEN}"])
        assert "Removed from next: Add the `GET /users` route" in said
        assert "Redacted a GitHub token from `next`" in said
        said += await call(client, "decide", title="Rotate", why=f"{GITHUB_TOKEN} leaked")
        assert "Redacted a GitHub token from `why`" in said
        assert GITHUB_TOKEN not in said + wired.read("PROGRESS.md") + wired.read("DECISIONS.md")

    converse(wired, session)
