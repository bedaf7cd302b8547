"""Find and remove text that an agent reads but a reviewer does not see."""

import re
from collections.abc import Iterator

from warmstart.text.lines import Span, replace_spans
from warmstart.text.terminal import ANSI_ESCAPE

_ESCAPE_CHARACTERS = "\x08\x1b\x90\x9b\x9d"
_TAGS = r"\U0001f3f4?([\U000e0000-\U000e007f]++)"
_INVISIBLE = r"[\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]{6,}+"
_OVERRIDES = "\u202d\u202e"
_CLOSER = dict.fromkeys("\u202a\u202b", "\u202c") | dict.fromkeys("\u2066\u2067\u2068", "\u2069")
_BIDI = r"[\u202a-\u202e\u2066-\u2069]"

# The only emoji that are spelled with tag characters.
_FLAG_EMOJI = tuple(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in region + "\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)


def find_hidden(text: str) -> list[Span]:
    """Return the hidden text in `text`, in order. Emoji and right-to-left prose do not count."""
    spans = list(_terminal_escapes(text))
    if not text.isascii():
        spans += [*_tag_characters(text), *_invisible_runs(text), *_bidi_controls(text)]
    return sorted(spans, key=lambda span: span.start)


def strip_hidden(text: str) -> str:
    """Remove everything that `find_hidden` finds."""
    while spans := find_hidden(text):
        text = replace_spans(text, spans, "")
    return text


def _terminal_escapes(text: str) -> Iterator[Span]:
    if any(character in text for character in _ESCAPE_CHARACTERS):
        for match in re.finditer(f"{ANSI_ESCAPE}|[{_ESCAPE_CHARACTERS}]", text):
            yield Span("a terminal escape", *match.span())


def _tag_characters(text: str) -> Iterator[Span]:
    for match in re.finditer(_TAGS, text):
        start = match.start(1)
        if match[0].startswith(_FLAG_EMOJI):
            start = match.start() + len(_FLAG_EMOJI[0])
        if start < match.end():
            yield Span("Unicode tag characters", start, match.end())


def _invisible_runs(text: str) -> Iterator[Span]:
    for match in re.finditer(_INVISIBLE, text):
        yield Span("a run of invisible characters", *match.span())


def _bidi_controls(text: str) -> Iterator[Span]:
    if not re.search(_BIDI, text):
        return
    offset = 0
    for line in text.split("\n"):
        controls = list(re.finditer(_BIDI, line))
        if controls and not _is_right_to_left_prose(line, [match[0] for match in controls]):
            for match in controls:
                yield Span("a bidirectional control", offset + match.start(), offset + match.end())
        offset += len(line) + 1


def _is_right_to_left_prose(line: str, controls: list[str]) -> bool:
    """Return whether the line has right-to-left letters, closes its controls and overrides none."""
    from unicodedata import bidirectional  # rarely needed, and hooks load this module

    expected_closers = []
    for control in controls:
        if control in _CLOSER:
            expected_closers.append(_CLOSER[control])
        elif control in _OVERRIDES or not expected_closers or expected_closers.pop() != control:
            return False
    letters = filter(str.isalpha, line)
    return not expected_closers and any(bidirectional(letter) in ("R", "AL") for letter in letters)
