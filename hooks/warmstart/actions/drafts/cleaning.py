"""Make a draft fit to commit: no secret, no hidden text, no path of somebody's machine."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from warmstart.actions.drafts.draft import Draft
from warmstart.logbook.records import Decision
from warmstart.logbook.wording import is_filler
from warmstart.text.cleaning import storable
from warmstart.text.terminal import one_line
from warmstart.transcripts.paths import is_absolute, join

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
        is_plain = path.isprintable() and storable(path) == path
        return path if is_plain and path.partition("/")[0] not in (".", "..", ".git") else ""

    def shorten(self, text: str) -> str:
        """`text` without the start of any path in it that is particular to one machine."""
        for root in self._roots:
            spelled = re.escape(root).replace("/", r"[\\/]")
            text = re.sub(rf"(?<![\w./-]){spelled}[\\/](?=[\w.])", "", text)
            text = re.sub(rf"(?<![\w./-]){spelled}(?![\w-]|\.\w)", ".", text)
        return _HOME.sub("~", text)


def clean(draft: Draft, roots: Roots) -> Draft:
    """Every text as one short, safe line, and every path from the top."""

    def line(text: str, width: int = LONGEST_ITEM) -> str:
        text = storable(one_line(roots.shorten(storable(text)), width))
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
