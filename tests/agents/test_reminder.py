import pytest

from support.chats import HANDOFF_FLAGS, Chat
from support.project import HANDOFF
from warmstart.sessions import journal

EDIT = {"app.py": "USERS = [1]\n"}
SECOND_EDIT = {"app.py": "USERS = [1, 2]\n"}
WRITTEN = {"PROGRESS.md": HANDOFF.replace("The project skeleton", "The first user")}
COMMIT = "git add -A && git commit -qm 'Add a user'"


@pytest.mark.parametrize(
    ("command", "path"),
    [("echo 'A = 1' >> app.py", "app.py"), ("rm app.py", "app.py"), ("touch new.py", "new.py")],
)
@pytest.mark.parametrize("then", ["true", COMMIT])
def test_changed_code_gets_one_reminder(project, command, path, then):
    chat = Chat(project).shell(f"{command} && {then}")
    assert chat.stop(stop_hook_active=True) == ""
    assert f"({path})" in chat.stop()
    chat.edit({"more.py": ""}).start("compact")
    assert chat.stop() == ""


@pytest.mark.parametrize("read_files", [500, 0])
def test_what_was_left_uncommitted_before_is_not_this_sessions(project, monkeypatch, read_files):
    monkeypatch.setattr(journal, "_MAX_READ_FILES", read_files)
    project.commit("Run ahead of the handoff", {"old.py": ""})
    project.write({**EDIT, "tests.sh": None})
    chat = Chat(project)
    assert chat.shell("git stash").shell("git stash pop").stop() == ""
    assert chat.shell(COMMIT).stop() == ""
    assert "(app.py)" in chat.edit(SECOND_EDIT).stop()


def test_documentation_and_undone_edits_need_no_handoff(project):
    chat = Chat(project).edit({"README.md": "# App\n", **EDIT, "scratch.py": "A = 1\n"})
    assert chat.shell("git restore app.py; rm scratch.py").stop() == ""


@pytest.mark.parametrize("command", ["warmstart verify", "warmstart verify; touch README.md"])
def test_what_the_tests_write_is_no_change(project, command):
    project.commit("Log the tests", {"tests.sh": "echo 'ok 1' | tee results.txt\n"})
    chat = Chat(project).shell(command)
    assert (project.path / "results.txt").exists()
    assert chat.stop() == ""


@pytest.mark.parametrize(
    "command",
    [
        "git switch theirs",
        "git merge --no-ff theirs",
        "git rebase theirs",
        "git reset --hard theirs",
    ],
)
def test_pulling_and_switching_branches_change_nothing(project, command):
    project.git("switch", "-qc", "theirs")
    project.commit("Their work", EDIT)
    project.git("switch", "-q", "main")
    project.commit("Our work", {"ours.py": "A = 1\n"})
    chat = Chat(project).shell(command)
    assert project.read("app.py") == EDIT["app.py"]
    assert chat.stop() == ""


def test_what_an_unfinished_merge_brings_is_not_the_sessions(project):
    project.git("switch", "-qc", "theirs")
    project.commit("Their work", {**EDIT, "theirs.py": "A = 1\n"})
    project.git("switch", "-q", "main")
    project.commit("Our work", SECOND_EDIT)
    chat = Chat(project).shell("git merge theirs")
    assert chat.stop() == ""
    assert "(app.py)" in chat.edit({"app.py": "USERS = [3]\n"}).stop()


def test_rewording_an_earlier_commit_changes_nothing(project):
    project.commit("Run ahead of the handoff", EDIT)
    chat = Chat(project)
    assert chat.shell("git commit --amend -m 'Add a user'").stop() == ""
    assert (
        "(app.py)" in chat.shell("echo 'A = 1' >> app.py; git commit -a --amend --no-edit").stop()
    )


def test_a_waiver_is_respected(project):
    chat = Chat(project).edit(EDIT)
    assert chat.shell("git commit -am 'Fix a typo' -m 'Handoff: none (only a typo)'").stop() == ""


@pytest.mark.parametrize("branch", ["main", "paging"])
@pytest.mark.parametrize("then", ["true", COMMIT])
def test_a_handoff_in_the_same_call_as_the_code_is_enough(project, branch, then):
    flags = " ".join(f"'{word}'" for word in (*HANDOFF_FLAGS, "--done", "A cursor"))
    chat = Chat(project).shell(f"git switch -C {branch}")
    assert chat.shell(f"echo 'A = 1' >> app.py && warmstart handoff {flags} && {then}").stop() == ""
    assert "(app.py)" in chat.edit(SECOND_EDIT).stop()


def test_a_handoff_edited_by_hand_covers_only_what_came_before(project):
    chat = Chat(project).edit({"new.py": "", **WRITTEN})
    assert chat.stop() == ""
    assert "(app.py)" in chat.edit(EDIT).stop()


def test_a_handoff_that_only_looks_different_is_behind(project):
    reformatted = {"PROGRESS.md": HANDOFF.replace("- The", "* The") + "\n"}
    assert "(app.py)" in Chat(project).edit({**EDIT, **reformatted}).stop()


def test_a_handoff_that_was_edited_before_the_session_does_not_cover_it(project):
    project.write(WRITTEN)
    chat = Chat(project).edit(EDIT).warmstart("decide", "Use cursors", "--why", "offsets skip rows")
    assert "(app.py)" in chat.shell("git commit -am 'Commit the handoff'").stop()


def test_a_compaction_does_not_forget_earlier_changes(project):
    chat = Chat(project).edit(EDIT)
    chat.start("compact")
    assert "app.py" in chat.stop()


def test_a_subagents_edit_is_its_parents(project):
    assert "(app.py)" in Chat(project).edit(EDIT, agent_id="helper").stop()


def test_it_is_off_where_the_rule_is(project):
    project.commit("Stop nagging", {".warmstart/config.yaml": "rules: {behind: 'off'}\n"})
    assert Chat(project).edit(EDIT).stop() == ""


def test_before_the_first_commit(project):
    project.git("update-ref", "-d", "HEAD")
    chat = Chat(project)
    assert chat.shell("git add -A").stop() == ""
    assert "(app.py)" in chat.edit(EDIT).stop()


@pytest.mark.parametrize("branch", ["main", "paging"])
@pytest.mark.parametrize(("later", "path"), [("touch new.py", "new.py"), ("rm app.py", "app.py")])
def test_a_handoff_arms_it_again_for_the_next_commit(project, branch, later, path):
    chat = Chat(project).shell(f"git switch -C {branch}")
    assert chat.edit(EDIT).stop()
    assert chat.hand_off().shell(COMMIT).stop() == ""
    assert chat.shell(later).stop() == ""
    assert f"({path})" in chat.shell(COMMIT).stop()
    assert chat.stop() == ""
    assert chat.edit({"more.py": ""}).shell(COMMIT).stop() == ""


def test_another_branchs_handoff_does_not_arm_it(project):
    project.git("switch", "-qc", "other")
    project.commit("Hand off", WRITTEN)
    project.git("switch", "-q", "main")
    chat = Chat(project)
    assert chat.edit(EDIT).shell(COMMIT).stop()
    assert chat.shell("git switch other").edit({"more.py": ""}).shell(COMMIT).stop() == ""
