"""Code spans and HTML comments: all the inline Markdown that the readers need to know."""

import re
from bisect import bisect_right
from collections.abc import Iterator

_TICKS = re.compile(r"`+")
_OPENER = re.compile(r"`+|<!--")


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each code span and each comment starts and ends."""
    runs: dict[str, list[int]] = {}
    for run in _TICKS.finditer(text):
        runs.setdefault(run[0], []).append(run.end())
    last_closer, position = text.rfind("-->"), 0
    while opener := _OPENER.search(text, position):
        position = opener.end()
        if opener[0] != "<!--":
            ends = runs[opener[0]]
            index = bisect_right(ends, position)
            position = ends[index] if index < len(ends) else position
        elif last_closer >= position:
            position = text.index("-->", position) + 3
        if position > opener.end():
            yield opener.start(), position


def comments(text: str) -> list[tuple[int, int]]:
    """Where each comment starts and ends. One inside a code span is only text."""
    return [span for span in spans(text) if text[span[0]] == "<"] if "<!--" in text else []


def code_spans(text: str) -> list[str]:
    """What the code spans hold."""
    found = [text[start:end].strip("`") for start, end in spans(text) if text[start] == "`"]
    return [code[1:-1] if code[0] == code[-1] == " " else code for code in found if code.strip()]


def as_code(text: str) -> str:
    """`text` as a code span."""
    ticks = "`" * (max(map(len, _TICKS.findall(text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"
