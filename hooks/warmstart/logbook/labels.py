"""Lines that name what follows them: `Next:`, `**Done**`, `BLOCKERS`, `[Goal]`, `<goal>…`."""

import re
from functools import cache
from typing import NamedTuple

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
