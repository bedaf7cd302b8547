"""Work out which items are open. This is the only code that matches an item with what closes it.

An item is its id. One that was typed by hand has none in its file, and is known by its handoff and
its text.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from warmstart.format.inline import comparable
from warmstart.format.parsed import Handoff, Item
from warmstart.format.vocabulary import is_filler

ID_ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
LITERAL_MARKS = ("marks", "text")  # the tag of an item whose ticks or tildes are part of its words

# What a formatter may rewrite, and one spelling for it.
_RESPELLINGS = (
    (r"\A\[ \] |`", ""),
    (r"<(\w+:[^\s<>]+)>|(?<=\]\()<([^<>]+)>", r"\1\2"),
    (r" '([^'()]*)'\)", r' "\1")'),  # the title of a link
    (r"(?<=[^\W_])[*_]+(?=[^\W_])", "\0"),  # inside a word it is no emphasis
    *[(r"[*_]++(?=\S)([^*_]++)(?<=\S)[*_]++", r"\1")] * 2,  # emphasis, which may be nested
    (r"~+", "~"),
    (r"[*_\0]", "_"),
)
_TICKED_OR_STRUCK_OUT = (
    r"(?is)[*_]*+(?:\\?\[x\\?\]\s|[✅✔✓☑]|:white_check_mark:|:heavy_check_mark:"
    r"|(?:(~~?)(?=\S)(?:(?!\1).)++(?<=\S)\1|<(s|del|strike)>.*?</\2>)[*_]*+\s*+"
    r"(?:\Z|[(.:✅✔✓—–]|-+\s|[*_]*+(?:done|fixed|resolved|closed)\b))"
    r"|[^✅❌]+✅(?:\s+\(?(?:done|fixed)\b.*)?\Z"
)


_T = TypeVar("_T")


class LocatedHandoff(NamedTuple):
    """Hold a handoff, its id, and the path of the file that contains it."""

    id: str
    path: str
    handoff: Handoff


class OpenItem(NamedTuple):
    """Hold a pending item, the id of the handoff that raised it, and the file that has it."""

    id: str
    source: str
    path: str
    item: Item

    @property
    def text(self) -> str:
        """Return the item's words."""
        return self.item.text

    @property
    def text_with_origin(self) -> str:
        """Return the text followed by the handoff that raised it, for display."""
        return f"{self.text} (from `{self.source}`)"


class Items:
    """Match the `pending` items of some handoffs, oldest first, with their `closes` entries."""

    def __init__(self, handoffs: Sequence[LocatedHandoff]) -> None:
        self._raised = _identify(handoffs)
        self._by_id = _grouped(self._raised, lambda each: each.item.tag("id") or each.id)
        self._entries = [
            entry for each in handoffs for entry in filled_items(each.handoff, "closes")
        ]
        self._typed = _grouped(
            filter(_is_typed, self._entries), lambda entry: loose_key(entry.text)
        )

    @cached_property
    def _by_text(self) -> dict[str, list[OpenItem]]:
        return _grouped(self._raised, lambda each: loose_key(each.text))

    def open(self) -> list[OpenItem]:
        """Return the items that are neither crossed off nor closed, oldest first."""
        closed = {item.id for entry in self._entries for item in self.named_by(entry)}
        live = (each for each in self._raised if each.id not in closed)
        return list({each.id: each for each in live if not is_crossed_off(each.item)}.values())

    def ids(self) -> set[str]:
        """Return the id of every item that has been raised, open or not."""
        return {each.id for each in self._raised}

    def named_by(self, entry: Item) -> list[OpenItem]:
        """Return the items that a `closes` entry closes.

        Its id decides. Words only choose among lines that were copied with one id, or find the
        items of an entry that a person typed.
        """
        if id := entry.tag("id") or (entry.text in self._by_id and entry.text):
            same_id = self._by_id.get(id, [])
            return (len(same_id) > 1 and _with_text(same_id, entry.text)) or same_id[:1]
        similar = self._by_text.get(loose_key(entry.text), [])
        if source := entry.tag("from"):
            similar = [e for e in similar if e.source == source]
        older = [e for e in similar if _times_raised_again(e) < self.typed_count(e.text, e.source)]
        return _with_text(older, entry.text)

    def closing_entry(self, item: OpenItem) -> Item:
        """Return the entry that closes an item from another handoff.

        An id that was copied to another line is not cited: it would close that line too, as soon as
        this one was deleted.
        """
        written = item.item.tag("id")
        if written and all(each.id == item.id for each in self._by_id.get(written, ())):
            return Item(item.text, tags=(("id", written),))
        return Item(item.text, tags=(("from", item.source),))

    def typed_count(self, text: str, source: str) -> int:
        """Return how many entries without an id would close an item of `source` with this text."""
        entries = self._typed.get(loose_key(text), ())
        return sum(entry.tag("from") in (None, source) for entry in entries)


def filled_items(handoff: Handoff, field: str) -> list[Item]:
    """Return a field's items, without "None", placeholders, and to-dos that are crossed off."""
    items = (item for item in handoff.items(field) if not is_filler(item.text))
    return [item for item in items if not (field in ("pending", "next") and is_crossed_off(item))]


def is_crossed_off(item: Item) -> bool:
    """Return whether a person has ticked an item, or struck it out."""
    is_marked = LITERAL_MARKS not in item.tags and re.match(_TICKED_OR_STRUCK_OUT, item.text)
    return item.ticked or bool(is_marked)


def prose_decisions(handoff: Handoff) -> list[Item]:
    """Return the items under `decisions` that are plain prose, and so are not tracked."""
    entries = [range(decision.line, decision.end + 1) for decision in handoff.decisions]
    items = filled_items(handoff, "decisions")
    return [item for item in items if not any(item.line in lines for lines in entries)]


def loose_key(text: str) -> str:
    """Return a text without case, emphasis or anything else that a formatter may change.

    Different texts can have one key, so it only finds candidates when nothing matches exactly.
    """
    if "%" in text and "](" in text:
        from urllib.parse import unquote

        text = unquote(text)
    text = comparable(re.sub(r"\n[ \t]*(?:[-+*]|\d+[.)]) ", " - ", text))
    text = re.sub(r"`[^`]*`", lambda code: re.sub("[*_]", "\0", code[0]), text)
    for pattern, spelling in _RESPELLINGS:
        text = re.sub(pattern, spelling, text)
    return text.casefold().rstrip(".")


def _identify(handoffs: Iterable[LocatedHandoff]) -> list[OpenItem]:
    """Give each pending item its id. A line that was copied and then reworded gets another."""
    texts: dict[str, str] = {}
    raised = []
    for name, path, handoff in handoffs:
        for item in handoff.items("pending"):
            if is_filler(item.text):
                continue
            source, id, text = item.tag("from") or name, item.tag("id"), comparable(item.text)
            if not id or texts.setdefault(id, text) != text:
                id = _derived_id(id or source, text)
            raised.append(OpenItem(id, source, path, item))
    return raised


def _derived_id(*parts: str) -> str:
    digest = hashlib.sha1(ascii(parts).encode(), usedforsecurity=False).digest()
    return "".join(ID_ALPHABET[byte % len(ID_ALPHABET)] for byte in digest[:6])


def _with_text(items: Sequence[OpenItem], text: str) -> list[OpenItem]:
    """Return the items with exactly this text, or else those that differ only in form."""
    exact = [each for each in items if comparable(each.text) == comparable(text)]
    return exact or [each for each in items if loose_key(each.text) == loose_key(text)]


def _is_typed(entry: Item) -> bool:
    return not entry.tag("id")


def _times_raised_again(each: OpenItem) -> int:
    count = each.item.tag("again") or ""
    return int(count) if count.isascii() and count.isdigit() and len(count) < 9 else 0


def _grouped(values: Iterable[_T], key: Callable[[_T], str]) -> dict[str, list[_T]]:
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return dict(groups)
