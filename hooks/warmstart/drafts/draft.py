"""`Draft`; clean it and cut it to the budget."""

import os
import re
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from warmstart.markdown.inline import escape
from warmstart.markdown.model import Decision
from warmstart.markdown.vocabulary import is_filler
from warmstart.text.sanitize import for_storage
from warmstart.text.terminal import one_line
from warmstart.tokens.count import TokenCounter
from warmstart.transcripts.tools import is_absolute, join

# What an import suggests for a handoff.


class Draft(NamedTuple):
    """Sequences are most important first. Paths are bare, and a decision has no id yet."""

    objective: str = ""
    done: tuple[str, ...] = ()
    pending: tuple[str, ...] = ()
    next: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    decisions: tuple[Decision, ...] = ()
    verification: str = ""  # a claim: it never holds a code fingerprint
    source: str = ""  # the name of the format
    left_out: int = 0  # items that the budget had no room for

    def then(self, other: "Draft") -> "Draft":
        """This draft, followed by what `other` adds."""
        return Draft(
            self.objective or other.objective,
            self.done + other.done,
            self.pending + other.pending,
            self.next + other.next,
            self.avoid + other.avoid,
            self.read + other.read,
            self.files + other.files,
            self.decisions + other.decisions,
            self.verification or other.verification,
            self.source or other.source,
        )


# Make a draft fit to commit: no secret, no hidden text, no path of somebody's machine.


LONGEST_ITEM = 300
LONGEST_OBJECTIVE = 400
MOST_ITEMS = 300  # of one field; far more than fit

_HOME = re.compile(r"(?<![\w./-])(?:/Users|/home|[A-Za-z]:[\\/]Users)[\\/][\w.-]+")
_FINGERPRINT = re.compile(
    r"[,;]? ?(?:\bcode\W*|\()?\b[0-9a-f]{12,}\b(?:`| without untracked files\))?", re.IGNORECASE
)


class Roots:
    """The folders that stand for the top of the repository in what is imported."""

    def __init__(self, top: Path, session_folder: str = "") -> None:
        here = {join("", str(top.absolute())), join("", os.path.realpath(top))}
        folder = join("", session_folder)
        overlaps = any(_inside(a, b) for root in here for a, b in ((root, folder), (folder, root)))
        is_checkout = is_absolute(folder) and not _HOME.fullmatch(folder)
        elsewhere = {_checkout_of(folder)} if is_checkout and not overlaps else set()
        self._roots = sorted(here | elsewhere, key=len, reverse=True)

    def relative(self, path: str) -> str:
        """`path` from the top, or nothing if it is outside, in `.git` or not a plain name."""
        path = join("", path.strip())
        if is_absolute(path):
            inside = (path[len(root) + 1 :] for root in self._roots if _inside(path, root))
            path = next(inside, "")
        is_plain = path.isprintable() and for_storage(path) == path
        return path if is_plain and path.partition("/")[0] not in (".", "..", ".git") else ""

    def shorten(self, text: str) -> str:
        """`text` without the start of any path in it that is particular to one machine."""
        for root in self._roots:
            spelled = re.escape(root).replace("/", r"[\\/]")
            text = re.sub(rf"(?<![\w./-]){spelled}[\\/](?=[\w.])", "", text)
            text = re.sub(rf"(?<![\w./-]){spelled}(?![\w-]|\.\w)", ".", text)
        return _HOME.sub("~", text)


def clean_draft(draft: Draft, roots: Roots) -> Draft:
    """Every text as one short, safe line, and every path from the top."""

    def line(text: str, width: int = LONGEST_ITEM) -> str:
        text = for_storage(one_line(roots.shorten(for_storage(text)), width))
        return "" if is_filler(text) else text

    files = _each(roots.relative, draft.files)
    decisions = (_decision(each, line) for each in draft.decisions[:MOST_ITEMS])
    return draft._replace(
        objective=line(draft.objective, LONGEST_OBJECTIVE),
        done=_each(line, draft.done),
        pending=_each(line, draft.pending),
        next=_each(line, draft.next),
        avoid=_each(line, draft.avoid),
        read=tuple(path for path in _each(roots.relative, draft.read) if path not in files),
        files=files,
        decisions=tuple({d.title: d for d in decisions if d.title and d.why}.values()),
        verification=line(_FINGERPRINT.sub("", line(draft.verification))),
    )


def _each(change: Callable[[str], str], texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(change, texts[:MOST_ITEMS]))))


def _decision(decision: Decision, line: Callable[[str], str]) -> Decision:
    return Decision(
        "",
        line(decision.title),
        line(decision.why),
        _each(line, decision.rejected),
        _each(line, decision.applies_to),
    )


def _inside(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def _checkout_of(folder: str) -> str:
    """Another work tree or clone. If it is not on this machine, the session began at its top."""
    parents = (Path(folder), *Path(folder).parents) if os.path.isdir(folder) else ()
    return next((p.as_posix() for p in parents if os.path.exists(p / ".git")), folder)


# Cut a draft down until a handoff made from it is within its budget.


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
        short = for_storage(one_line(text, width))
    return short
