"""Code spans, comments, labels, escapes (no markdown-it import)."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

# Code spans and HTML comments: all the inline Markdown that the readers need to know.


_TICKS = re.compile(r"`+")
_OPENER = re.compile(r"`+|<!--")


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each code span and each comment starts and ends."""
    runs: dict[str, list[int]] = {}
    for run in _TICKS.finditer(text):
        runs.setdefault(run[0], []).append(run.end())
    last_closer, position = text.rfind("-->"), 0
    while opener := _OPENER.search(text, position):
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
    """Where each comment starts and ends. One inside a code span is only text."""
    return [span for span in spans(text) if text[span[0]] == "<"] if "<!--" in text else []


def code_spans(text: str) -> list[str]:
    """What the code spans hold."""
    found = [text[start:end].strip("`") for start, end in spans(text) if text[start] == "`"]
    return [code[1:-1] if code[0] == code[-1] == " " else code for code in found if code.strip()]


def as_code(text: str) -> str:
    """`text` as a code span."""
    ticks = "`" * (max(map(len, _TICKS.findall(text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


# How text that looks like Markdown structure is written, so that it reads back as text.
#
# All of it is ordinary CommonMark: a backslash, or a numeric character reference.


# Characters that end a line for some tools, or that the reader takes for a plain space.
_UNWRITABLE = "\0\r\x0b\x0c\x1c\x1d\x1e\x85\xa0\u2007\u202f\u2028\u2029"
_PUNCTUATION = r"[!-/:-@\[-`{-~]"
_ESCAPED = rf"(?m)^([ \t]*\d*)\\(?={_PUNCTUATION})"
_REFERENCE = r"&#(\d{1,5});"
_STRUCTURE = (
    r"(?m)^([ \t]*)(?=#{1,6}(?:\s|$)|[-+*](?:\s|$)|>|`{3,}[^`\n]*$|~~~|\[.\](?:\s|$)|\||[<=]{7}"
    r"|<[^\n]*>$|[-=*_:][-=*_:| \t]*$)|^([ \t]*\d+)(?=[.)](?:\s|$))"
)


def unescape(text: str) -> str:
    """Undo any of the escapes below."""
    if "\\" in text:
        text = re.sub(_ESCAPED, r"\1", text)
    return re.sub(_REFERENCE, _character, text) if "&#" in text else text


def escape_minimal(text: str) -> str:
    """Escape only what the reader would drop or change, and leave any structure as it is."""
    return re.sub(_ESCAPED, r"\1\\\\", _referenced(text))


def escape(text: str) -> str:
    """Also escape whatever would open a heading, list, quote, fence or table."""
    return re.sub(_STRUCTURE, r"\g<0>\\", escape_minimal(text))


def escape_nested(text: str) -> str:
    """Like `escape`, but for a list item, which can hold sub-bullets and closed code fences."""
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
            lines.append(escape_minimal(line) if is_bullet else escape(line))
    kept = "\n".join(lines)
    return escape(text) if fence or re.search(rf"<!--|[{_UNWRITABLE}]|[<=>]{{7}}", kept) else kept


def escape_all(text: str) -> str:
    """One line that cannot be taken for a label or for any structure: the last resort."""
    return re.sub(rf"[{_UNWRITABLE}\n\t#&*:：<\\_`|]|^.|.\Z", _reference, text)


def escape_line(text: str) -> str:
    """For a heading or a cell, which cannot hold a line break or end in `#`."""
    line = re.sub(r"\n|#\Z", _reference, _referenced(text))
    return re.sub(_ESCAPED, r"\1\\\\", line)


def in_cell(escaped: str) -> str:
    """Escaped text for a table cell, which cannot hold a bar or a line break."""
    return re.sub(r"[|\n]|<(?=br)|\\$", _reference, escaped)


class Escaping(NamedTuple):
    """How to escape text for a list item, for a paragraph, and for a single line."""

    item: Callable[[str], str]
    prose: Callable[[str], str]
    line: Callable[[str], str]


# The writers try these in turn, until the text reads back.
ESCAPINGS = (
    Escaping(escape_nested, escape, escape_line),
    Escaping(escape, escape, escape_line),
    Escaping(escape_all, escape_all, escape_all),
)


def _referenced(text: str) -> str:
    return re.sub(rf"(?m)[{_UNWRITABLE}]|[ \t]$|<(?=!--)|&(?=#\d{{1,5}};)", _reference, text)


def _reference(found: re.Match[str]) -> str:
    return f"&#{ord(found[0])};" if _is_referable(found[0]) else found[0]


def _character(found: re.Match[str]) -> str:
    character = chr(int(found[1]))
    return character if _is_referable(character) else found[0]


def _is_referable(character: str) -> bool:
    # No other reference is read, so that none can carry invisible text past a reviewer.
    return " " <= character <= "~" or character in _UNWRITABLE or character in "\n\t："


# Lines that name what follows them: `Next:`, `**Done**`, `BLOCKERS`, `[Goal]`, `<goal>…`.


_BOLD = (
    r"(?:[^\w\s*`\\\[<&]{1,4} ?)?(\*\*|__|\*|_)(?P<name>[^*\s][^*]{0,200}?)"
    r"(?:[:：?？] ?\1|\1(?: ?\([^()]{0,40}\))? ?(?:[:：]|[—–-] |$))[ \t]*"
)
_PLAIN = r"(?![^(:]{3,48}\):)(?P<name>[^\s:：`*\\<|/.][^:：`*]{0,48}?) ?(?::(?:[ \t]+|$)|：[ \t]*)"
_ALONE = (
    r"(?:={2,80} |-{2,80} |\[|■ ?|#{2,6}(?=[^\W\d])|(?=[A-Z][A-Z '/&]{2,40}$))"
    r"(?P<name>[^\[\]【】=]{2,120}?)(?: ={2,80}| -{2,80}|\])?$"
)
_BRACKETED = r"【(?P<name>[^【】]{1,40})】[:：]?[ \t]*"
_TAGGED = r"<(?P<name>[^\W\d_][\w-]{0,40})>(?=.*</(?P=name)>$)"

_compiled = cache(re.compile)


class Label(NamedTuple):
    """The name, and the columns at which it starts and its value starts."""

    name: str
    start: int
    value: int
    strong: bool  # emphasised or alone on its line, so not just a sentence with a colon


def find_lead(text: str) -> str:
    """The name with which a sentence opens: `**Next: rank hits.** Then…`, `[Done] indexer`."""
    found = text[:1] in ("*", "[") and re.match(
        r"\*\*([^*:：]{1,40})[:：] ?[^*\s]|\[([^\]]{1,40})\] [^\s(\[]", text
    )
    return found[1] or found[2] if found else ""


def find_label(line: str, column: int = 0) -> Label | None:
    """The label that `line` has at `column`."""
    start = line[column : column + 6]
    likely = (  # a pattern that no line needs is never compiled
        ("*" in start or "_" in start, _BOLD),
        (start[:1] == "<", _TAGGED),
        (start[:1] == "【", _BRACKETED),
        (":" in line or "：" in line, _PLAIN),
        (start[:1] in "=-[■#" or start[:2].isupper(), _ALONE),
    )
    for is_likely, pattern in likely:
        if is_likely and (found := _compiled(pattern).match(line, column)):
            strong = pattern is not _PLAIN or found.end() == len(line)
            return Label(found["name"].strip(), found.start("name"), found.end(), strong)
    return None
