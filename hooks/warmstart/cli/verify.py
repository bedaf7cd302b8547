"""Run the project's tests, and record the result together with the code that they ran on.

The next commit's `Verified:` trailer and the next `handoff` report it. The full output goes to
a log in the git directory. Exits with 1 unless the tests passed on the code as it now stands.
"""

import argparse
import contextlib
import os
import stat
import sys
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

from warmstart.cli.output import add_format_option, print_json, print_text
from warmstart.config import CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.evidence import records
from warmstart.evidence.log import log_line, progress_line
from warmstart.evidence.records import (
    SOURCE_SUFFIXES,
    FileTimes,
    RunRecord,
    file_times,
    litter_of_run,
)
from warmstart.evidence.run import ProjectCommand, TestRun, project_command, run_tests
from warmstart.evidence.trailers import verified_value
from warmstart.evidence.verdict import Verdict, scanned_verdict
from warmstart.evidence.worktree import WorkTreeScan, scan_work_tree
from warmstart.git.fingerprint import differing_paths, tree_fingerprint
from warmstart.git.repo import Repo
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.rules.contract import missing_verb_error, why_pass_is_meaningless
from warmstart.text.terminal import abbreviate_list, one_line, printable

FileIdentity = tuple[int, int]

EXAMPLES = ("warmstart verify", "warmstart verify --timeout 600 --format json")


class _Verification(NamedTuple):
    """Hold a run, its record, and the verdict for the work tree as the run left it."""

    run: TestRun
    record: RunRecord
    verdict: Verdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument(
        "--timeout",
        type=_parse_seconds,
        metavar="SECONDS",
        help="stop the tests then, and record a fail",
    )
    add_format_option(parser)


def run(args: argparse.Namespace) -> int:
    """Verify the work tree."""
    logbook = open_logbook(Repo.find())
    with progress_line(sys.stderr) as show:
        verification = _run_and_record(logbook, args.timeout, show)
    uncounted = verification.run.result.passed and verification.run.result.counts is None
    if uncounted and (problem := why_pass_is_meaningless(logbook)):
        print(f"warmstart: this pass proves little: {printable(str(problem))}", file=sys.stderr)
    if args.format == "json":
        print_json(_as_json(verification))
    else:
        print_text(_as_text(verification))
    return 0 if verification.verdict.state == "pass" else 1


def _parse_seconds(text: str) -> float:
    if text.replace(".", "", 1).isdecimal() and float(text) > 0:
        return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")


def _run_and_record(
    logbook: Logbook, limit: float | None, on_tick: Callable[[Path, float], None] | None
) -> _Verification:
    """Run the tests and store a record. `on_tick` receives the log and the elapsed seconds.

    If `init.sh` has no `test` verb, a pass that rests on the exit code alone is an error, and
    nothing is stored.
    """
    problem = missing_verb_error(logbook, "test")
    repo, command, log = logbook.repo, _test_command(logbook), records.new_log_path(logbook.repo)
    before = scan_work_tree(logbook)
    times = file_times(repo.top, before.untracked)
    tick = (lambda seconds: on_tick(log, seconds)) if on_tick else None
    run = run_tests(command, repo.top, log, limit, on_tick=tick, spare_daemons=True)
    if problem and run.result.passed and run.result.counts is None:
        raise WarmstartError(f"nothing shows that a test ran. {problem.cause}", problem.fix)
    after = scan_work_tree(logbook, only=before.untracked)
    written = {*after.unread, *_own_output_files(repo.top, before.untracked)}
    litter = litter_of_run(repo.top, records.load_records(repo), times, written)
    record = _build_record(logbook, command, run, before, after, litter)
    records.save_record(repo, record)
    return _Verification(run, record, scanned_verdict(logbook, [record], after, litter))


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
    litter: FileTimes,
) -> RunRecord:
    """Build the record of a run from the work tree before and after it."""
    repo = logbook.repo
    tested, remaining = (
        disk.tracked.plus(
            {path: entry for path, entry in disk.untracked.items() if path not in litter}
        )
        for disk in (before, after)
    )
    whole = after.tracked.plus(after.untracked)
    return RunRecord(
        command=log_line(command.label),
        time=int(time.time()),
        exit_code=run.result.exit_code,
        counts=run.result.counts,
        failing=run.result.failing,
        log=run.log.name,
        code=tree_fingerprint(repo, tested, logbook.own_paths),
        tracked=before.tracked,
        untracked={
            path: entry
            for path, entry in before.untracked.items()
            if whole.entry(repo, path) == entry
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
    candidates = [path for path in paths if not path.endswith(SOURCE_SUFFIXES)]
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


def _file_identity(file: Path | int) -> FileIdentity | None:
    """Return the device and inode of a regular file, or None for anything else."""
    try:
        status = os.stat(file)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _as_text(verification: _Verification) -> str:
    """Return the log's excerpt and then the result, so that the last lines hold what matters."""
    run, record, verdict = verification
    lines = [run.excerpt, ""] if run.excerpt else []
    lines += _notes(verification)
    lines.append(f"Log: {run.log}")
    lines.append(f"{record.command}: {verified_value(verdict)} ({run.seconds:.1f} s)")
    return "\n".join(lines)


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
    elif run.result.no_tests:
        yield "No test ran, and that is never a pass."
    elif not run.result.passed and not run.result.exit_code:
        yield "The command exited with 0, but its output reports failures."
    if untracked := _tested_untracked(verification):
        yield f"Tested, but not in git yet: {_list_names(untracked)}"
    if record.litter:
        yield f"Written during the run, and not ignored: {_list_names(sorted(record.litter))}"
    if verdict.changed:
        yield f"Changed while the tests ran: {_list_names(verdict.changed)}"
        yield "  fix: verify again; if the tests write these files, untrack and ignore them"


def _tested_untracked(verification: _Verification) -> list[str]:
    return sorted(verification.record.untracked.keys() - verification.record.litter)


def _list_names(names: Iterable[str], most: int = 5) -> str:
    return abbreviate_list([one_line(name) for name in names], most)
