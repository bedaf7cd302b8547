"""Run the tests in the work tree, and record the result with the code that they ran on."""

import contextlib
import os
import re
import shlex
import stat
import sys
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from warmstart.config import CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.evidence import records
from warmstart.evidence.compare import Comparison
from warmstart.evidence.gone import Gone
from warmstart.evidence.known_tests import save_known_tests
from warmstart.evidence.log import Log, MemoryLog, log_excerpt, log_line
from warmstart.evidence.run import ProjectCommand, TestRun, project_command, run_tests
from warmstart.evidence.ticks import unticked_digests
from warmstart.evidence.verdict import Verdict, scanned_verdict
from warmstart.evidence.worktree import WorkTreeScan, scan_work_tree
from warmstart.git.fingerprint import differing_paths, tree_fingerprint
from warmstart.git.repo import env_without_repository
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook
from warmstart.shell.init_script import (
    misdirects_arguments,
    passes_on_test_arguments,
    with_arguments,
)

_PARTIAL_RUN_LINES = 200

_PACKAGE_TEST_SCRIPT = r"\b(?:npm|pnpm|yarn|bun)(?: run)? (test[\w:-]*)"


class Verification(NamedTuple):
    """Hold a run, its record, and the verdict for the work tree as the run left it."""

    run: TestRun
    record: records.RunRecord
    verdict: Verdict
    gone: Gone
    left_out: list[str]  # failing tests that the run did not try, although it had no arguments


def run_and_record(
    logbook: Logbook,
    command: ProjectCommand,
    *,
    partial: bool,
    missing_verb: WarmstartError | None,
    limit: float | None,
    on_tick: Callable[[Log, float], None] | None,
) -> Verification:
    """Run the tests and store a record. `on_tick` receives the log and the elapsed seconds.

    If `missing_verb` says that `init.sh` has no `test` verb, an unconfirmed run is an error, and
    nothing is stored.
    """
    repo = logbook.repo
    before = scan_work_tree(logbook)
    times = records.file_times(repo.top, before.untracked)
    unticked = unticked_digests(repo, {**before.tracked.edits, **before.untracked})
    log, env = records.new_log_path(repo) or MemoryLog(), env_without_repository()
    run = run_tests(
        logbook, command, repo.top, log, limit, env, on_tick=on_tick, spare_daemons=True
    )
    if missing_verb and not (run.result.passed or run.result.failed):
        cause = f"nothing shows that a test ran. {missing_verb.cause}"
        raise WarmstartError(cause, missing_verb.fix)
    if partial:  # whoever picks tests wants to read what they print
        excerpt = log_excerpt(log, failed=not run.result.passed, whole_up_to=_PARTIAL_RUN_LINES)
        run = run._replace(excerpt=excerpt)
    after = scan_work_tree(logbook, only=before.untracked)
    written = {*after.unread, *_own_output_files(repo.top, before.untracked)}
    litter = records.litter_of_run(repo.top, records.load_records(repo), times, written)
    record = _build_record(logbook, command, run, before, after, litter)
    record = record._replace(partial=partial, unticked=unticked)
    state = WorkState(logbook)
    comparison = Comparison(state, run, record)
    gone, left_out = comparison.known.gone, comparison.left_out
    names = run.names
    if partial or left_out:
        record = record._replace(partial=True)
        names = names._replace(skipped=(*names.skipped, *comparison.cases_left_out()))
    if gone.total and not state.branch.is_base:
        record = record._replace(gone=(gone.total, gone.failing))
    records.save_record(repo, record, names)
    save_known_tests(repo, state.branch.name, comparison.known)
    verdict = scanned_verdict(logbook, [record], after, litter)
    return Verification(run, record, verdict, gone, left_out)


def command_with_arguments(
    logbook: Logbook, command: ProjectCommand, arguments: Sequence[str]
) -> ProjectCommand | None:
    """Return the test command with `arguments`, or None if it would drop them."""
    if (source := logbook.config.commands.test) is None:
        source = (logbook.repo.top / logbook.config.paths.init).read_text(errors="replace")
        if not passes_on_test_arguments(source):
            return None
    if package_script := re.search(_PACKAGE_TEST_SCRIPT, source):
        manifest = (logbook.snapshot.read("package.json") or b"").decode("utf-8-sig", "replace")
        if misdirects_arguments(manifest, package_script[1]):
            return None
    if not (script := with_arguments(command.label)):
        return None
    label = command.label.replace(' "$@"', "") + " " + shlex.join(arguments)
    return ProjectCommand(("sh", "-c", script, "sh", *arguments), label)


def required_test_command(logbook: Logbook) -> ProjectCommand:
    """Return the project's test command. Raise an error if it has none."""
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
    edited = set(differing_paths(repo, tested, remaining)) - {*before.work_trees, *after.work_trees}
    on_disk = after.tree()
    return records.RunRecord(
        command=log_line(command.label),
        time=int(time.time()),
        exit_code=run.result.exit_code,
        counts=run.result.counts,
        failing=run.result.failing,
        error=run.result.error,
        confirmed=run.result.confirmed,
        log=run.log.name if isinstance(run.log, Path) else records.new_log_name(),
        code=tree_fingerprint(repo, tested, logbook.own_paths),
        tracked=before.tracked,
        untracked={
            path: entry
            for path, entry in before.untracked.items()
            if on_disk.entry(repo, path) == entry
        },
        litter=litter,
        work_trees=before.work_trees,
        edited=tuple(sorted(path for path in edited if not logbook.owns(path))),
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
