"""Show each branch and work tree in flight, with its objective, next step, author, age and test
state; the files that two of them both change; the open items; and the recent checkpoints.
"""

import argparse
import os
import re
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from warmstart.briefing.status import (
    BranchStatus,
    OpenItemSummary,
    StatusReport,
    checked_out_status,
    gather_status,
)
from warmstart.cli.output import add_format_option, print_json
from warmstart.git.repo import Repo
from warmstart.logbook.store import open_logbook
from warmstart.markdown.inline import as_code, code_and_comment_spans, code_spans
from warmstart.text.terminal import abbreviate_list, display_width, format_age, one_line

EXAMPLES = (
    "warmstart status",
    'warmstart status --current --format markdown >> "$GITHUB_STEP_SUMMARY"',
)

_LIST_TITLES = {
    "next": "Next",
    "waiting": "Waiting",
    "pending": "Pending",
    "follow_ups": "Follow-ups of landed work",
    "done": "Done",
    "decisions": "Decisions",
    "avoid": "Avoid",
}

_MAX_MARKDOWN_ITEMS = 30  # of one list
# What a host would turn into a link, a mention, a reference or an emoji, escaped or not.
_AUTOLINK = r"(?i)://|www\.|@|[#!$%&~]\d|\bgh-\d|:[\w+-]+:"

_MAX_TERMINAL_ITEMS = 10  # open items
_MAX_TEXT_WIDTH = 300
_MIN_COLUMNS = 20
_BOLD, _DIM = "1", "2"
_COLOURS = {"pass": "32", "fail": "31", "stale": "33"}


class _Terminal(NamedTuple):
    """Hold what the output can show. A width of None is a pipe, whose reader does the wrapping."""

    width: int | None = None
    colour: bool = False


class _Row(NamedTuple):
    text: str = ""
    indent: int = 0
    style: str = ""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument(
        "--current", action="store_true", help="show only the checked-out handoff, in full"
    )
    parser.add_argument("--all", action="store_true", help="look at dormant branches too")
    parser.add_argument("--items", action="store_true", help="list every open item")
    add_format_option(parser, "markdown")


def run(args: argparse.Namespace) -> int:
    """Print the status report."""
    logbook, all_items = open_logbook(Repo.find()), args.all or args.items
    report = checked_out_status(logbook) if args.current else gather_status(logbook, args.all)
    if args.format == "json":
        print_json(report.as_data())
    elif args.format == "markdown":
        blocks = _markdown_current(report) if args.current else _markdown_report(report, all_items)
        print("\n\n".join(blocks))
    else:
        rows = _current_rows(report) if args.current else _report_rows(report, all_items)
        terminal = _detect_terminal()
        print("\n".join(line for row in rows for line in _render_row(row, terminal)))
    return 0


def literal_markdown(text: str) -> str:
    """Return Markdown that shows one line literally. Only its code spans keep their meaning.

    In a pull request the text is a stranger's, so none of it may become markup.
    """
    pieces, position = [], 0
    for start, end in code_and_comment_spans(text):
        if code := code_spans(text[start:end]):
            pieces += [*_escape_words(text[position:start]), as_code(code[0])]
            position = end
    pieces += _escape_words(text[position:])
    markdown = ""
    for piece in pieces:
        if markdown.endswith("`") and piece.startswith("`"):
            markdown += " "  # two code spans that touch would be read as one
        markdown += piece
    return markdown


def _escape_words(text: str) -> list[str]:
    return [
        as_code(word)
        if re.search(_AUTOLINK, word)
        else re.sub(r"[!-/:-@\[-`{-~]", _escape_character, word)
        for word in re.split("( )", text)
    ]


def _escape_character(match: re.Match[str]) -> str:
    """Escape a punctuation mark, unless it is harmless where it stands.

    A backtick becomes an entity, since even an escaped one can close a code span.
    """
    character, inside = match[0], match.start() > 0
    if character == "`":
        return "&#96;"
    is_harmless = character in ",;'\"?/" or (inside and character in ".-:")
    opens_list = character == "." and match.string[: match.start()].isdigit()
    return character if is_harmless and not opens_list else f"\\{character}"


def _markdown_current(report: StatusReport) -> Iterator[str]:
    status = report.current
    yield f"## Handoff of {as_code(status.name)}"
    yield _markdown_facts(status._replace(next=(), waiting=()))
    for field, title in _LIST_TITLES.items():
        yield from _markdown_list(title, getattr(status, field), "1." if field == "next" else "-")


def _markdown_report(report: StatusReport, all_items: bool) -> Iterator[str]:
    if report.current not in report.in_flight:
        yield from (f"## Here: {as_code(report.current.name)}", _markdown_facts(report.current))
    yield "## In flight" if report.in_flight else "## Nothing is in flight"
    for status in report.in_flight:
        yield from (f"### {as_code(status.name)}", _markdown_facts(status))
    if report.dormant:
        yield literal_markdown(report.dormant_note)
    overlaps = [
        f"{_markdown_names(overlap.files)}: {_markdown_names(overlap.branches)}"
        for overlap in report.overlaps
    ]
    items = [
        f"{item.text} (from {as_code(item.source)}){_age_suffix(item)}"
        for item in report.open_items
    ]
    commits = [
        f"`{commit.commit[:7]}` {commit.subject} · {format_age(commit.time)} ago"
        f" · tests: {commit.verified}"
        for commit in report.checkpoints
    ]
    yield from _markdown_list("Changed by more than one", overlaps, heading="##")
    yield from _markdown_list(
        "Open items", items, heading="##", limit=len(items) if all_items else _MAX_MARKDOWN_ITEMS
    )
    yield from _markdown_list("Recent checkpoints", commits, heading="##")


def _work_facts(status: BranchStatus) -> dict[str, str]:
    """Return the facts that the text and the Markdown summary share, by label."""
    ended = f"nothing: this work is {status.outcome}" if status.outcome else ""
    return {
        "Objective": status.objective,
        "Next": status.next[0] if status.next else ended,
        "Waiting": "; ".join(status.waiting),
        "Plan": status.plan,
        "Exit": status.exit,
    }


def _age_suffix(item: OpenItemSummary) -> str:
    return f" · {format_age(item.time)} old" if item.time else ""


def _markdown_facts(status: BranchStatus) -> str:
    facts = {
        **_work_facts(status),
        "Author": status.author,
        "Tests": status.tests,
        "State": status.state,
        "Uncommitted": _markdown_names(status.uncommitted),
        "Unknown": status.unknown,
    }
    return "\n".join(
        f"- **{key}:** {literal_markdown(text)}" for key, text in facts.items() if text
    )


def _markdown_names(names: Sequence[str]) -> str:
    return abbreviate_list([*map(as_code, names)], 5)


def _markdown_list(
    title: str,
    texts: Sequence[str],
    marker: str = "-",
    heading: str = "###",
    limit: int = _MAX_MARKDOWN_ITEMS,
) -> list[str]:
    rest = [f"and {len(texts) - limit:,} more"] if len(texts) > limit else []
    lines = [f"{marker} {literal_markdown(text)}" for text in (*texts[:limit], *rest)]
    return [f"{heading} {title}", "\n".join(lines)] if lines else []


def _detect_terminal() -> _Terminal:
    """Return what standard output can show, honouring COLUMNS, NO_COLOR, FORCE_COLOR and TERM."""
    env, is_terminal = os.environ, sys.stdout.isatty()
    width = os.get_terminal_size(sys.stdout.fileno()).columns if is_terminal else 0
    if env.get("COLUMNS", "").isdecimal():
        width = int(env["COLUMNS"])
    wants_colour = env.get("FORCE_COLOR", "") not in ("", "0") or is_terminal
    colour = wants_colour and not env.get("NO_COLOR") and env.get("TERM") != "dumb"
    return _Terminal(max(width, _MIN_COLUMNS) if width else None, colour)


def _report_rows(report: StatusReport, all_items: bool) -> Iterator[_Row]:
    if report.current not in report.in_flight:
        yield _Row("Checked out", style=_BOLD)
        yield from (*_summary_rows(report.current, report.current), _Row())
    yield _Row("In flight" if report.in_flight else "Nothing is in flight", style=_BOLD)
    for number, status in enumerate(report.in_flight):
        if number:
            yield _Row()
        yield from _summary_rows(status, report.current)
    if report.dormant:
        yield from (_Row(), _Row(report.dormant_note, 2, _DIM))
    overlaps = [
        f"{abbreviate_list(overlap.files, 5)}: {abbreviate_list(overlap.branches, 5)}"
        for overlap in report.overlaps
    ]
    yield from _list_rows("Changed by more than one", overlaps)
    items = [
        f"{one_line(item.text, _MAX_TEXT_WIDTH)} (from {item.source}){_age_suffix(item)}"
        for item in report.open_items
    ]
    if not all_items and len(items) > _MAX_TERMINAL_ITEMS + 1:
        items[_MAX_TERMINAL_ITEMS:] = [
            f"and {len(items) - _MAX_TERMINAL_ITEMS:,} more; --items lists them"
        ]
    yield from _list_rows("Open items", items)
    commits = [
        f"{commit.commit[:7]} {one_line(commit.subject, _MAX_TEXT_WIDTH)}"
        + f" · {format_age(commit.time)} ago"
        + ("" if commit.verified == "none" else f" · tests {commit.verified}")
        for commit in report.checkpoints
    ]
    yield from _list_rows("Recent checkpoints", commits)


def _summary_rows(status: BranchStatus, current: BranchStatus) -> Iterator[_Row]:
    name = f"{status.name} (here)" if status is current else status.name
    yield _Row(f"{name} · {status.state}", 2, _BOLD)
    last_commit = f"{format_age(status.last_commit)} ago" if status.last_commit else ""
    facts = {
        **_work_facts(status),
        "Author": status.author,
        "Last commit": "" if status.objective else last_commit,
        "Work tree": "" if status is current else status.worktree,
        "Uncommitted": abbreviate_list(status.uncommitted),
        "Unknown": status.unknown,
    }
    yield from (
        _Row(f"{key}: {one_line(text, _MAX_TEXT_WIDTH)}", 4) for key, text in facts.items() if text
    )
    if status.tests:
        yield _Row(f"Tests: {status.tests}", 4, _COLOURS.get(status.verified, _DIM))


def _current_rows(report: StatusReport) -> Iterator[_Row]:
    without_lists = report.current._replace(next=(), waiting=())
    yield from _summary_rows(without_lists, without_lists)
    for field, title in _LIST_TITLES.items():
        yield from _list_rows(title, getattr(report.current, field))


def _list_rows(title: str, texts: Sequence[str]) -> list[_Row]:
    rows = [_Row(f"- {text}", 2) for text in texts]
    return [_Row(), _Row(title, style=_BOLD), *rows] if rows else []


def _render_row(row: _Row, terminal: _Terminal) -> Iterator[str]:
    """Yield a row's lines, coloured and wrapped. Continuation lines are indented two more."""
    pieces = _wrap(row.text, terminal.width - row.indent - 2) if terminal.width else [row.text]
    for number, piece in enumerate(pieces):
        styled = f"\x1b[{row.style}m{piece}\x1b[0m" if terminal.colour and row.style else piece
        indent = row.indent + 2 if number else row.indent
        yield " " * indent + styled


def _wrap(text: str, width: int) -> list[str]:
    """Wrap text to `width` columns. `textwrap` would count a wide CJK character as one."""
    lines = [""]
    for word in re.findall(r" *[^ ]+", text):
        for piece in [word] if display_width(word) <= width else word:
            if display_width(lines[-1] + piece) > width:
                lines.append("")
            lines[-1] += piece if lines[-1] else piece.lstrip()
    return lines
