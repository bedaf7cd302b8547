"""One line that shows a person at a terminal that a command is alive."""

import contextlib
import os
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

from warmstart.evidence.logs import tail
from warmstart.evidence.preview import safe_line

ERASE = "\r\x1b[K"


@contextlib.contextmanager
def progress(stream: TextIO) -> Iterator[Callable[[Path, float], None] | None]:
    """A function that shows the time and a log's last line; None where nobody is watching."""
    if not stream.isatty() or os.environ.get("TERM") == "dumb":
        yield None
        return

    def show(log: Path, seconds: float) -> None:
        last = " ".join(safe_line("".join(tail(log, 1))).split())
        line = f"{int(seconds) // 60}:{int(seconds) % 60:02}  {last}"
        columns = os.get_terminal_size(stream.fileno()).columns or 80
        print(ERASE + _fit(line, columns - 1), end="", file=stream, flush=True)

    try:
        yield show
    finally:
        print(ERASE, end="", file=stream, flush=True)


def _fit(line: str, columns: int) -> str:
    """A line that wrapped could not be erased."""
    for index, character in enumerate(line):
        columns -= 2 if unicodedata.east_asian_width(character) in "WF" else 1
        if columns < 0:
            return line[:index]
    return line
