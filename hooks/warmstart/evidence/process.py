"""Run a project's command with its output in a log, and leave none of its processes behind."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple, NoReturn

import psutil

from warmstart.errors import WarmstartError
from warmstart.evidence.log import BLOCK_BYTES, Log
from warmstart.git.repo import env_without_repository
from warmstart.shell.locate import with_shell

TICK_SECONDS = 0.1
GRACE_SECONDS = 3.0  # how long a process may take to clean up after SIGTERM
DRAIN_SECONDS = 2.0  # how long to wait for the pipe to close: a daemon may hold it for ever
TIMEOUT_EXIT_CODE = 124  # as from timeout(1)


class ProcessResult(NamedTuple):
    """Hold how a command ended. Death by signal N is exit code 128 + N, as in a shell."""

    exit_code: int
    seconds: float
    timed_out: bool = False


class RunningCommand:
    """Track a command that has been started."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        self._start_time = time.monotonic()
        self.spare_daemons = False

    @property
    def seconds(self) -> float:
        """Return the time since the command started."""
        return time.monotonic() - self._start_time

    def poll(self, wait: float = 0) -> int | None:
        """Return the exit code, or None if the command still runs after `wait` seconds."""
        try:
            code = self._process.wait(wait)
        except subprocess.TimeoutExpired:
            return None
        return code if code >= 0 else 128 - code

    def wait(
        self, limit: float | None, on_tick: Callable[[float], None] | None = None
    ) -> ProcessResult:
        """Wait until the command exits, or has run for `limit` seconds.

        `on_tick` receives the elapsed seconds, ten times a second.
        """
        while (code := self.poll(TICK_SECONDS)) is None:
            if limit and self.seconds >= limit:
                return ProcessResult(TIMEOUT_EXIT_CODE, self.seconds, timed_out=True)
            if on_tick:
                on_tick(self.seconds)
        return ProcessResult(code, self.seconds)


def run_command(
    argv: Sequence[str],
    cwd: Path,
    log: Log,
    limit: float | None = None,
    *,
    on_tick: Callable[[float], None] | None = None,
    env: Mapping[str, str] | None = None,
    spare_daemons: bool = False,
) -> ProcessResult:
    """Run a command until it exits or `limit` seconds pass, then stop its process tree.

    With `spare_daemons`, a command that exits by itself may leave a daemon, such as a build server.
    """
    with start_command(argv, cwd, log, env=env) as running:
        result = running.wait(limit, on_tick)
        running.spare_daemons = spare_daemons and not result.timed_out
    return result


@contextlib.contextmanager
def start_command(
    argv: Sequence[str], cwd: Path, log: Log, *, env: Mapping[str, str] | None = None
) -> Iterator[RunningCommand]:
    """Start a command, and stop its process tree when the block ends, however it ends.

    The command gets no input, no terminal and none of git's repository variables, unless `env`
    replaces the whole environment.
    """
    marker = f"WARMSTART_RUN_{os.urandom(8).hex()}"
    env = {**(env_without_repository() if env is None else env), marker: "1"}
    with exit_on_signals(), _open_log(log) as file:
        process = _spawn(argv, cwd, env)
        running = RunningCommand(process)
        failures: list[OSError] = []
        copier = threading.Thread(
            target=_copy_output, args=(process.stdout, file, failures), daemon=True
        )
        try:
            copier.start()
            yield running
        finally:
            _stop_process_tree(process, None if running.spare_daemons else marker)
            copier.join(DRAIN_SECONDS)
    if failures:
        raise _log_error(log, failures[0])


@contextlib.contextmanager
def exit_on_signals() -> Iterator[None]:
    """Turn termination signals into SystemExit, so that `finally` blocks run."""
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in signal.Signals:
                terminates = number.name in ("SIGTERM", "SIGHUP", "SIGQUIT")
                if terminates and signal.getsignal(number) is signal.SIG_DFL:
                    stack.callback(signal.signal, number, signal.signal(number, _exit))
        yield


def _exit(number: int, _frame: object) -> NoReturn:
    sys.exit(128 + number)


def _spawn(argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    argv, env = with_shell(argv, env)
    try:
        # A pipe, not the log itself: `echo > /dev/stderr` would empty a file.
        return subprocess.Popen(
            argv, cwd=cwd, env=env, bufsize=0, start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
    except (OSError, ValueError) as error:
        raise WarmstartError(
            f"cannot start {argv[0]}: {error}",
            f"check the command, and that {argv[0]} is on PATH",
        ) from error


def _open_log(log: Log) -> IO[bytes]:
    try:
        if isinstance(log, Path):
            log.parent.mkdir(parents=True, exist_ok=True)
        return log.open("wb", buffering=0)
    except OSError as error:
        raise _log_error(log, error) from error


def _log_error(log: Log, error: OSError) -> WarmstartError:
    return WarmstartError(
        f"cannot write the log {log}: {error.strerror}",
        "check the free space and the permissions of that folder",
    )


def _copy_output(pipe: IO[bytes], file: IO[bytes], failures: list[OSError]) -> None:
    """Copy `pipe` to `file`, and add any error to `failures` for the main thread to raise."""
    with pipe, contextlib.suppress(ValueError):  # the log was closed while a daemon wrote on
        try:
            while data := pipe.read(BLOCK_BYTES):
                file.write(data)
        except OSError as error:
            failures.append(error)


def _stop_process_tree(leader: subprocess.Popen[bytes], marker: str | None) -> None:
    """Stop the session that `leader` leads, and every session opened from it.

    A daemon has lost its parent, so it is recognised by the inherited environment variable
    `marker`. Without a `marker`, daemons keep running.
    """
    if sys.platform != "win32":
        _stop_sessions({leader.pid, *(_marked_sessions(marker) if marker else ())})
    elif leader.poll() is None:
        with contextlib.suppress(psutil.Error):
            _send_signal(signal.SIGTERM, psutil.Process(leader.pid).children(recursive=True))
    leader.kill()
    leader.wait()


def _stop_sessions(sessions: set[int]) -> None:
    """Send SIGTERM to the processes of `sessions`, then SIGKILL to those that remain."""
    remaining = _session_members(sessions)
    try:
        _send_signal(signal.SIGTERM, remaining)
        deadline = time.monotonic() + GRACE_SECONDS
        while remaining and time.monotonic() < deadline:
            time.sleep(0.02)
            remaining = _session_members(sessions)
    finally:  # a second Ctrl-C cuts the grace period short
        deadline = time.monotonic() + GRACE_SECONDS
        while remaining and time.monotonic() < deadline:
            _send_signal(signal.SIGKILL, remaining)
            time.sleep(0.02)
            remaining = _session_members(sessions)


def _send_signal(number: int, processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)


def _session_members(sessions: set[int]) -> list[psutil.Process]:
    """Return the processes in `sessions`, after adding to it the sessions that they opened."""
    table = list(_live_processes())
    while True:
        members = {process.pid: process for process, _, session in table if session in sessions}
        opened = {session for _, parent, session in table if parent in members} - sessions
        if not opened:
            return list(members.values())
        sessions |= opened


def _marked_sessions(marker: str) -> set[int]:
    """Return the sessions, other than our own, in which a process has the variable `marker`."""
    sessions = set()
    our_start = psutil.Process().create_time()  # no older process can have inherited it
    for process, _, session in _live_processes():
        with contextlib.suppress(psutil.Error, OSError):
            if process.create_time() >= our_start and marker in process.environ():
                sessions.add(session)
    return sessions - {os.getsid(0)}


def _live_processes() -> Iterator[tuple[psutil.Process, int, int]]:
    """Yield each process, its parent id and its session id. Skip zombies: containers keep them."""
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.status() != psutil.STATUS_ZOMBIE:
                yield process, process.ppid(), os.getsid(process.pid)
