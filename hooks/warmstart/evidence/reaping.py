"""End a process and everything that it started."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

GRACE = 3.0  # seconds in which to clean up after SIGTERM


class Family:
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
