"""The parts of a handoff that the tool fills in, because git or the test record knows them."""

from collections.abc import Sequence
from functools import partial

from warmstart.actions.closing import close, still_open
from warmstart.actions.editor import clean
from warmstart.actions.page import Page
from warmstart.evidence.summary import NOT_RUN, handoff_line, parse_summary
from warmstart.evidence.verdict import Verdict, judge_work_tree
from warmstart.git.changes import uncommitted
from warmstart.logbook.branch import Branch
from warmstart.logbook.footprint import changed_files, is_listing, listing
from warmstart.logbook.inline import as_code
from warmstart.logbook.ledger import Ledger
from warmstart.logbook.store import Logbook
from warmstart.logbook.substance import FAILING_TEST, MORE_FAILING, is_listed_failure
from warmstart.rules.completeness import is_blank
from warmstart.rules.severity import severity_of
from warmstart.text.terminal import one_line

MOST_FAILING = 8
EMPTY = {
    "pending": "None",
    "decisions": "None",
    "files": "None",
    "verification": NOT_RUN,
    "closes": "None",
}


def fill_in(page: Page, logbook: Logbook, branch: Branch, more_files: Sequence[str] = ()) -> None:
    """Bring `files`, `verification` and the failing tests up to date."""
    files = {*changed_files(logbook, branch, uncommitted(logbook.repo)), *more_files}
    if files and _has_place_for(page, logbook, "files"):
        page.swap("files", is_listing, [clean(listing(sorted(files)))])
    verdict = judge_work_tree(logbook)
    if verdict.record and _has_place_for(page, logbook, "verification"):
        page.swap("verification", parse_summary, [clean(handoff_line(verdict))])
    if verdict.state in ("pass", "fail"):
        _list_failures(page, logbook, verdict)


def fill_empty(page: Page, logbook: Logbook, insist: bool = False) -> None:
    """Say "None" where that is a complete answer, and drop a "TODO" that has been answered.

    Where placeholders are no error, as in an adopted file, they are the team's own prompts, and
    they stay unless `insist`.
    """
    strict = insist or severity_of(logbook.config, "placeholder", page.path) == "error"
    for field, nothing in EMPTY.items():
        if _has_place_for(page, logbook, field) and (strict or not page.handoff.items(field)):
            page.add(field, [nothing])
    for field in dict.fromkeys(section.field for section in page.handoff.sections):
        if strict and page.is_filled(field):
            page.drop(field, partial(is_blank, field))


def _has_place_for(page: Page, logbook: Logbook, field: str) -> bool:
    present = any(section.field == field for section in page.handoff.sections)
    return present or field in logbook.config.required_fields


def _list_failures(page: Page, logbook: Logbook, verdict: Verdict) -> None:
    names = verdict.record.failing if verdict.record else ()
    lines = [FAILING_TEST + as_code(one_line(clean(name), 160)) for name in names[:MOST_FAILING]]
    if names[MOST_FAILING:]:
        lines.append(MORE_FAILING)
    if lines or (verdict.state == "pass" and any(map(is_listed_failure, page.said("pending")))):
        page.swap("pending", is_listed_failure, still_open(logbook, page, lines))
    if verdict.state == "pass":
        elsewhere = [item for item in Ledger(logbook).open_items() if item.path != page.path]
        close(page, [item for item in elsewhere if is_listed_failure(item.text)])
