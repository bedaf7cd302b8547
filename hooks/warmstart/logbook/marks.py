"""The comment `<!-- warmstart: key=value … -->`, in which the tool keeps facts about a file."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from warmstart.logbook.document import Document
from warmstart.logbook.records import Item


def find_marks(document: Document) -> tuple[Item | None, dict[str, str]]:
    """The first comment that holds marks, and those marks."""
    for comment in document.comments:
        name, *words = comment.text[4:-3].split() or [""]
        if name == "warmstart:" and words and all("=" in word for word in words):
            pairs = (word.partition("=") for word in words)
            return comment, {unquote(key): unquote(value) for key, _, value in pairs}
    return None, {}


def marks_comment(marks: Mapping[str, str]) -> str:
    """The comment that holds `marks`."""
    pairs = " ".join(f"{_encoded(key)}={_encoded(value)}" for key, value in marks.items())
    return f"<!-- warmstart: {pairs} -->"


def _encoded(text: str) -> str:
    return re.sub(r"(?<=-)-", "%2D", quote(text, safe="/:,@+", errors="surrogateescape"))
