"""Find code spans, comments and labels in a line of Markdown, and escape text.

Escaping makes text that looks like Markdown structure read back as text. It uses only ordinary
CommonMark: backslashes and numeric character references. This module does not import markdown-it,
so the commit hooks can use it cheaply.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple
from unicodedata import normalize

# The comment in which an item of a handoff keeps facts about itself.
ITEM_TAGS = r"<!--(?:\s+(?:id|from|again|marks|files)=\S*)+\s+-->"

_BACKTICKS = re.compile(r"`+")
_SPAN_START = re.compile(r"`+|<!--")

# Characters that end a line for some tools, or that the reader takes for a plain space.
_UNSAFE_CHARACTERS = "\0\r\x0b\x0c\x1c\x1d\x1e\x85\xa0\u2007\u202f\u2028\u2029"
_PUNCTUATION = r"[!-/:-@\[-`{-~]"
_ESCAPED = rf"(?m)^([ \t]*\d*)\\(?={_PUNCTUATION})"
_REFERENCE = r"&#(\d{1,5});"
_SPACE_BESIDE_CJK = r" ?([\u2e80-\ua4cf\uff00-\uffef]) ?"  # these scripts wrap anywhere
_STRUCTURE = (
    r"(?m)^([ \t]*)(?=#{1,6}(?:\s|$)|[-+*](?:\s|$)|>|`{3,}[^`\n]*$|~~~|\[.\](?:\s|$)|\||[<=]{7}"
    r"|<[^\n]*>$|[-=*_:][-=*_:| \t]*$)|^([ \t]*\d+)(?=[.)](?:\s|$))"
)

# The ways to write a label: `**Done**`, `Next:`, `BLOCKERS` or `[Goal]`, `【Goal】`, `<goal>…`.
_BOLD_LABEL = (
    r"(?:[^\w\s*`\\\[<&]{1,4} ?)?(\*\*|__|\*|_)(?P<name>[^*\s][^*]{0,200}?)"
    r"(?:[:：?？] ?\1|\1(?: ?\([^()]{0,40}\))? ?(?:[:：]|[—–-] |$))[ \t]*"
)
_PLAIN_LABEL = (
    r"(?![^(:]{3,48}\):)(?P<name>[^\s:：`*\\<|/.][^:：`*]{0,48}?) ?(?::(?:[ \t]+|$)|：[ \t]*)"
)
_STANDALONE_LABEL = (
    r"(?:={2,80} |-{2,80} |\[|■ ?|#{2,6}(?=[^\W\d])|(?=[A-Z][A-Z '/&]{2,40}$))"
    r"(?P<name>[^\[\]【】=]{2,120}?)(?: ={2,80}| -{2,80}|\])?$"
)
_BRACKETED_LABEL = r"【(?P<name>[^【】]{1,40})】[:：]?[ \t]*"
_TAGGED_LABEL = r"<(?P<name>[^\W\d_][\w-]{0,40})>(?=.*</(?P=name)>$)"
_compiled = cache(re.compile)


def code_and_comment_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end offsets of each code span and each HTML comment."""
    runs: dict[str, list[int]] = {}
    for run in _BACKTICKS.finditer(text):
        runs.setdefault(run[0], []).append(run.end())
    last_closer, position = text.rfind("-->"), 0
    while opener := _SPAN_START.search(text, position):
        position = opener.end()
        if opener[0] != "<!--":
            ends = runs[opener[0]]
            index = bisect_right(ends, position)
            position = ends[index] if index < len(ends) else position
        elif last_closer >= position:
            position = text.index("-->", position) + 3
        if position > opener.end():
            yield opener.start(), position


def find_comments(text: str) -> list[tuple[int, int]]:
    """Return the start and end offsets of each comment that is not inside a code span."""
    if "<!--" not in text:
        return []
    return [(start, end) for start, end in code_and_comment_spans(text) if text[start] == "<"]


def code_spans(text: str) -> list[str]:
    """Return the contents of each code span."""
    spans = code_and_comment_spans(text)
    found = (text[start:end].strip("`") for start, end in spans if text[start] == "`")
    return [code[1:-1] if code[0] == code[-1] == " " else code for code in found if code.strip()]


def as_code(text: str) -> str:
    """Wrap `text` in enough backticks to make it a code span."""
    ticks = "`" * (max(map(len, _BACKTICKS.findall(text)), default=0) + 1)
    needs_padding = "`" in text or text[:1] == text[-1:] == " "
    return f"{ticks} {text} {ticks}" if needs_padding else f"`{text}`"


class Label(NamedTuple):
    """Hold a name that introduces what follows it, and the columns where it and its value start."""

    name: str
    start: int
    value_start: int
    strong: bool  # emphasised or alone on its line, so not just a sentence with a colon


def find_label(line: str, column: int = 0) -> Label | None:
    """Return the label that starts at `column` of `line`, if there is one."""
    start = line[column : column + 6]
    candidates = (  # a pattern that no line needs is never compiled
        ("*" in start or "_" in start, _BOLD_LABEL),
        (start[:1] == "<", _TAGGED_LABEL),
        (start[:1] == "【", _BRACKETED_LABEL),
        (":" in line or "：" in line, _PLAIN_LABEL),
        (start[:1] in "=-[■#" or start[:2].isupper(), _STANDALONE_LABEL),
    )
    for is_likely, pattern in candidates:
        if is_likely and (found := _compiled(pattern).match(line, column)):
            strong = pattern is not _PLAIN_LABEL or found.end() == len(line)
            return Label(found["name"].strip(), found.start("name"), found.end(), strong)
    return None


def unescape(text: str) -> str:
    """Undo the escapes that this module writes."""
    if "\\" in text:
        text = re.sub(_ESCAPED, r"\1", text)
    return re.sub(_REFERENCE, _from_reference, text) if "&#" in text else text


def comparable(text: str) -> str:
    """Return `text` without what a formatter may change: spacing, escapes and references.

    Case, emphasis and backticks count, since they tell `_id` from `id`.
    """
    if "&" in text:
        import html

        text = re.sub(r"&#?\w+;", lambda reference: html.unescape(reference[0]), text)
    if "\\" in text:
        text = re.sub(rf"\\+(?={_PUNCTUATION})", "", text)
    text = " ".join(text.split())
    return text if text.isascii() else re.sub(_SPACE_BESIDE_CJK, r"\1", normalize("NFC", text))


def escape_markdown(text: str) -> str:
    """Escape `text`, including whatever would open a heading, list, quote, fence or table."""
    return re.sub(_STRUCTURE, r"\g<0>\\", _escape_minimal(text))


def escape_line(text: str) -> str:
    """Escape `text` for a heading or a cell, which cannot hold a line break or end in `#`."""
    line = re.sub(r"\n|#\Z", _to_reference, _unsafe_to_references(text))
    return re.sub(_ESCAPED, r"\1\\\\", line)


def _escape_minimal(text: str) -> str:
    """Escape only what the reader would drop or change, and leave any structure as it is."""
    return re.sub(_ESCAPED, r"\1\\\\", _unsafe_to_references(text))


def _escape_nested(text: str) -> str:
    """Escape the text of a list item, keeping its sub-bullets and closed code fences."""
    lines, fence = [], ""
    for number, line in enumerate(text.split("\n")):
        ticks = re.match(r" *(`{3,})", line)
        if fence:
            lines.append(line)
            fence = "" if line.strip() == fence else fence
        elif ticks:
            lines.append(line)
            fence = ticks[1]
        else:
            is_bullet = number and re.match(r" *(?:[-+*]|\d{1,3}[.)]) [^#\s]", line)
            lines.append(_escape_minimal(line) if is_bullet else escape_markdown(line))
    escaped = "\n".join(lines)
    is_unsafe = fence or re.search(rf"<!--|[{_UNSAFE_CHARACTERS}]|[<=>]{{7}}", escaped)
    return escape_markdown(text) if is_unsafe else escaped


def _escape_all(text: str) -> str:
    """Escape `text` into one line that cannot be taken for a label or for any structure."""
    return re.sub(rf"[{_UNSAFE_CHARACTERS}\n\t#&*:：<\\_`|]|^.|.\Z", _to_reference, text)


def _unsafe_to_references(text: str) -> str:
    unsafe = rf"(?m)[{_UNSAFE_CHARACTERS}]|[ \t]$|<(?=!--)|&(?=#\d{{1,5}};)"
    return re.sub(unsafe, _to_reference, text)


def _to_reference(found: re.Match[str]) -> str:
    return f"&#{ord(found[0])};" if _may_be_reference(found[0]) else found[0]


def _from_reference(found: re.Match[str]) -> str:
    character = chr(int(found[1]))
    return character if _may_be_reference(character) else found[0]


def _may_be_reference(character: str) -> bool:
    # No other reference is read, so that none can carry invisible text past a reviewer.
    return " " <= character <= "~" or character in _UNSAFE_CHARACTERS or character in "\n\t："


class Escaping(NamedTuple):
    """Hold the functions that escape text for a list item, a paragraph and a single line."""

    item: Callable[[str], str]
    prose: Callable[[str], str]
    line: Callable[[str], str]


# The writers try these in turn, until the text reads back.
ESCAPINGS = (
    Escaping(_escape_nested, escape_markdown, escape_line),
    Escaping(escape_markdown, escape_markdown, escape_line),
    Escaping(_escape_all, _escape_all, _escape_all),
)
