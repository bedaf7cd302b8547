"""Run the project's tests, and record the result together with the code that they ran on.

The next commit's `Verified:` trailer and the next `handoff` report it. The full output goes to
a log. Arguments after `--` go to the test command, and the run is then recorded as partial.
Exits with 1 unless the tests passed on the code as it now stands.
"""

import argparse
import contextlib
import os
import re
import shlex
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from warmstart.cli.output import add_format_option, print_json, print_text
from warmstart.config import CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.evidence import records
from warmstart.evidence.log import log_line, progress_line
from warmstart.evidence.names import Reports
from warmstart.evidence.run import ProjectCommand, TestRun, project_command, run_tests
from warmstart.evidence.ticks import unticked_digests
from warmstart.evidence.trailers import verified_value
from warmstart.evidence.verdict import Verdict, scanned_verdict
from warmstart.evidence.worktree import WorkTreeScan, scan_work_tree
from warmstart.git.fingerprint import differing_paths, tree_fingerprint
from warmstart.git.repo import Repo, env_without_repository
from warmstart.logbook.branch import current_branch_state
from warmstart.logbook.plan_file import named_in
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.rules.contract import missing_verb_error, why_pass_is_meaningless
from warmstart.shell.init_script import passes_on_test_arguments, with_arguments
from warmstart.text.terminal import abbreviate_list, one_line, printable

_PYTEST_SETTINGS = (
    "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "tox.ini",
    "setup.cfg", "Makefile",
)  # fmt: skip

EXAMPLES = (
    "warmstart verify",
    "warmstart verify -- tests/test_users.py",
    "warmstart verify --timeout 600 --format json",
)


class _Verification(NamedTuple):
    """Hold a run, its record, and the verdict for the work tree as the run left it."""

    run: TestRun
    record: records.RunRecord
    verdict: Verdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument(
        "--timeout",
        type=_parse_seconds,
        metavar="SECONDS",
        help="stop the tests then, and record a fail",
    )
    parser.add_argument("--progress", action="store_true", help="show progress without a terminal")
    parser.add_argument(
        "arguments", nargs="*", metavar="-- ARGS", help="run part of the suite, such as one file"
    )
    add_format_option(parser)


def run(args: argparse.Namespace) -> int:
    """Verify the work tree."""
    logbook = open_logbook(Repo.find())
    with progress_line(sys.stderr, always=args.progress) as show:
        verification = _run_and_record(logbook, args.arguments, args.timeout, show)
    uncounted = verification.run.result.passed and verification.run.result.counts is None
    if uncounted and (problem := why_pass_is_meaningless(logbook)):
        print(f"warmstart: this pass proves little: {printable(str(problem))}", file=sys.stderr)
    if args.format == "json":
        print_json(_as_json(verification))
    else:
        print_text(_as_text(logbook, verification))
    return 0 if verification.verdict.state in ("pass", "partial") else 1


def _parse_seconds(text: str) -> float:
    if text.replace(".", "", 1).isdecimal() and float(text) > 0:
        return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")


def _run_and_record(
    logbook: Logbook,
    arguments: Sequence[str],
    limit: float | None,
    on_tick: Callable[[Path, float], None] | None,
) -> _Verification:
    """Run the tests and store a record. `on_tick` receives the log and the elapsed seconds.

    If `init.sh` has no `test` verb, a pass that rests on the exit code alone is an error, and
    nothing is stored.
    """
    problem = missing_verb_error(logbook, "test")
    repo = logbook.repo
    command = _with_arguments(logbook, _test_command(logbook), arguments)
    before = scan_work_tree(logbook)
    times = records.file_times(repo.top, before.untracked)
    unticked = unticked_digests(repo, {**before.tracked.edits, **before.untracked})
    run = _run_with_reports(logbook, command, limit, on_tick)
    if problem and run.result.passed and run.result.counts is None:
        raise WarmstartError(f"nothing shows that a test ran. {problem.cause}", problem.fix)
    after = scan_work_tree(logbook, only=before.untracked)
    written = {*after.unread, *_own_output_files(repo.top, before.untracked)}
    litter = records.litter_of_run(repo.top, records.load_records(repo), times, written)
    record = _build_record(logbook, command, run, before, after, litter)
    record = record._replace(partial=bool(arguments), unticked=unticked)
    records.save_record(repo, record, run.names)
    return _Verification(run, record, scanned_verdict(logbook, [record], after, litter))


def _run_with_reports(
    logbook: Logbook,
    command: ProjectCommand,
    limit: float | None,
    on_tick: Callable[[Path, float], None] | None,
) -> TestRun:
    """Run the tests, and read the JUnit XML that they write as well as their output."""
    top, log = logbook.repo.top, records.new_log_path(logbook.repo)
    with tempfile.TemporaryDirectory(prefix="warmstart-") as scratch:
        reports = Reports(top, logbook.config.junit_report, Path(scratch))

        def tick(seconds: float) -> None:
            reports.keep_pytest_report()
            if on_tick:
                on_tick(log, seconds)

        env = env_without_repository()
        if not _sets_pytest_report(logbook):
            env = reports.env_for_pytest(env)
        return run_tests(
            command, top, log, limit, on_tick=tick, env=env, spare_daemons=True, reports=reports
        )


def _sets_pytest_report(logbook: Logbook) -> bool:
    """Return whether the project asks pytest for a report, or turns that plugin off.

    Our option would then take the place of the project's, or be an error.
    """
    repo = logbook.repo
    settings = [path for path in repo.files() if os.path.basename(path) in _PYTEST_SETTINGS]
    files = (repo.top / path for path in (*settings, CONFIG_PATH, logbook.config.paths.init))
    return any(re.search(rb"junit-?xml", file.read_bytes()) for file in files if file.is_file())


def _with_arguments(
    logbook: Logbook, command: ProjectCommand, arguments: Sequence[str]
) -> ProjectCommand:
    """Return the command with `arguments`, or warn and return it as it is if it would drop them."""
    if not arguments:
        return command
    path, takes_arguments = CONFIG_PATH, True
    if logbook.config.commands.test is None:
        path = logbook.config.paths.init
        init_script = (logbook.repo.top / path).read_text(errors="replace")
        takes_arguments = passes_on_test_arguments(init_script)
    if takes_arguments and (script := with_arguments(command.label)):
        label = command.label.replace(' "$@"', "") + " " + shlex.join(arguments)
        return ProjectCommand(("sh", "-c", script, "sh", *arguments), label)
    print(
        f"warmstart: the test command in {path} takes no arguments, so it runs without them\n"
        '  fix: put "$@" where they belong; init.sh also needs `test) shift; run_test "$@" ;;`',
        file=sys.stderr,
    )
    return command


def _test_command(logbook: Logbook) -> ProjectCommand:
    config = logbook.config
    fix = f"set `commands: {{test: YOUR COMMAND}}` in {CONFIG_PATH}"
    if not (command := project_command(config, "test")):
        raise WarmstartError("there is nothing to run: `commands.test` is empty", fix)
    if config.commands.test is None and not (logbook.repo.top / config.paths.init).is_file():
        raise WarmstartError(f"there is nothing to run: {config.paths.init} is missing", fix)
    return command


def _build_record(
    logbook: Logbook,
    command: ProjectCommand,
    run: TestRun,
    before: WorkTreeScan,
    after: WorkTreeScan,
    litter: records.FileTimes,
) -> records.RunRecord:
    """Build the record of a run from the work tree before and after it."""
    repo = logbook.repo
    tested, remaining = before.tree(without=litter), after.tree(without=litter)
    on_disk = after.tree()
    return records.RunRecord(
        command=log_line(command.label),
        time=int(time.time()),
        exit_code=run.result.exit_code,
        counts=run.result.counts,
        failing=run.result.failing,
        error=run.result.error,
        log=run.log.name,
        code=tree_fingerprint(repo, tested, logbook.own_paths),
        tracked=before.tracked,
        untracked={
            path: entry
            for path, entry in before.untracked.items()
            if on_disk.entry(repo, path) == entry
        },
        litter=litter,
        edited=tuple(
            path for path in differing_paths(repo, tested, remaining) if not logbook.owns(path)
        ),
    )


def _own_output_files(top: Path, paths: Collection[str]) -> Iterator[str]:
    """Yield those of `paths` that receive our own output, as in `verify | tee out.txt`.

    They are the files that this process, or on Linux its pipeline, has open for writing.
    """
    candidates = [path for path in paths if not path.endswith(records.SOURCE_SUFFIXES)]
    files: list[Path | int] = [1, 2, *_files_written_by_pipeline()] if candidates else []
    outputs = set(map(_file_identity, files)) - {None}
    return (path for path in candidates if _file_identity(top / path) in outputs)


def _files_written_by_pipeline() -> Iterator[Path]:
    """Yield the files open for writing in our process group, where a shell puts a pipeline."""
    if sys.platform != "linux":  # elsewhere psutil does not report a file's mode
        return
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if os.getpgid(process.pid) == os.getpgrp():
                yield from (Path(file.path) for file in process.open_files() if file.mode != "r")


def _file_identity(file: Path | int) -> tuple[int, int] | None:
    """Return the device and inode of a regular file, or None for anything else."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _as_text(logbook: Logbook, verification: _Verification) -> str:
    """Return the log's excerpt and then the result, so that the last lines hold what matters."""
    run, record, verdict = verification
    lines = [run.excerpt, ""] if run.excerpt else []
    lines += _notes(verification)
    if run.result.passed and not run.names.passed and _has_exit_tests(logbook):
        lines.append("The output names no test that passed, so no exit test is met.")
        lines.append(f"  fix: make the test command verbose, or set junit_report in {CONFIG_PATH}")
    lines.append(f"Log: {run.log}")
    lines.append(f"{record.command}: {verified_value(verdict)} ({run.seconds:.1f} s)")
    return "\n".join(lines)


def _has_exit_tests(logbook: Logbook) -> bool:
    return bool(named_in(logbook.handoff(current_branch_state(logbook).current), "exit_tests"))


def _as_json(verification: _Verification) -> dict[str, object]:
    """Return what `--format json` prints."""
    run, record, verdict = verification
    return {
        "verified": verdict.state,
        "command": record.command,
        "exit_code": run.result.exit_code,
        "timed_out": run.timed_out,
        "seconds": round(run.seconds, 2),
        "runners": run.runners,
        "counts": None if run.result.counts is None else run.result.counts._asdict(),
        "failing": run.result.failing,
        "code": verdict.code,
        "changed": verdict.changed,
        "untracked": _tested_untracked(verification),
        "litter": sorted(record.litter),
        "preview": run.excerpt,
        "log": str(run.log),
    }


def _notes(verification: _Verification) -> Iterator[str]:
    run, record, verdict = verification
    if run.result.failing:
        yield f"Failing: {_list_names(run.result.failing, 10)}"
    if run.timed_out:
        yield "Stopped at the time limit."
    elif run.result.error and not run.result.exit_code:
        yield f"The command exited with 0, but its output shows an error: {run.result.error}"
    elif run.result.no_tests:
        yield "No test ran, and that is never a pass."
    elif not run.result.passed and not run.result.exit_code:
        yield "The command exited with 0, but its output reports failures."
    if record.partial:
        yield "A partial run: it is never reported as a pass of the whole suite."
    if untracked := _tested_untracked(verification):
        yield f"Tested, but not in git yet: {_list_names(untracked)}"
    if record.litter:
        yield f"Written during the run, and not ignored: {_list_names(sorted(record.litter))}"
    if verdict.changed:
        yield f"Changed while the tests ran: {_list_names(verdict.changed)}"
        yield "  fix: verify again; if the tests write these files, untrack and ignore them"


def _tested_untracked(verification: _Verification) -> list[str]:
    return sorted(verification.record.untracked.keys() - verification.record.litter)


def _list_names(names: Iterable[str], limit: int = 5) -> str:
    return abbreviate_list([one_line(name) for name in names], limit)
