"""Print a report's rows in a terminal, coloured and wrapped, or its lists as Markdown."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from warmstart.format.literal import literal_markdown
from warmstart.text.terminal import display_width

BOLD, DIM = "1", "2"
MAX_MARKDOWN_ITEMS = 30  # of one list
_MIN_COLUMNS = 20


class Row(NamedTuple):
    """Hold one line of a report, before it is wrapped."""

    text: str = ""
    indent: int = 0
    style: str = ""
    wraps: bool = True  # a table's rows do not


class _Terminal(NamedTuple):
    """Hold what the output can show. A width of None is a pipe, whose reader does the wrapping."""

    width: int | None = None
    colour: bool = False


def print_rows(rows: Iterable[Row]) -> None:
    """Print rows as standard output can show them, with no blank line at the start."""
    terminal = _detect_terminal()
    print("\n".join(line for row in rows for line in _render_row(row, terminal)).lstrip("\n"))


def cut_list(texts: Sequence[str], limit: int | None, hint: str = "") -> list[str]:
    """Return `limit` texts and a count of the rest. A single one over the limit is listed."""
    if limit is None or len(texts) <= limit + 1:
        return list(texts)
    return [*texts[:limit], f"and {len(texts) - limit:,} more{hint and '; '}{hint}"]


def list_rows(title: str, texts: Sequence[str]) -> list[Row]:
    """Return a list under its title, or nothing if it is empty."""
    rows = [Row(f"- {text}", 2) for text in texts]
    return [Row(), Row(title, style=BOLD), *rows] if rows else []


def markdown_list(title: str, texts: Sequence[str], level: int, marker: str = "-") -> list[str]:
    """Return the blocks of a list under its title, or none if it is empty."""
    lines = [f"{marker} {literal_markdown(text)}" for text in texts]
    return [f"{'#' * level} {title}", "\n".join(lines)] if lines else []


def _detect_terminal() -> _Terminal:
    """Return what standard output can show, honouring COLUMNS, NO_COLOR, FORCE_COLOR and TERM."""
    env, is_terminal = os.environ, sys.stdout.isatty()
    width = os.get_terminal_size(sys.stdout.fileno()).columns if is_terminal else 0
    if env.get("COLUMNS", "").isdecimal():
        width = int(env["COLUMNS"])
    wants_colour = env.get("FORCE_COLOR", "") not in ("", "0") or is_terminal
    colour = wants_colour and not env.get("NO_COLOR") and env.get("TERM") != "dumb"
    return _Terminal(max(width, _MIN_COLUMNS) if width else None, colour)


def _render_row(row: Row, terminal: _Terminal) -> Iterator[str]:
    """Yield a row's lines, coloured and wrapped. Continuation lines are indented two more."""
    pieces = [row.text]
    if terminal.width and row.wraps:
        pieces = _wrap(row.text, terminal.width - row.indent - 2)
    for number, piece in enumerate(pieces):
        styled = f"\x1b[{row.style}m{piece}\x1b[0m" if terminal.colour and row.style else piece
        indent = row.indent + 2 if number else row.indent
        yield " " * indent + styled


def _wrap(text: str, width: int) -> list[str]:
    """Wrap text to `width` columns. `textwrap` would count a wide CJK character as one."""
    lines = [""]
    for word in re.findall(r" *[^ ]+", text):
        for piece in [word] if display_width(word) <= width else word:
            if display_width(lines[-1] + piece) > width:
                lines.append("")
            lines[-1] += piece if lines[-1] else piece.lstrip()
    return lines
