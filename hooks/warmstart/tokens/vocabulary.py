"""The `o200k_base` vocabulary, laid out so that a few tokens can be read without the rest.

The file holds the tokens in byte order. Three columns of little-endian 32-bit numbers come first:
where each token starts (and the last one ends), its rank, and its parent, which is the position
of the longest token that it starts with. A single byte is its own parent. The tokens follow.
"""

import os
import sys
from array import array
from bisect import bisect_right
from collections.abc import Iterable

PATH = os.path.join(os.path.dirname(__file__), "o200k_base.bin")
SIZE = 199_998
LONGEST = 128

# How tiktoken cuts text into pieces before it merges the bytes of each.
_CAPITAL = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_SMALL = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
PATTERN = (
    rf"{_LEAD}{_CAPITAL}*{_SMALL}+{_CONTRACTION}|{_LEAD}{_CAPITAL}+{_SMALL}*{_CONTRACTION}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)

_STRIDE = 64


class Vocabulary:
    """Looks up tokens and their ranks."""

    def __init__(self) -> None:
        self._starts, self._ranks, self._parents = array("I"), array("I"), array("I")
        with open(PATH, "rb") as file:
            for column, size in (
                (self._starts, SIZE + 1),
                (self._ranks, SIZE),
                (self._parents, SIZE),
            ):
                column.fromfile(file, size)
                if sys.byteorder == "big":
                    column.byteswap()
            self._bytes = file.read()
        self._signposts = [self._token(position) for position in range(0, SIZE, _STRIDE)]

    def everything(self) -> dict[bytes, int]:
        """Every token, with its rank."""
        return dict(zip(map(self._token, range(SIZE)), self._ranks, strict=True))

    def starting(self, texts: Iterable[bytes]) -> dict[bytes, int]:
        """Every token that one of `texts` starts with, and a few that none does."""
        found = set()
        for position in map(self._last_up_to, texts):
            # Whatever sorts between a token and a text that starts with it, starts with it too.
            while position not in found:
                found.add(position)
                position = self._parents[position]
        return {self._token(position): self._ranks[position] for position in found}

    def _last_up_to(self, text: bytes) -> int:
        end = bisect_right(self._signposts, text) * _STRIDE
        return bisect_right(range(SIZE), text, end - _STRIDE, min(end, SIZE), key=self._token) - 1

    def _token(self, position: int) -> bytes:
        return self._bytes[self._starts[position] : self._starts[position + 1]]
