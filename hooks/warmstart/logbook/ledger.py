"""What outlives a handoff: its open items and its decisions, gathered from the whole logbook."""

import re
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

from warmstart.logbook.archive import Folded, folded
from warmstart.logbook.branch import in_order
from warmstart.logbook.records import Decision, Handoff, Item
from warmstart.logbook.store import Logbook, handoff_id
from warmstart.logbook.wording import is_nothing, is_placeholder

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


class Recorded(NamedTuple):
    """A decision, and the file that holds it."""

    decision: Decision
    path: str


class Ledger:
    """Reads every handoff in the logbook's snapshot, once."""

    def __init__(self, logbook: Logbook) -> None:
        self.logbook = logbook
        paths = [logbook.config.paths.progress, *in_order(logbook, logbook.handoff_paths())]
        self.handoffs = {path: logbook.handoff(path) for path in paths}  # oldest first

    def open_items(self) -> list[OpenItem]:
        """The pending items that no handoff has closed, oldest first."""
        sources = list(self._sources())
        closed = {
            as_open_item(item, "", path).key
            for _, path, handoff in sources
            for item in handoff.items("closes")
        }
        found: dict[tuple[str, str], OpenItem] = {}
        for source, path, handoff in sources:
            for item in real_items(handoff, "pending"):
                entry = as_open_item(item, source, path)
                # An entry typed without its origin closes those words in any file.
                typed = (entry.key[0], "") in closed
                if entry.key not in closed and not typed:
                    found.setdefault(entry.key, entry)
        return list(found.values())

    def decisions(self) -> list[Recorded]:
        """Every decision, oldest first, with `superseded` set if another replaces it."""
        logs = [path for path in self.logbook.decision_paths() if path not in self.handoffs]
        found = [Recorded(d, path) for path in logs for d in self.logbook.decisions(path)]
        for path, handoff in self.handoffs.items():
            is_log = path == self.logbook.config.paths.decisions
            entries = self.logbook.decisions(path) if is_log else handoff.decisions
            found += [Recorded(decision, path) for decision in entries]
        unique = {(r.decision.id, r.decision.title, r.decision.why): r for r in found}.values()
        replaced = {old.casefold() for r in unique for old in r.decision.supersedes}
        return [
            Recorded(decision._replace(superseded=True), path)
            if decision.id.casefold() in replaced
            else Recorded(decision, path)
            for decision, path in unique
        ]

    def _sources(self) -> Iterator[tuple[str, str, Handoff]]:
        for entry in self._unfinished_in_archive():
            yield entry.id, entry.path, self.logbook.parse(entry.text, entry.path)
        for path, handoff in self.handoffs.items():
            yield handoff_id(path), path, handoff

    def _unfinished_in_archive(self) -> list[Folded]:
        """Few folded handoffs hold an open item or close one, and which do is worth caching."""
        entries = folded(self.logbook)

        def matters(entry: Folded) -> bool:
            handoff = self.logbook.parse(entry.text, entry.path)
            return bool(real_items(handoff, "pending") or real_items(handoff, "closes"))

        content = "\0".join([str(self.logbook.config.field_names), *(e.text for e in entries)])
        cache = self.logbook.repo.cache
        flags = cache.remember("unfinished", content, lambda: list(map(matters, entries)))
        return list(compress(entries, flags))


def real_items(handoff: Handoff, field: str) -> list[Item]:
    """The items of a field, less "None" and placeholders."""
    items = handoff.items(field)
    return [item for item in items if not is_nothing(item.text) and not is_placeholder(item.text)]


def as_open_item(item: Item, source: str, path: str) -> OpenItem:
    """An item of the file `path`. It was raised by `source`, unless it cites another origin."""
    if origin := re.search(ORIGIN, item.text):
        return OpenItem(item.text[: origin.start()], origin[1], path, item)
    return OpenItem(item.text, source, path, item)
