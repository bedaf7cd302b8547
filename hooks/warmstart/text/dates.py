"""Read the date that starts a period, and write dates in local time.

Git's own parser is of no use here, since it takes whatever it cannot read for the present.
"""

import re
from datetime import date, datetime, time, timedelta

from warmstart.errors import WarmstartError

_HOURS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 30 * 24, "year": 365 * 24}
_UNITS = "|".join(_HOURS)
_AGO = rf"(?:([0-9]+)[ .]?|(?:a|an|last) )(?:({_UNITS})s?|([hdwy]))(?:[ .]ago)?"
_DAYS_BACK = {"today": 0, "yesterday": 1}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_FIX = "give a past date such as 2026-03-01, 2026-03-01T09:00, '3 weeks ago', yesterday or monday"


def parse_since(text: str) -> int:
    """Return the moment that `text` names, in seconds since the epoch. A day starts at midnight."""
    now = datetime.now().timestamp()
    try:
        moment = _parse(" ".join(text.split())).timestamp()
    except (ValueError, OverflowError, OSError):
        raise WarmstartError(f"--since cannot understand {text!r} as a date", _FIX) from None
    if moment > now:
        raise WarmstartError(f"--since {text!r} is in the future", _FIX)
    return max(int(moment), 0)


def _parse(text: str) -> datetime:
    words, today = text.lower(), datetime.combine(date.today(), time())
    if ago := re.fullmatch(_AGO, words):
        unit = next(name for name in _HOURS if name.startswith(ago[2] or ago[3]))
        return datetime.now() - timedelta(hours=int(ago[1] or 1) * _HOURS[unit])
    if words in _DAYS_BACK:
        return today - timedelta(_DAYS_BACK[words])
    if (weekday := words.removeprefix("last ")) in _WEEKDAYS:
        days = (today.weekday() - _WEEKDAYS.index(weekday)) % 7
        return today - timedelta(days if days or weekday == words else 7)
    return datetime.fromisoformat(text)


def format_day(timestamp: int) -> str:
    """Return a date such as "2026-03-01"."""
    return date.fromtimestamp(timestamp).isoformat()


def format_moment(timestamp: int) -> str:
    """Return a date, with the time unless that is midnight."""
    return datetime.fromtimestamp(timestamp).isoformat(" ", "minutes").removesuffix(" 00:00")
