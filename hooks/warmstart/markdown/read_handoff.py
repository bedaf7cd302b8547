"""Read a handoff or progress file, in whatever layout it has, into a `Handoff`.

Reading has two steps: find every location that holds a field, then keep the newest and most certain
locations of each field.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from warmstart.config import FIELDS
from warmstart.markdown.document import (
    Block,
    Document,
    cell_lines,
    cell_text,
    parse_document,
    read_metadata,
)
from warmstart.markdown.headings import (
    FIELD_BY_HEADING,
    NO_FIELD_NAMES,
    FieldMatch,
    FieldMatcher,
    FieldNames,
    newest_first,
    parse_timestamp,
    session_number,
    starts_log_entry,
)
from warmstart.markdown.inline import find_label, find_leading_name
from warmstart.markdown.model import Decision, Handoff, Item, Section
from warmstart.markdown.outline import Node, build_outline, front_matter, label_value, plain_items
from warmstart.markdown.read_decisions import (
    DecisionEntry,
    decision_label_key,
    find_decision_entries,
)
from warmstart.markdown.vocabulary import is_template, normalize_heading, phrases

_ARCHIVED_AGE = 10**6
_FIELD_BY_SYMBOL = dict.fromkeys("✅✔☑", "done") | dict.fromkeys("🚧⏳⬜", "pending")

# These fields collect items from less certain locations too. Others use only the most certain.
ACCUMULATED_FIELDS = ("done", "pending", "decisions", "avoid")


class Confidence(IntEnum):
    """Rank how certain it is that a location holds its field."""

    IMPLIED = 0  # a ticked box, or a bullet under a date
    SUGGESTED = 1  # a heading with a word that hints at the field
    NAMED = 2  # one of the names of the field
    CANONICAL = 3  # our own heading, in a file laid out as we write it


class FieldLocation(NamedTuple):
    """Describe where a file holds a field, with what the writer needs to edit it there.

    Its kind is that of its node, or one of these: "key" in the front matter, "cell" of a table,
    "row" of a table of tasks, "loose" for an item under no field's name, and "moved" for an item
    whose checkbox contradicts the field that it is listed under.
    """

    field: str
    title: str
    kind: str
    confidence: Confidence
    line: int
    end: int
    items: tuple[Item, ...]
    node: Node | None = None
    children: tuple[Node, ...] = ()  # the children that belong to the field
    column: int = 0  # of a cell
    age: int = 0  # how many newer entries the session log has


def read_handoff(text: str, field_names: FieldNames = NO_FIELD_NAMES) -> Handoff:
    """Read the current state from `text`. `field_names` gives fields additional names."""
    document = parse_document(text)
    sections: list[Section] = []
    decisions: list[Decision] = []
    for location in find_fields(document, field_names):
        entries = decisions_at(document, location)
        items = _items_with_decision_titles(location, entries) if entries else location.items
        sections.append(Section(location.field, location.title, location.line, location.end, items))
        decisions += [entry.decision for entry in entries]
    title = next((document.title(block) for block in document.blocks if block.level == 1), "")
    return Handoff(title, tuple(sections), tuple(decisions), read_metadata(document)[1])


def find_fields(document: Document, field_names: FieldNames) -> list[FieldLocation]:
    """Return the locations that make up the current state, in file order."""
    found = list(_FieldFinder(document, FieldMatcher(field_names)).find_all())
    chosen: list[FieldLocation] = []
    for field in FIELDS:
        chosen += _most_confident(_newest_locations(field, found))
    return sorted(chosen, key=lambda location: location.line)


def decisions_at(document: Document, location: FieldLocation) -> list[DecisionEntry]:
    """Return the decisions at a location."""
    if location.field != "decisions":
        return []
    return find_decision_entries(document, location.children, is_log=False)


def _items_with_decision_titles(
    location: FieldLocation, entries: list[DecisionEntry]
) -> tuple[Item, ...]:
    """Return the items, with the lines of each multi-line decision replaced by its title."""
    multiline = [
        entry.decision
        for entry in entries
        if entry.node.kind == "heading" or (entry.is_certain and entry.node.children)
    ]
    covered = {line for decision in multiline for line in range(decision.line, decision.end + 1)}
    items = [item for item in location.items if item.line not in covered]
    items += [Item(decision.title, decision.line, decision.end) for decision in multiline]
    return tuple(sorted(items, key=lambda item: item.line))


def _newest_locations(field: str, found: list[FieldLocation]) -> list[FieldLocation]:
    locations = [location for location in found if location.field == field]
    if field == "decisions":  # decisions of any age apply until they are superseded
        return locations
    age = min((location.age for location in locations), default=0)
    return _demote_repeated_labels([location for location in locations if location.age == age])


def _demote_repeated_labels(locations: list[FieldLocation]) -> list[FieldLocation]:
    """Lower the confidence of a label that occurs three times or more.

    Such a label belongs to the topics that it is listed under, and must not be overwritten.
    """
    labels = {location.line for location in locations if location.kind in ("label", "bullet")}
    if len(labels) < 3:
        return locations
    return [
        location._replace(confidence=Confidence.SUGGESTED) if location.line in labels else location
        for location in locations
    ]


def _most_confident(locations: list[FieldLocation]) -> list[FieldLocation]:
    minimum = max((location.confidence for location in locations), default=Confidence.IMPLIED)
    if minimum > Confidence.SUGGESTED and locations[0].field in ACCUMULATED_FIELDS:
        minimum = Confidence(minimum - 1)
    return [
        location
        for location in locations
        if location.confidence >= minimum or location.kind == "moved"
    ]


class _FieldFinder:
    """Walk the outline of a file to find every location that holds a field.

    In a file laid out as warmstart writes it, nothing under a canonical heading is searched.
    """

    def __init__(self, document: Document, matcher: FieldMatcher) -> None:
        self.document, self.matcher = document, matcher
        headings = {block.text for block in document.blocks if block.level == 2}
        self.is_canonical = len(headings & FIELD_BY_HEADING.keys()) > 2

    def find_all(self) -> Iterator[FieldLocation]:
        """Yield every location, current or not."""
        for key in front_matter(self.document):
            if (match := self.matcher.match(key.name)) and match.exact:
                yield FieldLocation(
                    match.field, key.name, "key", Confidence.NAMED, key.line, key.end, key.items
                )
        nodes = build_outline(self.document, self.document.blocks)
        sections = [node for node in nodes if node.kind == "heading"]
        if len(sections) == 1 and self._is_title(sections[0]):
            index = nodes.index(sections[0])
            nodes[index : index + 1] = sections[0].children
        yield from self._find_among(nodes, 0)

    def _is_title(self, node: Node) -> bool:
        """Return whether a heading that spans the whole file names the file, and not a field."""
        body = [child for child in node.children if child.block.kind != "comment"]
        if node.rank > 1 or not body:
            return False
        if self.is_canonical or body[0].is_section:
            return True
        match = self.matcher.match(node.name)
        return not (match and match.exact)

    def _find_among(self, nodes: list[Node], age: int) -> Iterator[FieldLocation]:
        """Yield the locations in sibling nodes that are not already inside a field."""
        ages = _entry_ages(self.document, nodes, self.matcher)
        for node in nodes:
            is_custom_heading = node.block.level > 1 and node.name not in FIELD_BY_HEADING
            if is_custom_heading and is_template(node.name):
                continue
            own_age, match = age + ages.get(node, 0), self._match(node)
            is_entry = node in ages and _is_entry_title(node)
            if mentions := list(self._inline_mentions(node, own_age)):
                yield from mentions
            # An entry's title says what the session was about, not what is listed under it.
            elif match and (match.exact or match.field == "done" or not is_entry):
                yield from self._named_locations(node, match, own_age)
            elif node.block.kind == "table":
                locations = _table_locations(self.document, node.block, self.matcher)
                yield from (location._replace(age=age + location.age) for location in locations)
            elif box := self.document.checkbox(node.block):
                field = "done" if box in "xX" else "pending"
                yield self._implied_location(field, "loose", node, own_age)
            else:
                yield from self._find_among(node.children, own_age)
                if is_entry:
                    yield from self._unlabelled_bullets(node, own_age)

    def _match(self, node: Node) -> FieldMatch | None:
        if not node.name or self.document.checkbox(node.block):
            return None
        match = self.matcher.match(node.name)
        return match if match and (match.exact or node.is_prominent) else None

    def _inline_mentions(self, node: Node, age: int) -> Iterator[FieldLocation]:
        """Yield the sentences that open with a field's name, and the labelled lines of a quote."""
        if node.block.kind == "quote":
            for block in (child for child in node.block.children if child.kind == "paragraph"):
                label = find_label(block.text)
                if label and (text := cell_text(block.text[label.value_start :])):
                    item = Item(text, block.line, block.end)
                    yield from self._inline_mention(label.name, node, [item], age)
        is_sentence = node.kind == "bullet" or (
            node.block.kind == "paragraph" and not node.children
        )
        if is_sentence and (name := find_leading_name(node.head.text)):
            yield from self._inline_mention(name, node, self.document.items(node.block), age)

    def _inline_mention(
        self, name: str, node: Node, items: list[Item], age: int
    ) -> Iterator[FieldLocation]:
        match = self.matcher.match(name)
        if match and match.exact and items:
            location = self._implied_location(match.field, "loose", node, age)
            yield location._replace(confidence=Confidence.SUGGESTED, items=tuple(items))

    def _named_locations(self, node: Node, match: FieldMatch, age: int) -> Iterator[FieldLocation]:
        """Yield the location that `node` opens, and those of other fields inside it."""
        confidence = Confidence.NAMED if match.exact else Confidence.SUGGESTED
        if self.is_canonical and node.rank == 2 and FIELD_BY_HEADING.get(node.name) == match.field:
            confidence = Confidence.CANONICAL
        own = filled = node.children
        if confidence != Confidence.CANONICAL:
            own = []
            for child in node.children:
                if (separate := self._split_off(child, match, age)) is None:
                    own.append(child)
                else:
                    yield from separate
            filled = [child for child in own if not self._is_unfilled_prompt(child)]
        if match.field == "done" and confidence == Confidence.NAMED:
            yield from self._work_details(own, age)
        items = (*self._inline_value(node, match), *plain_items(self.document, filled))
        if items or match.exact:
            end = max(node.block.end, own[-1].end if own else 0)
            location = FieldLocation(
                match.field, cell_text(node.name), node.kind, confidence, node.line, end, items
            )
            yield location._replace(node=node, children=tuple(own), age=age)

    def _work_details(self, done: list[Node], age: int) -> Iterator[FieldLocation]:
        """Yield the files and test results under each heading of `done`, which keeps them too."""
        for work in (node for node in done if node.kind == "heading"):
            for location in self._find_among(work.children, age):
                is_detail = location.field in ("files", "verification")
                if is_detail and location.confidence > Confidence.IMPLIED:
                    yield location._replace(confidence=Confidence.SUGGESTED)

    def _split_off(self, child: Node, outer: FieldMatch, age: int) -> list[FieldLocation] | None:
        """Return the separate locations that `child` makes, or None if it belongs to `outer`."""
        inner, box = self._match(child), self.document.checkbox(child.block)
        if inner and inner.field != outer.field and _starts_other_field(child, inner, outer):
            return list(self._named_locations(child, inner, age))
        if child.kind == "heading" and not outer.exact and outer.field != "decisions":
            return list(self._named_locations(child, outer, age))
        # A ticked box is not open, and an empty one is not done, wherever it is listed.
        if box in ("x", "X") and outer.field in ("pending", "next"):
            return [self._implied_location("done", "moved", child, age)]
        if box == " " and outer.field == "done":
            return [self._implied_location("pending", "moved", child, age)]
        return None

    def _is_unfilled_prompt(self, node: Node) -> bool:
        """Return whether `node` is a bullet of a form that was left blank, such as "- Goal:"."""
        is_bare = node.kind == "bullet" and node.label and node.line == node.end
        line = self.document.lines[node.line - 1]
        return bool(is_bare) and line.rstrip("*").endswith((":", "："))

    def _inline_value(self, node: Node, match: FieldMatch) -> list[Item]:
        """Return what follows a label, or the colon in a heading such as "Next: add paging"."""
        if node.kind != "heading":
            return label_value(self.document, node)
        text = node.name.replace("：", ": ").partition(": ")[2].strip("*_ ")
        is_value = text and match.exact and not parse_timestamp(text)
        return [Item(cell_text(text), node.line, node.block.end)] if is_value else []

    def _unlabelled_bullets(self, entry: Node, age: int) -> Iterator[FieldLocation]:
        """Yield the unlabelled bullets of a dated entry, which count as `done`."""
        for node in [entry] if entry.kind == "bullet" else entry.children:
            is_labelled = self._match(node) or decision_label_key(node.name) in (
                "date",
                "status",
                "meta",
            )
            if is_labelled or any(self._inline_mentions(node, age)):
                continue
            if node.kind == "bullet" and not self.document.checkbox(node.block):
                yield self._implied_location("done", "loose", node, age)

    def _implied_location(self, field: str, kind: str, node: Node, age: int) -> FieldLocation:
        items = tuple(self.document.items(node.block))
        location = FieldLocation(field, "", kind, Confidence.IMPLIED, node.line, node.end, items)
        return location._replace(node=node, children=(node,), age=age)


def _starts_other_field(child: Node, inner: FieldMatch, outer: FieldMatch) -> bool:
    """Return whether a node inside one field names another field clearly enough to start it."""
    if outer.field == "decisions":
        has_reason = any(decision_label_key(node.name) == "why" for node in child.children)
        return inner.exact and child.kind == "heading" and not has_reason
    if outer.exact:
        return inner.exact and child.is_prominent
    return inner.exact or child.kind == "heading"


def _entry_ages(
    document: Document, nodes: Sequence[Node], matcher: FieldMatcher
) -> dict[Node, int]:
    """Map each sibling that belongs to an entry of a session log to the number of newer entries."""
    others = [node for node in nodes if node.kind in ("heading", "banner")]
    others = [
        node for node in others if not (node.name in FIELD_BY_HEADING or is_template(node.name))
    ]
    titles = {node: title for node in others if (title := _entry_title(document, node, matcher))}
    titles = titles or {node: title for node in nodes if (title := _dated_bullet(document, node))}
    entries = _group_entries(nodes, titles)
    joined = [" ".join(titles.get(node, "")[:150] for node in entry[:2]) for entry in entries]
    order = newest_first(joined) if len(entries) > 1 else []
    archives = [
        node for node in others if normalize_heading(node.name.partition("(")[0]) in phrases("past")
    ]
    ages = {node: age for age, position in enumerate(order) for node in entries[position]}
    return ages | dict.fromkeys(archives, _ARCHIVED_AGE)


def _is_entry_title(node: Node) -> bool:
    """Return whether a node that belongs to a log entry is the one that opens it."""
    return (
        node.kind == "bullet"
        or bool(parse_timestamp(node.name))
        or session_number(node.name) is not None
    )


def _group_entries(nodes: Sequence[Node], titles: dict[Node, str]) -> list[list[Node]]:
    """Group nodes by log entry. A title with nothing under it takes the siblings that follow it."""
    entries: list[list[Node]] = []
    for node in nodes:
        is_flat = entries and entries[-1][0].kind == "heading" and not entries[-1][0].children
        is_its_date = is_flat and len(entries[-1]) == 1 and not parse_timestamp(entries[-1][0].name)
        if is_flat and (node not in titles or (is_its_date and parse_timestamp(node.name))):
            entries[-1].append(node)
        elif node in titles:
            entries.append([node])
    return entries


def _entry_title(document: Document, node: Node, matcher: FieldMatcher) -> str:
    """Return the text that has a log entry's date or number, or "" if `node` opens no entry."""
    clauses = [] if parse_timestamp(node.name) else re.split(r"(?:—|–|\(|\|| -) ?", node.name[:160])
    numbered = [clause for index, clause in enumerate(clauses) if _is_session(clause, index == 0)]
    if clauses and not numbered:
        return ""
    match = matcher.match(node.name)  # as in "Next steps (2026-03-01)"
    if match and match.exact and match.field != "done":
        return ""
    if not numbered:
        return node.name
    dates = (child for child in node.children[:3] if decision_label_key(child.name) == "date")
    return " ".join([numbered[0][:100], *(document.lines[child.line - 1] for child in dates)])


def _is_session(clause: str, is_first: bool) -> bool:
    """Return whether a clause of a title numbers a session.

    After the first clause, as in "Summary (session 4)", only the word "session" counts.
    """
    number = session_number(clause)
    if is_first:
        return number is not None
    return bool(number) and normalize_heading(clause).startswith("ses")


def _dated_bullet(document: Document, node: Node) -> str:
    if node.kind != "bullet" or document.checkbox(node.block):
        return ""
    start = document.columns(node.block)[0]
    text = document.lines[node.line - 1][start : start + 60]
    return text if starts_log_entry(text) else ""


def _table_locations(
    document: Document, table: Block, matcher: FieldMatcher
) -> list[FieldLocation]:
    """Return the locations in a table that is under no field's heading.

    A table may have a field in each column, a field in each row, or tasks with a status.
    """
    header, *rows = table.children
    columns = {
        column: field
        for column, cell in enumerate(header.cells)
        if (field := _cell_field(cell, matcher)) and not _is_count_column(rows, column)
    }
    if len(set(columns.values())) > 1 and {"done", "next"} & set(columns.values()):
        return list(_column_locations(header, rows, columns))
    keyed = [(row, field) for row in rows if (field := _cell_field(row.cells[0], matcher))]
    min_fields = 3 if len(header.cells) > 2 else 1
    if len(header.cells) > 1 and len({field for _, field in keyed}) >= min_fields:
        return [_cell_location(field, row.cells[0], row, 1) for row, field in keyed]
    return list(_status_locations(document, header, rows, matcher))


def _cell_field(cell: str, matcher: FieldMatcher) -> str | None:
    match = matcher.match(cell.strip("*_:： "))
    return match.field if match and match.exact else None


def _is_count_column(rows: list[Block], column: int) -> bool:
    """Return whether a column such as "Done" holds only numbers."""
    text = "".join(row.cells[column] for row in rows)
    return len(rows) > 1 and any(map(str.isdigit, text)) and not any(map(str.isalpha, text))


def _column_locations(
    header: Block, rows: list[Block], columns: dict[int, str]
) -> Iterator[FieldLocation]:
    titles = [row.cells[0] for row in rows]
    ages = dict.fromkeys(range(len(rows)), 0)
    if any(map(parse_timestamp, titles)):
        ages = {position: age for age, position in enumerate(newest_first(titles))}
    for position, row in enumerate(rows):
        for column, field in columns.items():
            location = _cell_location(field, header.cells[column], row, column)
            yield location._replace(age=ages[position])


def _cell_location(field: str, title: str, row: Block, column: int) -> FieldLocation:
    items = tuple(
        Item(cell_text(line), row.line, row.end) for line in cell_lines(row.cells[column])
    )
    return FieldLocation(
        field, cell_text(title), "cell", Confidence.NAMED, row.line, row.end, items, column=column
    )


def _status_locations(
    document: Document, header: Block, rows: list[Block], matcher: FieldMatcher
) -> Iterator[FieldLocation]:
    columns = [
        column
        for column, cell in enumerate(header.cells)
        if normalize_heading(cell) in phrases("entry.status")
    ]
    if not columns:
        return
    for row in rows:
        status = row.cells[columns[0]]
        field = _cell_field(status, matcher) or _FIELD_BY_SYMBOL.get(status[:1])
        if field in ("done", "pending", "next"):
            items = tuple(document.items(row))
            yield FieldLocation(
                field, cell_text(status), "row", Confidence.IMPLIED, row.line, row.end, items
            )
