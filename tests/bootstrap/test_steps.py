import socket

import pytest

from support.bootstrap import PASSING, SERVER, bootstrap, configure, free_port, serving
from support.project import INIT_SH
from support.secrets import GITHUB_TOKEN


def test_a_sound_project(project):
    unmet, details = bootstrap(project)
    assert unmet == []
    assert details["test"]["evidence"] == "`./init.sh test`: 2 passed, 0 failed"
    assert project.git("status", "--porcelain", "--ignored") == ""


def test_a_quiet_runner_is_unconfirmed_and_fails_nothing(project):
    configure(project, test="test -f app.py")
    unmet, details = bootstrap(project)
    assert unmet == []
    assert "unconfirmed" in details["test"]["evidence"]
    assert "junit_report" in details["test"]["fix"]


def test_a_failure_is_shown_with_its_output_and_log(project):
    configure(project, start=f"echo '::error::{GITHUB_TOKEN}'; exit 3")
    result = project.warmstart("bootstrap", cwd="docs")
    assert result.code == 1
    answers = [line.partition(" (")[0] for line in result.out.splitlines() if " s): " in line]
    assert answers == [
        "NO  can start", "yes can test", "yes can see progress", "yes can pick up next steps",
    ]  # fmt: skip
    assert "exited with 3\n    | ::error::[redacted]\n    log: " in result.out
    assert GITHUB_TOKEN not in result.text
    assert "::error::" in project.read(".git/warmstart/bootstrap/start.log")


def test_nothing_is_tested_after_a_failed_setup(project, tmp_path):
    configure(project, setup="exit 1", test=f"touch '{tmp_path}/tested'")
    assert bootstrap(project)[0] == ["start", "test"]
    assert not (tmp_path / "tested").exists()


def test_setup_must_survive_a_second_run(project):
    configure(project, setup="mkdir build")
    unmet, details = bootstrap(project)
    assert unmet == ["start"]
    assert details["start"]["evidence"].endswith("when run a second time")


def test_what_setup_starts_lives_until_the_tests(project):
    configure(project, setup="sleep 60 & echo $! > pid", test="kill -0 $(cat pid)")
    assert bootstrap(project)[0] == []


@pytest.mark.parametrize(
    ("test", "evidence"),
    [
        ("sh tests.sh; exit 1", "2 passed"),
        ("printf '1..0\\n' | grep .", "no tests ran"),
        ('echo "no tests yet"; exit 5', "init.sh:14: the test command has no tests to run yet"),
        ("sh tests.sh || true", "cannot fail"),
        ("true", "does nothing"),
    ],
)
def test_cannot_test(project, test, evidence):
    project.commit("Change the tests", {"init.sh": INIT_SH.replace("sh tests.sh", test)})
    unmet, details = bootstrap(project)
    assert unmet == ["test"]
    assert evidence in details["test"]["evidence"]


def test_a_script_that_is_executable_only_on_disk(project):
    project.git("update-index", "--chmod=-x", "init.sh")
    project.git("commit", "-qm", "Lose the bit")
    unmet, details = bootstrap(project)
    assert unmet == ["start", "test"]
    assert details["start"]["fix"].startswith("chmod +x init.sh")


def test_a_script_that_takes_no_verbs(project):
    project.commit("Use our own", {"init.sh": "#!/bin/sh\nmkdir -p build\n"})
    unmet, details = bootstrap(project)
    assert unmet == ["test"]
    assert "commands: {test:" in details["test"]["fix"]
    configure(project, setup="./init.sh", test=f"test -d build && {PASSING}")
    assert bootstrap(project)[0] == []


@pytest.mark.parametrize(
    ("script", "fix"),
    [
        (
            "#!/bin/sh\ncase $1 in setup) ;; *) exit 2 ;; esac",
            "no verb `start`",
        ),
        (INIT_SH.replace("/bin/sh", "/nowhere/bash"), "`#!/usr/bin/env bash`"),
    ],
    ids=["verb", "interpreter"],
)
def test_a_script_that_cannot_be_called_so(project, script, fix):
    project.commit("Use our own", {"init.sh": script})
    assert fix in bootstrap(project)[1]["start"]["fix"]


@pytest.mark.parametrize("how", ["by port", "by url", "in the background"])
def test_a_server_is_awaited_and_stopped(project, how):
    port = free_port()
    start = serving(port) + (" &" if how == "in the background" else "")
    ready = {"ready_port": port} if how == "by port" else {"ready_url": f"http://127.0.0.1:{port}"}
    configure(project, start=start, files={"server.py": SERVER}, **ready)
    assert bootstrap(project)[0] == []
    with pytest.raises(ConnectionError):
        socket.create_connection(("127.0.0.1", port))


def test_a_server_that_never_gets_ready(project):
    port = free_port()
    ready = {"ready_url": f"http://127.0.0.1:{port}/broken", "start_timeout": 1}
    configure(project, start=serving(port), files={"server.py": SERVER}, **ready)
    unmet, details = bootstrap(project)
    assert unmet == ["start"]
    assert "start_timeout" in details["start"]["fix"]


def test_a_server_that_nothing_starts(project):
    configure(project, ready_port=free_port())
    assert bootstrap(project)[0] == ["start"]


def test_a_server_that_dies(project):
    configure(project, start="exit 7", ready_port=free_port())
    assert bootstrap(project)[1]["start"]["evidence"].endswith("exited with 7")


def test_a_port_that_was_already_taken(project):
    with socket.create_server(("127.0.0.1", 0)) as other:
        configure(project, start="sleep 60", ready_port=other.getsockname()[1])
        unmet, details = bootstrap(project)
    assert unmet == ["start"]
    assert "taken before the start" in details["start"]["evidence"]
