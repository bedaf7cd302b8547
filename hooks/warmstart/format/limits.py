"""Refuse a Markdown file that has too many items, without the time and memory to parse it."""

import re

from warmstart.errors import WarmstartError

MAX_ITEMS = 100_000  # 2 MB of one-letter bullets would take a gigabyte
ITEM_TOKENS, BLOCK_TOKENS = 5, 3  # what markdown-it makes of a list item, and of any other text

# A code fence or a comment, as far as it can be told without a parser. It may hold any lines.
VERBATIM = (
    r"[ \t]*+(?:(?P<fence>```++|~~~++)[^`\n]*+\n.*?(?:^[ \t]*+(?P=fence)|\Z)|<!--.*?(?:-->|\Z))"
)
_BLOCK_START = (
    rf"(?ms)^(?:{VERBATIM}"
    r"|(?:> ?)*+ {0,3}+(?P<item>[-+*]|\d{1,9}[.)])(?=\s)"
    r"|(?P<columns>[ :-]*+\|[ |:-]*+\n)(?P<rows>(?:[^\n|]*+\|[^\n]*+\n)*+)"
    r"|(?P<block>#{1,6} |(?<=\n\n)\S))"
)


def too_many_items(line: int) -> WarmstartError:
    """Return the error for a file that passes the limit at `line`."""
    return WarmstartError(
        f"line {line} is past the limit of {MAX_ITEMS:,} items, paragraphs and cells",
        "delete old entries, which git remembers, or move them to another file",
    )


def require_few_items(text: str) -> None:
    """Raise an error if the blocks that are plain to see are too many. The parser counts all."""
    if len(text) <= MAX_ITEMS:
        return
    text, tokens = text.replace("\r\n", "\n").replace("\r", "\n"), 0
    for found in re.finditer(_BLOCK_START, text):
        if found["item"]:
            tokens += ITEM_TOKENS
        elif found["columns"]:
            cells = found["rows"].count("\n") * len(re.findall("-+", found["columns"]))
            tokens += BLOCK_TOKENS * cells
        elif found["block"]:
            tokens += BLOCK_TOKENS
        if tokens > ITEM_TOKENS * MAX_ITEMS:
            raise too_many_items(text.count("\n", 0, found.end() - 1) + 1)
