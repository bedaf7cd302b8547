"""Add or amend a decision in the style of the file, changing no other byte.

Each edit is tried in several forms, and the first that reads back correctly is kept. So whatever
text is written reads back as that text, apart from the whitespace around it.
"""

import re
import textwrap
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from warmstart.errors import WarmstartError
from warmstart.markdown.document import (
    Document,
    Edit,
    apply_edits,
    insert_after,
    insert_block,
    parse_document,
)
from warmstart.markdown.headings import NO_FIELD_NAMES, FieldNames, split_title
from warmstart.markdown.inline import ESCAPINGS, Escaping, as_code, escape_cell
from warmstart.markdown.locations import Confidence, FieldLocation, Layout
from warmstart.markdown.model import Decision
from warmstart.markdown.outline import Node, build_outline
from warmstart.markdown.read_decisions import (
    LABELS,
    DecisionEntry,
    column_keys,
    decision_label_key,
    decision_log_entries,
    entry_details,
    explicit_id,
    lists_newest_first,
    node_key,
    read_adr,
    read_decisions,
)
from warmstart.markdown.read_handoff import current_locations, decisions_at, read_handoff
from warmstart.markdown.vocabulary import is_filler, language_of, preferred_wording
from warmstart.markdown.write_handoff import (
    bullet_marker,
    candidate_locations,
    hanging_indent,
    has_blank_after_headings,
    removal_edits,
    unwritable_error,
)
from warmstart.text.lines import newline_of

_NAME = "\0"  # the placeholder for the name in a label's template

_Keys = Collection[str] | None  # the keys to write; None for all
_Reader = Callable[[str], Sequence[Decision]]


class _EntryStyle(NamedTuple):
    """Describe how a file lays out a decision's title and labels, and what it calls each label."""

    opener: str  # "## ", the marker of a bullet, "|", or "" for a paragraph in bold
    label: str = f"- {_NAME}:"
    names: Mapping[str, str] = {}
    language: str = "en"
    prefix: str = ""  # "id" or "date", if titles start with one
    separator: str = ""  # between that and the title
    gap_below_title: bool = True
    gap_between: bool = False
    columns: tuple[str, ...] = ()  # of a table
    is_dated: bool = False  # a date follows the id in the title
    date: str = ""  # for a new entry whose id has no date
    successor: str = ""  # the id to name in an entry that is being marked as superseded

    def name(self, key: str) -> str:
        """Return the label for `key`: the file's own, or else the usual one in its language."""
        name = self.names.get(key) or preferred_wording(f"entry.{key}", self.language)
        return name.upper() if self.names and all(map(str.isupper, self.names.values())) else name


class _Located(NamedTuple):
    """Hold an entry, the other decisions of its file, and the reader that finds them."""

    entry: DecisionEntry
    others: list[Decision]
    read: _Reader


class _EntryNumber(NamedTuple):
    """Hold an entry's number as written: "D-012", "ADR 7", or "3." before the title.

    A number without a `separator` after it is the entry's id.
    """

    value: int
    width: int = 1
    prefix: str = ""
    separator: str = ""  # ". " in "3. Use SQLite"


def add_decision(
    text: str, decision: Decision, *, in_handoff: bool, field_names: FieldNames = NO_FIELD_NAMES
) -> str:
    """Add a decision to a log, or to a handoff's `decisions` field, replacing a lone "None"."""
    if not in_handoff:
        return add_decisions(text, [decision])

    def read(attempt: str) -> Sequence[Decision]:
        return read_handoff(attempt, field_names).decisions

    new = _stripped(decision)
    attempts = (
        attempt
        for with_field, location in candidate_locations(text, "decisions", field_names)
        for attempt in _add_to_field(with_field, location, new)
    )
    return _first_valid(attempts, read, read(text), [new])


def add_decisions(text: str, decisions: Sequence[Decision]) -> str:
    """Add decisions, given oldest first, at whichever end of a log has the newest entries."""
    if not decisions:
        return text
    if not text.strip():
        text += "# Decisions\n"
    new = [_stripped(decision) for decision in decisions]
    document = parse_document(text)
    entries = decision_log_entries(document)
    attempts = _apply_each(text, _log_insertions(document, entries, new))
    return _first_valid(attempts, read_decisions, [entry.decision for entry in entries], new)


def add_numbered_decision(text: str, decision: Decision) -> str:
    """Add a decision under the log's next number, or under its own id if the log has no numbers.

    The number replaces the id, so nothing may cite that id yet.
    """
    document = parse_document(text)
    entries = decision_log_entries(document)
    if number := _next_number(entries):
        examples = list(filter(_entry_number, entries))
        example = examples[0 if lists_newest_first(document, entries) else -1]
        style = _detect_style(document, example.node)
        new, style = _apply_number(_stripped(decision), style, number)
        attempts = _apply_each(text, _insertions_by_newest(document, entries, [new], style))
        old = [entry.decision for entry in entries]
        with suppress(WarmstartError):  # fall back to the decision's own id
            return _first_valid(attempts, read_decisions, old, [new])
    return add_decisions(text, [decision])


def replace_decision(
    text: str,
    old: Decision,
    new: Decision,
    field_names: FieldNames = NO_FIELD_NAMES,
    successor: str = "",
) -> str:
    """Rewrite what differs between `old` and `new`, and keep the rest of the entry in `text`.

    If that marks it as superseded, `successor` is the id of the decision that replaces it.
    """
    entry, others, read = _locate(text, old, field_names)
    new = _stripped(new)
    return _first_valid(_amendments(text, entry, new, successor), read, others, [new])


def read_details(text: str, decision: Decision, field_names: FieldNames) -> str:
    """Return the Markdown of an entry that its fields leave out: other labels, prose and code."""
    return entry_details(parse_document(text), _locate(text, decision, field_names).entry)


def add_details(text: str, decision: Decision, details: str, field_names: FieldNames) -> str:
    """End an entry with `details`, unless it has them. Where they do not fit, make them a note."""
    entry, others, read = _locate(text, decision, field_names)
    document = parse_document(text)
    written = " ".join(" ".join(document.source[decision.line - 1 : decision.end]).split())
    if " ".join(details.split()) in written:
        return text
    attempts = _apply_each(text, _detail_edits(document, entry, details))
    return _first_valid(attempts, read, others, [decision])


def new_adr(decision: Decision, like: str | None, number: int = 0) -> str:
    """Return a new file for an ADR folder, laid out like the ADR whose text is `like`.

    A `number`, which the file's name must have too, replaces the decision's id.
    """
    new, like = _stripped(decision), like or ""
    document = parse_document(like)
    title = _adr_heading(document)
    style = _detect_style(document, title) if title else _EntryStyle("# ")
    if number and title:
        new, style = _apply_number(new, style, _adr_number(title.name, number))
    else:
        style = style._replace(prefix="")
    newline = newline_of(like)
    attempts = (newline.join([*lines, ""]) for lines in _renderings(new, style))
    return _first_valid(attempts, _read_adr_as_log, [], [new])


def _stripped(decision: Decision) -> Decision:
    """Strip the whitespace around each text of a decision, and drop empty list items."""

    def strip_all(texts: Iterable[str]) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, texts)))

    return decision._replace(
        title=decision.title.strip(),
        why=decision.why.strip(),
        rejected=strip_all(decision.rejected),
        applies_to=strip_all(decision.applies_to),
        supersedes=strip_all(decision.supersedes),
    )


def _apply_each(text: str, candidates: Iterable[Edit]) -> Iterator[str]:
    """Yield the text that each of the alternative edits gives."""
    return (apply_edits(text, [edit]) for edit in candidates)


def _first_valid(
    attempts: Iterable[str], read: _Reader, old: Sequence[Decision], new: Sequence[Decision]
) -> str:
    """Return the first attempt that reads back as the `old` decisions plus the `new` ones."""
    for attempt in attempts:
        try:
            parsed = read(attempt)
        except WarmstartError:  # sub-bullets that are nested too deep
            continue
        # A new decision without an id matches whichever id the reader gives it.
        written = {decision.without_lines for decision in parsed}
        written |= {decision._replace(id="") for decision in written}
        has_new = all(decision.without_lines in written for decision in new)
        has_old = {decision.id for decision in old} <= {decision.id for decision in parsed}
        if has_new and has_old and len(parsed) == len(old) + len(new):
            return attempt
    raise unwritable_error("the decision")


def _detect_style(document: Document, node: Node) -> _EntryStyle:
    """Return the style of the existing decision in `node`."""
    if node.block.kind == "table":
        header = node.block.children[0]
        columns = tuple(column_keys(header))
        names = dict(zip(columns, header.cells, strict=True))
        return _EntryStyle("|", names=names, language=language_of(header.cells), columns=columns)
    labelled = [child for child in node.children if node_key(child)]
    names = {node_key(child): child.name.partition("(")[0].strip() for child in labelled[::-1]}
    has_canonical_labels = names and names.items() <= LABELS.items()
    language = "en" if has_canonical_labels else language_of(names.values(), document.lines)
    if node.kind != "heading":
        marker = re.match(r"[ \t]*(?:[-+*]|\d+[.)]) ", document.lines[node.line - 1])
        is_bold = node.head.text.startswith("**") and not node_key(node)
        default_opener = "" if is_bold else "- "
        opener = marker[0] if marker else default_opener
        style = _EntryStyle(opener, names=names, language=language)
        has_id = split_title(node.head.text).id
        return style._replace(prefix="id", separator=": ") if has_id else style
    style = _EntryStyle("#" * node.rank + " ", names=names, language=language)
    return _with_label_style(document, _with_title_style(style, node), labelled)


def _with_title_style(style: _EntryStyle, node: Node) -> _EntryStyle:
    title, separator = split_title(node.name), re.search(r" [—–|·-] |: |：|(?<=\d)\. ", node.name)
    date_prefix = "date" if title.date else ""
    return style._replace(
        prefix="id" if title.id else date_prefix,
        is_dated=bool(title.id and title.date),
        separator=separator[0] if separator else " ",
        gap_below_title=not node.children or node.children[0].line > node.block.end + 1,
    )


def _with_label_style(document: Document, style: _EntryStyle, labelled: list[Node]) -> _EntryStyle:
    if not labelled:
        return style
    reasons = (node for node in labelled if node_key(node) in ("why", "context", "decision"))
    example = next(reasons, labelled[0])
    if not example.label:
        return style._replace(label="#" * min(example.rank, 6) + f" {_NAME}", gap_between=True)
    is_spaced = example.kind != "bullet" and not document.source[labelled[-1].line - 2]
    return style._replace(label=_label_template(document, example), gap_between=is_spaced)


def _label_template(document: Document, node: Node) -> str:
    """Return the label of `node` with `_NAME` for its name, keeping its marker and emphasis."""
    assert node.label
    line, start = document.lines[node.line - 1], node.label.start
    prefix = re.sub(r"[^\x00-\x7f【■]+ ?", "", line[:start])  # an emoji belongs to the old name
    suffix = re.sub(r" ?\(.*\)", "", line[start + len(node.name) : node.label.value_start])
    suffix = suffix.replace("？", "：").replace("?", ":").rstrip()
    return prefix + _NAME + suffix


def _read_cell(row: str, column: int) -> str:
    """Return one cell of a table row, as it is written."""
    cells, index = _split_row(row, column)
    return cells[index].strip()


def _replace_cell(row: str, column: int, lines: Sequence[str]) -> str:
    """Return `row` with the contents of one cell replaced by `lines`."""
    cells, index = _split_row(row, column)
    cells[index] = f" {'<br>'.join(lines)} "
    return "|".join(cells)


def _split_row(row: str, column: int) -> tuple[list[str], int]:
    """Return the parts of `row` between its bars, and the index of the one that is `column`."""
    cells = re.split(r"(?<!\\)\|", row)
    index = column + 1 if row.lstrip().startswith("|") else column
    return cells + [""] * (index + 1 - len(cells)), index


def _renderings(decision: Decision, style: _EntryStyle) -> Iterator[list[str]]:
    """Yield forms of `decision`, from the closest to `style` to the surest to read back."""
    if style.columns:
        empty_row = "|" + " |" * len(style.columns)
        yield from ([_render_row(empty_row, decision, style, escaping)] for escaping in ESCAPINGS)
        return
    minimal, full, strongest = ESCAPINGS
    default_style = _EntryStyle(style.opener)
    yield _render_entry(decision, style, minimal)
    yield _render_entry(decision, style._replace(prefix="", is_dated=False), full)
    yield _render_entry(decision, default_style, full)
    yield _render_entry(decision, default_style, strongest)


def _render_entry(
    decision: Decision, style: _EntryStyle, escaping: Escaping, keys: _Keys = None
) -> list[str]:
    """Return the title line of a decision, followed by its labelled texts."""
    title, labelled = escaping.line(decision.title), _texts_to_write(decision, style, keys)
    if style.is_dated and style.date:
        title = style.date + style.separator + title
    if prefix := {"id": decision.id, "date": _entry_date(decision, style)}.get(style.prefix):
        title = prefix + style.separator + title
        labelled = [pair for pair in labelled if pair != ("id", prefix)]
    blocks = [_render_labelled(style, key, text, escaping) for key, text in labelled]
    if not style.opener.startswith("#"):
        return hanging_indent(style.opener, "\n".join([f"**{title}**", *map("\n".join, blocks)]))
    lines = [style.opener + title]
    for index, block in enumerate(blocks):
        has_gap = style.gap_between if index else style.gap_below_title
        lines += ["", *block] if has_gap else block
    return lines


def _render_labelled(style: _EntryStyle, key: str, text: str, escaping: Escaping) -> list[str]:
    name = style.name(key)
    label = style.label.replace(_NAME, name)
    if label.startswith("#"):
        label = f"{name}: " if key in ("id", "date") else f"{label}\n\n"
    elif not label.endswith("："):
        label += " "
    if marker := re.match(r"[ \t]*[-+*] ", label):
        return hanging_indent(marker[0], label[marker.end() :] + escaping.item(text))
    return (label + escaping.prose(text)).split("\n")


def _render_row(
    row: str, decision: Decision, style: _EntryStyle, escaping: Escaping, keys: _Keys = None
) -> str:
    """Fill in a table row. A text with no column goes under the title, with its label."""
    title_column = _title_column(style)
    cells = {title_column: [escape_cell(escaping.line(decision.title))]}
    if keys is not None and "title" not in keys:
        title, *details = _read_cell(row, style.columns.index(title_column)).split("<br>")
        kept = (line for line in details if decision_label_key(line.partition(":")[0]) not in keys)
        cells[title_column] = [title, *kept]
    for key, text in _texts_to_write(decision, style, keys):
        escaped = escape_cell(escaping.line(text))
        if key in style.columns:
            cells.setdefault(key, []).append(escaped)
        else:
            cells[title_column].append(f"{style.name(key)}: {escaped}")
    for key, lines in cells.items():
        row = _replace_cell(row, style.columns.index(key), lines)
    return row


def _title_column(style: _EntryStyle) -> str:
    keys = (key for key in ("title", "decision", "") if key in style.columns)
    return next(keys, style.columns[0])


def _texts_to_write(decision: Decision, style: _EntryStyle, keys: _Keys) -> list[tuple[str, str]]:
    """Return the key and text of each label to write, in order."""
    status = "accepted" if "status" in style.names else ""
    if decision.superseded:
        status = "superseded"
    has_context_only = "context" in style.names and "why" not in style.names and keys is None
    has_sections = style.label.startswith("#")
    facts = [
        ("id", decision.id),
        ("date", _entry_date(decision, style) if "date" in style.names else ""),
        ("status", status and preferred_wording(status, style.language)),
        ("superseded_by", style.successor),
        ("context" if has_context_only else "why", decision.why),
        ("decision", decision.title if has_sections and "decision" in style.names else ""),
        *(("rejected", option) for option in decision.rejected),
        ("applies_to", ", ".join(map(as_code, decision.applies_to))),
        *(("forbids", as_code(text)) for text in decision.forbids),
        *(("keeps", as_code(text)) for text in decision.keeps),
        ("frozen", "yes" if decision.frozen else ""),
        ("existing", ", ".join(map(as_code, decision.existing))),
        ("amendment", str(decision.amendment or "")),
        *(("supersedes", old_id) for old_id in decision.supersedes),
    ]
    return [(key, text) for key, text in facts if text and (keys is None or key in keys)]


def _entry_date(decision: Decision, style: _EntryStyle) -> str:
    """Return the date that the decision's id starts with, or else the style's."""
    return decision.id[:10] if re.match(r"\d{4}-\d\d-\d\d", decision.id) else style.date


def _parse_number(heading: str, id: str) -> _EntryNumber | None:
    """Parse the number that ends an id, or else the one that opens a heading."""
    if match := re.fullmatch(r"(\D{0,20}|\D{1,8}\d-)([0-9]{1,5})", id):
        return _EntryNumber(int(match[2]), len(match[2]), match[1])
    match = re.match(r"([0-9]{1,4})([.):] |、| [—–-] )", heading)
    return _EntryNumber(int(match[1]), len(match[1]), separator=match[2]) if match else None


def _entry_number(entry: DecisionEntry) -> _EntryNumber | None:
    """Return the entry's number, if it has one. The slug "use-http-2" has none."""
    return _parse_number(entry.node.name, explicit_id(entry.decision))


def _adr_number(heading: str, value: int) -> _EntryNumber:
    """Return `value` in the format of the number in an ADR's heading, or zero if it has none."""
    example = _parse_number(heading, split_title(heading).id)
    return example._replace(value=value) if example else _EntryNumber(0)


def _next_number(entries: Iterable[DecisionEntry]) -> _EntryNumber | None:
    """Return the next number of the series that most entries belong to."""
    used = [number for entry in entries if (number := _entry_number(entry))]
    prefix_counts = Counter(number.prefix for number in used)
    usual_prefix = max(prefix_counts, key=prefix_counts.__getitem__, default="")
    last = max((number for number in used if number.prefix == usual_prefix), default=None)
    return last and last._replace(value=last.value + 1)


def _apply_number(
    decision: Decision, style: _EntryStyle, number: _EntryNumber
) -> tuple[Decision, _EntryStyle]:
    """Replace the decision's id with `number`, and keep the id's date in the style."""
    written = f"{number.prefix}{number.value:0{number.width}}" if number.value else ""
    style = style._replace(date=decision.id[:10])
    if number.separator and style.opener.startswith("#"):
        style = style._replace(opener=style.opener + written + number.separator)
    return decision._replace(id="" if number.separator else written), style


def _adr_heading(document: Document) -> Node | None:
    """Return the heading that contains the whole of an ADR."""
    nodes = build_outline(document, document.blocks)
    return next((node for node in nodes if node.kind == "heading"), None)


def _read_adr_as_log(text: str) -> list[Decision]:
    """Read an ADR as a log with one entry."""
    return [decision] if (decision := read_adr(text, "")) else []


def _log_insertions(
    document: Document, entries: list[DecisionEntry], new: Sequence[Decision]
) -> Iterator[Edit]:
    """Yield candidate edits: by the newest entry, in an empty table, then at the file's end."""
    if entries:
        yield from _insertions_by_newest(document, entries, new)
    for block in document.blocks:
        if block.kind == "table" and len(block.children) == 1:
            style = _detect_style(document, Node("text", block))
            yield from (insert_after(block.end, lines) for lines in _render_all(new, style, []))
    language = language_of(block.text for block in document.blocks if block.level)
    gap = [""] if any(document.source[-1:]) else []
    for lines in _render_all(new, _EntryStyle("## ", language=language), [""]):
        yield insert_after(len(document.source), gap + lines)


def _insertions_by_newest(
    document: Document,
    entries: list[DecisionEntry],
    new: Sequence[Decision],
    style: _EntryStyle | None = None,
) -> Iterator[Edit]:
    """Yield candidate edits that insert `new` next to the newest entry."""
    newest_first = lists_newest_first(document, entries)
    newest = entries[0 if newest_first else -1]
    style = style or _detect_style(document, newest.node)
    gap = [] if newest.node.kind == "bullet" or newest.is_row else [""]
    if newest_first:
        for lines in _render_all(new[::-1], style, gap):
            yield insert_after(newest.decision.line - 1, lines + gap)
    else:
        end = newest.decision.end
        gap_below = gap if any(document.source[end : end + 1]) else []
        for lines in _render_all(new, style, gap):
            yield insert_after(end, gap + lines + gap_below)


def _render_all(new: Sequence[Decision], style: _EntryStyle, gap: list[str]) -> Iterator[list[str]]:
    """Yield each form of all the `new` decisions, with `gap` between them."""
    for forms in zip(*(_renderings(decision, style) for decision in new), strict=True):
        yield [line for lines in forms for line in (*gap, *lines)][len(gap) :]


def _add_to_field(text: str, location: FieldLocation, new: Decision) -> Iterator[str]:
    """Yield candidate texts with `new` added to the handoff field at `location`."""
    document = parse_document(text)
    if entries := decisions_at(document, location):
        yield from _apply_each(text, _insertions_by_newest(document, entries, [new]))
    elif location.node:
        fillers = location.items if all(is_filler(item.text) for item in location.items) else ()
        ends = [node.end for node in location.children if node.block.kind != "rule"]
        keeps_items = len(fillers) < len(location.items)
        gap = [""] if keeps_items or (not ends and has_blank_after_headings(document)) else []
        for lines in _renderings(new, _style_for_empty_field(document, location, location.node)):
            addition = insert_after(max(ends, default=location.node.block.end), gap + lines)
            yield apply_edits(text, [*removal_edits(document, fillers), addition])


def _style_for_empty_field(document: Document, location: FieldLocation, node: Node) -> _EntryStyle:
    is_canonical = location.confidence == Confidence.CANONICAL
    language = "en" if is_canonical else language_of([location.title])
    opener = "#" * (node.rank + 1) if node.rank < 6 else bullet_marker(document)
    return _EntryStyle(f"{opener} ", language=language)


def _detail_edits(document: Document, entry: DecisionEntry, details: str) -> Iterator[Edit]:
    """Yield candidate edits that add `details` to an entry, the most faithful first."""
    style = _detect_style(document, entry.node)._replace(names={"other": "Notes"})
    line, end = entry.decision.line, entry.decision.end
    if entry.is_row:
        row, column = document.source[line - 1], style.columns.index(_title_column(style))
        for escaping in ESCAPINGS:
            note = escape_cell(escaping.line(f"Notes: {details}"))
            yield Edit(line, end, [_replace_cell(row, column, [_read_cell(row, column), note])])
        return
    indent = " " * len(style.opener) if entry.node.kind == "bullet" else ""
    gap = [] if details.startswith("- ") and not style.gap_between else [""]
    yield insert_after(end, gap + textwrap.indent(details, indent).split("\n"))
    for escaping in ESCAPINGS:
        note = "\n".join(_render_labelled(style, "other", details, escaping))
        yield insert_after(end, ["", *textwrap.indent(note, indent).split("\n")])


def _locate(text: str, decision: Decision, names: FieldNames) -> _Located:
    for entries, read in _interpretations(text, decision, names):
        for entry in entries:
            if entry.decision == decision:
                others = [other.decision for other in entries if other is not entry]
                return _Located(entry, others, read)
    cause = f"the decision {decision.id} is no longer in the file"
    raise WarmstartError(cause, "run the command again")


def _interpretations(
    text: str, old: Decision, names: FieldNames
) -> Iterator[tuple[list[DecisionEntry], _Reader]]:
    """Yield the entries of `text` and their reader: as a handoff, as a log, then as an ADR."""
    document = parse_document(text)
    entries = [
        entry
        for location in current_locations(Layout(document, names))
        for entry in decisions_at(document, location)
    ]
    yield entries, lambda attempt: read_handoff(attempt, names).decisions
    yield decision_log_entries(document), read_decisions
    if title := _adr_heading(document):

        def read(attempt: str) -> list[Decision]:  # its id may come from the name of the file
            return [adr._replace(id=adr.id or old.id) for adr in _read_adr_as_log(attempt)]

        if [adr._replace(id=old.id) for adr in read(text)] == [old]:
            yield [DecisionEntry(old, title)], read


def _amendments(text: str, entry: DecisionEntry, new: Decision, successor: str) -> Iterator[str]:
    """Yield candidate texts in which `entry` is changed to say `new`."""
    document, node, old = parse_document(text), entry.node, entry.decision
    style = _detect_style(document, node)._replace(prefix="", is_dated=False, successor=successor)
    keys = _changed_keys(old, new)
    removals = [Edit(child.line, child.end) for child in node.children if node_key(child) in keys]
    for escaping in ESCAPINGS:
        if entry.is_row:
            row = _render_row(document.source[old.line - 1], new, style, escaping, keys)
            yield apply_edits(text, [Edit(old.line, old.end, [row])])
            continue
        title, *lines = _render_entry(new, style, escaping, keys)
        title_edits = [Edit(node.line, node.head.end, [title])] if "title" in keys else []
        if style.gap_between and removals:  # each label has a paragraph or a section, so stays put
            first, *rest = (_with_gap_above(document, removal) for removal in removals)
            spaced = lines if lines[:1] == [""] else ["", *lines]
            yield apply_edits(text, [*title_edits, first._replace(lines=lines and spaced), *rest])
        # A reader looks for the status near the top.
        places = (node.head.end, old.end) if "status" in keys else (old.end, node.head.end)
        for position in places:
            addition = _insert_labels(document, style, position, lines)
            yield apply_edits(text, [*title_edits, *removals, addition])


def _with_gap_above(document: Document, edit: Edit) -> Edit:
    return edit if document.source[edit.line - 2] else edit._replace(line=edit.line - 1)


def _insert_labels(document: Document, style: _EntryStyle, position: int, lines: list[str]) -> Edit:
    """Return the edit that adds labelled lines, below the blank line if they follow a heading."""
    if lines[:1] != [""]:
        return insert_after(position, lines)
    above, below, after = [*document.source[position - 1 : position + 2], "", ""][:3]
    if style.gap_between or not style.label.lstrip().startswith(("- ", "* ", "+ ")):
        return insert_block(document, position, lines[1:])
    if above.lstrip().startswith("#") and not below and after.startswith(style.label[:2]):
        return insert_after(position + 1, lines[1:])
    if re.match(r"\s|[-+*] ", above):
        return insert_after(position, lines[1:])
    return insert_block(document, position, lines[1:])


def _changed_keys(old: Decision, new: Decision) -> set[str]:
    keys = {key for key in Decision._fields if getattr(old, key) != getattr(new, key)}
    keys -= {"line", "end"}
    if "title" in keys:  # the id may have come from it
        keys.add("id")
    return keys | {"status", "superseded_by"} if "superseded" in keys else keys
