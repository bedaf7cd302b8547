"""Edit a field in the style of the file."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from warmstart.config import FIELDS
from warmstart.errors import WarmstartError
from warmstart.markdown.document import (
    Document,
    Edit,
    after,
    apply,
    cell_lines,
    cell_text,
    metadata_edits,
    parse,
)
from warmstart.markdown.headings import HEADINGS, NO_NAMES, FieldNames
from warmstart.markdown.inline import ESCAPINGS, Escaping, escape_line, in_cell
from warmstart.markdown.model import Item
from warmstart.markdown.outline import Node
from warmstart.markdown.read_handoff import (
    GATHERED,
    Confidence,
    FieldLocation,
    find_fields,
    place_entries,
    read_handoff,
)
from warmstart.markdown.vocabulary import is_filler, is_nothing, language_of, preferred

# An empty place for a field that a file lacks, in the shape and language of its other fields.


_ORDER: dict[str, int] = {field: position for position, field in enumerate(FIELDS)}


def field_title(
    document: Document, field: str, places: Sequence[FieldLocation], field_names: FieldNames
) -> str:
    """The configured name of `field`, or else its name in the language of the other fields."""
    if field_names.get(field):
        return field_names[field][0]
    if any(place.grade == Confidence.CANONICAL for place in places):
        return preferred(field, "en")
    return preferred(field, language_of((place.title for place in places), document.lines))


def beside_others(
    document: Document, places: Sequence[FieldLocation], field: str, title: str
) -> Edit:
    """A place after the field that comes before it, or else before the first field."""
    models = [p for p in places if not p.age and p.shape not in ("banner", "loose", "moved", "row")]
    best = max((place.grade for place in models), default=Confidence.NAMED)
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


def relabel(document: Document, part: Node, name: str) -> str:
    """The label of `part`, with its marker and emphasis, under another name."""
    assert part.label
    line, start = document.lines[part.line - 1], part.label.start
    before = re.sub(r"[^\x00-\x7f【■]+ ?", "", line[:start])  # an emoji belongs to the old name
    behind = re.sub(r" ?\(.*\)", "", line[start + len(part.name) : part.label.value])
    behind = behind.replace("？", "：").replace("?", ":").rstrip()
    return before + (name.upper() if part.name.isupper() else name) + behind


def _opening(document: Document, model: FieldLocation, title: str) -> list[str]:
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


def _is_spaced(document: Document, model: FieldLocation) -> bool:
    if model.shape in ("key", "cell", "bullet"):
        return False
    return model.shape == "heading" or (model.line > 1 and not document.source[model.line - 2])


# How the items of a field are laid out, taken from those that the file already has.


PROSE = ("objective", "files", "verification")

_PREFIX = re.compile(r"([ \t]*)(\d*)([-+*.)])[ \t]*(\[[ xX]\])?")


class ListStyle(NamedTuple):
    """A marker such as "-" or ".", with the number that comes next if the list is numbered."""

    indent: str = ""
    marker: str = "-"
    number: int | None = None
    box: str = ""

    def lines(self, texts: Sequence[str]) -> list[str]:
        """Escaped texts as the items of a list."""
        lines = []
        for count, text in enumerate(texts):
            number = "" if self.number is None else self.number + count
            lines += hang(f"{self.indent}{number}{self.marker} ", self.box + text)
        return lines


def hang(prefix: str, text: str) -> list[str]:
    """`text` after `prefix`, with its further lines indented to match."""
    first, *rest = text.split("\n")
    indent = " " * len(prefix.expandtabs(4))
    return [prefix + first, *(line and indent + line for line in rest)]


def bullet(document: Document) -> str:
    """The character with which the file starts its bullets."""
    markers = (block.text for block in document.blocks if block.kind == "item")
    return next((marker for marker in markers if marker in "-+*"), "-")


def is_airy(document: Document) -> bool:
    """Whether the file leaves a blank line between a heading and what it holds."""
    gaps = [b.line - a.end > 1 for a, b in pairwise(document.blocks) if a.level > 1 and not b.level]
    return sum(gaps) * 2 > len(gaps)


def list_style(document: Document, place: FieldLocation, kept_until: int) -> ListStyle:
    """The style for new items that follow those of `place` up to the line `kept_until`."""
    items = [part.block for part in place.parts if part.block.kind == "item"]
    kept = [block for block in items if block.line <= kept_until]
    model = (kept or items)[-1] if items else None
    found = model and _PREFIX.match(document.lines[model.line - 1])
    if not found or (place.grade == Confidence.CANONICAL and not kept):
        width = (
            document.columns(place.part.block)[1] if place.part and place.shape == "bullet" else 0
        )
        style = ListStyle(" " * width, bullet(document))
        return style._replace(marker=".", number=1) if place.field == "next" else style
    number = (int(found[2]) + 1 if kept else 1) if found[2] else None
    box = ("[x] " if place.field == "done" else "[ ] ") if found[4] else ""
    return ListStyle(found[1], found[3], number, box)


def is_prose(place: FieldLocation, texts: Sequence[str], is_alone: bool) -> bool:
    """Whether `texts` are to be paragraphs. `is_alone`: no other item stays beside them."""
    if is_alone and len(texts) == 1 and is_nothing(texts[0]):
        return place.shape != "bullet"
    has_list = any(part.block.kind == "item" for part in place.parts)
    if place.field not in PROSE or place.shape not in ("heading", "tag"):
        return False
    keeps_list = has_list and not (is_alone and place.grade == Confidence.CANONICAL)
    return not keeps_list and not any(re.search(r"\n\s", text) for text in texts)


# Rewriting a field that is one value: a key of the front matter, or a cell of a table.


def key_edit(document: Document, place: FieldLocation, texts: Sequence[str]) -> Edit:
    """The key, with `texts` for its value."""
    key = document.source[place.line - 1].partition(":")[0]
    if len(texts) == 1 and place.field in PROSE:
        return Edit(place.line, place.end, [f"{key}: {_yaml(texts[0])}"])
    return Edit(place.line, place.end, [f"{key}:", *(f"  - {_yaml(text)}" for text in texts)])


def _yaml(text: str) -> str:
    """A double-quoted scalar, which is always text."""
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)


def cell_edit(
    document: Document, place: FieldLocation, kept: Sequence[Item], new: Sequence[str]
) -> Edit:
    """The row, with the items `kept` and the escaped lines `new` in the place's cell."""
    row, texts = document.source[place.line - 1], {item.text for item in kept}
    old = [line for line in cell_lines(cell(row, place.column)) if cell_text(line) in texts]
    return Edit(place.line, place.line, [with_cell(row, place.column, [*old, *map(in_cell, new)])])


def cell(row: str, column: int) -> str:
    """One cell of a table row, as it is written."""
    cells, index = _split(row, column)
    return cells[index].strip()


def with_cell(row: str, column: int, lines: Sequence[str]) -> str:
    """`row` with other lines in one of its cells."""
    cells, index = _split(row, column)
    cells[index] = f" {'<br>'.join(lines)} "
    return "|".join(cells)


def _split(row: str, column: int) -> tuple[list[str], int]:
    cells, index = re.split(r"(?<!\\)\|", row), column + row.lstrip().startswith("|")
    return cells + [""] * (index + 1 - len(cells)), index


# The edits that take items out of a place and put others in.


New = Sequence[tuple[str, Escaping]]


def place_edits(
    document: Document, place: FieldLocation, gone: Collection[Item], new: New
) -> list[Edit]:
    """Remove the items `gone` from `place`, and add the `new` texts, each with its escaping."""
    kept = [item for item in place.items if item not in gone]
    if place.shape == "key":
        return [key_edit(document, place, [*(i.text for i in kept), *(text for text, _ in new)])]
    if place.shape == "cell":
        return [cell_edit(document, place, kept, [how.line(text) for text, how in new])]
    value = _value(place)
    edits = _removals(document, place, [i for i in place.items if i in gone and i != value])
    if place.part and not kept and len(new) == 1 and _fits_label(document, place, new[0][0]):
        text, how = new[0]
        return [*edits, _label_edit(document, place.part, value, how.prose(text))]
    if place.part and value in gone:
        edits.append(_label_edit(document, place.part, value, ""))
    return [*edits, _addition(document, place, kept, new)] if new else edits


def _value(place: FieldLocation) -> Item | None:
    """The item that stands on the line of the place's name."""
    is_named = place.title and place.shape != "row"
    return (
        place.items[0] if is_named and place.items and place.items[0].line == place.line else None
    )


def _fits_label(document: Document, place: FieldLocation, text: str) -> bool:
    if place.shape == "heading" or "\n" in text:
        return False
    is_open = document.lines[place.line - 1].rstrip("*_").endswith((":", "："))
    return bool(_value(place)) or (is_open and not place.items)


def _label_edit(document: Document, part: Node, old: Item | None, text: str) -> Edit:
    """The line of a label or a heading, with `text` for its value."""
    end = old.end if old else part.line
    comments = _comments(document, part.line, end)
    line = (document.lines if comments else document.source)[part.line - 1]
    if not part.label:
        return Edit(part.line, part.line, [re.split(r"[:：]", line)[0], *comments])
    prefix = line[: part.label.value]
    if prefix.endswith(">"):
        return Edit(part.line, end, [f"{prefix}{text}</{part.name}>", *comments])
    gap = "" if prefix.endswith((" ", "\t", "：")) else " "
    return Edit(part.line, end, [f"{prefix}{gap}{text}".rstrip(" \t"), *comments])


def _removals(document: Document, place: FieldLocation, items: list[Item]) -> list[Edit]:
    """Delete the items with the blank lines between them, and a table that loses every row."""
    ends = {item.line: item.end for item in items}
    for table in (part.block for part in place.parts if part.block.kind == "table"):
        if len(table.children) > 1 and all(row.line in ends for row in table.children[1:]):
            ends[table.line] = table.line + 1
    edits: list[Edit] = []
    for line, end in sorted(ends.items()):
        follows = edits and not any(document.source[edits[-1].end : line - 1])
        start = edits[-1].end + 1 if follows else line
        edits.append(Edit(start, end, _comments(document, line, end)))
    return edits


def _comments(document: Document, line: int, end: int) -> list[str]:
    """The comments in some lines, but for those that silence a rule on them."""
    texts = (comment.text for comment in document.comments_between(line, end))
    return [row for text in texts if "warmstart: ignore" not in text for row in text.split("\n")]


def _addition(document: Document, place: FieldLocation, kept: list[Item], new: New) -> Edit:
    prose = is_prose(place, [text for text, _ in new], is_alone=not kept)
    if prose:
        lines = "\n\n".join(how.prose(text) for text, how in new).split("\n")
    else:
        style = list_style(document, place, kept[-1].end if kept else 0)
        lines = style.lines([how.item(text) for text, how in new])
    position, is_first = _position(place)
    if kept and kept[-1] == place.items[-1]:
        above = prose or not _ends_in_list(place)
    else:
        above = is_first and place.shape == "heading" and is_airy(document)
    below = "".join(document.source[position : position + 1]).lstrip()
    runs_on = place.shape == "heading" and below[:1] not in "#<-*+"
    is_underlined = prose and below.startswith("---")
    return after(position, [""] * above + lines + [""] * (runs_on or is_underlined))


def _position(place: FieldLocation) -> tuple[int, bool]:
    """The line below which items are added, and whether that is the line of the name."""
    hints = [part.end for part in place.parts if part.block.kind == "comment"]
    if place.items or hints:
        return place.items[-1].end if place.items else hints[-1], False
    return place.part.head.end if place.part else place.line, True


def _ends_in_list(place: FieldLocation) -> bool:
    """Whether a bullet can follow the last item with no blank line between them."""
    last = place.items[-1]
    if last == _value(place):
        return place.shape != "heading"
    return any(part.block.kind == "item" and part.end == last.end for part in place.parts)


# Changing what a field holds. Every attempt is read back before it is accepted.


def change(
    text: str,
    field: str,
    gone: Collection[Item],
    new: Sequence[str],
    names: FieldNames,
    least: Confidence,
) -> str:
    """Remove the items `gone` and add `new`, in a place whose grade is at `least` that."""
    new = [each.strip() for each in new if each.strip()]
    if not new:
        return _edited(text, field, set(gone), None, [], names)
    before, fallback = read_handoff(text, names), None
    for attempt in _attempts(text, field, set(gone), new, names, least):
        after = read_handoff(attempt, names)
        if all(after.texts(other) == before.texts(other) for other in FIELDS if other != field):
            return attempt
        fallback = fallback or attempt  # a new heading can change how a loose file is understood
    if fallback is None:
        raise unwritable(HEADINGS[field])
    return fallback


def unwritable(what: str) -> WarmstartError:
    """The error for a file in which nothing that is added can be read back."""
    return WarmstartError(
        f"cannot write {what}: the file would not be read back as it was written",
        "close any code fence, comment or tag that the file leaves open",
    )


def with_place(
    text: str, field: str, names: FieldNames, least: Confidence
) -> Iterator[tuple[str, FieldLocation]]:
    """Places to write `field` in, the most fitting first: its own, or one made for it."""
    document = parse(text)
    places = find_fields(document, names)
    own = [p for p in places if p.field == field and not p.age and p.grade >= least]
    own = [place for place in own if place.shape not in ("row", "moved")]
    if own:
        yield text, max(own[::-1] if own[0].shape == "loose" else own, key=lambda p: p.grade)
    title = field_title(document, field, places, names)
    ends = (at_the_end(document, title, level) for level in (2, 1))
    for edit in (beside_others(document, places, field, title), *ends):
        grown = apply(text, [edit])
        for place in find_fields(parse(grown), names):
            is_new = edit.line <= place.line < edit.line + len(edit.lines) and not place.items
            if is_new and place.field == field and place.grade >= least and not place.age:
                yield grown, place


def _attempts(
    text: str, field: str, gone: set[Item], new: list[str], names: FieldNames, least: Confidence
) -> Iterator[str]:
    """The results in which each new text reads back, from the prettiest to the plainest."""
    for grown, place in with_place(text, field, names, least):
        moved = gone if grown is text else _shifted(gone, place.line, grown, text)
        had = Counter(i.text for i in read_handoff(grown, names).items(field) if i not in moved)
        levels = dict.fromkeys(new, 0)
        while max(levels.values()) < len(ESCAPINGS):
            escaped = [(each, ESCAPINGS[levels[each]]) for each in new]
            attempt = _edited(grown, field, moved, place, escaped, names)
            missing = _missing(attempt, field, had + Counter(new), names)
            if missing is None:
                yield attempt
            for each in (missing or set()) & set(new) or set(new):
                levels[each] += 1


def _missing(attempt: str, field: str, wanted: Counter[str], names: FieldNames) -> set[str] | None:
    """The texts that did not survive; None if the field holds just what it should."""
    try:
        handoff = read_handoff(attempt, names)
    except WarmstartError:  # sub-bullets that are nested too deep
        return set()
    found = Counter(handoff.texts(field))
    return None if found == wanted else set(wanted - found)


def _shifted(items: set[Item], line: int, grown: str, text: str) -> set[Item]:
    by = len(parse(grown).source) - len(parse(text).source)
    return {
        i._replace(line=i.line + by, end=i.end + by) if i.line + by > line else i for i in items
    }


def _edited(
    text: str,
    field: str,
    gone: set[Item],
    target: FieldLocation | None,
    new: New,
    names: FieldNames,
) -> str:
    document = parse(text)
    edits = []
    for place in find_fields(document, names):
        is_target = target is not None and place[:5] == target[:5]
        if place.field == field and (is_target or not gone.isdisjoint(place.items)):
            edits += place_edits(document, place, gone, new if is_target else [])
    return apply(text, edits)


def new_handoff(title: str, field_names: FieldNames = NO_NAMES) -> str:
    """A title and the seven required headings, with nothing under them."""
    headings = list(HEADINGS.values())[:7]
    return f"# {escape_line(title.strip())}\n" + "".join(f"\n## {each}\n" for each in headings)


def set_items(
    text: str, field: str, items: Sequence[str], field_names: FieldNames = NO_NAMES
) -> str:
    """Replace what `field` holds. Decisions stay, and so do older entries of a session log.

    A heading that only suggests the field, such as "How to verify", may hold anything. It is left
    as it is, and the field gets a place of its own.
    """
    least = Confidence.SUGGESTED if field in GATHERED else Confidence.NAMED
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
    return change(text, field, gone, items, field_names, Confidence.IMPLIED)


def remove_items(
    text: str, field: str, items: Sequence[Item], field_names: FieldNames = NO_NAMES
) -> str:
    """Take items, as they were read from `text`, out of `field`. "None" is left if nothing is."""
    lines = {n for i in items if field == "decisions" for n in range(i.line, i.end + 1)}
    held = [item for place in _places(text, field, field_names) for item in place.items]
    named = set(items)
    gone = [item for item in held if item in named or item.line in lines]
    new = ["None"] * (len(gone) == len(held) > 0)
    return change(text, field, gone, new, field_names, Confidence.SUGGESTED)


def set_metadata(text: str, marks: Mapping[str, str], field_names: FieldNames = NO_NAMES) -> str:
    """Replace the marks. Their comment goes under the title if the file has none yet."""
    return apply(text, metadata_edits(parse(text), marks))


def _places(text: str, field: str, field_names: FieldNames) -> list[FieldLocation]:
    return [place for place in find_fields(parse(text), field_names) if place.field == field]
