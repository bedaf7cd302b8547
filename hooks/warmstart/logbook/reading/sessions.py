"""Session logs: which parts are their entries, and how old each is."""

from collections.abc import Sequence

from warmstart.logbook.document import Document
from warmstart.logbook.reading.dates import moment, newest_first, opens_entry, session_number
from warmstart.logbook.reading.entry import key_of
from warmstart.logbook.reading.names import CANONICAL, Names
from warmstart.logbook.reading.outline import Part
from warmstart.logbook.vocabulary import phrases, plain

_ARCHIVED = 10**6


def entry_ages(document: Document, parts: Sequence[Part], names: Names) -> dict[Part, int]:
    """For each of these siblings that is an entry of a log, how many entries are newer."""
    headed = [part for part in parts if part.shape in ("heading", "banner")]
    headed = [part for part in headed if part.name not in CANONICAL]
    titles = {part: title for part in headed if (title := _title(document, part, names))}
    titles = titles or {part: title for part in parts if (title := _dated_bullet(document, part))}
    entries = list(titles)
    order = newest_first(list(titles.values())) if len(entries) > 1 else []
    archives = [part for part in headed if plain(part.name.partition("(")[0]) in phrases("past")]
    return {entries[n]: age for age, n in enumerate(order)} | dict.fromkeys(archives, _ARCHIVED)


def _title(document: Document, part: Part, names: Names) -> str:
    """The text that holds the date or number of an entry; "" for any other part."""
    if moment(part.name):
        meaning = names.meaning(part.name)  # as in "Next steps (2026-03-01)"
        return "" if meaning and meaning.exact and meaning.field != "done" else part.name
    if session_number(part.name) is None:
        return ""
    dates = (child for child in part.parts[:3] if key_of(child.name) == "date")
    return " ".join([part.name[:100], *(document.lines[child.line - 1] for child in dates)])


def _dated_bullet(document: Document, part: Part) -> str:
    if part.shape != "bullet" or document.checkbox(part.block):
        return ""
    start = document.columns(part.block)[0]
    text = document.lines[part.line - 1][start : start + 60]
    return text if opens_entry(text) else ""
