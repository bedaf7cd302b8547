"""Choosing, of all the places in a file that hold a field, those that are its current state."""

from warmstart.config import FIELDS
from warmstart.logbook.document import Document
from warmstart.logbook.reading.finder import Finder
from warmstart.logbook.reading.names import FieldNames, Names
from warmstart.logbook.reading.place import Grade, Place

# These gather from every place that holds them. Of the others, only the surest places count.
GATHERED = ("done", "pending", "decisions", "avoid")


def find_places(document: Document, field_names: FieldNames) -> list[Place]:
    """The places that make up the current state, in the order of the file."""
    found = list(Finder(document, Names(field_names)).places())
    chosen = [place for field in FIELDS for place in _surest(_newest(field, found))]
    return sorted(chosen, key=lambda place: place.line)


def _newest(field: str, found: list[Place]) -> list[Place]:
    places = [place for place in found if place.field == field]
    if field == "decisions":  # they hold until they are superseded
        return places
    age = min((place.age for place in places), default=0)
    return _weighed([place for place in places if place.age == age])


def _weighed(places: list[Place]) -> list[Place]:
    """A label that comes again and again belongs to its topics, and must not be overwritten."""
    labels = {place.line for place in places if place.shape in ("label", "bullet")}
    if len(labels) < 3:
        return places
    return [p._replace(grade=Grade.SUGGESTED) if p.line in labels else p for p in places]


def _surest(places: list[Place]) -> list[Place]:
    least = max((place.grade for place in places), default=Grade.IMPLIED)
    if least > Grade.SUGGESTED and places[0].field in GATHERED:
        least = Grade(least - 1)
    return [place for place in places if place.grade >= least or place.shape == "moved"]
