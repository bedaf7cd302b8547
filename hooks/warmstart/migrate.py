"""Convert what formats 1 and 2 stored, in memory.

A pin can move without `update`, the gate reads a base that has not been updated, and old branches
land later. So the readers pass what they are given through here. No other module knows old formats.
"""

import math
import posixpath
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise, takewhile

from warmstart.config import ANSWERS_PATH, ANSWERS_PATHS, Config
from warmstart.errors import WarmstartError
from warmstart.format import layout
from warmstart.format.decision_entry import (
    BINDING_KEYS,
    Labelled,
    build_decision,
    bullet_key,
    entry_title,
    first_text,
    has_stray_labels,
    label_key,
    read_labels,
    says_superseded,
)
from warmstart.format.decision_ids import GENERATED_ID, Title, split_title
from warmstart.format.document import (
    Block,
    Document,
    cell_lines,
    cell_text,
    marked_ranges,
    strip_comments,
)
from warmstart.format.headings import FieldNames, field_named
from warmstart.format.inline import find_label
from warmstart.format.parsed import Decision, Handoff, Item
from warmstart.format.read_handoff import SINGLE_FIELDS, find_fields, read_fields
from warmstart.format.vocabulary import is_placeholder, normalize_name, phrases
from warmstart.git.snapshots import Snapshot
from warmstart.text.lines import decode_file

# Settings and records


def move_rendered_answers(files: dict[str, bytes]) -> dict[str, bytes]:
    """Return a rendered template's files, with the answers at today's path.

    An update renders the revision that seeded the project, and format 1's names its own path.
    """
    return {ANSWERS_PATH if path in ANSWERS_PATHS else path: data for path, data in files.items()}


# Decisions
#
# Formats 1 and 2 wrote a decision in the layout of its neighbours: under any heading, as a bullet,
# as a paragraph or as a table row. Those with an id, paths or a check are still read.

_BOLD_TITLE = r"\*\*[^*]{1,300}(?<![:：])\*\*(?![:：])"
_TEMPLATE_WORDS = (  # a heading with both words of a pair opens a form to copy
    (r"\btemplate\b", r"\b(?:decisions?|entry|entries|adrs?|session|new|copy)\b"),
    (r"\bformat\b", r"\b(?:entry|entries)\b"),
    ("模板", "决策|记录|条目"),
)
_FIRST_CLAUSE = (
    r"(.{1,300}?)(?=: | [—–-] |：|\. |。|[,;]? \(?(?:because|since|so that|to avoid|so) )"
)


def with_old_log_entries(
    document: Document, entries: Sequence[Decision], is_notes: bool
) -> list[Decision]:
    """Return a log's standard `entries`, with the decisions that it has in other layouts."""
    old = [d for d in _old_decisions(document) if not is_notes or _is_marked(document, d)]
    if {decision.line for decision in old} <= {entry.line for entry in entries}:
        return list(entries)
    # Such a log also has headings that are no decisions: categories, dates, an index.
    labelled = {
        heading.line
        for heading, *body in _headed_sections(document.blocks)
        if {"id", "why"} & read_labels(document, body).keys()
    }
    kept = [entry for entry in _outside(entries, old) if entry.line in labelled]
    return sorted([*old, *kept], key=_position)


def _is_marked(document: Document, entry: Decision) -> bool:
    """Return whether an entry has more than a team's own number, such as a column gives it."""
    text = "\n".join(document.lines[entry.line - 1 : entry.end])
    labels = re.findall(r"(?m)(?:^|>)([^:：】<>\n]{1,40})[:：】]", text)
    has_id = "id" in map(label_key, labels) or re.match(GENERATED_ID, entry.id)
    return bool(has_id or entry.applies_to or entry.has_checks or entry.supersedes)


def _position(decision: Decision) -> tuple[float, int]:
    """Return a key that sorts a numbered log oldest first, whichever way it runs."""
    number = re.fullmatch(r"\D*(\d{1,5})", decision.id)
    return int(number[1]) if number else math.inf, decision.line


def _with_old_decisions(handoff: Handoff, document: Document, field_names: FieldNames) -> Handoff:
    """Return a handoff with its decisions in other layouts.

    Format 1 also wrote bullets under a mere label, so one with an `Id` counts anywhere.
    """
    fields = [
        range(section[0].end + 1, section[-1].end + 1)
        for section in _headed_sections(document.blocks)
        if field_named(document.title(section[0]), field_names) == "decisions"
    ]

    def is_decision(entry: Decision) -> bool:
        first, *rest = document.lines[entry.line - 1 : entry.end]
        has_id = not first.startswith("#") and any(re.match(r"\W*Id:", line) for line in rest)
        return has_id or any(entry.line in lines for lines in fields)

    old = list(filter(is_decision, _old_decisions(document)))
    decisions = [*old, *_outside(handoff.decisions, old)]
    return handoff._replace(decisions=tuple(sorted(decisions, key=lambda each: each.line)))


def _outside(entries: Sequence[Decision], old: Sequence[Decision]) -> list[Decision]:
    """Return the entries that contain none of the `old` decisions."""
    starts = {decision.line for decision in old}
    return [entry for entry in entries if starts.isdisjoint(range(entry.line, entry.end + 1))]


def _old_decisions(document: Document) -> list[Decision]:
    """Return every decision that has an id, paths or a check. A row may only index one."""
    opening = list(takewhile(lambda block: not block.level, document.blocks))
    found = [*_listed_decisions(document, opening, 1), *_headed_decisions(document)]
    tables = (block for block in document.blocks if block.kind == "table")
    rows = {row.line for table in tables for row in table.children}
    in_full = {d.id for d in found if d.line not in rows and not d.amendment}
    return [d for d in found if d.line not in rows or d.id not in in_full]


def _headed_decisions(document: Document) -> Iterator[Decision]:
    """Yield the decisions that each heading opens, or else lists."""
    read_until = retired_until = 0
    for heading, *body in _headed_sections(document.blocks):
        if heading.line <= read_until:
            continue
        name, labelled = strip_comments(heading.text), read_labels(document, body)
        end = max(b.end for b in (heading, *body) if b.kind not in ("rule", "comment"))
        if _is_template(name) and "id" not in labelled and not re.search("[1-9]", name[:12]):
            read_until = end
            continue
        title = entry_title(name, labelled)
        is_file_title = heading.level == 1 and not (title.id or "id" in labelled)
        direct = list(takewhile(lambda block: not block.level, body))
        found = list(_listed_decisions(document, direct, 1 if is_file_title else 2))
        above = read_labels(document, (b for b in direct if found and b.end < found[0].line))
        entry = None if is_file_title else _binding(title, labelled, heading.line, end)
        if entry and (not found or {"id", "why"} & above.keys()):
            found, read_until = [entry], end
        elif says_superseded(name):
            retired_until = max(retired_until, end)
        yield from (d._replace(superseded=d.superseded or d.line <= retired_until) for d in found)


def _is_template(name: str) -> bool:
    """Return whether a heading opens a form to copy: "Entry template", "ADR-NNN: Title"."""
    normalized = normalize_name(name[:160])
    has_blank = re.search(r"YYYY|[-_ ](?:NNN|XXX)|\b[A-Z]{1,3}-0*(?:N+|X+)\b", name)
    is_described = any(
        re.search(form, normalized) and re.search(of, normalized) for form, of in _TEMPLATE_WORDS
    )
    return bool(has_blank) or is_described or normalized in phrases("template")


def _headed_sections(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    """Yield each heading, of any level, with all the blocks under it."""
    for index, heading in enumerate(blocks):
        if level := heading.level:
            later = (blocks[position] for position in range(index + 1, len(blocks)))
            yield [heading, *takewhile(lambda block: not 0 < block.level <= level, later)]


def _binding(title: Title, labelled: Labelled, line: int, end: int) -> Decision | None:
    """Return the decision, if it has paths or a check, or else an id and a reason."""
    decision = build_decision(title, labelled, line, end)
    is_labelled = not labelled.keys().isdisjoint(BINDING_KEYS) or re.match(GENERATED_ID, title.id)
    has_id = "id" in labelled or title.id or decision.supersedes
    binds = decision.applies_to or decision.has_checks or (has_id and decision.why)
    return decision if is_labelled and binds and not is_placeholder(decision.title) else None


def _listed_decisions(
    document: Document, blocks: Sequence[Block], min_paragraphs: int
) -> Iterator[Decision]:
    """Yield the decisions written as bullets, paragraphs or table rows among `blocks`."""
    titled = {block.line for block in blocks if _is_titled_paragraph(document, block)}
    titled = titled if len(titled) >= min_paragraphs else set()  # or it is only emphasis
    starts = [
        index
        for index, block in enumerate(blocks)
        if block.line in titled or block.kind == "table" or _is_titled_bullet(document, block)
    ]
    for start, following in pairwise([*starts, len(blocks)]):
        first, *later = blocks[start:following]
        if first.kind == "table":
            yield from _row_decisions(first)
        elif entry := _listed_decision(document, first, later):
            yield entry
        else:
            yield from _listed_decisions(document, first.children[1:], min_paragraphs)


def _is_titled_bullet(document: Document, block: Block) -> bool:
    key = bullet_key(document, block)
    return key == "decision" or (block.kind == "item" and not key and len(block.children) > 1)


def _is_titled_paragraph(document: Document, block: Block) -> bool:
    if block.kind != "paragraph":
        return "<summary>" in block.text
    if key := _line_key(document.first_line(block)):
        return key == "decision"
    title = split_title(block.text)
    return bool(title.id or title.date or re.match(_BOLD_TITLE, block.text))


def _line_key(line: str) -> str:
    label = find_label(line.strip())
    return label_key(label.name) if label else ""


def _listed_decision(document: Document, first: Block, later: Sequence[Block]) -> Decision | None:
    """Return the decision that a bullet or a paragraph opens, and `later` blocks may continue."""
    head, *body = first.children or [first]
    prose = () if first.kind == "item" else ("paragraph", "tag")
    body += takewhile(lambda block: block.kind in prose or bullet_key(document, block), later)
    wrapped = takewhile(lambda line: not _line_key(line), document.lines[head.line : head.end])
    lines = [document.first_line(first), *map(str.strip, wrapped)]
    if head.line + len(lines) <= head.end:  # labels follow the title in its paragraph
        body.insert(0, head._replace(line=head.line + len(lines)))
    raw, labelled = " ".join(lines), read_labels(document, body)
    raw = re.sub(r"<[^<>]*>", "", raw) if first.kind == "tag" else raw
    if "id" in labelled:
        title = Title(cell_text(raw[2:-2] if raw[:2] == raw[-2:] == "**" else raw))
    else:
        title, reason = _split_sentence(raw)
        labelled[""] = [*filter(None, [reason]), *labelled.get("", ())]
    return _binding(title, labelled, first.line, [first, *body][-1].end)


def _split_sentence(raw: str) -> tuple[Title, str]:
    """Split a one-line decision into its title and its reason."""
    title = entry_title(raw, {})
    text = title.text
    if raw.startswith("**") and text.count("**") % 2:  # the id was inside the emphasis
        text = f"**{text}"
    if match := re.match(r"\*\*(.{1,300}?)\*\*", text) or re.match(_FIRST_CLAUSE, text):
        reason = text[match.end() :].lstrip(" .。:：,;—–-")
        return title._replace(text=match[1].strip(" .:：")), reason
    return title, ""


def _row_decisions(table: Block) -> Iterator[Decision]:
    """Yield the decisions in a table. A cell's later lines may have labels of their own."""
    header, *rows = table.children
    keys = ["id" if cell == "#" else label_key(cell.partition("/")[0]) for cell in header.cells]
    for row in rows:
        labelled: Labelled = {}
        for key, cell in zip(keys, row.cells, strict=True):
            for number, line in enumerate(cell_lines(cell)):
                label = find_label(line) if number else None
                if label and (own_key := label_key(label.name)):
                    labelled.setdefault(own_key, []).append(cell_text(line[label.value_start :]))
                else:
                    labelled.setdefault(key, []).append(cell_text(line))
        text = first_text(labelled, "") if {"title", "decision"}.isdisjoint(keys) else ""
        title = Title(text, date=first_text(labelled, "date"))
        is_about_decisions = "why" in labelled or "decision" in keys or {"id", "title"} <= {*keys}
        if is_about_decisions and (entry := _binding(title, labelled, row.line, row.end)):
            yield entry


# Handoffs

_ENTRY_START = "<!-- warmstart: entry "
_FOLDED = r"(?m)^# Folded: (.+)"
_ORIGIN = r"\s\(from\s+`([^`\n]+)`\)\.?\Z"
_ENTRY_MARKERS = (
    r"(?ms)^<!-- warmstart: entry \w+ -->\s*?\n(?=#)(.*?)^\s*<!-- warmstart: end -->\r?\n?"
)
MOVED_HEADING = "# Done before "  # starts what `tidy` adds today, and so ends a folded handoff


def handoff(read: Handoff, document: Document, field_names: FieldNames) -> Handoff:
    """Return a handoff with its dated entries and old decisions, and each `(from …)` as a tag."""
    if any(line.startswith(_ENTRY_START) for line in document.source):
        read = _with_entries(read, document, field_names)
    if has_stray_labels(document, read.decisions):
        read = _with_old_decisions(read, document, field_names)
    sections = (
        each._replace(items=tuple(map(_converted_item, each.items)))
        if each.field in ("pending", "closes")
        else each
        for each in read.sections
    )
    return read._replace(sections=tuple(sections))


def without_entry_markers(text: str) -> str:
    """Return a file of notes in which the dated entries are notes too, for the block to take."""
    return re.sub(_ENTRY_MARKERS, r"\1", text)


def folded_handoffs(archive: str) -> list[tuple[str, str]]:
    """Return the id and the text of each handoff that `tidy` once moved into the archive."""
    _, *parts = re.split(_FOLDED, archive)
    bodies = (body.partition(f"\n{MOVED_HEADING}")[0].strip() + "\n" for body in parts[1::2])
    return list(zip(map(str.strip, parts[::2]), bodies, strict=True))


def unlisted_notes(snapshot: Snapshot, config: Config, was_seeded: bool) -> list[str]:
    """Return the files that an older release adopted in another layout.

    A config that was not seeded has adopted only those that it excuses, or that have an entry.
    """
    paths, notes = config.paths, []
    excused = {
        pattern.removeprefix("/")
        for pattern, severities in config.per_file.items()
        if {*severities.values()} - {"error"}
    }
    in_folder = sorted(path for path in excused if posixpath.dirname(path) == paths.handoffs)
    for path in dict.fromkeys((paths.progress, paths.decisions, *in_folder)):
        with suppress(WarmstartError, OSError):  # whoever reads the file will say why it cannot
            text = decode_file(snapshot.read(path) or b"", path)
            if text and (was_seeded or path in excused or _ENTRY_START in text):
                is_log = path == paths.decisions != paths.progress
                notes += [path] if _has_other_layout(text, is_log, config) else []
    return notes


def _has_other_layout(text: str, is_log: bool, config: Config) -> bool:
    """Return whether a file is neither standard, nor a standard one that someone has added to."""
    if is_log:
        return not layout.is_standard_log(text) and "- Id: logbook-in-repository" not in text
    if _ENTRY_START in text or "<!-- warmstart: handoff -->" in text:
        return True
    return not layout.is_standard_handoff(text, config) and layout.own_headings(text, config) < 3


def _converted_item(item: Item) -> Item:
    """Turn an origin into a tag. A failing test that came back no longer needs its mark."""
    if item.text.startswith("Failing test: ") and " (again)" in item.text and not item.tags:
        times = str(item.text.count(" (again)"))
        text = re.sub(_ORIGIN, "", item.text).replace(" (again)", "")
        return item._replace(
            text=text, tags=(("id", f"{zlib.crc32(text.encode()):08x}"), ("again", times))
        )
    if item.tags or "(from" not in item.text or not (origin := re.search(_ORIGIN, item.text)):
        return item
    return item._replace(text=item.text[: origin.start()], tags=(("from", origin[1]),))


def _with_entries(read: Handoff, document: Document, field_names: FieldNames) -> Handoff:
    """Add the fields of the dated entries. The newest objective, steps and result count.

    If the team's notes had a list of open items, new ones went there instead, so it stays open.
    """
    entries = [
        [block for block in document.blocks if block.line in lines[1:-1]]
        for lines in marked_ranges(document, "entry")
    ]
    sections, decisions = list(read.sections), list(read.decisions)
    for _, *blocks in sorted(filter(None, entries), key=lambda each: each[0].text, reverse=True):
        taken = {each.field for each in sections if each.field in SINGLE_FIELDS}
        fields = find_fields(document, blocks, field_names)
        entry = read_fields(document, [each for each in fields if each.field not in taken])
        sections[len(read.sections) : len(read.sections)] = entry.sections
        decisions[len(read.decisions) : len(read.decisions)] = entry.decisions
    if all(each.field != "pending" for each in sections):
        fields = find_fields(document, document.blocks, field_names)
        lists = [each for each in fields if each.field == "pending"]
        sections += read_fields(document, lists).sections
    return read._replace(sections=tuple(sections), decisions=tuple(decisions))
