"""Run a command and stop its process tree (psutil)."""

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

from warmstart.errors import WarmstartError
from warmstart.evidence.log import BLOCK
from warmstart.git.repo import without_repository

# End a process and everything that it started.


GRACE = 3.0  # seconds in which to clean up after SIGTERM


class ProcessTree:
    """The processes of one command, which must lead a session and have `mark` in its environment.

    They are its session, the sessions that those open, and daemons, known by the inherited mark.
    """

    def __init__(self, leader: subprocess.Popen[bytes], mark: str) -> None:
        self._leader = leader
        self._mark = mark.encode()
        self._born = int(_stat(leader.pid)[19]) if _stat(leader.pid) else 0

    def end(self, *, daemons: bool) -> None:
        """Ask them to stop, then make them."""
        pid = self._leader.pid
        if sys.platform != "win32":
            _end_sessions({pid, *(self._daemon_sessions() if daemons else ())})
        elif self._leader.poll() is None:
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(pid)], capture_output=True)
        self._leader.kill()
        self._leader.wait()

    def _daemon_sessions(self) -> set[int]:
        marked = set(self._marked())
        return {session for pid, _, session in living() if pid in marked} - {os.getsid(0)}

    def _marked(self) -> Iterator[int]:
        if sys.platform == "linux":
            for pid, fields in _stats():
                with contextlib.suppress(OSError):
                    younger = int(fields[19]) >= self._born
                    if younger and self._mark in Path(f"/proc/{pid}/environ").read_bytes():
                        yield pid
        else:
            rows = _ps("-E", "-ww", "-o", "pid=", "-o", "command=")
            yield from (int(row.split()[0]) for row in rows if self._mark in row)


def living() -> Iterator[tuple[int, int, int]]:
    """The id, parent and session of each process. Zombies, which linger in containers, aside."""
    if sys.platform == "linux":
        rows = [(pid, fields[0], fields[1]) for pid, fields in _stats()]
    else:
        table = map(bytes.split, _ps("-o", "pid=", "-o", "state=", "-o", "ppid="))
        rows = [(int(row[0]), row[1], row[-1]) for row in table]
    for pid, state, parent in rows:
        if not state.startswith(b"Z"):
            with contextlib.suppress(OSError):
                yield pid, int(parent), os.getsid(pid)


def _end_sessions(sessions: set[int]) -> None:
    left = _members(sessions)
    try:
        _send(signal.SIGTERM, left)
        deadline = time.monotonic() + GRACE
        while left and time.monotonic() < deadline:
            time.sleep(0.02)
            left = _members(sessions)
    finally:  # a second Ctrl-C cuts the grace short
        deadline = time.monotonic() + GRACE
        while left and time.monotonic() < deadline:
            _send(signal.SIGKILL, left)
            time.sleep(0.02)
            left = _members(sessions)


def _send(number: int, pids: set[int]) -> None:
    for pid in pids:
        with contextlib.suppress(OSError):
            os.kill(pid, number)


def _members(sessions: set[int]) -> set[int]:
    """Who lives in `sessions`, to which the sessions that they have opened are added."""
    table = list(living())
    while True:
        members = {pid for pid, _, session in table if session in sessions}
        opened = {session for _, parent, session in table if parent in members} - sessions
        if not opened:
            return members
        sessions |= opened


def _stats() -> Iterator[tuple[int, list[bytes]]]:
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        if fields := _stat(pid):
            yield pid, fields


def _stat(pid: int) -> list[bytes]:
    """The fields of `proc_pid_stat(5)` that follow the command's name."""
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return []


def _ps(*options: str) -> list[bytes]:
    return subprocess.run(["ps", "-A", *options], capture_output=True).stdout.splitlines()


# Run a project's command with its output in a log, and leave no process behind.


TICK = 0.1
DRAIN = 2.0  # seconds to wait for the pipe to close: a daemon may hold it for ever


class ProcessResult(NamedTuple):
    """How a command ended. Death by signal N is exit code 128 + N, as in a shell."""

    exit_code: int
    seconds: float
    timed_out: bool = False


class Running:
    """A command that has been started."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        self._began = time.monotonic()
        self.spare_daemons = False

    @property
    def seconds(self) -> float:
        """The time since it was started."""
        return time.monotonic() - self._began

    def poll(self, wait: float = 0) -> int | None:
        """Its exit code, or None if it still runs after `wait` seconds."""
        try:
            code = self._process.wait(wait)
        except subprocess.TimeoutExpired:
            return None
        return code if code >= 0 else 128 - code


def run(
    argv: Sequence[str],
    cwd: Path,
    log: Path,
    limit: float | None = None,
    *,
    on_tick: Callable[[float], None] | None = None,
    env: Mapping[str, str] | None = None,
    spare_daemons: bool = False,
) -> ProcessResult:
    """Run to the end, or for `limit` seconds. What it leaves in the background is stopped.

    `on_tick` gets the seconds so far, ten times a second.
    With `spare_daemons`, a run that ends by itself may leave daemons, such as a build server.
    """
    with started(argv, cwd, log, env=env) as running:
        while (code := running.poll(TICK)) is None and (not limit or running.seconds < limit):
            if on_tick:
                on_tick(running.seconds)
        seconds = running.seconds
        running.spare_daemons = spare_daemons and code is not None
    return (
        ProcessResult(124, seconds, timed_out=True)
        if code is None
        else ProcessResult(code, seconds)
    )


@contextlib.contextmanager
def started(
    argv: Sequence[str], cwd: Path, log: Path, *, env: Mapping[str, str] | None = None
) -> Iterator[Running]:
    """Start a command, and stop it with all its children when the block ends, however it ends.

    It gets no input, no terminal and none of git's repository variables, unless `env` replaces
    the whole environment.
    """
    mark = f"WARMSTART_RUN_{os.urandom(8).hex()}"
    env = {**(without_repository() if env is None else env), mark: "1"}
    with exit_on_signals(), _open_log(log) as file:
        process = _spawn(argv, cwd, env)
        family, running = ProcessTree(process, mark), Running(process)
        failures: list[OSError] = []
        pump = threading.Thread(target=_pump, args=(process.stdout, file, failures), daemon=True)
        try:
            pump.start()
            yield running
        finally:
            family.end(daemons=not running.spare_daemons)
            pump.join(DRAIN)
    if failures:
        raise _unwritable(log, failures[0])


@contextlib.contextmanager
def exit_on_signals() -> Iterator[None]:
    """Turn the signals that ask us to end into SystemExit, so that `finally` blocks run."""
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in signal.Signals:
                ends_us = number.name in ("SIGTERM", "SIGHUP", "SIGQUIT")
                if ends_us and signal.getsignal(number) is signal.SIG_DFL:
                    stack.callback(signal.signal, number, signal.signal(number, _exit))
        yield


def _exit(number: int, _frame: object) -> NoReturn:
    sys.exit(128 + number)


def _spawn(argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    try:
        # A pipe, not the log itself: `echo > /dev/stderr` would empty a file.
        return subprocess.Popen(
            argv, cwd=cwd, env=env, bufsize=0, start_new_session=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )  # fmt: skip
    except (OSError, ValueError) as error:
        raise WarmstartError(
            f"cannot start {argv[0]}: {error}",
            f"check the command, and that {argv[0]} is on PATH (on Windows, use Git Bash)",
        ) from error


def _open_log(log: Path) -> IO[bytes]:
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        return log.open("wb", buffering=0)
    except OSError as error:
        raise _unwritable(log, error) from error


def _unwritable(log: Path, error: OSError) -> WarmstartError:
    return WarmstartError(
        f"cannot write the log {log}: {error.strerror}",
        "check the free space and the permissions of that folder",
    )


def _pump(pipe: IO[bytes], file: IO[bytes], failures: list[OSError]) -> None:
    with pipe, contextlib.suppress(ValueError):  # the log was closed while a daemon wrote on
        try:
            while data := pipe.read(BLOCK):
                file.write(data)
        except OSError as error:
            failures.append(error)
