"""Where the fields are."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from warmstart.config import FIELDS
from warmstart.logbook.blocks import Block
from warmstart.logbook.document import Document
from warmstart.logbook.vocabulary import plain

FieldNames = Mapping[Any, Sequence[str]]
NO_NAMES: FieldNames = {}
HEADINGS: dict[str, str] = {f: "Read first" if f == "read" else f.title() for f in FIELDS}


class Place(NamedTuple):
    field: str
    title: str
    line: int
    end: int
    blocks: tuple[Block, ...]


def find_places(document: Document, field_names: FieldNames) -> list[Place]:
    names = {plain(title): field for field, title in HEADINGS.items()}
    names |= {plain(name): field for field, more in field_names.items() for name in more}
    places: list[Place] = []
    level = 0
    for block in document.blocks:
        if block.level and not (level and block.level > level):
            field = names.get(plain(document.title(block)))
            level = block.level if field else 0
            if field:
                places.append(Place(field, document.title(block), block.line, block.end, ()))
        elif level:
            places[-1] = places[-1]._replace(end=block.end, blocks=(*places[-1].blocks, block))
    return places
