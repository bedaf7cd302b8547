"""Fitting a briefing into its budget.

Every line, and every longer cut of a line, is a step. The steps are ranked, and the briefing is
the longest run of them that fits.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from warmstart.errors import WarmstartError
from warmstart.text.terminal import plural
from warmstart.tokens.count import TokenCounter

ESSENTIAL = 10  # a line ranked below this is kept, however short, for as long as anything is
LAST = 1000  # a line of this rank only takes room that nothing else wants
WHOLE = sys.maxsize
# Widths are in bytes, which follow tokens more closely than characters do in most scripts.
_ESSENTIAL_WIDTHS = ((0, 48), (ESSENTIAL, 160), (25, 320), (45, 1000), (200, 3000), (300, WHOLE))
_WIDTHS = ((0, 200), (100, 500), (200, 1500), (300, WHOLE))
_NOTE_RANK = 30  # from here on, the note says what was left out and not only how much
_NUMBERS = " ".join(map(str, range(100)))  # those that a note may hold
_BYTES_PER_TOKEN = 7  # more than real text reaches; it bounds the work, not the result

Style = Literal["bullets", "numbers", "inline"]


class Line(NamedTuple):
    """One statement, already safe to print. The lower its rank, the later it goes."""

    text: str
    rank: int


class BriefingSection(NamedTuple):
    """Lines under one label. `noun` counts those left out, and `more` is the command for them."""

    label: str
    lines: Sequence[Line]
    noun: str
    more: str = ""  # by default, the same command with a larger budget
    beyond: int = 0  # how many more lines there are, which were not even considered
    style: Style = "bullets"


class _Step(NamedTuple):
    rank: int
    place: tuple[int, int]  # which part, and which of its lines
    width: int


_NOTE = (-1, -1)
_CUT = "long item"


def fit(parts: Sequence[BriefingSection], budget: int, again: str) -> str:
    """The text, with its final newline. `again` is the command to rerun."""
    steps = _steps(parts)
    more = f"{again} --budget {_enough(parts)}"
    most = _affordable(parts, steps, budget)
    longest = _render(parts, steps[:most], more)
    counter = TokenCounter(f"{longest}{_render(parts, steps[:1], more)} …\n{_NUMBERS}")
    if not counter.exceeds(longest, budget):
        return longest
    text = _render(parts, steps[:1], more)
    if (tokens := counter.count(text)) > budget:
        raise WarmstartError(
            f"a budget of {plural(budget, 'token')} is too small: the shortest briefing takes "
            f"{tokens}",
            f"{again} --budget {max(tokens, 100)}",
        )
    fits = 1
    while most - fits > 1:
        middle = (fits + most) // 2
        trial = _render(parts, steps[:middle], more)
        if counter.exceeds(trial, budget):
            most = middle
        else:
            fits, text = middle, trial
    return text


def cut(text: str, width: int) -> str:
    """At most about `width` bytes of `text`, ending at a word where there is one nearby."""
    data = text.encode()
    if len(data) <= width:
        return text
    start = data[:width].decode(errors="ignore")
    words = start.rpartition(" ")[0]
    return f"{(words if 2 * len(words) > len(start) else start).rstrip()} …"


def _steps(parts: Sequence[BriefingSection]) -> list[_Step]:
    steps = [_Step(_NOTE_RANK, _NOTE, 0)]
    for number, part in enumerate(parts):
        for index, line in enumerate(part.lines):
            size = len(line.text.encode())
            for delay, width in _ESSENTIAL_WIDTHS if line.rank < ESSENTIAL else _WIDTHS:
                steps.append(_Step(line.rank + delay, (number, index), min(width, size)))
                if width >= size:
                    break
    return sorted(steps)


def _affordable(parts: Sequence[BriefingSection], steps: Sequence[_Step], budget: int) -> int:
    """How many steps are worth counting: a huge item must not cost a huge count."""
    widths: dict[tuple[int, int], int] = {}
    total = 0
    for count, step in enumerate(steps):
        total += step.width - widths.get(step.place, 0)
        widths[step.place] = step.width
        if count and total > budget * _BYTES_PER_TOKEN:
            return count
    return len(steps)


def _enough(parts: Sequence[BriefingSection]) -> int:
    """A round budget for all but the `LAST` lines, and the note: no token is under a byte."""
    wanted = {
        (number, index): WHOLE
        for number, part in enumerate(parts)
        for index, line in enumerate(part.lines)
        if line.rank < LAST
    }
    note = sum(len(part.noun + part.more) + 20 for part in parts if part.more)
    return ((len("\n".join(_shown(parts, wanted)).encode()) + note) // 1000 + 1) * 1000


def _render(parts: Sequence[BriefingSection], steps: Sequence[_Step], more: str) -> str:
    widths = {step.place: step.width for step in steps}
    return "".join(f"{line}\n" for line in (*_shown(parts, widths), *_note(parts, widths, more)))


def _shown(
    parts: Sequence[BriefingSection], widths: Mapping[tuple[int, int], int]
) -> Iterable[str]:
    for number, part in enumerate(parts):
        texts = [
            f"{index + 1}. " * (part.style == "numbers") + cut(line.text, widths[number, index])
            for index, line in enumerate(part.lines)
            if (number, index) in widths
        ]
        if len(texts) > 1 and part.style != "inline":
            yield f"{part.label}:"
            yield from (f"- {text}" if part.style == "bullets" else text for text in texts)
        elif texts:
            yield f"{part.label}: " * bool(part.label) + ", ".join(texts)


def _note(
    parts: Sequence[BriefingSection], widths: Mapping[tuple[int, int], int], more: str
) -> list[str]:
    """What was left out, and how to get it."""
    missing: Counter[tuple[str, str]] = Counter()
    for number, part in enumerate(parts):
        for index, line in enumerate(part.lines):
            if (number, index) not in widths:
                missing[part.noun, part.more] += 1
            elif widths[number, index] < len(line.text.encode()):
                missing[_CUT, ""] += 1
        missing += Counter({(part.noun, part.more): part.beyond})
    if not missing:
        return []
    if _NOTE not in widths:
        return [f"Left out: {plural(missing.total(), 'item')}. See: {more}"]
    by_command: dict[str, list[str]] = {}
    for (noun, command), count in missing.items():
        by_command.setdefault(command or more, []).append(
            "the end of " * (noun == _CUT) + plural(count, noun)
        )
    groups = (f"{', '.join(counts)} (see: {command})" for command, counts in by_command.items())
    return [f"Left out: {'; '.join(groups)}"]
