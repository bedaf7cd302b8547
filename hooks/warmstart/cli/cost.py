"""Measure what agent sessions spend before their first edit, before and after adoption.

Transcripts are read where the agents keep them. Nothing is copied or written.
"""

import argparse
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from warmstart.cli.output import add_format_option, print_json, print_text
from warmstart.git.repo import Repo
from warmstart.text.terminal import draw_bars, format_table, plural
from warmstart.transcripts.cost import (
    MIN_SESSIONS,
    BeforeAndAfter,
    Medians,
    RecoveryCosts,
    repository_costs,
    transcript_costs,
)
from warmstart.transcripts.discovery import AGENT_NAMES
from warmstart.transcripts.session import FirstEdit, Session

MAX_ROWS = 20
UNKNOWN = "-"

EXAMPLES = (
    "warmstart cost",
    "warmstart cost --agent codex",
    "warmstart cost --transcript session.jsonl --format json",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's flags."""
    parser.add_argument(
        "--transcript",
        metavar="FILE",
        type=Path,
        action="append",
        help="read this transcript or database instead; needs no repository (repeatable)",
    )
    parser.add_argument("--agent", choices=AGENT_NAMES, help="count only this agent's sessions")
    add_format_option(parser)


def run(args: argparse.Namespace) -> int:
    """Print the costs."""
    if args.transcript:
        costs = transcript_costs(args.transcript, args.agent)
    else:
        costs = repository_costs(Repo.find(), args.agent)
    if args.format == "json":
        print_json(costs_json(costs))
    else:
        print_text(costs_text(costs))
    return 0


def costs_json(costs: RecoveryCosts) -> dict[str, object]:
    """Return the JSON output. A figure that a transcript does not give is null, never zero."""
    comparison = costs.comparison
    return {
        "sessions": [_session_json(path, session) for path, session in costs.sessions],
        "adopted": _iso_time(comparison.adopted) if comparison else None,
        "before": _medians_json(comparison.before) if comparison else None,
        "after": _medians_json(comparison.after) if comparison else None,
        "enough_sessions": bool(comparison and comparison.has_enough_sessions),
        "notes": list(costs.notes),
    }


def costs_text(costs: RecoveryCosts) -> str:
    """Return a table of the newest sessions, then the medians with their chart."""
    if not costs.sessions:
        hint = "No sessions found. To read one file, add --transcript FILE."
        return "\n".join((hint, *costs.notes))
    parts = [_session_table([session for _, session in costs.sessions]), list(costs.notes)]
    if costs.comparison:
        parts.append(_comparison_lines(costs.comparison))
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _session_json(path: Path, session: Session) -> dict[str, object]:
    return {
        "agent": session.agent,
        "transcript": str(path),
        "started": _iso_time(session.started) if session.started else None,
        **_first_edit_json(session.first_edit),
        "calls": session.calls,
        "context_tokens": session.context_tokens,
        "context_window": session.window,
    }


def _medians_json(medians: Medians) -> dict[str, object]:
    return {
        "sessions": medians.sessions,
        **_first_edit_json(medians),
    }


def _first_edit_json(spent: FirstEdit | Medians | None) -> dict[str, object]:
    seconds = spent.seconds if spent else None
    return {
        "tokens_at_first_edit": spent.tokens if spent else None,
        "calls_before_first_edit": spent.calls if spent else None,
        "seconds_to_first_edit": None if seconds is None else round(seconds, 1),
    }


def _session_table(sessions: list[Session]) -> list[str]:
    heading = ("Started", "Agent", "Tokens", "Calls", "Time", "Context at the end")
    lines = format_table([heading, *map(_session_row, sessions[-MAX_ROWS:])], "<<>>>>")
    if (older := len(sessions) - MAX_ROWS) > 0:
        lines.append(f"(and {plural(older, 'older session')}: see --format json)")
    return ["Spent before the first edit:", *lines]


def _session_row(session: Session) -> tuple[str, ...]:
    started = (
        f"{datetime.fromtimestamp(session.started):%Y-%m-%d %H:%M}" if session.started else UNKNOWN
    )
    context = _format_number(session.context_tokens)
    if session.context_tokens and session.window:
        context += f" of {session.window:,}"
    if edit := session.first_edit:
        figures = (
            _format_number(edit.tokens),
            _format_number(edit.calls),
            _format_duration(edit.seconds),
        )
        return started, session.agent, *figures, context
    return started, session.agent, "no edit", UNKNOWN, UNKNOWN, context


def _comparison_lines(comparison: BeforeAndAfter) -> list[str]:
    before, after = comparison.before, comparison.after
    counts = (
        f"{plural(before.sessions, 'session')} with an edit before adoption "
        f"({datetime.fromtimestamp(comparison.adopted):%Y-%m-%d}), {after.sessions} after"
    )
    if not comparison.has_enough_sessions:
        return [f"Too few sessions to compare: {counts}. It takes {MIN_SESSIONS} on each side."]
    rows = [
        *_chart_rows("Tokens", before.tokens, after.tokens, _format_number),
        *_chart_rows("Calls", before.calls, after.calls, _format_number),
        *_chart_rows("Time", before.seconds, after.seconds, _format_duration),
    ]
    return [f"Medians of {counts}:", *format_table(rows, "<<><")]


def _chart_rows(
    name: str,
    before: float | None,
    after: float | None,
    format_value: Callable[[float | None], str],
) -> list[tuple[str, ...]]:
    """Return the before and after rows of one measure, with their bars."""
    before_bar, after_bar = draw_bars([before or 0, after or 0])
    change = f" {after / before - 1:+.0%}" if before and after is not None else ""
    return [
        (name, "before", format_value(before), before_bar),
        ("", "after", format_value(after), after_bar + change),
    ]


def _format_number(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.1f}".removesuffix(".0")


def _format_duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def _iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
