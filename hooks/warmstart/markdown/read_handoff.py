"""A file to a `Handoff`."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from warmstart.config import FIELDS
from warmstart.markdown.document import Block, Document, cell_lines, cell_text, parse, read_metadata
from warmstart.markdown.headings import (
    CANONICAL,
    NO_NAMES,
    FieldMatch,
    FieldMatcher,
    FieldNames,
    moment,
    newest_first,
    opens_entry,
    session_number,
)
from warmstart.markdown.inline import find_label, find_lead
from warmstart.markdown.model import Decision, Handoff, Item, Section
from warmstart.markdown.outline import Node, content, front_matter, outline, value
from warmstart.markdown.read_decisions import DecisionEntry, find_entries, key_of
from warmstart.markdown.vocabulary import is_template, normalize_heading, phrases

# One place in a file that holds a field, with what the writer needs to know about it.


class Confidence(IntEnum):
    """How sure it is that a place holds its field."""

    IMPLIED = 0  # a ticked box, or a bullet under a date
    SUGGESTED = 1  # a heading with a telling word in it
    NAMED = 2
    CANONICAL = 3  # our own heading, in a file laid out as we write it


class FieldLocation(NamedTuple):
    """Its shape is that of a `Part`, or "cell", "key" or "loose"."""

    field: str
    title: str
    shape: str
    grade: Confidence
    line: int
    end: int
    items: tuple[Item, ...]
    part: Node | None = None
    parts: tuple[Node, ...] = ()  # those under `part` that belong to the field
    column: int = 0  # of a cell
    age: int = 0  # how many newer entries the session log has


# Session logs: which parts are their entries, and how old each is.


_ARCHIVED = 10**6


def entry_ages(document: Document, parts: Sequence[Node], names: FieldMatcher) -> dict[Node, int]:
    """For each of these siblings that belongs to an entry of a log, how many entries are newer."""
    others = [p for p in parts if p.shape in ("heading", "banner") and p.name not in CANONICAL]
    others = [part for part in others if not is_template(part.name)]
    titles = {part: title for part in others if (title := _title(document, part, names))}
    titles = titles or {part: title for part in parts if (title := _dated_bullet(document, part))}
    entries = _entries(parts, titles)
    joined = [" ".join(titles.get(part, "")[:150] for part in entry[:2]) for entry in entries]
    order = newest_first(joined) if len(entries) > 1 else []
    archives = [
        part for part in others if normalize_heading(part.name.partition("(")[0]) in phrases("past")
    ]
    ages = {part: age for age, position in enumerate(order) for part in entries[position]}
    return ages | dict.fromkeys(archives, _ARCHIVED)


def is_titled(part: Node) -> bool:
    """Whether a part that belongs to an entry is the one that opens it."""
    return (
        part.shape == "bullet" or bool(moment(part.name)) or session_number(part.name) is not None
    )


def _entries(parts: Sequence[Node], titles: dict[Node, str]) -> list[list[Node]]:
    """A title with nothing under it holds the headings of its own level that follow it."""
    entries: list[list[Node]] = []
    for part in parts:
        is_flat = entries and entries[-1][0].shape == "heading" and not entries[-1][0].parts
        is_its_date = is_flat and len(entries[-1]) == 1 and not moment(entries[-1][0].name)
        if is_flat and (part not in titles or (is_its_date and moment(part.name))):
            entries[-1].append(part)
        elif part in titles:
            entries.append([part])
    return entries


def _title(document: Document, part: Node, names: FieldMatcher) -> str:
    """The text that holds the date or number of an entry; "" for any other part."""
    clauses = [] if moment(part.name) else re.split(r"(?:—|–|\(|\|| -) ?", part.name[:160])
    numbered = [each for n, each in enumerate(clauses) if _is_session(each, n == 0)]
    if clauses and not numbered:
        return ""
    meaning = names.meaning(part.name)  # as in "Next steps (2026-03-01)"
    if meaning and meaning.exact and meaning.field != "done":
        return ""
    if not numbered:
        return part.name
    dates = (child for child in part.parts[:3] if key_of(child.name) == "date")
    return " ".join([numbered[0][:100], *(document.lines[child.line - 1] for child in dates)])


def _is_session(clause: str, is_first: bool) -> bool:
    """Further on in a title, as in "Summary (session 4)", only "session" itself counts."""
    number = session_number(clause)
    return (
        number is not None
        if is_first
        else bool(number) and normalize_heading(clause).startswith("ses")
    )


def _dated_bullet(document: Document, part: Node) -> str:
    if part.shape != "bullet" or document.checkbox(part.block):
        return ""
    start = document.columns(part.block)[0]
    text = document.lines[part.line - 1][start : start + 60]
    return text if opens_entry(text) else ""


# Fields kept in a table: one to a row, one to a column, or as tasks with a status.


_SIGNS = {"✅": "done", "✔": "done", "☑": "done", "🚧": "pending", "⏳": "pending", "⬜": "pending"}


def table_places(document: Document, table: Block, names: FieldMatcher) -> list[FieldLocation]:
    """The places in a table that stands under no field's heading."""
    header, *rows = table.children
    columns = {n: field for n, cell in enumerate(header.cells) if (field := _field(cell, names))}
    columns = {n: field for n, field in columns.items() if not _is_tally(rows, n)}
    if len(set(columns.values())) > 1 and {"done", "next"} & set(columns.values()):
        return list(_by_column(header, rows, columns))
    keyed = [(row, field) for row in rows if (field := _field(row.cells[0], names))]
    if len(header.cells) > 1 and len({field for _, field in keyed}) > 2 * (len(header.cells) > 2):
        return [_cell(field, row.cells[0], row, 1) for row, field in keyed]
    return list(_by_status(document, header, rows, names))


def _field(cell: str, names: FieldMatcher) -> str | None:
    meaning = names.meaning(cell.strip("*_:： "))
    return meaning.field if meaning and meaning.exact else None


def _is_tally(rows: list[Block], column: int) -> bool:
    """Whether a column such as "Done" only counts things."""
    text = "".join(row.cells[column] for row in rows)
    return len(rows) > 1 and any(map(str.isdigit, text)) and not any(map(str.isalpha, text))


def _by_column(
    header: Block, rows: list[Block], columns: dict[int, str]
) -> Iterator[FieldLocation]:
    titles = [row.cells[0] for row in rows]
    ages = dict.fromkeys(range(len(rows)), 0)
    if any(map(moment, titles)):
        ages = {position: age for age, position in enumerate(newest_first(titles))}
    for position, row in enumerate(rows):
        for column, field in columns.items():
            yield _cell(field, header.cells[column], row, column)._replace(age=ages[position])


def _cell(field: str, title: str, row: Block, column: int) -> FieldLocation:
    items = tuple(
        Item(cell_text(line), row.line, row.end) for line in cell_lines(row.cells[column])
    )
    return FieldLocation(
        field, cell_text(title), "cell", Confidence.NAMED, row.line, row.end, items, column=column
    )


def _by_status(
    document: Document, header: Block, rows: list[Block], names: FieldMatcher
) -> Iterator[FieldLocation]:
    columns = [
        n
        for n, cell in enumerate(header.cells)
        if normalize_heading(cell) in phrases("entry.status")
    ]
    for row in rows if columns else ():
        status = row.cells[columns[0]]
        field = _field(status, names) or _SIGNS.get(status[:1])
        if field in ("done", "pending", "next"):
            items = tuple(document.items(row))
            yield FieldLocation(
                field, cell_text(status), "row", Confidence.IMPLIED, row.line, row.end, items
            )


# Walking the outline of a file for every place that holds a field.


class FieldFinder:
    """In a file laid out as we write it, nothing under one of our headings is looked into."""

    def __init__(self, document: Document, names: FieldMatcher) -> None:
        self.document, self.names = document, names
        ours = {block.text for block in document.blocks if block.level == 2} & set(CANONICAL)
        self.is_canonical = len(ours) > 2

    def places(self) -> Iterator[FieldLocation]:
        """Every place, current or not."""
        for key in front_matter(self.document):
            if (meaning := self.names.meaning(key.name)) and meaning.exact:
                yield FieldLocation(meaning.field, key.name, "key", Confidence.NAMED, *key[1:])
        parts = outline(self.document, self.document.blocks)
        sections = [part for part in parts if part.shape == "heading"]
        if len(sections) == 1 and self._is_title(sections[0]):
            parts = [
                each for part in parts for each in (part.parts if part in sections else [part])
            ]
        yield from self._among(parts, 0)

    def _is_title(self, part: Node) -> bool:
        """Whether a heading that spans the whole file names the file, and not a field."""
        text = [child for child in part.parts if child.block.kind != "comment"]
        if part.rank > 1 or not text:
            return False
        if self.is_canonical or text[0].is_section:
            return True
        meaning = self.names.meaning(part.name)
        return not (meaning and meaning.exact)

    def _among(self, parts: list[Node], age: int) -> Iterator[FieldLocation]:
        """The places in sibling parts that belong to no field."""
        ages = entry_ages(self.document, parts, self.names)
        for part in parts:
            if part.block.level > 1 and part.name not in CANONICAL and is_template(part.name):
                continue
            own_age, meaning = age + ages.get(part, 0), self._meaning(part)
            is_entry = part in ages and is_titled(part)
            if remarks := list(self._remarks(part, own_age)):
                yield from remarks
            # An entry's title says what the session was about, not what is listed under it.
            elif meaning and (meaning.exact or meaning.field == "done" or not is_entry):
                yield from self._named(part, meaning, own_age)
            elif part.block.kind == "table":
                places = table_places(self.document, part.block, self.names)
                yield from (place._replace(age=age + place.age) for place in places)
            elif box := self.document.checkbox(part.block):
                yield self._implied("done" if box in "xX" else "pending", "loose", part, own_age)
            else:
                yield from self._among(part.parts, own_age)
                yield from self._logged(part, own_age) if is_entry else ()

    def _meaning(self, part: Node) -> FieldMatch | None:
        if not part.name or self.document.checkbox(part.block):
            return None
        meaning = self.names.meaning(part.name)
        return meaning if meaning and (meaning.exact or part.is_prominent) else None

    def _remarks(self, part: Node, age: int) -> Iterator[FieldLocation]:
        """Sentences that name their field in passing, and labelled lines of a quote."""
        if part.block.kind == "quote":
            for block in (each for each in part.block.children if each.kind == "paragraph"):
                label = find_label(block.text)
                if label and (said := cell_text(block.text[label.value :])):
                    yield from self._remark(label.name, part, [Item(said, *block[1:3])], age)
        is_sentence = part.shape == "bullet" or (part.block.kind == "paragraph" and not part.parts)
        if is_sentence and (name := find_lead(part.head.text)):
            yield from self._remark(name, part, self.document.items(part.block), age)

    def _remark(
        self, name: str, part: Node, items: list[Item], age: int
    ) -> Iterator[FieldLocation]:
        meaning = self.names.meaning(name)
        if meaning and meaning.exact and items:
            place = self._implied(meaning.field, "loose", part, age)
            yield place._replace(grade=Confidence.SUGGESTED, items=tuple(items))

    def _named(self, part: Node, meaning: FieldMatch, age: int) -> Iterator[FieldLocation]:
        """The place that `part` opens, and those of other fields that stand inside it."""
        grade = Confidence.NAMED if meaning.exact else Confidence.SUGGESTED
        if self.is_canonical and part.rank == 2 and CANONICAL.get(part.name) == meaning.field:
            grade = Confidence.CANONICAL
        own = []
        for child in part.parts:
            apart = None if grade == Confidence.CANONICAL else self._apart(child, meaning, age)
            if apart is None:
                own.append(child)
            yield from apart or ()
        if meaning.field == "done" and grade == Confidence.NAMED:
            yield from self._details(own, age)
        said = [each for each in own if grade == Confidence.CANONICAL or not self._is_prompt(each)]
        items = (*self._value(part, meaning), *content(self.document, said))
        if items or meaning.exact:
            end = max(part.block.end, own[-1].end if own else 0)
            place = FieldLocation(
                meaning.field, cell_text(part.name), part.shape, grade, part.line, end, items
            )
            yield place._replace(part=part, parts=tuple(own), age=age)

    def _details(self, done: list[Node], age: int) -> Iterator[FieldLocation]:
        """The files and test results that are listed with each piece of work, and stay in it."""
        for work in (part for part in done if part.shape == "heading"):
            for place in self._among(work.parts, age):
                if place.field in ("files", "verification") and place.grade > Confidence.IMPLIED:
                    yield place._replace(grade=Confidence.SUGGESTED)

    def _apart(self, child: Node, outer: FieldMatch, age: int) -> list[FieldLocation] | None:
        """The places that `child` makes of its own; None if it just belongs to `outer`."""
        inner, box = self._meaning(child), self.document.checkbox(child.block)
        if inner and inner.field != outer.field and _breaks_out(child, inner, outer):
            return list(self._named(child, inner, age))
        if child.shape == "heading" and not outer.exact and outer.field != "decisions":
            return list(self._named(child, outer, age))
        # A ticked box is not open, and an empty one is not done, wherever it is listed.
        if box in ("x", "X") and outer.field in ("pending", "next"):
            return [self._implied("done", "moved", child, age)]
        if box == " " and outer.field == "done":
            return [self._implied("pending", "moved", child, age)]
        return None

    def _is_prompt(self, part: Node) -> bool:
        """Whether it is a bullet of a form that was never filled in, such as "- Goal:"."""
        is_bare = part.shape == "bullet" and part.label and part.line == part.end
        return bool(is_bare) and self.document.lines[part.line - 1].rstrip("*").endswith(
            (":", "：")
        )

    def _value(self, part: Node, meaning: FieldMatch) -> list[Item]:
        """What follows a label, or the colon in a heading such as "Next: add paging"."""
        if part.shape != "heading":
            return value(self.document, part)
        said = part.name.replace("：", ": ").partition(": ")[2].strip("*_ ")
        is_value = said and meaning.exact and not moment(said)
        return [Item(cell_text(said), part.line, part.block.end)] if is_value else []

    def _logged(self, entry: Node, age: int) -> Iterator[FieldLocation]:
        """The unlabelled bullets of a dated entry say what was done."""
        for part in [entry] if entry.shape == "bullet" else entry.parts:
            is_labelled = self._meaning(part) or key_of(part.name) in ("date", "status", "meta")
            is_labelled = is_labelled or any(self._remarks(part, age))
            if (
                part.shape == "bullet"
                and not is_labelled
                and not self.document.checkbox(part.block)
            ):
                yield self._implied("done", "loose", part, age)

    def _implied(self, field: str, shape: str, part: Node, age: int) -> FieldLocation:
        items = tuple(self.document.items(part.block))
        place = FieldLocation(field, "", shape, Confidence.IMPLIED, part.line, part.end, items)
        return place._replace(part=part, parts=(part,), age=age)


def _breaks_out(child: Node, inner: FieldMatch, outer: FieldMatch) -> bool:
    """Whether a part inside one field's place is firm enough to start another's."""
    if outer.field == "decisions":
        has_reason = any(key_of(part.name) == "why" for part in child.parts)
        return inner.exact and child.shape == "heading" and not has_reason
    if outer.exact:
        return inner.exact and child.is_prominent
    return inner.exact or child.shape == "heading"


# Choosing, of all the places in a file that hold a field, those that are its current state.


# These gather from every place that holds them. Of the others, only the surest places count.
GATHERED = ("done", "pending", "decisions", "avoid")


def find_fields(document: Document, field_names: FieldNames) -> list[FieldLocation]:
    """The places that make up the current state, in the order of the file."""
    found = list(FieldFinder(document, FieldMatcher(field_names)).places())
    chosen = [place for field in FIELDS for place in _surest(_newest(field, found))]
    return sorted(chosen, key=lambda place: place.line)


def _newest(field: str, found: list[FieldLocation]) -> list[FieldLocation]:
    places = [place for place in found if place.field == field]
    if field == "decisions":  # they hold until they are superseded
        return places
    age = min((place.age for place in places), default=0)
    return _weighed([place for place in places if place.age == age])


def _weighed(places: list[FieldLocation]) -> list[FieldLocation]:
    """A label that comes again and again belongs to its topics, and must not be overwritten."""
    labels = {place.line for place in places if place.shape in ("label", "bullet")}
    if len(labels) < 3:
        return places
    return [p._replace(grade=Confidence.SUGGESTED) if p.line in labels else p for p in places]


def _surest(places: list[FieldLocation]) -> list[FieldLocation]:
    least = max((place.grade for place in places), default=Confidence.IMPLIED)
    if least > Confidence.SUGGESTED and places[0].field in GATHERED:
        least = Confidence(least - 1)
    return [place for place in places if place.grade >= least or place.shape == "moved"]


# A handoff or progress file, read into a `Handoff`.


def read_handoff(text: str, field_names: FieldNames = NO_NAMES) -> Handoff:
    """The current state that `text` describes. `field_names` adds to the names of each field."""
    document = parse(text)
    sections: list[Section] = []
    decisions: list[Decision] = []
    for place in find_fields(document, field_names):
        entries = place_entries(document, place)
        items = _with_titles(place, entries) if entries else place.items
        sections.append(Section(place.field, place.title, place.line, place.end, items))
        decisions += [entry.decision for entry in entries]
    title = next((document.title(block) for block in document.blocks if block.level == 1), "")
    return Handoff(title, tuple(sections), tuple(decisions), read_metadata(document)[1])


def place_entries(document: Document, place: FieldLocation) -> list[DecisionEntry]:
    """The decisions in a place."""
    return find_entries(document, place.parts, is_log=False) if place.field == "decisions" else []


def _with_titles(place: FieldLocation, entries: list[DecisionEntry]) -> tuple[Item, ...]:
    """The items, with one for each decision in the place of its title and labelled parts."""
    whole = [
        e.decision for e in entries if e.part.shape == "heading" or (e.is_sure and e.part.parts)
    ]
    covered = {line for each in whole for line in range(each.line, each.end + 1)}
    items = [item for item in place.items if item.line not in covered]
    items += [Item(each.title, each.line, each.end) for each in whole]
    return tuple(sorted(items, key=lambda item: item.line))
