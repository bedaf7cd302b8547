"""Find the counts and the failing tests in the output of a test command."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from warmstart.evidence.records import Counts
from warmstart.evidence.runners.base import MAX_FAILING_NAMES, LineHandler, OutputParser, on_line
from warmstart.evidence.runners.cargo import CargoTest, Nextest
from warmstart.evidence.runners.dotnet import DotnetTest
from warmstart.evidence.runners.go import GoTest
from warmstart.evidence.runners.javascript import BunTest, DenoTest, Jest, Mocha, NodeTest, Vitest
from warmstart.evidence.runners.jvm import Gradle, Maven
from warmstart.evidence.runners.other import OtherOutput
from warmstart.evidence.runners.phpunit import PhpUnit
from warmstart.evidence.runners.python import Pytest, Unittest
from warmstart.evidence.runners.ruby import Minitest, RSpec
from warmstart.evidence.runners.tap import Tap


class NoTestsYet(OutputParser):
    """Read "no tests yet", which a seeded `init.sh` prints, and its like as zero tests."""

    name = "init.sh"

    @on_line(r"(?:init\.sh: )?no tests yet\b")
    @on_line(
        r"make: (?:Nothing to be done for .(?:tests?|check).|.(?:tests?|check). is up to date)"
    )
    @on_line(r"No tests were found!!!$")  # CTest
    def no_tests(self) -> None:
        self.add_counts()


# A line goes to the first pattern that fits, so the loosest come last.
PARSERS: tuple[type[OutputParser], ...] = (
    BunTest, DenoTest, Pytest, Unittest, Nextest, Vitest, Jest, NodeTest, GoTest, CargoTest, Maven,
    PhpUnit, RSpec, DotnetTest, Minitest, Mocha, NoTestsYet, Tap, Gradle,
)  # fmt: skip
PACKAGE_PREFIX = re.compile(r"\n[\w@/.-]++[ :]test: ")


class ParsedOutput(NamedTuple):
    """Hold what the output reports. `counts` is None when it gives none."""

    runners: tuple[str, ...]
    counts: Counts | None
    failing: tuple[str, ...]
    error: str  # what shows that the run failed or broke off, apart from the counts
    confirmed: bool  # a runner says that tests passed, with or without a count


class _Route(NamedTuple):
    parser: OutputParser
    handler: LineHandler
    groups: slice


def parse_test_output(blocks: Iterable[str]) -> ParsedOutput:
    """Parse plain text, given in blocks of whole lines. Several runs in it are added up."""
    parsers, other = [parser() for parser in PARSERS], OtherOutput()
    wrappers = [parser for parser in parsers if parser.wraps_a_runner]
    pattern, routes = _combine_patterns([*parsers, other])
    # Most lines fit no pattern, and rejecting them is much quicker with no groups to keep.
    search = re.compile(re.sub(r"(?<!\\)\((?!\?)", "(?:", pattern.pattern), re.MULTILINE)
    lines = (
        pattern.match(text, found.start())
        for text in map(searchable_text, blocks)
        for found in search.finditer(text)
    )
    for position, line in enumerate(filter(None, lines), 1):
        parser, handler, groups = routes[line.lastindex]
        quoting = parsers if handler is OtherOutput.summary else wrappers
        if any(each.unfinished_runs for each in quoting if each is not parser):
            continue  # a test printed it
        parser.line, parser.indent, parser.position = line[0].strip(), len(line[1]), position
        handler(parser, *line.groups("")[groups])
    for parser in parsers:
        parser.finish()
    return _add_up(parsers, _find_error(parsers, other))


def _find_error(parsers: list[OutputParser], other: OtherOutput) -> str:
    """Return what shows that the run failed or broke off, or "" if nothing does.

    Passing tests may print what looks like a crash, so one counts only after the last summary.
    """
    for parser in (*parsers, other):
        if parser.error:
            return parser.error
        if parser.unfinished_runs:
            return f"{parser.name} started, and printed no summary"
    last_report = max((p.position for p in parsers if p.counts is not None), default=0)
    return other.last_crash if 0 < last_report < other.last_crash_position else ""


def searchable_text(block: str) -> str:
    """Put a newline before every line, and remove the prefix that pnpm and Turborepo add."""
    return PACKAGE_PREFIX.sub("\n", "\n" + block) if "test: " in block else "\n" + block


def _combine_patterns(
    parsers: list[OutputParser],
) -> tuple[re.Pattern[str], dict[int | None, _Route]]:
    """Join all patterns into one, so that Python code sees only the lines that match.

    An empty group closes each pattern, and its number is the key to that pattern's route.
    """
    branches: list[str] = []
    routes: dict[int | None, _Route] = {}
    last = 1
    for parser in parsers:
        for method in vars(type(parser)).values():
            for pattern in getattr(method, "patterns", ()):
                first, last = last, last + re.compile(pattern).groups + 1
                branches.append(f"{pattern}()")
                routes[last] = _Route(parser, method, slice(first, last - 1))
    return re.compile(rf"\n([ \t]*+)(?=.)(?:{'|'.join(branches)})", re.MULTILINE), routes


def _add_up(parsers: list[OutputParser], error: str) -> ParsedOutput:
    runners = [parser for parser in parsers if parser.counts is not None or parser.is_failing]
    counts = [parser.counts for parser in runners if parser.counts and not parser.uncounted]
    known = runners and len(counts) == len(runners)
    unnamed = [p for p in runners if p.counts and p.counts.failed and not p.failing]
    if unnamed and not known:
        error = error or f"{unnamed[0].name} counts a failure"
    return ParsedOutput(
        tuple(parser.name for parser in runners),
        Counts(*map(sum, zip(*counts, strict=True))) if known else None,
        tuple(name for parser in runners for name in parser.failing)[:MAX_FAILING_NAMES],
        error,
        any(each.uncounted_pass or (each.counts and each.counts.passed) for each in runners),
    )
