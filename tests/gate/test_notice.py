"""What a commit is told about the gate, and the trailer by which the gate knows an agent."""

import pytest

from support.branches import CONFIG, hand_off, switch
from support.chats import Chat

AGENTS_ONLY = "gate: {handoff_from: agents}"
EDIT = {"app.py": "USERS = []\nLIMIT = 10\n"}


def start(project, config=""):
    project.commit("Configure", {CONFIG: f"{config}\n", "VERSION": "1.0\n"})
    project.install_hooks()
    switch(project, "topic")
    return project


def is_told(project, files, message="Change"):
    project.write(files)
    project.git("add", "-A")
    result = project.run("git", "commit", "-m", message)
    assert (result.code, "no checkpoint" in result.text) == (0, False), result.text
    return "the gate will want one" in result.text


def agents_of(project):
    return project.git("log", "-1", "--format=%(trailers:key=Agent,valueonly)").split()


def test_only_the_first_commit_that_needs_a_handoff_is_told(project):
    start(project)
    assert not is_told(project, {"README.md": "words"})
    assert not is_told(project, {"a.py": "x"}, "Change\n\nHandoff: none (a typo)")
    assert is_told(project, {"b.py": "x"})
    assert not is_told(project, {"c.py": "x"})


@pytest.mark.parametrize(
    ("config", "files"),
    [
        ("gate: {mode: report}", EDIT),
        ("rules: {not-updated: off}", EDIT),
        ("base_branches: [main, topic]", EDIT),
        ("", {"VERSION": "1.1\n"}),
    ],
)
def test_nothing_is_said_where_the_gate_would_pass(project, config, files):
    assert not is_told(start(project, config), files)


def test_a_commit_that_brings_its_handoff_is_not_told(project):
    hand_off(start(project), commit=False)
    assert not is_told(project, EDIT)


def test_the_commit_that_reaches_min_lines_is_told(project):
    start(project, "min_lines: 2")
    assert [is_told(project, {f"{name}.py": "x\n"}) for name in "abc"] == [False, True, False]


def test_an_agents_edit_is_marked_and_a_persons_is_not(project):
    chat = Chat(start(project, AGENTS_ONLY))
    assert (is_told(project, {"a.py": "x"}), agents_of(project)) == (False, [])
    assert project.warmstart("gate").code == 0
    chat.edit(EDIT)
    assert is_told(project, {"app.py": "USERS = [ ]\nLIMIT=10\nMINE = 1\n"})
    project.git("commit", "--amend", "--no-edit")
    assert agents_of(project) == ["claude"]
    assert "not-updated" in project.warmstart("gate").out
    project.commit("Go on by hand", {"app.py": project.read("app.py") + "MORE = 2\n"})
    assert agents_of(project) == []


def test_an_edit_that_was_thrown_away_or_is_not_staged_leaves_no_mark(project):
    Chat(start(project, AGENTS_ONLY)).edit({**EDIT, "other.py": "A = 1\n"})
    project.write({"app.py": "USERS = [1]\n"})
    project.git("commit", "-m", "Change", "app.py")
    assert agents_of(project) == []


def test_the_trailer_needs_the_setting(project):
    Chat(start(project)).edit(EDIT)
    project.commit("Change")
    assert agents_of(project) == []
