"""Choose the project's setup, start or test command, and run its tests."""

import shlex
from collections import Counter
from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from warmstart.config import Config
from warmstart.evidence.log import ends_in_progress, log_excerpt, log_line, read_blocks
from warmstart.evidence.names import Reports, TestResult, results_in_output, results_in_reports
from warmstart.evidence.process import run_command
from warmstart.evidence.records import Counts, RunResult, TestNames
from warmstart.evidence.runners.base import MAX_FAILING_NAMES
from warmstart.evidence.runners.parse import ParsedOutput, parse_test_output

_MAX_NAMES = 500_000  # bounds the memory that endless output can take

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
    names: TestNames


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
    reports: Reports | None = None,
) -> TestRun:
    """Run `command` for at most `limit` seconds, with all of its output in `log`.

    The names of the tests are read only if `reports` is given.
    """
    process = run_command(
        command.argv, cwd, log, limit, on_tick=on_tick, env=env, spare_daemons=spare_daemons
    )
    output, names = parse_test_output(read_blocks(log)), TestNames()
    if reports:
        reported = results_in_reports(reports.written(read_blocks(log)))
        if reported is not None and output.counts is None:
            output = _completed_by_reports(output, reported)
        named = islice(results_in_output(read_blocks(log)), _MAX_NAMES)
        names = _test_names([*named, *(reported or ())], output)
    failing = tuple(map(log_line, output.failing))
    error = output.error or ("it stops among the tests" if ends_in_progress(log) else "")
    result = RunResult(process.exit_code, output.counts, failing, log_line(error))
    return TestRun(
        result=result._replace(failing=()) if result.passed else result,
        runners=output.runners,
        excerpt=log_excerpt(log, failed=not result.passed),
        log=log,
        seconds=process.seconds,
        timed_out=process.timed_out,
        names=names,
    )


def _completed_by_reports(output: ParsedOutput, results: list[TestResult]) -> ParsedOutput:
    """Fill in from JUnit XML what the output lacks.

    The counts are left unknown if the output shows a runner or a failure that the XML may lack.
    """
    failing = [name for name, outcome in results if outcome == "failed"]
    output = output._replace(failing=output.failing or tuple(failing[:MAX_FAILING_NAMES]))
    if set(output.runners) - {"pytest"} or (output.failing and not failing):
        return output
    totals = Counter(outcome for _, outcome in results)
    counts = Counts(totals["passed"], totals["failed"], totals["skipped"])
    return output._replace(counts=counts)


def _test_names(results: list[TestResult], output: ParsedOutput) -> TestNames:
    passed = {name for name, outcome in results if outcome == "passed"}
    failed = {name for name, outcome in results if outcome == "failed"}
    return TestNames(tuple(sorted(passed)), tuple(sorted({*failed, *output.failing})))
