"""Word what `status --since` and `status --repo` show: a table, and a screen for each clone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from warmstart.briefing.blockers import Blocker
from warmstart.briefing.branch_status import BranchStatus
from warmstart.briefing.decision_changes import DecisionChange
from warmstart.briefing.landed_work import Work
from warmstart.briefing.overview import QUIET_DAYS, Overview
from warmstart.briefing.period import Excuse, Period
from warmstart.cli.rows import (
    BOLD,
    DIM,
    MAX_MARKDOWN_ITEMS,
    Row,
    cut_list,
    list_rows,
    markdown_list,
)
from warmstart.format.literal import literal_cell, literal_markdown
from warmstart.text.dates import format_day, format_moment
from warmstart.text.terminal import abbreviate_list, format_age, format_table, one_line, plural

_MAX_TEXT_WIDTH = 100
_MAX_BLOCKER_WIDTH = 300
_CHANGES = ("made", "changed", "superseded", "removed")
_LIST_ALL = "--items lists them"


class _Section(NamedTuple):
    title: str  # holds no user's text
    lines: Sequence[str]
    limit: int  # of lines in a terminal


class _Screen(NamedTuple):
    title: str
    notes: Sequence[str]
    sections: Sequence[_Section]


def overview_rows(
    overviews: Sequence[Overview], since: int | None, with_table: bool, all_items: bool
) -> Iterator[Row]:
    """Yield the report for a terminal."""
    if with_table and (table := _table(overviews)):
        header, *body = format_table(table, "<".ljust(len(table[0]), ">"))
        yield Row(header, style=BOLD, wraps=False)
        yield from (Row(line, wraps=False) for line in body)
    yield from (Row(text, style=DIM) for text in _problems(overviews, with_table))
    for screen in _screens(overviews, since, with_table):
        if screen.title:
            yield from (
                Row(),
                Row(f"== {screen.title}" if with_table else screen.title, style=BOLD),
            )
        yield from (Row(note, style=DIM) for note in screen.notes)
        for title, lines, limit in screen.sections:
            rows = list_rows(title, cut_list(lines, None if all_items else limit, _LIST_ALL))
            yield from rows[1:] if screen.title else rows  # blank lines would overfill a screen


def overview_markdown(
    overviews: Sequence[Overview], since: int | None, with_table: bool, all_items: bool
) -> Iterator[str]:
    """Yield the report's blocks of Markdown."""
    if with_table and (table := _table(overviews)):
        header, *rows = (f"| {' | '.join(map(literal_cell, row))} |" for row in table)
        yield "\n".join([header, "|---|" + "--:|" * (len(table[0]) - 1), *rows])
    yield from map(literal_markdown, _problems(overviews, with_table))
    for screen in _screens(overviews, since, with_table):
        if screen.title:
            yield f"## {literal_markdown(screen.title)}"
        yield from map(literal_markdown, screen.notes)
        for title, lines, limit in screen.sections:
            most = None if all_items else limit if with_table else MAX_MARKDOWN_ITEMS
            yield from markdown_list(
                title, cut_list(lines, most, _LIST_ALL), 3 if screen.title else 2
            )


def blocker_line(blocker: Blocker) -> str:
    """Return whose branch is blocked or waiting, on what, and for how long."""
    branch = f"{blocker.branch} ({blocker.author})" if blocker.author else blocker.branch
    text = one_line(blocker.text, _MAX_BLOCKER_WIDTH)
    if blocker.kind == "waiting":
        return f"{branch} is waiting: {text}"
    branch += " may be blocked" if blocker.kind == "unsure" else ""
    return _joined(f"{branch}: {text}", age_of(blocker.time), f"id {blocker.id}")


def blocked_title(blockers: Sequence[Blocker]) -> str:
    """Return a title such as "Blocked" or "Blocked or waiting", by what the list holds."""
    kinds = {blocker.kind for blocker in blockers}
    if "unsure" in kinds:
        kinds = kinds - {"unsure"} | ({"possibly blocked"} if "blocked" not in kinds else set())
    return " or ".join(sorted(kinds)).capitalize()


def dormant_note(count: int) -> str:
    """Say how many branches were skipped, and how to include them."""
    return f"Not looked at: {count:,} more with no commit for 30 days; --all includes them"


def age_of(time: int | None) -> str:
    """Return "3 days old", or nothing if the time is unknown."""
    return f"{format_age(time)} old" if time else ""


def ruling_mark(is_ruling: bool) -> str:
    """Return what stands before the title of a ruling."""
    return "[ruling] " if is_ruling else ""


def _table(overviews: Sequence[Overview]) -> list[list[str]]:
    """Return a header, and a row for each clone that could be read: the most blocked first."""
    readable = [each for each in overviews if not each.error]
    readable.sort(key=lambda each: -sum(blocker.kind == "blocked" for blocker in each.blocked))
    rows = [_cells(each) for each in readable]
    return (
        [list(rows[0]), *([str(cell or "-") for cell in row.values()] for row in rows)]
        if rows
        else []
    )


def _cells(overview: Overview) -> dict[str, object]:
    kinds = Counter(blocker.kind for blocker in overview.blocked)
    cells: dict[str, object] = {
        "Repository": overview.name + " *" * bool(_caveats(overview)),
        "Blocked": kinds["blocked"],
        "Waiting": kinds["waiting"],
        "In flight": len(overview.in_flight),
    }
    if period := overview.period:
        cells["Landed"] = len(period.landed)
        cells["Decided"] = len(period.decisions)
        cells["Overrides"] = len(period.overrides)
        cells["Waivers"] = len(period.waivers)
    else:
        cells["Decisions"] = overview.live_decisions
        cells["Rulings"] = overview.rulings
    cells["Open"] = len(overview.open_items)
    cells["Oldest"] = next((format_age(item.time) for item in overview.open_items if item.time), "")
    cells["No file"] = len(overview.unused_decisions)
    cells["Quiet"] = len(overview.quiet_branches)
    return cells


def _problems(overviews: Sequence[Overview], with_table: bool) -> Iterator[str]:
    """Yield a line for each clone that cannot be read, and the table's footnotes."""
    yield from (f"{each.name} cannot be read: {each.error}" for each in overviews if each.error)
    names: dict[str, list[str]] = {}
    for each in overviews if with_table else ():
        for note in _caveats(each):
            names.setdefault(note, []).append(each.name)
    yield from (f"* {', '.join(group)}: {note}" for note, group in names.items())


def _caveats(overview: Overview) -> list[str]:
    return [*overview.unknown, *([dormant_note(overview.dormant)] if overview.dormant else [])]


def _screens(
    overviews: Sequence[Overview], since: int | None, with_table: bool
) -> Iterator[_Screen]:
    """Yield a screen for each clone; with no period, only one that has the blockers of all."""
    if since is None:
        blocked = [(each.name, blocker) for each in overviews for blocker in each.blocked]
        blocked.sort(key=lambda pair: pair[1].kind)
        lines = [f"{name} · {blocker_line(blocker)}" for name, blocker in blocked]
        title = blocked_title([blocker for _, blocker in blocked])
        yield _Screen("", [], [_Section(title, lines, MAX_MARKDOWN_ITEMS)])
        return
    for each in overviews:
        if period := each.period:
            title = f"{each.name}: {abbreviate_list(each.bases)} since {format_moment(since)}"
            notes = [
                *([] if period.landed else ["Nothing landed."]),
                *([] if with_table else _caveats(each)),
            ]
            yield _Screen(
                title,
                notes,
                [
                    *_open_sections(each),
                    *_period_sections(period, each.bases),
                    *_stale_sections(each),
                ],
            )


def _open_sections(overview: Overview) -> Iterator[_Section]:
    blocked = overview.blocked
    yield _Section(blocked_title(blocked), list(map(blocker_line, blocked)), 6)
    pending = [f"{item.branch}: {_cut(item.text)}" for item in overview.pending]
    yield _Section("Pending on branches in flight", pending, 2)


def _period_sections(period: Period, bases: Sequence[str]) -> Iterator[_Section]:
    """Yield the period's lists. What a lead must not miss comes first in each, before the cut."""
    landed = sorted(period.landed, key=lambda work: (work.is_exempt, not work.handoff))
    described = sum(bool(work.handoff) for work in landed)
    counts = _counts({"with a handoff": described, "without": len(landed) - described})
    title = f"Landed: {counts if described else f'{len(landed):,} without a handoff'}"
    yield _Section(title, [_work_line(work, len(bases) > 1) for work in landed], 5)

    changes = sorted(period.decisions, key=lambda each: (not each.ruling, each.change == "made"))
    kinds = Counter(each.change for each in changes)
    title = f"Decisions: {_counts({kind: kinds[kind] for kind in _CHANGES})}"
    yield _Section(title, list(map(_decision_line, changes)), 5)

    overrides = sorted(period.overrides, key=lambda excuse: not excuse.ruling)
    yield _Section(
        f"Overrides in commits: {len(overrides):,}", list(map(_excuse_line, overrides)), 3
    )
    waivers = period.waivers
    yield _Section(f"Waivers in commits: {len(waivers):,}", list(map(_excuse_line, waivers)), 3)


def _stale_sections(overview: Overview) -> Iterator[_Section]:
    items = [
        _joined(_cut(item.text), age_of(item.time), f"id {item.id}") for item in overview.open_items
    ]
    yield _Section("Open items, oldest first", items, 3)
    unused = [
        _joined(
            f"{ruling_mark(each.ruling)}{_cut(each.title)}",
            abbreviate_list(each.applies_to),
            f"id {each.id}",
        )
        for each in overview.unused_decisions
    ]
    yield _Section("Decisions that govern no file", unused, 2)
    quiet = list(map(_quiet_line, overview.quiet_branches))
    yield _Section(f"Branches with no commit for {plural(QUIET_DAYS, 'day')}", quiet, 3)


def _work_line(work: Work, with_base: bool) -> str:
    base = f"on {work.base}" if with_base else ""
    mark = f"[{work.reverted} reverted] " if work.reverted else ""
    text = f"{format_day(work.time)} {mark}{_cut(work.title)}"
    return _joined(text, work.author, base, work.commits[-1][:7])


def _decision_line(each: DecisionChange) -> str:
    name = f'{each.change.capitalize()} {ruling_mark(each.ruling)}"{_cut(each.title)}"'
    detail = "; ".join(each.details) or (each.why if each.change == "made" else "")
    separator = " " if each.change == "superseded" else ": "
    text = f"{name}{separator}{_cut(detail)}" if detail else name
    return _joined(text, each.author, each.commit[:7])


def _excuse_line(excuse: Excuse) -> str:
    what = _cut(excuse.subject)
    if excuse.title:
        what = f'{ruling_mark(excuse.ruling)}"{_cut(excuse.title)}"'
    elif excuse.decision:
        what = f"{_cut(excuse.decision)} (no such decision now)"
    reason = one_line(excuse.reason, _MAX_BLOCKER_WIDTH)
    return _joined(f"{what}: {reason}", excuse.author, excuse.commit[:7])


def _quiet_line(branch: BranchStatus) -> str:
    name = f"{branch.name} ({branch.author})" if branch.author else branch.name
    text = f"{name}: {_cut(branch.objective)}" if branch.objective else name
    return _joined(text, branch.outcome or "", f"quiet for {format_age(branch.last_commit or 0)}")


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def _cut(text: str) -> str:
    return one_line(text, _MAX_TEXT_WIDTH)


def _joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))
