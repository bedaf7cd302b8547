"""Markdown as a tree of blocks with line numbers, parsed by markdown-it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from warmstart.errors import WarmstartError
from warmstart.logbook.labels import find_label
from warmstart.logbook.wording import is_nothing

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
