"""What outlives a handoff: its open items and its decisions, gathered from the whole logbook."""

import re
from collections.abc import Collection
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from warmstart.logbook.branch import in_order
from warmstart.logbook.store import Folded, Logbook, folded, handoff_id
from warmstart.markdown.model import Decision, Handoff, Item
from warmstart.markdown.vocabulary import is_filler

ORIGIN = r" \(from `([^`\n]+)`\)\Z"


class OpenItem(NamedTuple):
    """A pending item. `source` is the id of the handoff that raised it; `path` holds it now."""

    text: str
    source: str
    path: str
    item: Item

    @property
    def cited(self) -> str:
        """The item as another file quotes it."""
        return f"{self.text} (from `{self.source}`)"

    @property
    def key(self) -> tuple[str, str]:
        """What a copy of this item, or an entry that closes it, has in common with it."""
        return " ".join(self.text.casefold().split()).rstrip("."), self.source


class LocatedDecision(NamedTuple):
    """A decision, and the file that holds it."""

    decision: Decision
    path: str


class Ledger:
    """Reads every handoff in the logbook's snapshot, once."""

    def __init__(self, logbook: Logbook, without: Collection[str] = ()) -> None:
        self.logbook = logbook
        kept = [path for path in logbook.handoff_paths() if path not in without]
        paths = [logbook.config.paths.progress, *in_order(logbook, kept)]
        self.handoffs = {path: logbook.handoff(path) for path in paths}  # oldest first

    def open_items(self) -> list[OpenItem]:
        """The pending items that no handoff has closed, oldest first."""
        found: dict[tuple[str, str], OpenItem] = {}
        for source, path, handoff in self._sources:
            for item in filled_items(handoff, "pending"):
                entry = as_open_item(item, source, path)
                if not self.is_closed(entry):
                    found.setdefault(entry.key, entry)
        return list(found.values())

    def is_closed(self, entry: OpenItem) -> bool:
        """Whether a handoff cites it under `closes`. Without an origin, its words are enough."""
        return entry.key in self._closed or (entry.key[0], "") in self._closed

    def decisions(self) -> list[LocatedDecision]:
        """Every decision, oldest first, with `superseded` set if another replaces it."""
        logs = [path for path in self.logbook.decision_paths() if path not in self.handoffs]
        found = [LocatedDecision(d, path) for path in logs for d in self.logbook.decisions(path)]
        for path, handoff in self.handoffs.items():
            is_log = path == self.logbook.config.paths.decisions
            entries = self.logbook.decisions(path) if is_log else handoff.decisions
            found += [LocatedDecision(decision, path) for decision in entries]
        unique = {(r.decision.id, r.decision.title, r.decision.why): r for r in found}.values()
        replaced = {old.casefold() for r in unique for old in r.decision.supersedes}
        return [
            LocatedDecision(decision._replace(superseded=True), path)
            if decision.id.casefold() in replaced
            else LocatedDecision(decision, path)
            for decision, path in unique
        ]

    @cached_property
    def _closed(self) -> set[tuple[str, str]]:
        items = (item for *_, handoff in self._sources for item in handoff.items("closes"))
        return {as_open_item(item, "", "").key for item in items}

    @cached_property
    def _sources(self) -> list[tuple[str, str, Handoff]]:
        parse = self.logbook.parse
        archived = [(e.id, e.path, parse(e.text, e.path)) for e in self._unfinished_in_archive()]
        return archived + [(handoff_id(path), path, each) for path, each in self.handoffs.items()]

    def _unfinished_in_archive(self) -> list[Folded]:
        """Few folded handoffs hold an open item or close one, and which do is worth caching."""
        entries = folded(self.logbook)

        def matters(entry: Folded) -> bool:
            handoff = self.logbook.parse(entry.text, entry.path)
            return bool(filled_items(handoff, "pending") or filled_items(handoff, "closes"))

        content = "\0".join([str(self.logbook.config.field_names), *(e.text for e in entries)])
        cache = self.logbook.repo.cache
        flags = cache.get_or_compute("unfinished", content, lambda: list(map(matters, entries)))
        return list(compress(entries, flags))


def filled_items(handoff: Handoff, field: str) -> list[Item]:
    """The items of a field, less "None", placeholders, and work to do that is ticked off."""
    items = (item for item in handoff.items(field) if not is_filler(item.text))
    return [item for item in items if not (item.ticked and field in ("pending", "next"))]


def as_open_item(item: Item, source: str, path: str) -> OpenItem:
    """An item of the file `path`. It was raised by `source`, unless it cites another origin."""
    if origin := re.search(ORIGIN, item.text):
        return OpenItem(item.text[: origin.start()], origin[1], path, item)
    return OpenItem(item.text, source, path, item)
