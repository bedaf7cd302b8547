"""Edit the fields of a handoff, changing no line but the items of the field's own list.

A plain list under the one heading that names the field is edited in place. Otherwise the items go
into a new section, or, in a file that warmstart did not lay out, into a new dated entry.
Every edit is read back, and tried again with more escaping if a text did not survive.
"""

import datetime
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise, takewhile
from urllib.parse import quote

from warmstart.config import FIELDS, Config
from warmstart.errors import WarmstartError
from warmstart.markdown.document import (
    Block,
    Document,
    Edit,
    apply_edits,
    insert_after,
    insert_block,
    parse_document,
)
from warmstart.markdown.headings import FIELD_BY_HEADING, HEADINGS, NO_FIELD_NAMES, FieldNames
from warmstart.markdown.inline import ESCAPINGS, Escaping, escape_line
from warmstart.markdown.locations import Confidence, FieldLocation, Layout
from warmstart.markdown.model import Item
from warmstart.markdown.outline import content_blocks, own_list
from warmstart.markdown.present import ENTRY_END, ENTRY_START, AddedEntry, grows_at_top
from warmstart.markdown.read_handoff import current_locations, read_handoff, read_metadata
from warmstart.markdown.vocabulary import is_filler, is_nothing, language_of, preferred_wording

_DEFAULT_FIELDS = Config().required_fields
_PROSE_FIELDS = ("objective", "files", "verification")
_ITEM_PREFIX = re.compile(r"([ \t]*)(\d*)([-+*.)])[ \t]*(\[[ xX]\])?")
_NewItems = Sequence[tuple[str, Escaping]]  # each text, and how to escape it


def new_handoff(
    title: str, field_names: FieldNames = NO_FIELD_NAMES, fields: Collection[str] = _DEFAULT_FIELDS
) -> str:
    """Return a title and an empty section for each of `fields`, under its configured name."""
    sections = (f"\n{_heading(field, field_names)}\n" for field in FIELDS if field in fields)
    return f"# {escape_line(title.strip())}\n" + "".join(sections)


def _heading(field: str, field_names: FieldNames) -> str:
    names = field_names.get(field) or [HEADINGS[field]]
    return f"## {names[0]}"


def set_items(
    text: str, field: str, items: Sequence[str], field_names: FieldNames = NO_FIELD_NAMES
) -> str:
    """Replace the items of the field's own list. Its subsections and notes stay."""
    return _write(text, field, items, field_names, replace=True)


def append_items(
    text: str, field: str, items: Sequence[str], field_names: FieldNames = NO_FIELD_NAMES
) -> str:
    """Add items to `field`, replacing a lone "None" or placeholder."""
    return _write(text, field, items, field_names, replace=False)


def remove_items(
    text: str, field: str, items: Sequence[Item], field_names: FieldNames = NO_FIELD_NAMES
) -> str:
    """Remove those of `items` that may be edited in place. Write "None" if none is left."""
    layout, lines = Layout(parse_document(text), field_names), {item.line for item in items}
    edits = []
    for location in current_locations(layout):
        if location.field == field and _is_editable(layout, location):
            removed = [item for item in location.items if item.line in lines]
            edits += removal_edits(layout.document, removed)
            if removed and len(removed) == len(location.items):
                edits.append(insert_after(removed[-1].end, ["None"]))
    return apply_edits(text, edits)


def set_metadata(text: str, metadata: Mapping[str, str]) -> str:
    """Replace, add or remove the metadata comment. A new one goes under the title."""
    document = parse_document(text)
    old, current = read_metadata(document)
    if current == metadata:
        return text
    pairs = " ".join(f"{_url_quote(key)}={_url_quote(value)}" for key, value in metadata.items())
    new = f"<!-- warmstart: {pairs} -->" if metadata else ""
    if not old:
        return apply_edits(text, [insert_block(document, _title_end(document), [new])])
    source = "\n".join(document.source[old.line - 1 : old.end])
    lines = re.sub(r"(?s)<!--\s*warmstart:\s+[^\s=]*=.*?-->", new, source, count=1)
    return apply_edits(text, [Edit(old.line, old.end, lines.split("\n") if lines else [])])


def _title_end(document: Document) -> int:
    """Return the last line of the front matter and the title, or 0 if there is neither."""
    line = 0
    for block in document.blocks:
        if block.kind != "front":
            return block.end if block.level == 1 else line
        line = block.end
    return line


def _url_quote(text: str) -> str:
    """Percent-encode `text`, including any `--`, which could end the comment."""
    return re.sub(r"(?<=-)-", "%2D", quote(text, safe="/:,@+", errors="surrogateescape"))


def has_own_layout(text: str, field_names: FieldNames) -> bool:
    """Return whether a file is laid out as warmstart writes it, with a section for each field."""
    layout = Layout(parse_document(text), field_names)
    ours = {*FIELD_BY_HEADING, *(name for names in field_names.values() for name in names)}
    body = [block for block in layout.blocks if block.kind != "comment"]
    body = body[1:] if body and body[0].level == 1 else body
    headings = [block for block in body if block.level]
    is_all_ours = all(block.level == 2 and block.text in ours for block in headings)
    has_sections = layout.is_canonical or (is_all_ours and body[:1] == headings[:1])
    standard = (each for each in layout.locations if each.confidence == Confidence.CANONICAL)
    return has_sections and all(each.scope.stage == "standing" for each in standard)


def unwritable_error(subject: str) -> WarmstartError:
    """Return the error for a file in which added text cannot be read back."""
    return WarmstartError(
        f"cannot write {subject}: the file would not be read back as it was written",
        "close any code fence, comment or tag that the file leaves open",
    )


def candidate_locations(
    text: str, field: str, field_names: FieldNames
) -> Iterator[tuple[str, FieldLocation]]:
    """Yield each location to write `field` at, best first, with the text that contains it.

    The field's existing location comes first. For the other, an empty field is added to the text.
    """
    layout = Layout(parse_document(text), field_names)
    current, today = current_locations(layout), _todays_entry(layout)
    existing = [location for location in current if location.field == field]
    if any(location.scope.stage == "added" for location in existing):
        existing = [each for each in existing if today and each.scope.line == today.line]
    for location in sorted(existing, key=lambda location: -location.confidence):
        if _is_editable(layout, location):
            yield text, location
    if has_own_layout(text, field_names):
        edit = _new_section(layout.document, current, field, _heading(field, field_names))
    else:
        edit = _new_entry_field(layout, field, field_names)
    extended = apply_edits(text, [edit])
    for location in current_locations(Layout(parse_document(extended), field_names)):
        if location.field == field and edit.line <= location.line < edit.line + len(edit.lines):
            yield extended, location


def _write(
    text: str, field: str, items: Sequence[str], field_names: FieldNames, *, replace: bool
) -> str:
    """Write `items` at the first location, and with the least escaping, at which they read back."""
    new = [item.strip() for item in items if item.strip()]
    if not new:
        return text
    for extended, location in candidate_locations(text, field, field_names):
        document, levels = parse_document(extended), dict.fromkeys(new, 0)
        while max(levels.values()) < len(ESCAPINGS):
            escaped = [(item, ESCAPINGS[levels[item]]) for item in new]
            attempt = apply_edits(extended, _list_edits(document, location, escaped, replace))
            if not (misread := _misread_texts(extended, attempt, field, new, field_names)):
                return attempt
            levels |= {item: levels[item] + 1 for item in misread}
    raise unwritable_error(HEADINGS[field])


def _misread_texts(
    before: str, attempt: str, field: str, new: list[str], field_names: FieldNames
) -> set[str]:
    """Return the new texts that do not read back, or all of them if another field has changed."""
    with suppress(WarmstartError):  # sub-bullets that are nested too deep
        old, result = read_handoff(before, field_names), read_handoff(attempt, field_names)
        if missing := Counter(new) - Counter(result.texts(field)):
            return set(missing)
        if all(result.texts(other) == old.texts(other) for other in FIELDS if other != field):
            return set()
    return set(new)


def _is_editable(layout: Layout, location: FieldLocation) -> bool:
    """Return whether a location is warmstart's, or a plain list under the field's one heading."""
    if location.scope.stage not in ("standing", "added"):
        return False
    if location.confidence == Confidence.CANONICAL:
        return True
    rivals = (each for each in layout.locations if each.field == location.field and each.title)
    theirs = (each for each in rivals if each.scope.stage != "added")
    named = [each for each in theirs if each.confidence >= Confidence.NAMED]
    if named != [location] or not location.node or location.node.kind != "heading":
        return False
    own = _own_blocks(layout.document, location)
    is_plain = all(block.kind == "item" or block.line == block.end for block in own)
    if location.field == "objective" and len(own) > 1:  # a list of facts, and not one goal
        return False
    is_whole = {item.line for item in location.items} <= {block.line for block in own}
    return location.field == "decisions" or (is_plain and is_whole)


def _own_blocks(document: Document, location: FieldLocation) -> list[Block]:
    blocks = content_blocks(document, location.children)
    return own_list(document, blocks, is_prose=location.field in _PROSE_FIELDS)


def _todays_entry(layout: Layout) -> AddedEntry | None:
    """Return the entry that warmstart added today, if it is still the present."""
    today = datetime.date.today().isoformat()
    return next((entry for entry in layout.live_entries[-1:] if entry.heading.name >= today), None)


def _new_section(
    document: Document, locations: Sequence[FieldLocation], field: str, heading: str
) -> Edit:
    """Return the edit that adds `heading` among the headings of its level, in the usual order."""
    level = heading.index(" ")
    nodes = {each.node: each.field for each in locations if each.node and each.node.rank == level}
    earlier = [node for node in nodes if FIELDS.index(nodes[node]) <= FIELDS.index(field)]
    position = next((node.line - 1 for node in nodes), len(document.source))
    return insert_block(document, earlier[-1].content_end if earlier else position, [heading])


def _new_entry_field(layout: Layout, field: str, field_names: FieldNames) -> Edit:
    """Return the edit that adds an empty field to today's entry, or starts that entry with it."""
    document = layout.document
    language = language_of((each.title for each in layout.locations if each.title), document.lines)
    title = (field_names.get(field) or [preferred_wording(field, language)])[0]
    if entry := _todays_entry(layout):
        heading = f"{'#' * (entry.heading.rank + 1)} {title}"
        if inside := [each for each in layout.locations if each.scope.line == entry.line]:
            return _new_section(document, inside, field, heading)
        return insert_block(document, entry.heading.end, [heading])
    position, level = _new_entry_position(layout)
    start = f"{ENTRY_START}{layout.present_key} -->"
    lines = [start, "", f"{'#' * level} {datetime.date.today()}", ""]
    return insert_block(document, position, [*lines, f"{'#' * (level + 1)} {title}", "", ENTRY_END])


def _new_entry_position(layout: Layout) -> tuple[int, int]:
    """Return the line below which a new entry goes, and the level of its heading."""
    top_level = {block.line for block in layout.blocks}
    log = [node for node in layout.log if node.line in top_level]
    if log and grows_at_top([layout.log[node] for node in log]):
        top = min([log[0].line, *(entry.line for entry in layout.live_entries)])
        return top - 1, min(log[0].block.level or 2, 4)
    if log and log[-1] is layout.present and log[-1].block.level > 2:  # one section of the file
        return max([log[-1].end, *(entry.end for entry in layout.added)]), min(log[-1].rank, 4)
    return len(layout.document.source), 2


def _list_edits(
    document: Document, location: FieldLocation, new: _NewItems, replace: bool
) -> list[Edit]:
    """Return the edits that add the `new` texts to a location's own list, or replace its items."""
    own = _own_blocks(document, location)
    lines = {block.line for block in own}
    items = [item for item in location.items if item.line in lines]
    removed = items if replace or all(is_filler(item.text) for item in items) else []
    staying = {item.text for item in location.items if replace and item.line not in lines}
    new = [new[0], *((text, escaping) for text, escaping in new[1:] if text not in staying)]
    kept_lines = lines - {item.line for item in removed}
    kept = [block for block in own if block.line in kept_lines]
    examples = kept if location.confidence == Confidence.CANONICAL else kept or own
    if is_prose := _is_prose(location.field, examples, [text for text, _ in new]):
        written = "\n\n".join(escaping.prose(text) for text, escaping in new).split("\n")
    else:
        texts = [escaping.item(text) for text, escaping in new]
        written = _list_lines(document, location.field, texts, examples, continues=bool(kept))
    if own:
        position, has_gap = own[-1].end, bool(kept) and (is_prose or kept[-1].kind != "item")
    else:
        assert location.node
        comments = list(takewhile(lambda node: node.block.kind == "comment", location.children))
        position = comments[-1].end if comments else location.node.block.end
        has_gap = has_blank_after_headings(document)
    below = "".join(document.source[position : position + 1]).lstrip()
    runs_on = below[:1] not in "#<-*+" or (is_prose and below.startswith("---"))
    addition = [*([""] if has_gap else []), *written, *([""] if runs_on else [])]
    return [*removal_edits(document, removed), insert_after(position, addition)]


def _is_prose(field: str, examples: list[Block], texts: Sequence[str]) -> bool:
    """Return whether to write `texts` as paragraphs, and not as a list like the `examples`."""
    if any(block.kind == "item" for block in examples):
        return False
    if len(texts) == 1 and is_nothing(texts[0]):
        return True
    return field in _PROSE_FIELDS and not any(re.search(r"\n\s", text) for text in texts)


def removal_edits(document: Document, items: Sequence[Item]) -> list[Edit]:
    """Return the edits that delete `items` and the blank lines between them, but not comments."""
    edits: list[Edit] = []
    for item in items:
        follows = edits and not any(document.source[edits[-1].end : item.line - 1])
        comments = (comment.text for comment in document.comments_between(item.line, item.end))
        kept = "\n".join(text for text in comments if "warmstart: ignore" not in text)
        edits.append(Edit(edits[-1].end + 1 if follows else item.line, item.end, kept.splitlines()))
    return edits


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
    """Return whether headings get a blank line below them: unless most of the file's lack one."""
    gaps = [
        below.line - above.end > 1
        for above, below in pairwise(document.blocks)
        if above.level > 1 and not below.level and below.kind != "comment"
    ]
    return sum(gaps) * 2 >= len(gaps)


def _list_lines(
    document: Document, field: str, texts: list[str], examples: list[Block], *, continues: bool
) -> list[str]:
    """Format escaped texts as items like the last of the `examples`, or as usual for the field."""
    found = examples and _ITEM_PREFIX.match(document.lines[examples[-1].line - 1])
    if found and examples[-1].kind == "item":
        indent, number, marker, has_box = found.groups()
    elif field == "next":  # "1." for every item is the one numbering that formatters leave alone
        indent, number, marker, has_box = "", "1", ".", False
    else:
        indent, number, marker, has_box = "", "", bullet_marker(document), False
    checkbox = ("[x] " if field == "done" else "[ ] ") if has_box else ""
    first = int(number) + 1 if number and continues else 1
    lines = []
    for position, text in enumerate(texts, first):
        numeral = number if number in ("", "1") else position
        lines += hanging_indent(f"{indent}{numeral}{marker} ", checkbox + text)
    return lines
