"""Read a few tokens of the packed `o200k_base` vocabulary without loading the rest.

The file holds the tokens in byte order, after four columns of little-endian numbers: each token's
sort key (64 bits); its rank; its parent, which is the position of the longest token that it starts
with, or its own for a single byte; and where in the file it starts, and the last one ends.
"""

import mmap
import os
import struct
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import Literal

PATH = os.path.join(os.path.dirname(__file__), "o200k_base.bin")
TOKEN_COUNT = 199_998
MAX_TOKEN_BYTES = 128
TOKENS_START = 20 * TOKEN_COUNT + 4

# How tiktoken cuts text into pieces before it merges the bytes of each.
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
PATTERN = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def sort_key(text: bytes) -> int:
    """Return the first eight bytes as a number, which sorts the same way and compares faster."""
    return int.from_bytes(text[:8].ljust(8, b"\0"))


class Vocabulary:
    """Look up tokens and their ranks."""

    def __init__(self) -> None:
        with open(PATH, "rb") as file:
            self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._sort_keys = self._column("Q", 0, 8 * TOKEN_COUNT)
        self._ranks = self._column("I", 8 * TOKEN_COUNT, 12 * TOKEN_COUNT)
        self._parents = self._column("I", 12 * TOKEN_COUNT, 16 * TOKEN_COUNT)
        self._starts = self._column("I", 16 * TOKEN_COUNT, TOKENS_START)

    def __contains__(self, text: bytes) -> bool:
        return self._token(self._last_up_to(text)) == text

    def all_ranks(self) -> dict[bytes, int]:
        """Return every token, with its rank."""
        return dict(zip(map(self._token, range(TOKEN_COUNT)), self._ranks, strict=True))

    def prefix_ranks(self, texts: Iterable[bytes]) -> dict[bytes, int]:
        """Return the ranks of all tokens that are a prefix of one of `texts`, and a few more."""
        positions = set()
        for position in map(self._last_up_to, texts):
            # Whatever sorts between a token and a text that starts with it, starts with it too.
            while position not in positions:
                positions.add(position)
                position = self._parents[position]
        return {self._token(position): self._ranks[position] for position in positions}

    def _last_up_to(self, text: bytes) -> int:
        """Return the position of the last token that sorts no later than `text`."""
        key = sort_key(text)
        end = bisect_right(self._sort_keys, key)
        if self._sort_keys[end - 1] == key and self._token(end - 1) > text:
            start = bisect_left(self._sort_keys, key)
            end = bisect_right(range(TOKEN_COUNT), text, start, end, key=self._token)
        return end - 1

    def _token(self, position: int) -> bytes:
        return self._data[self._starts[position] : self._starts[position + 1]]

    def _column(self, code: Literal["I", "Q"], start: int, end: int) -> Sequence[int]:
        if sys.byteorder == "little":
            return memoryview(self._data)[start:end].cast(code)
        return [number for (number,) in struct.iter_unpack(f"<{code}", self._data[start:end])]
