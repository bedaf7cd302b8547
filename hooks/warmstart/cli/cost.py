"""Measure what agent sessions spend before their first edit, before and after adoption.

Transcripts are read where the agents keep them. Nothing is copied or written.
"""

import argparse
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import median
from typing import NamedTuple

from warmstart.cli.output import add_format, print_json, say
from warmstart.config import CONFIG_PATH
from warmstart.git.repo import Repo
from warmstart.text.terminal import bars, plural, table
from warmstart.transcripts.discovery import AGENTS, Folders, find_sessions, read_sessions
from warmstart.transcripts.session import FirstEdit, Session

# Recovery cost: what a session spends before its first edit, before and after adoption.


FEWEST_SESSIONS = 3  # on each side; below that, one odd session decides the median


class Medians(NamedTuple):
    """Over the sessions on one side of adoption that made an edit."""

    sessions: int
    tokens: float | None
    calls: float | None
    seconds: float | None


class Comparison(NamedTuple):
    """The sessions that started before the logbook was committed, and those since."""

    adopted: float
    before: Medians
    after: Medians

    @property
    def is_enough(self) -> bool:
        """Whether both sides have enough sessions for a median to mean something."""
        return min(self.before.sessions, self.after.sessions) >= FEWEST_SESSIONS


class RecoveryCosts(NamedTuple):
    """What `warmstart cost` reports."""

    sessions: list[tuple[Path, Session]]
    comparison: Comparison | None = None
    notes: tuple[str, ...] = ()


def of_transcripts(paths: Iterable[Path], agent: str | None = None) -> RecoveryCosts:
    """The sessions in these files, wherever they ran."""
    return RecoveryCosts(
        _by(agent, ((path, each) for path in paths for each in read_sessions(path)))
    )


def of_repository(repo: Repo, agent: str | None = None) -> RecoveryCosts:
    """The sessions on this machine that ran in any of the repository's work trees."""
    found = find_sessions(_folders(repo))
    sessions = _by(agent, found.sessions)
    notes = tuple(f"Skipped: {cause}" for cause in found.unread)
    adopted = _adoption(repo)
    if isinstance(adopted, str):
        return RecoveryCosts(sessions, None, (*notes, f"No comparison: {adopted}."))
    return RecoveryCosts(sessions, compare([session for _, session in sessions], adopted), notes)


def compare(sessions: Sequence[Session], adopted: float) -> Comparison:
    """A session that made no edit, or has no date, is on neither side."""
    edits = [
        (each.started, each.first_edit) for each in sessions if each.started and each.first_edit
    ]
    before = _medians([edit for started, edit in edits if started < adopted])
    after = _medians([edit for started, edit in edits if started >= adopted])
    return Comparison(adopted, before, after)


def _medians(edits: Sequence[FirstEdit]) -> Medians:
    def middle(values: Iterable[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return median(known) if len(known) >= FEWEST_SESSIONS else None

    return Medians(
        len(edits),
        middle(edit.tokens for edit in edits),
        middle(edit.calls for edit in edits),
        middle(edit.seconds for edit in edits),
    )


def _by(agent: str | None, sessions: Iterable[tuple[Path, Session]]) -> list[tuple[Path, Session]]:
    return [(path, session) for path, session in sessions if agent in (None, session.agent)]


def _folders(repo: Repo) -> Folders:
    inside = repo.git_z("ls-tree", "-r", "-d", "-z", "--name-only", repo.head) if repo.head else []
    return Folders({repo.top, *map(Path, repo.work_trees())}, inside)


def _adoption(repo: Repo) -> float | str:
    """When the config was first added, by its author date, which a rebase keeps; or why not."""
    log = repo.try_git("log", "--diff-filter=A", "--format=%at %P", "HEAD", "--", CONFIG_PATH)
    if not log:
        return f"no commit has added {CONFIG_PATH} yet"
    date, *parents = log.split("\n")[-1].split()
    if repo.is_shallow and not parents:
        return "this clone is too shallow to date the adoption. Run: git fetch --unshallow"
    return float(date)


# Recovery cost as text and as JSON.


MOST_ROWS = 20
UNKNOWN = "-"


def as_json(costs: RecoveryCosts) -> dict[str, object]:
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


def as_text(costs: RecoveryCosts) -> str:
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
    parser.add_argument("--agent", choices=AGENTS, help="count only this agent's sessions")
    add_format(parser)


def run(args: argparse.Namespace) -> int:
    """Print the costs."""
    if args.transcript:
        costs = of_transcripts(args.transcript, args.agent)
    else:
        costs = of_repository(Repo.find(), args.agent)
    if args.format == "json":
        print_json(as_json(costs))
    else:
        say(as_text(costs))
    return 0
