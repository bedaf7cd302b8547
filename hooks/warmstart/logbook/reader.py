"""A handoff or progress file, read into a `Handoff`."""

from warmstart.logbook.decision_reader import entries
from warmstart.logbook.document import parse
from warmstart.logbook.marks import find_marks
from warmstart.logbook.places import NO_NAMES, FieldNames, find_places
from warmstart.logbook.records import Handoff, Item, Section


def read_handoff(text: str, field_names: FieldNames = NO_NAMES) -> Handoff:
    """The current state that `text` describes. `field_names` adds to the names of each field."""
    document = parse(text)
    sections, decisions = [], []
    for place in find_places(document, field_names):
        blocks = place.blocks
        found = entries(document, blocks) if place.field == "decisions" else []
        if found:
            blocks = tuple(block for block in blocks if block.line < found[0].line)
        items = [item for block in blocks for item in document.items(block)]
        items += [Item(each.title, each.line, each.end) for each in found]
        sections.append(Section(place.field, place.title, place.line, place.end, tuple(items)))
        decisions += found
    titles = [document.title(block) for block in document.blocks if block.level == 1]
    return Handoff("".join(titles[:1]), tuple(sections), tuple(decisions), find_marks(document)[1])
