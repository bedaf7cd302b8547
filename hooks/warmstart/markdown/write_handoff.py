"""Edit the fields of a handoff in the style that the file already has.

Every edit is read back before it is accepted. If a text does not read back as it was given, the
edit is tried again with more escaping, and then at another location.
"""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import filterfalse, pairwise
from typing import NamedTuple

from warmstart.config import FIELDS, Config
from warmstart.errors import WarmstartError
from warmstart.markdown.document import (
    Document,
    Edit,
    apply_edits,
    cell_lines,
    cell_text,
    insert_after,
    metadata_edits,
    parse_document,
)
from warmstart.markdown.headings import HEADINGS, NO_FIELD_NAMES, FieldNames
from warmstart.markdown.inline import ESCAPINGS, Escaping, escape_cell, escape_line
from warmstart.markdown.model import Decision, Item
from warmstart.markdown.outline import Node
from warmstart.markdown.read_handoff import (
    ACCUMULATED_FIELDS,
    Confidence,
    FieldLocation,
    decisions_at,
    find_fields,
    read_handoff,
)
from warmstart.markdown.vocabulary import is_filler, is_nothing, language_of, preferred_wording

_DEFAULT_FIELDS = Config().required_fields
_FIELD_ORDER: dict[str, int] = {field: position for position, field in enumerate(FIELDS)}
_PROSE_FIELDS = ("objective", "files", "verification")
_ITEM_PREFIX = re.compile(r"([ \t]*)(\d*)([-+*.)])[ \t]*(\[[ xX]\])?")
_NewItems = Sequence[tuple[str, Escaping]]  # each text, and how to escape it


def new_handoff(
    title: str, field_names: FieldNames = NO_FIELD_NAMES, fields: Collection[str] = _DEFAULT_FIELDS
) -> str:
    """Return a title and an empty section for each of `fields`, under its configured name."""
    names = (field_names.get(field) or [HEADINGS[field]] for field in FIELDS if field in fields)
    return f"# {escape_line(title.strip())}\n" + "".join(f"\n## {name}\n" for name, *_ in names)


def set_items(
    text: str, field: str, items: Sequence[str], field_names: FieldNames = NO_FIELD_NAMES
) -> str:
    """Replace the items of `field`, keeping decisions and the older entries of a session log.

    A heading that only suggests the field, such as "How to verify", may hold anything. It is left
    as it is, and the field gets a section of its own.
    """
    minimum = Confidence.SUGGESTED if field in ACCUMULATED_FIELDS else Confidence.NAMED
    removed: list[Item] = []
    decision_lines: set[int] = set()
    for location in _field_locations(text, field, field_names):
        if location.confidence >= minimum and not location.age:
            removed += location.items
            decision_lines |= _line_numbers(
                entry.decision for entry in decisions_at(parse_document(text), location)
            )
    removed = [item for item in removed if item.line not in decision_lines]
    wanted = [new_text.strip() for new_text in items]
    if not decision_lines and read_handoff(text, field_names).texts(field) == wanted:
        return text
    new = [new_text for new_text in items if not (decision_lines and is_filler(new_text))]
    return _change_field(text, field, removed, new, field_names, minimum)


def append_items(
    text: str, field: str, items: Sequence[str], field_names: FieldNames = NO_FIELD_NAMES
) -> str:
    """Add items to `field`, replacing a lone "None" or placeholder."""
    if not any(new_text.strip() for new_text in items):
        return text
    locations = _field_locations(text, field, field_names)
    current = [location for location in locations if not location.age]
    removed: list[Item] = []
    for location in current:
        if all(is_filler(item.text) for item in location.items):
            removed += location.items
    if field in ("pending", "avoid") and not current:
        # Carry the older entry's items over, or they would drop out of the current state.
        older = [item.text for location in locations for item in location.items]
        items = [*filterfalse(is_filler, older), *items]
    return _change_field(text, field, removed, items, field_names, Confidence.IMPLIED)


def remove_items(
    text: str, field: str, items: Sequence[Item], field_names: FieldNames = NO_FIELD_NAMES
) -> str:
    """Remove items that were read from `text`. Write "None" if that empties the field."""
    lines = _line_numbers(items) if field == "decisions" else set()
    locations = _field_locations(text, field, field_names)
    existing = [item for location in locations for item in location.items]
    named = set(items)
    removed = [item for item in existing if item in named or item.line in lines]
    new = ["None"] if existing and len(removed) == len(existing) else []
    return _change_field(text, field, removed, new, field_names, Confidence.SUGGESTED)


def set_metadata(text: str, metadata: Mapping[str, str]) -> str:
    """Replace the metadata comment. A new one goes under the title."""
    return apply_edits(text, metadata_edits(parse_document(text), metadata))


def _field_locations(text: str, field: str, field_names: FieldNames) -> list[FieldLocation]:
    locations = find_fields(parse_document(text), field_names)
    return [location for location in locations if location.field == field]


def _line_numbers(records: Iterable[Item | Decision]) -> set[int]:
    return {line for record in records for line in range(record.line, record.end + 1)}


def _change_field(
    text: str,
    field: str,
    removed: Collection[Item],
    new: Sequence[str],
    field_names: FieldNames,
    minimum: Confidence,
) -> str:
    """Take out the `removed` items, and add `new` at a location of `minimum` confidence or more."""
    new = [new_text.strip() for new_text in new if new_text.strip()]
    if not new:
        return _edit_field(text, field, set(removed), None, [], field_names)
    before, fallback = read_handoff(text, field_names), None
    for attempt in _verified_edits(text, field, set(removed), new, field_names, minimum):
        result = read_handoff(attempt, field_names)
        if all(result.texts(other) == before.texts(other) for other in FIELDS if other != field):
            return attempt
        fallback = fallback or attempt  # a new heading can change how a loose file is understood
    if fallback is None:
        raise unwritable_error(HEADINGS[field])
    return fallback


def _verified_edits(
    text: str,
    field: str,
    removed: set[Item],
    new: list[str],
    field_names: FieldNames,
    minimum: Confidence,
) -> Iterator[str]:
    """Yield the edited files in which every new text reads back, the least escaped first."""
    for extended, location in candidate_locations(text, field, field_names, minimum):
        shifted = _shift_items(removed, location.line, extended, text)
        current = read_handoff(extended, field_names).items(field)
        existing = Counter(item.text for item in current if item not in shifted)
        escape_levels = dict.fromkeys(new, 0)
        while max(escape_levels.values()) < len(ESCAPINGS):
            escaped = [(new_text, ESCAPINGS[escape_levels[new_text]]) for new_text in new]
            attempt = _edit_field(extended, field, shifted, location, escaped, field_names)
            missing = _missing_texts(attempt, field, existing + Counter(new), field_names)
            if missing is None:
                yield attempt
            failed = (missing or set()) & set(new)
            for new_text in failed or set(new):
                escape_levels[new_text] += 1


def _missing_texts(
    attempt: str, field: str, wanted: Counter[str], field_names: FieldNames
) -> set[str] | None:
    """Return the texts that do not read back, or None if the field holds exactly `wanted`."""
    try:
        handoff = read_handoff(attempt, field_names)
    except WarmstartError:  # sub-bullets that are nested too deep
        return set()
    found = Counter(handoff.texts(field))
    return None if found == wanted else set(wanted - found)


def _shift_items(items: set[Item], line: int, extended: str, text: str) -> set[Item]:
    """Renumber the items that moved down when lines were inserted at `line`."""
    offset = len(parse_document(extended).source) - len(parse_document(text).source)
    return {
        item._replace(line=item.line + offset, end=item.end + offset)
        if item.line + offset > line
        else item
        for item in items
    }


def _edit_field(
    text: str,
    field: str,
    removed: set[Item],
    target: FieldLocation | None,
    new: _NewItems,
    field_names: FieldNames,
) -> str:
    document = parse_document(text)
    edits = []
    for location in find_fields(document, field_names):
        is_target = target is not None and _identity(location) == _identity(target)
        if location.field == field and (is_target or not removed.isdisjoint(location.items)):
            edits += location_edits(document, location, removed, new if is_target else [])
    return apply_edits(text, edits)


def _identity(location: FieldLocation) -> tuple[str, str, str, Confidence, int]:
    """Return what identifies a location. Its nodes differ each time that the file is read."""
    return location.field, location.title, location.kind, location.confidence, location.line


def unwritable_error(subject: str) -> WarmstartError:
    """Return the error for a file in which added text cannot be read back."""
    return WarmstartError(
        f"cannot write {subject}: the file would not be read back as it was written",
        "close any code fence, comment or tag that the file leaves open",
    )


def candidate_locations(
    text: str, field: str, field_names: FieldNames, minimum: Confidence
) -> Iterator[tuple[str, FieldLocation]]:
    """Yield each location to write `field` at, best first, with the text that contains it.

    The field's existing location comes first. For the others, an empty field is added to the text.
    """

    def is_writable(location: FieldLocation) -> bool:
        return location.field == field and not location.age and location.confidence >= minimum

    document = parse_document(text)
    locations = find_fields(document, field_names)
    own = [
        location
        for location in filter(is_writable, locations)
        if location.kind not in ("row", "moved")
    ]
    if own:
        if own[0].kind == "loose":  # add after the last loose item
            own.reverse()
        yield text, max(own, key=lambda location: location.confidence)
    title = _field_title(document, field, locations, field_names)
    ends = (_append_heading(document, title, level) for level in (2, 1))
    for edit in (_insert_among_fields(document, locations, field, title, field_names), *ends):
        extended = apply_edits(text, [edit])
        for location in find_fields(parse_document(extended), field_names):
            is_new = edit.line <= location.line < edit.line + len(edit.lines) and not location.items
            if is_new and is_writable(location):
                yield extended, location


def _field_title(
    document: Document, field: str, locations: Sequence[FieldLocation], field_names: FieldNames
) -> str:
    """Return the configured name of `field`, or else its name in the other fields' language."""
    if field_names.get(field):
        return field_names[field][0]
    if any(location.confidence == Confidence.CANONICAL for location in locations):
        return preferred_wording(field, "en")
    return preferred_wording(
        field, language_of((location.title for location in locations), document.lines)
    )


def _insert_among_fields(
    document: Document,
    locations: Sequence[FieldLocation],
    field: str,
    title: str,
    field_names: FieldNames,
) -> Edit:
    """Return the edit that adds an empty field, laid out like the others.

    It goes after the field that precedes it in the usual order, or else before the first field.
    """
    examples = [
        location
        for location in locations
        if not location.age and location.kind not in ("banner", "loose", "moved", "row")
    ]
    best = max((location.confidence for location in examples), default=Confidence.NAMED)
    examples = [
        location
        for location in examples
        if location.confidence == best or location.title in field_names.get(location.field, ())
    ]
    if not examples:
        return _append_heading(document, title)
    earlier = [
        location for location in examples if _FIELD_ORDER[location.field] <= _FIELD_ORDER[field]
    ]
    example = examples[0]
    if earlier:
        example = max(earlier, key=lambda location: (_FIELD_ORDER[location.field], location.line))
    lines = _empty_field_lines(document, example, title)
    gap = [""] if _has_blank_line_above(document, example) else []
    if not earlier:
        return insert_after(example.line - 1, lines + gap)
    end = example.node.content_end if example.node else example.end
    if example.kind == "heading" and any(document.source[end : end + 1]):
        lines += gap
    return insert_after(end, gap + lines)


def _append_heading(document: Document, title: str, level: int = 2) -> Edit:
    """Return the edit that adds a heading at the end of the file."""
    gap = [""] if any(document.source[-1:]) else []
    return insert_after(len(document.source), [*gap, f"{'#' * level} {title}"])


def relabel(document: Document, node: Node, name: str) -> str:
    """Return the label of `node` with another name, keeping its marker and emphasis."""
    assert node.label
    line, start = document.lines[node.line - 1], node.label.start
    prefix = re.sub(r"[^\x00-\x7f【■]+ ?", "", line[:start])  # an emoji belongs to the old name
    suffix = re.sub(r" ?\(.*\)", "", line[start + len(node.name) : node.label.value_start])
    suffix = suffix.replace("？", "：").replace("?", ":").rstrip()
    return prefix + (name.upper() if node.name.isupper() else name) + suffix


def _empty_field_lines(document: Document, example: FieldLocation, title: str) -> list[str]:
    snake = title.lower().replace(" ", "_")
    if example.kind == "key":
        return [f"{snake}:"]
    if not example.node:
        return [f"| {title} | |"]
    if example.kind == "heading":
        return [f"{'#' * example.node.rank} {title.upper() if example.title.isupper() else title}"]
    if example.kind == "tag" or document.lines[example.line - 1].endswith(f"</{example.title}>"):
        return [f"<{snake}>", f"</{snake}>"]
    return [relabel(document, example.node, title)]


def _has_blank_line_above(document: Document, example: FieldLocation) -> bool:
    if example.kind in ("key", "cell", "bullet"):
        return False
    if example.kind == "heading":
        return True
    return example.line > 1 and not document.source[example.line - 2]


class ListStyle(NamedTuple):
    """Hold a list marker such as "-" or ".", and the next number if the list is numbered."""

    indent: str = ""
    marker: str = "-"
    number: int | None = None
    checkbox: str = ""

    def lines(self, texts: Sequence[str]) -> list[str]:
        """Format escaped texts as list items."""
        lines = []
        for count, text in enumerate(texts):
            number = "" if self.number is None else self.number + count
            lines += hanging_indent(f"{self.indent}{number}{self.marker} ", self.checkbox + text)
        return lines


def hanging_indent(prefix: str, text: str) -> list[str]:
    """Return the lines of `text` after `prefix`, with a hanging indent of the same width."""
    first, *rest = text.split("\n")
    indent = " " * len(prefix.expandtabs(4))
    return [prefix + first, *(line and indent + line for line in rest)]


def bullet_marker(document: Document) -> str:
    """Return the character with which the file starts its bullets."""
    markers = (block.text for block in document.blocks if block.kind == "item")
    return next((marker for marker in markers if marker in "-+*"), "-")


def has_blank_after_headings(document: Document) -> bool:
    """Return whether most of the file's headings have a blank line below them."""
    gaps = [
        below.line - above.end > 1
        for above, below in pairwise(document.blocks)
        if above.level > 1 and not below.level
    ]
    return sum(gaps) * 2 > len(gaps)


def list_style(document: Document, location: FieldLocation, kept_until: int) -> ListStyle:
    """Return the style for new items that follow the existing ones up to line `kept_until`."""
    items = [node.block for node in location.children if node.block.kind == "item"]
    kept = [block for block in items if block.line <= kept_until]
    example = (kept or items)[-1] if items else None
    found = example and _ITEM_PREFIX.match(document.lines[example.line - 1])
    if not found or (location.confidence == Confidence.CANONICAL and not kept):
        width = 0
        if location.node and location.kind == "bullet":
            _, width = document.columns(location.node.block)
        style = ListStyle(" " * width, bullet_marker(document))
        return style._replace(marker=".", number=1) if location.field == "next" else style
    number = (int(found[2]) + 1 if kept else 1) if found[2] else None
    checkbox = ("[x] " if location.field == "done" else "[ ] ") if found[4] else ""
    return ListStyle(found[1], found[3], number, checkbox)


def _is_prose(location: FieldLocation, texts: Sequence[str], is_alone: bool) -> bool:
    """Return whether to write `texts` as paragraphs. `is_alone` means that no old item is kept."""
    if is_alone and len(texts) == 1 and is_nothing(texts[0]):
        return location.kind != "bullet"
    has_list = any(node.block.kind == "item" for node in location.children)
    if location.field not in _PROSE_FIELDS or location.kind not in ("heading", "tag"):
        return False
    keeps_list = has_list and not (is_alone and location.confidence == Confidence.CANONICAL)
    return not keeps_list and not any(re.search(r"\n\s", text) for text in texts)


def _key_edit(document: Document, location: FieldLocation, texts: Sequence[str]) -> Edit:
    """Return the edit that sets a front matter key to `texts`."""
    key = document.source[location.line - 1].partition(":")[0]
    if len(texts) == 1 and location.field in _PROSE_FIELDS:
        return Edit(location.line, location.end, [f"{key}: {_yaml_string(texts[0])}"])
    lines = [f"  - {_yaml_string(text)}" for text in texts]
    return Edit(location.line, location.end, [f"{key}:", *lines])


def _yaml_string(text: str) -> str:
    """Return `text` as a double-quoted scalar, which YAML always reads as a string."""
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)


def _cell_edit(
    document: Document, location: FieldLocation, kept: Sequence[Item], new: Sequence[str]
) -> Edit:
    """Return the edit that sets a table cell to the items `kept` and the escaped lines `new`."""
    row, texts = document.source[location.line - 1], {item.text for item in kept}
    old = [line for line in cell_lines(read_cell(row, location.column)) if cell_text(line) in texts]
    row = replace_cell(row, location.column, [*old, *map(escape_cell, new)])
    return Edit(location.line, location.line, [row])


def read_cell(row: str, column: int) -> str:
    """Return one cell of a table row, as it is written."""
    cells, index = _split_row(row, column)
    return cells[index].strip()


def replace_cell(row: str, column: int, lines: Sequence[str]) -> str:
    """Return `row` with the contents of one cell replaced by `lines`."""
    cells, index = _split_row(row, column)
    cells[index] = f" {'<br>'.join(lines)} "
    return "|".join(cells)


def _split_row(row: str, column: int) -> tuple[list[str], int]:
    cells, index = re.split(r"(?<!\\)\|", row), column + row.lstrip().startswith("|")
    return cells + [""] * (index + 1 - len(cells)), index


def location_edits(
    document: Document, location: FieldLocation, removed: Collection[Item], new: _NewItems
) -> list[Edit]:
    """Return the edits that take the `removed` items out of `location` and add the `new` ones."""
    kept = [item for item in location.items if item not in removed]
    texts = [text for text, _ in new]
    if location.kind == "key":
        return [_key_edit(document, location, [item.text for item in kept] + texts)]
    if location.kind == "cell":
        lines = [escaping.line(text) for text, escaping in new]
        return [_cell_edit(document, location, kept, lines)]
    inline_item = _inline_item(location)
    deleted = [item for item in location.items if item in removed and item != inline_item]
    edits = _removals(document, location, deleted)
    if location.node and not kept and len(new) == 1 and _fits_label(document, location, texts[0]):
        text, escaping = new[0]
        return [*edits, _label_edit(document, location.node, inline_item, escaping.prose(text))]
    if location.node and inline_item in removed:
        edits.append(_label_edit(document, location.node, inline_item, ""))
    return [*edits, _addition(document, location, kept, new)] if new else edits


def _inline_item(location: FieldLocation) -> Item | None:
    """Return the item that is on the same line as the location's name, if any."""
    is_named = location.title and location.kind != "row"
    if is_named and location.items and location.items[0].line == location.line:
        return location.items[0]
    return None


def _fits_label(document: Document, location: FieldLocation, text: str) -> bool:
    if location.kind == "heading" or "\n" in text:
        return False
    is_open = document.lines[location.line - 1].rstrip("*_").endswith((":", "："))
    return bool(_inline_item(location)) or (is_open and not location.items)


def _label_edit(document: Document, node: Node, old: Item | None, text: str) -> Edit:
    """Return the edit that sets the value on the line of a label or a heading to `text`."""
    end = old.end if old else node.line
    comments = _comments_to_keep(document, node.line, end)
    line = (document.lines if comments else document.source)[node.line - 1]
    if not node.label:
        return Edit(node.line, node.line, [re.split(r"[:：]", line)[0], *comments])
    prefix = line[: node.label.value_start]
    if prefix.endswith(">"):
        return Edit(node.line, end, [f"{prefix}{text}</{node.name}>", *comments])
    gap = "" if prefix.endswith((" ", "\t", "：")) else " "
    return Edit(node.line, end, [f"{prefix}{gap}{text}".rstrip(" \t"), *comments])


def _removals(document: Document, location: FieldLocation, items: list[Item]) -> list[Edit]:
    """Return the edits that delete `items`, the blank lines between them, and emptied tables."""
    ends = {item.line: item.end for item in items}
    for table in (node.block for node in location.children if node.block.kind == "table"):
        if len(table.children) > 1 and all(row.line in ends for row in table.children[1:]):
            ends[table.line] = table.line + 1
    edits: list[Edit] = []
    for line, end in sorted(ends.items()):
        follows = edits and not any(document.source[edits[-1].end : line - 1])
        start = edits[-1].end + 1 if follows else line
        edits.append(Edit(start, end, _comments_to_keep(document, line, end)))
    return edits


def _comments_to_keep(document: Document, line: int, end: int) -> list[str]:
    """Return the comments in a range of lines, except those that silence a rule on these lines."""
    texts = (comment.text for comment in document.comments_between(line, end))
    return [row for text in texts if "warmstart: ignore" not in text for row in text.split("\n")]


def _addition(
    document: Document, location: FieldLocation, kept: list[Item], new: _NewItems
) -> Edit:
    prose = _is_prose(location, [text for text, _ in new], is_alone=not kept)
    if prose:
        lines = "\n\n".join(escaping.prose(text) for text, escaping in new).split("\n")
    else:
        style = list_style(document, location, kept[-1].end if kept else 0)
        lines = style.lines([escaping.item(text) for text, escaping in new])
    position, is_first = _insertion_point(location)
    if kept and kept[-1] == location.items[-1]:
        needs_gap = prose or not _ends_in_list(location)
    else:
        needs_gap = is_first and location.kind == "heading" and has_blank_after_headings(document)
    if needs_gap:
        lines.insert(0, "")
    below = "".join(document.source[position : position + 1]).lstrip()
    runs_on = location.kind == "heading" and below[:1] not in "#<-*+"
    is_underlined = prose and below.startswith("---")
    if runs_on or is_underlined:
        lines.append("")
    return insert_after(position, lines)


def _insertion_point(location: FieldLocation) -> tuple[int, bool]:
    """Return the line below which to add items, and whether it is the line of the field's name."""
    comment_ends = [node.end for node in location.children if node.block.kind == "comment"]
    if location.items or comment_ends:
        return location.items[-1].end if location.items else comment_ends[-1], False
    return location.node.head.end if location.node else location.line, True


def _ends_in_list(location: FieldLocation) -> bool:
    """Return whether a bullet can follow the last item with no blank line between them."""
    last = location.items[-1]
    if last == _inline_item(location):
        return location.kind != "heading"
    return any(node.block.kind == "item" and node.end == last.end for node in location.children)
