"""Gather the dead ends of the whole logbook, and work out which files each applies to."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from warmstart.git.history import FIRST_PARENT_ARGS, read_log
from warmstart.logbook.changed_files import listed_paths
from warmstart.logbook.ledger import Ledger, LocatedHandoff, filled_items, item_key
from warmstart.logbook.store import Logbook, handoff_id
from warmstart.markdown.inline import code_spans
from warmstart.markdown.model import Item

_MAX_COMMITS = 300  # read to learn what a handoff changed, if it does not say


class DeadEnd(NamedTuple):
    """Hold an `avoid` item, the id of its handoff, the file that has it now, and its patterns."""

    item: Item
    source: str
    path: str
    applies_to: tuple[str, ...]


def dead_ends(ledger: Ledger) -> list[DeadEnd]:
    """Return the dead ends, newest first, archived ones too. Of several copies, the newest counts.

    One applies to the files that it names, or else to those that its handoff changed.
    """
    files = _FileFinder(ledger.logbook)
    unique: dict[object, DeadEnd] = {}
    for source in reversed(ledger.with_archived("avoid")):
        for item in filled_items(source.handoff, "avoid"):
            patterns = tuple(files.named_in(item.text) or files.changed_by(source))
            dead_end = DeadEnd(item, source.id, source.path, patterns)
            unique.setdefault((item_key(item.text), patterns), dead_end)
    return list(unique.values())


def mentioned_paths(text: str) -> list[str]:
    """Return the code spans of `text`, and its words that look like paths, without line numbers."""
    words = (word.strip("`'\"(),;").partition(":")[0].rstrip(".") for word in text.split())
    spans = (span.partition(":")[0] for span in code_spans(text))
    return list(dict.fromkeys([*spans, *(word for word in words if "/" in word or "." in word)]))


class _FileFinder:
    """Find patterns for the files that a dead end concerns, asking git only when it must."""

    def __init__(self, logbook: Logbook) -> None:
        self._logbook = logbook

    def named_in(self, text: str) -> list[str]:
        """Return a pattern for each file or folder of the repository that `text` names."""
        names = (name.removeprefix("./") for name in mentioned_paths(text))
        return [pattern for name in names if (pattern := self._pattern(name))]

    def changed_by(self, source: LocatedHandoff) -> list[str]:
        """Return a pattern for each file that a handoff lists, or that was committed with it."""
        paths = listed_paths(source.handoff) or self._committed_with.get(source.id, [])
        return [f"/{path}" for path in paths]

    def _pattern(self, name: str) -> str:
        start = name.partition("*")[0]
        if not re.match(r"\.?\w[^\0\n]{0,200}\Z", start) or ".." in start.split("/"):
            return ""
        if self._logbook.snapshot.exists(start.rstrip("/")):
            return f"/{name}"
        return f"**/{name}" if "." in name and f"/{name}\0" in self._tracked else ""

    @cached_property
    def _tracked(self) -> str:
        return self._logbook.repo.git("ls-files", "-z")

    @cached_property
    def _committed_with(self) -> dict[str, Sequence[str]]:
        """Return, by a handoff's id, the files of recent commits that changed no other handoff."""
        logbook, head = self._logbook, self._logbook.repo.head
        options = (f"-{_MAX_COMMITS}", *FIRST_PARENT_ARGS)

        def compute() -> dict[str, list[str]]:
            files: dict[str, list[str]] = {}
            for commit in read_log(logbook.repo, [head], *options) if head else []:
                paths = [change.path for change in commit.changes if change.status != "D"]
                handoffs = [path for path in paths if logbook.kind(path) == "handoff"]
                if len(handoffs) == 1 and handoffs[0] != logbook.config.paths.progress:
                    changed = [path for path in paths if not logbook.owns(path)]
                    files.setdefault(handoff_id(handoffs[0]), []).extend(changed)
            return files

        key = f"{head} {logbook.config.paths}"
        return dict(logbook.repo.cache.get_or_compute("committed with", key, compute))
