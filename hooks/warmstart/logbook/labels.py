"""Lines that name what follows them: `Next:`, `**Done**`, `BLOCKERS`, `[Goal]`, `<goal>…`."""

import re
from typing import NamedTuple

_BOLD = re.compile(
    r"(?:[^\w\s*`\\\[<&]{1,4} ?)?(\*\*|__|\*|_)(?P<name>[^*\s][^*]{0,200}?)"
    r"(?:[:：?？] ?\1|\1(?: ?\([^()]{0,40}\))? ?(?:[:：]|[—–-] |$))[ \t]*"
)
_PLAIN = re.compile(r"(?P<name>[^\s:：`*\\<|/.][^:：`*]{0,48}?) ?(?::(?:[ \t]+|$)|：[ \t]*)")
_ALONE = re.compile(
    r"(?:={2,80} |-{2,80} |\[|【|■ ?|(?=[A-Z][A-Z '/&]{2,40}$))"
    r"(?P<name>[^\[\]【】=]{2,120}?)(?: ={2,80}| -{2,80}|\]|】)?$"
)
_TAGGED = re.compile(r"<(?P<name>[A-Za-z][\w-]{0,40})>(?=.*</(?P=name)>$)")


class Label(NamedTuple):
    """The name, and the columns at which it starts and its value starts."""

    name: str
    start: int
    value: int
    strong: bool  # emphasised or alone on its line, so not just a sentence with a colon


def find_label(line: str, column: int = 0) -> Label | None:
    """The label that `line` has at `column`."""
    for pattern in (_BOLD, _TAGGED, _PLAIN, _ALONE):
        if found := pattern.match(line, column):
            strong = pattern is not _PLAIN or found.end() == len(line)
            return Label(found["name"].strip(), found.start("name"), found.end(), strong)
    return None
