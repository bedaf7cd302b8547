"""Adding decisions. Every attempt is read back before it is accepted."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from warmstart.errors import WarmstartError
from warmstart.logbook.decision_reader import log_entries, read_adr, read_decisions
from warmstart.logbook.document import Document, parse
from warmstart.logbook.editing import Edit, after, apply
from warmstart.logbook.reader import place_entries, read_handoff
from warmstart.logbook.reading.dates import descends, moment
from warmstart.logbook.reading.entry import Entry
from warmstart.logbook.reading.names import FieldNames
from warmstart.logbook.reading.outline import Part, outline
from warmstart.logbook.reading.place import Grade, Place
from warmstart.logbook.records import Decision
from warmstart.logbook.vocabulary import language_of
from warmstart.logbook.wording import is_filler
from warmstart.logbook.writing.entry_lines import renderings
from warmstart.logbook.writing.entry_style import EntryStyle, style_of
from warmstart.logbook.writing.field_writer import unwritable, with_place
from warmstart.logbook.writing.list_style import bullet, is_airy, list_style
from warmstart.logbook.writing.numbering import following, numbered, numbers, record_number
from warmstart.logbook.writing.place_edits import place_edits

Read = Callable[[str], Sequence[Decision]]


def add_to_log(text: str, new: Sequence[Decision]) -> str:
    """Add decisions, oldest first, at the end of a log where its newest entries are."""
    text = text if text.strip() else text + "# Decisions\n"
    document = parse(text)
    entries = log_entries(document)
    attempts = (apply(text, [edit]) for edit in _additions(document, entries, new))
    return accepted(attempts, read_decisions, [entry.decision for entry in entries], new)


def add_numbered(text: str, new: Decision) -> str:
    """Add a decision under the log's next number, or under its own id if the log has none."""
    document = parse(text)
    entries = log_entries(document)
    if number := following(entries):
        models = [entry for entry in entries if numbers([entry])]
        model = models[0 if _is_newest_first(document, entries) else -1]
        counted, style = numbered(new, style_of(document, model.part), number)
        attempts = (apply(text, [edit]) for edit in _beside(document, entries, [counted], style))
        with suppress(WarmstartError):  # its own id does as well
            return accepted(attempts, read_decisions, [e.decision for e in entries], [counted])
    return add_to_log(text, [new])


def add_to_handoff(text: str, new: Decision, names: FieldNames) -> str:
    """Add a decision to the `decisions` field, in the place of a lone "None"."""
    places = with_place(text, "decisions", names, Grade.SUGGESTED)
    attempts = (attempt for grown, place in places for attempt in _in_place(grown, place, new))
    old = read_handoff(text, names).decisions
    return accepted(attempts, lambda each: read_handoff(each, names).decisions, old, [new])


def new_record(new: Decision, like: str, number: int = 0) -> str:
    """A file for an ADR folder, laid out like the record `like`."""
    document = parse(like)
    title = record_title(document)
    style = style_of(document, title) if title else EntryStyle("# ")
    if number and title:
        new, style = numbered(new, style, record_number(title.name, number))
    else:
        style = style._replace(prefix="")
    ending = "\r\n" if "\r\n" in like else "\n"
    attempts = (ending.join([*lines, ""]) for lines in renderings(new, style))
    return accepted(attempts, read_record, [], [new])


def record_title(document: Document) -> Part | None:
    """The heading that holds the whole of an ADR."""
    return next((p for p in outline(document, document.blocks) if p.shape == "heading"), None)


def read_record(text: str) -> list[Decision]:
    """An ADR as a log of one entry."""
    return [decision] if (decision := read_adr(text, "")) else []


def accepted(
    attempts: Iterable[str], read: Read, old: Sequence[Decision], new: Sequence[Decision]
) -> str:
    """The first attempt that says all that `new` does, and still holds the `old` decisions."""
    for attempt in attempts:
        try:
            found = read(attempt)
        except WarmstartError:  # sub-bullets that are nested too deep
            continue
        said = {(name, *each[1:7]) for each in found for name in (each.id, "")}
        is_kept = {each.id for each in old} <= {each.id for each in found}
        if is_kept and len(found) == len(old) + len(new) and all(e[:7] in said for e in new):
            return attempt
    raise unwritable("the decision")


def _additions(document: Document, entries: list[Entry], new: Sequence[Decision]) -> Iterator[Edit]:
    """Beside the newest entry; or else in an empty table; or else at the end of the file."""
    if entries:
        yield from _beside(document, entries, new)
    for table in (b for b in document.blocks if b.kind == "table" and len(b.children) == 1):
        style = style_of(document, Part("text", table))
        yield from (after(table.end, lines) for lines in _joined(new, style, []))
    language = language_of(block.text for block in document.blocks if block.level)
    for lines in _joined(new, EntryStyle("## ", language=language), [""]):
        yield after(len(document.source), [""] * any(document.source[-1:]) + lines)


def _beside(
    document: Document,
    entries: list[Entry],
    new: Sequence[Decision],
    style: EntryStyle | None = None,
) -> Iterator[Edit]:
    on_top = _is_newest_first(document, entries)
    model = entries[0 if on_top else -1]
    gap = [""] * (model.part.shape != "bullet" and not model.is_row)
    line, end = model.decision.line, model.decision.end
    below = gap * any(document.source[end : end + 1])
    for lines in _joined(
        new[::-1] if on_top else new, style or style_of(document, model.part), gap
    ):
        yield after(line - 1, lines + gap) if on_top else after(end, gap + lines + below)


def _joined(new: Sequence[Decision], style: EntryStyle, gap: list[str]) -> Iterator[list[str]]:
    for each in zip(*(renderings(decision, style) for decision in new), strict=True):
        yield [line for lines in each for line in (*gap, *lines)][len(gap) :]


def _is_newest_first(document: Document, entries: list[Entry]) -> bool:
    dates = [moment(document.lines[e.decision.line - 1]) or moment(e.decision.id) for e in entries]
    return descends(dates, [number.value for number in numbers(entries)])


def _in_place(text: str, place: Place, new: Decision) -> Iterator[str]:
    document = parse(text)
    if entries := place_entries(document, place):
        yield from (apply(text, [edit]) for edit in _beside(document, entries, [new]))
    elif place.part:
        gone = set(place.items) if all(is_filler(item.text) for item in place.items) else set()
        ends = [part.end for part in place.parts if part.block.kind != "rule"]
        is_spaced = len(gone) < len(place.items) or (not ends and is_airy(document))
        gap = [""] * (place.shape == "heading" and is_spaced)
        for lines in renderings(new, _first_style(document, place, place.part)):
            addition = after(max(ends, default=place.part.block.end), gap + lines)
            yield apply(text, [*place_edits(document, place, gone, []), addition])


def _first_style(document: Document, place: Place, part: Part) -> EntryStyle:
    language = "en" if place.grade == Grade.CANONICAL else language_of([place.title])
    if place.shape == "heading" and part.rank < 6:
        return EntryStyle("#" * (part.rank + 1) + " ", language=language)
    indent = list_style(document, place, 0).indent
    return EntryStyle(f"{indent}{bullet(document)} ", language=language)
