"""Show each branch and work tree in flight, with its objective, next step, age and test state;
the files that two of them both change; the open items; and the recent checkpoints.
"""

import argparse
import os
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TextIO

from warmstart.briefing.status import BranchStatus, StatusReport, survey
from warmstart.cli.output import add_format, print_json
from warmstart.git.repo import Repo
from warmstart.logbook.store import open_logbook
from warmstart.markdown.inline import as_code, code_spans, spans
from warmstart.text.terminal import format_age, list_some, one_line

# `status` as Markdown. In a pull request the words are a stranger's, so all of them stay text.


MOST = 30  # items of one list
# What a host would turn into a link, a mention, a reference or an emoji, escaped or not.
_ACTIVE = r"(?i)://|www\.|@|[#!$%&~]\d|\bgh-\d|:[\w+-]+:"


def as_markdown(survey: StatusReport, *, current_only: bool, everything: bool) -> str:
    """The survey, or only the checked-out handoff in full."""
    blocks = (
        _markdown_current(survey.current) if current_only else _markdown_report(survey, everything)
    )
    return "\n\n".join(blocks)


def as_plain_text(text: str) -> str:
    """One line as Markdown that shows these very words. Only code spans keep their meaning."""
    pieces, position = [], 0
    for start, end in spans(text):
        if code := code_spans(text[start:end]):
            pieces += [*_words(text[position:start]), as_code(code[0])]
            position = end
    pieces += _words(text[position:])
    joined = [""]
    for piece in filter(None, pieces):  # two spans that touch would be read as one
        joined.append(" " * (joined[-1].endswith("`") and piece.startswith("`")) + piece)
    return "".join(joined)


def _words(text: str) -> list[str]:
    return [
        as_code(word) if re.search(_ACTIVE, word) else re.sub(r"[!-/:-@\[-`{-~]", _escaped, word)
        for word in re.split("( )", text)
    ]


def _escaped(found: re.Match[str]) -> str:
    """A backtick is spelled out: even an escaped one can close a code span."""
    character, inside = found[0], found.start() > 0
    if character == "`":
        return "&#96;"
    is_harmless = character in ",;'\"?/" or (inside and character in ".-:")
    opens_list = character == "." and found.string[: found.start()].isdigit()
    return character if is_harmless and not opens_list else f"\\{character}"


def _markdown_current(work: BranchStatus) -> Iterator[str]:
    yield f"## Handoff of {as_code(work.name)}"
    yield _facts(work, with_step=False)
    for field in ("next", "pending", "done", "decisions", "avoid"):
        yield from _markdown_list(
            field.title(), getattr(work, field), "1." if field == "next" else "-"
        )


def _markdown_report(survey: StatusReport, everything: bool) -> Iterator[str]:
    if survey.current not in survey.in_flight:
        yield from (f"## Here: {as_code(survey.current.name)}", _facts(survey.current))
    yield "## In flight" if survey.in_flight else "## Nothing is in flight"
    for work in survey.in_flight:
        yield from (f"### {as_code(work.name)}", _facts(work))
    if survey.dormant:
        yield as_plain_text(survey.dormant_note)
    clashes = [f"{_names(each.files)}: {_names(each.branches)}" for each in survey.overlaps]
    items = [f"{item.text} (from {as_code(item.source)})" for item in survey.open_items]
    commits = [
        f"`{each.commit[:7]}` {each.subject} · {format_age(each.time)} ago · tests: {each.verified}"
        for each in survey.checkpoints
    ]
    yield from _markdown_list("Changed by more than one", clashes, hashes="##")
    yield from _markdown_list(
        "Open items", items, hashes="##", most=len(items) if everything else MOST
    )
    yield from _markdown_list("Recent checkpoints", commits, hashes="##")


def _facts(work: BranchStatus, with_step: bool = True) -> str:
    facts = {
        "Objective": work.objective,
        "Next": "".join(work.next[:1]) if with_step else "",
        "Tests": work.tests,
        "State": work.state,
        "Uncommitted": _names(work.uncommitted),
        "Unknown": work.unknown,
    }
    return "\n".join(f"- **{key}:** {as_plain_text(text)}" for key, text in facts.items() if text)


def _names(names: Sequence[str]) -> str:
    return list_some([*map(as_code, names)], 5)


def _markdown_list(
    title: str, texts: Sequence[str], marker: str = "-", hashes: str = "###", most: int = MOST
) -> list[str]:
    rest = [f"and {len(texts) - most:,} more"] if len(texts) > most else []
    lines = [f"{marker} {as_plain_text(text)}" for text in (*texts[:most], *rest)]
    return [f"{hashes} {title}", "\n".join(lines)] if lines else []


# `status` for a terminal: coloured where that is welcome, and wrapped to the window.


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


def as_text(survey: StatusReport, screen: Screen, *, current_only: bool, everything: bool) -> str:
    """The survey, with only the newest open items unless `everything` is asked for."""
    rows = _whole(survey.current) if current_only else _survey(survey, everything)
    return "\n".join(line for row in rows for line in _lines(row, screen))


def _survey(survey: StatusReport, everything: bool) -> Iterator[_Row]:
    if survey.current not in survey.in_flight:
        yield _Row("Checked out", style=BOLD)
        yield from (*_summary(survey.current, survey.current), _Row())
    yield _Row("In flight" if survey.in_flight else "Nothing is in flight", style=BOLD)
    for number, work in enumerate(survey.in_flight):
        yield from (*[_Row()] * bool(number), *_summary(work, survey.current))
    if survey.dormant:
        yield from (_Row(), _Row(survey.dormant_note, 2, DIM))
    clashes = [
        f"{list_some(each.files, 5)}: {list_some(each.branches, 5)}" for each in survey.overlaps
    ]
    yield from _list("Changed by more than one", clashes)
    items = [f"{one_line(item.text, WIDTH)} (from {item.source})" for item in survey.open_items]
    if not everything and len(items) > NEWEST_ITEMS + 1:
        items[NEWEST_ITEMS:] = [f"and {len(items) - NEWEST_ITEMS:,} older; --items lists them"]
    yield from _list("Open items", items)
    commits = [
        f"{each.commit[:7]} {one_line(each.subject, WIDTH)} · {format_age(each.time)} ago"
        + f" · tests {each.verified}" * (each.verified != "none")
        for each in survey.checkpoints
    ]
    yield from _list("Recent checkpoints", commits)


def _summary(work: BranchStatus, current: BranchStatus) -> Iterator[_Row]:
    yield _Row(f"{work.name}{' (here)' * (work is current)} · {work.state}", 2, BOLD)
    moved = f"{format_age(work.last_commit)} ago" if work.last_commit and not work.objective else ""
    facts = {
        "Objective": work.objective,
        "Next": "".join(work.next[:1]),
        "Last commit": moved,
        "Work tree": (work.worktree or "") if work is not current else "",
        "Uncommitted": list_some(work.uncommitted),
        "Unknown": work.unknown or "",
    }
    yield from (_Row(f"{key}: {one_line(text, WIDTH)}", 4) for key, text in facts.items() if text)
    if work.tests:
        yield _Row(f"Tests: {work.tests}", 4, COLOURS.get(work.verified, DIM))


def _whole(work: BranchStatus) -> Iterator[_Row]:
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


EXAMPLES = (
    "warmstart status",
    'warmstart status --current --format markdown >> "$GITHUB_STEP_SUMMARY"',
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument(
        "--current", action="store_true", help="show only the checked-out handoff, in full"
    )
    parser.add_argument("--all", action="store_true", help="look at dormant branches too")
    parser.add_argument("--items", action="store_true", help="list every open item")
    add_format(parser, "markdown")


def run(args: argparse.Namespace) -> int:
    """Print the survey."""
    found = survey(open_logbook(Repo.find()), args.current, args.all)
    options = {"current_only": args.current, "everything": args.all or args.items}
    if args.format == "json":
        print_json(found.as_data())
    elif args.format == "markdown":
        print(as_markdown(found, **options))
    else:
        print(as_text(found, screen_of(sys.stdout), **options))
    return 0
