"""Find every location at which a handoff or progress file holds a field, current or not."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import takewhile
from typing import NamedTuple

from warmstart.digest import hexdigest
from warmstart.markdown.document import Block, Document, cell_lines, cell_text
from warmstart.markdown.headings import (
    FIELD_BY_HEADING,
    FieldMatch,
    FieldMatcher,
    FieldNames,
    newest_first,
    parse_timestamp,
)
from warmstart.markdown.inline import find_label, find_leading_name
from warmstart.markdown.model import Item
from warmstart.markdown.outline import (
    Node,
    build_outline,
    content_blocks,
    front_matter,
    label_value,
    own_list,
)
from warmstart.markdown.present import (
    Scope,
    added_entries,
    entry_scopes,
    extend_scopes,
    is_finished,
)
from warmstart.markdown.read_decisions import decision_label_key, node_key
from warmstart.markdown.vocabulary import has_hint, is_template, normalize_heading

_DONE_SYMBOL = r"(?:^\W{0,3}|\| )[✅✔✓☑]|[✅✔✓☑]\W{0,3}$"
_OPEN_SYMBOL = r"(?:^\W{0,3}|\| )[🚧⏳⬜]|[🚧⏳⬜]\W{0,3}$"


class Confidence(IntEnum):
    """Rank how certain it is that a location holds its field."""

    IMPLIED = 0  # a ticked box, or a bullet under a date
    SUGGESTED = 1  # a heading with a word that hints at the field
    NAMED = 2  # one of the names of the field
    CANONICAL = 3  # our own heading, in a file or an entry laid out as we write it


class FieldLocation(NamedTuple):
    """Describe where a file holds a field. `node` is the heading or label that opens it."""

    field: str
    title: str
    confidence: Confidence
    line: int
    end: int
    items: tuple[Item, ...]
    scope: Scope = Scope()
    node: Node | None = None
    children: tuple[Node, ...] = ()  # the children that belong to the field


class Layout:
    """Walk the outline of a file, and hold its `locations` and the `present` entry or phase.

    In a file laid out as warmstart writes it, nothing under a canonical heading is searched.
    """

    def __init__(self, document: Document, field_names: FieldNames) -> None:
        self.document, self.matcher = document, FieldMatcher(field_names)
        self.added = added_entries(document)
        ours = {line for entry in self.added for line in range(entry.line, entry.end + 1)}
        self.blocks = [block for block in document.blocks if block.line not in ours]
        headings = {block.text for block in self.blocks if block.level == 2}
        self.is_canonical = len(headings & FIELD_BY_HEADING.keys()) > 2
        self.log: dict[Node, Scope] = {}  # the entries or phases that include the present
        self.present: Node | None = None
        self.hinted: set[str] = set()  # the fields at which any name with content under it hints
        self.locations = [*self._find_in_file(), *self._find_in_added()]
        title = self.log[self.present].title if self.present else ""
        # This changes when someone starts an entry or a phase, which outdates the added entries.
        self.present_key = hexdigest(normalize_heading(title).encode())[:6]
        self.live_entries = [entry for entry in self.added if entry.follows == self.present_key]

    def _find_in_added(self) -> Iterator[FieldLocation]:
        for entry in self.added:
            scope = Scope(entry.heading.name, "added", entry.line)
            for node in entry.heading.children:
                if node.kind == "heading" and (match := self._match(node)):
                    yield from self._named_locations(node, match, scope)

    def _find_in_file(self) -> Iterator[FieldLocation]:
        for key in front_matter(self.document):
            if field := self._named_field(key.name):
                yield FieldLocation(field, key.name, Confidence.NAMED, key.line, key.end, key.items)
        nodes = build_outline(self.document, self.blocks)
        sections = [node for node in nodes if node.kind == "heading"]
        if len(sections) == 1 and self._is_title(sections[0]):
            index = nodes.index(sections[0])
            nodes[index : index + 1] = sections[0].children
        yield from self._find_among(nodes, Scope())

    def _is_title(self, node: Node) -> bool:
        """Return whether a heading that spans the whole file names the file, and not a field."""
        body = [child for child in node.children if child.block.kind != "comment"]
        if node.rank > 1 or not body:
            return False
        return self.is_canonical or body[0].is_section or not self.matcher.exact_field(node.name)

    def _find_among(self, nodes: list[Node], outer: Scope) -> Iterator[FieldLocation]:
        """Yield the locations in sibling nodes that are not already inside a field."""
        is_live = outer.stage in ("standing", "present")
        openers = entry_scopes(self.document, nodes, self.matcher) if is_live else {}
        if not self.present:
            self.log = openers
            self.present = next((n for n in openers if openers[n].stage == "present"), None)
        is_flat = any(not node.children for node in openers)
        scopes = extend_scopes(nodes, openers) if is_flat or not self.is_canonical else openers
        for node in nodes:
            is_custom_heading = node.block.level > 1 and node.name not in FIELD_BY_HEADING
            if not (is_custom_heading and is_template(node.name)):
                yield from self._find_in(node, scopes.get(node, outer))

    def _find_in(self, node: Node, scope: Scope) -> Iterator[FieldLocation]:
        """Yield the locations in one node and in everything under it."""
        match, is_opener = self._match(node), scope.line == node.line
        self._note_hint(node, scope)
        # The title of an entry or a phase says what it is about, not what is listed under it.
        if match and is_opener and not match.exact and match.field != "done":
            match = None
        if mentions := list(self._inline_mentions(node, scope)):
            yield from mentions
        elif match:
            yield from self._named_locations(node, match, scope)
        elif node.block.kind == "table":
            yield from self._table_locations(node.block, scope)
        elif box := self.document.checkbox(node.block):
            items = self.document.items(node.block)
            if box in "xX":
                yield from _loose_locations("done", items, scope)
            else:
                confidence = Confidence.NAMED if scope.stage == "present" else Confidence.IMPLIED
                yield from _loose_locations("pending", items, scope, confidence)
        else:
            is_topic = node.kind == "heading" and scope.stage == "standing"
            yield from self._find_among(node.children, Scope(node.name) if is_topic else scope)
            if scope.is_aside:
                return
            if is_opener and scope.is_entry:
                yield from self._unlabelled_bullets(node, scope)
            elif node is self.present:
                title = Item(cell_text(node.name), node.line, node.line)
                yield from _loose_locations("objective", [title], scope)
                yield from self._work_in_progress(node, scope)

    def _note_hint(self, node: Node, scope: Scope) -> None:
        if not self.is_canonical and (node.children or label_value(self.document, node)):
            hint = self.matcher.match(node.name)
            if hint or scope.stage == "finished":
                self.hinted.add(hint.field if hint else "done")

    def _match(self, node: Node) -> FieldMatch | None:
        if not node.name or self.document.checkbox(node.block):
            return None
        match = self.matcher.match(node.name)
        return match if match and (match.exact or node.is_prominent) else None

    def _named_field(self, name: str) -> str | None:
        return self.matcher.exact_field(name.strip("*_:： "))

    def _inline_mentions(self, node: Node, scope: Scope) -> Iterator[FieldLocation]:
        """Yield the sentences that open with a field's name, and the labelled lines of a quote."""
        mentions = []
        if node.block.kind == "quote":
            for block in (child for child in node.block.children if child.kind == "paragraph"):
                label = find_label(block.text)
                if label and (text := cell_text(block.text[label.value_start :])):
                    mentions.append((label.name, [Item(text, block.line, block.end)]))
        is_lone_paragraph = node.block.kind == "paragraph" and not node.children
        is_sentence = node.kind == "bullet" or is_lone_paragraph
        if is_sentence and (name := find_leading_name(node.head.text)):
            mentions.append((name, self.document.items(node.block)))
        for name, items in mentions:
            if field := self._named_field(name):
                yield from _loose_locations(field, items, scope, Confidence.SUGGESTED)

    def _named_locations(
        self, node: Node, match: FieldMatch, scope: Scope
    ) -> Iterator[FieldLocation]:
        """Yield the location that `node` opens, and those of other fields inside it."""
        field, own = match.field, []
        confidence = Confidence.NAMED if match.exact else Confidence.SUGGESTED
        is_standard = node.rank == 2 and FIELD_BY_HEADING.get(node.name) == field
        if scope.stage == "added" or (self.is_canonical and is_standard):
            confidence, own = Confidence.CANONICAL, node.children
        else:
            for child in node.children:
                if inner := self._inner_field(child, match):
                    yield from self._named_locations(child, inner, scope)
                elif not self._is_unfilled_prompt(child):
                    own.append(child)
        blocks = _item_blocks(self.document, field, own, confidence)
        items = self._inline_value(node, match)
        for block in blocks:
            is_step = field == "next" and confidence != Confidence.CANONICAL
            source = _subheading(own, block) if is_step else ""
            items += [item._replace(source=source) for item in self.document.items(block)]
        if confidence != Confidence.CANONICAL and field in ("done", "pending", "next"):
            # A ticked item is not open, and an unticked one is not done, wherever it is listed.
            other = "pending" if field == "done" else "done"
            moved = [item for item in items if self._marked_field(item) == other]
            yield from _loose_locations(other, moved, scope, confidence)
            items = [item for item in items if self._marked_field(item) != other]
        if items or match.exact:
            title, end = cell_text(node.name), max(node.block.end, own[-1].end if own else 0)
            yield FieldLocation(
                field, title, confidence, node.line, end, tuple(items), scope, node, tuple(own)
            )

    def _inner_field(self, child: Node, outer: FieldMatch) -> FieldMatch | None:
        """Return the field that `child` starts, or None if it is only content of `outer`."""
        inner, is_heading = self._match(child), child.kind == "heading"
        if inner and inner.field != outer.field and _starts_other_field(child, inner, outer):
            return inner
        if is_heading and outer.field in ("pending", "next") and is_finished(child.name):
            return FieldMatch("done", exact=False)
        return outer if is_heading and not outer.exact and outer.field != "decisions" else None

    def _marked_field(self, item: Item) -> str | None:
        """Return "done" or "pending" if an item's box, symbol or last cell says which."""
        first = item.text.partition("\n")[0]
        _, bar, cell = first.rpartition(" | ")
        has_done_cell = bar and self._named_field(cell) == "done"
        if item.ticked or has_done_cell or re.search(_DONE_SYMBOL, first):
            return "done"
        has_empty_box = re.match(r"\s*\S+\s+\[ \]", self.document.lines[item.line - 1])
        return "pending" if has_empty_box or re.search(_OPEN_SYMBOL, first) else None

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

    def _work_in_progress(self, phase: Node, scope: Scope) -> Iterator[FieldLocation]:
        """Yield the unmarked bullets of a phase whose title says that it is open, as a guess."""
        if (match := self._match(phase)) and match.field == "pending":
            for bullet in self._unlabelled_bullets(phase, scope):
                if self._marked_field(bullet.items[0]) != "done":
                    title, confidence = cell_text(phase.name), Confidence.SUGGESTED
                    yield bullet._replace(field="pending", title=title, confidence=confidence)

    def _unlabelled_bullets(self, entry: Node, scope: Scope) -> Iterator[FieldLocation]:
        """Yield the unlabelled bullets of a dated entry, which count as `done`."""
        for node in [entry] if entry.kind == "bullet" else entry.children:
            is_metadata = node_key(node) in ("date", "status", "meta")
            hint = self.matcher.match(node.name)
            is_field = hint and (hint.exact or hint.field in ("next", "pending"))
            if is_metadata or is_field or any(self._inline_mentions(node, scope)):
                continue
            if node.kind == "bullet" and not self.document.checkbox(node.block):
                yield from _loose_locations("done", self.document.items(node.block), scope)

    def _table_locations(self, table: Block, scope: Scope) -> Iterator[FieldLocation]:
        """Yield the locations in a table: a field in each column or row, or tasks with a status."""
        header, *rows = table.children
        columns = {
            column: field
            for column, cell in enumerate(header.cells)
            if (field := self._named_field(cell)) and not _is_count_column(rows, column)
        }
        keyed = {row: field for row in rows if (field := self._named_field(row.cells[0]))}
        keys = list(map(decision_label_key, header.cells))
        if len(set(columns.values())) > 1 and {"done", "next"} & set(columns.values()):
            titles = [row.cells[0] for row in rows]
            newest = rows[newest_first(titles)[0]] if any(map(parse_timestamp, titles)) else None
            for row in rows:
                own = scope if newest in (None, row) else Scope(row.cells[0], "older")
                for column, field in columns.items():
                    yield _cell_location(field, header.cells[column], row, column, own)
        elif keys[1:] and len(set(keyed.values())) > (2 if keys[2:] else 0):
            for row, field in keyed.items():
                yield _cell_location(field, row.cells[0], row, 1, scope)
        elif "status" in keys:
            for row in rows:
                status = Item(row.cells[keys.index("status")], row.line)
                stated = self._named_field(status.text) or self._marked_field(status)
                if stated in ("done", "pending", "next"):
                    yield from _loose_locations(stated, self.document.items(row), scope)


def _item_blocks(
    document: Document, field: str, nodes: list[Node], confidence: Confidence
) -> list[Block]:
    """Return the blocks that are items of a field, and not its subsections, lead-ins or notes."""
    blocks = content_blocks(document, nodes)
    if field == "objective":
        opening = takewhile(lambda block: block.kind not in ("heading", "rule"), blocks)
        return list(opening) or blocks
    if field != "next":
        return blocks
    own, headings = own_list(document, blocks), [block for block in blocks if block.level]
    listed = [block for block in blocks if block.kind in ("item", "table")]
    numbered = [block for block in listed if block.text[:1].isdigit()]
    if own and (confidence == Confidence.CANONICAL or blocks[0].kind == "item"):
        return own
    if own and own[0] in listed and not (headings or numbered):  # a list after its lead-in
        return own
    if headings and all(re.match(r"\W*\d+[.)] ", block.text) for block in headings):
        return headings
    return numbered or listed or blocks


def _subheading(nodes: list[Node], block: Block) -> str:
    """Return the title of the heading among `nodes` that has `block` under it, if any."""
    above = (n for n in nodes if n.kind == "heading" and n.line < block.line <= n.end)
    return next((cell_text(node.name) for node in above), "")


def _loose_locations(
    field: str, items: Sequence[Item], scope: Scope, confidence: Confidence = Confidence.IMPLIED
) -> Iterator[FieldLocation]:
    """Yield a location for each item that is under no heading or label of its field."""
    for item in items:
        yield FieldLocation(field, "", confidence, item.line, item.end, (item,), scope)


def _starts_other_field(child: Node, inner: FieldMatch, outer: FieldMatch) -> bool:
    """Return whether a node inside one field names another field clearly enough to start it."""
    if outer.field == "decisions":
        has_reason = any(node_key(node) == "why" for node in child.children)
        return inner.exact and child.kind == "heading" and not has_reason
    is_open = inner.field == "next" or has_hint("pending!", normalize_heading(child.name))
    if outer.field == "done" and child.kind == "heading" and is_open:  # "Not yet tested"
        return not is_finished(child.name)
    if outer.exact:
        return inner.exact and child.is_prominent
    return inner.exact or child.kind == "heading"


def _is_count_column(rows: list[Block], column: int) -> bool:
    """Return whether a column such as "Done" holds only numbers."""
    text = "".join(row.cells[column] for row in rows)
    return len(rows) > 1 and any(map(str.isdigit, text)) and not any(map(str.isalpha, text))


def _cell_location(field: str, title: str, row: Block, column: int, scope: Scope) -> FieldLocation:
    texts = map(cell_text, cell_lines(row.cells[column]))
    items = tuple(Item(text, row.line, row.end) for text in texts)
    return FieldLocation(field, cell_text(title), Confidence.NAMED, row.line, row.end, items, scope)
