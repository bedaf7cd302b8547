"""Turn the text of a section into the part of a draft that it stands for."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from warmstart.actions.drafts.draft import Draft
from warmstart.actions.drafts.layouts import Role
from warmstart.logbook.document import parse
from warmstart.logbook.inline import code_spans
from warmstart.logbook.records import Decision
from warmstart.logbook.wording import is_filler

_REASON = re.compile(r"(?<=\*\*)\s*[:–—-]?\s+|: | [–—-] |,? because ")
_STATUS = re.compile(r"\[(DONE|TODO|IN PROGRESS)\]\s*|\s*<-- CURRENT FOCUS")
_PATH = re.compile(r"((?:[A-Za-z]:)?[\w@+~./\\-]*[./\\][\w@+-]*[^\W\d][\w@+-]*)(?::[\d-]+)?")
_BULLET = re.compile(r"\n[ \t]*+(?:[-+*]|\d{1,3}[.)])\s+")


def items_in(markdown: str) -> list[str]:
    """The bullets, rows and paragraphs. A heading opens the item below it, if there is one."""
    document = parse(textwrap.dedent(markdown))
    items: list[str] = []
    follows_heading = False
    for block in document.blocks:
        for item in () if block.kind in ("fence", "tag") else document.items(block):
            opening = f"{items.pop()} - " if follows_heading and not block.level else ""
            items.append(opening + item.text)
            follows_heading = bool(block.level)
    return items


def part(role: Role, texts: Sequence[str]) -> Draft:
    """A draft that holds only `texts`, where their role puts them."""
    if role in ("read", "files"):
        paths = tuple(path for text in texts for path in _paths(text))
        return Draft(read=paths) if role == "read" else Draft(files=paths)
    items = tuple(filter(_says_something, map(_flatten, texts)))
    match role:
        case "objective":
            return Draft(objective=_join(items))
        case "verification":
            return Draft(verification=_join(items))
        case "context":
            return Draft(avoid=tuple(f"Keep in mind: {item}" for item in items))
        case "decisions":
            return _decisions(items)
        case "plan":
            done = tuple(_STATUS.sub("", item) for item in items if "[DONE]" in item)
            return Draft(
                done=done, next=tuple(_STATUS.sub("", i) for i in items if "[DONE]" not in i)
            )
    return Draft(
        done=items * (role == "done"),
        pending=items * (role == "pending"),
        next=items * (role == "next"),
        avoid=items * (role == "avoid"),
    )


def _flatten(text: str) -> str:
    """One line, without the code that it quotes."""
    return _join(_BULLET.split(re.sub(r"(?s)\n[ \t]*+```.*?(?:\n[ \t]*+```|$)", "", text)))


def _join(parts: Sequence[str]) -> str:
    words = [" ".join(each.split()) for each in parts if each.strip()]
    ended = [
        each if each.rstrip("*").endswith(tuple(".:;!?。")) else f"{each};" for each in words[:-1]
    ]
    return " ".join(ended + words[-1:])


def _says_something(text: str) -> bool:
    """A line that ends in a colon only announces the list below it."""
    is_label = text.rstrip("*").endswith(":") and len(text) < 60
    return bool(text) and not (is_label or is_filler(text) or text == "(à préciser)")


def _decisions(items: Sequence[str]) -> Draft:
    """An entry with no reason would fail the check, and a reason is not ours to invent."""
    parts = [_REASON.split(item, maxsplit=1) for item in items]
    return Draft(
        decisions=tuple(Decision("", p[0].strip("*: "), p[1]) for p in parts if len(p) == 2),
        done=tuple(f"Decided: {p[0]}" for p in parts if len(p) == 1),
    )


def _paths(text: str) -> Iterator[str]:
    """The paths that an item opens with: the rest of it is about them."""
    line = text.partition("\n")[0][:500]
    subject = re.split(r" [–—-] | \(|(?<=[`*]): ", line)[0]
    for word in code_spans(subject) or subject.split()[:2]:
        if path := _PATH.fullmatch(word.strip("*:,")):
            yield path[1]
