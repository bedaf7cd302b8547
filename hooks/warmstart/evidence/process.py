"""Run a project's command with its output in a log, and leave no process behind."""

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
from warmstart.evidence.logs import BLOCK
from warmstart.evidence.reaping import Family
from warmstart.git.environment import without_repository

TICK = 0.1
DRAIN = 2.0  # seconds to wait for the pipe to close: a daemon may hold it for ever


class Outcome(NamedTuple):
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
) -> Outcome:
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
    return Outcome(124, seconds, timed_out=True) if code is None else Outcome(code, seconds)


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
        family, running = Family(process, mark), Running(process)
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
