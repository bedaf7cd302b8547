"""Going on with a log's own numbering: "D-012", "ADR 7", or "3." before the title."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from warmstart.logbook.reading.entry import Entry
from warmstart.logbook.reading.titles import slug, split_title
from warmstart.logbook.records import Decision
from warmstart.logbook.writing.entry_style import EntryStyle


class Number(NamedTuple):
    """An entry's number as it is written. Without a `stop` after it, it is the entry's id."""

    value: int
    width: int = 1
    prefix: str = ""
    stop: str = ""  # ". " in "3. Use SQLite"


def number_in(heading: str, id: str) -> Number | None:
    """The number that ends an id, or else the one that opens a heading."""
    if found := re.fullmatch(r"(\D{0,20}|\D{1,8}\d-)([0-9]{1,5})", id):
        return Number(int(found[2]), len(found[2]), found[1])
    found = re.match(r"([0-9]{1,4})([.):] |、| [—–-] )", heading)
    return Number(int(found[1]), len(found[1]), stop=found[2]) if found else None


def numbers(entries: Iterable[Entry]) -> list[Number]:
    """The numbers of the entries that have one. The slug "use-http-2" is none."""
    found = (number_in(entry.part.name, _own_id(entry.decision)) for entry in entries)
    return [number for number in found if number]


def record_number(heading: str, value: int) -> Number:
    """The number `value`, written as in this heading of an ADR; none may be written there."""
    like = number_in(heading, split_title(heading).id)
    return like._replace(value=value) if like else Number(0)


def following(entries: Iterable[Entry]) -> Number | None:
    """The next number of the series that most entries belong to."""
    taken = numbers(entries)
    uses = Counter(number.prefix for number in taken)
    usual = max(uses, key=uses.__getitem__, default="")
    last = max((number for number in taken if number.prefix == usual), default=None)
    return last and last._replace(value=last.value + 1)


def numbered(decision: Decision, style: EntryStyle, number: Number) -> tuple[Decision, EntryStyle]:
    """The decision under `number` instead of its id, whose date it keeps."""
    written = f"{number.prefix}{number.value:0{number.width}}" if number.value else ""
    style = style._replace(date=decision.id[:10])
    if number.stop and style.opener.startswith("#"):
        style = style._replace(opener=style.opener + written + number.stop)
    return decision._replace(id="" if number.stop else written), style


def _own_id(decision: Decision) -> str:
    return "" if decision.id == slug(decision.title) else decision.id
