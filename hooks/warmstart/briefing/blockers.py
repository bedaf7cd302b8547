"""Find what is blocked or waiting, on the base branches and on each branch in flight."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from warmstart.briefing.agenda import agenda_of
from warmstart.briefing.open_items import is_blocker, times_raised
from warmstart.briefing.shown_handoff import BriefingState
from warmstart.errors import WarmstartError
from warmstart.git.refs import Ref
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import base_branch_state
from warmstart.logbook.items import Items, LocatedHandoff, OpenItem
from warmstart.logbook.store import Logbook, handoff_id
from warmstart.text.sanitize import display_line

MAX_WIDTH = 1000  # characters of any one item: a job summary holds 1 MiB at most
# As in "Blocker: no key" and "Blocked on review", but not "Blocked users can log in".
_BLOCKER_LABEL = r"(?i)\W*block\w+\s*(?:$|[^\w\s]|\b(?:on|by|until)\b)"


class OpenItemSummary(NamedTuple):
    """Hold an open item's text, the id of the handoff that raised it, and when."""

    text: str
    source: str
    time: int | None  # seconds since the epoch; None if no commit shows it, or nobody asked
    id: str
    is_blocker: bool


class BranchItems(NamedTuple):
    """Hold what is open on a branch, and what it waits for."""

    name: str
    open_items: Sequence[OpenItemSummary]
    waiting: Sequence[str]
    author: str | None = None
    handoff: str | None = None
    raised: Sequence[str] = ()  # of a base: the id of every item, open or closed


class Blocker(NamedTuple):
    """Hold an item that speaks of a blocker, or else something that a branch waits for."""

    branch: str
    text: str
    author: str | None
    kind: str = "waiting"  # or "blocked", or "unsure" if the item only has such a word in it
    id: str | None = None
    time: int | None = None


def summarize_items(
    state: BriefingState, items: Sequence[OpenItem], date_all: bool = False
) -> list[OpenItemSummary]:
    """Return items ready to print. Dating reads history, so by default only blockers get it."""
    blockers = {item.id for item in items if is_blocker(state, item)}
    dated = [item for item in items if date_all or item.id in blockers]
    times: dict[str, int | None] = {}
    with suppress(WarmstartError):  # a partial clone may lack the old versions
        times = dict(zip((item.id for item in dated), times_raised(state, dated), strict=True))
    return [
        OpenItemSummary(
            display_line(item.text, MAX_WIDTH),
            display_line(item.source),
            times.get(item.id),
            display_line(item.id),
            item.id in blockers,
        )
        for item in items
    ]


def unlanded_items(state: BriefingState) -> list[OpenItem]:
    """Return the open items that a branch has raised and not landed; on a base, not committed."""
    logbook, branch, progress = state.logbook, state.branch, state.progress_path

    def items_in(book: Logbook, *paths: str) -> Items:
        return Items([LocatedHandoff(handoff_id(path), path, book.handoff(path)) for path in paths])

    if state.path != progress:
        return items_in(logbook, *branch.unlanded).open()
    forks = (logbook.at(Commit(state.repo, oid)) for oid in branch.merge_bases or [branch.head])
    inherited = {id for fork in forks for id in items_in(fork, progress).ids()}
    return [item for item in items_in(logbook, progress).open() if item.id not in inherited]


def state_of_base(logbook: Logbook, tip: Ref) -> BriefingState:
    """Return the state of a base branch at its tip."""
    at_tip = logbook.at(Commit(logbook.repo, tip.oid))
    return BriefingState(at_tip, base_branch_state(at_tip, tip.name, tip.oid))


def items_of_base(state: BriefingState, name: str) -> BranchItems:
    """Return all that is open on a base branch."""
    waiting = [display_line(item.text, MAX_WIDTH) for item in agenda_of(state).waiting]
    items = summarize_items(state, state.open_items)
    return BranchItems(display_line(name), items, waiting, raised=sorted(state.items.ids()))


def items_at_tip(logbook: Logbook, tip: Ref) -> BranchItems:
    """Return `items_of_base` for a base branch's tip, from the cache if it has not moved."""
    name, items, *rest = logbook.cached(
        "base items",
        str(tip),
        lambda: items_of_base(state_of_base(logbook, tip), tip.short_name),
    )
    return BranchItems(name, list(map(OpenItemSummary._make, items)), *rest)


def assign_items(
    bases: Sequence[BranchItems], branches: Sequence[BranchItems]
) -> Iterator[tuple[BranchItems, OpenItemSummary]]:
    """Yield each open item once, with the branch that it belongs to.

    That is the first base to know it, which may have closed it. An item that has not landed belongs
    to the branch that raised it, and not to those stacked on that.
    """
    known: set[str] = set()
    for base in bases:
        yield from ((base, item) for item in base.open_items if item.id not in known)
        known.update(base.raised)
    unlanded = [(branch, item) for branch in branches for item in branch.open_items]
    for branch, item in sorted(unlanded, key=lambda pair: pair[0].handoff != pair[1].source):
        if item.id not in known:
            known.add(item.id)
            yield branch, item


def find_blockers(bases: Sequence[BranchItems], branches: Sequence[BranchItems]) -> list[Blocker]:
    """Return the blockers, oldest first, and then what branches wait for."""
    blocked = [
        Blocker(branch.name, item.text, branch.author, _kind(item.text), item.id, item.time)
        for branch, item in assign_items(bases, branches)
        if item.is_blocker
    ]
    blocked.sort(key=lambda blocker: (blocker.kind, blocker.time or float("inf")))
    waiting = (
        Blocker(branch.name, text, branch.author)
        for branch in (*bases, *branches)
        for text in branch.waiting
    )
    return [*blocked, *dict.fromkeys(waiting)]


def _kind(text: str) -> str:
    """Return "blocked" if an item's label or its heading says so, and otherwise "unsure"."""
    is_from_heading = "block" not in text.lower()
    return "blocked" if is_from_heading or re.match(_BLOCKER_LABEL, text) else "unsure"
