"""What every runner's reader is made of."""

import re
from collections.abc import Callable
from typing import Any, ClassVar

from warmstart.evidence.records import Counts

MOST_NAMES = 50
LONGEST_NAME = 1000
NUMBER = r"[0-9]{1,12}"
_COUNTED = re.compile(rf"\b({NUMBER}) ([a-z]+)")
_LABELLED = re.compile(rf"\b([A-Za-z][a-z ]{{0,30}})[:=] *({NUMBER})")

Handler = Callable[..., None]


def on(pattern: str) -> Callable[[Handler], Handler]:
    """Call this method with the groups of each line that opens with `pattern`, indent aside."""

    def mark(method: Any) -> Handler:
        method.patterns = (pattern, *getattr(method, "patterns", ()))
        return method  # type: ignore[no-any-return]

    return mark


class OutputParser:
    """Adds up what one runner reports, over any number of summaries."""

    name: ClassVar[str]

    def __init__(self) -> None:
        self.counts: Counts | None = None  # None until the runner has been recognised
        self.uncounted = False  # tests ran, and the runner did not say how many
        self.failing: list[str] = []
        self.indent = 0  # of the line being read

    def add(self, passed: int = 0, failed: int = 0, skipped: int = 0) -> None:
        """Take in one summary."""
        old = self.counts or Counts()
        self.counts = Counts(
            old.passed + max(passed, 0), old.failed + failed, old.skipped + skipped
        )

    def fail(self, name: str) -> None:
        """Note the name of a failing test."""
        name = name.strip()[:LONGEST_NAME]
        if name and len(self.failing) < MOST_NAMES and name not in self.failing:
            self.failing.append(name)

    def finish(self) -> None:
        """Called after the last line."""


def counted(text: str, *words: str) -> int:
    """The sum of the numbers before `words` in text like "3 passed, 1 failed"."""
    return sum(int(number) for number, word in _COUNTED.findall(text) if word in words)


def labelled(text: str, *labels: str) -> int:
    """The sum of the numbers after `labels` in text like "Failures: 1, errors=2"."""
    return sum(int(number) for label, number in _LABELLED.findall(text) if label in labels)
