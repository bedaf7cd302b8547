"""Feed a log to all parsers."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from warmstart.evidence.records import Counts
from warmstart.evidence.runners.base import MOST_NAMES, Handler, OutputParser, on
from warmstart.evidence.runners.cargo import CargoTest
from warmstart.evidence.runners.dotnet import DotnetTest
from warmstart.evidence.runners.go import GoTest
from warmstart.evidence.runners.javascript import Jest, Mocha, NodeTest, Vitest
from warmstart.evidence.runners.jvm import Gradle, Maven
from warmstart.evidence.runners.phpunit import PhpUnit
from warmstart.evidence.runners.python import Pytest, Unittest
from warmstart.evidence.runners.rspec import RSpec
from warmstart.evidence.runners.tap import Tap

# What a seeded `init.sh` says while the project has no test command.


class Placeholder(OutputParser):
    """Reads "no tests yet" as zero tests."""

    name = "init.sh"

    @on(r"(?:init\.sh: )?no tests yet\b")
    def no_tests(self) -> None:
        self.add()


# Find the counts and the failing tests in the output of a test command.


# A line goes to the first pattern that fits, so the loosest come last.
READERS: tuple[type[OutputParser], ...] = (
    Pytest, Unittest, Vitest, Jest, NodeTest, GoTest, CargoTest, Maven, PhpUnit, RSpec, DotnetTest,
    Mocha, Placeholder, Tap, Gradle,
)  # fmt: skip
PACKAGE_PREFIX = re.compile(r"\n[\w@/.-]++[ :]test: ")


class Results(NamedTuple):
    """What the output says. `counts` is None when it does not say."""

    runners: tuple[str, ...]
    counts: Counts | None
    failing: tuple[str, ...]


class _Route(NamedTuple):
    reader: OutputParser
    handler: Handler
    groups: slice


def read_results(blocks: Iterable[str]) -> Results:
    """Read plain text, given as runs of whole lines. Several runs in it are added up."""
    readers = [reader() for reader in READERS]
    pattern, routes = _combine(readers)
    # Most lines fit no pattern, and rejecting them is much quicker with no groups to keep.
    search = re.compile(re.sub(r"(?<!\\)\((?!\?)", "(?:", pattern.pattern), re.MULTILINE)
    for text in map(searchable, blocks):
        for line in filter(None, (pattern.match(text, m.start()) for m in search.finditer(text))):
            reader, handler, groups = routes[line.lastindex]
            reader.indent = len(line[1])
            handler(reader, *line.groups("")[groups])
    for reader in readers:
        reader.finish()
    return _add_up([reader for reader in readers if reader.counts is not None])


def searchable(block: str) -> str:
    """A newline before every line, and no package name, which pnpm and Turborepo put there."""
    return PACKAGE_PREFIX.sub("\n", "\n" + block) if "test: " in block else "\n" + block


def _combine(readers: list[OutputParser]) -> tuple[re.Pattern[str], dict[int | None, _Route]]:
    """One search for all patterns, so that Python sees only the lines that matter.

    An empty group closes each pattern, and its number tells which one it was.
    """
    branches: list[str] = []
    routes: dict[int | None, _Route] = {}
    last = 1
    for reader in readers:
        for method in vars(type(reader)).values():
            for pattern in getattr(method, "patterns", ()):
                first, last = last, last + re.compile(pattern).groups + 1
                branches.append(f"{pattern}()")
                routes[last] = _Route(reader, method, slice(first, last - 1))
    return re.compile(rf"\n([ \t]*+)(?=.)(?:{'|'.join(branches)})", re.MULTILINE), routes


def _add_up(readers: list[OutputParser]) -> Results:
    counts = [reader.counts for reader in readers if reader.counts is not None]
    known = readers and not any(reader.uncounted for reader in readers)
    return Results(
        tuple(reader.name for reader in readers),
        Counts(*map(sum, zip(*counts, strict=True))) if known else None,
        tuple(name for reader in readers for name in reader.failing)[:MOST_NAMES],
    )
