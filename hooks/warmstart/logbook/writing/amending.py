"""Changing a decision that is already written, and leaving whatever else its entry says."""

from collections.abc import Iterator

from warmstart.errors import WarmstartError
from warmstart.logbook.decision_reader import log_entries, read_decisions
from warmstart.logbook.document import parse
from warmstart.logbook.editing import Edit, after, apply
from warmstart.logbook.escaping import ESCAPINGS
from warmstart.logbook.reader import place_entries, read_handoff
from warmstart.logbook.reading.entry import Entry, key_of
from warmstart.logbook.reading.names import FieldNames
from warmstart.logbook.reading.places import find_places
from warmstart.logbook.records import Decision
from warmstart.logbook.writing.decision_writer import Read, accepted, read_record, record_title
from warmstart.logbook.writing.entry_lines import entry_lines, entry_row
from warmstart.logbook.writing.entry_style import style_of


def amend(text: str, old: Decision, new: Decision, names: FieldNames) -> str:
    """Rewrite the parts in which `new` differs from `old`."""
    for entries, read in _readings(text, old, names):
        for entry in (each for each in entries if each.decision == old):
            others = [each.decision for each in entries if each is not entry]
            return accepted(_attempts(text, entry, new), read, others, [new])
    raise WarmstartError(f"the decision {old.id} is no longer in the file", "run the command again")


def _readings(text: str, old: Decision, names: FieldNames) -> Iterator[tuple[list[Entry], Read]]:
    """The file as a handoff, as a log and as one record."""
    document = parse(text)
    entries = [e for place in find_places(document, names) for e in place_entries(document, place)]
    yield entries, lambda attempt: read_handoff(attempt, names).decisions
    yield log_entries(document), read_decisions
    if title := record_title(document):

        def read(attempt: str) -> list[Decision]:  # its id may come from the name of the file
            return [each._replace(id=each.id or old.id) for each in read_record(attempt)]

        if [each[1:] for each in read(text)] == [old[1:]]:
            yield [Entry(old, title)], read


def _attempts(text: str, entry: Entry, new: Decision) -> Iterator[str]:
    document, part, old = parse(text), entry.part, entry.decision
    style, keys = style_of(document, part)._replace(prefix=""), _changed(old, new)
    removals = [Edit(child.line, child.end) for child in part.parts if key_of(child.name) in keys]
    for how in ESCAPINGS:
        if entry.is_row:
            row = entry_row(document.source[old.line - 1], new, style, how, keys)
            yield apply(text, [Edit(old.line, old.end, [row])])
            continue
        title, *lines = entry_lines(new, style, how, keys)
        renamed = [Edit(part.line, part.head.end, [title])] if "title" in keys else []
        for position in (old.end, part.head.end):
            yield apply(text, [*renamed, *removals, after(position, lines)])


def _changed(old: Decision, new: Decision) -> set[str]:
    keys = {key for key in Decision._fields[:7] if getattr(old, key) != getattr(new, key)}
    if "title" in keys:  # the id may have come from it
        keys.add("id")
    return keys | {"status"} if "superseded" in keys else keys
