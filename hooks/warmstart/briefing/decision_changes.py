"""Say which decisions a landing made, changed, superseded or removed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from warmstart.briefing.blockers import MAX_WIDTH
from warmstart.config import CONFIG_PATH
from warmstart.format.inline import comparable
from warmstart.format.parsed import SWITCHES, TEXT_CHECKS, Decision
from warmstart.logbook.base_history import Landing
from warmstart.logbook.decisions import DecisionSet, is_named, unique_id
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook, logbook_at
from warmstart.skipped_files import SkippedFiles, skip_file
from warmstart.text.sanitize import display_line

_TEXTS = ("title", "why", "status")
_LISTS = ("applies_to", *TEXT_CHECKS, "rejected")


class DecisionChange(NamedTuple):
    """Hold what a landing did to a decision. Every text is one line, and safe to print."""

    change: str  # "made", "changed", "superseded" or "removed"
    id: str
    title: str
    why: str
    ruling: bool  # before the change or after it
    details: Sequence[str]  # what changed, or what took its place
    author: str
    time: int
    commit: str


def decision_changes(logbook: Logbook, landing: Landing) -> list[DecisionChange]:
    """Compare the decisions before and after a landing. An entry that only moved is no change."""
    commit = landing.commit
    paths = [change.path for change in commit.changes if logbook.holds_decisions(change.path)]
    changes_config = any(change.path == CONFIG_PATH for change in commit.changes)
    if not (paths or changes_config):
        return []

    def compute() -> list[DecisionChange]:
        with SkippedFiles() as skipped:
            before, after = logbook_at(logbook, landing.parent), logbook_at(logbook, commit.oid)
            is_same = not changes_config and _entries(before, paths) == _entries(after, paths)
            changes = [] if is_same else list(_compare(_decisions(before), _decisions(after)))
        for path, error in skipped.errors.items():
            skip_file(path, error)
        if not skipped.errors.keys().isdisjoint([*paths, CONFIG_PATH]):
            return []  # all that an unreadable version holds would seem new, or gone
        return [_describe(landing, *change) for change in changes]

    rows = logbook.cached("decision changes", commit.oid, compute)
    return list(map(DecisionChange._make, rows))


def _entries(logbook: Logbook, paths: Sequence[str]) -> list[Decision]:
    return [entry.without_lines for path in paths for entry in logbook.decisions(path)]


def _decisions(logbook: Logbook) -> list[Decision]:
    return [decision for decision, _ in WorkState(logbook).decisions.merged]


def _compare(
    before: Sequence[Decision], after: Sequence[Decision]
) -> Iterator[tuple[str, Decision, list[str]]]:
    """Yield the kind of each change, the decision and the details."""
    earlier, remaining = DecisionSet(before), DecisionSet(after)
    for decision in after:
        old = earlier.find(decision)
        marked = decision._replace(ruling=decision.ruling or bool(old and old.ruling))
        if not old:
            yield "made", marked, []
        if decision.superseded and not (old and old.superseded):
            successors = (d for d in after if any(is_named(decision, id) for id in d.supersedes))
            yield "superseded", marked, [f'by "{each.title}"' for each in successors]
        elif old and not decision.superseded and (details := list(_differences(old, decision))):
            yield "changed", marked, details
    for old in before:
        if not old.superseded and old not in remaining:
            yield "removed", old, []


def _differences(old: Decision, new: Decision) -> Iterator[str]:
    """Yield what differs between two versions of a decision, apart from formatting."""
    if old == new:
        return
    if old.superseded:
        yield "holds again"
    for name in SWITCHES:
        if getattr(old, name) != getattr(new, name):
            yield f"{_label(name)}: {'yes' if getattr(new, name) else 'no'}"
    for name in _LISTS:
        was, now = ({comparable(text): text for text in getattr(d, name)} for d in (old, new))
        for verb, ours, others in (("drops", was, now), ("adds", now, was)):
            if texts := [f'"{text}"' for key, text in ours.items() if key not in others]:
                yield f"{_label(name)} {verb} {', '.join(texts)}"
    for name in _TEXTS:
        if comparable(getattr(old, name)) != comparable(getattr(new, name)):
            noun = "reason" if name == "why" else name
            yield f'the {noun} was "{getattr(old, name)}", and is "{getattr(new, name)}"'


def _label(field: str) -> str:
    return field.replace("_", " ").capitalize()


def _describe(
    landing: Landing, change: str, decision: Decision, details: list[str]
) -> DecisionChange:
    id, title, why, author, *lines = (
        display_line(text, MAX_WIDTH)
        for text in (
            unique_id(decision),
            decision.title_with_status,
            decision.why,
            landing.author,
            *details,
        )
    )
    return DecisionChange(
        change, id, title, why, decision.ruling, lines, author, landing.time, landing.commit.oid
    )
