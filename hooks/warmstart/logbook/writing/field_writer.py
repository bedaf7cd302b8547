"""Changing what a field holds. Every attempt is read back before it is accepted."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from warmstart.config import FIELDS
from warmstart.errors import WarmstartError
from warmstart.logbook.document import parse
from warmstart.logbook.editing import apply
from warmstart.logbook.escaping import ESCAPINGS
from warmstart.logbook.reader import read_handoff
from warmstart.logbook.reading.names import HEADINGS, FieldNames
from warmstart.logbook.reading.place import Grade, Place
from warmstart.logbook.reading.places import find_places
from warmstart.logbook.records import Item
from warmstart.logbook.writing.new_place import at_the_end, beside_others, field_title
from warmstart.logbook.writing.place_edits import New, place_edits


def change(
    text: str,
    field: str,
    gone: Collection[Item],
    new: Sequence[str],
    names: FieldNames,
    least: Grade,
) -> str:
    """Remove the items `gone` and add `new`, in a place whose grade is at `least` that."""
    new = [each.strip() for each in new if each.strip()]
    if not new:
        return _edited(text, field, set(gone), None, [], names)
    before, fallback = read_handoff(text, names), None
    for attempt in _attempts(text, field, set(gone), new, names, least):
        after = read_handoff(attempt, names)
        if all(after.texts(other) == before.texts(other) for other in FIELDS if other != field):
            return attempt
        fallback = fallback or attempt  # a new heading can change how a loose file is understood
    if fallback is None:
        raise unwritable(HEADINGS[field])
    return fallback


def unwritable(what: str) -> WarmstartError:
    """The error for a file in which nothing that is added can be read back."""
    return WarmstartError(
        f"cannot write {what}: the file would not be read back as it was written",
        "close any code fence, comment or tag that the file leaves open",
    )


def with_place(
    text: str, field: str, names: FieldNames, least: Grade
) -> Iterator[tuple[str, Place]]:
    """Places to write `field` in, the most fitting first: its own, or one made for it."""
    document = parse(text)
    places = find_places(document, names)
    own = [p for p in places if p.field == field and not p.age and p.grade >= least]
    own = [place for place in own if place.shape not in ("row", "moved")]
    if own:
        yield text, max(own[::-1] if own[0].shape == "loose" else own, key=lambda p: p.grade)
    title = field_title(document, field, places, names)
    ends = (at_the_end(document, title, level) for level in (2, 1))
    for edit in (beside_others(document, places, field, title), *ends):
        grown = apply(text, [edit])
        for place in find_places(parse(grown), names):
            is_new = edit.line <= place.line < edit.line + len(edit.lines) and not place.items
            if is_new and place.field == field and place.grade >= least and not place.age:
                yield grown, place


def _attempts(
    text: str, field: str, gone: set[Item], new: list[str], names: FieldNames, least: Grade
) -> Iterator[str]:
    """The results in which each new text reads back, from the prettiest to the plainest."""
    for grown, place in with_place(text, field, names, least):
        moved = gone if grown is text else _shifted(gone, place.line, grown, text)
        had = Counter(i.text for i in read_handoff(grown, names).items(field) if i not in moved)
        levels = dict.fromkeys(new, 0)
        while max(levels.values()) < len(ESCAPINGS):
            escaped = [(each, ESCAPINGS[levels[each]]) for each in new]
            attempt = _edited(grown, field, moved, place, escaped, names)
            missing = _missing(attempt, field, had + Counter(new), names)
            if missing is None:
                yield attempt
            for each in (missing or set()) & set(new) or set(new):
                levels[each] += 1


def _missing(attempt: str, field: str, wanted: Counter[str], names: FieldNames) -> set[str] | None:
    """The texts that did not survive; None if the field holds just what it should."""
    try:
        handoff = read_handoff(attempt, names)
    except WarmstartError:  # sub-bullets that are nested too deep
        return set()
    found = Counter(handoff.texts(field))
    return None if found == wanted else set(wanted - found)


def _shifted(items: set[Item], line: int, grown: str, text: str) -> set[Item]:
    by = len(parse(grown).source) - len(parse(text).source)
    return {
        i._replace(line=i.line + by, end=i.end + by) if i.line + by > line else i for i in items
    }


def _edited(
    text: str, field: str, gone: set[Item], target: Place | None, new: New, names: FieldNames
) -> str:
    document = parse(text)
    edits = []
    for place in find_places(document, names):
        is_target = target is not None and place[:5] == target[:5]
        if place.field == field and (is_target or not gone.isdisjoint(place.items)):
            edits += place_edits(document, place, gone, new if is_target else [])
    return apply(text, edits)
