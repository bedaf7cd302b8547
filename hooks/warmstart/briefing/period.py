"""Report a period: the work that landed, what became of decisions, and what was excused."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from warmstart.briefing.blockers import MAX_WIDTH, state_of_base
from warmstart.briefing.decision_changes import DecisionChange, decision_changes
from warmstart.briefing.landed_work import Work, landed_work
from warmstart.git.history import LogEntry
from warmstart.git.refs import Ref
from warmstart.logbook.base_history import Landing, is_cut_off, landing_times, read_landings
from warmstart.logbook.decisions import is_named, unique_id
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook
from warmstart.logbook.waivers import overrides, waiver_reasons
from warmstart.text.sanitize import display_line

_GIT_SQUASH = "Squashed commit of the following:"  # then come the messages, indented


class Excuse(NamedTuple):
    """Hold an override of a decision, or a waiver of the handoff, from a commit's message."""

    reason: str
    author: str
    time: int  # when it landed
    commit: str
    subject: str
    decision: str | None = None  # its id, or the name as typed if no decision has that
    title: str | None = None
    ruling: bool = False


class Period(NamedTuple):
    """Hold what landed in a period, newest first. Every text is one line, and safe to print."""

    landed: Sequence[Work]
    decisions: Sequence[DecisionChange]
    overrides: Sequence[Excuse]
    waivers: Sequence[Excuse]
    cut_off: int | None  # the time before which a shallow clone has nothing, if in the period


def read_period(logbook: Logbook, tips: Sequence[Ref], since: int) -> Period:
    """Report on what landed on the bases from `since` on. What reached several counts once."""
    periods = [_period_of_base(logbook, tip, since) for tip in tips]

    def once(field: str, *key: str) -> list[Any]:
        """Merge the bases' lists. A row is left out if it had landed on another base before."""
        rows = [
            (row, tip) for tip, p in zip(tips, periods, strict=True) for row in getattr(p, field)
        ]
        first: dict[str, Ref] = {}
        kept = [
            row
            for row, tip in sorted(rows, key=lambda pair: pair[0].time)
            if first.setdefault(repr([getattr(row, name) for name in key]), tip) == tip
        ]
        return kept[::-1]

    return Period(
        once("landed", "handoff", "title", "author"),
        once("decisions", "change", "id", "details"),
        once("overrides", "decision", "reason"),
        once("waivers", "reason", "subject"),
        max((period.cut_off for period in periods if period.cut_off), default=None),
    )


def _period_of_base(logbook: Logbook, tip: Ref, since: int) -> Period:
    """Report on one base, oldest first. The result is cached while the same commits count."""
    repo = logbook.repo
    if not (times := landing_times(repo, tip.oid, since)):
        return Period([], [], [], [], None)

    def compute() -> Period:
        landings = list(read_landings(repo, times))
        state, oldest = state_of_base(logbook, tip), landings[0]
        return Period(
            landed_work(state, landings),
            [change for each in landings for change in decision_changes(logbook, each)],
            [excuse for each in landings for excuse in _overrides(state, each)],
            [excuse for each in landings for excuse in _waivers(each)],
            oldest.time if is_cut_off(repo, oldest.commit.oid) else None,
        )

    key = f"{tip} {times}"
    landed, decisions, overridden, waived, cut_off = logbook.cached("period", key, compute)
    return Period(
        list(map(Work._make, landed)),
        list(map(DecisionChange._make, decisions)),
        list(map(Excuse._make, overridden)),
        list(map(Excuse._make, waived)),
        cut_off,
    )


def _overrides(state: WorkState, landing: Landing) -> Iterator[Excuse]:
    found = {each: c for c in _commits(landing) for each in overrides(_message(c))}
    for (name, reason), commit in found.items():
        excuse = _excuse(landing, commit, reason)
        named = [decision for decision, _ in state.decisions.merged if is_named(decision, name)]
        for each in named:
            id, title = _line(unique_id(each)), _line(each.title)
            yield excuse._replace(decision=id, title=title, ruling=each.ruling)
        if not named:
            yield excuse._replace(decision=_line(name))


def _waivers(landing: Landing) -> Iterator[Excuse]:
    found = {each: c for c in _commits(landing) for each in waiver_reasons(_message(c))}
    return (_excuse(landing, commit, reason) for reason, commit in found.items())


def _commits(landing: Landing) -> Iterable[LogEntry]:
    """Return a landing's commits. Its own comes first, since a merge may repeat the others."""
    return landing.commit, *landing.merged


def _message(commit: LogEntry) -> str:
    """Return a commit's message, without the indentation that `git merge --squash` adds."""
    return (
        re.sub(r"(?m)^ {4}", "", commit.message)
        if _GIT_SQUASH in commit.message
        else commit.message
    )


def _excuse(landing: Landing, commit: LogEntry, reason: str) -> Excuse:
    return Excuse(
        _line(reason), _line(commit.author), landing.time, commit.oid, _line(commit.subject)
    )


def _line(text: str) -> str:
    return display_line(text, MAX_WIDTH)
