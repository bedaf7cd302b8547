"""How text that looks like Markdown structure is written, so that it reads back as text.

All of it is ordinary CommonMark: a backslash, or a numeric character reference.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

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


def protect(text: str) -> str:
    """Escape only what the reader would drop or change, and leave any structure as it is."""
    return re.sub(_ESCAPED, r"\1\\\\", _referenced(text))


def escape(text: str) -> str:
    """Also escape whatever would open a heading, list, quote, fence or table."""
    return re.sub(_STRUCTURE, r"\g<0>\\", protect(text))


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
            lines.append(protect(line) if is_bullet else escape(line))
    kept = "\n".join(lines)
    return escape(text) if fence or re.search(rf"<!--|[{_UNWRITABLE}]|[<=>]{{7}}", kept) else kept


def armour(text: str) -> str:
    """One line that cannot be taken for a label or for any structure: the last resort."""
    return re.sub(rf"[{_UNWRITABLE}\n\t#&*:：<\\_`|]|^.|.\Z", _reference, text)


def one_line(text: str) -> str:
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
    Escaping(escape_nested, escape, one_line),
    Escaping(escape, escape, one_line),
    Escaping(armour, armour, armour),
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
