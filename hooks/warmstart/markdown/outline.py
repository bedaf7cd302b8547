"""Arrange a file's blocks in a tree by their headings, tags and labels, and read front matter."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, takewhile
from typing import Any, Literal, NamedTuple

from warmstart.markdown.document import Block, Document, strip_comments
from warmstart.markdown.headings import starts_log_entry
from warmstart.markdown.inline import Label, find_label
from warmstart.markdown.model import Item
from warmstart.markdown.vocabulary import is_filler, is_label

# A banner is a `<summary>` tag, or a paragraph that starts with a date or a session number.
NodeKind = Literal["heading", "tag", "banner", "label", "bullet", "text"]

# A node contains the nodes of a higher rank that follow it. A heading's rank is its level.
_RANKS = {"tag": 0, "banner": 7, "label": 8}
_LEAF_RANK = 9  # of bullets and text, which contain none of the blocks that follow them
_LAYOUT_TAGS = ("details", "summary", "div", "p", "br", "hr", "center", "section")
_LINK_DEFINITION = r"\[[^\]]+\]: +\S+(?: +[\"'(].*)?(?:\n|$)"
_MAX_FRONT_MATTER_LENGTH = 20_000
_MAX_KEY_ITEMS = 200


class Node:
    """Hold a block, its name if it has one, and the nodes under it."""

    def __init__(self, kind: NodeKind, block: Block, name: str = "", label: Label | None = None):
        self.kind, self.block, self.name, self.label = kind, block, name, label
        self.line = block.line
        self.children: list[Node] = []
        self.closing_line = 0  # the line of a tag's closing tag

    @property
    def end(self) -> int:
        """Return the last line of this node and everything under it."""
        return max(self.block.end, self.closing_line, self.children[-1].end if self.children else 0)

    @property
    def content_end(self) -> int:
        """Return the last line, leaving out any horizontal rule at the end."""
        ends = (node.content_end for node in reversed(self.children) if node.block.kind != "rule")
        return max(self.block.end, self.closing_line, next(ends, 0))

    @property
    def head(self) -> Block:
        """Return the block that contains the name."""
        return self.block.children[0] if self.kind == "bullet" else self.block

    @property
    def is_section(self) -> bool:
        """Return whether this is a heading or a pair of tags."""
        return self.kind in ("heading", "tag")

    @property
    def is_prominent(self) -> bool:
        """Return whether the name stands out, and does not just start a bullet or a sentence."""
        return self.kind != "bullet" and (not self.label or self.label.strong)

    @property
    def rank(self) -> int:
        """Return the nesting rank. A node can contain those of a higher rank."""
        return self.block.level or _RANKS.get(self.kind, _LEAF_RANK)


class FrontMatterKey(NamedTuple):
    """Hold a top-level key of the YAML front matter, its line range and its values."""

    name: str
    line: int
    end: int
    items: tuple[Item, ...]


def build_outline(document: Document, blocks: Iterable[Block]) -> list[Node]:
    """Build the tree of `blocks`, and return its top-level nodes."""
    blocks = list(blocks)
    closing_lines = {
        tag.text[2:-1]: tag.line for tag in blocks if tag.kind == "tag" and tag.text[1] == "/"
    }
    roots: list[Node] = []
    stack: list[Node] = []
    for block in blocks:
        if block.kind == "tag" and block.text[1] == "/":
            _close_tag(stack, block)
            continue
        node = _make_node(document, block, closing_lines if len(stack) < 20 else {})
        while stack and not _can_contain(document, stack[-1], node):
            stack.pop()
        if stack and stack[-1].kind == "label" and node.rank < _LEAF_RANK:
            node = Node("text", block)
        (stack[-1].children if stack else roots).append(node)
        if node.rank < _LEAF_RANK:
            stack.append(node)
    return roots


def label_value(document: Document, node: Node) -> list[Item]:
    """Return the text that follows a node's label in the same paragraph, as one item or none."""
    if not node.label:
        return []
    end = node.head.end
    text = document.text(node.line, end, node.label.value_start, document.indent(node.block))
    text = text.removesuffix(f"</{node.name}>").strip()
    return [Item(text, node.line, end)] if text else []


def plain_items(document: Document, nodes: Iterable[Node]) -> list[Item]:
    """Return the nodes as plain items, giving no meaning to their names."""
    return [item for block in content_blocks(document, nodes) for item in document.items(block)]


def content_blocks(document: Document, nodes: Iterable[Node]) -> list[Block]:
    """Return the blocks of the nodes, without comments and link definitions."""
    blocks: list[Block] = []
    for block in _flatten(nodes):
        is_link = block.kind == "paragraph" and re.match(_LINK_DEFINITION, block.text)
        if is_link or (block.kind == "comment" and not document.items(block)):
            continue
        last = blocks[-1] if blocks else None
        adjoins = last and last.kind in ("paragraph", "item") and last.end + 1 == block.line
        if last and adjoins and block.kind == "paragraph":  # the parser cut it off at a label
            blocks[-1] = last._replace(end=block.end)
        else:
            blocks.append(block)
    return blocks


def own_list(document: Document, blocks: Sequence[Block], *, is_prose: bool = False) -> list[Block]:
    """Return the blocks that a section lists directly: its first list, or else its first paragraph.

    A lead-in, a labelled note, a subsection and whatever follows the list are not part of it.
    """
    if blocks and (first := blocks[0]).kind == "paragraph":
        if is_prose or is_filler(first.text):
            return [first]
        if first.text[0] in "*_" and find_label(first.text.partition("\n")[0]):
            return []
        if len(blocks) == 1 or blocks[1].kind != "item":
            return [first]
        blocks = blocks[1:]
    run: list[Block] = []
    for block in takewhile(lambda block: block.kind in ("item", "fence", "code"), blocks):
        if run and any(map(str.strip, document.lines[run[-1].end : block.line - 1])):
            break  # a tag such as `<details>`, or a link definition, has ended the list
        run.append(block)
    while run and run[-1].kind != "item":
        run.pop()
    return run


def front_matter(document: Document) -> list[FrontMatterKey]:
    """Return the keys of the front matter, or none if it is not a YAML mapping."""
    if not document.blocks or document.blocks[0].kind != "front":
        return []
    last = document.blocks[0].end
    pairs = _compose_yaml("\n".join(["", *document.lines[1 : last - 1]]))
    lines = [*(min(key.start_mark.line + 1, last - 1) for key, _ in pairs), last]
    return [
        _front_matter_key(document, key.value, yaml_node, line, following - 1)
        for (key, yaml_node), (line, following) in zip(pairs, pairwise(lines), strict=True)
        if key.id == "scalar"
    ]


def _flatten(nodes: Iterable[Node]) -> Iterator[Block]:
    for node in nodes:
        if node.block.kind != "tag" or not (node.name or _tag_name(node.block) in _LAYOUT_TAGS):
            yield node.block
        if node.kind != "bullet":
            yield from _flatten(node.children)


def _make_node(document: Document, block: Block, closing_lines: dict[str, int]) -> Node:
    if block.kind == "heading":
        return Node("heading", block, strip_comments(block.text))
    if block.kind == "tag":
        if "<summary>" in block.text:
            return Node("banner", block, re.sub(r"<[^<>]*>", "", block.text))
        name = _tag_name(block)
        paired = closing_lines.get(name, 0) > block.line and name not in _LAYOUT_TAGS
        return Node("tag", block, name) if paired else Node("text", block)
    if block.kind not in ("paragraph", "item"):
        return Node("text", block)
    label = find_label(document.lines[block.line - 1], document.column(block))
    if block.kind == "item":
        return _bullet_node(document, block, label)
    line = document.first_line(block)
    if starts_log_entry(line[:200]):
        return Node("banner", block, line, label)
    return Node("label", block, label.name, label) if label else Node("text", block)


def _bullet_node(document: Document, block: Block, label: Label | None) -> Node:
    first, *rest = block.children or [block]
    if first.kind != "paragraph":
        return Node("text", block)
    if not label and rest and first.line == first.end:  # a bare name over a list of its own
        line, column = document.lines[block.line - 1], document.column(block)
        label = Label(line[column:], column, len(line), strong=False)
    node = Node("bullet", block, label.name if label else "", label)
    node.children = build_outline(document, rest) if rest else []
    return node


def _can_contain(document: Document, parent: Node, node: Node) -> bool:
    """Return whether `node` belongs under `parent`, which is still open above it."""
    if "tag" in (parent.kind, node.kind):
        return parent.is_section
    if parent.kind == "label" and node.label and node.kind != "bullet":
        return _is_label_content(document, parent, node)
    if node.rank <= parent.rank:
        return False
    if parent.kind != "label":
        return parent.block.kind != "tag" or node.block.kind != "rule"
    if node.block.kind == "rule":
        return False
    if parent.children:
        return node.block.kind != "paragraph" or parent.children[-1].block.kind == "paragraph"
    text = "".join(item.text for item in label_value(document, parent))
    return not text or text.endswith((":", "：")) or node.line == parent.end + 1


def _is_label_content(document: Document, label: Node, node: Node) -> bool:
    """Return whether what looks like a second label is only a line with a colon under the first."""
    if document.column(node.block) > document.column(label.block):
        return True
    if node.kind != "label" or (node.label and node.label.strong) or label_value(document, label):
        return False
    last = label.children[-1].block if label.children else None
    continues = not last or (last.kind == "paragraph" and node.line == last.end + 1)
    return continues and not is_label(node.name)


def _close_tag(stack: list[Node], block: Block) -> None:
    name = _tag_name(block)
    for depth in reversed(range(len(stack))):
        node = stack[depth]
        if node.block.kind == "tag" and (node.name if node.kind == "tag" else "details") == name:
            node.closing_line = block.line
            del stack[depth:]
            return


def _tag_name(block: Block) -> str:
    return block.text.strip("</>").partition(" ")[0].partition(">")[0]


def _compose_yaml(source: str) -> list[Any]:
    """Return the keys and values as YAML nodes, in which tags and aliases do nothing."""
    # Imported here because it is slow to load, and few files have front matter.
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if len(source) > _MAX_FRONT_MATTER_LENGTH:
        return []
    try:
        root = YAML(typ="safe", pure=True).compose(source)
    except (YAMLError, RecursionError, ValueError, AssertionError, OverflowError):
        return []
    return list(root.value) if root and root.id == "mapping" and not root.flow_style else []


def _front_matter_key(
    document: Document, name: str, yaml_node: Any, line: int, end: int
) -> FrontMatterKey:
    while end > line and document.lines[end - 1][:1] in ("", "#"):
        end -= 1
    elements = yaml_node.value if yaml_node.id == "sequence" else [yaml_node]
    texts = (_yaml_text(element) for element in elements[:_MAX_KEY_ITEMS])
    return FrontMatterKey(name, line, end, tuple(Item(text, line, end) for text in texts if text))


def _yaml_text(yaml_node: Any) -> str:
    if yaml_node.id == "mapping":
        pairs = [(k.value, v.value) for k, v in yaml_node.value[:20] if k.id == v.id == "scalar"]
        return "; ".join(f"{key}: {text}" for key, text in pairs)
    is_text = yaml_node.id == "scalar" and not str(yaml_node.tag).endswith(":null")
    return yaml_node.value.strip() if is_text else ""
