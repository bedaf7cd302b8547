"""Write a set of changes into a handoff at once, touching no line but the items that they name.

The result is read back. A text that did not survive is written again with more escaping.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import quote

from warmstart.config import FIELDS
from warmstart.errors import WarmstartError
from warmstart.format.decision_entry import entry_lines
from warmstart.format.document import (
    END_MARKER,
    HANDOFF_BLOCK,
    Block,
    Document,
    LineEdit,
    apply_edits,
    insert_after,
    insert_block,
    marked_ranges,
    parse_document,
)
from warmstart.format.headings import FieldNames, heading_for
from warmstart.format.inline import ESCAPINGS, ITEM_TAGS, escape_line
from warmstart.format.parsed import Decision, Handoff, Item
from warmstart.format.read_handoff import (
    PROSE_FIELDS,
    FieldBlocks,
    find_fields,
    handoff_blocks,
    own_list,
    read_handoff,
    read_metadata,
)
from warmstart.format.vocabulary import is_nothing

_MAX_OPENING_LINES = 20  # of a file of notes, that stay above warmstart's block


class FieldChange(NamedTuple):
    """Hold the items to take out of a field, as they were read, and those to add to it."""

    removed: Sequence[Item] = ()
    added: Sequence[Item] = ()


def new_handoff(title: str, field_names: FieldNames, fields: Collection[str]) -> str:
    """Return a title and an empty section for each of `fields`."""
    headings = (heading_for(field, field_names) for field in FIELDS if field in fields)
    return f"# {escape_line(title.strip())}\n" + "".join(f"\n## {each}\n" for each in headings)


def with_handoff_block(text: str) -> str:
    """Return a file of notes with an empty block for warmstart's fields, if it has none yet."""
    document = parse_document(text)
    if marked_ranges(document, HANDOFF_BLOCK):
        return text
    position = _title_end(document)
    later = (block.line - 1 for block in document.blocks if block.level and block.line > position)
    if (opening_end := next(later, None)) is not None and opening_end <= _MAX_OPENING_LINES:
        position = opening_end
    lines = [f"<!-- warmstart: {HANDOFF_BLOCK} -->", "", END_MARKER]
    return apply_edits(text, [insert_block(document, position, lines)])


def write_changes(
    text: str,
    changes: Mapping[str, FieldChange],
    decisions: Sequence[Decision],
    field_names: FieldNames,
) -> str:
    """Return the handoff with these changes and new decisions. Missing headings are added."""
    wanted = {field for field, change in changes.items() if change.added}
    document = parse_document(text)
    old = read_handoff(document, field_names)
    levels = {item: 0 for change in changes.values() for item in change.added}
    while max(levels.values(), default=0) < len(ESCAPINGS):
        writer = _Writer(document, field_names, levels)
        edits = writer.edits(changes, decisions, wanted | ({"decisions"} if decisions else set()))
        attempt = apply_edits(text, _single_spaced(document, edits))
        if (misread := _misread_items(old, attempt, changes, decisions, field_names)) is None:
            return attempt
        if not misread:
            break
        levels |= {item: levels[item] + 1 for item in misread}
    raise WarmstartError(
        "cannot write the handoff: the file would not be read back as it was written",
        "close any code fence, comment or tag that the file leaves open",
    )


def set_metadata(text: str, metadata: Mapping[str, str]) -> str:
    """Replace, add or remove the metadata comment. A new one goes under the title."""
    document = parse_document(text)
    old, current = read_metadata(document)
    if current == metadata:
        return text
    new = f"<!-- warmstart: {_pairs(metadata.items())} -->" if metadata else ""
    if not old:
        in_block = (block[0] for block in marked_ranges(document, HANDOFF_BLOCK))
        return apply_edits(
            text, [insert_block(document, next(in_block, _title_end(document)), [new])]
        )
    source = "\n".join(document.source[old.line - 1 : old.end])
    lines = re.sub(r"(?s)<!--\s*warmstart:\s+[^\s=]*=.*?-->", new, source, count=1)
    edit = LineEdit(old.line, old.end, lines.split("\n") if lines else [])
    return apply_edits(text, _single_spaced(document, [edit]))


class _Writer:
    """Turn changes into edits of one document, escaping each new item at its level."""

    def __init__(
        self, document: Document, field_names: FieldNames, levels: Mapping[Item, int]
    ) -> None:
        self._document, self._names, self._levels = document, field_names, levels
        self._sections = find_fields(document, handoff_blocks(document, False), field_names)

    def edits(
        self, changes: Mapping[str, FieldChange], decisions: Sequence[Decision], wanted: set[str]
    ) -> Iterator[LineEdit]:
        """Yield the edits. Those at one place are in the order of the fields."""
        for field in FIELDS:
            change = changes.get(field, FieldChange())
            entries = decisions if field == "decisions" else ()
            yield from _removals(self._document, change.removed)
            section = next((each for each in self._sections if each.field == field), None)
            if section and change.added:
                yield self._addition(section, change)
            if section and entries:
                yield self._insert(section.end, _entry_lines(entries, section.heading.level + 1))
            if not section and field in wanted:
                yield self._new_section(field, change.added, entries)

    def _addition(self, section: FieldBlocks, change: FieldChange) -> LineEdit:
        """Return the edit that adds items to the list directly under a heading."""
        own = own_list(self._document, section)
        kept = [block for block in own if block.line not in {item.line for item in change.removed}]
        lines = self._item_lines(section.field, change.added, kept)
        if own:
            starts_block = kept and (kept[-1].kind != "item" or lines[0][:1] not in _MARKER_STARTS)
            return self._insert(own[-1].end, ["", *lines] if starts_block else lines)
        comments = list(takewhile(lambda block: block.kind == "comment", section.blocks))
        return self._insert([section.heading, *comments][-1].end, ["", *lines])

    def _new_section(
        self, field: str, items: Sequence[Item], entries: Sequence[Decision]
    ) -> LineEdit:
        """Return the edit that adds a field after the one that usually comes before it."""
        sections, document = self._sections, self._document
        outermost = [block.level for block in handoff_blocks(document, False) if block.level][1:]
        level = sections[0].heading.level if sections else min([2, *outermost])
        lines = ["", f"{'#' * level} {heading_for(field, self._names)}"]
        lines += ["", *self._item_lines(field, items, [])] if items else []
        lines += _entry_lines(entries, level + 1)
        if earlier := [each for each in sections if FIELDS.index(each.field) < FIELDS.index(field)]:
            return self._insert(earlier[-1].end, lines)
        marked = marked_ranges(document, HANDOFF_BLOCK)
        limit = sections[0].heading.line if sections else marked[0][-1] if marked else None
        above = [block.end for block in document.blocks if not limit or block.line < limit]
        return self._insert(above[-1], lines) if above else self._insert(0, lines[1:])

    def _insert(self, position: int, lines: Sequence[str]) -> LineEdit:
        """Return an insertion, with a blank line after it if the next line would run on."""
        below = "".join(self._document.source[position : position + 1]).strip()
        return insert_after(position, [*lines, ""] if below else lines)

    def _item_lines(self, field: str, items: Sequence[Item], kept: Sequence[Block]) -> list[str]:
        """Format items as paragraphs, or as a list that continues the `kept` blocks."""
        escapings = [(item, ESCAPINGS[self._levels[item]]) for item in items]
        last = kept[-1] if kept and kept[-1].kind == "item" else None
        is_prose = field in PROSE_FIELDS and not any(re.search(r"\n\s", i.text) for i in items)
        if not last and (is_prose or (len(items) == 1 and is_nothing(items[0].text))):
            return "\n\n".join(how.prose(item.text) for item, how in escapings).split("\n")
        # "1." for every item is the one numbering that formatters leave alone.
        marker = "1." if field == "next" else "-"
        markers = [marker] * len(items)
        if last:  # another marker would start another list
            markers = _next_markers(self._document.lines[last.line - 1], len(items))
        return [
            line
            for marker, (item, how) in zip(markers, escapings, strict=True)
            for line in _list_item(marker, how.item(item.text), item.tags)
        ]


_MARKER_STARTS = " \t-+*0123456789"


def _next_markers(last_line: str, count: int) -> list[str]:
    found = re.match(r"([ \t]*)(\d*)([-+*.)])", last_line)
    assert found
    indent, number, mark = found.groups()
    if number in ("", "1"):
        return [indent + number + mark] * count
    return [f"{indent}{int(number) + offset}{mark}" for offset in range(1, count + 1)]


def _list_item(marker: str, text: str, tags: Sequence[tuple[str, str]]) -> list[str]:
    first, *rest = text.split("\n")
    if tags and first.startswith("```"):  # after a fence, a comment would name its language
        first, rest = f"<!-- {_pairs(tags)} -->", [first, *rest]
    elif tags:
        first += f" <!-- {_pairs(tags)} -->"
    indent = " " * (len(marker.expandtabs(4)) + 1)
    return [f"{marker} {first}", *(line and indent + line for line in rest)]


def _entry_lines(decisions: Sequence[Decision], level: int) -> list[str]:
    return [line for decision in decisions for line in ("", *entry_lines(decision, level))]


def _removals(document: Document, items: Sequence[Item]) -> list[LineEdit]:
    """Return the edits that delete `items` and the blank lines between them.

    The author's comments in them stay.
    """
    edits: list[LineEdit] = []
    for item in sorted(items, key=lambda item: item.line):
        follows = edits and not any(document.source[edits[-1].end : item.line - 1])
        comments = (comment.text for comment in document.comments_between(item.line, item.end))
        kept = [t for t in comments if "warmstart: ignore" not in t and not re.match(ITEM_TAGS, t)]
        start = edits[-1].end + 1 if follows else item.line
        edits.append(LineEdit(start, item.end, "\n".join(kept).split("\n") if kept else []))
    return edits


def _single_spaced(document: Document, edits: Iterable[LineEdit]) -> Iterator[LineEdit]:
    """Join the edits that touch, and leave no two blank lines where they meet other lines."""
    joined: list[LineEdit] = []
    for edit in sorted(edits, key=lambda edit: (edit.line, edit.end)):
        if joined and joined[-1].end + 1 == edit.line:
            last = joined.pop()
            lines = edit.lines[1:] if _is_gap(last.lines[-1:], edit.lines[:1]) else edit.lines
            edit = LineEdit(last.line, edit.end, [*last.lines, *lines])
        joined.append(edit)
    for line, end, lines in joined:
        above, below = document.source[: line - 1][-1:], document.source[end : end + 1]
        lines = lines[1:] if _is_gap(above, lines[:1]) else lines
        yield LineEdit(line, end + _is_gap(lines[-1:] or above, below), lines)


def _is_gap(above: Sequence[str], below: Sequence[str]) -> bool:
    """Return whether there are two lines, and both are empty."""
    return [*above, *below] == ["", ""]


def _misread_items(
    old: Handoff,
    attempt: str,
    changes: Mapping[str, FieldChange],
    decisions: Sequence[Decision],
    field_names: FieldNames,
) -> set[Item] | None:
    """Return None if all reads back. Otherwise return the new items that may be the cause."""
    added = {item for change in changes.values() for item in change.added}
    with suppress(WarmstartError):  # sub-bullets that are nested too deep
        new = read_handoff(parse_document(attempt), field_names)
        found = {
            (item.text, item.tags) for f in changes for item in new.items(f) if not item.ticked
        }
        if missing := {item for item in added if (item.text, item.tags) not in found}:
            return missing
        ids = {decision.id for decision in new.decisions}
        is_whole = all(_keeps_its_items(old, new, field, changes) for field in FIELDS)
        if is_whole and ids >= {decision.id for decision in (*old.decisions, *decisions)}:
            return None
    return added


def _keeps_its_items(
    old: Handoff, new: Handoff, field: str, changes: Mapping[str, FieldChange]
) -> bool:
    """Return whether a field has what it should. New steps hide those of its subsections."""
    change = changes.get(field, FieldChange())
    removed = {item.line for item in change.removed}
    kept = [item for item in old.items(field) if item.line not in removed]
    if field == "next" and change.added:
        kept = [item for item in kept if item.is_listed]
    expected = Counter(item.text for item in (*kept, *change.added))
    return not expected - Counter(new.texts(field))


def _title_end(document: Document) -> int:
    """Return the last line of the front matter and the title, or 0 if there is neither."""
    line = 0
    for block in document.blocks:
        if block.kind != "front":
            return block.end if block.level == 1 else line
        line = block.end
    return line


def _pairs(pairs: Collection[tuple[str, str]]) -> str:
    return " ".join(f"{_url_quote(key)}={_url_quote(value)}" for key, value in pairs)


def _url_quote(text: str) -> str:
    """Percent-encode `text`, including any `--`, which could end the comment."""
    return re.sub(r"(?<=-)-", "%2D", quote(text, safe="/:,@+*", errors="surrogateescape"))
