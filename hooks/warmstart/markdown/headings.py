"""Recognise the field name, date, session number or decision id in a heading or a label."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from warmstart.config import FIELDS
from warmstart.markdown.document import cell_text
from warmstart.markdown.vocabulary import (
    has_hint,
    is_unspaced,
    month_numbers,
    normalize_heading,
    phrases,
)

_DATE = (
    r"(?<!\d)(?:(?P<year>\d{4})(?:[-/.]|[年년] ?)"
    r"(?P<month>\d\d?)(?:[-/.]|[月월] ?)(?P<day>\d\d?)[日일]?"
    r"|(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<last>\d{4}))(?!\d)"
)
_SPELLED_DATE = (
    r"(?:(\d\d?)[a-z]{0,2} (?:de )?)?([a-z]{3,10}) (?:de )?(?:(\d\d?)[a-z]{0,2} )?(\d{4})\b"
)
_SESSION = r"\W{0,6}(?:\w{1,12} )??([^\W\d]{1,12}?)(?: ?#?(\d{1,4})(?![\d./-]\d)| ?[:：])"
Timestamp = tuple[int, ...]  # year, month, day, hour and minute; empty if unknown
FieldNames = Mapping[Any, Sequence[str]]
NO_FIELD_NAMES: FieldNames = {}

# The heading that warmstart writes for each field.
HEADINGS: dict[str, str] = {field: field.title() for field in FIELDS} | {
    "read": "Read first",
    "plan": "Plan file",
    "exit_tests": "Exit tests",
}
FIELD_BY_HEADING = {title: field for field, title in HEADINGS.items()}

# In a heading with words of several fields the first of these wins: "Decisions still pending".
_PRECEDENCE = (
    "avoid~", "files~", "pending!", "done!", "pending~", "next~", "decisions~", "verification~",
    "objective~", "done~",
)  # fmt: skip
_NUMBERING = r"^\W*(?:\d[\d.]*|[A-Z][.)]|[IVX]+\.|[一二三四五六七八九十]+、)"
_CONJUNCTION = r"[/&,+·、／与與和]| (?:and|y|e|et|und|ve|및) "
_MAX_NAME_LENGTH = 160
_MAX_HINT_WORDS = 7

# A decision's id, which may come before its title.
ID_PATTERN = (
    r"\d{4}-\d\d-\d\d-[a-z0-9]{4,8}\b(?!-)"
    r"|(?:ADR|DEC|DR|D)-[A-Z][A-Z0-9-]{1,60}\b"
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


class FieldMatch(NamedTuple):
    """Hold a matched field. If `exact` is false, the name only suggests the field."""

    field: str
    exact: bool


class FieldMatcher:
    """Match names to fields. The names that a team has configured win over the vocabulary."""

    def __init__(self, field_names: FieldNames) -> None:
        self._configured = {
            normalize_heading(name) or name: field
            for field, names in field_names.items()
            for name in names
        }

    def match(self, name: str) -> FieldMatch | None:
        """Return the field that `name` stands for, if any."""
        if len(name) > _MAX_NAME_LENGTH:
            return None
        if self._configured:
            for form in (name, normalize_heading(name), normalize_heading(_clauses(name)[0])):
                if form in self._configured:
                    return FieldMatch(self._configured[form], True)
        if name in FIELD_BY_HEADING:
            return FieldMatch(FIELD_BY_HEADING[name], True)
        return _match_vocabulary(name)

    def exact_field(self, name: str) -> str | None:
        """Return the field that `name` names, and does not only suggest."""
        match = self.match(name)
        return match.field if match and match.exact else None


@lru_cache(maxsize=4096)
def _match_vocabulary(name: str) -> FieldMatch | None:
    first, *later = _clauses(name)
    if field := _field_named(normalize_heading(first)):
        return FieldMatch(field, True)
    suggested = _suggested_field(normalize_heading(first))
    for position, conjunct in enumerate(re.split(_CONJUNCTION, first)):  # "Blockers / Risks"
        if field := _field_named(normalize_heading(conjunct)):
            return FieldMatch(field, position == 0 and suggested in (None, field))
    if suggested:
        return FieldMatch(suggested, False)
    for clause in later:  # "Phase 2: search (done)"
        field = _field_named(normalize_heading(clause))
        if field in ("done", "pending", "next"):
            return FieldMatch(field, False)
    return None


def _clauses(name: str) -> list[str]:
    """Remove numbering, dates and paths, and split the rest at dashes, colons and brackets."""
    name = re.sub(_DATE, "", name) if re.search(r"\d{4}", name) else name
    name = re.sub(r"`[^`]*[/.][^`]*`", "", name) if "`" in name else name
    name = re.sub(_NUMBERING, "", name)
    name = re.sub(r"(?<=[A-Za-z])\.(?=[a-z])", "", name)  # "Next.js" names no field
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name) if name.isalpha() else name
    clauses = re.split(r"[—–:：|()（）]| --? ", name)
    return [clause for clause in clauses if normalize_heading(clause)] or [""]


def _field_named(normalized: str) -> str | None:
    """Return the field with this name, ignoring filler words at either end."""
    forms = [normalized]
    for form in forms:
        if form in _field_by_name():
            return _field_by_name()[form]
        forms += [shorter for shorter in _without_filler(form) if shorter and shorter not in forms]
        if len(forms) > 40:
            break
    return None


def _without_filler(normalized: str) -> list[str]:
    """Return each way to drop one filler word from the start or the end."""
    fillers = phrases("filler")
    if is_unspaced(normalized):
        cuts = range(1, min(len(normalized), 5))
        tails = [normalized[length:] for length in cuts if normalized[:length] in fillers]
        return tails + [normalized[:-length] for length in cuts if normalized[-length:] in fillers]
    first, _, tail = normalized.partition(" ")
    head, _, last = normalized.rpartition(" ")
    return [rest for word, rest in ((first, tail), (last, head)) if word in fillers]


def _suggested_field(normalized: str) -> str | None:
    """Return the field that a word in a short heading hints at."""
    if normalized.count(" ") >= _MAX_HINT_WORDS:
        return None
    if is_unspaced(normalized) and len(normalized) > 3 * _MAX_HINT_WORDS:
        return None
    return next((key[:-1] for key in _PRECEDENCE if has_hint(key, normalized)), None)


@cache
def _field_by_name() -> dict[str, str]:
    """Map names to fields. Only its exact heading is `waiting`: "Waiting / Blocked" is not."""
    fields = [field for field in reversed(FIELDS) if field != "waiting"]
    return {name: field for field in fields for name in phrases(field)}


def parse_timestamp(text: str, month_first: bool = False) -> Timestamp:
    """Return the date and time in `text`, or an empty tuple if it has no date."""
    text = text[:200]
    if not re.search(r"\d{4}", text):
        return ()
    clock = (0, 0)
    if time := re.search(r"(?i)(?<!\d)(\d\d?):(\d\d)(?:(?::\d\d)?\s?([ap])\.?m\b)?", text):
        hour = int(time[1]) % 12 + 12 * (time[3] in "pP") if time[3] else int(time[1])
        clock = (hour, int(time[2]))
    if found := re.search(_DATE, text):
        if found["year"]:
            return (*map(int, found.group("year", "month", "day")), *clock)
        day, month = ("second", "first") if month_first else ("first", "second")
        return (*map(int, found.group("last", month, day)), *clock)
    for day_before, name, day_after, year in re.findall(_SPELLED_DATE, normalize_heading(text)):
        if number := month_numbers().get(name[:4]) or month_numbers().get(name[:3]):
            return (int(year), number, int(day_after or day_before or 0), *clock)
    return ()


def parse_timestamps(titles: Sequence[str]) -> list[Timestamp]:
    """Return the time of each entry of a log.

    Dates like 01/02/2026 are all read the way that makes the log shortest: day first, if both do.
    """

    def span(dates: list[Timestamp]) -> tuple[bool, int]:
        days = [(year * 12 + month) * 31 + day for year, month, day, *_ in filter(None, dates)]
        is_invalid = any(date[1] > 12 for date in dates if date)
        return is_invalid, max(days, default=0) - min(days, default=0)

    readings = ([parse_timestamp(title, way) for title in titles] for way in (False, True))
    return min(readings, key=span)


def session_number(text: str) -> int | None:
    """Return 3 for "Session 3", 0 for "Session: …", and None if `text` names no session."""
    found = re.search(r"\d|:|：", text[:40]) and re.match(_SESSION, text)
    if not found or normalize_heading(found[1]) not in phrases("session"):
        return None
    if found[2]:
        return int(found[2])
    # Without a number, only the word "session" counts: "Update: …" is just a label.
    return 0 if normalize_heading(text[:20]).startswith("ses") else None


def starts_log_entry(line: str) -> bool:
    """Return whether a line starts with a date, or with words like "Session 3"."""
    start = line.lstrip("[*_=-# ")
    return bool(start[:1].isdigit() and re.match(_DATE, start)) or session_number(line) is not None


def newest_first(titles: Sequence[str], opening: str = "") -> list[int]:
    """Return the indexes of a log's entries, from the newest to the oldest."""
    dates = parse_timestamps(titles)
    numbers = [session_number(title) or 0 for title in titles]
    step = -1 if is_newest_first(dates, numbers, opening) else 1
    latest: Timestamp = ()
    for position in range(len(titles))[::step]:  # an entry with no date follows its neighbour
        latest = dates[position] = dates[position] or latest
    return sorted(range(len(titles)), key=lambda index: (dates[index], index * step), reverse=True)


def is_newest_first(dates: Sequence[Timestamp], numbers: Sequence[int], opening: str = "") -> bool:
    """Return whether a log runs newest first: by its dates, its numbers or its opening text."""
    for keys in ([date for date in dates if date], [(number,) for number in numbers if number]):
        if keys and keys[0] != keys[-1]:
            return keys[0] > keys[-1]
    return bool(re.search(r"(?i)(?:newest|latest|most recent)[\w ]{0,20} (?:first|top)\b", opening))


class Title(NamedTuple):
    """Hold a decision's title, and the id, date and number that came before it."""

    text: str
    id: str = ""
    date: str = ""
    number: str = ""

    @property
    def has_id_or_date(self) -> bool:
        """Return whether it has an id or a date, which only a decision would have."""
        return bool(self.id or self.date)

    @property
    def is_numbered(self) -> bool:
        """Return whether it has an id, a date or a plain number. A category may have a number."""
        return bool(self.id or self.date or self.number)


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
