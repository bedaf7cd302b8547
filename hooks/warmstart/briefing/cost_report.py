"""Recovery cost as text and as JSON."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from warmstart.briefing.chart import bars, table
from warmstart.briefing.recovery_cost import FEWEST_SESSIONS, Comparison, Costs, Medians
from warmstart.text.terminal import plural
from warmstart.transcripts.session import Session

MOST_ROWS = 20
UNKNOWN = "-"


def as_json(costs: Costs) -> dict[str, object]:
    """A figure that a transcript does not give is null, never zero."""
    comparison = costs.comparison
    return {
        "sessions": [_session(path, session) for path, session in costs.sessions],
        "adopted": _iso(comparison.adopted) if comparison else None,
        "before": _side(comparison.before) if comparison else None,
        "after": _side(comparison.after) if comparison else None,
        "enough_sessions": bool(comparison and comparison.is_enough),
        "notes": list(costs.notes),
    }


def as_text(costs: Costs) -> str:
    """The newest sessions, then the medians with their chart."""
    if not costs.sessions:
        hint = "No sessions found. To read one file: warmstart cost --transcript FILE"
        return "\n".join((hint, *costs.notes))
    parts = [_table([session for _, session in costs.sessions]), list(costs.notes)]
    if costs.comparison:
        parts.append(_comparison(costs.comparison))
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _session(path: Path, session: Session) -> dict[str, object]:
    tokens, calls, seconds = session.first_edit or (None, None, None)
    return {
        "agent": session.agent,
        "transcript": str(path),
        "started": _iso(session.started) if session.started else None,
        **_figures(tokens, calls, seconds),
        "calls": session.calls,
        "context_tokens": session.context_tokens,
        "context_window": session.window,
    }


def _side(medians: Medians) -> dict[str, object]:
    return {
        "sessions": medians.sessions,
        **_figures(medians.tokens, medians.calls, medians.seconds),
    }


def _figures(tokens: float | None, calls: float | None, seconds: float | None) -> dict[str, object]:
    return {
        "tokens_at_first_edit": tokens,
        "calls_before_first_edit": calls,
        "seconds_to_first_edit": seconds and round(seconds, 1),
    }


def _table(sessions: list[Session]) -> list[str]:
    heading = ("Started", "Agent", "Tokens", "Calls", "Time", "Context at the end")
    lines = table([heading, *map(_row, sessions[-MOST_ROWS:])], "<<>>>>")
    if older := len(sessions[:-MOST_ROWS]):
        lines.append(f"(and {plural(older, 'older session')}: see --format json)")
    return ["Spent before the first edit:", *lines]


def _row(session: Session) -> tuple[str, ...]:
    started = (
        f"{datetime.fromtimestamp(session.started):%Y-%m-%d %H:%M}" if session.started else UNKNOWN
    )
    context = _number(session.context_tokens)
    if session.context_tokens and session.window:
        context += f" of {session.window:,}"
    if edit := session.first_edit:
        figures = _number(edit.tokens), _number(edit.calls), _duration(edit.seconds)
        return started, session.agent, *figures, context
    return started, session.agent, "no edit", UNKNOWN, UNKNOWN, context


def _comparison(comparison: Comparison) -> list[str]:
    adopted, before, after = comparison
    counts = (
        f"{plural(before.sessions, 'session')} with an edit before adoption "
        f"({datetime.fromtimestamp(adopted):%Y-%m-%d}), {after.sessions} after"
    )
    if not comparison.is_enough:
        return [f"Too few sessions to compare: {counts}. It takes {FEWEST_SESSIONS} on each side."]
    rows = [
        *_pair("Tokens", before.tokens, after.tokens, _number),
        *_pair("Calls", before.calls, after.calls, _number),
        *_pair("Time", before.seconds, after.seconds, _duration),
    ]
    return [f"Medians of {counts}:", *table(rows, "<<><")]


def _pair(
    name: str, before: float | None, after: float | None, show: Callable[[float | None], str]
) -> list[tuple[str, ...]]:
    first, second = bars([before or 0, after or 0])
    change = f" {after / before - 1:+.0%}" if before and after is not None else ""
    return [(name, "before", show(before), first), ("", "after", show(after), second + change)]


def _number(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.1f}".removesuffix(".0")


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
