"""Stored runs, counts, files that tests generate."""

import contextlib
import json
import os
import re
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from warmstart.files import write_atomically
from warmstart.git.fingerprint import Tree
from warmstart.git.repo import Repo, TreeEntry

# How many tests passed, and what that makes of a run.


NO_TESTS = "no tests ran"
UNKNOWN = "count unknown"


class Counts(NamedTuple):
    """Errors count as failed; expected failures and to-dos as skipped."""

    passed: int = 0
    failed: int = 0
    skipped: int = 0

    @property
    def ran(self) -> int:
        """How many tests came to a result."""
        return self.passed + self.failed


def is_pass(exit_code: int, counts: Counts | None, failing: tuple[str, ...]) -> bool:
    """Exit 0 is not enough: `| tee` hides a failure, and zero tests prove nothing."""
    if counts is None:
        return exit_code == 0 and not failing
    return exit_code == 0 and counts.passed > 0 and not counts.failed


def describe(exit_code: int, counts: Counts | None) -> str:
    """Such as "41 passed, 1 failed". The exit code is added where the counts do not explain it."""
    if counts is None:
        parts = [UNKNOWN]
    elif counts.ran:
        parts = [f"{counts.passed} passed", f"{counts.failed} failed"]
    else:
        parts = [NO_TESTS]
    if counts and counts.skipped:
        parts.append(f"{counts.skipped} skipped")
    if exit_code and (counts is None or (counts.passed and not counts.failed)):
        parts.append(f"exit {exit_code}")
    return ", ".join(parts)


# The last few test runs of a work tree, kept in its git directory.


FORMAT = 1
KEPT = 5
OLD_LOG_BYTES = 100 << 20  # for all logs but the newest
ORPHAN_SECONDS = 24 * 3600  # until then, a log with no record may belong to a run under way
OID = "[0-9a-f]{40}|[0-9a-f]{64}"


class RunRecord(NamedTuple):
    """One run of the tests, and the code that it ran on."""

    command: str
    time: int  # when it ended, in seconds since the epoch
    exit_code: int
    counts: Counts | None
    failing: tuple[str, ...]
    log: str  # a file name
    code: str  # the fingerprint of `tracked` and `untracked` together, litter aside
    tracked: Tree
    untracked: dict[str, TreeEntry]  # those that were the same before and after
    litter: dict[str, int]  # untracked files that this run or an earlier one wrote, and when
    edited: tuple[str, ...]  # code that changed during the run, which then proves nothing

    @property
    def passed(self) -> bool:
        """Whether the run was a pass, whatever has changed since."""
        return is_pass(self.exit_code, self.counts, self.failing)

    @property
    def counts_text(self) -> str:
        """Such as "41 passed, 1 failed", "no tests ran" or "count unknown"."""
        return describe(self.exit_code, self.counts)


def load(repo: Repo) -> list[RunRecord]:
    """The records, newest first. One that is damaged is passed over."""
    return [record for file in _files(repo) if (record := _read(file))]


def new_log(repo: Repo) -> Path:
    """Where the next run's output goes."""
    return _folder(repo) / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}.log"


def save(repo: Repo, record: RunRecord) -> None:
    """Add a record, and prune the old ones with their logs."""
    # Numbered, since clocks get set back; with a random end, since runs can overlap.
    number = max((int(file.name[:9]) for file in _files(repo)), default=0) + 1
    fields = record._asdict() | {"format": FORMAT}
    file = _folder(repo) / f"{number:09}-{os.urandom(3).hex()}.json"
    write_atomically(file, json.dumps(fields).encode())
    with contextlib.suppress(OSError):  # another run may be pruning too
        _prune(repo)


def _folder(repo: Repo) -> Path:
    return repo.state_dir / "runs"


def _files(repo: Repo) -> list[Path]:
    try:
        names = sorted(os.listdir(_folder(repo)), reverse=True)
    except OSError:
        return []
    return [_folder(repo) / name for name in names if re.fullmatch(r"[0-9]{9}-\w+\.json", name)]


def _prune(repo: Repo) -> None:
    places = {record.log: place for place, record in enumerate(load(repo))}
    for file in _files(repo)[KEPT:]:
        file.unlink()
    size = 0
    for log in sorted(_folder(repo).glob("*.log"), key=lambda log: places.get(log.name, 0)):
        place, stat = places.get(log.name), log.stat()
        size += stat.st_size if place else 0
        if place is None:
            if time.time() - stat.st_mtime > ORPHAN_SECONDS:
                log.unlink()
        elif place >= KEPT or size > OLD_LOG_BYTES:
            log.unlink()


def _read(file: Path) -> RunRecord | None:
    try:
        fields = json.loads(file.read_bytes())
        return _record(fields) if fields["format"] == FORMAT else None
    except (OSError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return None


def _record(fields: Any) -> RunRecord:
    base, edits = fields["tracked"]
    return RunRecord(
        _text(fields["command"]),
        _number(fields["time"]),
        _number(fields["exit_code"]),
        None if fields["counts"] is None else Counts._make(map(_number, fields["counts"])),
        tuple(map(_text, fields["failing"])),
        _text(fields["log"]),
        _text(fields["code"], "[0-9a-f]{12}"),
        Tree(
            None if base is None else _text(base, OID),
            {path: None if entry is None else _entry(entry) for path, entry in edits.items()},
        ),
        {path: _entry(entry) for path, entry in fields["untracked"].items()},
        {path: _number(written) for path, written in fields["litter"].items()},
        tuple(map(_text, fields["edited"])),
    )


def _entry(value: Any) -> TreeEntry:
    mode, oid = value
    return TreeEntry(_text(mode, "[0-7]{6}"), _text(oid, OID))


def _text(value: object, pattern: str = "") -> str:
    if isinstance(value, str) and (not pattern or re.fullmatch(pattern, value)):
        return value
    raise ValueError(value)


def _number(value: object) -> int:
    if type(value) is int and value >= 0:
        return value
    raise ValueError(value)


# Tell the untracked files that tests write from the ones that people write.


# Nothing says who wrote a file. One of these is taken for litter only on stronger evidence.
SOURCE = (
    ".c", ".cc", ".cjs", ".clj", ".cpp", ".cs", ".dart", ".erl", ".ex", ".exs", ".fs", ".go", ".h",
    ".hpp", ".hs", ".java", ".js", ".jsx", ".kt", ".lua", ".m", ".mjs", ".ml", ".php", ".pl", ".pm",
    ".py", ".rb", ".rs", ".scala", ".sh", ".svelte", ".swift", ".ts", ".tsx", ".vue", ".zig",
)  # fmt: skip

Times = dict[str, int]


def file_times(top: Path, paths: Iterable[str]) -> Times:
    """When each file was last written; 0 if it is gone."""
    return {path: _time(top, path) for path in paths}


def known_litter(top: Path, records: list[RunRecord]) -> frozenset[str]:
    """What earlier runs wrote, less any source file that someone has written to since."""
    left = {path: time for record in reversed(records) for path, time in record.litter.items()}
    return frozenset(
        path for path in left if not path.endswith(SOURCE) or _time(top, path) in (0, left[path])
    )


def litter_of_run(
    top: Path, records: list[RunRecord], before: Times, created: Iterable[str]
) -> Times:
    """The litter after a run. `before` holds the untracked files as the run found them."""
    earlier = {path for record in records for path in record.litter}
    written = (
        path
        for path in before
        if _time(top, path) != before[path] and (path in earlier or not path.endswith(SOURCE))
    )
    return file_times(top, {*created, *written, *(known_litter(top, records) & before.keys())})


def _time(top: Path, path: str) -> int:
    try:
        return abs(os.lstat(os.path.join(top, path)).st_mtime_ns)
    except (OSError, ValueError):
        return 0
