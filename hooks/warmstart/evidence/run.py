"""Choose the project's setup, start or test command, and run its tests."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from warmstart.config import CONFIG_PATH, Config
from warmstart.evidence.log import Log, ends_in_progress, log_excerpt, log_line, read_blocks
from warmstart.evidence.names import Outcome, TestResult, files_in_output, results_in_output
from warmstart.evidence.process import run_command
from warmstart.evidence.records import Counts, RunResult, TestNames
from warmstart.evidence.reports import ReportedTests, Reports
from warmstart.evidence.runners.base import MAX_FAILING_NAMES
from warmstart.evidence.runners.parse import ParsedOutput, parse_test_output
from warmstart.logbook.store import Logbook

UNCONFIRMED_FIX = (
    "let a known test runner print its summary, print TAP lines such as `ok 1 - NAME`, or set "
    f"junit_report in {CONFIG_PATH} to a JUnit XML report that the command writes"
)
UNREADABLE_FIX = "have the runner write whole JUnit XML, or narrow junit_report to the reports"

_MAX_NAMES = 500_000  # bounds the memory that endless output can take
_PYTEST_SETTINGS = (
    "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "tox.ini",
    "setup.cfg", "Makefile",
)  # fmt: skip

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
    log: Log
    seconds: float
    timed_out: bool
    names: TestNames  # by every name that the run gave them, with whole files
    tests: list[TestResult]  # each once, as far as the run named them
    unreadable: tuple[str, ...]  # each report that could not be read, with the reason


def project_command(config: Config, verb: Verb) -> ProjectCommand | None:
    """Return the configured command, or else `init.sh VERB`. Return None if it is empty."""
    script: str | None = getattr(config.commands, verb)
    if script is None:
        script = shlex.join([f"./{config.paths.init}", verb])
    script = script.strip()
    # The shell runs init.sh too: Windows cannot start a script by itself.
    return ProjectCommand(("sh", "-c", script), script) if script else None


def run_tests(
    logbook: Logbook,
    command: ProjectCommand,
    cwd: Path,
    log: Log,
    limit: float | None,
    env: Mapping[str, str],
    *,
    on_tick: Callable[[Log, float], None] | None = None,
    spare_daemons: bool = False,
) -> TestRun:
    """Run `command` in a checkout for at most `limit` seconds, and read its output and reports.

    `on_tick` receives the log and the elapsed seconds.
    """
    repo = logbook.repo
    with repo.local_state.scratch_dir() as scratch:
        reports = Reports(cwd, logbook.config.junit_report, scratch, repo.nested_work_trees)

        def tick(seconds: float) -> None:
            reports.keep_pytest_report()
            if on_tick:
                on_tick(log, seconds)

        # A report quotes the output of failed tests.
        if not (repo.local_state.is_in_work_tree(scratch) or _sets_pytest_report(logbook)):
            env = reports.env_for_pytest(env)
        process = run_command(
            command.argv, cwd, log, limit, on_tick=tick, env=env, spare_daemons=spare_daemons
        )
        output = parse_test_output(read_blocks(log))
        reported = reports.read(log, output.runners)
    result = _result_of(process.exit_code, output, reported)
    if result.passed and ends_in_progress(log):
        result = result._replace(error="it stops among the tests")
    tests, aliases = _named_tests(log, result, reported)
    return TestRun(
        result=result,
        runners=output.runners,
        excerpt=log_excerpt(log, failed=not result.passed),
        log=log,
        seconds=process.seconds,
        timed_out=process.timed_out,
        names=_by_outcome([*tests, *aliases, *(TestResult(n, "failed") for n in output.failing)]),
        tests=tests,
        unreadable=tuple(map(log_line, reported.unreadable)),
    )


def _sets_pytest_report(logbook: Logbook) -> bool:
    """Return whether the project asks pytest for a report, or turns that plugin off.

    Our option would then take the place of the project's, or be an error.
    """
    repo = logbook.repo
    settings = [path for path in repo.files() if os.path.basename(path) in _PYTEST_SETTINGS]
    files = (repo.top / path for path in (*settings, CONFIG_PATH, logbook.config.paths.init))
    return any(re.search(rb"junit-?xml", file.read_bytes()) for file in files if file.is_file())


def _result_of(exit_code: int, output: ParsedOutput, reported: ReportedTests) -> RunResult:
    """Combine the output and the reports. A failure in either is a failure.

    A report that cannot be read may hold one, so the run is then not confirmed.
    """
    totals = Counter(outcome for _, outcome in reported.results)
    failing = [name for name, outcome in reported.results if outcome == "failed"]
    counts = output.counts
    if counts is None and reported.is_written and (failing or not output.failing):
        counts = Counts(totals["passed"], totals["failed"], totals["skipped"])
        if set(output.runners) - {"pytest", "Gradle"}:
            counts = None  # the reports may lack that runner's tests
    elif counts and failing and not counts.failed:
        counts = counts._replace(failed=len(failing))
    return RunResult(
        exit_code,
        counts,
        tuple(map(log_line, output.failing or failing[:MAX_FAILING_NAMES])),
        log_line(output.error),
        confirmed=(output.confirmed or totals["passed"] > 0) and not reported.unreadable,
    )


def _named_tests(
    log: Log, result: RunResult, reported: ReportedTests
) -> tuple[list[TestResult], list[TestResult]]:
    """Return the run's tests, and then the other names that the output gives them or their files.

    In a run that did not fail, a line that names a failure is a first try or a test's own output.
    """
    lines = results_in_output(read_blocks(log), of_pytest=not reported.is_from_pytest)
    printed = [
        test for test in islice(lines, _MAX_NAMES) if result.failed or test.outcome != "failed"
    ]
    has_skips = bool(result.counts and result.counts.skipped)
    files = list(islice(files_in_output(read_blocks(log), has_skips=has_skips), _MAX_NAMES))
    if reported.results and result.counts and len(reported.results) >= result.counts.ran:
        return reported.results, printed + files
    return reported.results + printed, files


def _by_outcome(results: Iterable[TestResult]) -> TestNames:
    names: dict[Outcome, set[str]] = {"passed": set(), "failed": set(), "skipped": set()}
    for name, outcome in results:
        names[outcome].add(name)
    return TestNames(*(tuple(sorted(group)) for group in names.values()))
