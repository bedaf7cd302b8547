"""Fit the ranked lines of a briefing into a token budget.

Adding a line, or showing more of a line that was shortened, is a step. The steps are sorted by
rank, and the briefing is the longest run of them that fits.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from warmstart.errors import WarmstartError
from warmstart.text.terminal import plural
from warmstart.tokens.count import TokenCounter

SPARE_RANK = 1000  # a line of this rank only takes room that nothing else wants
_ESSENTIAL_RANK = 10  # a line ranked below this is kept, however short, for as long as any is
_DETAILED_NOTE_RANK = 30  # from here on, the note says what was left out and not only how much

# How a line grows: each pair is what to add to its rank, and its width from then on.
# Widths are in bytes, which follow tokens more closely than characters do in most scripts.
_FULL_WIDTH = sys.maxsize
_WIDTHS = ((0, 200), (100, 500), (200, 1500), (300, _FULL_WIDTH))
_ESSENTIAL_WIDTHS = (
    (0, 48), (_ESSENTIAL_RANK, 160), (25, 320), (45, 1000), (200, 3000), (300, _FULL_WIDTH),
)  # fmt: skip

_NOTE_POSITION = (-1, -1)
_NOTE_NUMBERS = " ".join(map(str, range(100)))  # the numbers that the note may contain
_SHORTENED_NOUN = "long item"
_BYTES_PER_TOKEN = 7  # more than real text reaches; it bounds the work, not the result

SectionStyle = Literal["bullets", "numbers", "inline"]
_Position = tuple[int, int]  # the index of a section, and of a line in it


class RankedLine(NamedTuple):
    """Hold one statement that is safe to print. The lower its rank, the longer it is kept."""

    text: str
    rank: int
    min_width: int = 0  # bytes; it is left out rather than cut shorter than this


class BriefingSection(NamedTuple):
    """Hold the lines under one label."""

    label: str
    lines: Sequence[RankedLine]
    noun: str  # what to call a line when counting those left out
    more_command: str = ""  # shows those left out; by default, `resume` with a larger budget
    omitted: int = 0  # how many further lines there are, beyond `lines`
    style: SectionStyle = "bullets"


class _Step(NamedTuple):
    rank: int
    position: _Position
    width: int


def fit_to_budget(
    sections: Sequence[BriefingSection], budget: int, command: str, shares: int = 1
) -> str:
    """Return as much of the sections as fits, with a final newline.

    The note on what was left out suggests `command` with a larger budget. That is multiplied by
    `shares`, the number of parts among which the command divides its budget.
    """
    steps = _steps(sections)
    more_command = f"{command} --budget {_sufficient_budget(sections) * shares}"

    def render(step_count: int) -> str:
        widths = {step.position: step.width for step in steps[:step_count]}
        lines = (
            *_render_sections(sections, widths),
            *_left_out_note(sections, widths, more_command),
        )
        return "".join(f"{line}\n" for line in lines)

    high = _max_steps(steps, budget)
    longest, text = render(high), render(1)
    counter = TokenCounter(f"{longest}{text} …\n{_NOTE_NUMBERS}")
    if not counter.exceeds(longest, budget):
        return longest
    if (tokens := counter.count(text)) > budget:
        raise WarmstartError(
            f"a budget of {plural(budget, 'token')} is too small: the shortest briefing takes "
            f"{tokens}",
            f"{command} --budget {max(tokens, 100)}",
        )
    low = 1  # a binary search: `low` steps fit, and `high` steps do not
    while high - low > 1:
        middle = (low + high) // 2
        candidate = render(middle)
        if counter.exceeds(candidate, budget):
            high = middle
        else:
            low, text = middle, candidate
    return text


def _steps(sections: Sequence[BriefingSection]) -> list[_Step]:
    """Return every step in order. One step adds the details to the note on what was left out."""
    steps = [_Step(_DETAILED_NOTE_RANK, _NOTE_POSITION, 0)]
    for number, section in enumerate(sections):
        for index, line in enumerate(section.lines):
            size = len(line.text.encode())
            for delay, usual in _ESSENTIAL_WIDTHS if line.rank < _ESSENTIAL_RANK else _WIDTHS:
                width = max(usual, line.min_width)
                steps.append(_Step(line.rank + delay, (number, index), min(width, size)))
                if width >= size:
                    break
    return sorted(steps)


def _max_steps(steps: Sequence[_Step], budget: int) -> int:
    """Return an upper bound on the steps that fit, so that a huge item is never tokenized."""
    widths: dict[_Position, int] = {}
    total = 0
    for count, step in enumerate(steps):
        total += step.width - widths.get(step.position, 0)
        widths[step.position] = step.width
        if count and total > budget * _BYTES_PER_TOKEN:
            return count
    return len(steps)


def _sufficient_budget(sections: Sequence[BriefingSection]) -> int:
    """Return a round budget that holds the note and all but the spare lines, at a token a byte."""
    widths = {
        (number, index): _FULL_WIDTH
        for number, section in enumerate(sections)
        for index, line in enumerate(section.lines)
        if line.rank < SPARE_RANK
    }
    size = len("\n".join(_render_sections(sections, widths)).encode())
    size += sum(len(s.noun + s.more_command) + 20 for s in sections if s.more_command)
    return (size // 1000 + 1) * 1000


def _render_sections(
    sections: Sequence[BriefingSection], widths: Mapping[_Position, int]
) -> Iterable[str]:
    """Yield the output lines, showing only the positions in `widths`."""
    for number, section in enumerate(sections):
        texts = []
        for index, line in enumerate(section.lines):
            if (number, index) in widths:
                text = _shorten(line.text, widths[number, index])
                texts.append(f"{index + 1}. {text}" if section.style == "numbers" else text)
        if len(texts) > 1 and section.style != "inline":
            yield f"{section.label}:"
            yield from (f"- {text}" if section.style == "bullets" else text for text in texts)
        elif texts:
            joined = ", ".join(texts)
            yield f"{section.label}: {joined}" if section.label else joined


def _shorten(text: str, width: int) -> str:
    """Cut `text` to about `width` bytes, at the end of a word if there is one nearby."""
    data = text.encode()
    if len(data) <= width:
        return text
    start = data[:width].decode(errors="ignore")
    whole_words = start.rpartition(" ")[0]
    return f"{(whole_words if 2 * len(whole_words) > len(start) else start).rstrip()} …"


def _left_out_note(
    sections: Sequence[BriefingSection], widths: Mapping[_Position, int], more_command: str
) -> list[str]:
    """Return the note that says what was left out and how to see it, if anything was."""
    missing: Counter[tuple[str, str]] = Counter()
    for number, section in enumerate(sections):
        for index, line in enumerate(section.lines):
            if (number, index) not in widths:
                missing[section.noun, section.more_command] += 1
            elif widths[number, index] < len(line.text.encode()):
                missing[_SHORTENED_NOUN, ""] += 1
        if section.omitted:
            missing[section.noun, section.more_command] += section.omitted
    if not missing:
        return []
    if _NOTE_POSITION not in widths:
        return [f"Left out: {plural(missing.total(), 'item')}. See: {more_command}"]
    by_command: dict[str, list[str]] = {}
    for (noun, command), count in missing.items():
        prefix = "the end of " if noun == _SHORTENED_NOUN else ""
        by_command.setdefault(command or more_command, []).append(prefix + plural(count, noun))
    groups = (f"{', '.join(counts)} (see: {command})" for command, counts in by_command.items())
    return [f"Left out: {'; '.join(groups)}"]
