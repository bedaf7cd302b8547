"""The edits that take items out of a place and put others in."""

import re
from collections.abc import Collection, Sequence

from warmstart.logbook.document import Document
from warmstart.logbook.editing import Edit, after
from warmstart.logbook.escaping import Escaping
from warmstart.logbook.reading.outline import Part
from warmstart.logbook.reading.place import Place
from warmstart.logbook.records import Item
from warmstart.logbook.writing.list_style import is_airy, is_prose, list_style
from warmstart.logbook.writing.value_edits import cell_edit, key_edit

New = Sequence[tuple[str, Escaping]]


def place_edits(document: Document, place: Place, gone: Collection[Item], new: New) -> list[Edit]:
    """Remove the items `gone` from `place`, and add the `new` texts, each with its escaping."""
    kept = [item for item in place.items if item not in gone]
    if place.shape == "key":
        return [key_edit(document, place, [*(i.text for i in kept), *(text for text, _ in new)])]
    if place.shape == "cell":
        return [cell_edit(document, place, kept, [how.line(text) for text, how in new])]
    value = _value(place)
    edits = _removals(document, place, [i for i in place.items if i in gone and i != value])
    if place.part and not kept and len(new) == 1 and _fits_label(document, place, new[0][0]):
        text, how = new[0]
        return [*edits, _label_edit(document, place.part, value, how.prose(text))]
    if place.part and value in gone:
        edits.append(_label_edit(document, place.part, value, ""))
    return [*edits, _addition(document, place, kept, new)] if new else edits


def _value(place: Place) -> Item | None:
    """The item that stands on the line of the place's name."""
    is_named = place.title and place.shape != "row"
    return (
        place.items[0] if is_named and place.items and place.items[0].line == place.line else None
    )


def _fits_label(document: Document, place: Place, text: str) -> bool:
    if place.shape == "heading" or "\n" in text:
        return False
    is_open = document.lines[place.line - 1].rstrip("*_").endswith((":", "："))
    return bool(_value(place)) or (is_open and not place.items)


def _label_edit(document: Document, part: Part, old: Item | None, text: str) -> Edit:
    """The line of a label or a heading, with `text` for its value."""
    end = old.end if old else part.line
    comments = _comments(document, part.line, end)
    line = (document.lines if comments else document.source)[part.line - 1]
    if not part.label:
        return Edit(part.line, part.line, [re.split(r"[:：]", line)[0], *comments])
    prefix = line[: part.label.value]
    if prefix.endswith(">"):
        return Edit(part.line, end, [f"{prefix}{text}</{part.name}>", *comments])
    gap = "" if prefix.endswith((" ", "\t", "：")) else " "
    return Edit(part.line, end, [f"{prefix}{gap}{text}".rstrip(" \t"), *comments])


def _removals(document: Document, place: Place, items: list[Item]) -> list[Edit]:
    """Delete the items with the blank lines between them, and a table that loses every row."""
    ends = {item.line: item.end for item in items}
    for table in (part.block for part in place.parts if part.block.kind == "table"):
        if len(table.children) > 1 and all(row.line in ends for row in table.children[1:]):
            ends[table.line] = table.line + 1
    edits: list[Edit] = []
    for line, end in sorted(ends.items()):
        follows = edits and not any(document.source[edits[-1].end : line - 1])
        start = edits[-1].end + 1 if follows else line
        edits.append(Edit(start, end, _comments(document, line, end)))
    return edits


def _comments(document: Document, line: int, end: int) -> list[str]:
    """The comments in some lines, but for those that silence a rule on them."""
    texts = (comment.text for comment in document.comments_between(line, end))
    return [row for text in texts if "warmstart: ignore" not in text for row in text.split("\n")]


def _addition(document: Document, place: Place, kept: list[Item], new: New) -> Edit:
    prose = is_prose(place, [text for text, _ in new], is_alone=not kept)
    if prose:
        lines = "\n\n".join(how.prose(text) for text, how in new).split("\n")
    else:
        style = list_style(document, place, kept[-1].end if kept else 0)
        lines = style.lines([how.item(text) for text, how in new])
    position, is_first = _position(place)
    if kept and kept[-1] == place.items[-1]:
        above = prose or not _ends_in_list(place)
    else:
        above = is_first and place.shape == "heading" and is_airy(document)
    below = "".join(document.source[position : position + 1]).lstrip()
    runs_on = place.shape == "heading" and below[:1] not in "#<-*+"
    is_underlined = prose and below.startswith("---")
    return after(position, [""] * above + lines + [""] * (runs_on or is_underlined))


def _position(place: Place) -> tuple[int, bool]:
    """The line below which items are added, and whether that is the line of the name."""
    hints = [part.end for part in place.parts if part.block.kind == "comment"]
    if place.items or hints:
        return place.items[-1].end if place.items else hints[-1], False
    return place.part.head.end if place.part else place.line, True


def _ends_in_list(place: Place) -> bool:
    """Whether a bullet can follow the last item with no blank line between them."""
    last = place.items[-1]
    if last == _value(place):
        return place.shape != "heading"
    return any(part.block.kind == "item" and part.end == last.end for part in place.parts)
