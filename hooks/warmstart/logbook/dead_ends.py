"""Gather the dead ends of the whole logbook, and work out which files each applies to."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from warmstart.format.inline import code_spans, comparable
from warmstart.format.parsed import Item
from warmstart.git.history import FIRST_PARENT_ARGS, read_log
from warmstart.logbook.changed_files import listed_paths
from warmstart.logbook.items import LocatedHandoff, filled_items
from warmstart.logbook.reverts import standing_reverts
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook, handoff_id

_MAX_FILES = 100  # a dead end on more is about none of them in particular
_MAX_COMMITS = 300  # read to learn what a handoff changed, if it does not say


class DeadEnd(NamedTuple):
    """Hold an `avoid` item, the id of its handoff, the file that has it now, and its patterns.

    A revert has its commit for a source, and no file.
    """

    item: Item
    source: str
    path: str
    applies_to: tuple[str, ...]


def dead_ends(state: WorkState) -> list[DeadEnd]:
    """Return the dead ends, newest first, archived ones too. Of several copies, the newest counts.

    One applies to the files that it stores. If it was typed by hand, it applies to those that it
    names, or else to those that its handoff changed.
    """
    files = _FileFinder(state.logbook)
    unique: dict[object, DeadEnd] = {}
    for source in reversed(state.with_archived("avoid")):
        for item in filled_items(source.handoff, "avoid"):
            if (patterns := stored_patterns(item)) is None:
                patterns = tuple(files.named_in(item.text) or files.changed_by(source))
            dead_end = DeadEnd(item, source.id, source.path, patterns)
            unique.setdefault((comparable(item.text), patterns), dead_end)
    return list(unique.values())


def reverted_work(state: WorkState) -> list[DeadEnd]:
    """Return a dead end for each revert of landed work, newest first."""
    found = []
    for commit, date, title, reason, paths, *_ in standing_reverts(state):
        if not 0 < len(paths) <= _MAX_FILES:
            continue
        text = f'"{title}" was reverted on {date} in {commit[:7]}'
        text += f": {reason}" if reason else ", with no reason given"
        found.append(DeadEnd(Item(text), commit, "", tuple(map(_pattern_of, paths))))
    return found


def stored_patterns(item: Item) -> tuple[str, ...] | None:
    """Return the patterns of the files that a dead end stores, or None if it stores none."""
    stored = item.tag("files")
    return None if stored is None else tuple(filter(None, stored.split(":")))


def scoped_dead_end(
    logbook: Logbook, text: str, changed: Sequence[str], stored: Sequence[str] = ()
) -> Item:
    """Return a dead end that stores the files which it names, or else the `changed` ones."""
    found = _FileFinder(logbook, changed).named_in(text) or [*map(_pattern_of, changed)]
    patterns = sorted({*stored, *found}) if len(found) <= _MAX_FILES else stored
    return Item(text, tags=(("files", ":".join(each.replace(":", "?") for each in patterns)),))


def mentioned_paths(text: str) -> list[str]:
    """Return the code spans of `text`, and its words that look like paths, without line numbers."""
    words = (word.strip("`'\"(),;").partition(":")[0].rstrip(".") for word in text.split())
    spans = (span.partition(":")[0] for span in code_spans(text))
    return list(dict.fromkeys([*spans, *(word for word in words if "/" in word or "." in word)]))


def _pattern_of(path: str) -> str:
    """Return the pattern that matches just one file."""
    return "/" + re.sub(r"[*?[\\]", r"\\\g<0>", path)


class _FileFinder:
    """Find patterns for the files that a dead end concerns, asking git only when it must."""

    def __init__(self, logbook: Logbook, changed: Sequence[str] = ()) -> None:
        self._logbook, self._changed = logbook, changed  # git may not track these yet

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
        return f"**/{name}" if "." in name and f"/{name}\0" in self._known else ""

    @cached_property
    def _known(self) -> str:
        return "\0".join((*self._changed, self._logbook.repo.git("ls-files", "-z")))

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
