"""Whose change is it?"""

import time

import pytest

from support.chats import Chat, unsaved_part
from support.project import Project

EDIT = {"app.py": "USERS = [1]\n"}
GENERATOR = {"gen.sh": 'name=ap; echo "A = 1" >> "${name}p.py"\n'}


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Read", {"file_path": "app.py"}),
        ("Grep", {"pattern": "USERS"}),
        ("TodoWrite", {"todos": []}),
        ("mcp__github__get_issue", {"number": 1}),
        ("Bash", {"command": "git status && git diff app.py | head -20"}),
        ("Bash", {"command": "python -m pytest -q 2>&1 | tail"}),
        ("Bash", {"command": "ruff check . && eslint src"}),
        ("Write", {"file_path": "/elsewhere/plan.md"}),
    ],
)
def test_a_session_that_changed_nothing_is_not_given_a_persons_edit(project, tool, arguments):
    chat = Chat(project).say("What does it do?")
    project.write(EDIT)
    assert chat.use(tool, **arguments).stop() == unsaved_part(project) == ""


def test_an_editing_tool_is_given_only_the_file_that_it_names(project):
    chat = Chat(project)
    project.write(EDIT)
    assert "(new.py)" in chat.edit({"new.py": "A = 1\n"}).stop()


def test_an_edit_that_failed_is_not_given_a_persons_change(project):
    chat = Chat(project)
    project.write(EDIT)
    call = {"tool_name": "Edit", "tool_input": {"file_path": "app.py"}}
    chat.hook("tool", hook_event_name="PostToolUseFailure", **call)
    assert chat.stop() == ""


def test_what_a_person_did_between_turns_is_not_given_to_a_later_command(project):
    chat = Chat(project)
    chat.stop()
    project.write(EDIT)
    assert chat.read("app.py").shell("sh tests.sh").stop() == ""


@pytest.mark.parametrize(
    "command", ["sh gen.sh", "sh gen.sh; exit 1", "sh gen.sh; git commit -am A"]
)
def test_an_edit_is_found_however_the_command_made_it(project, command):
    project.commit("Add a generator", GENERATOR)
    other, chat = Chat(project, "other"), Chat(project)
    chat.shell(command)
    assert other.shell("sh tests.sh").stop() == ""
    assert "(app.py)" in chat.stop()


@pytest.mark.parametrize("command", ["sh app.py", "git commit -am WIP"])
def test_what_a_person_saved_before_a_call_is_not_the_sessions(project, command):
    chat = Chat(project).say("I am interviewing elsewhere").read("app.py")
    project.write(EDIT)
    time.sleep(1.1)
    assert chat.shell(command).stop() == unsaved_part(project) == ""


def test_what_a_background_command_writes_between_calls_is_the_sessions(project):
    chat = Chat(project).use("Bash", command="sh gen.sh", run_in_background=True)
    project.write(EDIT)
    time.sleep(1.1)
    assert "(app.py)" in chat.shell("sh tests.sh").stop()


def test_what_a_long_command_wrote_at_its_start_is_the_sessions(project):
    project.commit("Add a generator", GENERATOR)
    Chat(project).say("Generate it").shell("sh gen.sh; sleep 1.1")
    assert "Generate it" in unsaved_part(project)


@pytest.mark.parametrize(
    "commands",
    [
        ["git reset --soft main && git commit -m Squash"],
        ["git reset --soft main", "git commit -m Squash"],
        ["git reset main", "git add -A", "git commit -m Squash"],
    ],
)
def test_a_squash_does_not_make_work_that_was_handed_off_unsaved(project, commands):
    project.git("switch", "-c", "paging")
    chat = Chat(project).edit(EDIT | {"new.py": "A = 1\n"}).shell("git rm tests.sh").hand_off()
    chat.shell("git add -A; git commit -m Work").shell("git commit --allow-empty -m More")
    for command in commands:
        chat.shell(command)
    assert chat.stop() == unsaved_part(project) == ""


def test_a_tool_that_is_not_known_may_have_edited(project):
    chat = Chat(project)
    project.write(EDIT)
    assert "(app.py)" in chat.use("mcp__ide__rename_symbol", to="PEOPLE").stop()


def test_a_session_that_starts_during_a_command_does_not_hide_its_edit(project):
    chat = Chat(project)
    project.write(EDIT)
    other = Chat(project, "other")
    assert "(app.py)" in chat.use("Bash", command="make generate").stop()
    assert other.stop() == ""


def test_an_editing_tool_takes_its_change_back_from_a_quicker_hook(project):
    chat, other = Chat(project), Chat(project, "other")
    project.write(EDIT)
    other.use("Bash", command="make")
    chat.use("Edit", file_path="app.py")
    assert (bool(chat.stop()), other.stop()) == (True, "")


def test_without_a_start_only_the_files_that_a_call_names_are_its_own(project):
    chat = Chat(project)
    chat.id = "never started"
    project.write({"theirs.py": "A = 1\n"})
    assert "(app.py)" in chat.shell("echo 'B = 2' >> app.py").stop()


@pytest.mark.parametrize("folder", ["../linked", ".claude/worktrees/linked"])
@pytest.mark.parametrize("how", ["edit", "cd"])
def test_a_change_goes_to_the_work_tree_that_holds_the_file(project, folder, how):
    chat, reader = Chat(project).say("Page the users"), Chat(project, "reader")
    chat.shell(f"git worktree add -b paging {folder}")
    if how == "edit":
        chat.edit({f"{folder}/app.py": "USERS = [1]\n"})
    else:
        chat.shell(f'cd {folder} && name=ap && echo "A = 1" >> "${{name}}p.py"')
    assert "The user said: Page the users\n" in unsaved_part(Project(project.path / folder))
    assert reader.shell("sh tests.sh").stop() == unsaved_part(project) == ""


@pytest.mark.parametrize("name", ["a b.py", "naïve.py", "-x.py", "[id].py", "new\nline.py"])
def test_any_file_name(project, name):
    Chat(project).edit({name: "A = 1\n"})
    assert unsaved_part(project)


def test_a_journal_holds_no_words_and_no_code(project):
    Chat(project).say("Tell nobody").edit({"app.py": "PRIVATE = 1\n"}).shell(
        "echo Hush > b.py"
    ).stop()
    assert "Tell nobody" in unsaved_part(project)
    stored = [
        path.read_bytes() for path in project.path.glob(".git/warmstart/**/*") if path.is_file()
    ]
    assert not any(word in data for data in stored for word in (b"nobody", b"PRIVATE", b"Hush"))


@pytest.mark.parametrize(
    "damage", [b"", b'{"\xff', b'\n{"files": {"a": 1}, "time": [], "moves": 2}']
)
def test_a_damaged_journal_is_survived(project, damage):
    chat = Chat(project).edit(EDIT).hand_off().edit({"new.py": ""})
    for path in project.path.glob(".git/warmstart/**/*"):
        if path.is_file():
            path.write_bytes(damage)
    assert unsaved_part(project) == ""
    assert "(later.py)" in chat.edit({"later.py": ""}).stop()
