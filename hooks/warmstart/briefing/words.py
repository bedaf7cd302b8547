"""Making the logbook's words fit to print, and the phrases that several reports share."""

import time
from collections.abc import Sequence

from warmstart.text.cleaning import scrub
from warmstart.text.secrets import redact
from warmstart.text.terminal import one_line, plural, printable

_UNITS = (
    ("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400), ("hour", 3600), ("minute", 60),
)  # fmt: skip


def safe(text: str) -> str:
    """`text` without credentials, hidden text, or anything that could steer a terminal."""
    return printable(scrub(text)).encode(errors="backslashreplace").decode()


def safe_line(text: str, width: int | None = None) -> str:
    """`safe`, on one line. It is cut last, since half a credential would not be recognised."""
    cleaned = safe(text)
    line = " ".join(cleaned.split())
    return one_line(line if line == cleaned else redact(line), width)


def age(moment: int) -> str:
    """The time since `moment`, such as "3 hours"."""
    seconds = int(time.time()) - moment
    for unit, length in _UNITS:
        if seconds >= length * (1 if unit == "minute" else 2):
            return plural(seconds // length, unit)
    return "under a minute"


def some(names: Sequence[str], most: int = 3) -> str:
    """The first few of `names`, and a count of the rest."""
    if len(names) <= most + 1:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most:,} more"
