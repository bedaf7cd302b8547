"""The few lines of a long log that are worth showing: the first failures, and the end."""

import re
from collections.abc import Iterator
from pathlib import Path

from warmstart.evidence.logs import LONGEST_LINE, blocks
from warmstart.evidence.output import searchable
from warmstart.text.cleaning import scrub
from warmstart.text.terminal import printable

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


def safe_line(line: str) -> str:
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
