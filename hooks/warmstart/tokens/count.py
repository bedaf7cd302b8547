"""Exact `o200k_base` counts, without the third of a second that the whole vocabulary takes to load.

A text can only use tokens that are substrings of it, so tiktoken is given just those.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from warmstart.tokens.o200k import LONGEST, PATTERN, SIZE, Vocabulary

if TYPE_CHECKING:
    from tiktoken import Encoding

ENCODING = "o200k_base"

_WORD_START = r"(?= \S)"  # no token reaches across one
_WORTH_LOADING_ALL = 60_000  # bytes of distinct words
_LONGEST_BLANK = 2**19  # tiktoken's pattern overflows its stack on a million blanks in a row

_vocabulary = cache(Vocabulary)


def count_tokens(text: str) -> int:
    """How many tokens `text` has. Special tokens, such as `<|endoftext|>`, count as plain text."""
    return TokenCounter().count(text)


def exceeds(text: str, limit: int) -> bool:
    """Whether `text` has more than `limit` tokens. It is counted only if its size leaves doubt."""
    return TokenCounter().exceeds(text, limit)


class TokenCounter:
    """Counts any text exactly, and quickly if it is made of parts of `expected`.

    Nothing is loaded before the first count. Each text that needs a new token costs a rebuild.
    """

    def __init__(self, expected: str = "") -> None:
        self._expected = expected
        self._words = {""}
        self._ranks: dict[bytes, int] = {}
        self._encoding: Encoding | None = None

    def count(self, text: str) -> int:
        """How many tokens `text` has."""
        if not text:
            return 0
        text = _well_formed(text)
        encoding = self._encoding_for(text)
        return sum(len(encoding.encode_ordinary(part)) for part in _digestible(text))

    def exceeds(self, text: str, limit: int) -> bool:
        """Whether `text` has more than `limit` tokens: at most one a byte, at least one a word."""
        if len(text.encode(errors="surrogatepass")) <= limit:
            return False
        return len(re.findall(_WORD_START, text)) > limit or self.count(text) > limit

    def _encoding_for(self, text: str) -> "Encoding":
        from tiktoken import Encoding

        known = len(self._ranks)
        self._learn(_well_formed(self._expected))
        self._expected = ""
        self._learn(text)
        if self._encoding is None or len(self._ranks) > known:
            self._encoding = Encoding(
                ENCODING, pat_str=PATTERN, mergeable_ranks=self._ranks, special_tokens={}
            )
        return self._encoding

    def _learn(self, text: str) -> None:
        if len(self._ranks) == SIZE:
            return
        unseen = set(re.split(_WORD_START, text)) - self._words
        words = [word.encode() for word in unseen]
        if sum(map(len, words)) > _WORTH_LOADING_ALL:
            self._ranks = _vocabulary().everything()
        elif words:
            tails = {word[start : start + LONGEST] for word in words for start in range(len(word))}
            self._ranks |= _vocabulary().starting(tails)
        self._words |= unseen


def _well_formed(text: str) -> str:
    """Mend surrogates, which undecodable file names bring, just as tiktoken does."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def _digestible(text: str) -> Iterator[str]:
    start = 0
    if len(text) > _LONGEST_BLANK:
        for run in re.finditer(rf"(?<!\s)\s{{{_LONGEST_BLANK},}}+", text):
            for cut in range(run.start() + _LONGEST_BLANK, run.end(), _LONGEST_BLANK):
                yield text[start:cut]
                start = cut
    yield text[start:]
