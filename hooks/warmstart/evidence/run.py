"""Choose the project's setup, start or test command, and run its tests."""

import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from warmstart.config import Config
from warmstart.evidence.log import log_excerpt, log_line, read_blocks
from warmstart.evidence.process import run_command
from warmstart.evidence.records import RunResult
from warmstart.evidence.runners.parse import parse_test_output

Verb = Literal["setup", "start", "test"]


class ProjectCommand(NamedTuple):
    """Hold a command to run from the top of the work tree, and how a person would type it."""

    argv: tuple[str, ...]
    label: str


class TestRun(NamedTuple):
    """Hold one run of the tests. The failing tests' names and the excerpt are safe to print."""

    result: RunResult
    runners: tuple[str, ...]
    excerpt: str
    log: Path
    seconds: float
    timed_out: bool


def project_command(config: Config, verb: Verb) -> ProjectCommand | None:
    """Return the configured command, or else `init.sh VERB`. Return None if it is empty."""
    script: str | None = getattr(config.commands, verb)
    if script is None:
        script = shlex.join([f"./{config.paths.init}", verb])
    script = script.strip()
    # The shell runs init.sh too: Windows cannot start a script by itself.
    return ProjectCommand(("sh", "-c", script), script) if script else None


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
    process = run_command(
        command.argv, cwd, log, limit, on_tick=on_tick, env=env, spare_daemons=spare_daemons
    )
    output = parse_test_output(read_blocks(log))
    result = RunResult(process.exit_code, output.counts, tuple(map(log_line, output.failing)))
    return TestRun(
        result=result._replace(failing=()) if result.passed else result,
        runners=output.runners,
        excerpt=log_excerpt(log, failed=not result.passed),
        log=log,
        seconds=process.seconds,
        timed_out=process.timed_out,
    )
