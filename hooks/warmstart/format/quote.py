"""Choose the passages of a file that fit in some room, and the headings that stand for the rest."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby

from warmstart.format.parsed import Passage

HEADING_WIDTH = 60  # characters of a heading that is only named
_LABEL_SIZE = 3  # bytes that a quoted line takes besides its text
_MARKER_SIZE = 60  # bytes; quoting a shorter line costs no more than marking it as left out
_STATUS_DISTANCE = 4  # passages, from a heading to the status of its section

_Unit = list[int]  # the indexes of a list's passages, in the order of quoting, or of one passage


def choose_passages(passages: Sequence[Passage], times: Sequence[int], room: int) -> set[int]:
    """Return the indexes of the unticked boxes, the start and the newest, for `room` bytes.

    A list is taken from its start, its ticked items last. If all passages have one time, the
    newest are the last.
    """
    sizes = [len(passage.text.encode()) + _LABEL_SIZE for passage in passages]
    runs = groupby(range(len(passages)), lambda n: passages[n].group or -passages[n].line)
    units = [sorted(run, key=lambda n: passages[n].is_ticked) for _, run in runs]
    chosen: set[int] = set()

    def take(wanted: Iterable[_Unit], limit: int) -> None:
        limit = min(limit, room - sum(sizes[n] for n in chosen))
        for n in (n for unit in wanted for n in unit if n not in chosen):
            if (limit := limit - sizes[n]) < 0:
                return
            chosen.add(n)

    def opening(unit: _Unit) -> _Unit:  # so that one long list leaves room for others
        totals = accumulate(sizes[n] for n in unit)
        return unit[: sum(total <= room // 2 for total in totals) or 1]

    def age(unit: _Unit) -> int:
        return -max(times[n] for n in opening(unit))

    to_do = (unit for unit in units if any(passages[n].is_unticked for n in unit))
    take(([n for n in unit if not passages[n].is_ticked] for unit in to_do), room // 3)
    take(units, room // 4)
    newest: list[_Unit] = []
    for _, same_age in groupby(sorted(units, key=age), age):
        newest += _nearest_first(list(same_age), newest)
    take(map(opening, newest), room)
    take(newest, room)
    return chosen | set(_context(passages, chosen))


def _context(passages: Sequence[Passage], chosen: set[int]) -> Iterator[int]:
    """Yield the short line above each chosen passage, and the status of each section it is in."""
    sections: dict[int, range] = {}  # by level: from the heading to its status, if it has one
    for n, passage in enumerate(passages):
        if passage.level:
            sections = {level: lines for level, lines in sections.items() if level < passage.level}
            sections[passage.level] = range(n, n)
        elif passage.is_status and sections:
            above = sections[max(sections)]
            if not above and n - above.start <= _STATUS_DISTANCE:
                sections[max(sections)] = range(above.start, n + 1)
        if n in chosen:
            yield from (index for lines in sections.values() for index in lines)
        elif n + 1 in chosen and not passage.group and not passages[n + 1].is_heading:
            yield from [n] if passage.is_heading or len(passage.text) <= _MARKER_SIZE else []


def choose_headings(passages: Sequence[Passage], quoted: set[int], room: int) -> set[int]:
    """Return the indexes of the other headings to name in `room` bytes.

    The highest levels come first, and of one level those nearest to an end of the file.
    """

    def rank(n: int) -> tuple[int, int]:
        return passages[n].level, min(n, len(passages) - n)

    others = (n for n, passage in enumerate(passages) if passage.is_heading and n not in quoted)
    named = set()
    for n in sorted(others, key=rank):
        if (room := room - len(passages[n].text[:HEADING_WIDTH].encode()) - _LABEL_SIZE) < 0:
            break
        named.add(n)
    return named


def _nearest_first(tier: list[_Unit], newer: list[_Unit]) -> list[_Unit]:
    """Order units of one age, beginning at the end that is nearer to the `newer` ones.

    With none newer, both ends count.
    """
    if newer:
        grows_upwards = newer[len(newer) // 2] < tier[len(tier) // 2]
        return tier if grows_upwards else tier[::-1]
    return [tier[n] for n in sorted(range(len(tier)), key=lambda n: min(n + 1, len(tier) - 1 - n))]
