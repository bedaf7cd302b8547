"""markdown-it blocks with line numbers; line edits; the metadata comment."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from warmstart.errors import WarmstartError
from warmstart.markdown.inline import find_comments, find_label, unescape
from warmstart.markdown.model import Item
from warmstart.markdown.vocabulary import is_nothing

# Markdown as a tree of blocks with line numbers, parsed by markdown-it.


MAX_DEPTH = 20
MAX_ITEMS = 100_000  # 2 MB of one-letter bullets would take a gigabyte

_TAG = r"</?[^\W\d_][\w-]*(?: [^<>]*)?/?>|(?:<details[^<>]*>)?<summary>.*</summary>"
_KINDS = {"blockquote": "quote", "code_block": "code", "hr": "rule"}


class Block(NamedTuple):
    """A heading, paragraph, item, table, row, quote, fence, code, comment, tag, rule or front."""

    kind: str
    line: int
    end: int
    text: str = ""  # of a heading, paragraph or tag; a fence's language; an item's marker
    level: int = 0  # of a heading
    children: tuple["Block", ...] = ()
    cells: tuple[str, ...] = ()


def parse_blocks(lines: list[str]) -> tuple[Block, ...]:
    """The top-level blocks. A list is not one of them: its items are."""
    closers = [number for number, line in enumerate(lines) if "-->" in line]
    tokens = _parser().parse("\n".join(lines) + "\n", {"closers": closers, "lines": lines})
    return tuple(_blocks(iter(tokens), lines))


def walk(blocks: tuple[Block, ...]) -> Iterator[Block]:
    """Every block, each before its children."""
    for block in blocks:
        yield block
        yield from walk(block.children)


def _blocks(tokens: Iterator[Token], lines: list[str]) -> Iterator[Block]:
    for token in tokens:
        if token.nesting < 0:
            return
        children = tuple(_blocks(tokens, lines)) if token.nesting else ()
        kind = token.type.removesuffix("_open")
        if token.map is None or kind in ("bullet_list", "ordered_list", "thead", "tbody"):
            yield from children
            continue
        line, end = token.map[0] + 1, min(token.map[1], len(lines))
        while end > line and not lines[end - 1]:
            end -= 1
        block = _block(token, Block(kind, line, end, children=children))
        if block.level and line < end and not _is_underlined(block, lines[end - 1]):
            yield block._replace(kind="paragraph", end=end - 1, level=0)
            block = Block("rule", end, end)
        yield block


def _is_underlined(heading: Block, underline: str) -> bool:
    """Markdown makes a heading of any text just above a rule, which people seldom mean."""
    if heading.end - heading.line > 1 or re.search(r": |[.。]$", heading.text):
        return False
    return underline.strip() != "---" or (len(heading.text) <= 30 and not is_nothing(heading.text))


def _block(token: Token, block: Block) -> Block:
    match block.kind:
        case "heading" | "paragraph":
            level = int(token.tag[1]) if block.kind == "heading" else 0
            return Block(block.kind, block.line, block.end, block.children[0].text, level)
        case "tr":
            return Block("row", block.line, block.end, cells=tuple(c.text for c in block.children))
        case "list_item":
            return block._replace(kind="item", text=token.info + token.markup)
        case "fence":
            return block._replace(text=token.info.strip())
        case "inline" | "tag":
            return block._replace(text=token.content)
    return block._replace(kind=_KINDS.get(block.kind, block.kind))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("zero", {"maxNesting": 1000})
    parser.enable(["table", "code", "fence", "blockquote", "hr", "list", "heading", "lheading"])
    parser.disable(["inline", "text_join"])
    parser.block.ruler.before("table", "limits", _refuse_excess, {"alt": ["blockquote"]})
    # These replace HTML blocks, in which a tag would hide the Markdown that follows it.
    interrupts = ["paragraph", "blockquote"]
    parser.block.ruler.before("table", "comment", _comment, {"alt": interrupts})
    parser.block.ruler.before("table", "tag", _tag, {"alt": interrupts})
    parser.block.ruler.before("table", "front", _front_matter)
    parser.block.ruler.before("lheading", "ruler", _ruler, {"alt": ["paragraph"]})
    parser.block.ruler.before("paragraph", "label", _label, {"alt": ["paragraph"]})
    return parser


def _refuse_excess(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if state.level > 2 * MAX_DEPTH:  # a list takes two levels: itself and its item
        raise WarmstartError(
            f"line {start + 1} is nested too deep: the limit is {MAX_DEPTH} lists "
            f"or {2 * MAX_DEPTH} quotes",
            "flatten it, or put it in a code fence",
        )
    if len(state.tokens) > 5 * MAX_ITEMS:  # a list item takes five tokens, a cell three
        raise WarmstartError(
            f"line {start + 1} is past the limit of {MAX_ITEMS:,} items, paragraphs and cells",
            "delete old entries, which git remembers, or move them to another file",
        )
    return False


def _comment(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not state.src.startswith("<!--", state.bMarks[start] + state.tShift[start]):
        return False
    closers = state.env["closers"]
    index = bisect_left(closers, start)
    if index == len(closers) or closers[index] >= end:
        return False
    return silent or _push(state, "comment", start, closers[index] + 1)


def _tag(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    line = _line(state, start)
    tag = re.fullmatch(_TAG, line) if line[:1] == "<" else None
    return tag is not None and (silent or _push(state, "tag", start, start + 1, tag[0]))


def _front_matter(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    lines = state.env["lines"]
    if start or state.level or not re.match(r"---\n(?:#.*\n)?[\w-]+:", state.src):
        return False
    close = next((n for n in range(1, len(lines)) if lines[n] in ("---", "...")), 0)
    if not close or any(line.startswith("## ") for line in lines[:close]):
        return False
    return _push(state, "front", start, close + 1)


def _ruler(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A line of `=` or of box-drawing characters, as plain text files have."""
    line = _line(state, start)
    return (
        len(line) > 3
        and not line.strip("=─━═")
        and (silent or _push(state, "hr", start, start + 1))
    )


def _label(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A label starts a paragraph of its own, even with no blank line above it."""
    return silent and find_label(_line(state, start)) is not None


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _push(state: StateBlock, kind: str, start: int, end: int, content: str = "") -> bool:
    token = state.push(kind, "", 0)
    token.map, token.content = [start, end], content
    state.line = end
    return True


# A Markdown file as the readers see it: its blocks, and its lines without their comments.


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
    return _without(raw, find_comments(raw)).strip()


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
    spans = find_comments(raw)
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


# Replacing lines of a file while every other byte stays as it is.


class Edit(NamedTuple):
    """Put `lines` in place of the lines `line` to `end`. With `end = line - 1`, insert them."""

    line: int
    end: int
    lines: Sequence[str] = ()


def after(line: int, lines: Sequence[str]) -> Edit:
    """Insert `lines` below `line`."""
    return Edit(line + 1, line, lines)


def apply(text: str, edits: Iterable[Edit]) -> str:
    """Make the edits. A new line ends as the line above it does."""
    old, new, done = split_lines(text), list[str](), 0
    for edit in sorted(edits, key=lambda edit: (edit.line, edit.end)):
        new += old[done : edit.line - 1]
        ending = _ending(old, edit.line - 1)
        if new and edit.lines and not new[-1].endswith(("\n", "\r")):
            new[-1] += ending
        new += [line + ending for line in edit.lines]
        done = max(done, edit.end)
    return "".join(new + old[done:])


def _ending(lines: list[str], above: int) -> str:
    near = (lines[index] for index in (above - 1, above - 2, 0) if 0 <= index < len(lines))
    return next(filter(None, (line[len(line.rstrip("\r\n")) :] for line in near)), "\n")


# The comment `<!-- warmstart: key=value … -->`, in which the tool keeps facts about a file.


def read_metadata(document: Document) -> tuple[Item | None, dict[str, str]]:
    """The first comment that holds marks, and those marks."""
    for comment in document.comments:
        name, *words = comment.text[4:-3].split() or [""]
        if name == "warmstart:" and words and all("=" in word for word in words):
            pairs = (word.partition("=") for word in words)
            return comment, {unquote(key): unquote(value) for key, _, value in pairs}
    return None, {}


def metadata_edits(document: Document, marks: Mapping[str, str]) -> list[Edit]:
    """The edit that leaves the file with just `marks`."""
    old, known = read_metadata(document)
    if known == marks:
        return []
    pairs = " ".join(f"{_encoded(key)}={_encoded(value)}" for key, value in marks.items())
    new = f"<!-- warmstart: {pairs} -->" if marks else ""
    if not old:
        return [after(_top(document), [new])]
    source = "\n".join(document.source[old.line - 1 : old.end])
    lines = re.sub(r"(?s)<!--\s*warmstart:\s+[^\s=]*=.*?-->", new, source, count=1)
    return [Edit(old.line, old.end, lines.split("\n") if lines else [])]


def _top(document: Document) -> int:
    """The last line of the front matter and the title."""
    line = 0
    for block in document.blocks:
        if block.kind != "front":
            return block.end if block.level == 1 else line
        line = block.end
    return line


def _encoded(text: str) -> str:
    return re.sub(r"(?<=-)-", "%2D", quote(text, safe="/:,@+", errors="surrogateescape"))
