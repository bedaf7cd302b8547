"""How a decision is laid out, taken from one that the file already has."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from warmstart.logbook.document import Document
from warmstart.logbook.reading.entry import LABELS, key_of
from warmstart.logbook.reading.listed_entries import column_keys
from warmstart.logbook.reading.outline import Part
from warmstart.logbook.reading.titles import split_title
from warmstart.logbook.vocabulary import language_of, preferred
from warmstart.logbook.writing.new_place import relabel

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


def style_of(document: Document, part: Part) -> EntryStyle:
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


def _with_title(style: EntryStyle, part: Part) -> EntryStyle:
    title, separator = split_title(part.name), re.search(r" [—–|·-] |: |：|(?<=\d)\. ", part.name)
    return style._replace(
        prefix="id" if title.id else "date" if title.date else "",
        is_dated=bool(title.id and title.date),
        separator=separator[0] if separator else " ",
        gap_below_title=bool(part.parts) and part.parts[0].line > part.block.end + 1,
    )


def _with_labels(document: Document, style: EntryStyle, labelled: list[Part]) -> EntryStyle:
    if not labelled:
        return style
    reasons = (part for part in labelled if key_of(part.name) in ("why", "context", "decision"))
    model = next(reasons, labelled[0])
    if not model.label:
        return style._replace(label="#" * min(model.rank, 6) + f" {NAME}", gap_between=True)
    is_spaced = model.shape != "bullet" and not document.source[labelled[-1].line - 2]
    return style._replace(label=relabel(document, model, NAME), gap_between=is_spaced)
