"""Printable text, plurals, ages, lists, tables."""

import time
from collections.abc import Sequence

# Making someone else's text safe to print.


# Control characters, bidirectional overrides, line separators, and bytes that were not UTF-8.
_UNSAFE = (
    *range(0x09), *range(0x0B, 0x20), *range(0x7F, 0xA0),
    *range(0x2028, 0x202F), *range(0x2066, 0x206A), *range(0xDC80, 0xDD00),
)  # fmt: skip
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _UNSAFE}


def printable(text: str) -> str:
    """`text` with whatever could steer a terminal spelled out. Newlines and tabs stay."""
    return text.replace("\r\n", "\n").translate(_ESCAPES)


def one_line(text: str, width: int | None = None) -> str:
    """`text` as a single printable line, cut to `width` characters with an ellipsis."""
    line = printable(" ".join(text.split()))
    return line if width is None or len(line) <= width else f"{line[: width - 1].rstrip()}…"


def plural(count: int, noun: str) -> str:
    """As in "1 commit" and "2 commits"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


_UNITS = (
    ("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60),
)  # fmt: skip


def format_age(moment: int) -> str:
    """The time since `moment`, such as "3 hours"."""
    seconds = int(time.time()) - moment
    for unit, length in _UNITS:
        if seconds >= length * (1 if unit == "minute" else 2):
            return plural(seconds // length, unit)
    return "under a minute"


def list_some(names: Sequence[str], most: int = 3) -> str:
    """The first few of `names`, and a count of the rest."""
    if len(names) <= most + 1:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most:,} more"


# Tables and bars for a terminal.


WIDTH = 30


def bars(values: Sequence[float]) -> list[str]:
    """One bar for each value, on one scale from zero. Only zero has no bar."""
    largest = max(values, default=0)
    return ["█" * max(round(value / largest * WIDTH), 1) if value > 0 else "" for value in values]


def table(rows: Sequence[Sequence[str]], alignment: str) -> list[str]:
    """Lines with even columns. `alignment` has a `<` or a `>` for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    specs = [f"{side}{width}" for side, width in zip(alignment, widths, strict=True)]
    return ["  ".join(map(format, row, specs)).rstrip() for row in rows]
