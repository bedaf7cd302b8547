"""Read a log of any size in bounded memory, and show its failures or its latest line."""

import contextlib
import errno
import io
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, TextIO

from warmstart.evidence.runners.parse import searchable_text
from warmstart.text.sanitize import for_storage
from warmstart.text.terminal import display_width, printable, strip_ansi

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

MEMORY_LOG_BYTES = 256 << 20
BLOCK_BYTES = 1 << 18
LONGEST_LINE = 4096  # what is kept of a line that outgrows a block

FULL_LOG_LINES = 40  # a failed run's log is shown in full up to this many lines
MAX_EXCERPTS = 3
LINES_BEFORE, LINES_AFTER = 2, 10  # the context of each failure
TAIL_LINES, TAIL_LINES_ON_PASS = 12, 5
MAX_WIDTH = 200

FAILURE_LINE = "|".join((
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
ERROR_LINE = r"\[?(?:ERROR|Error|error|FAIL|FATAL|fatal|Traceback)|[^\s:]{1,200}+:[0-9:]*+ error\b"
# An excerpt may begin inside a private key, below the header by which redaction knows it.
KEY_BODY = re.compile(r"(?<!\S)(?![0-9a-f]+$)[A-Za-z0-9+/=]{64,76}$", re.MULTILINE)

ERASE_LINE = "\r\x1b[K"


class MemoryLog:
    """Hold output in memory, where no folder outside the work tree can be written."""

    def __init__(self) -> None:
        self._buffer = _LogBuffer()

    def __str__(self) -> str:
        return "in memory"

    def open(self, mode: str, buffering: int = -1) -> IO[bytes]:
        """Open the log as `Path.open` would. A reader sees what has been written so far."""
        return self._buffer if "w" in mode else io.BytesIO(self._buffer.getvalue())


class _LogBuffer(io.BytesIO):
    def write(self, data: "ReadableBuffer") -> int:
        if self.tell() > MEMORY_LOG_BYTES:
            raise OSError(errno.ENOSPC, "the output is too large, and TMPDIR cannot hold it")
        return super().write(data)

    def close(self) -> None:
        """Keep the content, which is read after the writer has finished."""


Log = Path | MemoryLog


def read_blocks(log: Log) -> Iterator[str]:
    """Yield the log in blocks of whole lines, each line ending in a newline."""
    partial = b""
    with log.open("rb") as file:
        while data := file.read(BLOCK_BYTES):
            lines, newline, rest = (partial + data).rpartition(b"\n")
            partial = rest[:LONGEST_LINE]
            if newline:
                yield decode_output(lines + newline)
    if partial:
        yield decode_output(partial + b"\n")


def decode_output(data: bytes) -> str:
    """Decode output and remove its ANSI escapes. A carriage return starts a new line."""
    text = strip_ansi(data.decode("utf-8", "replace"))
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def log_excerpt(log: Log, *, failed: bool, whole_up_to: int = 0) -> str:
    """Return the first failures and the end of the log, redacted and safe to print.

    The result has about fifty lines at most, unless the log has no more than `whole_up_to`.
    """
    if failed:
        starts, total = _find_failures(log)
        end = TAIL_LINES if starts and total > FULL_LOG_LINES else FULL_LOG_LINES
    else:
        starts, total = [], sum(block.count("\n") for block in read_blocks(log))
        end = TAIL_LINES_ON_PASS
    wanted = {
        number
        for start in starts
        for number in range(start - LINES_BEFORE, start + LINES_AFTER + 1)
    }
    wanted.update(range(0 if total <= whole_up_to else total - end, total))
    excerpt = "\n".join(_select_lines(log, wanted))
    return "\n".join(map(_shorten, _safe_lines(excerpt))).strip("\n")


def ends_in_progress(log: Log) -> bool:
    """Return whether the output stops in a row of dots or after `NAME ... `, as on a crash."""
    with log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - LONGEST_LINE))
        last_line = decode_output(file.read()).rpartition("\n")[2]
    return bool(re.fullmatch(r"[.EFsx]+", last_line)) or last_line.endswith(" ... ")


def log_line(line: str) -> str:
    """Return one line of output, redacted and shortened so that it can be shown or stored."""
    return _shorten(" ".join(_safe_lines(line[:LONGEST_LINE])))


def _safe_lines(text: str) -> list[str]:
    return [printable(line) for line in KEY_BODY.sub("…", for_storage(text)).split("\n")]


def _shorten(line: str) -> str:
    return line if len(line) <= MAX_WIDTH else line[: MAX_WIDTH - 1] + "…"


def _find_failures(log: Log) -> tuple[list[int], int]:
    """Return the line numbers of the first failures, and the number of lines in the log.

    If no test fails, return the lines that look like errors instead.
    """
    search = re.compile(rf"\n[ \t]*+(?:{FAILURE_LINE}|(?:{ERROR_LINE})())", re.MULTILINE)
    failures: list[int] = []
    errors: list[int] = []
    total = 0
    for block in read_blocks(log):
        text = searchable_text(block)
        for match in search.finditer(text) if len(failures) < MAX_EXCERPTS else ():
            found = errors if match.lastindex else failures
            if len(found) < MAX_EXCERPTS:
                number = total + text.count("\n", 0, match.start())
                if not found or number > found[-1] + LINES_AFTER:
                    found.append(number)
        total += block.count("\n")
    return failures or errors, total


def _select_lines(log: Log, wanted: set[int]) -> Iterator[str]:
    """Yield the lines with the `wanted` numbers, and a note for each gap between them."""
    first = shown = 0
    for block in read_blocks(log):
        after = first + block.count("\n")
        numbers = sorted(number for number in wanted if first <= number < after)
        lines = block.split("\n") if numbers else []
        for number in numbers:
            if number > shown:
                yield f"[… {number - shown:,} of the log's lines left out]"
            yield lines[number - first][:LONGEST_LINE].rstrip()
            shown = number + 1
        first = after


@contextlib.contextmanager
def progress_line(
    stream: TextIO, *, always: bool = False
) -> Iterator[Callable[[Log, float], None] | None]:
    """Yield a function that shows the elapsed time and a log's last line on `stream`.

    Where `stream` is not a terminal that can erase a line, yield None, unless `always` is set.
    """
    if not stream.isatty() or os.environ.get("TERM") == "dumb":
        yield _progress_lines(stream) if always else None
        return

    def show(log: Log, seconds: float) -> None:
        line = _progress_text(log, seconds)
        columns = os.get_terminal_size(stream.fileno()).columns or 80
        print(ERASE_LINE + _cut_to_columns(line, columns - 1), end="", file=stream, flush=True)

    try:
        yield show
    finally:
        print(ERASE_LINE, end="", file=stream, flush=True)


def _progress_lines(stream: TextIO) -> Callable[[Log, float], None]:
    """Return a function that prints a line after 1, 2, 4 seconds and so on, then each minute."""
    due = 1

    def show(log: Log, seconds: float) -> None:
        nonlocal due
        if seconds >= due:
            due += min(due, 60)
            print(_progress_text(log, seconds), file=stream, flush=True)

    return show


def _progress_text(log: Log, seconds: float) -> str:
    last = " ".join(log_line(_last_line(log)).split())
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}  {last or 'no output yet'}"


def _last_line(log: Log) -> str:
    """Return the last line that is not blank. It is neither redacted nor safe to print."""
    with log.open("rb") as file:
        start = file.seek(max(0, file.seek(0, os.SEEK_END) - 16 * LONGEST_LINE))
        lines = decode_output(file.read(16 * LONGEST_LINE)).split("\n")
    # A line cut at its start could hold half a secret, which redaction would not recognise.
    whole_lines = lines[1:] if start else lines
    return next((line.rstrip() for line in reversed(whole_lines) if line.strip()), "")


def _cut_to_columns(line: str, columns: int) -> str:
    """Cut `line` to the terminal's width, because a line that wraps cannot be erased."""
    for index, character in enumerate(line):
        columns -= display_width(character)
        if columns < 0:
            return line[:index]
    return line
