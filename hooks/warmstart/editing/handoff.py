"""Apply the author's flags; fill in files and test results."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from warmstart.drafts.draft import Draft
from warmstart.editing.editor import (
    HandoffEditor,
    clean,
    close,
    find_items,
    locked_logbook,
    named_file,
    new_id,
    open_handoff,
    predecessor,
    require_text,
    save,
    still_open,
)
from warmstart.errors import WarmstartError
from warmstart.evidence.trailers import NOT_RUN, handoff_line, parse_summary
from warmstart.evidence.verdict import Verdict, judge_work_tree
from warmstart.git.fingerprint import commit_fingerprint
from warmstart.git.history import uncommitted
from warmstart.git.repo import Repo
from warmstart.logbook.branch import Branch, current_branch_state
from warmstart.logbook.changed_files import changed_files, is_listing, listing
from warmstart.logbook.drift import FAILING_TEST, MORE_FAILING, is_listed_failure, substance
from warmstart.logbook.ledger import Ledger, filled_items
from warmstart.logbook.store import Logbook, handoff_id, open_logbook
from warmstart.markdown.inline import as_code
from warmstart.rules.content import check_budget, gaps, is_blank
from warmstart.rules.finding import Report, apply_severities, as_lines, severity_of
from warmstart.text.terminal import one_line

# The parts of a handoff that the tool fills in, because git or the test record knows them.


MOST_FAILING = 8
EMPTY = {
    "pending": "None",
    "decisions": "None",
    "files": "None",
    "verification": NOT_RUN,
    "closes": "None",
}


def fill_files_and_tests(
    page: HandoffEditor, logbook: Logbook, branch: Branch, more_files: Sequence[str] = ()
) -> None:
    """Bring `files`, `verification` and the failing tests up to date."""
    files = {*changed_files(logbook, branch, uncommitted(logbook.repo)), *more_files}
    if files and _has_place_for(page, logbook, "files"):
        page.swap("files", is_listing, [clean(listing(sorted(files)))])
    verdict = judge_work_tree(logbook)
    if verdict.record and _has_place_for(page, logbook, "verification"):
        page.swap("verification", parse_summary, [clean(handoff_line(verdict))])
    if verdict.state in ("pass", "fail"):
        _list_failures(page, logbook, verdict)


def fill_empty_fields(page: HandoffEditor, logbook: Logbook, insist: bool = False) -> None:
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


def _has_place_for(page: HandoffEditor, logbook: Logbook, field: str) -> bool:
    present = any(section.field == field for section in page.handoff.sections)
    return present or field in logbook.config.required_fields


def _list_failures(page: HandoffEditor, logbook: Logbook, verdict: Verdict) -> None:
    names = verdict.record.failing if verdict.record else ()
    lines = [FAILING_TEST + as_code(one_line(clean(name), 160)) for name in names[:MOST_FAILING]]
    if names[MOST_FAILING:]:
        lines.append(MORE_FAILING)
    if lines or (verdict.state == "pass" and any(map(is_listed_failure, page.said("pending")))):
        page.swap("pending", is_listed_failure, still_open(logbook, page, lines))
    if verdict.state == "pass":
        elsewhere = [item for item in Ledger(logbook).open_items() if item.path != page.path]
        close(page, [item for item in elsewhere if is_listed_failure(item.text)])


# The objective as one sentence: a deliverable, a ticket or plan, and an exit condition.


EXIT = " Exit: "
SENTENCE_ENDS = (".", "!", "?", "…", "。", "！", "？")


def compose(old: str, goal: str = "", ref: str = "", exit: str = "") -> str:
    """The objective `old`, with the given parts replaced. A new goal starts afresh."""
    old_goal, _, old_exit = old.partition(EXIT)
    if not goal or goal.rstrip(".") == old_goal.rstrip("."):
        goal, exit = old_goal, exit or old_exit
    elif ref or exit:
        goal, _, own_exit = goal.partition(EXIT)
        exit = exit or own_exit
    if ref and f"({ref})" not in goal:
        goal = f"{goal.removesuffix('.')} ({ref})"
    if not exit:
        return goal
    return f"{goal if goal.endswith(SENTENCE_ENDS) else goal + '.'}{EXIT}{exit}"


# What an author has to say, and how it goes into a handoff.


APPENDED = ("done", "pending", "avoid", "read", "skills")


class HandoffChanges(NamedTuple):
    """What the author has to say. `next` replaces the old steps; the other lists append."""

    objective: str = ""
    exit: str = ""
    ref: str = ""
    done: Sequence[str] = ()
    pending: Sequence[str] = ()
    closes: Sequence[str] = ()
    next: Sequence[str] = ()
    avoid: Sequence[str] = ()
    read: Sequence[str] = ()
    skills: Sequence[str] = ()
    draft: Draft = Draft()  # imported from elsewhere; the author's own words come first
    file: str = ""  # a handoff other than the current one
    if_missing: bool = False  # leave alone any field that has content


def apply(page: HandoffEditor, logbook: Logbook, update: HandoffChanges) -> None:
    """Put the author's words, and then the imported ones, on the page."""
    if update.if_missing:
        filled = filter(page.is_filled, ("objective", "next", *APPENDED))
        update = update._replace(**{name: HandoffChanges._field_defaults[name] for name in filled})
    open_items = Ledger(logbook).open_items() if update.closes else []
    for words in update.closes:
        close(page, find_items(open_items, require_text(words, "closes")))
    _write_objective(page, update)
    for field in APPENDED:
        texts = [require_text(text, field) for text in getattr(update, field)]
        page.add(field, still_open(logbook, page, texts) if field == "pending" else texts)
    if steps := [require_text(text, "next") for text in update.next] or update.draft.next:
        page.set("next", steps)
    _import(page, update.draft)


def _write_objective(page: HandoffEditor, update: HandoffChanges) -> None:
    given = {"objective": update.objective, "ref": update.ref, "exit": update.exit}
    if not any(given.values()):
        return
    parts = [text and require_text(text, flag) for flag, text in given.items()]
    first, *rest = page.said("objective") or [update.draft.objective]
    if not first and not update.objective:
        raise WarmstartError("there is no objective yet to add that to", "give --objective too")
    page.set("objective", [compose(first, *parts), *([] if update.objective else rest)])


def _import(page: HandoffEditor, draft: Draft) -> None:
    if draft.objective and not page.is_filled("objective"):
        page.set("objective", [draft.objective])
    page.add("done", draft.done)
    page.add("pending", draft.pending)
    page.add("avoid", draft.avoid)
    page.add("read", map(as_code, draft.read))
    page.add("verification", filter(None, [draft.verification]))
    known = {decision.title for decision in page.handoff.decisions}
    for decision in draft.decisions:
        if decision.title not in known:
            page.add_decision(decision._replace(id=new_id()))


# Writing or updating a handoff.


class HandoffResult(NamedTuple):
    """The outcome: the fields that are still to be written, and notes on what else is amiss."""

    path: str
    id: str
    changed: bool
    missing: tuple[str, ...]
    notes: tuple[str, ...] = ()


def write_handoff(repo: Repo, update: HandoffChanges) -> HandoffResult:
    """Apply `update` to the current handoff, and fill in what the tool knows."""
    with locked_logbook(repo) as logbook:
        return save_handoff(logbook, updated_page(logbook, current_branch_state(logbook), update))


def draft_to_fit(repo: Repo, source: Path) -> Draft:
    """A draft from a transcript or summary, cut to the room that the current handoff has left."""
    from warmstart.drafts.load import draft_from
    from warmstart.tokens.count import count_tokens

    logbook = open_logbook(repo)
    own, budget = current_branch_state(logbook).own, logbook.config.budgets.handoff
    used = count_tokens(logbook.text(own) or "") if own else 0
    return draft_from(source, repo.top, max(budget - used, budget // 4))


def save_handoff(logbook: Logbook, page: HandoffEditor) -> HandoffResult:
    """Save a page, and say at once what the commit hook would."""
    changed = save(logbook, page.path, page.text)
    notes = tuple(as_lines(Report(apply_severities(logbook, check_budget(logbook, page.path)))))
    return HandoffResult(
        page.path, handoff_id(page.path), changed, missing_fields(logbook, page), notes
    )


def missing_fields(logbook: Logbook, page: HandoffEditor) -> tuple[str, ...]:
    """The fields that `check-handoff` would refuse a commit for."""
    found = gaps(page.handoff, logbook.config.required_fields)
    errors = (gap for gap in found if severity_of(logbook.config, gap.rule, page.path) == "error")
    return tuple(dict.fromkeys(gap.field for gap in errors))


def open_page(logbook: Logbook, branch: Branch, path: str | None = None) -> HandoffEditor:
    """A handoff, by default the branch's own. A successor keeps its predecessor's objective."""
    page = HandoffEditor(logbook, *open_handoff(logbook, branch, path))
    if not path and (earlier := predecessor(logbook, branch)):
        page.add("objective", (i.text for i in filled_items(logbook.handoff(earlier), "objective")))
    return page


def updated_page(logbook: Logbook, branch: Branch, update: HandoffChanges) -> HandoffEditor:
    """The handoff as it would be after `update`. Nothing is written."""
    named = named_file(logbook, update.file, "handoff") if update.file else None
    page = open_page(logbook, branch, named)
    before = substance(logbook, page.text, page.path)
    apply(page, logbook, update)
    if named in (None, branch.own):
        fill_files_and_tests(page, logbook, branch, update.draft.files)
        has_news = before != substance(logbook, page.text, page.path)
        if has_news and branch.head and not branch.is_base:
            page.mark("after", commit_fingerprint(logbook.repo, branch.head, logbook.own_paths))
    fill_empty_fields(page, logbook, insist=update.if_missing)
    return page
