"""The comment `<!-- warmstart: key=value … -->`, in which the tool keeps facts about a file."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from warmstart.logbook.document import Document
from warmstart.logbook.editing import Edit, after
from warmstart.logbook.records import Item


def find_marks(document: Document) -> tuple[Item | None, dict[str, str]]:
    """The first comment that holds marks, and those marks."""
    for comment in document.comments:
        name, *words = comment.text[4:-3].split() or [""]
        if name == "warmstart:" and words and all("=" in word for word in words):
            pairs = (word.partition("=") for word in words)
            return comment, {unquote(key): unquote(value) for key, _, value in pairs}
    return None, {}


def marks_edits(document: Document, marks: Mapping[str, str]) -> list[Edit]:
    """The edit that leaves the file with just `marks`."""
    old, known = find_marks(document)
    if known == marks:
        return []
    pairs = " ".join(f"{_encoded(key)}={_encoded(value)}" for key, value in marks.items())
    new = f"<!-- warmstart: {pairs} -->" if marks else ""
    if not old:
        return [after(_top(document), [new])]
    source = "\n".join(document.source[old.line - 1 : old.end])
    lines = re.sub(r"(?s)<!--\s*warmstart:\s+[^\s=]*=.*?-->", new, source, count=1)
    return [Edit(old.line, old.end, lines.split("\n") if lines else [])]


def _top(document: Document) -> int:
    """The last line of the front matter and the title."""
    line = 0
    for block in document.blocks:
        if block.kind != "front":
            return block.end if block.level == 1 else line
        line = block.end
    return line


def _encoded(text: str) -> str:
    return re.sub(r"(?<=-)-", "%2D", quote(text, safe="/:,@+", errors="surrogateescape"))
