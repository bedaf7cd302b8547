"""A Markdown file as the readers see it: its blocks, and its lines without their comments."""

import re
from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

from warmstart.logbook import inline
from warmstart.logbook.blocks import Block, parse_blocks, walk
from warmstart.logbook.escaping import unescape
from warmstart.logbook.records import Item

_MARKER = re.compile(r"[ \t]*(?:[-+*]|\d{1,9}[.)])(?:[ \t]+|$)")
_SPACES = str.maketrans("\xa0\u2007\u202f", "   ")
_CHECKBOX = re.compile(r"\[([ xX~/-])\](?:[ \t]+|$)")


class Document(NamedTuple):
    """A parsed file. `lines[0]` is line 1."""

    source: list[str]  # as written, without the line endings
    lines: list[str]
    blocks: tuple[Block, ...]
    comments: tuple[Item, ...]
    hidden: set[int]  # lines that held only a comment
    fenced: set[int]

    def text(self, line: int, end: int, column: int = 0, indent: int = 0) -> str:
        """The author's text from `column` of `line` to `end`, with `indent` taken off."""
        found = []
        for number in range(line, end + 1):
            raw = self.lines[number - 1]
            raw = raw[column:] if number == line else _dedent(raw, indent)
            if number not in self.hidden:
                found.append(raw if number in self.fenced else unescape(raw))
        return "\n".join(found).strip()

    def columns(self, block: Block) -> tuple[int, int]:
        """Where a block's text starts on its first line, and how far the rest is indented."""
        first = self.lines[block.line - 1]
        marker = _MARKER.match(first) if block.kind == "item" else None
        if not marker:
            start = len(first) - len(first.lstrip(" \t"))
            return start, len(first[:start].expandtabs(4))
        box = _CHECKBOX.match(first, marker.end())
        return (box or marker).end(), max(len(marker[0].expandtabs(4)), 2)

    def checkbox(self, block: Block) -> str:
        """What stands between the brackets of an item's checkbox, if it has one."""
        marker = _MARKER.match(self.lines[block.line - 1]) if block.kind == "item" else None
        box = marker and _CHECKBOX.match(marker.string, marker.end())
        return box[1] if box else ""

    def items(self, block: Block) -> list[Item]:
        """What a block contributes to the field that it stands in."""
        if block.kind == "table":
            return [item for row in block.children[1:] for item in self.items(row)]
        if block.kind == "row":
            text = " | ".join(filter(None, map(cell_text, block.cells)))
        elif block.kind in ("rule", "front") or self._is_template(block):
            text = ""
        elif block.kind == "heading":
            text = self.title(block)
        else:
            text = self.text(block.line, block.end, *self.columns(block))
        if block.kind == "quote":
            text = re.sub(r"(?m)^> ?", "", text).strip()
        ticked = self.checkbox(block) in ("x", "X")
        return [Item(text, block.line, block.end, ticked)] if text else []

    def title(self, heading: Block) -> str:
        """The wording of a heading."""
        return cell_text(heading.text)

    def comments_between(self, line: int, end: int) -> tuple[Item, ...]:
        """The comments that start in these lines."""
        first, last = (bisect_left(self.comments, n, key=lambda c: c.line) for n in (line, end + 1))
        return self.comments[first:last]

    def _is_template(self, block: Block) -> bool:
        if block.kind != "fence":
            return False
        inside = self.lines[block.line : block.end - 1]
        headed = not block.text and any(line.startswith("## ") for line in inside)
        return headed or block.text in ("md", "markdown") or not any(inside)


def split_lines(text: str) -> list[str]:
    """The lines with their endings. As in Markdown, only LF, CRLF and CR end a line."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


def cell_text(raw: str) -> str:
    """The author's text in a heading or a table cell."""
    return unescape(uncommented(raw)).strip()


def cell_lines(raw: str) -> list[str]:
    """The lines of a table cell, still escaped."""
    return [line for line in map(str.strip, re.split(r"<br ?/?>", uncommented(raw))) if line]


def uncommented(raw: str) -> str:
    """A heading or a table cell without its comments, still escaped."""
    return _without(raw, inline.comments(raw)).strip()


@lru_cache(maxsize=4)
def parse(text: str) -> Document:
    """Parse a file. Non-breaking and trailing spaces, and conflict markers, make no difference."""
    source = [line.rstrip("\r\n") for line in split_lines(text.removeprefix("\ufeff"))]
    lines = [(line if line.isascii() else line.translate(_SPACES)).rstrip(" \t") for line in source]
    if "<<<<<<<" in text:
        lines = ["" if re.match(r"([<=>|])\1{6}(?: |$)", line) else line for line in lines]
    blocks = parse_blocks(lines)
    document = Document(source, lines, blocks, (), set(), set())
    comments = []
    for block in walk(blocks):
        if block.kind == "fence":
            document.fenced.update(range(block.line, block.end + 1))
        elif block.kind in ("comment", "paragraph", "heading", "row"):
            comments += _take_comments(document, block)
    return document._replace(comments=tuple(comments))


def _take_comments(document: Document, block: Block) -> list[Item]:
    raw = "\n".join(document.lines[block.line - 1 : block.end])
    spans = inline.comments(raw)
    if not spans:
        return []
    comments, line, position = [], block.line, 0
    for start, end in spans:
        line, position = line + raw.count("\n", position, start), start
        comments.append(Item(raw[start:end], line, line + raw.count("\n", start, end)))
    for number, kept in enumerate(_without(raw, spans).split("\n"), block.line):
        document.lines[number - 1] = kept.rstrip(" \t")
        if not kept.strip():
            document.hidden.add(number)
    return comments


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    """`text` with only the line breaks of each span left."""
    kept, position = [], 0
    for start, end in spans:
        kept += [text[position:start], "\n" * text.count("\n", start, end)]
        position = end + (text[start - 1 : start] == text[end : end + 1] == " ")
    return "".join(kept) + text[position:]


def _dedent(line: str, indent: int) -> str:
    width = position = 0
    while width < indent and line[position : position + 1] in (" ", "\t"):
        width += 1 if line[position] == " " else 4 - width % 4
        position += 1
    return " " * (width - indent) + line[position:]
