"""Find long words that look random, as keys and passwords do, from their characters alone.

Each pair of neighbouring characters gets a score: positive if words and names seldom have it, and
negative if they often do. A stretch of text looks random if its pairs add up to a high score.
"""

import re
from collections.abc import Iterator
from itertools import accumulate

from warmstart.text.lines import Span

MIN_LENGTH = 16
MIN_SCORE = 4
MIN_LETTERS_SCORE = -2  # lower, as such a key scores little and few words are so long
MAX_NAME_SCORE = -6  # a name that scores more goes with a random neighbour

# The letters that often follow each letter, in programs and in languages with the Latin alphabet.
_FOLLOWERS = {
    "a": "abcdfghijklmnprstuvwxyz", "b": "aceijlorsuy", "c": "acehiklmorstuz", "d": "adeilnorstuy",
    "e": "abcdefghijklmnopqrstuvwxyz", "f": "adefilorstu", "g": "aeghilnorstu", "h": "aeiortu",
    "i": "abcdefgiklmnoprstvxz", "j": "aeou", "k": "aeiklorstu", "l": "abdefiklmnopstuy",
    "m": "abdeilmopstuy", "n": "acdefgiklmnopstuvy", "o": "abcdefgiklmnoprstuvwz",
    "p": "aceiloprstuy", "q": "u", "r": "abcdefgiklmnoprstuvyz", "s": "acefghiklmnopstuyz",
    "t": "acdefhiklmnoprstuwy", "u": "abcdefgijklmnoprstu", "v": "aeio", "w": "aeinors",
    "x": "ceipt", "y": "acemnpst", "z": "aeio",
}  # fmt: skip
_INVISIBLE = r"\xad\u034f\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
_UNSPACED = rf"[!-~][!-~{_INVISIBLE}]{{{MIN_LENGTH - 1},}}"
_HEX_NUMBER = r"[0-9a-fA-F]{4,}+(?:-[0-9a-fA-F]{4,}+)*+"
_LOGBOOK_ID = r"\d{4}-\d\d-\d\d(?:-[a-z0-9]{1,15}){0,12}-[a-z0-9]{4}(?![\w+-])"
_TIME = r"\d{4}-?\d\d-?\d\dT\d\d[:-]?\d\d[\d:.+Z-]{0,17}(?!\w)"
_COMMIT_ID = r"(?<![0-9a-f]{4}[.:])[0-9a-f]{7,12}(?![\w+-]|[.:][0-9a-f]{4})"
_NAME = rf"(?P<known>{_LOGBOOK_ID}|{_TIME}|{_COMMIT_ID})|[\w+-]+"
_SEPARATORS = "-_./:"
_PUNCTUATION = "\"'`()[]{}<>,;=\\|"


def find_random_words(text: str) -> Iterator[Span]:
    """Yield the long random-looking words in `text`, in order."""
    for match in re.finditer(_UNSPACED, text):
        visible = [index for index in range(*match.span()) if text[index].isascii()]
        for start, end in _random_words("".join(text[index] for index in visible)):
            yield Span("a random word", visible[start], visible[end - 1] + 1)


def _random_words(text: str) -> Iterator[tuple[int, int]]:
    """Yield each stretch between the plain names in `text` that looks random."""
    names = [name.span() for name in re.finditer(_NAME, text) if _is_plain(name)]
    start = 0
    for end, next_start in (*names, (len(text), 0)):
        stretch = text[start:end]
        if _looks_random(stretch) and (word := stretch.strip(_SEPARATORS + _PUNCTUATION)):
            start += stretch.index(word)
            yield start, start + len(word)
        start = next_start


def _is_plain(name: re.Match[str]) -> bool:
    if name["known"]:
        return True
    return sum(_scores(name[0])) <= MAX_NAME_SCORE and not _looks_random(name[0])


def _looks_random(text: str) -> bool:
    """Return whether some `MIN_LENGTH` characters in a row score high, or are one number."""
    if any(len(number.replace("-", "")) >= MIN_LENGTH for number in re.findall(_HEX_NUMBER, text)):
        return True
    totals = [0, *accumulate(_scores(text))]
    for start, total in enumerate(totals[MIN_LENGTH - 1 :]):
        window = text[start : start + MIN_LENGTH]
        is_letters = window.isalpha() and window.islower()
        if total - totals[start] >= (MIN_LETTERS_SCORE if is_letters else MIN_SCORE):
            return True
    return False


def _scores(text: str) -> Iterator[int]:
    return map(_score, text, text[1:], text[2:] + " ")


def _score(first: str, second: str, third: str) -> int:
    """Return how unusual it is for `second` to follow `first`, given the character after them."""
    if second in _SEPARATORS or (first == second and not first.isalnum()):
        return -1
    if not second.isalnum():
        return 1 if second in _PUNCTUATION else 3
    if not first.isalnum() or (first + second).isdigit():
        return 0
    if first.isdigit() or second.isdigit():
        return 4
    if first.islower() and second.isupper():  # the next word of a name, if it starts like a word
        return 1 if third in _FOLLOWERS[second.lower()] else 5
    if second.lower() not in _FOLLOWERS[first.lower()]:
        return 5
    return -1 if second.isupper() else -2
