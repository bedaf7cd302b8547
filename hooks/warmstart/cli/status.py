"""Show what is blocked, then each branch and work tree in flight, the files that two of them both
change, the open items and the decisions. With --since or --repo, sum up a period or several clones.
"""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from warmstart.briefing.branch_status import BranchStatus
from warmstart.briefing.overview import Overview, summarize, summarize_clones
from warmstart.briefing.shown_handoff import BriefingState
from warmstart.briefing.status import StatusReport, checked_out_status, gather_status
from warmstart.cli.output import add_format_option, print_json
from warmstart.cli.rows import (
    BOLD,
    DIM,
    MAX_MARKDOWN_ITEMS,
    Row,
    cut_list,
    list_rows,
    markdown_list,
    print_rows,
)
from warmstart.cli.status_overview import (
    age_of,
    blocked_title,
    blocker_line,
    dormant_note,
    overview_markdown,
    overview_rows,
    ruling_mark,
)
from warmstart.config import CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.format.inline import as_code
from warmstart.format.literal import literal_markdown
from warmstart.git.repo import NotARepositoryError, Repo
from warmstart.logbook.store import open_logbook
from warmstart.text.dates import parse_since
from warmstart.text.terminal import abbreviate_list, format_age, one_line, plural

EXAMPLES = (
    "warmstart status",
    "warmstart status --since '3 weeks ago'",
    "warmstart status --since 2026-03-01 --repo ../api --repo ../web",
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
    "notes": "Notes",
}

_MAX_TERMINAL_ITEMS = 10  # open items
_MAX_OF_BRANCH = 3  # of its open items, and of its decisions
_MAX_DECISIONS = 5
_MAX_BLOCKERS = 30
_MAX_TEXT_WIDTH = 300
_COLOURS = {"pass": "32", "fail": "31", "stale": "33"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add this command's arguments."""
    parser.add_argument(
        "--current", action="store_true", help="show only the checked-out handoff, in full"
    )
    parser.add_argument(
        "--since", metavar="DATE", help="report what landed from then on, and what is going stale"
    )
    parser.add_argument(
        "--repo", metavar="DIR", nargs="+", action="extend", default=[],
        help="add another clone, and print a table (repeats)",
    )  # fmt: skip
    parser.add_argument("--all", action="store_true", help="look at dormant branches too")
    parser.add_argument("--items", action="store_true", help="list every open item; cut no list")
    add_format_option(parser, "markdown")


def run(args: argparse.Namespace) -> int:
    """Print the status report."""
    all_items = args.all or args.items
    if args.since is not None or args.repo:
        return _run_overview(args, all_items)
    state = BriefingState(open_logbook(Repo.find()))
    report = checked_out_status(state) if args.current else gather_status(state, args.all)
    if args.format == "json":
        print_json(_as_data(report))
    elif args.format == "markdown":
        blocks = _markdown_current(report) if args.current else _markdown_report(report, all_items)
        print("\n\n".join(blocks))
    else:
        print_rows(_current_rows(report) if args.current else _report_rows(report, all_items))
    return 0


def _run_overview(args: argparse.Namespace, all_items: bool) -> int:
    """Print the report on a period or on several clones. Fail only if none can be read."""
    if args.current:
        raise WarmstartError(
            "--current does not go with --since or --repo", "leave one of them out"
        )
    since = None if args.since is None else parse_since(args.since)
    here = _repository_with_logbook()
    overviews: Sequence[Overview]
    if args.repo:
        overviews = summarize_clones(
            [str(here.top), *args.repo] if here else args.repo, since, args.all
        )
    else:
        overviews = [summarize(here or Repo.find(), since, args.all)]
    if args.format == "json":
        report = _report_here(here, args.all)
        empty = dict.fromkeys(StatusReport._fields, ()) | {
            "current": None,
            "dormant": 0,
            "behind": None,
        }
        print_json(
            _as_data(report or empty) | {"since": since, "repositories": _as_data(overviews)}
        )
    elif args.format == "markdown":
        print("\n\n".join(overview_markdown(overviews, since, bool(args.repo), all_items)))
    else:
        print_rows(overview_rows(overviews, since, bool(args.repo), all_items))
    return 2 if all(overview.error for overview in overviews) else 0


def _repository_with_logbook() -> Repo | None:
    """Return the repository around the current folder, if there is one and it has a logbook."""
    with suppress(NotARepositoryError):
        repo = Repo.find()
        return repo if (repo.top / CONFIG_PATH).exists() else None
    return None


def _report_here(repo: Repo | None, include_dormant: bool) -> StatusReport | None:
    """Return the plain report, whose JSON keys stay. A checkout that is damaged has none."""
    with suppress(WarmstartError):
        return gather_status(BriefingState(open_logbook(repo)), include_dormant) if repo else None
    return None


def _as_data(value: Any) -> Any:
    """Return a value for JSON, with an object for each named tuple in it."""
    if hasattr(value, "_asdict"):
        return {key: _as_data(inner) for key, inner in value._asdict().items()}
    return list(map(_as_data, value)) if isinstance(value, list | tuple) else value


def _markdown_current(report: StatusReport) -> Iterator[str]:
    status = report.current
    yield f"## Handoff of {as_code(status.name)}"
    yield _markdown_facts(_without_lists(status), all_items=False)
    for field, title in _LIST_TITLES.items():
        texts = cut_list(getattr(status, field), MAX_MARKDOWN_ITEMS)
        yield from markdown_list(title, texts, 3, "1." if field == "next" else "-")


def _markdown_report(report: StatusReport, all_items: bool) -> Iterator[str]:
    yield from markdown_list(*_blocker_list(report, all_items), 2)
    if report.current not in report.in_flight:
        yield f"## Here: {as_code(report.current.name)}"
        yield _markdown_facts(report.current, all_items)
    yield "## In flight" if report.in_flight else "## Nothing is in flight"
    for status in report.in_flight:
        yield from (f"### {as_code(status.name)}", _markdown_facts(status, all_items))
    yield from map(literal_markdown, _caveats(report))
    overlaps = [
        f"{_markdown_names(overlap.files)}: {_markdown_names(overlap.branches)}"
        for overlap in report.overlaps
    ]
    items = [
        f"{item.text} (from {as_code(item.source)}){_age_suffix(item.time)} · id {as_code(item.id)}"
        for item in report.open_items
    ]
    commits = [
        f"`{commit.commit[:7]}` {commit.subject} · {format_age(commit.time)} ago"
        f" · tests: {commit.verified}"
        for commit in report.checkpoints
    ]
    yield from markdown_list("Changed by more than one", cut_list(overlaps, MAX_MARKDOWN_ITEMS), 2)
    yield from markdown_list("Open items", _cut(items, MAX_MARKDOWN_ITEMS, all_items), 2)
    yield from markdown_list(*_decision_list(report, all_items), 2)
    yield from markdown_list("Recent commits", commits, 2)


def _caveats(report: StatusReport) -> Iterator[str]:
    if report.dormant:
        yield dormant_note(report.dormant)
    if report.behind:
        yield f"This checkout is behind {report.behind}, so its items and decisions may be outdated"


def _cut(texts: Sequence[str], limit: int, all_items: bool) -> list[str]:
    return cut_list(texts, None if all_items else limit, "--items lists them")


def _blocker_list(report: StatusReport, all_items: bool) -> tuple[str, list[str]]:
    lines = list(map(blocker_line, report.blocked))
    return blocked_title(report.blocked), _cut(lines, _MAX_BLOCKERS, all_items)


def _decision_list(report: StatusReport, all_items: bool) -> tuple[str, list[str]]:
    """Return the title and the lines of the decisions that hold in the checkout."""
    rulings = sum(decision.ruling for decision in report.decisions)
    title = f"Decisions: {len(report.decisions):,} live" + f", {plural(rulings, 'ruling')}" * bool(
        rulings
    )
    lines = [
        f"{ruling_mark(each.ruling)}{one_line(each.title, _MAX_TEXT_WIDTH)} · id {each.id}"
        for each in report.decisions
    ]
    return title, _cut(lines, _MAX_DECISIONS, all_items)


def _work_facts(status: BranchStatus, all_items: bool) -> list[tuple[str, str | None]]:
    """Return the facts that the text and the Markdown summary share, each after its label."""
    ended = f"nothing: this work is {status.outcome}" if status.outcome else ""
    items = sorted(status.open_items, key=lambda item: not item.is_blocker)
    pending = [item.text for item in items]
    decisions = () if status.is_base else status.decisions
    return [
        ("Objective", status.objective),
        ("Next", status.next[0] if status.next else ended),
        ("Waiting", "; ".join(status.waiting)),
        *(("Pending", text) for text in _cut(pending, _MAX_OF_BRANCH, all_items)),
        *(("Decision", text) for text in _cut(decisions, _MAX_OF_BRANCH, all_items)),
        ("Plan", status.plan),
        ("Exit", status.exit),
        ("Notes", abbreviate_list(status.notes, 5)),
        ("Author", status.author),
    ]


def _without_lists(status: BranchStatus) -> BranchStatus:
    """Return a status without what `--current` lists in full."""
    return status._replace(next=(), waiting=(), notes=(), open_items=(), decisions=())


def _age_suffix(time: int | None) -> str:
    return f" · {age_of(time)}" if time else ""


def _markdown_facts(status: BranchStatus, all_items: bool) -> str:
    facts = [
        *_work_facts(status, all_items),
        ("Tests", status.tests),
        ("State", status.state),
        ("Uncommitted", _markdown_names(status.uncommitted)),
        ("Unknown", status.unknown),
    ]
    return "\n".join(f"- **{key}:** {literal_markdown(text)}" for key, text in facts if text)


def _markdown_names(names: Sequence[str]) -> str:
    return abbreviate_list([*map(as_code, names)], 5)


def _report_rows(report: StatusReport, all_items: bool) -> Iterator[Row]:
    yield from list_rows(*_blocker_list(report, all_items))
    if report.current not in report.in_flight:
        yield from (Row(), Row("Checked out", style=BOLD))
        yield from _summary_rows(report.current, report.current, all_items)
    yield from (Row(), Row("In flight" if report.in_flight else "Nothing is in flight", style=BOLD))
    for number, status in enumerate(report.in_flight):
        if number:
            yield Row()
        yield from _summary_rows(status, report.current, all_items)
    for note in _caveats(report):
        yield from (Row(), Row(note, 2, DIM))
    overlaps = [
        f"{abbreviate_list(overlap.files, 5)}: {abbreviate_list(overlap.branches, 5)}"
        for overlap in report.overlaps
    ]
    yield from list_rows("Changed by more than one", overlaps)
    items = [
        f"[{item.id}] {one_line(item.text, _MAX_TEXT_WIDTH)} "
        f"(from {item.source}){_age_suffix(item.time)}"
        for item in report.open_items
    ]
    yield from list_rows("Open items", _cut(items, _MAX_TERMINAL_ITEMS, all_items))
    yield from list_rows(*_decision_list(report, all_items))
    commits = [
        f"{commit.commit[:7]} {one_line(commit.subject, _MAX_TEXT_WIDTH)}"
        + f" · {format_age(commit.time)} ago"
        + ("" if commit.verified == "none" else f" · tests {commit.verified}")
        for commit in report.checkpoints
    ]
    yield from list_rows("Recent commits", commits)


def _summary_rows(status: BranchStatus, current: BranchStatus, all_items: bool) -> Iterator[Row]:
    name = f"{status.name} (here)" if status is current else status.name
    yield Row(f"{name} · {status.state}", 2, BOLD)
    last_commit = f"{format_age(status.last_commit)} ago" if status.last_commit else ""
    facts = [
        *_work_facts(status, all_items),
        ("Last commit", "" if status.objective else last_commit),
        ("Work tree", "" if status is current else status.worktree),
        ("Uncommitted", abbreviate_list(status.uncommitted)),
        ("Unknown", status.unknown),
    ]
    yield from (Row(f"{key}: {one_line(text, _MAX_TEXT_WIDTH)}", 4) for key, text in facts if text)
    if status.tests:
        yield Row(f"Tests: {status.tests}", 4, _COLOURS.get(status.verified, DIM))


def _current_rows(report: StatusReport) -> Iterator[Row]:
    summary = _without_lists(report.current)
    yield from _summary_rows(summary, summary, all_items=False)
    for field, title in _LIST_TITLES.items():
        yield from list_rows(title, getattr(report.current, field))
