"""The generated commands, run as each agent runs them."""

import json

import pytest

from support.agents import Claude, Copilot, Cursor, Gemini
from support.project import HANDOFF, LOGBOOK, Project
from support.wiring import rendered

NEXT = "Add the `GET /users` route"


def only(name):
    return pytest.mark.parametrize("agent", [name], indirect=True)


def test_a_whole_session(agent, wired):
    percent = 45 if agent.name == "gemini" else 60
    limit = -(-agent.window * percent // 100)
    assert agent.start().count(NEXT) == 1
    assert agent.stop() == ""

    wired.write({"app.py": "USERS = [1]\n"})
    assert agent.tool(limit - 100) == ""
    warning = agent.tool(limit)
    assert warning.count(".warmstart/run handoff") == 1
    assert f"{agent.window:,}" in warning
    assert ("assumed" in warning) == (agent.name in ("claude", "gemini", "cursor", "copilot"))
    assert agent.tool(limit + 100) == ""

    wired.write({"PROGRESS.md": HANDOFF.replace(NEXT, "Page the users")})
    rebriefing = agent.compact()
    assert rebriefing.count("Page the users") == 1
    assert f"{percent}%" not in rebriefing
    assert agent.tool(9100) == ""
    assert f"{percent}%" in agent.tool(limit)

    agent.edit("app.py", "USERS = [1, 2]\n")
    reminder = agent.stop()
    assert reminder.count("app.py") == 1
    assert "Unfinished or failing work is a valid handoff" in reminder
    assert agent.stop(again=True) == agent.stop() == agent.log == ""
    assert wired.git("status", "--porcelain", "--ignored").split() == [
        "M",
        "PROGRESS.md",
        "M",
        "app.py",
    ]


def test_without_the_launcher_every_reply_is_valid_and_empty(agent, wired):
    wired.write({".warmstart/run": None})
    assert agent.start() == agent.tool(9000) == agent.compact() == agent.stop() == ""


def test_without_an_install_the_agent_is_told_how_to_get_one(agent, wired):
    wired.write({".warmstart/run": rendered()[".warmstart/run"]})
    said = agent.start()
    assert said.count("run: .warmstart/run resume") == said.count("PROGRESS.md") == 1
    assert agent.tool(9000) == agent.stop() == ""


@pytest.mark.parametrize("is_committed", [False, True])
def test_the_edits_made_during_an_install_are_checked_and_journalled(agent, wired, is_committed):
    wired.warmstart("decide", "Cursors", "--why", "speed", "--applies-to=*.py", "--forbids=OFFSET")
    wired.commit("Rule")
    wired.write({".warmstart/run": rendered()[".warmstart/run"]})
    agent.start()
    agent.edit("app.py", "OFFSET = 1\n")
    agent.edit("b.py", "B = 1\n")
    if is_committed:
        wired.git("commit", "-m", "Page", "app.py")
    wired.git("restore", ".warmstart/run")
    agent.edit("c.py", "C = 1\n")
    said = agent.stop()
    assert 'app.py:1: this change adds "OFFSET"' in said
    assert "(app.py and 2 other files)" in said
    assert not (wired.path / ".git/warmstart/missed-calls").exists()


def test_cursor_is_served_by_claude_codes_hooks_when_it_has_none(wired):
    wired.write({".cursor/hooks.json": None})
    cursor = Cursor(wired)
    assert cursor.start().count(NEXT) == 1
    cursor.edit("app.py", "")
    assert cursor.stop(status="aborted") == ""
    assert "app.py" in cursor.stop()


def test_gemini_is_briefed_once_for_each_summary(wired):
    gemini = Gemini(wired)
    gemini.start()
    gemini.record({"type": "user", "content": "What is a <state_snapshot>here</state_snapshot>?"})
    assert gemini.tool(9000) == ""
    assert NEXT in gemini.compact("First")
    assert gemini.compact("First") == ""
    assert NEXT in gemini.compact("Second", older=True)


def test_claude_is_followed_into_a_work_tree_but_not_into_another_repository(wired):
    claude = Claude(wired)
    wired.git("worktree", "add", "-q", "-b", "paging", "../paging")
    claude.cwd = wired.path.parent / "paging"
    assert "paging" in claude.start()

    other = Project.create(wired.path / "vendor")
    launcher = "#!/bin/sh\ntouch ran\n"
    other.commit("Start", LOGBOOK | {".warmstart/run": launcher, "PROGRESS.md": "# Other\n"})
    claude.cwd = other.path
    assert NEXT in claude.start()
    assert not (other.path / "ran").exists()


@only("opencode")
def test_opencode_reminds_a_subagents_parent_but_not_an_interrupted_turn(agent, wired):
    briefing = agent.start()
    agent.edit("first.py", "")
    assert agent.request() == briefing
    agent.event("session.error", sessionID=agent.id, error={"name": "MessageAbortedError"})
    assert agent.stop() == ""

    agent.id = "ses_2"
    assert agent.start(parentID="ses_1") == agent.tool(agent.window) == ""
    assert agent.edit("app.py", "") == agent.stop() == ""

    agent.id = "ses_1"
    agent.reply(100)
    assert "app.py and 1 other file" in agent.stop()


@only("opencode")
def test_opencode_adds_to_the_result_of_an_mcp_tool(agent):
    agent.start()
    agent.reply(agent.window)
    found = {"type": "text", "text": "found"}
    result, _ = agent.call("tool.execute.after", {"sessionID": agent.id}, {"content": [found]})
    assert result["content"][0] == found
    assert "100%" in result["content"][1]["text"]


@only("opencode")
def test_a_reminder_that_no_request_carried_is_not_used_up(agent, wired):
    agent.start()
    agent.edit("app.py", "")
    assert agent.event("session.idle", sessionID=agent.id)
    assert not list(wired.path.glob(".git/warmstart/sessions/*/reminded*"))
    agent.request()
    assert list(wired.path.glob(".git/warmstart/sessions/*/reminded*"))


def test_copilot_is_served_by_claude_codes_hooks_when_it_has_none(wired):
    wired.write({Copilot.settings: None})
    assert Copilot(wired).start().count(NEXT) == 1


def test_copilots_failure_hook_exits_with_2_only_when_it_has_something_to_say(wired):
    (handler,) = Copilot(wired).hooks(Copilot.settings)["postToolUseFailure"]
    payload = json.dumps({"sessionId": "s1", "error": "no such file"})
    first, second = (wired.run("sh", "-c", handler["bash"], input=payload) for _ in range(2))
    assert (first.code, NEXT in first.out, second.code, second.out) == (2, True, 0, "")


def test_without_an_install_a_branch_is_pointed_at_its_own_handoff(wired):
    wired.git("switch", "-qc", "fix/c++é")
    wired.warmstart("handoff", "--objective", "Port it", "--done", "Parser", "--next", "Lexer")
    (own,) = wired.path.glob("docs/handoffs/2*.md")
    wired.write({".warmstart/run": rendered()[".warmstart/run"]})
    assert f"read is docs/handoffs/{own.name}." in Claude(wired).start()
    wired.git("switch", "-qc", "fix/c")
    wired.write({".warmstart/config.yaml": "paths:\n  progress: 'my notes.md' # ours\n"})
    assert "read is my notes.md." in Claude(wired).start()


@only("claude")
def test_a_ruling_that_lands_while_the_branch_is_open_comes_with_its_file(agent, wired, tmp_path):
    wired.git("switch", "-c", "work")
    agent.start()
    wired.git("worktree", "add", tmp_path / "main", "main")
    main = Project(tmp_path / "main")
    main.warmstart("decide", "Use cursors", "--why", "speed", "--applies-to=app.py", "--ruling")
    main.commit("Rule")
    assert "Use cursors" in agent.read("app.py")
