"""Count `o200k_base` tokens exactly, without loading the whole vocabulary.

Loading it all takes a third of a second. A text can only use tokens that are substrings of it, so
tiktoken is given just those.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from warmstart.tokens.o200k import MAX_TOKEN_BYTES, PATTERN, TOKEN_COUNT, Vocabulary

if TYPE_CHECKING:
    from tiktoken import Encoding

ENCODING = "o200k_base"

_WORD_START = r"(?= \S)"  # no token reaches across one
_PLAIN_WORD = r" [A-Z]?[a-z]+(?=[ \n.,:;)])"  # tiktoken looks up each as a whole
_LOAD_ALL_THRESHOLD = 60_000  # bytes of distinct words
_MAX_WHITESPACE_RUN = 2**19  # tiktoken's pattern overflows its stack on a million spaces in a row

_vocabulary = cache(Vocabulary)


def count_tokens(text: str) -> int:
    """Count the tokens of `text`. Special tokens, such as `<|endoftext|>`, count as plain text."""
    return TokenCounter().count(text)


def exceeds_tokens(text: str, limit: int) -> bool:
    """Return whether `text` has more than `limit` tokens, counting only if it has to."""
    return TokenCounter().exceeds(text, limit)


class TokenCounter:
    """Count any text exactly, and quickly if it is made of parts of `expected`.

    Nothing is loaded before the first count. Each text that needs a new token costs a rebuild.
    """

    def __init__(self, expected: str = "") -> None:
        self._expected = expected
        self._words = {""}
        self._ranks: dict[bytes, int] = {}
        self._encoding: Encoding | None = None

    def count(self, text: str) -> int:
        """Count the tokens of `text`."""
        if not text:
            return 0
        text = _replace_surrogates(text)
        encoding = self._encoding_for(text)
        return sum(len(encoding.encode_ordinary(part)) for part in _split_long_whitespace(text))

    def exceeds(self, text: str, limit: int) -> bool:
        """Return whether `text` has more than `limit` tokens.

        A text has at least one token per word, and at most one per byte or per common word. That
        often settles it without tiktoken, which is slow to import.
        """
        size = len(text.encode(errors="surrogatepass"))
        if size <= limit:
            return False
        if len(re.findall(_WORD_START, text)) > limit:
            return True
        if not self._encoding and size - _bytes_saved_by_common_words(text) <= limit:
            return False
        return self.count(text) > limit

    def _encoding_for(self, text: str) -> "Encoding":
        from tiktoken import Encoding

        loaded_before = len(self._ranks)
        self._load_tokens(_replace_surrogates(self._expected))
        self._expected = ""
        self._load_tokens(text)
        if self._encoding is None or len(self._ranks) > loaded_before:
            self._encoding = Encoding(
                ENCODING, pat_str=PATTERN, mergeable_ranks=self._ranks, special_tokens={}
            )
        return self._encoding

    def _load_tokens(self, text: str) -> None:
        """Load the tokens that the new words of `text` could use."""
        if len(self._ranks) == TOKEN_COUNT:
            return
        unseen = set(re.split(_WORD_START, text)) - self._words
        words = [word.encode() for word in unseen]
        if sum(map(len, words)) > _LOAD_ALL_THRESHOLD:
            self._ranks = _vocabulary().all_ranks()
        elif words:
            suffixes = {
                word[start : start + MAX_TOKEN_BYTES]
                for word in words
                for start in range(len(word))
            }
            self._ranks |= _vocabulary().prefix_ranks(suffixes)
        self._words |= unseen


def _bytes_saved_by_common_words(text: str) -> int:
    """Return how many fewer tokens than bytes there are in the words that are a token each."""
    words = Counter(word.encode() for word in re.findall(_PLAIN_WORD, text))
    return sum((len(word) - 1) * times for word, times in words.items() if word in _vocabulary())


def _replace_surrogates(text: str) -> str:
    """Replace lone surrogates, which come from undecodable file names, as tiktoken does."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def _split_long_whitespace(text: str) -> Iterator[str]:
    """Split `text` inside runs of whitespace that are too long for tiktoken."""
    start = 0
    if len(text) > _MAX_WHITESPACE_RUN:
        for run in re.finditer(rf"(?<!\s)\s{{{_MAX_WHITESPACE_RUN},}}+", text):
            for cut in range(run.start() + _MAX_WHITESPACE_RUN, run.end(), _MAX_WHITESPACE_RUN):
                yield text[start:cut]
                start = cut
    yield text[start:]
