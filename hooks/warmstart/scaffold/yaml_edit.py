"""Insert into YAML, keeping every other byte."""

import contextlib
import json
import re
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from warmstart.errors import WarmstartError
from warmstart.text.lines import decode, encode
from warmstart.text.terminal import one_line

# Writing YAML in the indentation that a file already uses.


NOT_TEXT = ("y", "n", "yes", "no", "on", "off", "true", "false", "null", ".inf", ".nan")


class YamlIndent(NamedTuple):
    """How far a list's dashes stand in from its key, and its items from their dashes."""

    offset: int = 2
    width: int = 2

    @classmethod
    def of(cls, text: str) -> "YamlIndent":
        """The style of the first block list in `text` whose items are mappings."""
        first = re.search(r"^( *)(- +)[\w\"']+:", text, re.MULTILINE)
        return cls(len(first[1]), len(first[2])) if first else cls()

    def lines(self, value: Any) -> list[str]:
        """A list or a mapping as block YAML. A list of plain words goes on one line."""
        if isinstance(value, dict):
            return [line for key, each in value.items() for line in self._entry(key, each)]
        if not isinstance(value, list):
            return [scalar(value)]
        return [
            (" " if number else "-").ljust(self.width) + line
            for item in value
            for number, line in enumerate(self.lines(item))
        ]

    def indent_for(self, value: Any) -> int:
        """How far `value` stands in from its key."""
        return self.offset if isinstance(value, list) else 2

    def _entry(self, key: str, value: Any) -> list[str]:
        if isinstance(value, str) or (
            all(isinstance(each, str) for each in value) and isinstance(value, list)
        ):
            return [f"{scalar(key)}: {flow(value)}"]
        margin = " " * self.indent_for(value)
        return [f"{scalar(key)}:", *(margin + line for line in self.lines(value))]


def flow(value: Any) -> str:
    """`value` on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{scalar(key)}: {flow(each)}" for key, each in value.items()) + "}"
    return f"[{', '.join(map(flow, value))}]" if isinstance(value, list) else scalar(value)


def scalar(text: str, quoted: bool = False) -> str:
    """`text`, in quotes if any YAML parser might take it for something else."""
    plain = re.fullmatch(r"(https://|[A-Za-z/]|\.[A-Za-z])[\w./-]*", text, re.ASCII)
    if plain and not quoted and text.lower() not in NOT_TEXT:
        return text
    return json.dumps(text, ensure_ascii=False)


# Adding to someone's YAML file by inserting text, so that every other byte stays.
#
# Loading and dumping, even in ruamel.yaml's round-trip mode, would re-indent and re-wrap it.


RETRY = "correct it, then run this again"


class YamlText:
    """A file whose top is a mapping. In `data` every scalar is a string, as it was written."""

    def __init__(self, content: bytes, name: str) -> None:
        self.name = name
        self._original = content
        self._load(decode(content, name))
        self._newline = "\r\n" if "\r\n" in self.text else "\n"
        self._style = YamlIndent.of(self.text)

    @property
    def content(self) -> bytes:
        """The file with its edits."""
        return encode(self.text, self._original)

    def node(self, key: str, parent: Node | None = None) -> Node | None:
        """The value of `key` in `parent`, by default at the top."""
        pairs = _pairs(parent or self._root)
        return next((value for name, value in reversed(pairs) if name.value == key), None)

    def add(self, key: str, value: Any, *, comment: str = "", before: str = "") -> None:
        """Add items or entries to a top-level key. A new key goes `before` another, or last."""
        old = self.data.get(key) or type(value)()
        if type(old) is type(value):
            expected = {**self.data, key: old + value if isinstance(old, list) else old | value}
            notes = [f"# {line}" for line in comment.splitlines()]
            with contextlib.suppress(WarmstartError):
                if node := self.node(key):
                    self._extend(key, node, value, notes)
                else:
                    self._add_key(key, value, notes, before)
            if self.data == expected:  # or else an alias, say, led the text to the wrong place
                return
        raise WarmstartError(
            f"cannot add to `{key}` in {self.name} without changing what it holds",
            f"add this by hand, then run this again: {flow({key: value})[1:-1]}",
        )

    def replace(self, node: Node, value: str) -> None:
        """Change one scalar, keeping its quotes."""
        quote = getattr(node, "style", None)
        single = "'" + value.replace("'", "''") + "'"
        written = single if quote == "'" else scalar(value, quoted=quote == '"')
        self.splice(node.start_mark.index, node.end_mark.index, written)

    def splice(self, start: int, end: int, text: str) -> None:
        """Replace a stretch of the text. Nodes from before no longer apply."""
        self._load(self.text[:start] + text + self.text[end:])

    def extend_node(self, node: Node, value: Any) -> None:
        """Add to a nested list, after its last item that is written on one line."""
        if _is_flow(node):
            return self._extend_flow(node, value)
        last = node.value[-1]
        line = re.compile(r".*\n?").match(self.text, last.end_mark.index - last.end_mark.column)
        at = line.end() if line and last.end_mark.column else last.end_mark.index
        return self._insert(at, self._style.lines(value), self._margin(node))

    def _load(self, text: str) -> None:
        try:
            root = YAML(typ="base", pure=True).compose(text)
            data = _plain(root, {}) if root else {}
        except (YAMLError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            problem = one_line(getattr(error, "problem", None) or str(error), 200)
            cause = f"{self.name}:{mark.line + 1 if mark else 1}: not valid YAML: {problem}"
            raise WarmstartError(cause, RETRY) from None
        if data and not isinstance(data, dict):
            raise WarmstartError(f"{self.name} is not a YAML mapping", RETRY)
        self.text, self._root = text, root
        self.data: dict[str, Any] = data or {}

    def _add_key(self, key: str, value: Any, notes: list[str], before: str) -> None:
        if _is_flow(self._root):
            return self._extend_flow(self._root, {key: value})
        lines = [*notes, *self._style.lines({key: value})]
        for name, _ in _pairs(self._root):
            if name.value == before:
                at = name.start_mark.index - name.start_mark.column
                return self._insert(at, lines, name.start_mark.column)
        return self._insert(self._end(), [""] * bool(self.data) + lines, 0)

    def _extend(self, key: str, node: Node, value: Any, notes: list[str]) -> None:
        if _is_flow(node) and (node.value or _is_flow(self._root)):
            return self._extend_flow(node, value)
        margin = self._margin(node) if node.value else self._style.indent_for(value)
        if _is_flow(node):  # `[]` or `{}` makes way for a block
            start = len(self.text[: node.start_mark.index].rstrip(" "))
            self.splice(start, node.end_mark.index, "")
        return self._insert(self._end_of(key), [*notes, *self._style.lines(value)], margin)

    def _extend_flow(self, node: Node, value: Any) -> None:
        last = node.value and (node.value[-1][1] if _pairs(node) else node.value[-1])
        at = last.end_mark.index if last else node.end_mark.index - 1
        self.splice(at, at, ", " * bool(last) + flow(value)[1:-1])

    def _insert(self, at: int, lines: list[str], margin: int) -> None:
        opening = self._newline if at and self.text[at - 1] != "\n" else ""
        body = "".join((line and " " * margin + line) + self._newline for line in lines)
        self.splice(at, at, opening + body)

    def _margin(self, node: Node) -> int:
        """The column of a block's first dash or key. The node itself may start at an anchor."""
        if pairs := _pairs(node):
            return int(pairs[0][0].start_mark.column)
        dashes = re.findall(r"^( *)-\s", self.text[: node.value[0].start_mark.index], re.MULTILINE)
        return len(dashes[-1]) if dashes else 0

    def _end(self) -> int:
        marker = re.search(r"^\.\.\.\s*$", self.text, re.MULTILINE)
        return marker.start() if marker else len(self.text)

    def _end_of(self, key: str) -> int:
        """Where a top-level value ends: blank lines and comments lead into the next key."""
        names = [name for name, _ in _pairs(self._root)]
        last = max(number for number, name in enumerate(names) if name.value == key)
        marks = [name.start_mark for name in names[last + 1 :]]
        end = marks[0].index - marks[0].column if marks else self._end()
        lines = self.text[:end].splitlines(keepends=True)
        while not lines[-1].strip() or lines[-1].startswith("#"):
            lines.pop()
        return sum(map(len, lines))


def _pairs(node: Node | None) -> list[tuple[Node, Node]]:
    return node.value if isinstance(node, MappingNode) else []


def _is_flow(node: Node | None) -> bool:
    return bool(getattr(node, "flow_style", False))


def _plain(node: Node, known: dict[int, Any]) -> Any:
    """No tag is acted on, and no `rev: 1e10` turns into a number."""
    if id(node) not in known:
        if isinstance(node, MappingNode):
            known[id(node)] = {str(key.value): _plain(value, known) for key, value in node.value}
        elif isinstance(node, SequenceNode):
            known[id(node)] = [_plain(item, known) for item in node.value]
        else:
            known[id(node)] = node.value
    return known[id(node)]
