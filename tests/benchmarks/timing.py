"""Time whole processes, interleaved so that other load slows them all alike."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

WARM_UP = 2
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Case(NamedTuple):
    argv: list
    cwd: Path
    env: dict = {}  # noqa: RUF012
    prepare: Callable = lambda: None  # untimed, before each run
    stdin: bytes = b""
    exit_codes: tuple = (0,)


class Figure(NamedTuple):
    ms: float
    mb: float
    cpu_ms: float  # which other load disturbs less


def measure(cases, rounds):
    """Return the median times and the peak memory of each case."""
    samples, order, chance = {name: [] for name in cases}, list(cases), random.Random(0)
    for _ in range(WARM_UP + rounds):
        chance.shuffle(order)
        for name in order:
            samples[name].append(run_once(cases[name]))
    return {
        name: Figure(
            statistics.median(f.ms for f in runs[WARM_UP:]),
            max(f.mb for f in runs),
            statistics.median(f.cpu_ms for f in runs[WARM_UP:]),
        )
        for name, runs in samples.items()
    }


def run_once(case):
    case.prepare()
    env = {**os.environ, **case.env}
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
        given.write(case.stdin)
        given.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(
            case.argv, cwd=case.cwd, env=env, stdin=given, stdout=printed, stderr=printed
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in case.exit_codes:  # a failed run must not count as a fast one
            printed.seek(0)
            raise SystemExit(f"{case.argv} exited {process.returncode}:\n{printed.read().decode()}")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Figure(seconds * 1000, usage.ru_maxrss * RSS_UNIT / 1e6, cpu_seconds * 1000)
