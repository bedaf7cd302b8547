"""Edits to logbook files: text in, text out, and no byte changed that the edit does not own.

Whatever text is written reads back as that text, apart from the whitespace around it.
"""

from collections.abc import Mapping, Sequence

from warmstart.logbook.document import parse
from warmstart.logbook.editing import apply
from warmstart.logbook.escaping import one_line
from warmstart.logbook.marks import marks_edits
from warmstart.logbook.reader import place_entries, read_handoff
from warmstart.logbook.reading.names import HEADINGS, NO_NAMES, FieldNames
from warmstart.logbook.reading.place import Grade, Place
from warmstart.logbook.reading.places import GATHERED, find_places
from warmstart.logbook.records import Decision, Item
from warmstart.logbook.wording import is_filler
from warmstart.logbook.writing import decision_writer
from warmstart.logbook.writing.amending import amend
from warmstart.logbook.writing.field_writer import change


def new_handoff(title: str, field_names: FieldNames = NO_NAMES) -> str:
    """A title and the seven required headings, with nothing under them."""
    headings = list(HEADINGS.values())[:7]
    return f"# {one_line(title.strip())}\n" + "".join(f"\n## {each}\n" for each in headings)


def set_items(
    text: str, field: str, items: Sequence[str], field_names: FieldNames = NO_NAMES
) -> str:
    """Replace what `field` holds. Decisions stay, and so do older entries of a session log.

    A heading that only suggests the field, such as "How to verify", may hold anything. It is left
    as it is, and the field gets a place of its own.
    """
    least = Grade.SUGGESTED if field in GATHERED else Grade.NAMED
    places = [p for p in _places(text, field, field_names) if p.grade >= least and not p.age]
    decisions = [entry.decision for p in places for entry in place_entries(parse(text), p)]
    stay = {line for each in decisions for line in range(each.line, each.end + 1)}
    gone = [item for place in places for item in place.items if item.line not in stay]
    if not stay and read_handoff(text, field_names).texts(field) == [
        each.strip() for each in items
    ]:
        return text
    new = [each for each in items if not (stay and is_filler(each))]
    return change(text, field, gone, new, field_names, least)


def append_items(
    text: str, field: str, items: Sequence[str], field_names: FieldNames = NO_NAMES
) -> str:
    """Add to `field`, in the place of a lone "None" or placeholder."""
    if not any(each.strip() for each in items):
        return text
    places = _places(text, field, field_names)
    current = [place for place in places if not place.age]
    gone = [i for p in current if all(is_filler(i.text) for i in p.items) for i in p.items]
    if field in ("pending", "avoid") and not current:  # they would drop out of the current state
        items = [*(i.text for p in places for i in p.items if not is_filler(i.text)), *items]
    return change(text, field, gone, items, field_names, Grade.IMPLIED)


def remove_items(
    text: str, field: str, items: Sequence[Item], field_names: FieldNames = NO_NAMES
) -> str:
    """Take items, as they were read from `text`, out of `field`. "None" is left if nothing is."""
    lines = {n for i in items if field == "decisions" for n in range(i.line, i.end + 1)}
    held = [item for place in _places(text, field, field_names) for item in place.items]
    named = set(items)
    gone = [item for item in held if item in named or item.line in lines]
    new = ["None"] * (len(gone) == len(held) > 0)
    return change(text, field, gone, new, field_names, Grade.SUGGESTED)


def set_marks(text: str, marks: Mapping[str, str], field_names: FieldNames = NO_NAMES) -> str:
    """Replace the marks. Their comment goes under the title if the file has none yet."""
    return apply(text, marks_edits(parse(text), marks))


def add_decision(
    text: str, decision: Decision, *, in_handoff: bool, field_names: FieldNames = NO_NAMES
) -> str:
    """Add a decision to a handoff or to a log, in the style of those that it has."""
    if in_handoff:
        return decision_writer.add_to_handoff(text, _stripped(decision), field_names)
    return decision_writer.add_to_log(text, [_stripped(decision)])


def add_decisions(text: str, decisions: Sequence[Decision]) -> str:
    """Add many decisions to a log, oldest first, without reading it again for each."""
    stripped = [_stripped(decision) for decision in decisions]
    return decision_writer.add_to_log(text, stripped) if stripped else text


def add_numbered(text: str, decision: Decision) -> str:
    """Add a decision whose fresh id nothing cites yet: the log's own numbering replaces it."""
    return decision_writer.add_numbered(text, _stripped(decision))


def replace_decision(
    text: str, old: Decision, new: Decision, field_names: FieldNames = NO_NAMES
) -> str:
    """Put `new` in the place of `old`, which was read from `text`."""
    return amend(text, old, _stripped(new), field_names)


def new_adr(decision: Decision, like: str | None, number: int = 0) -> str:
    """A file for an ADR folder, laid out like the record whose text is `like`.

    A `number`, which the file's name must have too, replaces the decision's fresh id.
    """
    return decision_writer.new_record(_stripped(decision), like or "", number)


def _places(text: str, field: str, field_names: FieldNames) -> list[Place]:
    return [place for place in find_places(parse(text), field_names) if place.field == field]


def _stripped(decision: Decision) -> Decision:
    lists = (decision.rejected, decision.applies_to, decision.supersedes)
    rejected, applies_to, supersedes = (tuple(filter(None, map(str.strip, each))) for each in lists)
    title, why = decision.title.strip(), decision.why.strip()
    return Decision(decision.id, title, why, rejected, applies_to, supersedes, decision.superseded)
