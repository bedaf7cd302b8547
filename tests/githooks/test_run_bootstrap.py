import pytest

from support.project import LOGBOOK

RUNNER_CONFIG = """\
repos:
  - repo: local
    hooks:
      - {id: run-bootstrap, name: bootstrap, entry: warmstart-run-bootstrap, language: system,
         stages: [pre-push], always_run: true, pass_filenames: false}
"""


def add_remote(project):
    project.git("init", "-q", "--bare", "../remote.git")
    project.git("remote", "add", "origin", "../remote.git")


@pytest.mark.parametrize("caller", ["pre-commit", "prek", "git"])
def test_what_is_pushed_is_judged_and_not_what_is_checked_out(blank, caller):
    blank.commit("Start", {**LOGBOOK, ".pre-commit-config.yaml": RUNNER_CONFIG})
    add_remote(blank)
    if caller == "git":
        blank.write({".git/hooks/pre-push": '#!/bin/sh\nexec warmstart-run-bootstrap "$@"\n'})
    else:
        assert blank.run(caller, "install", "-t", "pre-push").code == 0
    blank.git("switch", "-qc", "broken")
    blank.commit("Lose the tests", {"tests.sh": None})
    blank.git("push", "origin", "main")
    blank.git("switch", "-q", "main")
    refused = blank.run("git", "push", "origin", "broken")
    assert refused.code == 1
    assert "NO  can test" in refused.text


def test_a_deletion_and_a_commit_with_no_logbook_are_left_alone(blank):
    blank.commit("Start", {"app.py": ""})
    add_remote(blank)
    blank.write({".git/hooks/pre-push": '#!/bin/sh\nexec warmstart-run-bootstrap "$@"\n'})
    assert blank.git("push", "-q", "origin", "main:old") == ""
    blank.commit("Add a broken logbook", {**LOGBOOK, "tests.sh": "exit 1"})
    assert blank.git("push", "-q", "origin", ":old") == ""
