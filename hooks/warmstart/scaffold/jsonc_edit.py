"""Editing JSON that may hold comments and trailing commas, touching only what has to change."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

TOKEN = re.compile(
    r'(?P<blank>[\s\ufeff]+|//[^\n]*|/\*.*?\*/)|"(?:[^"\\]|\\.)*"|[-+.\w]+|.', re.DOTALL
)
CLOSERS = {"{": "}", "[": "]"}


class Node(NamedTuple):
    """A value and its place in the text. A member of an object opens with its key."""

    value: Any
    start: int
    end: int
    children: tuple["Node", ...] = ()
    key: str = ""
    opening: int = 0
    comma: int | None = None


def loads(text: str) -> Any:
    """The value in `text`. Raises `json.JSONDecodeError`."""
    return _Parser(text).document().value


def rewrite(text: str, value: Any) -> str:
    """`text`, edited until it holds `value`. New members go last, in the file's indentation."""
    while (root := _Parser(text).document()).value != value:
        text = _edit(text, root, value)
    return text


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: Iterator[re.Match[str]] = (t for t in TOKEN.finditer(text) if not t["blank"])
        self.word, self.at = "", 0
        self.advance()

    def advance(self) -> None:
        token = next(self.tokens, None)
        self.word, self.at = (token[0], token.start()) if token else ("", len(self.text))

    def expect(self, word: str) -> None:
        if self.word != word:
            raise json.JSONDecodeError(f"expected {word or 'the end'}", self.text, self.at)
        self.advance()

    def document(self) -> Node:
        root = self.value()
        self.expect("")
        return root

    def value(self) -> Node:
        word, start = self.word, self.at
        self.advance()
        if word in CLOSERS:
            return self.container(word, start)
        try:
            return Node(json.loads(word, parse_constant=str), start, start + len(word))
        except ValueError:
            raise json.JSONDecodeError("expected a value", self.text, start) from None

    def container(self, opener: str, start: int) -> Node:
        children: list[Node] = []
        while self.word != CLOSERS[opener] and (not children or children[-1].comma):
            children.append(self.child(keyed=opener == "{"))
        end = self.at + 1
        self.expect(CLOSERS[opener])
        value = {c.key: c.value for c in children} if opener == "{" else [c.value for c in children]
        return Node(value, start, end, tuple(children))

    def child(self, keyed: bool) -> Node:
        opening, key = self.at, ""
        if keyed:
            if not self.word.startswith('"'):
                raise json.JSONDecodeError("expected a quoted key", self.text, opening)
            key = self.value().value
            self.expect(":")
        node = self.value()._replace(key=key, opening=opening)
        if self.word == ",":
            node = node._replace(comma=self.at)
            self.advance()
        return node


def _edit(text: str, node: Node, wanted: Any) -> str:
    """One step from what `node` holds towards `wanted`."""
    if isinstance(wanted, dict) and isinstance(node.value, dict):
        return _edit_object(text, node, wanted)
    if isinstance(wanted, list) and isinstance(node.value, list):
        return _edit_array(text, node, wanted)
    return text[: node.start] + _dump(text, wanted, _margin(text, node.start)) + text[node.end :]


def _edit_object(text: str, node: Node, wanted: dict[str, Any]) -> str:
    for key, child in {child.key: child for child in node.children}.items():  # the last one counts
        if key not in wanted:
            return _remove(text, node, child)
        if child.value != wanted[key]:
            return _edit(text, child, wanted[key])
    key = next(key for key in wanted if key not in node.value)
    return _append(text, node, f"{json.dumps(key)}: ", wanted[key])


def _edit_array(text: str, node: Node, wanted: list[Any]) -> str:
    for index, child in enumerate(node.children):
        rest = wanted[index:]
        if rest[:1] == [child.value]:
            continue
        if not rest or (len(node.children) > len(wanted) and rest[0] in node.value[index:]):
            return _remove(text, node, child)
        return _edit(text, child, rest[0])
    return _append(text, node, "", wanted[len(node.children)])


def _remove(text: str, parent: Node, child: Node) -> str:
    before = text[: child.opening].rstrip(" \t")
    if child.comma:
        after = text[child.end : child.comma] + text[child.comma + 1 :]
    else:
        after = text[child.end :]
        if len(parent.children) > 1 and (comma := parent.children[-2].comma):
            before = before[:comma] + before[comma + 1 :]
    if before.endswith("\n"):
        after = re.sub(r"\A[ \t]*\r?\n", "", after)
    return before + after


def _append(text: str, parent: Node, label: str, value: Any) -> str:
    last = parent.children[-1] if parent.children else None
    cut = len(text[: parent.end - 1].rstrip())  # after any comment on the last member
    head, tail = text[:cut], text[cut:]
    trailing = "," if last and last.comma else ""
    if last and not last.comma:
        head = f"{head[: last.end]},{head[last.end :]}"
    if last and "\n" not in text[parent.start : parent.end]:
        return f"{head} {label}{json.dumps(value, ensure_ascii=False)}{trailing}{tail}"
    outer = _margin(text, parent.start)
    on_its_own_line = last and "\n" in text[parent.start : last.opening]
    margin = _margin(text, last.opening) if last and on_its_own_line else outer + _step(text)
    if "\n" not in text[cut : parent.end]:
        tail = _newline(text) + outer + text[parent.end - 1 :]
    return f"{head}{_newline(text)}{margin}{label}{_dump(text, value, margin)}{trailing}{tail}"


def _dump(text: str, value: Any, margin: str) -> str:
    dumped = json.dumps(value, indent=_step(text), ensure_ascii=False)
    return dumped.replace("\n", _newline(text) + margin)


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line.removesuffix(line.lstrip(" \t"))


def _step(text: str) -> str:
    found = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return found[1] if found else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
