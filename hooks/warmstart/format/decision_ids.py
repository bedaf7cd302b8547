"""Give an id to a decision that has no `Id` label: from its heading, its title or its file name.

Other decisions, commit messages and pull requests cite these ids, so they must never change.
"""

import re
import unicodedata
from typing import NamedTuple

from warmstart.format.document import cell_text
from warmstart.format.vocabulary import normalize_heading, phrases

_DATE = (
    r"(?:\d{4}(?:[-/.]|[年년] ?)\d\d?(?:[-/.]|[月월] ?)\d\d?[日일]?|\d\d?[-/.]\d\d?[-/.]\d{4})"
    r"(?!\d)"
)
GENERATED_ID = r"\d{4}-\d\d-\d\d-[a-z0-9]{4,8}\b(?!-)"  # as `decide` makes them
# A decision's id, which may come before its title.
ID_PATTERN = (
    GENERATED_ID + r"|(?:ADR|DEC|DR|D)-[A-Z][A-Z0-9-]{1,60}\b"
    r"|(?:(?:ADR|DEC|AD|DD|DR|D|Q)[-_ ]?#?"
    # Any other prefix needs a sign that it is an id, and not "UTF-8".
    r"|(?:[A-Z][A-Z0-9]{0,7}[-_]){1,3}[A-Z]?(?=0|\d{1,8}[a-z]?(?:$|[:：.\])*]| [|·—–-])))"
    r"\d{1,8}(?:[.-]\d{1,4}){0,3}[a-z]?\b"
)
_PREFIXES = {
    "id": ID_PATTERN,
    "date": _DATE + r"(?:[T ]\d\d?:\d\d[\d:.]{0,8}Z?)?",
    "number": r"\d{1,4}(?:\.\d\d?)?(?=[.):、]| [—–-])",
}
_SEPARATOR = r"(?:[\s\]):：.,|·—–-]|[*_]{1,2}(?![^\s:：.—–])){0,8}"
_DECORATION = r"^[^\w\\&`\[(\"'<$./@-]{1,6}"


class Title(NamedTuple):
    """Hold a decision's title, and the id, date and number that came before it."""

    text: str
    id: str = ""
    date: str = ""
    number: str = ""


def split_title(raw: str) -> Title:
    """Split "ADR-3", "Decision 3", "3." and a date off the front of a title."""
    found: dict[str, str] = {}
    rest = raw if raw[:1].isalnum() else re.sub(_DECORATION, "", raw)
    while prefix := _match_prefix(rest):
        kind, match = prefix
        if kind in found or (found and kind == "number"):
            break
        found[kind], rest = match["prefix"], rest[match.end() :]
    return Title(cell_text(rest if found else raw), **found)


def _match_prefix(text: str) -> tuple[str, re.Match[str]] | None:
    if not re.search(r"\d|-[A-Z]", text[:24]):
        return None
    spelled_out = re.match(
        rf"(?P<prefix>([^\W\d]{{2,12}}) ?#?\d{{1,4}})(?!\w|-\d){_SEPARATOR}", text
    )
    if spelled_out and normalize_heading(spelled_out[2]) in phrases("entry.decision"):
        return "id", spelled_out
    for kind, pattern in _PREFIXES.items():
        if match := re.match(rf"[\[(]?(?P<prefix>{pattern}){_SEPARATOR}", text):
            return kind, match
    return None


def title_slug(title: str) -> str:
    """Make an id from the title of a decision that has none."""
    text = unicodedata.normalize("NFC", title[:200].lower())
    kept = (char if unicodedata.category(char)[0] in "LMN" else " " for char in text)
    return "-".join("".join(kept).split()) or title.strip()


def id_from_file_name(file_name: str) -> str:
    """Return the id in an ADR's file name: its number, or else the whole name."""
    stem = file_name.rpartition("/")[2].removesuffix(".md")
    numbered = re.match(r"(?i)(?:[a-z]{1,5}[-_]?)?\d{1,5}(?!\d|-\d\d-\d\d)", stem)
    return numbered[0] if numbered else stem
