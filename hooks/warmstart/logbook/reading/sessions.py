"""Session logs: which parts are their entries, and how old each is."""

import re
from collections.abc import Sequence

from warmstart.logbook.document import Document
from warmstart.logbook.reading.dates import moment, newest_first, opens_entry, session_number
from warmstart.logbook.reading.entry import key_of
from warmstart.logbook.reading.names import CANONICAL, Names
from warmstart.logbook.reading.outline import Part
from warmstart.logbook.vocabulary import is_template, phrases, plain

_ARCHIVED = 10**6


def entry_ages(document: Document, parts: Sequence[Part], names: Names) -> dict[Part, int]:
    """For each of these siblings that belongs to an entry of a log, how many entries are newer."""
    others = [p for p in parts if p.shape in ("heading", "banner") and p.name not in CANONICAL]
    others = [part for part in others if not is_template(part.name)]
    titles = {part: title for part in others if (title := _title(document, part, names))}
    titles = titles or {part: title for part in parts if (title := _dated_bullet(document, part))}
    entries = _entries(parts, titles)
    joined = [" ".join(titles.get(part, "")[:150] for part in entry[:2]) for entry in entries]
    order = newest_first(joined) if len(entries) > 1 else []
    archives = [part for part in others if plain(part.name.partition("(")[0]) in phrases("past")]
    ages = {part: age for age, position in enumerate(order) for part in entries[position]}
    return ages | dict.fromkeys(archives, _ARCHIVED)


def is_titled(part: Part) -> bool:
    """Whether a part that belongs to an entry is the one that opens it."""
    return (
        part.shape == "bullet" or bool(moment(part.name)) or session_number(part.name) is not None
    )


def _entries(parts: Sequence[Part], titles: dict[Part, str]) -> list[list[Part]]:
    """A title with nothing under it holds the headings of its own level that follow it."""
    entries: list[list[Part]] = []
    for part in parts:
        is_flat = entries and entries[-1][0].shape == "heading" and not entries[-1][0].parts
        is_its_date = is_flat and len(entries[-1]) == 1 and not moment(entries[-1][0].name)
        if is_flat and (part not in titles or (is_its_date and moment(part.name))):
            entries[-1].append(part)
        elif part in titles:
            entries.append([part])
    return entries


def _title(document: Document, part: Part, names: Names) -> str:
    """The text that holds the date or number of an entry; "" for any other part."""
    clauses = [] if moment(part.name) else re.split(r"(?:—|–|\(|\|| -) ?", part.name[:160])
    numbered = [each for n, each in enumerate(clauses) if _is_session(each, n == 0)]
    if clauses and not numbered:
        return ""
    meaning = names.meaning(part.name)  # as in "Next steps (2026-03-01)"
    if meaning and meaning.exact and meaning.field != "done":
        return ""
    if not numbered:
        return part.name
    dates = (child for child in part.parts[:3] if key_of(child.name) == "date")
    return " ".join([numbered[0][:100], *(document.lines[child.line - 1] for child in dates)])


def _is_session(clause: str, is_first: bool) -> bool:
    """Further on in a title, as in "Summary (session 4)", only "session" itself counts."""
    number = session_number(clause)
    return number is not None if is_first else bool(number) and plain(clause).startswith("ses")


def _dated_bullet(document: Document, part: Part) -> str:
    if part.shape != "bullet" or document.checkbox(part.block):
        return ""
    start = document.columns(part.block)[0]
    text = document.lines[part.line - 1][start : start + 60]
    return text if opens_entry(text) else ""
