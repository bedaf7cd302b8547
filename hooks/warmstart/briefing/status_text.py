"""`status` for a terminal: coloured where that is welcome, and wrapped to the window."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TextIO

from warmstart.briefing.status import Survey
from warmstart.briefing.words import age, some
from warmstart.briefing.work import Work
from warmstart.text.terminal import one_line

NEWEST_ITEMS, WIDTH, NARROWEST = 10, 300, 20
BOLD, DIM = "1", "2"
COLOURS = {"pass": "32", "fail": "31", "stale": "33"}


class Screen(NamedTuple):
    """Where the text goes. A width of None is a pipe, whose reader does its own wrapping."""

    width: int | None = None
    colour: bool = False


class _Row(NamedTuple):
    text: str = ""
    indent: int = 0
    style: str = ""


def screen_of(stream: TextIO) -> Screen:
    """What `stream` can show, by the usual variables: COLUMNS, NO_COLOR, FORCE_COLOR and TERM."""
    env, is_terminal = os.environ, stream.isatty()
    width = os.get_terminal_size(stream.fileno()).columns if is_terminal else 0
    if env.get("COLUMNS", "").isdecimal():
        width = int(env["COLUMNS"])
    wanted = env.get("FORCE_COLOR", "") not in ("", "0") or is_terminal
    colour = wanted and not env.get("NO_COLOR") and env.get("TERM") != "dumb"
    return Screen(max(width, NARROWEST) if width else None, colour)


def as_text(survey: Survey, screen: Screen, *, current_only: bool, everything: bool) -> str:
    """The survey, with only the newest open items unless `everything` is asked for."""
    rows = _whole(survey.current) if current_only else _survey(survey, everything)
    return "\n".join(line for row in rows for line in _lines(row, screen))


def _survey(survey: Survey, everything: bool) -> Iterator[_Row]:
    if survey.current not in survey.in_flight:
        yield _Row("Checked out", style=BOLD)
        yield from (*_summary(survey.current, survey.current), _Row())
    yield _Row("In flight" if survey.in_flight else "Nothing is in flight", style=BOLD)
    for number, work in enumerate(survey.in_flight):
        yield from (*[_Row()] * bool(number), *_summary(work, survey.current))
    if survey.dormant:
        yield from (_Row(), _Row(survey.dormant_note, 2, DIM))
    clashes = [f"{some(each.files, 5)}: {some(each.branches, 5)}" for each in survey.overlaps]
    yield from _list("Changed by more than one", clashes)
    items = [f"{one_line(item.text, WIDTH)} (from {item.source})" for item in survey.open_items]
    if not everything and len(items) > NEWEST_ITEMS + 1:
        items[NEWEST_ITEMS:] = [f"and {len(items) - NEWEST_ITEMS:,} older; --items lists them"]
    yield from _list("Open items", items)
    commits = [
        f"{each.commit[:7]} {one_line(each.subject, WIDTH)} · {age(each.time)} ago"
        + f" · tests {each.verified}" * (each.verified != "none")
        for each in survey.checkpoints
    ]
    yield from _list("Recent checkpoints", commits)


def _summary(work: Work, current: Work) -> Iterator[_Row]:
    yield _Row(f"{work.name}{' (here)' * (work is current)} · {work.state}", 2, BOLD)
    moved = f"{age(work.last_commit)} ago" if work.last_commit and not work.objective else ""
    facts = {
        "Objective": work.objective,
        "Next": "".join(work.next[:1]),
        "Last commit": moved,
        "Work tree": (work.worktree or "") if work is not current else "",
        "Uncommitted": some(work.uncommitted),
        "Unknown": work.unknown or "",
    }
    yield from (_Row(f"{key}: {one_line(text, WIDTH)}", 4) for key, text in facts.items() if text)
    if work.tests:
        yield _Row(f"Tests: {work.tests}", 4, COLOURS.get(work.verified, DIM))


def _whole(work: Work) -> Iterator[_Row]:
    stepless = work._replace(next=())
    yield from _summary(stepless, stepless)
    for field in ("next", "pending", "done", "decisions", "avoid"):
        yield from _list(field.title(), getattr(work, field))


def _list(title: str, texts: Sequence[str]) -> list[_Row]:
    rows = [_Row(f"- {text}", 2) for text in texts]
    return [_Row(), _Row(title, style=BOLD), *rows] if rows else []


def _lines(row: _Row, screen: Screen) -> Iterator[str]:
    """A row that is wrapped hangs by two more columns."""
    pieces = _wrapped(row.text, screen.width - row.indent - 2) if screen.width else [row.text]
    for number, piece in enumerate(pieces):
        painted = f"\x1b[{row.style}m{piece}\x1b[0m" if screen.colour and row.style else piece
        yield " " * (row.indent + 2 * bool(number)) + painted


def _wrapped(text: str, width: int) -> list[str]:
    """`textwrap` counts characters, and a CJK character takes two columns."""
    lines = [""]
    for word in re.findall(r" *[^ ]+", text):
        for piece in [word] if _columns(word) <= width else word:
            if _columns(lines[-1] + piece) > width:
                lines.append("")
            lines[-1] += piece if lines[-1] else piece.lstrip()
    return lines


def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    visible = (c for c in text if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in ("W", "F") else 1 for c in visible)
