"""Find the counts and the failing tests in the output of a test command."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from warmstart.evidence.counts import Counts
from warmstart.evidence.runners import placeholder, python, tap
from warmstart.evidence.runners.reader import MOST_NAMES, Handler, Reader

READERS: tuple[type[Reader], ...] = (
    python.Pytest, python.Unittest, tap.Tap, placeholder.Placeholder,
)  # fmt: skip


class Results(NamedTuple):
    """What the output says. `counts` is None when it does not say."""

    runners: tuple[str, ...]
    counts: Counts | None
    failing: tuple[str, ...]


def read_results(blocks: Iterable[str]) -> Results:
    """Read plain text, given as runs of whole lines. Several runs in it are added up."""
    readers = [reader() for reader in READERS]
    search, handlers = _combine(readers)
    for block in blocks:
        for line in search.finditer("\n" + block):
            reader, handler, first = handlers[line.lastindex or 0]
            reader.indent = len(line[1])
            handler(reader, *line.groups("")[first : (line.lastindex or 0) - 1])
    for reader in readers:
        reader.finish()
    return _add_up([reader for reader in readers if reader.counts is not None])


def _combine(
    readers: list[Reader],
) -> tuple[re.Pattern[str], dict[int, tuple[Reader, Handler, int]]]:
    branches, handlers, groups = [], {}, 1
    for reader in readers:
        for method in vars(type(reader)).values():
            for pattern in getattr(method, "patterns", ()):
                first, groups = groups, groups + re.compile(pattern).groups + 1
                branches.append(f"{pattern}()")
                handlers[groups] = (reader, method, first)
    return re.compile(rf"\n([ \t]*+)(?:{'|'.join(branches)})", re.MULTILINE), handlers


def _add_up(readers: list[Reader]) -> Results:
    counts = [reader.counts for reader in readers if reader.counts is not None]
    known = readers and not any(reader.uncounted for reader in readers)
    return Results(
        tuple(reader.name for reader in readers),
        Counts(*map(sum, zip(*counts, strict=True))) if known else None,
        tuple(name for reader in readers for name in reader.failing)[:MOST_NAMES],
    )
