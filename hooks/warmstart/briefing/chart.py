"""Tables and bars for a terminal."""

from collections.abc import Sequence

WIDTH = 30


def bars(values: Sequence[float]) -> list[str]:
    """One bar for each value, on one scale from zero. Only zero has no bar."""
    largest = max(values, default=0)
    return ["█" * max(round(value / largest * WIDTH), 1) if value > 0 else "" for value in values]


def table(rows: Sequence[Sequence[str]], alignment: str) -> list[str]:
    """Lines with even columns. `alignment` has a `<` or a `>` for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    specs = [f"{side}{width}" for side, width in zip(alignment, widths, strict=True)]
    return ["  ".join(map(format, row, specs)).rstrip() for row in rows]
