"""Store the last few test runs of a work tree, with their logs and the names of their tests.

A record also lists the run's litter: the untracked files that the tests wrote, as opposed to those
that people wrote.
"""

import contextlib
import itertools
import json
import os
import re
import time
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from warmstart.files import write_atomically
from warmstart.git.fingerprint import EditedTree
from warmstart.git.repo import Repo, TreeEntry

if TYPE_CHECKING:
    from pathlib import Path

NO_TESTS = "no tests ran"
COUNT_UNKNOWN = "count unknown"
ERROR_SHOWN = "error in output"

FORMAT = 3
_PARTIAL_FORMAT = 2  # it has the keys of format 1, and says that only some tests ran
MAX_RECORDS = 5
OLD_LOG_BYTES = 100 << 20  # for all logs but the newest
ORPHAN_SECONDS = 24 * 3600  # until then, a log with no record may belong to a run under way
_RECORD_NAME = r"[0-9]{9}-\w+\.json"
_NAMES_SUFFIXES = (".names", ".redacted-names")  # in the git directory, and in the work tree
OID = "[0-9a-f]{40}|[0-9a-f]{64}"

# Nothing shows who wrote a file, so a source file needs stronger evidence to count as litter.
SOURCE_SUFFIXES = (
    ".c", ".cc", ".cjs", ".clj", ".cpp", ".cs", ".dart", ".erl", ".ex", ".exs", ".fs", ".go", ".h",
    ".hpp", ".hs", ".java", ".js", ".jsx", ".kt", ".lua", ".m", ".mjs", ".ml", ".php", ".pl", ".pm",
    ".py", ".rb", ".rs", ".scala", ".sh", ".svelte", ".swift", ".ts", ".tsx", ".vue", ".zig",
)  # fmt: skip

FileTimes = dict[str, int]


class Counts(NamedTuple):
    """Hold a run's totals. Errors count as failed; expected failures and to-dos as skipped."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0

    @property
    def ran(self) -> int:
        """Return how many tests passed or failed."""
        return self.passed + self.failed


class RunResult(NamedTuple):
    """Hold what the test command reported."""

    exit_code: int
    counts: Counts | None  # None when the output does not say
    failing: tuple[str, ...]
    error: str = ""  # what else in the output shows that the run failed or broke off
    confirmed: bool = True  # a runner or a report says that tests passed

    @property
    def failed(self) -> bool:
        """Return whether the exit code, the output or a report shows a failure or an empty run."""
        if self.exit_code or self.error or self.failing:
            return True
        return bool(self.counts and (self.counts.failed or not self.counts.passed))

    @property
    def passed(self) -> bool:
        """Return whether tests were said to pass, and nothing failed.

        Exit 0 is not enough: `| tee` hides a failure, and `true` tests nothing.
        """
        return self.confirmed and not self.failed

    @property
    def no_tests(self) -> bool:
        """Return whether the runner says that it ran no test."""
        return self.counts is not None and not self.counts.ran

    @property
    def counts_text(self) -> str:
        """Return text such as "41 passed, 1 failed", "no tests ran" or "count unknown".

        The exit code or the error is added where the counts do not explain a failure.
        """
        counts = self.counts
        if counts is None:
            parts = [COUNT_UNKNOWN]
        elif counts.ran:
            parts = [f"{counts.passed} passed", f"{counts.failed} failed"]
        else:
            parts = [NO_TESTS]
        if counts and counts.skipped:
            parts.append(f"{counts.skipped} skipped")
        if (self.exit_code or self.error) and (not counts or (counts.passed and not counts.failed)):
            parts.append(f"exit {self.exit_code}" if self.exit_code else ERROR_SHOWN)
        return ", ".join(parts)


class RunRecord(NamedTuple):
    """Hold one run of the tests and the code that it ran on. The field names are stored keys."""

    command: str
    time: int  # when it ended, in seconds since the epoch
    exit_code: int
    counts: Counts | None
    failing: tuple[str, ...]
    log: str  # a file name
    code: str  # the fingerprint of `tracked` and `untracked` together, without the litter
    tracked: EditedTree
    untracked: dict[str, TreeEntry]  # those that were the same before and after
    litter: FileTimes  # untracked files that this run or an earlier one wrote, and when
    edited: tuple[str, ...]  # code that changed during the run, which then proves nothing
    error: str = ""
    partial: bool = False  # it was given arguments, or left out a failing test
    unticked: Mapping[str, str] = MappingProxyType({})  # see `ticks.unticked_digests`
    work_trees: tuple[str, ...] = ()  # nested ones, of which `tracked` may hold gitlinks
    confirmed: bool = True  # a record of format 1 or 2 keeps the verdict that it was given
    gone: tuple[int, ...] = ()  # on a branch: how many tests are gone, and how many were failing

    @property
    def result(self) -> RunResult:
        """Return what the test command reported, whatever has changed since."""
        return RunResult(self.exit_code, self.counts, self.failing, self.error, self.confirmed)


class TestNames(NamedTuple):
    """Hold the names of the tests that a run was seen to pass, to fail and to skip."""

    passed: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()


def load_records(repo: Repo) -> list[RunRecord]:
    """Return the stored records, newest first, skipping any that is damaged."""
    return [record for file in _record_files(repo) if (record := _read_record(file))]


def load_test_names(repo: Repo, record: RunRecord) -> TestNames:
    """Return the names of a run's tests. They are stored apart, because few readers need them."""
    for folder, suffix in itertools.product(_runs_folders(repo), _NAMES_SUFFIXES):
        with contextlib.suppress(OSError, ValueError, TypeError, RecursionError):
            groups = _read_json(os.path.join(folder, record.log + suffix))
            return TestNames(*(tuple(map(_require_text, names)) for names in groups))
    return TestNames()


def new_log_name() -> str:
    """Return a name for the next run's log. It identifies the run even if no log is kept."""
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}.log"


def new_log_path(repo: Repo) -> "Path | None":
    """Return a path for the next run's output, or None if no folder can hold it."""
    folder = repo.local_state.log_dir
    return folder / "runs" / new_log_name() if folder else None


def save_record(repo: Repo, record: RunRecord, names: TestNames) -> None:
    """Store a record, and delete the oldest records and their logs."""
    from warmstart.git.local_state import write_redacted_names  # kept off the commit path

    folder = repo.state_dir / "runs"
    if repo.local_state.is_in_work_tree(folder):
        write_redacted_names(folder / record.log, names)
        record = record._replace(error=record.error and ERROR_SHOWN)  # it quotes the output
    else:
        write_atomically(folder / f"{record.log}.names", json.dumps(names).encode(), sync=False)
    fields = record._asdict() | {"unticked": dict(record.unticked), "format": FORMAT}
    # The name has a number because clocks get set back, and a random end because runs can overlap.
    number = max((int(os.path.basename(file)[:9]) for file in _record_files(repo)), default=0) + 1
    file = folder / f"{number:09}-{os.urandom(3).hex()}.json"
    write_atomically(file, json.dumps(fields).encode())
    with contextlib.suppress(OSError):  # another run may be pruning too
        _prune(repo)


def _runs_folders(repo: Repo) -> list[str]:
    return [os.path.join(folder, "runs") for folder in repo.record_dirs]


def _record_files(repo: Repo) -> list[str]:
    """Return the record files, newest first."""
    files: list[str] = []
    for folder in _runs_folders(repo):
        with contextlib.suppress(OSError):
            names = (name for name in os.listdir(folder) if re.fullmatch(_RECORD_NAME, name))
            files += (os.path.join(folder, name) for name in names)
    return sorted(files, key=os.path.basename, reverse=True)


def _prune(repo: Repo) -> None:
    """Delete the old records, and the logs that are too old or too large to keep.

    The newest whole run and any newer failure are kept, however many partial runs follow them.
    """
    from pathlib import Path

    records = {file: _read_record(file) for file in _record_files(repo)}
    whole = [file for file, record in records.items() if record and not record.partial]
    newer = itertools.takewhile(lambda file: file not in whole, records)
    failed = [file for file in newer if (record := records[file]) and record.failing]
    kept = {*list(records)[:MAX_RECORDS], *whole[:1], *failed[:MAX_RECORDS]}
    logs_by_run: dict[str, list[Path]] = {}
    # A repository can commit a link in place of the work tree's folder.
    folders = (Path(folder, "runs") for folder in repo.state_dirs if not _is_linked(repo, folder))
    for log in (log for folder in folders for log in folder.glob("*.log*")):
        logs_by_run.setdefault(log.stem if log.suffix in _NAMES_SUFFIXES else log.name, []).append(
            log
        )
    size = 0  # of the logs before the newest
    for rank, (file, record) in enumerate(records.items()):
        logs = logs_by_run.pop(record.log, []) if record else []
        size += sum(log.stat().st_size for log in logs) if rank else 0
        if file not in kept:
            _delete([file, *logs])
        elif size > OLD_LOG_BYTES:
            _delete(log for log in logs if log.suffix == ".log")
    orphans = (log for logs in logs_by_run.values() for log in logs)
    _delete(log for log in orphans if time.time() - log.stat().st_mtime > ORPHAN_SECONDS)


def _is_linked(repo: Repo, folder: str) -> bool:
    runs = os.path.join(folder, "runs")
    return folder == repo.record_dirs[1] and os.path.realpath(runs) != runs


def _delete(files: Iterable[str | os.PathLike[str]]) -> None:
    for file in files:
        with contextlib.suppress(OSError):  # a sandbox may leave its folder read-only
            os.unlink(file)


def _read_json(path: str) -> Any:
    with open(path, "rb") as file:
        return json.load(file)


def _read_record(file: str) -> RunRecord | None:
    try:
        fields = _read_json(file)
        return _parse_record(fields) if fields["format"] in range(1, FORMAT + 1) else None
    except (OSError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return None


def _parse_record(fields: Any) -> RunRecord:
    """Build a record from its JSON form, checking every value."""
    base, edits = fields["tracked"]
    counts = fields["counts"]
    return RunRecord(
        command=_require_text(fields["command"]),
        time=_require_number(fields["time"]),
        exit_code=_require_number(fields["exit_code"]),
        counts=None if counts is None else Counts._make(map(_require_number, counts)),
        failing=tuple(map(_require_text, fields["failing"])),
        log=_require_text(fields["log"]),
        code=_require_text(fields["code"], "[0-9a-f]{12}"),
        tracked=EditedTree(
            None if base is None else _require_text(base, OID),
            {path: None if entry is None else _parse_entry(entry) for path, entry in edits.items()},
        ),
        untracked={path: _parse_entry(entry) for path, entry in fields["untracked"].items()},
        litter={path: _require_number(mtime) for path, mtime in fields["litter"].items()},
        edited=tuple(map(_require_text, fields["edited"])),
        error=_require_text(fields.get("error", "")),
        partial=fields["format"] == _PARTIAL_FORMAT or _require_flag(fields.get("partial", False)),
        unticked={oid: _require_text(text) for oid, text in fields.get("unticked", {}).items()},
        work_trees=tuple(map(_require_text, fields.get("work_trees", ()))),
        gone=tuple(map(_require_number, fields.get("gone", ()))),
        confirmed=_require_flag(fields.get("confirmed", True)),
    )


def _parse_entry(value: Any) -> TreeEntry:
    mode, oid = value
    return TreeEntry(_require_text(mode, "[0-7]{6}"), _require_text(oid, OID))


def _require_text(value: object, pattern: str = "") -> str:
    if isinstance(value, str) and (not pattern or re.fullmatch(pattern, value)):
        return value
    raise ValueError(value)


def _require_number(value: object) -> int:
    if type(value) is int and value >= 0:
        return value
    raise ValueError(value)


def _require_flag(value: object) -> bool:
    if isinstance(value, bool):
        return value
    raise ValueError(value)


def file_times(top: "Path", paths: Iterable[str]) -> FileTimes:
    """Return the modification time of each file, or 0 if it does not exist."""
    return {path: _mtime(top, path) for path in paths}


def known_litter(top: "Path", records: list[RunRecord]) -> frozenset[str]:
    """Return the files that earlier runs wrote, except source files edited since."""
    mtimes = {path: time for record in reversed(records) for path, time in record.litter.items()}
    return frozenset(
        path
        for path in mtimes
        if not path.endswith(SOURCE_SUFFIXES) or _mtime(top, path) in (0, mtimes[path])
    )


def litter_of_run(
    top: "Path", records: list[RunRecord], before: FileTimes, created: Iterable[str]
) -> FileTimes:
    """Return the litter after a run. `before` holds the untracked files at its start."""
    earlier = {path for record in records for path in record.litter}
    written = (
        path
        for path in before
        if _mtime(top, path) != before[path]
        and (path in earlier or not path.endswith(SOURCE_SUFFIXES))
    )
    return file_times(top, {*created, *written, *(known_litter(top, records) & before.keys())})


def _mtime(top: "Path", path: str) -> int:
    try:
        return abs(os.lstat(os.path.join(top, path)).st_mtime_ns)
    except (OSError, ValueError):
        return 0
