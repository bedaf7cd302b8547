import os
import time

import pytest

from support.project import HANDOFF
from warmstart.evidence import baseline

EDIT = {"app.py": "USERS = [1]\n"}
WRITTEN = {"PROGRESS.md": HANDOFF.replace("The project skeleton", "The first user")}


def touch_later(project, path):
    os.utime(project.path / path, (time.time() + 5,) * 2)


@pytest.mark.parametrize("files", [EDIT, {"app.py": None}, {"src/new.py": ""}])
@pytest.mark.parametrize("commit", [False, True])
def test_changed_code_gets_one_reminder(project, hook, files, commit):
    hook("start")
    project.commit("Change it", files) if commit else project.write(files)
    assert hook("stop", stop_hook_active=True) == ""
    assert f"({next(iter(files))})" in hook("stop")
    project.write({"more.py": ""})
    hook("start", source="compact")
    assert hook("stop") == ""


@pytest.mark.parametrize("hashed", [500, 0])
def test_what_was_left_uncommitted_before_is_not_this_sessions(project, hook, monkeypatch, hashed):
    monkeypatch.setattr(baseline, "MAX_HASHED_FILES", hashed)
    project.commit("Run ahead of the handoff", {"old.py": ""})
    project.write({**EDIT, "tests.sh": None})
    hook("start")
    assert hook("stop") == ""
    project.commit("Commit what was there")
    assert hook("stop") == ""
    project.write({"app.py": "USERS = [1, 2]\n"})
    assert "(app.py)" in hook("stop")


def test_documentation_and_undone_edits_need_no_handoff(project, hook):
    hook("start")
    project.write({"README.md": "# App\n", **EDIT})
    project.git("restore", "app.py")
    assert hook("stop") == ""


def test_what_the_tests_write_is_no_change(project, hook):
    project.commit("Log the tests", {"tests.sh": "echo 'ok 1' | tee results.txt\n"})
    hook("start")
    project.warmstart("verify")
    assert (project.path / "results.txt").exists()
    assert hook("stop") == ""


def test_pulling_and_switching_branches_change_nothing(project, hook):
    project.git("switch", "-qc", "theirs")
    project.commit("Their work", EDIT)
    project.git("switch", "-q", "main")
    hook("start")
    project.git("switch", "-q", "theirs")
    assert hook("stop") == ""
    project.git("switch", "-q", "main")
    project.git("merge", "-q", "--no-ff", "theirs")
    assert hook("stop") == ""


def test_rewording_an_earlier_commit_changes_nothing(project, hook):
    project.commit("Run ahead of the handoff", EDIT)
    hook("start")
    project.commit("Add a user", {}, "--amend")
    assert hook("stop") == ""
    project.commit("Add two users", {"app.py": "USERS = [1, 2]\n"}, "--amend")
    assert "(app.py)" in hook("stop")


def test_a_waiver_is_respected(project, hook):
    hook("start")
    project.commit("Fix a typo\n\nHandoff: none (only a typo)", EDIT)
    assert hook("stop") == ""


def test_a_handoff_written_after_the_code_is_enough(project, hook):
    hook("start")
    project.commit("Add a user", EDIT)
    project.write({"new.py": "", **WRITTEN})
    assert hook("stop") == ""
    project.commit("Hand off")
    touch_later(project, "app.py")
    assert hook("stop") == ""


def test_a_handoff_that_is_amended_into_an_old_commit_is_as_new_as_that(project, hook):
    project.commit("Add a user", EDIT, f"--date={int(time.time()) - 60}")
    hook("start")
    project.write({"new.py": "", **WRITTEN})
    project.git("commit", "-qa", "--amend", "--no-edit")
    assert hook("stop") == ""


def test_a_handoff_written_before_the_code_is_behind(project, hook):
    hook("start")
    project.write({**WRITTEN, **EDIT, "new.py": ""})
    touch_later(project, "app.py")
    assert "(app.py and 1 other file)" in hook("stop")


def test_a_handoff_that_only_looks_different_is_behind(project, hook):
    hook("start")
    project.write({**EDIT, "PROGRESS.md": HANDOFF.replace("- The", "* The") + "\n"})
    assert "app.py" in hook("stop")


@pytest.mark.parametrize("branch", ["main", "paging"])
def test_doing_as_told_in_good_time_prevents_it(project, hook, branch):
    hook("start")
    project.git("switch", "-qC", branch)
    project.write({**EDIT, "new.py": ""})
    project.warmstart("verify")
    flags = ("--objective", "Page the users", "--done", "A cursor", "--next", "Add a limit")
    assert project.warmstart("handoff", *flags).code == 0
    touch_later(project, "app.py")  # as a hook runner does when it puts unstaged edits back
    assert hook("stop") == ""
    project.write({"app.py": "USERS = [1, 2]\n"})
    touch_later(project, "app.py")
    assert "app.py" in hook("stop")


def test_a_compaction_does_not_forget_earlier_changes(project, hook):
    hook("start")
    project.write(EDIT)
    hook("start", source="compact")
    assert "app.py" in hook("stop")


def test_it_is_off_where_the_rule_is(project, hook):
    project.commit("Stop nagging", {".warmstart/config.yaml": "rules: {behind: 'off'}\n"})
    hook("start")
    project.write(EDIT)
    assert hook("stop") == ""


def test_before_the_first_commit(project, hook):
    project.git("update-ref", "-d", "HEAD")
    hook("start")
    assert hook("stop") == ""
    project.write(EDIT)
    assert "(app.py)" in hook("stop")


@pytest.mark.parametrize("branch", ["main", "paging"])
@pytest.mark.parametrize("later", [{"new.py": ""}, {"app.py": None}])
def test_a_handoff_arms_it_again_for_the_next_commit(project, hook, branch, later):
    hook("start")
    project.git("switch", "-qC", branch)
    project.write(EDIT)
    assert hook("stop")
    time.sleep(0.02)  # file times are coarse
    project.warmstart("handoff", "--objective", "Page", "--done", "A cursor", "--next", "A limit")
    project.commit("Add a user", {})
    assert hook("stop") == ""
    project.write(later)
    assert hook("stop") == ""
    project.commit("Go on", {})
    assert f"({next(iter(later))})" in hook("stop")
    assert hook("stop") == ""
    project.commit("Ignore the reminder", {"more.py": ""})
    assert hook("stop") == ""


def test_another_branchs_handoff_does_not_arm_it(project, hook):
    project.git("switch", "-qc", "other")
    project.commit("Hand off", WRITTEN, "--date=2020-01-01T00:00")
    project.git("switch", "-q", "main")
    hook("start")
    project.commit("Add a user", EDIT)
    assert hook("stop")
    project.git("switch", "-q", "other")
    project.commit("Ignore the reminder", {"more.py": ""})
    assert hook("stop") == ""
