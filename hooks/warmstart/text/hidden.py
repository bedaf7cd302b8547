"""Find text that an agent reads and a reviewer does not see, and take it out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_ESCAPE = (
    r"(?:\x1b\]|\x9d)[^\x07\x1b\x9c\x9d\n]*+(?:\x07|\x9c|\x1b\\)"
    r"|(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]"
    r"|\x1b[()][0-B]|[\x08\x1b\x90\x9b\x9d]"
)
_TAGS = r"\U0001f3f4?([\U000e0000-\U000e007f]++)"
_INVISIBLE = r"[\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]{6,}+"
_OVERRIDES = "\u202d\u202e"
_CLOSER = dict.fromkeys("\u202a\u202b", "\u202c") | dict.fromkeys("\u2066\u2067\u2068", "\u2069")
_BIDI = r"[\u202a-\u202e\u2066-\u2069]"

# The only emoji that are spelled with tag characters.
_FLAGS = tuple(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in region + "\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)


class Hidden(NamedTuple):
    """Where hidden text stands. `kind` reads as in "this line holds a terminal escape"."""

    kind: str
    start: int
    end: int


def find_hidden(text: str) -> list[Hidden]:
    """The hidden text in `text`, in order. Emoji and right-to-left prose hide nothing."""
    found = list(_escapes(text))
    if not text.isascii():
        found += [*_tags(text), *_invisible_runs(text), *_reordering(text)]
    return sorted(found, key=lambda hidden: hidden.start)


def strip_hidden(text: str) -> str:
    """`text` without what `find_hidden` finds."""
    while found := find_hidden(text):
        kept, position = [], 0
        for hidden in found:
            kept.append(text[position : hidden.start])
            position = max(position, hidden.end)
        text = "".join(kept) + text[position:]
    return text


def _escapes(text: str) -> Iterator[Hidden]:
    if any(character in text for character in "\x08\x1b\x90\x9b\x9d"):
        for match in re.finditer(_ESCAPE, text):
            yield Hidden("a terminal escape", *match.span())


def _tags(text: str) -> Iterator[Hidden]:
    for match in re.finditer(_TAGS, text):
        start = match.start(1)
        if match[0].startswith(_FLAGS):
            start = match.start() + len(_FLAGS[0])
        if start < match.end():
            yield Hidden("Unicode tag characters", start, match.end())


def _invisible_runs(text: str) -> Iterator[Hidden]:
    for match in re.finditer(_INVISIBLE, text):
        yield Hidden("a run of invisible characters", *match.span())


def _reordering(text: str) -> Iterator[Hidden]:
    if not re.search(_BIDI, text):
        return
    offset = 0
    for line in text.split("\n"):
        controls = list(re.finditer(_BIDI, line))
        if controls and not _is_right_to_left_prose(line, [match[0] for match in controls]):
            for match in controls:
                yield Hidden(
                    "a bidirectional control", offset + match.start(), offset + match.end()
                )
        offset += len(line) + 1


def _is_right_to_left_prose(line: str, controls: list[str]) -> bool:
    """Such prose may embed and isolate runs, which it closes. It has no need to override."""
    from unicodedata import bidirectional

    expected = []
    for control in controls:
        if control in _CLOSER:
            expected.append(_CLOSER[control])
        elif control in _OVERRIDES or not expected or expected.pop() != control:
            return False
    letters = filter(str.isalpha, line)
    return not expected and any(bidirectional(letter) in ("R", "AL") for letter in letters)
