"""Unsaved work follows its content, until a handoff of its own session covers it."""

import pytest

from support.chats import HANDOFF_FLAGS, Chat, unsaved_part

RULING = "Never use OFFSET"
LINES = "".join(f"SETTING_{number} = 'on'\n" for number in range(20))
EDIT = {"app.py": LINES + "LIMIT = 'small'\n"}


@pytest.fixture
def project(project):
    project.commit("Add settings", {"app.py": LINES})
    project.git("switch", "-qc", "paging")
    return project


@pytest.fixture
def dead(project):
    return Chat(project, "dead").say(RULING).edit(EDIT)


def sh(project, script):
    result = project.run("sh", "-ec", script)
    assert result.code == 0, result.text


@pytest.mark.parametrize(
    "script",
    [
        "git stash; git switch main; git switch paging; git stash pop",
        "git commit -am WIP; git switch main; git switch paging",
        "git commit -am WIP; git switch main; sed -i.bak 1s/on/off/ app.py; git commit -am Other;"
        "git switch paging; git rebase main",
        "git commit -am WIP; git commit --amend -m Limit; git reset HEAD~",
        "git commit -am WIP; git branch -m cursors",
        "git mv app.py users.py",
        "git commit -am WIP; git mv app.py users.py; git commit -m Rename",
        "git commit -am WIP; git switch main; git mv app.py users.py; git commit -m Rename;"
        "git switch paging; git rebase main",
        "git switch -c cursors",
        "git switch -c cursors; git commit -am WIP",
        "echo 'MORE = 1' >> app.py",
        """tr "'" '"' < app.py > formatted; mv formatted app.py""",
    ],
)
def test_it_follows_the_content(project, dead, script):
    sh(project, script)
    assert f"The user said: {RULING}\n" in unsaved_part(project)


@pytest.mark.parametrize(
    "script",
    [
        "git stash",
        "git restore app.py; git mv app.py users.py",
        "git restore app.py; echo 'OTHER = 1' >> app.py",
        "git commit -am WIP; git switch main; echo 'OTHER = 1' >> app.py",
        "git commit -am WIP; git switch -c stacked; echo 'OTHER = 1' >> app.py",
        "git commit -am WIP; git switch main; git merge paging",
        "git commit -am WIP; git switch main; git merge --squash paging; git commit -m Squash;"
        "git branch -D paging; echo 'OTHER = 1' >> app.py",
    ],
)
def test_it_is_not_where_its_content_is_not_or_has_landed(project, dead, script):
    sh(project, script)
    assert unsaved_part(project) == ""


@pytest.mark.parametrize(
    "change", ["rm app.py", "sed -i.bak 3d app.py; rm *.bak", "printf '\\0' > app.py"]
)
def test_a_deletion_and_a_binary_file_come_back_from_a_stash(project, change):
    Chat(project).shell(change).shell("git stash")
    assert unsaved_part(project) == ""
    sh(project, "git stash pop")
    assert "changed app.py" in unsaved_part(project)


def test_work_carried_to_unrelated_work_is_named_without_its_messages(project, dead):
    sh(project, "git switch main")
    assert "changed app.py" in unsaved_part(project)
    assert RULING not in unsaved_part(project)


def test_a_file_that_a_stash_leaves_behind_does_not_bring_the_messages(project, dead):
    dead.edit({"new.py": "A = 1\n"})
    sh(project, "git stash; git switch -c other main")
    assert "changed new.py" in unsaved_part(project)
    assert RULING not in unsaved_part(project)


def test_a_renamed_branch_keeps_the_messages_though_an_edit_was_undone(project, dead):
    dead.edit({"tests.sh": "exit 1\n"})
    sh(project, "git restore tests.sh; git branch -m cursors")
    assert RULING in unsaved_part(project)


def test_another_sessions_handoff_does_not_cover_it(project, dead):
    other = Chat(project, "other").say("Write the footer").edit({"footer.py": "A = 1\n"})
    dead.read("app.py")  # so the command takes the handoff for this session's
    other.hand_off().shell("git add -A; git commit -m Footer")
    assert f"The user said: {RULING}\n" in unsaved_part(project)
    assert (bool(dead.shell("git commit --allow-empty -m handoff").stop()), other.stop()) == (
        True,
        "",
    )


def test_a_persons_handoff_covers_the_session_that_was_active_last(project, dead):
    Chat(project, "last").say("Write the footer").edit({"footer.py": "A = 1\n"})
    project.warmstart("handoff", *HANDOFF_FLAGS, "--done", "The footer")
    assert f"The user said: {RULING}\n" in unsaved_part(project)


def test_a_handoff_on_another_branch_does_not_cover_it(project, dead):
    dead.shell("git commit -am WIP; git switch -c other main").edit({"b.py": "B = 1\n"}).hand_off()
    dead.shell("git add -A; git commit -m Other; git switch paging")
    assert f"The user said: {RULING}\n" in unsaved_part(project)


@pytest.mark.parametrize("finisher", ["dead", "other"])
def test_work_begun_on_a_base_is_not_unsaved_there_once_its_branch_has_landed(project, finisher):
    project.git("switch", "-q", "main")
    Chat(project, "dead").say(RULING).edit(EDIT)
    Chat(project, finisher).shell("git switch -c limits").hand_off()
    assert (RULING in unsaved_part(project)) == (finisher == "other")
    sh(project, "git add -A; git commit -m Limit; git switch main; git merge limits")
    assert unsaved_part(project) == ""


def test_a_message_stays_on_the_branch_where_it_was_said(project, dead):
    dead.shell("git commit -am WIP").stop()
    project.git("switch", "-qc", "typo", "main")
    dead.say("Where is the typo?").read("app.py").stop()
    dead.say("Fix it").edit({"typo.py": "A = 1\n"}).shell("git add -A; git commit -m Typo")
    assert "oldest first:\n- Where is the typo?\n- Fix it\nTo draft" in unsaved_part(project)
    project.git("switch", "-q", "paging")
    assert f"The user said: {RULING}\n" in unsaved_part(project)


def test_a_message_goes_with_the_branch_that_its_own_turn_makes(project):
    chat = Chat(project).say("Something private")
    chat.stop()
    chat.say(RULING).read("app.py").shell("git switch -c limits main").edit(EDIT)
    assert f"The user said: {RULING}\n" in unsaved_part(project)


def test_a_message_whose_branch_is_not_known_is_not_quoted(project, dead):
    dead.shell("git commit -am WIP").say("Something private")
    project.git("switch", "-qc", "typo", "main")
    dead.say("Fix the typo").edit({"typo.py": "A = 1\n"})
    assert "The user said: Fix the typo\n" in unsaved_part(project)


def test_the_tasks_and_commands_of_another_branch_stay_there(project, dead):
    private, typo = {"content": "Patch the embargoed hole"}, {"content": "Check the spelling"}
    dead.use("TodoWrite", todos=[private]).read("embargoed.py")
    dead.use("Bash", lambda: True, command="pytest embargoed.py")
    dead.shell("git commit -am WIP").stop()
    dead.say("Now the typo").shell("git switch -c typo main")
    dead.use("TodoWrite", todos=[private, typo]).edit({"typo.py": "A = 1\n"})
    assert "Its open to-do items: Check the spelling\n" in unsaved_part(project)
    said = unsaved_part(project) + project.warmstart("handoff", "--from", "last").text
    (handoff,) = project.path.glob("docs/handoffs/2*.md")
    assert "Check the spelling" in handoff.read_text()
    assert "embargoed" not in said + handoff.read_text()
