"""An empty place for a field that a file lacks, in the shape and language of its other fields."""

import re
from collections.abc import Sequence

from warmstart.config import FIELDS
from warmstart.logbook.document import Document
from warmstart.logbook.editing import Edit, after
from warmstart.logbook.reading.names import FieldNames
from warmstart.logbook.reading.outline import Part
from warmstart.logbook.reading.place import Grade, Place
from warmstart.logbook.vocabulary import language_of, preferred

_ORDER: dict[str, int] = {field: position for position, field in enumerate(FIELDS)}


def field_title(
    document: Document, field: str, places: Sequence[Place], field_names: FieldNames
) -> str:
    """The configured name of `field`, or else its name in the language of the other fields."""
    if field_names.get(field):
        return field_names[field][0]
    if any(place.grade == Grade.CANONICAL for place in places):
        return preferred(field, "en")
    return preferred(field, language_of((place.title for place in places), document.lines))


def beside_others(document: Document, places: Sequence[Place], field: str, title: str) -> Edit:
    """A place after the field that comes before it, or else before the first field."""
    models = [p for p in places if not p.age and p.shape not in ("banner", "loose", "moved", "row")]
    best = max((place.grade for place in models), default=Grade.NAMED)
    models = [place for place in models if place.grade == best]
    if not models:
        return at_the_end(document, title)
    earlier = [place for place in models if _ORDER[place.field] <= _ORDER[field]]
    model = (
        max(earlier, key=lambda place: (_ORDER[place.field], place.line)) if earlier else models[0]
    )
    lines = _opening(document, model, title)
    gap = [""] * _is_spaced(document, model)
    if not earlier:
        return after(model.line - 1, lines + gap)
    end = model.part.content_end if model.part else model.end
    is_crowded = model.shape == "heading" and any(document.source[end : end + 1])
    return after(end, gap + lines + gap * is_crowded)


def at_the_end(document: Document, title: str, level: int = 2) -> Edit:
    """A heading that ends the file."""
    gap = [""] * any(document.source[-1:])
    return after(len(document.source), [*gap, f"{'#' * level} {title}"])


def relabel(document: Document, part: Part, name: str) -> str:
    """The label of `part`, with its marker and emphasis, under another name."""
    assert part.label
    line, start = document.lines[part.line - 1], part.label.start
    before = re.sub(r"[^\x00-\x7f【■]+ ?", "", line[:start])  # an emoji belongs to the old name
    behind = re.sub(r" ?\(.*\)", "", line[start + len(part.name) : part.label.value])
    behind = behind.replace("？", "：").replace("?", ":").rstrip()
    return before + (name.upper() if part.name.isupper() else name) + behind


def _opening(document: Document, model: Place, title: str) -> list[str]:
    snake = title.lower().replace(" ", "_")
    if model.shape == "key":
        return [f"{snake}:"]
    if not model.part:
        return [f"| {title} | |"]
    if model.shape == "heading":
        return [f"{'#' * model.part.rank} {title.upper() if model.title.isupper() else title}"]
    if model.shape == "tag" or document.lines[model.line - 1].endswith(f"</{model.title}>"):
        return [f"<{snake}>", f"</{snake}>"]
    return [relabel(document, model.part, title)]


def _is_spaced(document: Document, model: Place) -> bool:
    if model.shape in ("key", "cell", "bullet"):
        return False
    return model.shape == "heading" or (model.line > 1 and not document.source[model.line - 2])
