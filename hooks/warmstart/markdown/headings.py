"""Field names, ids and dates in a heading."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from warmstart.config import FIELDS
from warmstart.markdown.document import cell_text
from warmstart.markdown.vocabulary import (
    is_unspaced,
    languages,
    normalize_heading,
    phrases,
    suggests,
    wordings,
)

# Dates and session numbers in headings, by which the entries of a log are put in order.


DATE = (
    r"(?<!\d)(?:(?P<year>\d{4})(?:[-/.]|[年년] ?)"
    r"(?P<month>\d\d?)(?:[-/.]|[月월] ?)(?P<day>\d\d?)[日일]?"
    r"|(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<last>\d{4}))(?!\d)"
)
_SPELLED = r"(?:(\d\d?)[a-z]{0,2} (?:de )?)?([a-z]{3,10}) (?:de )?(?:(\d\d?)[a-z]{0,2} )?(\d{4})\b"
_SESSION = r"\W{0,6}(?:\w{1,12} )??([^\W\d]{1,12}?)(?: ?#?(\d{1,4})(?![\d./-]\d)| ?[:：])"

Moment = tuple[int, ...]


def moment(text: str, month_first: bool = False) -> Moment:
    """The date in `text` as year, month, day, hour and minute; empty if there is none."""
    text = text[:200]
    if not re.search(r"\d{4}", text):
        return ()
    time = re.search(r"(?<!\d)(\d\d?):(\d\d)", text)
    clock = (int(time[1]), int(time[2])) if time else (0, 0)
    if found := re.search(DATE, text):
        if found["year"]:
            return (*map(int, found.group("year", "month", "day")), *clock)
        day, month = ("second", "first") if month_first else ("first", "second")
        return (*map(int, found.group("last", month, day)), *clock)
    for before, name, after, year in re.findall(_SPELLED, normalize_heading(text)):
        if number := _months().get(name[:4]) or _months().get(name[:3]):
            return (int(year), number, int(after or before or 0), *clock)
    return ()


def session_number(text: str) -> int | None:
    """The number in "Session 3"; 0 for "Session: …"; None for a title that is no session's."""
    found = re.search(r"\d|:|：", text[:40]) and re.match(_SESSION, text)
    if not found or normalize_heading(found[1]) not in phrases("session"):
        return None
    if found[2]:
        return int(found[2])
    return (
        0 if normalize_heading(text[:20]).startswith("ses") else None
    )  # "Update: …" is only a label


def opens_entry(line: str) -> bool:
    """Whether a line of plain text starts with a date, or with "Session 3"."""
    start = line.lstrip("[*_=-# ")
    return bool(start[:1].isdigit() and re.match(DATE, start)) or session_number(line) is not None


def newest_first(titles: Sequence[str]) -> list[int]:
    """The positions of a log's entries, from the newest to the oldest."""
    month_first = any(date[1] > 12 for date in map(moment, titles) if date)
    dates = [moment(title, month_first) for title in titles]
    numbers = [session_number(title) or 0 for title in titles]
    step = -1 if descends(dates, numbers) else 1
    latest: Moment = ()
    for position in range(len(titles))[::step]:  # an entry with no date follows its neighbour
        latest = dates[position] = dates[position] or latest
    return sorted(range(len(titles)), key=lambda n: (dates[n], n * step), reverse=True)


def descends(dates: Sequence[Moment], numbers: Sequence[int]) -> bool:
    """Whether a log has its newest entry on top."""
    for keys in ([date for date in dates if date], [(number,) for number in numbers if number]):
        if keys and keys[0] != keys[-1]:
            return keys[0] > keys[-1]
    return False


@cache
def _months() -> dict[str, int]:
    lists = [wordings("months", language) for language in languages()]
    return {
        normalize_heading(name): number for names in lists for number, name in enumerate(names, 1)
    }


# Which field a heading or a label names.


FieldNames = Mapping[Any, Sequence[str]]
NO_NAMES: FieldNames = {}

HEADINGS: dict[str, str] = {f: "Read first" if f == "read" else f.title() for f in FIELDS}
CANONICAL = {title: field for field, title in HEADINGS.items()}

# In a heading with words of several fields the first of these wins: "Decisions still pending".
_PRECEDENCE = (
    "avoid~", "files~", "pending!", "done!", "pending~", "next~", "decisions~", "verification~",
    "objective~", "done~",
)  # fmt: skip
_NUMBERING = r"^\W*(?:\d[\d.]*|[A-Z][.)]|[IVX]+\.|[一二三四五六七八九十]+、)"
_CONJUNCTION = r"[/&,+·、／与與和]| (?:and|y|e|et|und|ve|및) "
_LONGEST = 160
_MOST_WORDS = 7


class FieldMatch(NamedTuple):
    """A field, and whether the name is one of its names or only suggests it."""

    field: str
    exact: bool


class FieldMatcher:
    """The vocabulary's names for the fields, under those that a team has configured."""

    def __init__(self, field_names: FieldNames) -> None:
        self._own = {
            normalize_heading(n) or n: field for field, names in field_names.items() for n in names
        }

    def meaning(self, name: str) -> FieldMatch | None:
        """What `name` stands for, if anything."""
        if len(name) > _LONGEST:
            return None
        if self._own:
            for form in (name, normalize_heading(name), normalize_heading(_clauses(name)[0])):
                if form in self._own:
                    return FieldMatch(self._own[form], True)
        return FieldMatch(CANONICAL[name], True) if name in CANONICAL else _meaning(name)


@lru_cache(maxsize=4096)
def _meaning(name: str) -> FieldMatch | None:
    first, *later = _clauses(name)
    if field := _named(normalize_heading(first)):
        return FieldMatch(field, True)
    suggested = _suggested(normalize_heading(first))
    for position, each in enumerate(re.split(_CONJUNCTION, first)):  # "Blockers / Risks"
        if field := _named(normalize_heading(each)):
            return FieldMatch(field, position == 0 and suggested in (None, field))
    states = (_named(normalize_heading(clause)) for clause in later)  # "Phase 2: search (done)"
    field = suggested or next((f for f in states if f in ("done", "pending", "next")), None)
    return FieldMatch(field, False) if field else None


def _clauses(name: str) -> list[str]:
    """The name without numbering, dates and paths, cut at dashes, colons and brackets."""
    name = re.sub(DATE, "", name) if re.search(r"\d{4}", name) else name
    name = re.sub(r"`[^`]*[/.][^`]*`", "", name) if "`" in name else name
    name = re.sub(_NUMBERING, "", name)
    name = re.sub(r"(?<=[A-Za-z])\.(?=[a-z])", "", name)  # "Next.js" names no field
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name) if name.isalpha() else name
    return [
        each for each in re.split(r"[—–:：|()（）]| --? ", name) if normalize_heading(each)
    ] or [""]


def _named(words: str) -> str | None:
    """The field of which `words` is a name, once filler is dropped from either end."""
    forms = [words]
    for form in forms:
        if form in _names():
            return _names()[form]
        forms += [shorter for shorter in _trimmed(form) if shorter and shorter not in forms]
        if len(forms) > 40:
            break
    return None


def _trimmed(words: str) -> list[str]:
    fillers = phrases("filler")
    if is_unspaced(words):
        cuts = range(1, min(len(words), 5))
        return [words[n:] for n in cuts if words[:n] in fillers] + [
            words[:-n] for n in cuts if words[-n:] in fillers
        ]
    (first, _, tail), (head, _, last) = words.partition(" "), words.rpartition(" ")
    return [tail] * (first in fillers) + [head] * (last in fillers)


def _suggested(words: str) -> str | None:
    if words.count(" ") >= _MOST_WORDS or (is_unspaced(words) and len(words) > 3 * _MOST_WORDS):
        return None
    return next((key[:-1] for key in _PRECEDENCE if suggests(key, words)), None)


@cache
def _names() -> dict[str, str]:
    return {name: field for field in reversed(FIELDS) for name in phrases(field)}


# The ids, numbers and dates that stand before a decision's title or in its file name.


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
    if worded and normalize_heading(worded[2]) in phrases("entry.decision"):
        return "id", worded
    for kind, pattern in _PREFIXES.items():
        if match := re.match(rf"[\[(]?(?P<prefix>{pattern}){_SEPARATOR}", text):
            return kind, match
    return None


def title_slug(title: str) -> str:
    """An id for a decision that has none."""
    text = unicodedata.normalize("NFC", title[:200].lower())
    kept = (each if unicodedata.category(each)[0] in "LMN" else " " for each in text)
    return "-".join("".join(kept).split()) or title.strip()


def file_id(file_name: str) -> str:
    """The id that an ADR's file name gives it: its number, or else the whole name."""
    stem = file_name.rpartition("/")[2].removesuffix(".md")
    numbered = re.match(r"(?i)(?:[a-z]{1,5}[-_]?)?\d{1,5}(?!\d|-\d\d-\d\d)", stem)
    return numbered[0] if numbered else stem
