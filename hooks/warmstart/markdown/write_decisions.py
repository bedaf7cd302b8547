"""Add or amend a decision in the style of the file."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from warmstart.errors import WarmstartError
from warmstart.markdown.document import Document, Edit, after, apply, parse
from warmstart.markdown.headings import (
    NO_NAMES,
    FieldNames,
    descends,
    moment,
    split_title,
    title_slug,
)
from warmstart.markdown.inline import ESCAPINGS, Escaping, as_code, in_cell
from warmstart.markdown.model import Decision
from warmstart.markdown.outline import Node, outline
from warmstart.markdown.read_decisions import (
    LABELS,
    DecisionEntry,
    column_keys,
    key_of,
    log_entries,
    read_adr,
    read_decisions,
)
from warmstart.markdown.read_handoff import (
    Confidence,
    FieldLocation,
    find_fields,
    place_entries,
    read_handoff,
)
from warmstart.markdown.vocabulary import is_filler, language_of, preferred
from warmstart.markdown.write_handoff import (
    bullet,
    cell,
    hang,
    is_airy,
    list_style,
    place_edits,
    relabel,
    unwritable,
    with_cell,
    with_place,
)

# How a decision is laid out, taken from one that the file already has.


NAME = "\0"  # stands for the name in the form of a label


class EntryStyle(NamedTuple):
    """The forms of a title and of a label, and what the file calls each part."""

    opener: str  # "## ", the marker of a bullet, "|", or "" for a paragraph in bold
    label: str = f"- {NAME}:"
    names: Mapping[str, str] = {}
    language: str = "en"
    prefix: str = ""  # "id" or "date", if titles start with one
    separator: str = ""  # between that and the title
    gap_below_title: bool = False
    gap_between: bool = False
    columns: tuple[str, ...] = ()  # of a table
    is_dated: bool = False  # a date follows the id in the title
    date: str = ""  # of a new entry whose id does not tell it

    def name(self, key: str) -> str:
        """What to call a part, whether or not the file has had one."""
        name = self.names.get(key) or preferred(f"entry.{key}", self.language)
        return name.upper() if self.names and all(map(str.isupper, self.names.values())) else name


def style_of(document: Document, part: Node) -> EntryStyle:
    """The style of the decision that `part` holds."""
    if part.block.kind == "table":
        header = part.block.children[0]
        columns = tuple(column_keys(header))
        names = dict(zip(columns, header.cells, strict=True))
        return EntryStyle("|", names=names, language=language_of(header.cells), columns=columns)
    labelled = [child for child in part.parts if key_of(child.name)]
    names = {key_of(child.name): child.name.partition("(")[0].strip() for child in labelled[::-1]}
    is_ours = names and names.items() <= LABELS.items()
    language = "en" if is_ours else language_of(names.values(), document.lines)
    if part.shape != "heading":
        marker = re.match(r"[ \t]*(?:[-+*]|\d+[.)]) ", document.lines[part.line - 1])
        is_bold = part.head.text.startswith("**") and not key_of(part.name)
        opener = marker[0] if marker else "" if is_bold else "- "
        style = EntryStyle(opener, names=names, language=language)
        has_id = split_title(part.head.text).id
        return style._replace(prefix="id", separator=": ") if has_id else style
    style = EntryStyle("#" * part.rank + " ", names=names, language=language)
    return _with_labels(document, _with_title(style, part), labelled)


def _with_title(style: EntryStyle, part: Node) -> EntryStyle:
    title, separator = split_title(part.name), re.search(r" [—–|·-] |: |：|(?<=\d)\. ", part.name)
    return style._replace(
        prefix="id" if title.id else "date" if title.date else "",
        is_dated=bool(title.id and title.date),
        separator=separator[0] if separator else " ",
        gap_below_title=bool(part.parts) and part.parts[0].line > part.block.end + 1,
    )


def _with_labels(document: Document, style: EntryStyle, labelled: list[Node]) -> EntryStyle:
    if not labelled:
        return style
    reasons = (part for part in labelled if key_of(part.name) in ("why", "context", "decision"))
    model = next(reasons, labelled[0])
    if not model.label:
        return style._replace(label="#" * min(model.rank, 6) + f" {NAME}", gap_between=True)
    is_spaced = model.shape != "bullet" and not document.source[labelled[-1].line - 2]
    return style._replace(label=relabel(document, model, NAME), gap_between=is_spaced)


# A decision as lines of Markdown, in a given style.


Keys = Collection[str] | None  # the parts to write; None for all


def renderings(decision: Decision, style: EntryStyle) -> Iterator[list[str]]:
    """The lines of `decision`, from the most faithful to `style` to the surest to read back."""
    if style.columns:
        blank = "|" + " |" * len(style.columns)
        yield from ([entry_row(blank, decision, style, how)] for how in ESCAPINGS)
        return
    light, full, armoured = ESCAPINGS
    ours = EntryStyle(style.opener)
    yield entry_lines(decision, style, light)
    yield entry_lines(decision, style._replace(prefix="", is_dated=False), full)
    yield entry_lines(decision, ours, full)
    yield entry_lines(decision, ours, armoured)


def entry_lines(
    decision: Decision, style: EntryStyle, how: Escaping, keys: Keys = None
) -> list[str]:
    """The line of the title, and then the labelled parts."""
    title, facts = how.line(decision.title), _facts(decision, style, keys)
    if style.is_dated and style.date:
        title = style.date + style.separator + title
    if prefix := {"id": decision.id, "date": _date(decision, style)}.get(style.prefix):
        title = prefix + style.separator + title
        facts = [fact for fact in facts if fact != ("id", prefix)]
    parts = [_part(style, key, text, how) for key, text in facts]
    if not style.opener.startswith("#"):
        return hang(style.opener, "\n".join([f"**{title}**", *map("\n".join, parts)]))
    lines = [style.opener + title]
    for number, part in enumerate(parts):
        lines += [""] * (style.gap_between if number else style.gap_below_title) + part
    return lines


def _part(style: EntryStyle, key: str, text: str, how: Escaping) -> list[str]:
    name = style.name(key)
    label = style.label.replace(NAME, name)
    if label.startswith("#"):
        label = f"{name}: " if key in ("id", "date") else f"{label}\n\n"
    elif not label.endswith("："):
        label += " "
    if marker := re.match(r"[ \t]*[-+*] ", label):
        return hang(marker[0], label[marker.end() :] + how.item(text))
    return (label + how.prose(text)).split("\n")


def entry_row(
    row: str, decision: Decision, style: EntryStyle, how: Escaping, keys: Keys = None
) -> str:
    """`row`, filled in. A part that has no column goes, with its label, under the title."""
    home = next(
        (key for key in ("title", "decision", "") if key in style.columns), style.columns[0]
    )
    cells = {home: [in_cell(how.line(decision.title))]}
    if keys is not None and "title" not in keys:
        cells[home] = [cell(row, style.columns.index(home))]
    for key, text in _facts(decision, style, keys):
        column, label = (key, "") if key in style.columns else (home, f"{style.name(key)}: ")
        cells.setdefault(column, []).append(label + in_cell(how.line(text)))
    for key, lines in cells.items():
        row = with_cell(row, style.columns.index(key), lines)
    return row


def _facts(decision: Decision, style: EntryStyle, keys: Keys) -> list[tuple[str, str]]:
    status = "superseded" if decision.superseded else "accepted" if "status" in style.names else ""
    has_context_only = "context" in style.names and "why" not in style.names and keys is None
    has_sections = style.label.startswith("#")
    facts = [
        ("id", decision.id),
        ("date", _date(decision, style) if "date" in style.names else ""),
        ("status", status and preferred(status, style.language)),
        ("context" if has_context_only else "why", decision.why),
        ("decision", decision.title if has_sections and "decision" in style.names else ""),
        *(("rejected", each) for each in decision.rejected),
        ("applies_to", ", ".join(map(as_code, decision.applies_to))),
        *(("supersedes", each) for each in decision.supersedes),
    ]
    return [(key, text) for key, text in facts if text and (keys is None or key in keys)]


def _date(decision: Decision, style: EntryStyle) -> str:
    """The date with which our own ids begin."""
    return decision.id[:10] if re.match(r"\d{4}-\d\d-\d\d", decision.id) else style.date


# Going on with a log's own numbering: "D-012", "ADR 7", or "3." before the title.


class Number(NamedTuple):
    """An entry's number as it is written. Without a `stop` after it, it is the entry's id."""

    value: int
    width: int = 1
    prefix: str = ""
    stop: str = ""  # ". " in "3. Use SQLite"


def number_in(heading: str, id: str) -> Number | None:
    """The number that ends an id, or else the one that opens a heading."""
    if found := re.fullmatch(r"(\D{0,20}|\D{1,8}\d-)([0-9]{1,5})", id):
        return Number(int(found[2]), len(found[2]), found[1])
    found = re.match(r"([0-9]{1,4})([.):] |、| [—–-] )", heading)
    return Number(int(found[1]), len(found[1]), stop=found[2]) if found else None


def numbers(entries: Iterable[DecisionEntry]) -> list[Number]:
    """The numbers of the entries that have one. The slug "use-http-2" is none."""
    found = (number_in(entry.part.name, _own_id(entry.decision)) for entry in entries)
    return [number for number in found if number]


def record_number(heading: str, value: int) -> Number:
    """The number `value`, written as in this heading of an ADR; none may be written there."""
    like = number_in(heading, split_title(heading).id)
    return like._replace(value=value) if like else Number(0)


def following(entries: Iterable[DecisionEntry]) -> Number | None:
    """The next number of the series that most entries belong to."""
    taken = numbers(entries)
    uses = Counter(number.prefix for number in taken)
    usual = max(uses, key=uses.__getitem__, default="")
    last = max((number for number in taken if number.prefix == usual), default=None)
    return last and last._replace(value=last.value + 1)


def numbered(decision: Decision, style: EntryStyle, number: Number) -> tuple[Decision, EntryStyle]:
    """The decision under `number` instead of its id, whose date it keeps."""
    written = f"{number.prefix}{number.value:0{number.width}}" if number.value else ""
    style = style._replace(date=decision.id[:10])
    if number.stop and style.opener.startswith("#"):
        style = style._replace(opener=style.opener + written + number.stop)
    return decision._replace(id="" if number.stop else written), style


def _own_id(decision: Decision) -> str:
    return "" if decision.id == title_slug(decision.title) else decision.id


# Adding decisions. Every attempt is read back before it is accepted.


Read = Callable[[str], Sequence[Decision]]


def add_to_log(text: str, new: Sequence[Decision]) -> str:
    """Add decisions, oldest first, at the end of a log where its newest entries are."""
    text = text if text.strip() else text + "# Decisions\n"
    document = parse(text)
    entries = log_entries(document)
    attempts = (apply(text, [edit]) for edit in _additions(document, entries, new))
    return accepted(attempts, read_decisions, [entry.decision for entry in entries], new)


def _add_numbered(text: str, new: Decision) -> str:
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
    places = with_place(text, "decisions", names, Confidence.SUGGESTED)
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


def record_title(document: Document) -> Node | None:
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


def _additions(
    document: Document, entries: list[DecisionEntry], new: Sequence[Decision]
) -> Iterator[Edit]:
    """Beside the newest entry; or else in an empty table; or else at the end of the file."""
    if entries:
        yield from _beside(document, entries, new)
    for table in (b for b in document.blocks if b.kind == "table" and len(b.children) == 1):
        style = style_of(document, Node("text", table))
        yield from (after(table.end, lines) for lines in _joined(new, style, []))
    language = language_of(block.text for block in document.blocks if block.level)
    for lines in _joined(new, EntryStyle("## ", language=language), [""]):
        yield after(len(document.source), [""] * any(document.source[-1:]) + lines)


def _beside(
    document: Document,
    entries: list[DecisionEntry],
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


def _is_newest_first(document: Document, entries: list[DecisionEntry]) -> bool:
    dates = [moment(document.lines[e.decision.line - 1]) or moment(e.decision.id) for e in entries]
    return descends(dates, [number.value for number in numbers(entries)])


def _in_place(text: str, place: FieldLocation, new: Decision) -> Iterator[str]:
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


def _first_style(document: Document, place: FieldLocation, part: Node) -> EntryStyle:
    language = "en" if place.grade == Confidence.CANONICAL else language_of([place.title])
    if place.shape == "heading" and part.rank < 6:
        return EntryStyle("#" * (part.rank + 1) + " ", language=language)
    indent = list_style(document, place, 0).indent
    return EntryStyle(f"{indent}{bullet(document)} ", language=language)


# Changing a decision that is already written, and leaving whatever else its entry says.


def amend(text: str, old: Decision, new: Decision, names: FieldNames) -> str:
    """Rewrite the parts in which `new` differs from `old`."""
    for entries, read in _readings(text, old, names):
        for entry in (each for each in entries if each.decision == old):
            others = [each.decision for each in entries if each is not entry]
            return accepted(_attempts(text, entry, new), read, others, [new])
    raise WarmstartError(f"the decision {old.id} is no longer in the file", "run the command again")


def _readings(
    text: str, old: Decision, names: FieldNames
) -> Iterator[tuple[list[DecisionEntry], Read]]:
    """The file as a handoff, as a log and as one record."""
    document = parse(text)
    entries = [e for place in find_fields(document, names) for e in place_entries(document, place)]
    yield entries, lambda attempt: read_handoff(attempt, names).decisions
    yield log_entries(document), read_decisions
    if title := record_title(document):

        def read(attempt: str) -> list[Decision]:  # its id may come from the name of the file
            return [each._replace(id=each.id or old.id) for each in read_record(attempt)]

        if [each[1:] for each in read(text)] == [old[1:]]:
            yield [DecisionEntry(old, title)], read


def _attempts(text: str, entry: DecisionEntry, new: Decision) -> Iterator[str]:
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


# Edits to logbook files: text in, text out, and no byte changed that the edit does not own.
#
# Whatever text is written reads back as that text, apart from the whitespace around it.


def add_decision(
    text: str, decision: Decision, *, in_handoff: bool, field_names: FieldNames = NO_NAMES
) -> str:
    """Add a decision to a handoff or to a log, in the style of those that it has."""
    if in_handoff:
        return add_to_handoff(text, _stripped(decision), field_names)
    return add_to_log(text, [_stripped(decision)])


def add_decisions(text: str, decisions: Sequence[Decision]) -> str:
    """Add many decisions to a log, oldest first, without reading it again for each."""
    stripped = [_stripped(decision) for decision in decisions]
    return add_to_log(text, stripped) if stripped else text


def add_numbered(text: str, decision: Decision) -> str:
    """Add a decision whose fresh id nothing cites yet: the log's own numbering replaces it."""
    return _add_numbered(text, _stripped(decision))


def replace_decision(
    text: str, old: Decision, new: Decision, field_names: FieldNames = NO_NAMES
) -> str:
    """Put `new` in the place of `old`, which was read from `text`."""
    return amend(text, old, _stripped(new), field_names)


def new_adr(decision: Decision, like: str | None, number: int = 0) -> str:
    """A file for an ADR folder, laid out like the record whose text is `like`.

    A `number`, which the file's name must have too, replaces the decision's fresh id.
    """
    return new_record(_stripped(decision), like or "", number)


def _stripped(decision: Decision) -> Decision:
    lists = (decision.rejected, decision.applies_to, decision.supersedes)
    rejected, applies_to, supersedes = (tuple(filter(None, map(str.strip, each))) for each in lists)
    title, why = decision.title.strip(), decision.why.strip()
    return Decision(decision.id, title, why, rejected, applies_to, supersedes, decision.superseded)
