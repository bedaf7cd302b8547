"""Decisions without headings: bullets, table rows, and paragraphs that open with an id."""

import re
from collections.abc import Iterator, Sequence

from warmstart.logbook.blocks import Block
from warmstart.logbook.document import Document, cell_lines, cell_text
from warmstart.logbook.labels import find_label
from warmstart.logbook.reading.entry import TELLING, Entry, Facts, decision, first, gather, key_of
from warmstart.logbook.reading.outline import Part
from warmstart.logbook.reading.titles import ID, Title, split_title
from warmstart.logbook.wording import is_filler

_BOLD_TITLE = r"\*\*(.{1,300}?)\*\*"
_FIRST_CLAUSE = (
    r"(.{1,300}?)(?=: | [—–-] |：|\. |。|[,;]? \(?(?:because|since|so that|to avoid|so) )"
)


def listed_entries(document: Document, parts: Sequence[Part]) -> Iterator[Entry]:
    """The decisions among `parts`, none of which is a heading."""
    openers = _openers(parts)
    for opener, *rest in _runs(parts, openers):
        if opener.block.kind == "table":
            yield from _rows(opener)
        elif opener in openers and (entry := _entry(document, opener, rest)):
            yield entry


def _openers(parts: Sequence[Part]) -> set[Part]:
    """The parts that may open a decision. One paragraph alone in bold is only emphasis."""
    every = [*parts, *(child for part in parts if part.shape == "label" for child in part.parts)]
    sure = set(filter(_opens_entry, every))
    bold = set(filter(_has_bold_title, parts))
    return sure | bold if len(bold) > 1 and all(p.shape == "bullet" for p in sure) else sure


def _opens_entry(part: Part) -> bool:
    if part.shape in ("label", "banner"):
        return key_of(part.name) == "decision" or split_title(part.name).is_marked
    if part.block.kind == "paragraph":
        return bool(re.match(rf"\*\*(?:{ID})|(?:{ID}) [—–-] ", part.block.text))
    return part.shape == "bullet"


def _has_bold_title(part: Part) -> bool:
    """Above plain bullets it is a category, and with a colon it is a label."""
    if part.block.kind != "paragraph" or key_of(part.name):
        return False
    is_category = part.parts and part.parts[0].shape == "bullet" and not key_of(part.parts[0].name)
    return not is_category and bool(
        re.match(r"\*\*[^*]{1,300}(?<![:：])\*\*(?![:：])", part.block.text)
    )


def _runs(parts: Sequence[Part], openers: set[Part]) -> list[list[Part]]:
    """Each part that may open a decision, with the parts that go on with it."""
    runs: list[list[Part]] = []
    for part in parts:
        if runs and runs[-1][0] in openers and _goes_on(runs[-1], part, part in openers):
            runs[-1].append(part)
        elif part.shape == "label" and part not in openers:
            runs += [[child] for child in part.parts]
        elif key_of(part.name) in ("", "decision"):
            runs.append([part])
    return runs


def _goes_on(run: list[Part], part: Part, may_open: bool) -> bool:
    key, is_bullet = key_of(part.name), run[0].shape == "bullet"
    if key == "decision":
        return not is_bullet and all(key_of(each.name) != key for each in run)
    is_prose = part.shape == "text" and part.block.kind == "paragraph" and not may_open
    return bool(key) or (is_prose and not is_bullet)


def _entry(document: Document, part: Part, rest: list[Part]) -> Entry | None:
    opening, *more = document.lines[part.line - 1 : part.head.end]
    raw = " ".join(map(str.strip, [opening[document.columns(part.block)[0] :], *more]))
    raw = part.name if part.block.kind == "tag" else raw
    if not raw or is_filler(raw):
        return None
    facts = gather(document, [*part.parts, *rest])
    if "id" in facts:
        title = Title(cell_text(raw[2:-2] if raw[:2] == raw[-2:] == "**" else raw))
    else:
        title, reason = _sentence(raw)
        facts[""] = [reason] * bool(reason) + facts.get("", [])
    is_sure = title.is_marked or not TELLING.isdisjoint([*facts, key_of(part.name)])
    return Entry(decision(title, facts, part.line, [part, *rest][-1].end), part, is_sure)


def _sentence(raw: str) -> tuple[Title, str]:
    """Cut a one-line decision into its title and its reason."""
    title = split_title(raw)
    text = title.text
    if (label := find_label(text)) and key_of(label.name) == "decision":
        text = text[label.value :]
    if raw.startswith("**") and text.count("**") % 2:  # the id was inside the emphasis
        text = f"**{text}"
    if cut := re.match(_BOLD_TITLE, text) or re.match(_FIRST_CLAUSE, text):
        return title._replace(text=cut[1].strip(" .:：")), text[cut.end() :].lstrip(" .。:：,;—–-")
    return title._replace(text=text), ""


def column_keys(header: Block) -> list[str]:
    """Which part of a decision each column of a table holds."""
    return ["id" if cell == "#" else key_of(cell.partition("/")[0]) for cell in header.cells]


def _rows(part: Part) -> Iterator[Entry]:
    header, *rows = part.block.children
    keys = column_keys(header)
    is_sure = not {"decision", "why"}.isdisjoint(keys) or {"id", "title"} <= set(keys)
    is_index = "id" in keys and not {"date", "status"}.isdisjoint(keys)
    if not (is_sure or is_index) or keys[0] in ("other", "rejected"):  # or it compares options
        return
    for row in rows:
        facts = _row_facts(keys, row)
        text = first(facts, "") if {"title", "decision"}.isdisjoint(keys) else ""
        found = decision(Title(text, date=first(facts, "date")), facts, row.line, row.end)
        if found.title and ("id" in facts or not is_filler(found.title)):
            yield Entry(found, part, is_sure)


def _row_facts(keys: list[str], row: Block) -> Facts:
    """A further line in a cell may have a label of its own."""
    facts: Facts = {}
    for key, cell in zip(keys, row.cells, strict=True):
        for number, line in enumerate(cell_lines(cell)):
            label = find_label(line) if number else None
            if label and (own := key_of(label.name)):
                facts.setdefault(own, []).append(cell_text(line[label.value :]))
            else:
                facts.setdefault(key, []).append(cell_text(line))
    return facts
