"""Define the base class and helpers of the test runners' output parsers."""

import re
from collections.abc import Callable
from typing import Any, ClassVar

from warmstart.evidence.records import Counts

MAX_FAILING_NAMES = 50
LONGEST_NAME = 1000
NUMBER = r"[0-9]{1,12}"
_NUMBER_THEN_WORD = re.compile(rf"\b({NUMBER}) ([a-z]+)")
_LABEL_THEN_NUMBER = re.compile(rf"\b([A-Za-z][a-z ]{{0,30}})[:=] *({NUMBER})")

LineHandler = Callable[..., None]


def on_line(pattern: str) -> Callable[[LineHandler], LineHandler]:
    """Register a method to receive the groups of each line that starts with `pattern`.

    Indentation is skipped before matching.
    """

    def register(method: Any) -> LineHandler:
        method.patterns = (pattern, *getattr(method, "patterns", ()))
        return method  # type: ignore[no-any-return]

    return register


class OutputParser:
    """Add up what one runner reports, over any number of summaries."""

    name: ClassVar[str]
    has_distinct_failures: ClassVar[bool] = True  # no other program prints lines like them
    names_failed_tries: ClassVar[bool] = False  # even of a test that passes on a retry
    wraps_a_runner: ClassVar[bool] = False  # during its run, another runner's lines are quotes

    def __init__(self) -> None:
        self.counts: Counts | None = None  # None until the runner has been recognised
        self.uncounted = False  # tests ran, and the runner did not say how many
        self.uncounted_pass = False  # it did say that some of those passed
        self.failing: list[str] = []
        self.error = ""  # a line that shows a failure which the counts may leave out
        self.unfinished_runs = 0  # those that have printed a header and no summary yet
        self.line = ""  # as much of the line being read as its pattern matched
        self.indent = 0  # of that line
        self.position = 0  # of this parser's latest line, among the lines that any parser read

    @property
    def is_failing(self) -> bool:
        """Return whether the runner has surely named a failing test, even if it gave no counts."""
        return self.has_distinct_failures and bool(self.failing)

    def add_counts(self, passed: int = 0, failed: int = 0, skipped: int = 0) -> None:
        """Add the counts of one summary, and mark the runner as recognised."""
        self.unfinished_runs = max(self.unfinished_runs - 1, 0)
        old = self.counts or Counts()
        self.counts = Counts(
            old.passed + max(passed, 0), old.failed + failed, old.skipped + skipped
        )

    def add_failure(self, name: str) -> None:
        """Record the name of a failing test."""
        name = name.strip()[:LONGEST_NAME]
        if name and len(self.failing) < MAX_FAILING_NAMES and name not in self.failing:
            self.failing.append(name)

    def add_error(self) -> None:
        """Record the current line as a failure of the run, unless there is an earlier one."""
        self.error = self.error or self.line

    def finish(self) -> None:
        """Do what remains after the last line."""
        if self.names_failed_tries and self.counts and not self.counts.failed:
            self.failing.clear()


def sum_before(text: str, *words: str) -> int:
    """Return the sum of the numbers before `words` in text like "3 passed, 1 failed"."""
    return sum(int(number) for number, word in _NUMBER_THEN_WORD.findall(text) if word in words)


def sum_after(text: str, *labels: str) -> int:
    """Return the sum of the numbers after `labels` in text like "Failures: 1, errors=2"."""
    return sum(int(number) for label, number in _LABEL_THEN_NUMBER.findall(text) if label in labels)
