import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from warmstart.errors import WarmstartError
from warmstart.evidence import log, process
from warmstart.evidence.log import read_blocks

posix = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
DETACH = f"'{sys.executable}' -c 'import os, sys; os.setsid(); os.execvp(\"sh\", sys.argv[1:])'"
SLEEPER = "sh -c 'echo $$ > new; mv new pid; exec sleep 60'"
WAIT = "while [ ! -f pid ]; do sleep 0.02; done"


@pytest.fixture
def sh(tmp_path):
    return lambda script, **options: process.run_command(
        ["sh", "-c", script], tmp_path, tmp_path / "logs/run.log", **options
    )


def sleeper(folder):
    while not (folder / "pid").exists():
        time.sleep(0.02)
    return int((folder / "pid").read_text())


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_both_streams_reach_the_log(sh, tmp_path):
    outcome = sh("echo one; echo two >/dev/stderr; printf three; exit 3")
    assert (outcome.exit_code, outcome.timed_out) == (3, False)
    assert (tmp_path / "logs/run.log").read_text() == "one\ntwo\nthree"


def test_no_input_and_no_repository_variables(sh, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", "/elsewhere")
    monkeypatch.setenv("GIT_INDEX_FILE", "/elsewhere/index")
    sh('cat; echo "[${GIT_DIR:-}${GIT_INDEX_FILE:-}]"')
    assert (tmp_path / "logs/run.log").read_text() == "[]\n"


def test_an_endless_line_is_logged_whole_and_handed_on_cut(sh, tmp_path):
    sh("head -c 3000000 /dev/zero; echo; echo end")
    lines = "".join(read_blocks(tmp_path / "logs/run.log")).splitlines()
    assert (tmp_path / "logs/run.log").stat().st_size == 3_000_005
    assert len(lines[0]) <= log.BLOCK_BYTES + log.LONGEST_LINE
    assert lines[1:] == ["end"]


@posix
def test_death_by_signal_reads_as_in_a_shell(sh):
    assert sh("kill -9 $$").exit_code == 137


@posix
def test_the_time_limit_ends_a_run_that_ignores_sigterm(sh, tmp_path, monkeypatch):
    monkeypatch.setattr(process, "GRACE_SECONDS", 0.2)
    outcome = sh(f"trap '' TERM; {SLEEPER} & wait", limit=0.3, on_tick=lambda _: sleeper(tmp_path))
    assert outcome.timed_out
    assert not alive(sleeper(tmp_path))


@posix
def test_a_background_child_that_holds_the_pipe_is_stopped(sh, tmp_path):
    assert sh(f"{SLEEPER} & {WAIT}").exit_code == 0
    assert not alive(sleeper(tmp_path))


@posix
def test_a_daemon_whose_parent_is_gone_is_stopped(sh, tmp_path):
    assert sh(f"{DETACH} {SLEEPER} & {WAIT}").exit_code == 0
    assert not alive(sleeper(tmp_path))


@posix
def test_a_spared_daemon_that_holds_the_pipe_is_not_waited_for(sh, tmp_path, monkeypatch):
    monkeypatch.setattr(process, "DRAIN_SECONDS", 0.1)
    assert sh(f"{DETACH} {SLEEPER} & {WAIT}", spare_daemons=True).exit_code == 0
    assert alive(sleeper(tmp_path))
    os.kill(sleeper(tmp_path), signal.SIGKILL)


@posix
def test_a_server_is_stopped_with_a_child_in_a_session_of_its_own(tmp_path):
    argv = ["sh", "-c", f"{DETACH} {SLEEPER} & wait"]
    with process.start_command(argv, tmp_path, tmp_path / "log") as server:
        assert alive(sleeper(tmp_path))
        assert server.poll() is None
    assert server.poll() == 128 + signal.SIGTERM
    assert not alive(sleeper(tmp_path))


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"])
def test_a_signal_to_us_leaves_no_child(tmp_path, name):
    code = (
        "import pathlib, signal, sys; from warmstart.evidence.process import run_command;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "signal.signal(signal.SIGHUP, signal.SIG_DFL);"
        "signal.signal(signal.SIGQUIT, signal.SIG_DFL);"
        "run_command(['sh', '-c', sys.argv[1]], pathlib.Path(), pathlib.Path('log'))"
    )
    argv = [sys.executable, "-c", code, f"{SLEEPER} & wait"]
    with subprocess.Popen(argv, cwd=tmp_path, stderr=subprocess.DEVNULL) as parent:
        child = sleeper(tmp_path)
        parent.send_signal(getattr(signal, name))
    assert parent.returncode != 0
    assert not alive(child)


def test_a_missing_program_is_explained(tmp_path):
    with pytest.raises(WarmstartError, match="cannot start no-such-program"):
        process.run_command(["no-such-program"], tmp_path, tmp_path / "log")


def test_a_log_that_cannot_be_written_is_explained(sh, tmp_path):
    (tmp_path / "logs").touch()
    with pytest.raises(WarmstartError, match="cannot write the log"):
        sh("true")
