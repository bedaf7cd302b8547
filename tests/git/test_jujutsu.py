"""A jj workspace has no `.git`, so git would answer for the checkout around it."""

import json
import shutil

import pytest

from support.branches import hand_off
from support.briefing import clone
from support.source import contents

pytestmark = pytest.mark.skipif(not shutil.which("jj"), reason="needs jj, which .ci/run installs")

COMMANDS = (
    "verify", "resume", "check", "status", "gate", "bootstrap", "tidy", "recall users", "init",
    "init .", "update", "remove", "handoff --done Paging", "decide Page --why size",
)  # fmt: skip


@pytest.fixture
def app(project):
    project.commit("Ignore workspaces", {".gitignore": ".ws/\n"})
    (project.path / ".ws").mkdir()
    assert project.run("jj", "git", "init", "--colocate").code == 0
    return project


@pytest.mark.parametrize("workspace", [".ws/task", "../task"])
def test_every_command_and_hook_refuses_a_workspace(app, monkeypatch, workspace):
    assert app.run("jj", "workspace", "add", workspace).code == 0
    before = contents(app)
    results = [app.warmstart(*command.split(), cwd=workspace) for command in COMMANDS]
    results.append(app.run("warmstart-check-logbook", cwd=f"{workspace}/docs"))
    assert {(result.code, "is a jj workspace" in result.err) for result in results} == {(2, True)}

    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(app.path))
    payload = json.dumps({"session_id": "a", "cwd": str(app.path / workspace)})
    reply = app.run("warmstart", "agent-hook", "claude", "start", input=payload)
    assert (reply.code, reply.json, "is a jj workspace" in reply.err) == (0, {}, True)
    assert contents(app) == before
    assert app.warmstart("verify").code == 0


def test_the_fix_for_a_repository_that_is_not_colocated_works(app):
    assert app.run("jj", "git", "colocation", "disable").code == 0
    fix = app.warmstart("verify").err.partition("fix: ")[2]
    assert app.run(*fix.split()).code == 0
    assert app.warmstart("verify").code == 0


def test_the_first_work_in_a_colocated_clone_gets_a_handoff_of_its_own(app):
    assert "Wrote PROGRESS.md" in app.warmstart("handoff", "--done=Committed with git").out
    fresh = clone(app)
    assert fresh.run("jj", "git", "init", "--colocate").code == 0
    fresh.write({"search.py": "A = 1\n"})
    assert hand_off(fresh).startswith("docs/handoffs/")
