"""What an author has to say, and how it goes into a handoff."""

from collections.abc import Sequence
from typing import NamedTuple

from warmstart.actions.closing import close, find_items, still_open
from warmstart.actions.drafts.draft import Draft
from warmstart.actions.editor import new_id, own_words
from warmstart.actions.objective import compose
from warmstart.actions.page import Page
from warmstart.errors import WarmstartError
from warmstart.logbook.inline import as_code
from warmstart.logbook.ledger import Ledger
from warmstart.logbook.store import Logbook

APPENDED = ("done", "pending", "avoid", "read", "skills")


class Update(NamedTuple):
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


def apply(page: Page, logbook: Logbook, update: Update) -> None:
    """Put the author's words, and then the imported ones, on the page."""
    if update.if_missing:
        filled = filter(page.is_filled, ("objective", "next", *APPENDED))
        update = update._replace(**{name: Update._field_defaults[name] for name in filled})
    open_items = Ledger(logbook).open_items() if update.closes else []
    for words in update.closes:
        close(page, find_items(open_items, own_words(words, "closes")))
    _write_objective(page, update)
    for field in APPENDED:
        texts = [own_words(text, field) for text in getattr(update, field)]
        page.add(field, still_open(logbook, page, texts) if field == "pending" else texts)
    if steps := [own_words(text, "next") for text in update.next] or update.draft.next:
        page.set("next", steps)
    _import(page, update.draft)


def _write_objective(page: Page, update: Update) -> None:
    given = {"objective": update.objective, "ref": update.ref, "exit": update.exit}
    if not any(given.values()):
        return
    parts = [text and own_words(text, flag) for flag, text in given.items()]
    first, *rest = page.said("objective") or [update.draft.objective]
    if not first and not update.objective:
        raise WarmstartError("there is no objective yet to add that to", "give --objective too")
    page.set("objective", [compose(first, *parts), *([] if update.objective else rest)])


def _import(page: Page, draft: Draft) -> None:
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
