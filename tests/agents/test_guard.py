"""The hook before an edit, and the turn that a broken check holds."""

import json
import os
import sys

import pytest

from support.agents import Claude, Codex, Cursor
from support.briefing import decision
from support.project import Project

SCHEMA, MIGRATION, WHY = "db/schema.sql", "migrations/001.sql", "reports read it"
LOG = "".join(
    (
        "# Decisions\n\n",
        decision("d1", "Freeze it", level=2, why=WHY, applies_to="`db/**`", frozen="yes"),
        decision("d2", "Only add", level=2, applies_to="`migrations/**`", append_only="yes"),
    )
)
FILES = {"DECISIONS.md": LOG, SCHEMA: "CREATE;\n", "db/views.sql": "", MIGRATION: "ALTER;\n"}


def agents(*names):
    return pytest.mark.parametrize("agent", names, indirect=True)


@pytest.fixture
def frozen(wired):
    wired.commit("Freeze the schema", FILES)
    return wired


@agents("claude", "qwen")
def test_the_user_is_asked_until_an_edit_of_that_file_is_made(frozen, agent):
    verdict, reason = agent.before_edit(SCHEMA)
    assert (verdict, SCHEMA in reason, WHY in reason) == ("ask", True, True)
    agent.read(SCHEMA)
    assert agent.before_edit(SCHEMA)[0] == "ask"
    agent.edit(SCHEMA, "DROP;\n")
    assert agent.before_edit(SCHEMA) == ("", "")
    assert agent.before_edit("db/views.sql")[0] == "ask"


@agents("codex", "gemini", "cursor", "opencode", "kilo", "pi")
def test_where_nobody_can_be_asked_the_edit_is_refused_once(frozen, agent):
    assert agent.before_edit("app.py") == ("", "")
    verdict, reason = agent.before_edit(SCHEMA)
    assert (verdict, reason.count(WHY), "repeat the call" in reason) == ("deny", 1, True)
    assert agent.before_edit(SCHEMA) == ("", "")


@agents("opencode", "pi")
def test_all_the_edits_in_one_reply_are_refused(frozen, agent):
    agent.start()
    assert [agent.before_edit(SCHEMA)[0] for _ in "12"] == ["deny", "deny"]
    agent.request()
    assert agent.before_edit(SCHEMA)[0] == ""


@agents("pi")
def test_pi_asks_if_it_has_a_user(frozen, agent):
    assert all("declined" in agent.before_edit(SCHEMA, answer=False)[1] for _ in "12")
    assert agent.before_edit(SCHEMA, answer=True) == ("", "")


def test_only_the_migrations_that_the_base_has_are_protected(frozen):
    frozen.git("switch", "-qc", "task")
    frozen.commit("Add a migration", {"migrations/002.sql": "ALTER;\n"})
    verdicts = [Claude(frozen).before_edit(f"migrations/00{n}.sql")[0] for n in "123"]
    assert verdicts == ["ask", "", ""]


def test_a_patch_is_refused_for_each_protected_file_that_is_new_to_it(frozen):
    def patch(*paths):
        lines = "".join(f"*** Delete File: {frozen.path / path}\n" for path in paths)
        return Codex(frozen).permission("apply_patch", {"command": f"*** Begin Patch\n{lines}"})[1]

    assert SCHEMA in patch("app.py", SCHEMA)
    reason = patch(SCHEMA, MIGRATION)
    assert (SCHEMA in reason, MIGRATION in reason) == (False, True)


def test_a_file_in_another_work_tree_is_protected_too(frozen):
    frozen.git("worktree", "add", "-q", "-b", "task", "../task")
    assert Claude(frozen).before_edit(f"../task/{SCHEMA}")[0] == "ask"


def test_cursor_is_refused_in_its_own_form_by_claude_codes_hook(frozen):
    frozen.write({Cursor.settings: None})
    assert Cursor(frozen).before_edit(SCHEMA)[0] == "deny"


@pytest.mark.parametrize(
    ("agent", "tool", "arguments"),
    [
        ("claude", "Read", {"file_path": SCHEMA}),
        ("claude", "Edit", {"file_path": "app.py", "new_string": SCHEMA}),
        ("codex", "Bash", {"command": f"cat {SCHEMA}"}),
        ("copilot", "edit", {"path": SCHEMA}),
    ],
)
def test_other_calls_go_ahead(frozen, agent, tool, arguments):
    payload = json.dumps({"session_id": "s1", "tool_name": tool, "tool_input": arguments})
    done = frozen.run("warmstart", "agent-hook", agent, "before", input=payload)
    assert (done.json, done.err) == ({}, "")


def test_with_nowhere_to_record_a_refusal_the_agent_is_not_trapped(frozen):
    frozen.write({".git/warmstart/sessions": "in the way"})
    assert Codex(frozen).before_edit(SCHEMA) == ("", "")


def test_an_edit_of_another_file_runs_no_git_and_loads_nothing_slow(project, hook):
    project.commit("Freeze the schema", FILES)
    hook("start")
    code = (
        "import sys; from warmstart.main import main; "
        "main(['agent-hook', 'claude', 'before']); print(*sys.modules)"
    )
    payload = {"session_id": "s1", "tool_name": "Edit", "tool_input": {"file_path": "app.py"}}
    env = {"PATH": "", "PYTHONPATH": os.path.dirname(sys.modules["warmstart"].__path__[0])}
    done = project.run(sys.executable, "-S", "-c", code, input=json.dumps(payload), env=env)
    reply, loaded = done.out.splitlines()
    assert (reply, done.err) == ("{}", "")
    assert not {"typing", "pathlib", "subprocess", "hashlib"} & set(loaded.split())


@agents("claude", "opencode")
def test_a_broken_check_and_the_reminder_hold_one_turn_together(frozen, agent):
    agent.start()
    agent.edit(SCHEMA, "DROP;\n")
    said = agent.stop()
    assert (said.count("still broken"), said.count("code changed")) == (1, 1)
    assert agent.stop() == ""


def test_a_check_that_is_broken_in_another_work_tree_holds_the_turn(frozen):
    frozen.git("worktree", "add", "-q", "-b", "task", "../task")
    claude = Claude(frozen)
    claude.start()
    Project(frozen.path.parent / "task").write({SCHEMA: "DROP;\n"})
    claude.use("Write", {"file_path": str(frozen.path.parent / "task" / SCHEMA)})
    said = claude.stop()
    assert said.startswith("In the work tree")
    assert "still broken" in said
