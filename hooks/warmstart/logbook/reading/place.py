"""One place in a file that holds a field, with what the writer needs to know about it."""

from enum import IntEnum
from typing import NamedTuple

from warmstart.logbook.reading.outline import Part
from warmstart.logbook.records import Item


class Grade(IntEnum):
    """How sure it is that a place holds its field."""

    IMPLIED = 0  # a ticked box, or a bullet under a date
    SUGGESTED = 1  # a heading with a telling word in it
    NAMED = 2
    CANONICAL = 3  # our own heading, in a file laid out as we write it


class Place(NamedTuple):
    """Its shape is that of a `Part`, or "cell", "key" or "loose"."""

    field: str
    title: str
    shape: str
    grade: Grade
    line: int
    end: int
    items: tuple[Item, ...]
    part: Part | None = None
    parts: tuple[Part, ...] = ()  # those under `part` that belong to the field
    column: int = 0  # of a cell
    age: int = 0  # how many newer entries the session log has
