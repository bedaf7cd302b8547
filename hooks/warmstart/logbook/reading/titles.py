"""The ids, numbers and dates that stand before a decision's title or in its file name."""

import re
import unicodedata
from typing import NamedTuple

from warmstart.logbook.document import cell_text
from warmstart.logbook.reading.dates import DATE
from warmstart.logbook.vocabulary import phrases, plain

ID = (
    r"\d{4}-\d\d-\d\d-[a-z0-9]{4,8}\b(?!-)"
    r"|(?:ADR|DEC|DR|D)-[A-Z][A-Z0-9-]{1,60}\b"
    r"|(?:(?:ADR|DEC|AD|DD|DR|D|Q)[-_ ]?#?"
    # Any other prefix needs a sign that it is an id, and not "UTF-8".
    r"|(?:[A-Z][A-Z0-9]{0,7}[-_]){1,3}[A-Z]?(?=0|\d{1,8}[a-z]?(?:$|[:：.\])*]| [|·—–-])))"
    r"\d{1,8}(?:[.-]\d{1,4}){0,3}[a-z]?\b"
)
_PREFIXES = {
    "id": ID,
    "date": DATE + r"(?:[T ]\d\d?:\d\d[\d:.]{0,8}Z?)?",
    "number": r"\d{1,4}(?:\.\d\d?)?(?=[.):、]| [—–-])",
}
_SEPARATOR = r"(?:[\s\]):：.,|·—–-]|[*_]{1,2}(?![^\s:：.—–])){0,8}"
_ORNAMENT = r"^[^\w\\&`\[(\"'<$./@-]{1,6}"


class Title(NamedTuple):
    """A title, apart from what stands before it."""

    text: str
    id: str = ""
    date: str = ""
    number: str = ""

    @property
    def is_marked(self) -> bool:
        """Whether it has an id or a date, which only a decision would have."""
        return bool(self.id or self.date)

    @property
    def is_numbered(self) -> bool:
        """Whether it has an id, a date or a plain number, which a category may have too."""
        return bool(self.id or self.date or self.number)


def split_title(raw: str) -> Title:
    """Take "ADR-3", "Decision 3", "3." and a date off the front of a title."""
    found: dict[str, str] = {}
    rest = raw if raw[:1].isalnum() else re.sub(_ORNAMENT, "", raw)
    while prefix := _prefix(rest):
        kind, match = prefix
        if kind in found or (found and kind == "number"):
            break
        found[kind], rest = match["prefix"], rest[match.end() :]
    return Title(cell_text(rest if found else raw), **found)


def _prefix(text: str) -> tuple[str, re.Match[str]] | None:
    if not re.search(r"\d|-[A-Z]", text[:24]):
        return None
    worded = re.match(rf"(?P<prefix>([^\W\d]{{2,12}}) ?#?\d{{1,4}})(?!\w|-\d){_SEPARATOR}", text)
    if worded and plain(worded[2]) in phrases("entry.decision"):
        return "id", worded
    for kind, pattern in _PREFIXES.items():
        if match := re.match(rf"[\[(]?(?P<prefix>{pattern}){_SEPARATOR}", text):
            return kind, match
    return None


def slug(title: str) -> str:
    """An id for a decision that has none."""
    text = unicodedata.normalize("NFC", title[:200].lower())
    kept = (each if unicodedata.category(each)[0] in "LMN" else " " for each in text)
    return "-".join("".join(kept).split()) or title.strip()


def file_id(file_name: str) -> str:
    """The id that an ADR's file name gives it: its number, or else the whole name."""
    stem = file_name.rpartition("/")[2].removesuffix(".md")
    numbered = re.match(r"(?i)(?:[a-z]{1,5}[-_]?)?\d{1,5}(?!\d|-\d\d-\d\d)", stem)
    return numbered[0] if numbered else stem
