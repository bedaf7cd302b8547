"""Store what `verify` has seen of each branch's tests in this work tree, beyond its last runs.

A branch's file has two lines of JSON. The briefing reads only the first, which is short.
"""

import contextlib
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from warmstart.evidence.gone import Gone, GoneTest, gone_on_branch
from warmstart.files import write_atomically
from warmstart.git.repo import Repo
from warmstart.logbook.state import WorkState

_MAX_BRANCHES = 30


class Failure(NamedTuple):
    """Hold the run in which a test last failed."""

    code: str = ""  # its fingerprint
    ran: int = 0  # how many tests it ran
    is_listed: bool = False  # it named this test as it names passing ones


class KnownTests(NamedTuple):
    """Hold a branch's tests, as its runs have left them. The field names are stored keys."""

    gone: Gone = Gone()
    handoff: Gone = Gone()  # what the handoff listed at the last run, which `gone` accounts for
    failing: Mapping[str, Failure] = MappingProxyType({})
    expected: tuple[str, ...] = ()  # the tests that a whole run should have
    optional: tuple[str, ...] = ()  # those that it may lack for a reason outside the branch
    total: int = 0  # how many a whole run should have
    shortfall: int = 0  # how many fewer the last whole pass had
    fork: str = ""  # the last commit that the branch took from others
    head: str = ""  # the commit of the last whole run
    edited: tuple[str, ...] = ()  # the source files that were uncommitted then
    time: int = 0  # of that run
    code: str = ""  # its fingerprint
    passed_on: str = ""  # identifies the code and the command of that run, if it passed
    filters: str = ""  # identifies the environment variables that select tests

    def all_gone(self, listed: Gone) -> Gone:
        """Return the gone tests, with any that a handoff has `listed` since the last run."""
        return self.gone.plus(listed.without(self.handoff))

    def with_gone(self, gone: Gone) -> "KnownTests":
        """Return this knowledge with only some of its gone tests, and the rest accepted."""
        shortfall = min(self.shortfall, gone.total)
        count = self.total - self.shortfall + shortfall
        return self._replace(gone=gone, handoff=Gone(), total=count, shortfall=shortfall)


def current_gone(state: WorkState) -> Gone:
    """Return the work tree's gone tests: those that `verify` found, and any news in the handoff."""
    known = load_known_tests(state.repo, state.branch.name, with_names=False) or KnownTests()
    return known.all_gone(gone_on_branch(state))


def standing_failures(state: WorkState) -> list[str]:
    """Return the tests that have failed on this branch, and have not passed since."""
    known = load_known_tests(state.repo, state.branch.name, with_names=False)
    return list(known.failing) if known else []


def load_known_tests(repo: Repo, branch: str, *, with_names: bool = True) -> KnownTests | None:
    """Return what is known of a branch's tests, or None if there is nothing or it is damaged."""
    files = _newest_first(repo, _file_name(branch))
    return _read(files[0], with_names) if files else None


def last_known_tests(repo: Repo) -> KnownTests | None:
    """Return what is known of the branch that was tested last."""
    files = _newest_first(repo, "tests-*.jsonl")
    return _read(files[0], with_names=True) if files else None


def save_known_tests(repo: Repo, branch: str, known: KnownTests) -> None:
    """Store what is known of a branch's tests, and forget the branches tested longest ago."""
    fields = known._asdict() | {"failing": dict(known.failing)}
    names = {key: fields.pop(key) for key in ("expected", "optional")}
    data = f"{json.dumps(fields)}\n{json.dumps(names)}\n".encode()
    write_atomically(repo.state_dir / _file_name(branch), data, sync=False)
    with contextlib.suppress(OSError):  # another run may be pruning too
        for file in _newest_first(repo, "tests-*.jsonl")[_MAX_BRANCHES:]:
            file.unlink()


def forget_gone(repo: Repo, branch: str, ended: Gone) -> None:
    """Stop reporting the tests that finished work removed."""
    if known := load_known_tests(repo, branch):
        save_known_tests(repo, branch, known.with_gone(known.gone.after(ended)))


def _file_name(branch: str) -> str:
    return f"tests-{hashlib.sha1(branch.encode(errors='replace')).hexdigest()[:16]}.jsonl"


def _newest_first(repo: Repo, pattern: str) -> list[Path]:
    files = [file for folder in repo.record_dirs for file in Path(folder).glob(pattern)]
    with contextlib.suppress(OSError):
        files.sort(key=lambda file: file.stat().st_mtime_ns, reverse=True)
    return files


def _read(file: Path, with_names: bool) -> KnownTests | None:
    try:
        with file.open("rb") as lines:
            fields = json.loads(next(lines)) | (json.loads(next(lines)) if with_names else {})
        texts = {key: str(fields[key]) for key in ("fork", "head", "code", "passed_on", "filters")}
        return KnownTests(
            _parse_gone(fields["gone"]),
            _parse_gone(fields["handoff"]),
            {
                name: Failure(str(code), int(ran), bool(is_listed))
                for name, (code, ran, is_listed) in fields["failing"].items()
            },
            tuple(map(str, fields.get("expected", ()))),
            tuple(map(str, fields.get("optional", ()))),
            int(fields["total"]),
            int(fields["shortfall"]),
            time=int(fields["time"]),
            edited=tuple(map(str, fields["edited"])),
            **texts,
        )
    except (OSError, ValueError, TypeError, LookupError, AttributeError, StopIteration):
        return None


def _parse_gone(value: Any) -> Gone:
    tests, more, more_failing, counts = value
    return Gone(
        tuple(GoneTest(str(name), bool(failing), bool(skip)) for name, failing, skip in tests),
        int(more),
        int(more_failing),
        (int(counts[0]), int(counts[1])) if counts else None,
    )
