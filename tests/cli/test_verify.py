import contextlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.evidence import FAILING, PASSING, during_tests, head_code, on_disk, verify
from support.secrets import GITHUB_TOKEN

CONFIG = ".warmstart/config.yaml"


def test_a_pass_from_any_folder(project):
    result = project.warmstart("verify", cwd="docs/handoffs")
    *_, log, last = result.out.splitlines()
    assert (result.code, result.err) == (0, "")
    assert last.startswith(f"./init.sh test: pass, 2 passed, 0 failed, code {head_code(project)} (")
    assert Path(log.removeprefix("Log: ")).read_text() == "1..2\nok 1 - lists\nok 2 - pages\n"
    assert project.git("status", "--porcelain") == ""


def test_json(project):
    project.commit("Break it", {"tests.sh": FAILING})
    project.write({"new.py": ""})
    result = verify(project)
    assert result.pop("seconds") >= 0
    assert Path(result.pop("log")).read_text().strip() == result.pop("preview")
    assert result == {
        "verified": "fail", "command": "./init.sh test", "exit_code": 1, "timed_out": False,
        "runners": ["TAP"], "counts": {"passed": 1, "failed": 1, "skipped": 0},
        "failing": ["pages"], "code": on_disk(project).code, "changed": [],
        "untracked": ["new.py"], "litter": [], "gone": [], "gone_failing": [], "count_fell": None,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("script", "code", "said"),
    [
        ("echo fine", 0, "unconfirmed, count unknown, code"),
        ("exit 7", 1, "fail, count unknown, exit 7, code"),
        ("echo no tests yet; exit 5", 1, "fail, no tests ran, code"),
        ("echo 1..0", 1, "No test ran"),
        ("echo 'ok 1 # SKIP'", 1, "fail, no tests ran, 1 skipped, code"),
        (f"({FAILING}) | cat", 1, "exited with 0, but its output or a report shows"),
        (f"{PASSING}exit 2", 1, "fail, 2 passed, 0 failed, exit 2, code"),
    ],
)
def test_what_counts_as_a_pass(project, script, code, said):
    project.write({"tests.sh": script})
    result = project.warmstart("verify")
    assert result.code == code
    assert said in result.out


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo Ready", "init.sh has no verb `test`"),
        ("case $1 in setup) make ;; esac", "init.sh has no verb `test`"),
    ],
)
def test_an_exit_code_that_proves_nothing_is_no_pass(project, script, cause):
    project.write({"init.sh": f"#!/bin/sh\n{script}\n"})
    result = project.warmstart("verify")
    assert (result.code, result.out) == (2, "")
    assert cause in result.err
    assert project.warmstart("resume", "--format", "json").json["verified"] == "none"


def test_a_command_that_cannot_fail_is_unconfirmed_with_the_reason(project):
    project.write({"init.sh": "#!/bin/sh\ncase $1 in test) sh -c false || true ;; esac\n"})
    result = project.warmstart("verify")
    assert (result.code, "unconfirmed, count unknown" in result.out) == (0, True)
    assert "init.sh:2: the test command cannot fail" in result.err


def test_real_pytest_with_nothing_to_run(project):
    project.write({CONFIG: "commands: {test: PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest}\n"})
    result = verify(project)
    assert (result["verified"], result["exit_code"], result["counts"]["passed"]) == ("fail", 5, 0)


def test_a_time_limit(project):
    during_tests(project, "sleep 60")
    result = verify(project, "--timeout", "0.1")
    assert (result["verified"], result["timed_out"]) == ("fail", True)


@pytest.mark.parametrize("limit", ["0", "-1", "nan", "soon"])
def test_a_bad_time_limit(blank, limit):
    result = blank.warmstart("verify", f"--timeout={limit}")
    assert (result.code, "not a number of seconds" in result.err) == (2, True)


@pytest.mark.parametrize("files", [{"init.sh": None}, {CONFIG: "commands: {test: ''}\n"}])
def test_nothing_to_run(project, files):
    project.write(files)
    result = project.warmstart("verify")
    assert (result.code, on_disk(project).state) == (2, "none")
    assert "there is nothing to run" in result.err


def test_secrets_reach_neither_the_screen_nor_the_record(project):
    project.write({CONFIG: f"commands:\n  test: echo not ok 1 - {GITHUB_TOKEN}\n"})
    assert GITHUB_TOKEN not in project.warmstart("verify").text
    record = on_disk(project).record
    assert (record.command, record.failing) == ("echo not ok 1 - [redacted]", ("[redacted]",))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_person_at_a_terminal_sees_progress(project, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    during_tests(project, "echo working; until [ -f .git/seen ]; do sleep 0.02; done")
    screen, terminal = os.openpty()
    argv = ["warmstart", "verify", "--timeout", "20"]
    with subprocess.Popen(argv, cwd=project.path, stdout=terminal, stderr=terminal) as child:
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as stream:
            while data := stream.read(4096):
                shown += data
                if b"  working" in shown:
                    project.write({".git/seen": ""})
    assert child.returncode == 0
    assert b"  working\r\x1b[K" in shown


def test_progress_is_shown_without_a_terminal_when_asked_for(project):
    project.write({"tests.sh": "echo compiling; sleep 1.3\n"})
    assert "0:01  compiling\n" in project.warmstart("verify", "--progress").err


def test_a_missing_program_points_to_the_setup_command(project):
    project.write({".warmstart/config.yaml": "commands: {setup: make deps, test: .venv/bin/t}\n"})
    assert "may not be set up yet.\n  fix: make deps\n" in project.warmstart("verify").out
