"""Format text for a terminal: escape control characters, and write counts, ages and tables."""

import re
import time
from collections.abc import Sequence

# An operating system command (a title, a link), a control sequence (a colour), or a character set.
ANSI_ESCAPE = (
    r"(?:\x1b\]|\x9d)[^\x07\x1b\x9c\x9d\n]*+(?:\x07|\x9c|\x1b\\)"
    r"|(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]"
    r"|\x1b[()][0-B]"
)
_UNTERMINATED_COMMAND = r"\x1b\][^\x07\x1b\n]*+"

# Control characters, bidirectional overrides, line separators, and bytes that were not UTF-8.
_UNSAFE_CODE_POINTS = (
    *range(0x09), *range(0x0B, 0x20), *range(0x7F, 0xA0),
    *range(0x2028, 0x202F), *range(0x2066, 0x206A), *range(0xDC80, 0xDD00),
)  # fmt: skip
_BACKSLASH_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _UNSAFE_CODE_POINTS}

_SECONDS_PER_UNIT = (
    ("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60),
)  # fmt: skip
_BAR_WIDTH = 30


def printable(text: str) -> str:
    """Return `text` with its control characters backslash-escaped, except newlines and tabs."""
    return text.replace("\r\n", "\n").translate(_BACKSLASH_ESCAPES)


def one_line(text: str, width: int | None = None) -> str:
    """Return `text` as a single printable line, cut to `width` characters with an ellipsis."""
    line = printable(" ".join(text.split()))
    return line if width is None or len(line) <= width else f"{line[: width - 1].rstrip()}…"


def strip_ansi(text: str) -> str:
    """Remove colours and other ANSI escape sequences from a program's output."""
    if "\x1b" not in text:
        return text
    return re.sub(f"{ANSI_ESCAPE}|{_UNTERMINATED_COMMAND}", "", text)


def display_width(text: str) -> int:
    """Return how many terminal columns `text` takes."""
    if text.isascii():
        return len(text)
    import unicodedata  # every hook loads this module, and few need the tables

    visible = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(c) in ("W", "F") else 1 for c in visible)


def plural(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 commit" and "2 commits"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_age(timestamp: int) -> str:
    """Return the time since `timestamp`, such as "3 hours"."""
    seconds = int(time.time()) - timestamp
    for unit, length in _SECONDS_PER_UNIT:
        if seconds >= length * (1 if unit == "minute" else 2):
            return plural(seconds // length, unit)
    return "under a minute"


def abbreviate_list(names: Sequence[str], limit: int = 3) -> str:
    """Return "a, b, c and 4 more". A single name over the limit is listed instead of counted."""
    if len(names) <= limit + 1:
        return ", ".join(names)
    return f"{', '.join(names[:limit])} and {len(names) - limit:,} more"


def draw_bars(values: Sequence[float]) -> list[str]:
    """Draw one bar for each value, on one scale from zero. Only zero has no bar."""
    largest = max(values, default=0)
    return [
        "█" * max(round(value / largest * _BAR_WIDTH), 1) if value > 0 else "" for value in values
    ]


def format_table(rows: Sequence[Sequence[str]], alignment: str) -> list[str]:
    """Return lines with aligned columns. `alignment` has a `<` or a `>` for each column."""
    widths = [max(map(display_width, column)) for column in zip(*rows, strict=True)]

    def pad(cell: str, side: str, width: int) -> str:
        return format(cell, f"{side}{width + len(cell) - display_width(cell)}")

    return ["  ".join(map(pad, row, alignment, widths)).rstrip() for row in rows]
