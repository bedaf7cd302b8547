"""Rewriting a field that is one value: a key of the front matter, or a cell of a table."""

import json
import re
from collections.abc import Sequence

from warmstart.logbook.document import Document, cell_lines, cell_text
from warmstart.logbook.editing import Edit
from warmstart.logbook.escaping import in_cell
from warmstart.logbook.reading.place import Place
from warmstart.logbook.records import Item
from warmstart.logbook.writing.list_style import PROSE


def key_edit(document: Document, place: Place, texts: Sequence[str]) -> Edit:
    """The key, with `texts` for its value."""
    key = document.source[place.line - 1].partition(":")[0]
    if len(texts) == 1 and place.field in PROSE:
        return Edit(place.line, place.end, [f"{key}: {_yaml(texts[0])}"])
    return Edit(place.line, place.end, [f"{key}:", *(f"  - {_yaml(text)}" for text in texts)])


def _yaml(text: str) -> str:
    """A double-quoted scalar, which is always text."""
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)


def cell_edit(document: Document, place: Place, kept: Sequence[Item], new: Sequence[str]) -> Edit:
    """The row, with the items `kept` and the escaped lines `new` in the place's cell."""
    row, texts = document.source[place.line - 1], {item.text for item in kept}
    old = [line for line in cell_lines(cell(row, place.column)) if cell_text(line) in texts]
    return Edit(place.line, place.line, [with_cell(row, place.column, [*old, *map(in_cell, new)])])


def cell(row: str, column: int) -> str:
    """One cell of a table row, as it is written."""
    cells, index = _split(row, column)
    return cells[index].strip()


def with_cell(row: str, column: int, lines: Sequence[str]) -> str:
    """`row` with other lines in one of its cells."""
    cells, index = _split(row, column)
    cells[index] = f" {'<br>'.join(lines)} "
    return "|".join(cells)


def _split(row: str, column: int) -> tuple[list[str], int]:
    cells, index = re.split(r"(?<!\\)\|", row), column + row.lstrip().startswith("|")
    return cells + [""] * (index + 1 - len(cells)), index
