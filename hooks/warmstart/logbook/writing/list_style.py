"""How the items of a field are laid out, taken from those that the file already has."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from warmstart.logbook.document import Document
from warmstart.logbook.reading.place import Grade, Place
from warmstart.logbook.wording import is_nothing

PROSE = ("objective", "files", "verification")

_PREFIX = re.compile(r"([ \t]*)(\d*)([-+*.)])[ \t]*(\[[ xX]\])?")


class ListStyle(NamedTuple):
    """A marker such as "-" or ".", with the number that comes next if the list is numbered."""

    indent: str = ""
    marker: str = "-"
    number: int | None = None
    box: str = ""

    def lines(self, texts: Sequence[str]) -> list[str]:
        """Escaped texts as the items of a list."""
        lines = []
        for count, text in enumerate(texts):
            number = "" if self.number is None else self.number + count
            lines += hang(f"{self.indent}{number}{self.marker} ", self.box + text)
        return lines


def hang(prefix: str, text: str) -> list[str]:
    """`text` after `prefix`, with its further lines indented to match."""
    first, *rest = text.split("\n")
    indent = " " * len(prefix.expandtabs(4))
    return [prefix + first, *(line and indent + line for line in rest)]


def bullet(document: Document) -> str:
    """The character with which the file starts its bullets."""
    markers = (block.text for block in document.blocks if block.kind == "item")
    return next((marker for marker in markers if marker in "-+*"), "-")


def is_airy(document: Document) -> bool:
    """Whether the file leaves a blank line between a heading and what it holds."""
    gaps = [b.line - a.end > 1 for a, b in pairwise(document.blocks) if a.level > 1 and not b.level]
    return sum(gaps) * 2 > len(gaps)


def list_style(document: Document, place: Place, kept_until: int) -> ListStyle:
    """The style for new items that follow those of `place` up to the line `kept_until`."""
    items = [part.block for part in place.parts if part.block.kind == "item"]
    kept = [block for block in items if block.line <= kept_until]
    model = (kept or items)[-1] if items else None
    found = model and _PREFIX.match(document.lines[model.line - 1])
    if not found or (place.grade == Grade.CANONICAL and not kept):
        width = (
            document.columns(place.part.block)[1] if place.part and place.shape == "bullet" else 0
        )
        style = ListStyle(" " * width, bullet(document))
        return style._replace(marker=".", number=1) if place.field == "next" else style
    number = (int(found[2]) + 1 if kept else 1) if found[2] else None
    box = ("[x] " if place.field == "done" else "[ ] ") if found[4] else ""
    return ListStyle(found[1], found[3], number, box)


def is_prose(place: Place, texts: Sequence[str], is_alone: bool) -> bool:
    """Whether `texts` are to be paragraphs. `is_alone`: no other item stays beside them."""
    if is_alone and len(texts) == 1 and is_nothing(texts[0]):
        return place.shape != "bullet"
    has_list = any(part.block.kind == "item" for part in place.parts)
    if place.field not in PROSE or place.shape not in ("heading", "tag"):
        return False
    keeps_list = has_list and not (is_alone and place.grade == Grade.CANONICAL)
    return not keeps_list and not any(re.search(r"\n\s", text) for text in texts)
