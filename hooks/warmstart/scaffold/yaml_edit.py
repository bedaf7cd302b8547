"""Edit a YAML file by inserting text in its own indentation, so that every other byte stays.

Loading and dumping it, even in ruamel.yaml's round-trip mode, would re-indent and re-wrap it.
"""

import contextlib
import json
import re
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from warmstart.errors import WarmstartError
from warmstart.text.lines import decode_file, encode_like, newline_of
from warmstart.text.terminal import one_line

_RESERVED_SCALARS = ("y", "n", "yes", "no", "on", "off", "true", "false", "null", ".inf", ".nan")

_RETRY_FIX = "correct it, then run this again"


class _Indent(NamedTuple):
    """Hold how far a list's dashes are indented from its key, and its items from the dashes."""

    offset: int = 2
    width: int = 2

    @classmethod
    def detect(cls, text: str) -> "_Indent":
        """Return the indentation of the first block list in `text` whose items are mappings."""
        first = re.search(r"^( *)(- +)[\w\"']+:", text, re.MULTILINE)
        return cls(len(first[1]), len(first[2])) if first else cls()

    def lines(self, value: Any) -> list[str]:
        """Format a value as lines of block YAML. A list of strings under a key goes on one line."""
        if isinstance(value, dict):
            return [line for key, child in value.items() for line in self._entry(key, child)]
        if not isinstance(value, list):
            return [_format_scalar(value)]
        return [
            (" " if number else "-").ljust(self.width) + line
            for item in value
            for number, line in enumerate(self.lines(item))
        ]

    def indent_for(self, value: Any) -> int:
        """Return how far `value` is indented from its key."""
        return self.offset if isinstance(value, list) else 2

    def _entry(self, key: str, value: Any) -> list[str]:
        is_flat_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
        if isinstance(value, str | int) or is_flat_list:
            return [f"{_format_scalar(key)}: {_format_flow(value)}"]
        margin = " " * self.indent_for(value)
        return [f"{_format_scalar(key)}:", *(margin + line for line in self.lines(value))]


def _format_flow(value: Any) -> str:
    """Format `value` in flow style, on one line."""
    if isinstance(value, dict):
        entries = (f"{_format_scalar(key)}: {_format_flow(child)}" for key, child in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_format_flow, value))}]"
    return str(value) if isinstance(value, int) else _format_scalar(value)


def _format_scalar(text: str, quoted: bool = False) -> str:
    """Format `text` as a scalar, quoted if any YAML parser might not read it as a string."""
    plain = re.fullmatch(r"(https://|[A-Za-z/]|\.[A-Za-z])[\w./-]*", text, re.ASCII)
    if plain and not quoted and text.lower() not in _RESERVED_SCALARS:
        return text
    return json.dumps(text, ensure_ascii=False)


class YamlText:
    """Edit a YAML file whose top level is a mapping.

    In `data`, every scalar is a string, as it was written.
    """

    def __init__(self, content: bytes, name: str) -> None:
        self.name = name
        self._original = content
        self._load(decode_file(content, name))
        self._newline = newline_of(self.text)
        self._style = _Indent.detect(self.text)

    @property
    def content(self) -> bytes:
        """Return the edited file, in its original encoding."""
        return encode_like(self.text, self._original)

    def node(self, key: str, parent: Node | None = None) -> Node | None:
        """Return the node of `key` in `parent`, by default at the top level."""
        return _entries(parent or self._root).get(key)

    def add(self, key: str, value: Any, *, comment: str = "") -> None:
        """Add items or entries to a top-level key. A new key goes last."""
        old = self.data.get(key) or type(value)()
        if type(old) is type(value):
            read = json.loads(json.dumps(value), parse_int=str)  # `data` has numbers as strings
            expected = {**self.data, key: old + read if isinstance(old, list) else old | read}
            comment_lines = [f"# {line}" for line in comment.splitlines()]
            with contextlib.suppress(WarmstartError):
                if node := self.node(key):
                    self._extend(key, node, value, comment_lines)
                else:
                    self._add_key(key, value, comment_lines)
            if self.data == expected:  # an alias, for one, can misplace the inserted text
                return
        raise WarmstartError(
            f"cannot add to `{key}` in {self.name} without changing what it holds",
            f"add this by hand, then run this again: {_format_flow({key: value})[1:-1]}",
        )

    def make_list(self, key: str) -> None:
        """Turn a top-level key's single value into a list of that value."""
        node = self.node(key)
        if node and node.value and not isinstance(node, SequenceNode):
            start, end = node.start_mark.index, _end(node)
            value, is_block = self.text[start:end], _pairs(node) and not _is_flow(node)
            self.splice(
                start, end, "- " + value.replace("\n", "\n  ") if is_block else f"[{value}]"
            )

    def replace(self, node: Node, value: str) -> None:
        """Change one scalar, keeping its quotes and its anchor."""
        quote = getattr(node, "style", None)
        single = "'" + value.replace("'", "''") + "'"
        replacement = single if quote == "'" else _format_scalar(value, quoted=quote == '"')
        anchor = f"&{node.anchor} " if node.anchor else ""
        ending = self._newline if quote in ("|", ">") else ""  # a block scalar includes its own
        self.splice(node.start_mark.index, node.end_mark.index, anchor + replacement + ending)

    def splice(self, start: int, end: int, text: str) -> None:
        """Replace a range of the text. Nodes that were obtained earlier become invalid."""
        self._load(self.text[:start] + text + self.text[end:])

    def extend_node(self, node: Node, value: Any) -> None:
        """Add to a nested list, after its last item."""
        if not isinstance(node, SequenceNode):
            cause = f"{self.name}:{node.start_mark.line + 1}: a list is expected here"
            raise WarmstartError(cause, "write a list, even `[]`, then run this again")
        if _is_flow(node):
            self._extend_flow(node, value)
        else:
            self._insert(self._line_end(_end(node)), self._style.lines(value), self._margin(node))

    def remove(self, node: Node, index: int) -> None:
        """Remove one item of a list, or one entry of a mapping, and keep the lines around it."""
        members = _pairs(node) or [(item, item) for item in node.value]
        spans = [(first.start_mark.index, _end(last)) for first, last in members]
        start, end = spans[index]
        if not _is_flow(node):
            start = self.text.rfind("\n", 0, start) + 1
            end = self._line_end(end)
        elif index:
            _, start = spans[index - 1]
        elif spans[1:]:
            end, _ = spans[1]
        self.splice(start, end, "")

    def discard(self, keys: tuple[str, ...], unwanted: list[Any]) -> None:
        """Remove each of `unwanted` from the list at the path `keys`, if it is there."""
        for value in unwanted:
            node = self._root
            for key in keys:
                node = node and self.node(key, node)
            if isinstance(node, SequenceNode) and value in (values := _to_data(node, {})):
                self.remove(node, values.index(value))

    def remove_key(self, key: str) -> None:
        """Remove a top-level key and its value."""
        self.remove(self._root, [name.value for name, _ in _pairs(self._root)].index(key))

    def _load(self, text: str) -> None:
        try:
            root = YAML(typ="base", pure=True).compose(text)
            data = _to_data(root, {}) if root else {}
        except (YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            problem = one_line(getattr(error, "problem", None) or str(error), 200)
            cause = f"{self.name}:{mark.line + 1 if mark else 1}: not valid YAML: {problem}"
            raise WarmstartError(cause, _RETRY_FIX) from None
        if data and not isinstance(data, dict):
            raise WarmstartError(f"{self.name} is not a YAML mapping", _RETRY_FIX)
        self.text, self._root = text, root
        self.data: dict[str, Any] = data or {}

    def _add_key(self, key: str, value: Any, comment_lines: list[str]) -> None:
        if _is_flow(self._root):
            self._extend_flow(self._root, {key: value})
            return
        lines = [*comment_lines, *self._style.lines({key: value})]
        if self.data:
            lines.insert(0, "")
        self._insert(self._document_end(), lines, 0)

    def _extend(self, key: str, node: Node, value: Any, comment_lines: list[str]) -> None:
        if _is_flow(node) and (node.value or _is_flow(self._root)):
            self._extend_flow(node, value)
            return
        margin = self._margin(node) if node.value else self._style.indent_for(value)
        if _is_flow(node):  # `[]` or `{}` is replaced by a block
            start = len(self.text[: node.start_mark.index].rstrip(" "))
            self.splice(start, node.end_mark.index, "")
        self._insert(self._value_end(key), [*comment_lines, *self._style.lines(value)], margin)

    def _extend_flow(self, node: Node, value: Any) -> None:
        items = _children(node)
        offset = items[-1].end_mark.index if items else node.end_mark.index - 1
        separator = ", " if items else ""
        self.splice(offset, offset, separator + _format_flow(value)[1:-1])

    def _insert(self, offset: int, lines: list[str], margin: int) -> None:
        line_break = self._newline if offset and self.text[offset - 1] != "\n" else ""
        body = "".join((line and " " * margin + line) + self._newline for line in lines)
        self.splice(offset, offset, line_break + body)

    def _margin(self, node: Node) -> int:
        """Return the column of a block's first dash or key.

        The node itself may start at an anchor, in another column.
        """
        if pairs := _pairs(node):
            first_key, _ = pairs[0]
            return int(first_key.start_mark.column)
        dashes = re.findall(r"^( *)-\s", self.text[: node.value[0].start_mark.index], re.MULTILINE)
        return len(dashes[-1]) if dashes else 0

    def _line_end(self, end: int) -> int:
        """Return the offset after the line on which the text up to `end` stops."""
        return self.text.find("\n", end - 1) + 1 or len(self.text)

    def _document_end(self) -> int:
        """Return the offset at which the document ends."""
        marker = re.search(r"^\.\.\.\s*$", self.text, re.MULTILINE)
        return marker.start() if marker else len(self.text)

    def _value_end(self, key: str) -> int:
        """Return the offset at which a top-level value ends.

        Blank lines and comments after it belong to the next key.
        """
        names = [name for name, _ in _pairs(self._root)]
        last = max(number for number, name in enumerate(names) if name.value == key)
        marks = [name.start_mark for name in names[last + 1 :]]
        end = marks[0].index - marks[0].column if marks else self._document_end()
        lines = self.text[:end].splitlines(keepends=True)
        while not lines[-1].strip() or lines[-1].startswith("#"):
            lines.pop()
        return sum(map(len, lines))


def _pairs(node: Node | None) -> list[tuple[Node, Node]]:
    return node.value if isinstance(node, MappingNode) else []


def _entries(node: Node | None) -> dict[str, Node]:
    """Return a mapping's values by key, followed by those that `<<` merges into it."""
    entries = {str(key.value): value for key, value in _pairs(node)}
    merged = entries.pop("<<", None)
    for source in merged.value if isinstance(merged, SequenceNode) else filter(None, [merged]):
        entries |= {key: value for key, value in _entries(source).items() if key not in entries}
    return entries


def _children(node: Node) -> list[Node]:
    """Return the values of a mapping, or the items of a list."""
    return [value for _, value in _pairs(node)] or list(node.value)


def _end(node: Node) -> int:
    """Return the offset at which a node's text ends. A block's `end_mark` lies beyond that."""
    if _is_flow(node) or not isinstance(node.value, list):
        return int(node.end_mark.index)
    return _end(_children(node)[-1])


def _is_flow(node: Node | None) -> bool:
    return bool(getattr(node, "flow_style", False))


def _to_data(node: Node, converted: dict[int, Any]) -> Any:
    """Convert a node to dicts, lists and strings, ignoring tags so that `rev: 1e10` stays text."""
    if id(node) not in converted:
        if isinstance(node, MappingNode):
            converted[id(node)] = {
                key: _to_data(value, converted) for key, value in _entries(node).items()
            }
        elif isinstance(node, SequenceNode):
            converted[id(node)] = [_to_data(item, converted) for item in node.value]
        else:
            converted[id(node)] = node.value
    return converted[id(node)]
