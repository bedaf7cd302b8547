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

from warmstart.cli.output import add_format, print_json, say
from warmstart.config import CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.evidence import records
from warmstart.evidence.log import log_line, progress
from warmstart.evidence.records import SOURCE, RunRecord, Times, file_times, litter_of_run
from warmstart.evidence.run import ProjectCommand, TestRun, project_command, run_tests
from warmstart.evidence.trailers import trailer
from warmstart.evidence.verdict import Verdict, judge_on_disk
from warmstart.evidence.worktree import OnDisk, capture
from warmstart.git.fingerprint import differences, fingerprint
from warmstart.git.repo import Repo
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.rules.contract import missing_verb, why_pass_is_meaningless
from warmstart.text.terminal import one_line, printable

# Find the files that this command's own output goes to, as in `verify | tee out.txt`.


Identity = tuple[int, int]


def holding_output(top: Path, paths: Collection[str]) -> Iterator[str]:
    """Those of `paths` that this process, or on Linux its pipeline, has open for writing."""
    candidates = [path for path in paths if not path.endswith(SOURCE)]
    files: list[Path | int] = [1, 2, *_of_pipeline()] if candidates else []
    outputs = set(map(_identity, files)) - {None}
    return (path for path in candidates if _identity(top / path) in outputs)


def _of_pipeline() -> Iterator[Path]:
    """A shell puts the commands of a pipeline in one process group."""
    if sys.platform != "linux":
        return
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getpgid(int(process.name)) == os.getpgrp():
                links = (process / "fd").iterdir()
                yield from (link for link in links if _is_for_writing(link))


def _is_for_writing(link: Path) -> bool:
    return os.path.lexists(link) and bool(link.lstat().st_mode & stat.S_IWUSR)


def _identity(file: Path | int) -> Identity | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


# Run the tests, and record what they ran on.


class Verification(NamedTuple):
    """A run, its record, and what the record says about the work tree as the run left it."""

    run: TestRun
    record: RunRecord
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


def _command(logbook: Logbook) -> ProjectCommand:
    config = logbook.config
    fix = f"set `commands: {{test: YOUR COMMAND}}` in {CONFIG_PATH}"
    if not (command := project_command(config, "test")):
        raise WarmstartError("there is nothing to run: `commands.test` is empty", fix)
    if config.commands.test is None and not (logbook.repo.top / config.paths.init).is_file():
        raise WarmstartError(f"there is nothing to run: {config.paths.init} is missing", fix)
    return command


def _record(
    logbook: Logbook,
    command: ProjectCommand,
    run: TestRun,
    before: OnDisk,
    after: OnDisk,
    litter: Times,
) -> RunRecord:
    repo = logbook.repo
    tested, left = (
        disk.tracked.plus({path: e for path, e in disk.untracked.items() if path not in litter})
        for disk in (before, after)
    )
    whole = after.tracked.plus(after.untracked)
    return RunRecord(
        log_line(command.label),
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


# What `verify` prints.


NAMED = 10


def as_text(verification: Verification) -> str:
    """The preview, then the result: whoever reads only the last lines has what matters."""
    run, record, verdict = verification
    lines = [run.preview, ""] if run.preview else []
    lines += _notes(verification)
    lines.append(f"Log: {run.log}")
    lines.append(f"{record.command}: {trailer(verdict)} ({run.seconds:.1f} s)")
    return "\n".join(lines)


def as_json(verification: Verification) -> dict[str, object]:
    """The same facts for a program."""
    run, record, verdict = verification
    return {
        "verified": verdict.state,
        "command": record.command,
        "exit_code": run.exit_code,
        "timed_out": run.timed_out,
        "seconds": round(run.seconds, 2),
        "runners": run.runners,
        "counts": None if run.counts is None else run.counts._asdict(),
        "failing": run.failing,
        "code": verdict.code,
        "changed": verdict.changed,
        "untracked": _untracked(verification),
        "litter": sorted(record.litter),
        "preview": run.preview,
        "log": str(run.log),
    }


def _notes(verification: Verification) -> Iterator[str]:
    run, record, verdict = verification
    if run.failing:
        yield f"Failing: {_some(run.failing)}"
    if run.timed_out:
        yield "Stopped at the time limit."
    elif run.no_tests:
        yield "No test ran, and that is never a pass."
    elif not run.passed and not run.exit_code:
        yield "The command exited with 0, but its output reports failures."
    if untracked := _untracked(verification):
        yield f"Tested, but not in git yet: {_some(untracked, 5)}"
    if record.litter:
        yield f"Written during the run, and not ignored: {_some(sorted(record.litter), 5)}"
    if verdict.changed:
        yield f"Changed while the tests ran: {_some(verdict.changed, 5)}"
        yield "  fix: verify again; if the tests write these files, untrack and ignore them"


def _untracked(verification: Verification) -> list[str]:
    return sorted(verification.record.untracked.keys() - verification.record.litter)


def _some(names: Iterable[str], most: int = NAMED) -> str:
    listed = [one_line(name) for name in names]
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more


EXAMPLES = ("warmstart verify", "warmstart verify --timeout 600 --format json")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument(
        "--timeout", type=_seconds, metavar="SECONDS", help="stop the tests then, and record a fail"
    )
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    """Verify the work tree."""
    logbook = open_logbook(Repo.find())
    with progress(sys.stderr) as show:
        verification = verify(logbook, args.timeout, show, missing_verb(logbook, "test"))
    uncounted = verification.run.passed and verification.run.counts is None
    if uncounted and (doubt := why_pass_is_meaningless(logbook)):
        print(f"warmstart: this pass proves little: {printable(str(doubt))}", file=sys.stderr)
    if args.format == "json":
        print_json(as_json(verification))
    else:
        say(as_text(verification))
    return 0 if verification.verdict.state == "pass" else 1


def _seconds(text: str) -> float:
    if text.replace(".", "", 1).isdecimal() and float(text) > 0:
        return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
