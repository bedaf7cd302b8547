"""Run the project's tests and read what they report."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from warmstart.evidence import process
from warmstart.evidence.commands import Command
from warmstart.evidence.counts import Counts, describe, is_pass
from warmstart.evidence.logs import blocks
from warmstart.evidence.output import read_results
from warmstart.evidence.preview import preview, safe_line


class TestRun(NamedTuple):
    """One run of the tests. `failing` and `preview` are redacted and safe to print."""

    exit_code: int
    counts: Counts | None  # None when the output does not say
    failing: tuple[str, ...]
    runners: tuple[str, ...]
    preview: str
    log: Path
    seconds: float
    timed_out: bool

    @property
    def passed(self) -> bool:
        """Whether it exited with 0, and its output shows neither a failure nor zero tests."""
        return is_pass(self.exit_code, self.counts, self.failing)

    @property
    def no_tests(self) -> bool:
        """Whether the runner says that it ran none."""
        return self.counts is not None and not self.counts.ran

    @property
    def counts_text(self) -> str:
        """Such as "41 passed, 1 failed", "no tests ran" or "count unknown"."""
        return describe(self.exit_code, self.counts)


def run_tests(
    command: Command,
    cwd: Path,
    log: Path,
    limit: float | None = None,
    *,
    on_tick: Callable[[float], None] | None = None,
    env: Mapping[str, str] | None = None,
    spare_daemons: bool = False,
) -> TestRun:
    """Run `command` for at most `limit` seconds, with all of its output in `log`."""
    outcome = process.run(
        command.argv, cwd, log, limit, on_tick=on_tick, env=env, spare_daemons=spare_daemons
    )
    results = read_results(blocks(log))
    failed = not is_pass(outcome.exit_code, results.counts, results.failing)
    return TestRun(
        outcome.exit_code,
        results.counts,
        tuple(map(safe_line, results.failing)) if failed else (),
        results.runners,
        preview(log, failed=failed),
        log,
        outcome.seconds,
        outcome.timed_out,
    )
