"""Replacing lines of a file while every other byte stays as it is."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from warmstart.logbook.document import split_lines


class Edit(NamedTuple):
    """Put `lines` in place of the lines `line` to `end`. With `end = line - 1`, insert them."""

    line: int
    end: int
    lines: Sequence[str] = ()


def after(line: int, lines: Sequence[str]) -> Edit:
    """Insert `lines` below `line`."""
    return Edit(line + 1, line, lines)


def apply(text: str, edits: Iterable[Edit]) -> str:
    """Make the edits. A new line ends as the line above it does."""
    old, new, done = split_lines(text), list[str](), 0
    for edit in sorted(edits, key=lambda edit: (edit.line, edit.end)):
        new += old[done : edit.line - 1]
        ending = _ending(old, edit.line - 1)
        if new and edit.lines and not new[-1].endswith(("\n", "\r")):
            new[-1] += ending
        new += [line + ending for line in edit.lines]
        done = max(done, edit.end)
    return "".join(new + old[done:])


def _ending(lines: list[str], above: int) -> str:
    near = (lines[index] for index in (above - 1, above - 2, 0) if 0 <= index < len(lines))
    return next(filter(None, (line[len(line.rstrip("\r\n")) :] for line in near)), "\n")
