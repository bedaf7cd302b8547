import os
import signal
import subprocess
import sys
import tempfile
import time

import pytest

from support.bootstrap import bootstrap, configure

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses signals and ps")


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


def hanging(pid_file):
    read_only = "mkdir -p a/b && chmod 500 a"
    return f"{read_only}; sleep 60 & echo $! > pid && mv pid '{pid_file}'; wait"


def is_alive(pid):
    try:
        os.kill(pid, 0)
        with open(f"/proc/{pid}/stat") as stat:  # a container may never collect its zombies
            return ") Z " not in stat.read()
    except ProcessLookupError:
        return False
    except FileNotFoundError:
        return sys.platform != "linux"


@pytest.mark.parametrize("step", ["setup", "start", "test"])
def test_a_time_out_leaves_nothing(project, tmp_path, temporary, step):
    configure(project, **{step: hanging(tmp_path / "pid"), f"{step}_timeout": 1})
    details = bootstrap(project)[1]["test" if step == "test" else "start"]
    assert "still ran after" in details["evidence"]
    assert not is_alive(int((tmp_path / "pid").read_text()))
    assert list(temporary.iterdir()) == []


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_an_interrupt_leaves_nothing(project, tmp_path, temporary, name):
    configure(project, setup=hanging(tmp_path / "pid"))
    # A shell's background job starts with Ctrl-C ignored, and so would this child.
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(["warmstart", "bootstrap"], cwd=project.path, preexec_fn=restore) as run:
        while not (tmp_path / "pid").exists() and run.poll() is None:
            time.sleep(0.02)
        run.send_signal(signal.Signals[name])
    assert run.returncode == 128 + signal.Signals[name]
    assert not is_alive(int((tmp_path / "pid").read_text()))
    assert list(temporary.iterdir()) == []


def test_children_get_no_input_and_no_repository(project, monkeypatch):
    configure(project, test='! read -r line && test -z "${GIT_DIR-}" && git init -q scratch')
    monkeypatch.setenv("GIT_DIR", str(project.path / ".git"))
    assert project.run("warmstart", "bootstrap", input="typed\n").code == 0
    assert project.git("config", "core.bare") == "false"
