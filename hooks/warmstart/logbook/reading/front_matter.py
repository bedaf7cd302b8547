"""The YAML block with which a file may open."""

from itertools import pairwise
from typing import Any, NamedTuple

from warmstart.logbook.document import Document
from warmstart.logbook.records import Item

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
