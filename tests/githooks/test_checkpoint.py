"""The trailers, and what they must not do to a message."""

import os
import sys

import pytest

from support.branches import CONFIG, hand_off, switch

TRAILERS = "Checkpoint: PROGRESS (1 done, 0 pending, 1 next)\nVerified: none"


@pytest.fixture
def hooked(project):
    project.install_hooks()
    project.write({"app.py": "USERS = [1]\n"})
    project.git("add", "-A")
    return project


def message(project):
    return project.git("log", "-1", "--format=%B")


def edit_with(project, monkeypatch, text):
    """An editor that types `text` above what git shows."""
    script = '#!/bin/sh\n{ printf %s "$TYPED"; cat "$1"; } > "$1.new" && mv "$1.new" "$1"\n'
    project.write({".git/editor": script})
    monkeypatch.setenv("GIT_EDITOR", str(project.path / ".git/editor"))
    monkeypatch.setenv("TYPED", text)


@pytest.mark.parametrize(
    ("text", "gap"),
    [
        ("Add users", "\n\n"),
        ("fix: add users", "\n\n"),
        ("#12 Add users", "\n\n"),
        ("Add users\n\nBefore\n---\nAfter", "\n\n"),
        ("Add users\n\nNote: this is prose\nthat runs on", "\n\n"),
        ("Add users\n\nFixes:#1\nVerified: by QA\n  and again", "\n"),
        ("Add users\n\n[edited]\nSigned-off-by: test <test@example.com>", "\n"),
        ("# Users\n\nAcked-by\t: QA", "\n"),
        ("Add users\n\n\u3000\nNote: under a wide space", "\n\n"),
        ("ユーザーを追加", "\n\n"),
    ],
)
def test_the_message_stays_as_written_and_git_sees_the_trailers(hooked, text, gap):
    hooked.git("commit", "-m", text)
    assert message(hooked) == text + gap + TRAILERS
    assert hooked.git("log", "-1", "--format=%(trailers:key=Checkpoint)").startswith("Checkpoint")


def test_an_amend_replaces_the_trailers(hooked):
    switch(hooked, "pagination")
    hooked.git("commit", "-m", "Add users")
    path = hand_off(hooked, "Cursors", "--pending", "The last page", commit=False)
    hooked.warmstart("verify")
    hooked.git("add", "-A")
    hooked.git("commit", "--amend", "--no-edit")
    hooked.git("commit", "--amend", "--no-edit")
    _, _, checkpoint, verified = message(hooked).splitlines()
    assert checkpoint == f"Checkpoint: {path[14:-3]} (1 done, 1 pending, 1 next)"
    assert verified.startswith("Verified: pass, 2 passed, 0 failed, code ")


@pytest.mark.parametrize("comment", ["#", ";", "auto"])
@pytest.mark.parametrize("options", [(), ("-v",), ("--cleanup=scissors",)])
def test_a_message_from_an_editor(hooked, monkeypatch, comment, options):
    hooked.git("config", "core.commentChar", comment)
    assert hooked.run("git", "commit", *options).code == 1
    edit_with(hooked, monkeypatch, "Add users\n")
    hooked.git("commit", *options)
    assert message(hooked) == f"Add users\n\n{TRAILERS}"


@pytest.mark.parametrize("options", [("-m", ""), ("-m", " \n"), ("-s",)])
def test_an_empty_message_still_aborts(hooked, options):
    assert hooked.run("git", "commit", *options).code == 1


def test_an_empty_message_still_aborts_under_the_null_editor(hooked, monkeypatch):
    monkeypatch.setenv("GIT_EDITOR", ":")
    assert hooked.run("git", "commit").code == 1


def test_an_unedited_template_still_aborts(hooked):
    hooked.write({".git/template": "Subject\n\n# Why?\n"})
    hooked.git("config", "commit.template", ".git/template")
    assert "did not edit" in hooked.run("git", "commit").err


def test_a_message_that_is_not_utf8_keeps_its_bytes(hooked):
    hooked.write({".git/message": b"Caf\xe9\n"})
    assert hooked.run("warmstart-checkpoint", ".git/message").code == 0
    assert (hooked.path / ".git/message").read_bytes() == b"Caf\xe9\n\n%s\n" % TRAILERS.encode()


def test_the_message_is_found_when_the_runner_withholds_its_name(hooked):
    hooked.write({".git/hooks/commit-msg": "#!/bin/sh\nexec warmstart-checkpoint\n"})
    hooked.git("commit", "-m", "Add users")
    assert message(hooked).endswith(TRAILERS)


def test_no_failure_blocks_the_commit(hooked):
    hooked.write({".git/hooks/pre-commit": None, CONFIG: "max_drift: many\n"})
    result = hooked.run("git", "commit", "-am", "Add users")
    assert (result.code, "no checkpoint" in result.err) == (0, True)


def test_long_trailers_are_folded_read_back_and_replaced(hooked):
    switch(hooked, "feature/PROJ-1234-add-cursor-pagination-to-users")
    path = hand_off(hooked, "Cursors", "--exit-test", "pages", commit=False)
    hooked.git("add", "-A")
    hooked.write({"a.txt": "", "b.txt": ""})
    hooked.warmstart("verify")
    hooked.git("commit", "-m", "Add users")
    first = message(hooked)
    hooked.git("commit", "--amend", "--no-edit")
    assert (message(hooked), max(map(len, first.splitlines())) <= 80) == (first, True)
    unfolded = hooked.git("log", "-1", "--format=%(trailers:unfold,keyonly)")
    assert unfolded.split() == ["Checkpoint", "Verified", "Exit-tests-met"]
    newest = hooked.warmstart("status", "--format", "json").json["checkpoints"][0]
    assert (newest["handoff"], newest["verified"]) == (path[14:-3], "pass")


def test_a_branch_with_no_handoff_names_no_other_work(hooked):
    switch(hooked, "parent")
    hand_off(hooked, "Cursors")
    switch(hooked, "child")
    hooked.commit("Add users", {"app.py": ""})
    assert message(hooked) == "Add users\n\nVerified: none"


def test_a_project_with_no_tests_has_not_failed_them(hooked):
    hooked.write({"tests.sh": "echo no tests yet; exit 5"})
    hooked.warmstart("verify")
    hooked.commit("Add users")
    assert message(hooked).endswith("Verified: none")


def test_the_config_can_turn_the_trailers_off(hooked):
    hooked.commit("Add users", {CONFIG: "trailers: false\n"})
    assert message(hooked) == "Add users"


def test_an_ordinary_commit_imports_nothing_slow(project):
    project.install_hooks()
    project.git("switch", "-qc", "topic")
    project.warmstart("verify")
    project.warmstart("handoff", "--objective", "Count", "--done", "Began", "--next", "Count on")
    project.warmstart(
        "decide", "Keep one constant", "--why", "it is enough", "--applies-to", "*.py"
    )
    for value in range(2):  # the second commit is told of the decision
        project.commit("Fill the cache", {"app.py": f"A = {value}\n"})
    project.write({"app.py": "A = 2\n", ".git/message": "Go on\n"})
    project.git("add", "app.py")
    script = (
        "import sys; before = set(sys.modules);"
        "from warmstart.githooks import check_logbook, checkpoint;"
        "check_logbook.main([]); checkpoint.main(['.git/message']);"
        "print(*set(sys.modules) - before)"
    )
    in_a_commit = {"GIT_INDEX_FILE": ".git/index", "PRE_COMMIT": "1"}
    result = project.run(sys.executable, "-c", script, env=os.environ | in_a_commit)
    assert "\nVerified: stale" in project.read(".git/message")
    assert "warmstart.checks.wiring" in result.out.split()
    assert not {"argparse", "markdown_it", "ruamel"} & set(result.out.split())
