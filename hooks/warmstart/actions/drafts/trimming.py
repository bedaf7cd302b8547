"""Cut a draft down until a handoff made from it is within its budget."""

from itertools import zip_longest

from warmstart.actions.drafts.draft import Draft
from warmstart.logbook.escaping import escape
from warmstart.logbook.records import Decision
from warmstart.text.cleaning import storable
from warmstart.text.terminal import one_line
from warmstart.tokens.count import TokenCounter

SHARE = 0.7  # the rest is for headings, and for what the tool and the author add
BY_IMPORTANCE = ("next", "pending", "done", "decisions", "avoid", "files", "read")
MOST_TO_READ = 8
MARKER_TOKENS, DECISION_TOKENS = 5, 35


def trim(draft: Draft, budget: int) -> Draft:
    """Fields take turns, so each keeps its first items. None skips one, for `next` is ordered."""
    counter = TokenCounter(repr(draft))
    objective = _shorten(draft.objective, budget // 10, counter)
    verification = _shorten(draft.verification, budget // 10, counter)
    room = int(budget * SHARE) - _cost(objective, counter) - _cost(verification, counter)
    offered = draft._replace(read=draft.read[:MOST_TO_READ])
    kept = dict.fromkeys(BY_IMPORTANCE, 0)
    for turn, items in enumerate(zip_longest(*(getattr(offered, field) for field in kept))):
        for field, item in zip(BY_IMPORTANCE, items, strict=True):
            if item and kept[field] == turn and (cost := _cost(item, counter)) <= room:
                kept[field], room = turn + 1, room - cost
    return draft._replace(
        objective=objective,
        verification=verification,
        left_out=sum(len(getattr(offered, field)) - count for field, count in kept.items()),
        **{field: getattr(draft, field)[:count] for field, count in kept.items()},
    )


def _cost(item: str | Decision, counter: TokenCounter) -> int:
    if isinstance(item, str):
        return counter.count(escape(item)) + MARKER_TOKENS
    parts = (item.title, item.why, *item.rejected, *item.applies_to)
    return sum(_cost(part, counter) for part in parts) + DECISION_TOKENS


def _shorten(text: str, limit: int, counter: TokenCounter) -> str:
    width, short = len(text), text
    while width > 10 and counter.exceeds(escape(short), limit):
        width = width * 3 // 4
        short = storable(one_line(text, width))
    return short
