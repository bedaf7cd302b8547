"""Dates and session numbers in headings, by which the entries of a log are put in order."""

import re
from collections.abc import Sequence
from functools import cache

from warmstart.logbook.vocabulary import languages, phrases, plain, wordings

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
    for before, name, after, year in re.findall(_SPELLED, plain(text)):
        if number := _months().get(name[:4]) or _months().get(name[:3]):
            return (int(year), number, int(after or before or 0), *clock)
    return ()


def session_number(text: str) -> int | None:
    """The number in "Session 3"; 0 for "Session: …"; None for a title that is no session's."""
    found = re.search(r"\d|:|：", text[:40]) and re.match(_SESSION, text)
    if not found or plain(found[1]) not in phrases("session"):
        return None
    if found[2]:
        return int(found[2])
    return 0 if plain(text[:20]).startswith("ses") else None  # "Update: …" is only a label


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
    return {plain(name): number for names in lists for number, name in enumerate(names, 1)}
