"""Writing or updating a handoff."""

from pathlib import Path
from typing import NamedTuple

from warmstart.actions import known_facts
from warmstart.actions.drafts.draft import Draft
from warmstart.actions.editor import editing, named_file, open_handoff, predecessor, save
from warmstart.actions.page import Page
from warmstart.actions.update import Update, apply
from warmstart.git.fingerprint import commit_fingerprint
from warmstart.git.repo import Repo
from warmstart.logbook.branch import Branch, locate
from warmstart.logbook.ledger import real_items
from warmstart.logbook.store import Logbook, handoff_id, open_logbook
from warmstart.logbook.substance import substance
from warmstart.rules import over_budget
from warmstart.rules.completeness import gaps
from warmstart.rules.report import Report, as_lines
from warmstart.rules.severity import severity_of, weigh


class Written(NamedTuple):
    """The outcome: the fields that are still to be written, and notes on what else is amiss."""

    path: str
    id: str
    changed: bool
    missing: tuple[str, ...]
    notes: tuple[str, ...] = ()


def write_handoff(repo: Repo, update: Update) -> Written:
    """Apply `update` to the current handoff, and fill in what the tool knows."""
    with editing(repo) as logbook:
        return store(logbook, updated_page(logbook, locate(logbook), update))


def draft_to_fit(repo: Repo, source: Path) -> Draft:
    """A draft from a transcript or summary, cut to the room that the current handoff has left."""
    from warmstart.actions.drafts.load import draft_from
    from warmstart.tokens.count import count_tokens

    logbook = open_logbook(repo)
    own, budget = locate(logbook).own, logbook.config.budgets.handoff
    used = count_tokens(logbook.text(own) or "") if own else 0
    return draft_from(source, repo.top, max(budget - used, budget // 4))


def store(logbook: Logbook, page: Page) -> Written:
    """Save a page, and say at once what the commit hook would."""
    changed = save(logbook, page.path, page.text)
    notes = tuple(as_lines(Report(weigh(logbook, over_budget.check(logbook, page.path)))))
    return Written(page.path, handoff_id(page.path), changed, missing_fields(logbook, page), notes)


def missing_fields(logbook: Logbook, page: Page) -> tuple[str, ...]:
    """The fields that `check-handoff` would refuse a commit for."""
    found = gaps(page.handoff, logbook.config.required_fields)
    errors = (gap for gap in found if severity_of(logbook.config, gap.rule, page.path) == "error")
    return tuple(dict.fromkeys(gap.field for gap in errors))


def open_page(logbook: Logbook, branch: Branch, path: str | None = None) -> Page:
    """A handoff, by default the branch's own. A successor keeps its predecessor's objective."""
    page = Page(logbook, *open_handoff(logbook, branch, path))
    if not path and (earlier := predecessor(logbook, branch)):
        page.add("objective", (i.text for i in real_items(logbook.handoff(earlier), "objective")))
    return page


def updated_page(logbook: Logbook, branch: Branch, update: Update) -> Page:
    """The handoff as it would be after `update`. Nothing is written."""
    named = named_file(logbook, update.file, "handoff") if update.file else None
    page = open_page(logbook, branch, named)
    before = substance(logbook, page.text, page.path)
    apply(page, logbook, update)
    if named in (None, branch.own):
        known_facts.fill_in(page, logbook, branch, update.draft.files)
        has_news = before != substance(logbook, page.text, page.path)
        if has_news and branch.head and not branch.is_base:
            page.mark("after", commit_fingerprint(logbook.repo, branch.head, logbook.own_paths))
    known_facts.fill_empty(page, logbook, insist=update.if_missing)
    return page
