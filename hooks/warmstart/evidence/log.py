"""Stream a log; excerpt of the failures; progress line."""

import contextlib
import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

from warmstart.evidence.runners.parse import searchable
from warmstart.text.sanitize import scrub
from warmstart.text.terminal import printable

# Read a log of any size in bounded memory.


BLOCK = 1 << 18
LONGEST_LINE = 4096  # what is kept of a line that outgrows a block
ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)?|[()][0-B])")


def blocks(log: Path) -> Iterator[str]:
    """The log as runs of whole lines, each line ending in a newline."""
    partial = b""
    with log.open("rb") as file:
        while data := file.read(BLOCK):
            lines, newline, rest = (partial + data).rpartition(b"\n")
            partial = rest[:LONGEST_LINE]
            if newline:
                yield strip_ansi(lines + newline)
    if partial:
        yield strip_ansi(partial + b"\n")


def tail(log: Path, count: int) -> list[str]:
    """The last `count` lines that are not blank. They are neither redacted nor safe to print."""
    with log.open("rb") as file:
        start = file.seek(max(0, log.stat().st_size - 16 * LONGEST_LINE))
        lines = strip_ansi(file.read(16 * LONGEST_LINE)).split("\n")
    # A line cut at its start could hold half a secret, which redaction would not recognise.
    return [line.rstrip() for line in lines[1 if start else 0 :] if line.strip()][-count:]


def strip_ansi(data: bytes) -> str:
    """Output as text, without colours. A line drawn over another counts as a new line."""
    text = data.decode("utf-8", "replace")
    if "\x1b" in text:
        text = ESCAPE.sub("", text)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


# The few lines of a long log that are worth showing: the first failures, and the end.


WHOLE = 40  # a failed run's log is shown in full up to this many lines
EXCERPTS, BEFORE, AFTER = 3, 2, 10
END, END_OF_PASS = 12, 5
WIDTH = 200

FAILURE = "|".join((
    r"E   ",  # pytest
    r"FAIL: \w+ \(", r"ERROR: \w+ \(",  # unittest
    r"● (?!Console$)", r"FAIL  .* [>\[] ", r"✖ failing tests:",  # Jest, Vitest, node:test
    r"[0-9]{1,12} failing$",  # Mocha
    r"not ok\b(?!.*# *(?i:todo))",  # TAP
    r"--- FAIL: ", r"panic: ",  # go test
    r"---- .* stdout ----",  # cargo test
    r"\[ERROR\] .*<<< (?:FAILURE|ERROR)!", r"[\w.$]{1,200}+ > .* FAILED$",  # Maven, Gradle
    r"Failure/Error:", r"There (?:was|were) [0-9]+ (?:failure|error)s?:",  # RSpec, PHPUnit
    r"Failed .* \[[^\[\]]*s\]$",  # dotnet test
))  # fmt: skip
TROUBLE = r"\[?(?:ERROR|Error|error|FAIL|FATAL|fatal|Traceback)|[^\s:]{1,200}+:[0-9:]*+ error\b"
# An excerpt may begin inside a private key, below the header by which redaction knows it.
KEY_BODY = re.compile(r"(?<!\S)(?![0-9a-f]+$)[A-Za-z0-9+/=]{64,76}$", re.MULTILINE)


def preview(log: Path, *, failed: bool) -> str:
    """Some fifty lines at most, redacted and safe for a terminal."""
    starts, total = _find_failures(log) if failed else ([], _count_lines(log))
    end = END_OF_PASS if not failed else END if starts and total > WHOLE else WHOLE
    wanted = {number for start in starts for number in range(start - BEFORE, start + AFTER + 1)}
    wanted.update(range(total - end, total))
    return "\n".join(_shorten(line) for line in _safe("\n".join(_pick(log, wanted)))).strip("\n")


def log_line(line: str) -> str:
    """One line of output as it may be shown or recorded."""
    return _shorten(" ".join(_safe(line[:LONGEST_LINE])))


def _safe(text: str) -> list[str]:
    return [printable(line) for line in KEY_BODY.sub("…", scrub(text)).split("\n")]


def _shorten(line: str) -> str:
    return line if len(line) <= WIDTH else line[: WIDTH - 1] + "…"


def _count_lines(log: Path) -> int:
    return sum(block.count("\n") for block in blocks(log))


def _find_failures(log: Path) -> tuple[list[int], int]:
    """Where tests fail, or else where anything looks wrong; and the number of lines."""
    search = re.compile(rf"\n[ \t]*+(?:{FAILURE}|(?:{TROUBLE})())", re.MULTILINE)
    failures: list[int] = []
    troubles: list[int] = []
    total = 0
    for block in blocks(log):
        text = searchable(block)
        for match in search.finditer(text) if len(failures) < EXCERPTS else ():
            found = troubles if match.lastindex else failures
            if len(found) < EXCERPTS:
                number = total + text.count("\n", 0, match.start())
                if not found or number > found[-1] + AFTER:
                    found.append(number)
        total += block.count("\n")
    return failures or troubles, total


def _pick(log: Path, wanted: set[int]) -> Iterator[str]:
    first = shown = 0
    for block in blocks(log):
        after = first + block.count("\n")
        numbers = sorted(number for number in wanted if first <= number < after)
        lines = block.split("\n") if numbers else []
        for number in numbers:
            if number > shown:
                yield f"[… {number - shown:,} of the log's lines left out]"
            yield lines[number - first][:LONGEST_LINE].rstrip()
            shown = number + 1
        first = after


# One line that shows a person at a terminal that a command is alive.


ERASE = "\r\x1b[K"


@contextlib.contextmanager
def progress(stream: TextIO) -> Iterator[Callable[[Path, float], None] | None]:
    """A function that shows the time and a log's last line; None where nobody is watching."""
    if not stream.isatty() or os.environ.get("TERM") == "dumb":
        yield None
        return

    def show(log: Path, seconds: float) -> None:
        last = " ".join(log_line("".join(tail(log, 1))).split())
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
