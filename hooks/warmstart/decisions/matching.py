"""Find the text of a check in a file, line by line, as literal text or as a regular expression."""

import time
from collections.abc import Callable

from warmstart.errors import WarmstartError

# A pattern may take this long, and as long again for each million characters that it searches.
_SECONDS = 1.0
_SKIM_SECONDS = 0.05
# With one of these, a pattern can match a line and yet not match a text that has the line.
_DEPENDS_ON_LINE_ENDS = ("(?!", "(?<!", "(?>", "(*", "-m", "\\A", "\\G", "\\Z", "\\z", "*+", "++")


class PatternError(WarmstartError):
    """Report a regular expression that is invalid or too slow."""


class Literal:
    """Find a text exactly as it is written."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        """Return how a finding names the text."""
        return f'"{self.text}"'

    def may_match(self, content: str) -> bool:
        """Return False if no line has the text. That is faster to find out than which lines do."""
        return self.text in content

    def lines(self, content: str) -> list[tuple[int, str, int]]:
        """Return each line that has the text: its number, its words, and how often it has it."""
        if not self.may_match(content):
            return []
        return _matching_lines(content, lambda line: line.count(self.text))


class Pattern(Literal):
    """Find a regular expression, under a time limit for all of its searches together."""

    def __init__(self, text: str) -> None:
        import regex

        super().__init__(text)
        try:
            self._compiled = regex.compile(text, regex.MULTILINE)
        except (regex.error, OverflowError, RecursionError, ValueError) as error:
            raise PatternError(
                f'the pattern "{text}" is not a valid regular expression ({error})',
                "put a backslash before each special character that is meant literally",
            ) from None
        self._can_skim = not any(token in text for token in _DEPENDS_ON_LINE_ENDS)
        self._seconds_left = _SECONDS

    def __str__(self) -> str:
        return f'text that matches "{self.text}"'

    def lines(self, content: str) -> list[tuple[int, str, int]]:
        if not content or not self.may_match(content):
            return []
        deadline = time.process_time() + self._seconds_left + _SECONDS * len(content) / 1e6

        def count(line: str) -> int:
            timeout = max(deadline - time.process_time(), 1e-6)
            return len(self._compiled.findall(line, timeout=timeout))

        try:
            return _matching_lines(content, count)
        except (TimeoutError, MemoryError):
            raise PatternError(
                f'the pattern "{self.text}" is too slow: it ran out of time',
                "simplify it; a repeat inside a repeat, as in (a+)+, is the usual cause",
            ) from None
        finally:
            self._seconds_left = max(deadline - time.process_time(), 0)

    def may_match(self, content: str) -> bool:
        try:
            return not self._can_skim or bool(self._compiled.search(content, timeout=_SKIM_SECONDS))
        except (TimeoutError, MemoryError):
            self._can_skim = False
            return True


def matcher(text: str, is_pattern: bool) -> Literal:
    """Return what finds one text of a decision's checks."""
    return Pattern(text) if is_pattern else Literal(text)


def _matching_lines(content: str, count: Callable[[str], int]) -> list[tuple[int, str, int]]:
    numbered = enumerate(content.removesuffix("\n").split("\n"), start=1)
    return [(n, " ".join(line.split()), found) for n, line in numbered if (found := count(line))]
