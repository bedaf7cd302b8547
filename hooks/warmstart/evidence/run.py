"""Choose and run the test command."""

import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from warmstart.config import Config
from warmstart.evidence import process
from warmstart.evidence.log import blocks, log_line, preview
from warmstart.evidence.records import Counts, describe, is_pass
from warmstart.evidence.runners.parse import read_results

# Which command sets up, starts or tests the project.


Verb = Literal["setup", "start", "test"]


class ProjectCommand(NamedTuple):
    """What to run from the top of the work tree, and the same as a person would type it."""

    argv: tuple[str, ...]
    label: str


def project_command(config: Config, verb: Verb) -> ProjectCommand | None:
    """The configured command, or else the verb of `init.sh`. None if there is nothing to do."""
    script: str | None = getattr(config.commands, verb)
    if script is None:
        script = shlex.join([f"./{config.paths.init}", verb])
    script = script.strip()
    # The shell runs init.sh too: Windows cannot start a script by itself.
    return ProjectCommand(("sh", "-c", script), script) if script else None


# Run the project's tests and read what they report.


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
    command: ProjectCommand,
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
        tuple(map(log_line, results.failing)) if failed else (),
        results.runners,
        preview(log, failed=failed),
        log,
        outcome.seconds,
        outcome.timed_out,
    )
