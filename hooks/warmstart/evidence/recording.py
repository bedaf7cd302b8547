"""Run the tests, and record what they ran on."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from warmstart.config import CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.evidence import records
from warmstart.evidence.commands import Command, project_command
from warmstart.evidence.litter import Times, file_times, litter_of_run
from warmstart.evidence.preview import safe_line
from warmstart.evidence.records import Record
from warmstart.evidence.redirection import holding_output
from warmstart.evidence.testrun import TestRun, run_tests
from warmstart.evidence.verdict import Verdict, judge_on_disk
from warmstart.evidence.worktree import OnDisk, capture
from warmstart.git.fingerprint import differences, fingerprint
from warmstart.logbook.store import Logbook


class Verification(NamedTuple):
    """A run, its record, and what the record says about the work tree as the run left it."""

    run: TestRun
    record: Record
    verdict: Verdict


def verify(
    logbook: Logbook,
    limit: float | None = None,
    on_tick: Callable[[Path, float], None] | None = None,
    doubt: WarmstartError | None = None,
) -> Verification:
    """Run the tests and keep a record. `on_tick` gets the log and the seconds so far.

    `doubt` is raised, and nothing recorded, if a pass would rest on the exit code alone.
    """
    repo, command, log = logbook.repo, _command(logbook), records.new_log(logbook.repo)
    before = capture(logbook)
    times = file_times(repo.top, before.untracked)
    tick = (lambda seconds: on_tick(log, seconds)) if on_tick else None
    run = run_tests(command, repo.top, log, limit, on_tick=tick, spare_daemons=True)
    if doubt and run.passed and run.counts is None:
        raise WarmstartError(f"nothing shows that a test ran. {doubt.cause}", doubt.fix)
    after = capture(logbook, only=before.untracked)
    written = {*after.unread, *holding_output(repo.top, before.untracked)}
    litter = litter_of_run(repo.top, records.load(repo), times, written)
    record = _record(logbook, command, run, before, after, litter)
    records.save(repo, record)
    return Verification(run, record, judge_on_disk(logbook, [record], after, litter))


def _command(logbook: Logbook) -> Command:
    config = logbook.config
    fix = f"set `commands: {{test: YOUR COMMAND}}` in {CONFIG_PATH}"
    if not (command := project_command(config, "test")):
        raise WarmstartError("there is nothing to run: `commands.test` is empty", fix)
    if config.commands.test is None and not (logbook.repo.top / config.paths.init).is_file():
        raise WarmstartError(f"there is nothing to run: {config.paths.init} is missing", fix)
    return command


def _record(
    logbook: Logbook,
    command: Command,
    run: TestRun,
    before: OnDisk,
    after: OnDisk,
    litter: Times,
) -> Record:
    repo = logbook.repo
    tested, left = (
        disk.tracked.plus({path: e for path, e in disk.untracked.items() if path not in litter})
        for disk in (before, after)
    )
    whole = after.tracked.plus(after.untracked)
    return Record(
        safe_line(command.label),
        int(time.time()),
        run.exit_code,
        run.counts,
        run.failing,
        run.log.name,
        fingerprint(repo, tested, logbook.own_paths),
        before.tracked,
        {path: e for path, e in before.untracked.items() if whole.entry(repo, path) == e},
        litter,
        tuple(path for path in differences(repo, tested, left) if not logbook.owns(path)),
    )
