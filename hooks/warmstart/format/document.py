"""Parse a Markdown file into blocks with line numbers, and edit it line by line.

markdown-it does the parsing. An edit keeps every byte outside its lines.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from warmstart.errors import WarmstartError
from warmstart.format import limits
from warmstart.format.inline import find_comments, find_label, unescape
from warmstart.format.parsed import Item
from warmstart.format.vocabulary import is_nothing
from warmstart.text.lines import lines_with_endings

# The markers of a view, and of the block that holds warmstart's fields in a file of notes.
VIEW, HANDOFF_BLOCK, END_MARKER = "view", "handoff", "<!-- warmstart: end -->"
MAX_DEPTH = 20
_TAG = r"</?[^\W\d_][\w-]*(?: [^<>]*)?/?>|(?:<details[^<>]*>)?<summary>.*</summary>"
_KIND_BY_TOKEN = {"blockquote": "quote", "code_block": "code", "hr": "rule"}
_LIST_MARKER = re.compile(r"[ \t]*(?:[-+*]|\d{1,9}[.)])(?:[ \t]+|$)")
_PLAIN_SPACES = str.maketrans("\xa0\u2007\u202f", "   ")
_CHECKBOX = re.compile(r"\[([ xX~/-])\](?:[ \t]+|$)")


class Block(NamedTuple):
    """Hold one block and its line range.

    `kind` is heading, paragraph, item, table, row, quote, fence, code, comment, tag, rule or front
    (for front matter).
    """

    kind: str
    line: int
    end: int
    text: str = ""  # of a heading, paragraph or tag; a fence's language; an item's marker
    level: int = 0  # of a heading
    children: tuple["Block", ...] = ()
    cells: tuple[str, ...] = ()


class Document(NamedTuple):
    """Hold a parsed file: its blocks, and its lines without comments. `lines[0]` is line 1."""

    source: list[str]  # as written, without the line endings
    lines: list[str]
    blocks: tuple[Block, ...]
    comments: tuple[Item, ...]
    hidden: set[int]  # lines that held only a comment
    fenced: set[int]
    views: frozenset[int] = frozenset()  # lines that `tidy` generated; `blocks` leaves them out

    def text(self, line: int, end: int, column: int = 0, indent: int = 0) -> str:
        """Return the unescaped text from `column` of `line` to `end`, dedented by `indent`."""
        found = []
        for number in range(line, end + 1):
            raw = self.lines[number - 1]
            raw = raw[column:] if number == line else _dedent(raw, indent)
            if number not in self.hidden:
                found.append(raw if number in self.fenced else unescape(raw))
        return "\n".join(found).strip()

    def column(self, block: Block) -> int:
        """Return the column at which a block's text starts, after any marker and checkbox."""
        if marker := self._marker(block):
            return (_CHECKBOX.match(marker.string, marker.end()) or marker).end()
        first = self.lines[block.line - 1]
        return len(first) - len(first.lstrip(" \t"))

    def indent(self, block: Block) -> int:
        """Return how far the later lines of a block are indented."""
        if marker := self._marker(block):
            return max(len(marker[0].expandtabs(4)), 2)
        return len(self.lines[block.line - 1][: self.column(block)].expandtabs(4))

    def first_line(self, block: Block) -> str:
        """Return the first line of a block's text, without unescaping it."""
        return self.lines[block.line - 1][self.column(block) :]

    def checkbox(self, block: Block) -> str:
        """Return the character in an item's checkbox, or "" if it has no checkbox."""
        marker = self._marker(block)
        box = marker and _CHECKBOX.match(marker.string, marker.end())
        return box[1] if box else ""

    def items(self, block: Block) -> list[Item]:
        """Return the items that a block adds to the field that contains it."""
        if block.kind == "table":
            return [item for row in block.children[1:] for item in self.items(row)]
        if block.kind == "row":
            text = " | ".join(filter(None, map(cell_text, block.cells)))
        elif block.kind in ("rule", "front") or self._is_template(block):
            text = ""
        elif block.kind == "heading":
            text = self.title(block)
        else:
            text = self.text(block.line, block.end, self.column(block), self.indent(block))
        if block.kind == "quote":
            text = re.sub(r"(?m)^> ?", "", text).strip()
        ticked = self.checkbox(block) in ("x", "X")
        return [Item(text, block.line, block.end, ticked)] if text else []

    def title(self, heading: Block) -> str:
        """Return the text of a heading."""
        return cell_text(heading.text)

    def comments_between(self, line: int, end: int) -> tuple[Item, ...]:
        """Return the comments that start between `line` and `end`, inclusive."""
        first = bisect_left(self.comments, line, key=lambda comment: comment.line)
        last = bisect_left(self.comments, end + 1, key=lambda comment: comment.line)
        return self.comments[first:last]

    def _marker(self, block: Block) -> re.Match[str] | None:
        return _LIST_MARKER.match(self.lines[block.line - 1]) if block.kind == "item" else None

    def _is_template(self, block: Block) -> bool:
        """Return whether a block is a code fence that holds a form to copy, or nothing."""
        if block.kind != "fence":
            return False
        inside = self.lines[block.line : block.end - 1]
        headed = not block.text and any(line.startswith("## ") for line in inside)
        return headed or block.text in ("md", "markdown") or not any(inside)


@lru_cache(maxsize=4)
def parse_document(text: str) -> Document:
    """Parse a file. Trailing or non-breaking spaces and conflict markers make no difference."""
    limits.require_few_items(text)
    source = [line.rstrip("\r\n") for line in lines_with_endings(text.removeprefix("\ufeff"))]
    lines = [
        (line if line.isascii() else line.translate(_PLAIN_SPACES)).rstrip(" \t") for line in source
    ]
    if "<<<<<<<" in text:
        lines = ["" if re.match(r"([<=>|])\1{6}(?: |$)", line) else line for line in lines]
    blocks = _parse_blocks(lines)
    document = Document(source, lines, blocks, (), set(), set())
    comments = []
    for block in walk_blocks(blocks):
        if block.kind == "fence":
            document.fenced.update(range(block.line, block.end + 1))
        elif block.kind in ("comment", "paragraph", "heading", "row"):
            comments += _extract_comments(document, block)
    return _without_views(document._replace(comments=tuple(comments)))


def marked_ranges(document: Document, marker: str) -> list[range]:
    """Return the lines from each comment `<!-- warmstart: MARKER -->` to its end marker."""
    ranges, start = [], 0
    for block in document.blocks:
        words = document.source[block.line - 1].split() if block.kind == "comment" else []
        if words[1:3] == ["warmstart:", marker]:
            if start:
                break
            start = block.line
        elif start and words == END_MARKER.split():
            ranges.append(range(start, block.end + 1))
            start = 0
    if start:
        raise WarmstartError(
            f"line {start} starts warmstart's {marker}, but the line that ends it is missing",
            f"put the line `{END_MARKER}` back, below the {marker} and above your own text",
        )
    return ranges


def _without_views(document: Document) -> Document:
    """Blank the views that `tidy` writes. They are copies, and are never read back."""
    lines = {number for view in marked_ranges(document, VIEW) for number in view}
    if not lines:
        return document
    for number in lines:
        document.lines[number - 1] = ""
    return document._replace(
        blocks=tuple(block for block in document.blocks if block.line not in lines),
        comments=tuple(comment for comment in document.comments if comment.line not in lines),
        views=frozenset(lines),
    )


def walk_blocks(blocks: tuple[Block, ...]) -> Iterator[Block]:
    """Yield every block, each before its children."""
    for block in blocks:
        yield block
        yield from walk_blocks(block.children)


def cell_text(raw: str) -> str:
    """Return the text of a heading or a table cell, unescaped and without comments."""
    return unescape(strip_comments(raw)).strip()


def cell_lines(raw: str) -> list[str]:
    """Split a table cell at its `<br>` tags, without unescaping it."""
    return [line for line in map(str.strip, re.split(r"<br ?/?>", strip_comments(raw))) if line]


def strip_comments(raw: str) -> str:
    """Remove the comments from a heading or a table cell, without unescaping it."""
    return _remove_spans(raw, find_comments(raw)).strip()


def _extract_comments(document: Document, block: Block) -> list[Item]:
    """Remove the comments of `block` from `document.lines`, and return them."""
    raw = "\n".join(document.lines[block.line - 1 : block.end])
    spans = find_comments(raw)
    if not spans:
        return []
    comments, line, position = [], block.line, 0
    for start, end in spans:
        line, position = line + raw.count("\n", position, start), start
        comments.append(Item(raw[start:end], line, line + raw.count("\n", start, end)))
    for number, kept in enumerate(_remove_spans(raw, spans).split("\n"), block.line):
        document.lines[number - 1] = kept.rstrip(" \t")
        if not kept.strip():
            document.hidden.add(number)
    return comments


def _remove_spans(text: str, spans: list[tuple[int, int]]) -> str:
    """Remove each span from `text`, except for its line breaks."""
    kept, position = [], 0
    for start, end in spans:
        kept += [text[position:start], "\n" * text.count("\n", start, end)]
        is_between_spaces = text[start - 1 : start] == text[end : end + 1] == " "
        position = end + 1 if is_between_spaces else end
    return "".join(kept) + text[position:]


def _dedent(line: str, indent: int) -> str:
    width = position = 0
    while width < indent and line[position : position + 1] in (" ", "\t"):
        width += 1 if line[position] == " " else 4 - width % 4
        position += 1
    return " " * (width - indent) + line[position:]


class LineEdit(NamedTuple):
    """Replace the lines `line` to `end` with `lines`. With `end = line - 1`, insert them."""

    line: int
    end: int
    lines: Sequence[str] = ()


def insert_after(line: int, lines: Sequence[str]) -> LineEdit:
    """Return the edit that inserts `lines` below `line`."""
    return LineEdit(line + 1, line, lines)


def apply_edits(text: str, edits: Iterable[LineEdit]) -> str:
    """Apply the edits to `text`. A new line gets the line ending of the line above it."""
    old, new, consumed = lines_with_endings(text), list[str](), 0
    for edit in sorted(edits, key=lambda edit: (edit.line, edit.end)):
        new += old[consumed : edit.line - 1]
        ending = _line_ending(old, edit.line - 1)
        if new and edit.lines and not new[-1].endswith(("\n", "\r")):
            new[-1] += ending
        new += [line + ending for line in edit.lines]
        consumed = max(consumed, edit.end)
    return "".join(new + old[consumed:])


def _line_ending(lines: list[str], above: int) -> str:
    """Return the ending of line `above`, or else of the line before it or of the first line."""
    for index in (above - 1, above - 2, 0):
        if 0 <= index < len(lines) and lines[index].endswith(("\n", "\r")):
            return "\r\n" if lines[index].endswith("\r\n") else lines[index][-1]
    return "\n"


def insert_block(document: Document, position: int, lines: list[str]) -> LineEdit:
    """Return the edit that inserts `lines` below `position`, with a blank line on each side."""
    above = [""] if position and document.source[position - 1].strip() else []
    below = [""] if "".join(document.source[position : position + 1]).strip() else []
    return insert_after(position, above + lines + below)


def _parse_blocks(lines: list[str]) -> tuple[Block, ...]:
    """Return the top-level blocks. A list is replaced by its items."""
    comment_ends = [number for number, line in enumerate(lines) if "-->" in line]
    environment = {"comment_ends": comment_ends, "lines": lines}
    tokens = _parser().parse("\n".join(lines) + "\n", environment)
    return tuple(_build_blocks(iter(tokens), lines))


def _build_blocks(tokens: Iterator[Token], lines: list[str]) -> Iterator[Block]:
    for token in tokens:
        if token.nesting < 0:
            return
        children = tuple(_build_blocks(tokens, lines)) if token.nesting else ()
        kind = token.type.removesuffix("_open")
        if token.map is None or kind in ("bullet_list", "ordered_list", "thead", "tbody"):
            yield from children
            continue
        line, end = token.map[0] + 1, min(token.map[1], len(lines))
        while end > line and not lines[end - 1]:
            end -= 1
        block = _fill_block(token, Block(kind, line, end, children=children))
        if block.level and line < end and not _is_underlined(block, lines[end - 1]):
            yield block._replace(kind="paragraph", end=end - 1, level=0)
            block = Block("rule", end, end)
        yield block


def _is_underlined(heading: Block, underline: str) -> bool:
    """Return whether an underlined line was meant as a heading.

    Markdown makes a heading of any text just above a rule, which people seldom intend.
    """
    if heading.end - heading.line > 1 or re.search(r": |[.。]$", heading.text):
        return False
    return underline.strip() != "---" or (len(heading.text) <= 30 and not is_nothing(heading.text))


def _fill_block(token: Token, block: Block) -> Block:
    match block.kind:
        case "heading" | "paragraph":
            level = int(token.tag[1]) if block.kind == "heading" else 0
            return Block(block.kind, block.line, block.end, block.children[0].text, level)
        case "tr":
            cells = tuple(cell.text for cell in block.children)
            return Block("row", block.line, block.end, cells=cells)
        case "list_item":
            return block._replace(kind="item", text=token.info + token.markup)
        case "fence":
            return block._replace(text=token.info.strip())
        case "inline" | "tag":
            return block._replace(text=token.content)
    return block._replace(kind=_KIND_BY_TOKEN.get(block.kind, block.kind))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("zero", {"maxNesting": 1000})
    parser.enable(["table", "code", "fence", "blockquote", "hr", "list", "heading", "lheading"])
    parser.disable(["inline", "text_join"])
    parser.block.ruler.before("table", "limits", _limits_rule, {"alt": ["blockquote"]})
    # These replace HTML blocks, in which a tag would hide the Markdown that follows it.
    interrupts = ["paragraph", "blockquote"]
    parser.block.ruler.before("table", "comment", _comment_rule, {"alt": interrupts})
    parser.block.ruler.before("table", "tag", _tag_rule, {"alt": interrupts})
    parser.block.ruler.before("table", "front", _front_matter_rule)
    parser.block.ruler.before("lheading", "divider", _divider_rule, {"alt": ["paragraph"]})
    parser.block.ruler.before("paragraph", "label", _label_rule, {"alt": ["paragraph"]})
    return parser


def _limits_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if state.level > 2 * MAX_DEPTH:  # a list takes two levels: itself and its item
        raise WarmstartError(
            f"line {start + 1} is nested too deep: the limit is {MAX_DEPTH} lists "
            f"or {2 * MAX_DEPTH} quotes",
            "flatten it, or put it in a code fence",
        )
    if len(state.tokens) > limits.ITEM_TOKENS * limits.MAX_ITEMS:
        raise limits.too_many_items(start + 1)
    return False


def _comment_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not state.src.startswith("<!--", state.bMarks[start] + state.tShift[start]):
        return False
    comment_ends = state.env["comment_ends"]
    index = bisect_left(comment_ends, start)
    if index == len(comment_ends) or comment_ends[index] >= end:
        return False
    return silent or _push_token(state, "comment", start, comment_ends[index] + 1)


def _tag_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    line = _line_text(state, start)
    tag = re.fullmatch(_TAG, line) if line[:1] == "<" else None
    return tag is not None and (silent or _push_token(state, "tag", start, start + 1, tag[0]))


def _front_matter_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    lines = state.env["lines"]
    if start or state.level or not re.match(r"---\n(?:#.*\n)?[\w-]+:", state.src):
        return False
    close = next((number for number in range(1, len(lines)) if lines[number] in ("---", "...")), 0)
    if not close or any(line.startswith("## ") for line in lines[:close]):
        return False
    return _push_token(state, "front", start, close + 1)


def _divider_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a line of `=` or of box-drawing characters, as in plain text files, as a rule."""
    line = _line_text(state, start)
    is_divider = len(line) > 3 and not line.strip("=─━═")
    return is_divider and (silent or _push_token(state, "hr", start, start + 1))


def _label_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """End the paragraph at a label, even if there is no blank line above the label."""
    return silent and find_label(_line_text(state, start)) is not None


def _line_text(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _push_token(state: StateBlock, kind: str, start: int, end: int, content: str = "") -> bool:
    token = state.push(kind, "", 0)
    token.map, token.content = [start, end], content
    state.line = end
    return True
