"""Edit JSON that may hold comments and trailing commas, changing as little text as possible."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from warmstart.text.lines import newline_of

_TOKEN = re.compile(
    r'(?P<blank>[\s\ufeff]+|//[^\n]*|/\*.*?\*/)|"(?:[^"\\]|\\.)*"|[-+.\w]+|.', re.DOTALL
)
_WIDTH = 80  # Prettier's
_CLOSERS = {"{": "}", "[": "]"}


class _JsonNode(NamedTuple):
    """Hold a value and its offsets in the text.

    For a member of an object, `member_start` is the offset of its key.
    """

    value: Any
    start: int
    end: int
    children: tuple["_JsonNode", ...] = ()
    key: str = ""
    member_start: int = 0
    comma: int | None = None


def parse_jsonc(text: str) -> Any:
    """Parse `text`, or raise `json.JSONDecodeError`."""
    return _JsoncParser(text).document().value


def rewrite_jsonc(text: str, value: Any) -> str:
    """Edit `text` until it holds `value`. New members go last, in the file's indentation."""
    while (root := _JsoncParser(text).document()).value != value:
        text = _edit(text, root, value)
    return text


class _JsoncParser:
    """Parse JSON with comments into nodes, by recursive descent."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: Iterator[re.Match[str]] = (
            match for match in _TOKEN.finditer(text) if not match["blank"]
        )
        self.token, self.offset = "", 0
        self.advance()

    def advance(self) -> None:
        match = next(self.tokens, None)
        self.token, self.offset = (match[0], match.start()) if match else ("", len(self.text))

    def expect(self, token: str) -> None:
        if self.token != token:
            raise json.JSONDecodeError(f"expected {token or 'the end'}", self.text, self.offset)
        self.advance()

    def document(self) -> _JsonNode:
        root = self.value()
        self.expect("")
        return root

    def value(self) -> _JsonNode:
        token, start = self.token, self.offset
        self.advance()
        if token in _CLOSERS:
            return self.container(token, start)
        try:
            return _JsonNode(json.loads(token, parse_constant=str), start, start + len(token))
        except ValueError:
            raise json.JSONDecodeError("expected a value", self.text, start) from None

    def container(self, opener: str, start: int) -> _JsonNode:
        children: list[_JsonNode] = []
        while self.token != _CLOSERS[opener] and (not children or children[-1].comma):
            children.append(self.child(keyed=opener == "{"))
        end = self.offset + 1
        self.expect(_CLOSERS[opener])
        value: Any = [child.value for child in children]
        if opener == "{":
            value = {child.key: child.value for child in children}
        return _JsonNode(value, start, end, tuple(children))

    def child(self, keyed: bool) -> _JsonNode:
        member_start, key = self.offset, ""
        if keyed:
            if not self.token.startswith('"'):
                raise json.JSONDecodeError("expected a quoted key", self.text, member_start)
            key = self.value().value
            self.expect(":")
        node = self.value()._replace(key=key, member_start=member_start)
        if self.token == ",":
            node = node._replace(comma=self.offset)
            self.advance()
        return node


def _edit(text: str, node: _JsonNode, wanted: Any) -> str:
    """Return `text` with one edit that brings the value of `node` closer to `wanted`."""
    if not _outgrows_line(text, node, wanted):
        if isinstance(wanted, dict) and isinstance(node.value, dict):
            return _edit_object(text, node, wanted)
        if isinstance(wanted, list) and isinstance(node.value, list):
            return _edit_array(text, node, wanted)
    return text[: node.start] + _dump(text, wanted, _margin(text, node.start)) + text[node.end :]


def _outgrows_line(text: str, node: _JsonNode, wanted: Any) -> bool:
    """Return whether Prettier has put `node` on one line, on which `wanted` would not fit."""
    old, column = text[node.start : node.end], node.start - text.rfind("\n", 0, node.start)
    is_formatted = re.fullmatch(r"\[?\{ .* \}\]?", old) and "/*" not in re.sub(r'".*?"', "", old)
    return bool(is_formatted) and column + len(json.dumps(wanted).replace("{", "{  ")) > _WIDTH


def _edit_object(text: str, node: _JsonNode, wanted: dict[str, Any]) -> str:
    for key, child in {child.key: child for child in node.children}.items():  # the last one counts
        if key not in wanted:
            return _remove(text, node, child)
        if child.value != wanted[key]:
            return _edit(text, child, wanted[key])
    key = next(key for key in wanted if key not in node.value)
    return _append(text, node, f"{json.dumps(key)}: ", wanted[key])


def _edit_array(text: str, node: _JsonNode, wanted: list[Any]) -> str:
    for index, child in enumerate(node.children):
        rest = wanted[index:]
        if rest[:1] == [child.value]:
            continue
        if not rest or (len(node.children) > len(wanted) and rest[0] in node.value[index:]):
            return _remove(text, node, child)
        return _edit(text, child, rest[0])
    return _append(text, node, "", wanted[len(node.children)])


def _remove(text: str, parent: _JsonNode, child: _JsonNode) -> str:
    """Return `text` without `child` and its comma."""
    before = text[: child.member_start].rstrip(" \t")
    if child.comma:
        after = text[child.end : child.comma] + text[child.comma + 1 :]
    else:
        after = text[child.end :]
        if len(parent.children) > 1 and (comma := parent.children[-2].comma):
            before = before[:comma] + before[comma + 1 :]
    if before.endswith("\n"):
        after = re.sub(r"\A[ \t]*\r?\n", "", after)
    return before + after


def _append(text: str, parent: _JsonNode, label: str, value: Any) -> str:
    """Return `text` with `value` as the last member of `parent`.

    `label` is an object member's key and colon.
    """
    last = parent.children[-1] if parent.children else None
    cut = len(text[: parent.end - 1].rstrip())  # after any comment on the last member
    head, tail = text[:cut], text[cut:]
    trailing = "," if last and last.comma else ""
    if last and not last.comma:
        head = f"{head[: last.end]},{head[last.end :]}"
    if last and "\n" not in text[parent.start : parent.end]:
        return f"{head} {label}{json.dumps(value, ensure_ascii=False)}{trailing}{tail}"
    outer = _margin(text, parent.start)
    margin = outer + _indent_unit(text)
    if last and "\n" in text[parent.start : last.member_start]:  # it is on a line of its own
        margin = _margin(text, last.member_start)
    if "\n" not in text[cut : parent.end]:
        tail = newline_of(text) + outer + text[parent.end - 1 :]
    return f"{head}{newline_of(text)}{margin}{label}{_dump(text, value, margin)}{trailing}{tail}"


def _dump(text: str, value: Any, margin: str) -> str:
    """Format a value as Prettier does, with a short list of texts on one line."""
    dumped = json.dumps(value, indent=_indent_unit(text), ensure_ascii=False)

    def shorten(found: re.Match[str]) -> str:
        line = found[1] + json.dumps(json.loads(found[2]), ensure_ascii=False)
        return line if len(margin + line) < _WIDTH else found[0]

    dumped = re.sub(r'(?m)^(.*)(\[\n(?:\s*".*\n)+\s*\])', shorten, dumped)
    return dumped.replace("\n", newline_of(text) + margin)


def _margin(text: str, position: int) -> str:
    """Return the indentation of the line at `position`."""
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line.removesuffix(line.lstrip(" \t"))


def _indent_unit(text: str) -> str:
    """Return one level of the file's indentation."""
    found = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return found[1] if found else "  "
