"""Define `Draft`, keep code and secrets out of a draft, and trim it to a token budget."""

import os
import re
from collections.abc import Callable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from warmstart.format.inline import escape_markdown
from warmstart.format.parsed import Decision
from warmstart.format.vocabulary import is_filler
from warmstart.logbook.changed_files import format_file_list
from warmstart.logbook.items import loose_key
from warmstart.text.sanitize import for_storage
from warmstart.text.terminal import one_line
from warmstart.tokens.count import TokenCounter
from warmstart.transcripts.tools import is_absolute, join_path

MAX_ITEM_LENGTH = 300
MAX_OBJECTIVE_LENGTH = 400
MAX_ITEMS = 300  # of one field; far more than fit

HOME_FOLDER = re.compile(r"(?<![\w./-])(?:/Users|/home|[A-Za-z]:[\\/]Users)[\\/][\w.-]+")
FINGERPRINT = re.compile(
    r"[,;]? ?(?:\bcode\W*|\()?\b[0-9a-f]{12,}\b(?:`| without untracked files\))?", re.IGNORECASE
)

BUDGET_SHARE = 0.7  # the rest is for headings, and for what the tool and the author add
FIELDS_BY_IMPORTANCE = ("next", "done", "pending", "decisions", "avoid", "read")
MAX_READ_ITEMS = 8
MARKER_TOKENS, DECISION_TOKENS = 5, 35
_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")


class Draft(NamedTuple):
    """Hold imported content for a handoff, with the most important items first.

    Paths have no backticks, and decisions have no ids yet.
    """

    objective: str = ""
    done: tuple[str, ...] = ()
    pending: tuple[str, ...] = ()
    next: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    decisions: tuple[Decision, ...] = ()
    verification: str = ""  # only a claim, so it never holds a code fingerprint
    source: str = ""  # the name of the format
    dropped_items: int = 0  # items that the budget had no room for
    repeating_items: int = 0  # items that were left out because they repeat the user's words


def merge_drafts(*drafts: Draft) -> Draft:
    """Join the drafts' lists, in order. Of each single text, keep the first that is not empty."""
    merged = Draft()
    for draft in drafts:
        merged = Draft(
            objective=merged.objective or draft.objective,
            done=merged.done + draft.done,
            pending=merged.pending + draft.pending,
            next=merged.next + draft.next,
            avoid=merged.avoid + draft.avoid,
            read=merged.read + draft.read,
            files=merged.files + draft.files,
            decisions=merged.decisions + draft.decisions,
            verification=merged.verification or draft.verification,
            source=merged.source or draft.source,
        )
    return merged


class RepoRoots:
    """Make imported paths relative to the repository, whichever checkout they come from."""

    def __init__(self, top: Path, session_folder: str = "") -> None:
        self.top = top
        here = {join_path("", str(top.absolute())), join_path("", os.path.realpath(top))}
        folder = join_path("", session_folder)
        overlaps = any(_is_inside(root, folder) or _is_inside(folder, root) for root in here)
        is_checkout = is_absolute(folder) and not HOME_FOLDER.fullmatch(folder)
        elsewhere = {_checkout_top(folder)} if is_checkout and not overlaps else set()
        self._roots = sorted(here | elsewhere, key=len, reverse=True)

    def relative_path(self, path: str) -> str:
        """Return `path` relative to the top; "" if it is outside, in `.git` or unsafe to store."""
        path = join_path("", path.strip())
        if is_absolute(path):
            inside = (path[len(root) + 1 :] for root in self._roots if _is_inside(path, root))
            path = next(inside, "")
        is_plain = path.isprintable() and for_storage(path) == path
        return path if is_plain and path.partition("/")[0] not in (".", "..", ".git") else ""

    def shorten_paths(self, text: str) -> str:
        """Return `text` with the machine-specific prefix removed from each path in it."""
        for root in self._roots:
            pattern = re.escape(root).replace("/", r"[\\/]")
            text = re.sub(rf"(?<![\w./-]){pattern}[\\/](?=[\w.])", "", text)
            text = re.sub(rf"(?<![\w./-]){pattern}(?![\w-]|\.\w)", ".", text)
        return HOME_FOLDER.sub("~", text)


def clean_draft(draft: Draft, roots: RepoRoots, redact: Callable[[str], str] = str) -> Draft:
    """Return the draft with each text as one short line, and each path relative to the top.

    Secrets, hidden text and machine-specific paths are removed. So is what `redact` takes out of a
    text, and any path that it would change.
    """

    def clean_line(original: str, width: int = MAX_ITEM_LENGTH) -> str:
        text = for_storage(one_line(redact(roots.shorten_paths(for_storage(original))), width))
        return "" if is_filler(text) or not any(map(str.isprintable, original)) else text

    def clean_paths(paths: tuple[str, ...]) -> tuple[str, ...]:
        relative = dict.fromkeys(map(roots.relative_path, paths[:MAX_ITEMS]))
        return tuple(path for path in relative if path and redact(path) == path)

    read, files = clean_paths(draft.read), clean_paths(draft.files)
    decisions = (_clean_decision(decision, clean_line) for decision in draft.decisions[:MAX_ITEMS])
    return draft._replace(
        objective=clean_line(draft.objective, MAX_OBJECTIVE_LENGTH),
        done=_clean_items(clean_line, draft.done),
        pending=_clean_items(clean_line, draft.pending),
        next=_clean_items(clean_line, draft.next),
        avoid=_clean_items(clean_line, draft.avoid),
        read=tuple(path for path in read if path not in files),
        files=files,
        decisions=tuple({d.title: d for d in decisions if d.title and d.why}.values()),
        verification=clean_line(FINGERPRINT.sub("", clean_line(draft.verification))),
    )


def _clean_items(clean: Callable[[str], str], texts: tuple[str, ...]) -> tuple[str, ...]:
    """Clean each text, and drop the empty results and the duplicates."""
    return tuple({loose_key(text): text for text in map(clean, texts[:MAX_ITEMS]) if text}.values())


def _clean_decision(decision: Decision, clean_line: Callable[[str], str]) -> Decision:
    """Clean a decision, and leave out its id and `supersedes`: those belong to the source's log."""
    return Decision(
        id="",
        title=clean_line(decision.title),
        why=clean_line(decision.why),
        rejected=_clean_items(clean_line, decision.rejected),
        applies_to=_clean_items(clean_line, decision.applies_to),
    )


def _is_inside(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def _checkout_top(folder: str) -> str:
    """Return the top of the checkout around `folder`; `folder` if it is not on this machine."""
    parents = (Path(folder), *Path(folder).parents) if os.path.isdir(folder) else ()
    return next((p.as_posix() for p in parents if os.path.exists(p / ".git")), folder)


def trim_draft(draft: Draft, budget: int, used: int = 0) -> Draft:
    """Drop items until the draft fits in a handoff that has `used` tokens of its `budget`.

    The fields take turns until an item does not fit, so each keeps its first items. Less room thus
    never lets in another item, and a second run adds nothing to the handoff that the first wrote.
    """
    counter = TokenCounter(repr(draft))
    objective = _truncate(draft.objective, budget // 10, counter)
    verification = _truncate(draft.verification, budget // 10, counter)
    room = int(max(budget - used, budget // 4) * BUDGET_SHARE)
    files = format_file_list(list(draft.files))  # one short line, however many there are
    room -= sum(_token_cost(text, counter) for text in (objective, verification, files))
    candidates = draft._replace(read=draft.read[:MAX_READ_ITEMS])
    kept = dict.fromkeys(FIELDS_BY_IMPORTANCE, 0)
    for items in zip_longest(*(getattr(candidates, field) for field in kept)):
        for field, item in zip(FIELDS_BY_IMPORTANCE, items, strict=True):
            if item and room >= 0 and (room := room - _token_cost(item, counter)) >= 0:
                kept[field] += 1
    return draft._replace(
        objective=objective,
        verification=verification,
        dropped_items=sum(len(getattr(candidates, field)) - count for field, count in kept.items()),
        **{field: getattr(draft, field)[:count] for field, count in kept.items()},
    )


def _token_cost(item: str | Decision, counter: TokenCounter) -> int:
    if isinstance(item, str):
        return counter.count(escape_markdown(item)) + MARKER_TOKENS
    parts = (item.title, item.why, *item.rejected, *item.applies_to)
    return sum(_token_cost(part, counter) for part in parts) + DECISION_TOKENS


def _truncate(text: str, limit: int, counter: TokenCounter) -> str:
    """Cut `text` until it fits in `limit` tokens."""
    width, short = len(text), text
    while width > 10 and counter.exceeds(escape_markdown(short), limit):
        width = width * 3 // 4
        short = for_storage(one_line(text, width))
    return short


def lines_with_code_marked(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each line, and whether it belongs to a fenced code block."""
    fence = ""
    for line in text.splitlines():
        mark = _FENCE.match(line)
        yield line, bool(fence or mark)
        if mark and mark[1].startswith(fence):
            fence = "" if fence else mark[1]


def lines_outside_fences(text: str) -> Iterator[str]:
    """Yield the lines outside code blocks."""
    return (line for line, is_code in lines_with_code_marked(text) if not is_code)
