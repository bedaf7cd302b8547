"""Making someone else's text safe to print."""

# Control characters, bidirectional overrides, line separators, and bytes that were not UTF-8.
_UNSAFE = (
    *range(0x09), *range(0x0B, 0x20), *range(0x7F, 0xA0),
    *range(0x2028, 0x202F), *range(0x2066, 0x206A), *range(0xDC80, 0xDD00),
)  # fmt: skip
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _UNSAFE}


def printable(text: str) -> str:
    """`text` with whatever could steer a terminal spelled out. Newlines and tabs stay."""
    return text.replace("\r\n", "\n").translate(_ESCAPES)


def one_line(text: str, width: int | None = None) -> str:
    """`text` as a single printable line, cut to `width` characters with an ellipsis."""
    line = printable(" ".join(text.split()))
    return line if width is None or len(line) <= width else f"{line[: width - 1].rstrip()}…"


def plural(count: int, noun: str) -> str:
    """As in "1 commit" and "2 commits"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
