"""A handoff or progress file, read into a `Handoff`."""

from warmstart.logbook.document import Document, parse
from warmstart.logbook.marks import find_marks
from warmstart.logbook.reading.entries import find_entries
from warmstart.logbook.reading.entry import Entry
from warmstart.logbook.reading.names import NO_NAMES, FieldNames
from warmstart.logbook.reading.place import Place
from warmstart.logbook.reading.places import find_places
from warmstart.logbook.records import Decision, Handoff, Item, Section


def read_handoff(text: str, field_names: FieldNames = NO_NAMES) -> Handoff:
    """The current state that `text` describes. `field_names` adds to the names of each field."""
    document = parse(text)
    sections: list[Section] = []
    decisions: list[Decision] = []
    for place in find_places(document, field_names):
        entries = place_entries(document, place)
        items = _with_titles(place, entries) if entries else place.items
        sections.append(Section(place.field, place.title, place.line, place.end, items))
        decisions += [entry.decision for entry in entries]
    title = next((document.title(block) for block in document.blocks if block.level == 1), "")
    return Handoff(title, tuple(sections), tuple(decisions), find_marks(document)[1])


def place_entries(document: Document, place: Place) -> list[Entry]:
    """The decisions in a place."""
    return find_entries(document, place.parts, is_log=False) if place.field == "decisions" else []


def _with_titles(place: Place, entries: list[Entry]) -> tuple[Item, ...]:
    """The items, with one for each decision in the place of its title and labelled parts."""
    whole = [
        e.decision for e in entries if e.part.shape == "heading" or (e.is_sure and e.part.parts)
    ]
    covered = {line for each in whole for line in range(each.line, each.end + 1)}
    items = [item for item in place.items if item.line not in covered]
    items += [Item(each.title, each.line, each.end) for each in whole]
    return tuple(sorted(items, key=lambda item: item.line))
