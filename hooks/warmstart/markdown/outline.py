"""Blocks as a tree of named nodes; front matter."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from warmstart.markdown.document import Block, Document, uncommented
from warmstart.markdown.headings import opens_entry
from warmstart.markdown.inline import Label, find_label
from warmstart.markdown.model import Item
from warmstart.markdown.vocabulary import is_label

# A file as a tree of named parts, whatever shape the names take.


NodeKind = Literal["heading", "tag", "banner", "label", "bullet", "text"]

# A part holds the parts of a higher rank that follow it. A heading's rank is its level.
_RANKS = {"tag": 0, "banner": 7, "label": 8}
_LAYOUT_TAGS = ("details", "summary", "div", "p", "br", "hr", "center", "section")


class Node:
    """A block, its name if it has one, and the parts that stand under it."""

    def __init__(self, shape: NodeKind, block: Block, name: str = "", label: Label | None = None):
        self.shape, self.block, self.name, self.label = shape, block, name, label
        self.line = block.line
        self.parts: list[Node] = []
        self.closer = 0  # the line of a tag's closing tag

    @property
    def end(self) -> int:
        """The last line of everything under this part."""
        return max(self.block.end, self.closer, self.parts[-1].end if self.parts else 0)

    @property
    def content_end(self) -> int:
        """Like `end`, but before a rule that closes the part."""
        ends = (part.content_end for part in reversed(self.parts) if part.block.kind != "rule")
        return max(self.block.end, self.closer, next(ends, 0))

    @property
    def head(self) -> Block:
        """The block that holds the name."""
        return self.block.children[0] if self.shape == "bullet" else self.block

    @property
    def is_section(self) -> bool:
        """Whether it is a heading or a pair of tags."""
        return self.shape in ("heading", "tag")

    @property
    def is_prominent(self) -> bool:
        """Whether its name stands out, and is not just the start of a bullet or a sentence."""
        return self.shape != "bullet" and (not self.label or self.label.strong)

    @property
    def rank(self) -> int:
        """The lower, the more this part holds."""
        return self.block.level or _RANKS.get(self.shape, 9)


def outline(document: Document, blocks: Iterable[Block]) -> list[Node]:
    """The top-level parts that `blocks` make."""
    blocks = list(blocks)
    closers = {b.text[2:-1]: b.line for b in blocks if b.kind == "tag" and b.text[1] == "/"}
    top: list[Node] = []
    stack: list[Node] = []
    for block in blocks:
        if block.kind == "tag" and block.text[1] == "/":
            _close_tag(stack, block)
            continue
        part = _part(document, block, closers if len(stack) < 20 else {})
        while stack and not _holds(document, stack[-1], part):
            stack.pop()
        if stack and stack[-1].shape == "label" and part.rank < 9:
            part = Node("text", block)
        (stack[-1].parts if stack else top).append(part)
        if part.rank < 9:
            stack.append(part)
    return top


def value(document: Document, part: Node) -> list[Item]:
    """What follows the label in its own paragraph."""
    if not part.label:
        return []
    end = part.head.end
    text = document.text(part.line, end, part.label.value, document.columns(part.block)[1])
    text = text.removesuffix(f"</{part.name}>").strip()
    return [Item(text, part.line, end)] if text else []


def content(document: Document, parts: Iterable[Node]) -> list[Item]:
    """The parts as plain items, with no meaning given to their names."""
    blocks: list[Block] = []
    for block in _blocks(parts):
        last = blocks[-1] if blocks else None
        adjoins = last and last.kind in ("paragraph", "item") and last.end + 1 == block.line
        if last and adjoins and block.kind == "paragraph":  # the parser cut it off at a label
            blocks[-1] = last._replace(end=block.end)
        else:
            blocks.append(block)
    return [item for block in blocks for item in document.items(block)]


def _blocks(parts: Iterable[Node]) -> Iterator[Block]:
    for part in parts:
        if part.block.kind != "tag" or not (part.name or _tag_name(part.block) in _LAYOUT_TAGS):
            yield part.block
        if part.shape != "bullet":
            yield from _blocks(part.parts)


def _part(document: Document, block: Block, closers: dict[str, int]) -> Node:
    if block.kind == "heading":
        return Node("heading", block, uncommented(block.text))
    if block.kind == "tag":
        if "<summary>" in block.text:
            return Node("banner", block, re.sub(r"<[^<>]*>", "", block.text))
        name = _tag_name(block)
        paired = closers.get(name, 0) > block.line and name not in _LAYOUT_TAGS
        return Node("tag", block, name) if paired else Node("text", block)
    if block.kind not in ("paragraph", "item"):
        return Node("text", block)
    line, column = document.lines[block.line - 1], document.columns(block)[0]
    label = find_label(line, column)
    if block.kind == "item":
        return _bullet(document, block, label)
    if line[column:] and opens_entry(line[column : column + 200]):
        return Node("banner", block, line[column:], label)
    return Node("label", block, label.name, label) if label else Node("text", block)


def _bullet(document: Document, block: Block, label: Label | None) -> Node:
    first, *rest = block.children or [block]
    if first.kind != "paragraph":
        return Node("text", block)
    if not label and rest and first.line == first.end:  # a bare name over a list of its own
        line, column = document.lines[block.line - 1], document.columns(block)[0]
        label = Label(line[column:], column, len(line), strong=False)
    part = Node("bullet", block, label.name if label else "", label)
    part.parts = outline(document, rest) if rest else []
    return part


def _holds(document: Document, parent: Node, part: Node) -> bool:
    if "tag" in (parent.shape, part.shape):
        return parent.is_section
    if parent.shape == "label" and part.label and part.shape != "bullet":
        return _is_content(document, parent, part)
    if part.rank <= parent.rank:
        return False
    if parent.shape != "label":
        return parent.block.kind != "tag" or part.block.kind != "rule"
    if part.block.kind == "rule":
        return False
    if parent.parts:
        return part.block.kind != "paragraph" or parent.parts[-1].block.kind == "paragraph"
    said = "".join(item.text for item in value(document, parent))
    return not said or said.endswith((":", "：")) or part.line == parent.end + 1


def _is_content(document: Document, label: Node, part: Node) -> bool:
    """Whether what looks like a second label is only a line with a colon under the first."""
    if document.columns(part.block)[0] > document.columns(label.block)[0]:
        return True
    if part.shape != "label" or (part.label and part.label.strong) or value(document, label):
        return False
    last = label.parts[-1].block if label.parts else None
    goes_on = not last or (last.kind == "paragraph" and part.line == last.end + 1)
    return goes_on and not is_label(part.name)


def _close_tag(stack: list[Node], block: Block) -> None:
    name = _tag_name(block)
    for depth in reversed(range(len(stack))):
        part = stack[depth]
        if part.block.kind == "tag" and (part.name if part.shape == "tag" else "details") == name:
            part.closer = block.line
            del stack[depth:]
            return


def _tag_name(block: Block) -> str:
    return block.text.strip("</>").partition(" ")[0].partition(">")[0]


# The YAML block with which a file may open.


_MOST_CHARACTERS = 20_000
_MOST_ITEMS = 200


class Key(NamedTuple):
    """A top-level key, its lines, and the texts that it holds."""

    name: str
    line: int
    end: int
    items: tuple[Item, ...]


def front_matter(document: Document) -> list[Key]:
    """The keys of the front matter. There are none if it is not a YAML mapping."""
    if not document.blocks or document.blocks[0].kind != "front":
        return []
    last = document.blocks[0].end
    pairs = _compose("\n".join(["", *document.lines[1 : last - 1]]))
    lines = [*(min(key.start_mark.line + 1, last - 1) for key, _ in pairs), last]
    return [
        _key(document, key.value, node, line, following - 1)
        for (key, node), (line, following) in zip(pairs, pairwise(lines), strict=True)
        if key.id == "scalar"
    ]


def _compose(source: str) -> list[Any]:
    """The nodes of each key and value. No object is built, so tags and aliases do nothing."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if len(source) > _MOST_CHARACTERS:
        return []
    try:
        root = YAML(typ="safe", pure=True).compose(source)
    except (YAMLError, RecursionError, ValueError, AssertionError, OverflowError):
        return []
    return list(root.value) if root and root.id == "mapping" and not root.flow_style else []


def _key(document: Document, name: str, node: Any, line: int, end: int) -> Key:
    while end > line and document.lines[end - 1][:1] in ("", "#"):
        end -= 1
    nodes = node.value if node.id == "sequence" else [node]
    texts = (_text(each) for each in nodes[:_MOST_ITEMS])
    return Key(name, line, end, tuple(Item(text, line, end) for text in texts if text))


def _text(node: Any) -> str:
    if node.id == "mapping":
        pairs = [(k.value, v.value) for k, v in node.value[:20] if k.id == v.id == "scalar"]
        return "; ".join(f"{key}: {text}" for key, text in pairs)
    return node.value.strip() if node.id == "scalar" and not str(node.tag).endswith(":null") else ""
