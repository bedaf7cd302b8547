"""Rebuild the packaged vocabulary: `python scripts/pack_vocabulary.py o200k_base.tiktoken`."""

import struct
import sys
from base64 import b64decode
from itertools import accumulate
from pathlib import Path

from warmstart.tokens.o200k import PATH, TOKEN_COUNT, TOKENS_START, sort_key


def pack(published: bytes) -> bytes:
    """Return the file that `Vocabulary` reads, built from the one that tiktoken publishes."""
    ranks = {
        b64decode(token): int(rank) for token, rank in map(bytes.split, published.splitlines())
    }
    tokens = sorted(ranks)
    positions = {token: position for position, token in enumerate(tokens)}
    numbers = [
        *map(sort_key, tokens),
        *(ranks[token] for token in tokens),
        *(_parent(token, positions) for token in tokens),
        *accumulate(map(len, tokens), initial=TOKENS_START),
    ]
    return struct.pack(f"<{TOKEN_COUNT}Q{3 * TOKEN_COUNT + 1}I", *numbers) + b"".join(tokens)


def _parent(token: bytes, positions: dict[bytes, int]) -> int:
    prefixes = (token[:length] for length in range(len(token) - 1, 0, -1))
    return positions[next((prefix for prefix in prefixes if prefix in positions), token)]


if __name__ == "__main__":
    Path(PATH).write_bytes(pack(Path(sys.argv[1]).read_bytes()))
