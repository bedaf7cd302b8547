"""Gather the open items and decisions of the whole logbook.

This is the only code that works out whether an item is closed or a decision is superseded.
"""

import re
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import compress
from operator import attrgetter
from typing import NamedTuple

from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import read_handoffs
from warmstart.logbook.store import Logbook, archive_entries, decisions_from_json, handoff_id
from warmstart.markdown.model import Decision, Handoff, Item
from warmstart.markdown.vocabulary import is_filler
from warmstart.text.globs import any_path_matches, longest_literal

ORIGIN_SUFFIX = r"\s\(from\s+`([^`\n]+)`\)\.?\Z"  # names the handoff that raised an item

# What a formatter may rewrite, and one spelling for it. Markdown reads both the same.
_RESPELLINGS = (
    (r"\\|`", ""),
    (r"\A\[ \] ", ""),
    (r"\n[ \t]*[*+] ", "\n- "),
    (r"\n[ \t]*\d+[.)] ", "\n1. "),
    (r"<(\w+:[^\s<>]+)>|(?<=\]\()<([^<>]+)>", r"\1\2"),
    (r"\s'([^'()]*)'\)", r' "\1")'),  # the title of a link
    (r"(?<=[^\W_])[*_]+(?=[^\W_])|(?<=\s)[*_]+(?=\s)", "\0"),  # no emphasis, so it is text
    (r"[*_]", ""),
    (r"~+", "~"),
)
_SPACE_BESIDE_CJK = r"\s*([\u2e80-\ua4cf\uff00-\uffef])\s*"  # these scripts wrap anywhere
_TICKED_OR_STRUCK_OUT = (
    r"(?is)[*_]*+(?:\\?\[x\\?\]\s|[✅✔✓☑]|:white_check_mark:|:heavy_check_mark:"
    r"|(?:(~~?)(?=\S)(?:(?!\1).)++(?<=\S)\1|<(s|del|strike)>.*?</\2>)[*_]*+\s*+"
    r"(?:\Z|[(.:✅✔✓—–]|-+\s|[*_]*+(?:done|fixed|resolved|closed)\b))"
)


class OpenItem(NamedTuple):
    """Hold a pending item, the id of the handoff that raised it, and the file that has it now."""

    text: str
    source: str
    path: str
    item: Item

    @property
    def text_with_origin(self) -> str:
        """Return the text followed by its origin, as another file quotes it."""
        return f"{self.text} (from `{self.source}`)"

    @property
    def key(self) -> tuple[str, str]:
        """Return what this item shares with its copies and with an entry that closes it."""
        return item_key(self.text), self.source


class LocatedDecision(NamedTuple):
    """Hold a decision and the path of the file that contains it."""

    decision: Decision
    path: str


class LocatedHandoff(NamedTuple):
    """Hold a handoff, its id, and the path of the file that contains it."""

    id: str
    path: str
    handoff: Handoff


class Ledger:
    """Read every handoff in the logbook's snapshot once, except the paths in `without`."""

    def __init__(self, logbook: Logbook, without: Collection[str] = ()) -> None:
        self.logbook = logbook
        kept = [path for path in logbook.handoff_paths() if path not in without]
        progress = logbook.config.paths.progress
        # Oldest first.
        self.handoffs = {progress: logbook.handoff(progress), **read_handoffs(logbook, kept)}

    def with_archived(self, *fields: str) -> list[LocatedHandoff]:
        """Return the archived handoffs that fill one of `fields`, and then the ledger's own."""
        current = (LocatedHandoff(handoff_id(p), p, each) for p, each in self.handoffs.items())
        return [*_archived_handoffs(self.logbook, fields), *current]

    def open_items(self) -> list[OpenItem]:
        """Return the pending items that no handoff has closed, oldest first."""
        by_key: dict[tuple[str, str], OpenItem] = {}
        for source, path, handoff in self._item_sources:
            for item in filled_items(handoff, "pending"):
                open_item = as_open_item(item, source, path)
                if not self.is_closed(open_item):
                    by_key.setdefault(open_item.key, open_item)
        return list(by_key.values())

    def is_closed(self, item: OpenItem) -> bool:
        """Return whether a handoff lists the item under `closes`.

        An entry there that names no origin closes every item with the same text.
        """
        return item.key in self._closed_keys or (item_key(item.text), "") in self._closed_keys

    def was_raised(self, entry: OpenItem) -> bool:
        """Return whether any handoff has the pending item that a `closes` entry names."""
        return entry.key in self._raised_keys

    def decisions(self) -> list[LocatedDecision]:
        """Return every decision, oldest first, with `superseded` set if it no longer holds."""
        return [
            LocatedDecision(decision._replace(superseded=self.is_superseded(decision)), path)
            for decision, path in self._unique_decisions
        ]

    def is_superseded(self, decision: Decision) -> bool:
        """Return whether a decision is marked as superseded, or one in the logbook replaces it."""
        return decision.superseded or self.successor(decision) is not None

    def successor(self, decision: Decision) -> Decision | None:
        """Return the decision that replaces this one. If ids clash, it must give the long id."""
        if not self._successors:
            return None
        by_id = None if self.shares_id(decision) else self._successors.get(decision.id.casefold())
        return by_id or self._successors.get(long_id(decision))

    def shares_id(self, decision: Decision) -> bool:
        """Return whether decisions with different titles have this one's id."""
        return len(self._titles_by_id.get(decision.id.casefold(), ())) > 1

    @cached_property
    def _unique_decisions(self) -> list[LocatedDecision]:
        """Return the latest amendment of each decision, oldest first. The last copy counts."""
        logs = {path: self.logbook.decisions(path) for path in self.logbook.decision_paths()}
        by_path = logs | {p: each.decisions for p, each in self.handoffs.items() if p not in logs}
        unique = {
            identity(decision): LocatedDecision(decision, path)
            for path, decisions in by_path.items()
            for decision in decisions
        }.values()
        in_order = sorted((entry.decision for entry in unique), key=attrgetter("amendment"))
        latest = {decision.name: decision.amendment for decision in in_order}
        return [
            entry for entry in unique if entry.decision.amendment == latest[entry.decision.name]
        ]

    @cached_property
    def _successors(self) -> dict[str, Decision]:
        return {
            old_id.casefold(): decision
            for decision, _ in self._unique_decisions
            for old_id in decision.supersedes
        }

    @cached_property
    def _titles_by_id(self) -> dict[str, set[str]]:
        titles: dict[str, set[str]] = {}
        for decision, _ in self._unique_decisions:
            titles.setdefault(decision.id.casefold(), set()).add(decision.title)
        return titles

    @cached_property
    def _raised_keys(self) -> set[tuple[str, str]]:
        """Return each key by which a `closes` entry may name an item, open or not."""
        keys = {
            as_open_item(item, source, path).key
            for source, path, handoff in self._item_sources
            for item in handoff.items("pending")
        }
        return keys | {(text, "") for text, _ in keys}

    @cached_property
    def _closed_keys(self) -> set[tuple[str, str]]:
        items = (item for _, _, handoff in self._item_sources for item in handoff.items("closes"))
        return {as_open_item(item, "", "").key for item in items}

    @cached_property
    def _item_sources(self) -> list[LocatedHandoff]:
        """Return each handoff that may raise or close an item."""
        return self.with_archived("pending", "closes")


def _archived_handoffs(logbook: Logbook, fields: Sequence[str]) -> list[LocatedHandoff]:
    """Return the archived handoffs that fill one of `fields`. Few do, so which ones is cached."""
    if not (entries := archive_entries(logbook)):
        return []

    def compute() -> list[bool]:
        handoffs = (logbook.parse(entry.text, entry.path) for entry in entries)
        return [any(filled_items(handoff, field) for field in fields) for handoff in handoffs]

    name = f"archived {fields} {logbook.config.field_names}"
    texts = "\0".join(entry.text for entry in entries)
    chosen = compress(entries, logbook.repo.cache.get_or_compute(name, texts, compute))
    return [LocatedHandoff(id, path, logbook.parse(text, path)) for id, path, text in chosen]


def decisions_on(logbook: Logbook, paths: Sequence[str]) -> list[LocatedDecision]:
    """Return the ledger's decisions that apply to any of `paths`.

    For a commit or the index, this reads one cache entry as long as the logbook stays the same.
    """
    snapshot, config = logbook.snapshot, logbook.config
    if not paths:
        return []
    if isinstance(snapshot, Commit):
        files = (config.paths.progress, *logbook.handoff_paths(), *logbook.decision_paths())
        key = repr((config.paths, config.field_names, files, list(map(snapshot.entry, files))))
        rows = logbook.repo.cache.get_or_compute("scopes", key, lambda: _scope_rows(logbook))
        all_paths = "\0".join(paths)
        entries = [
            LocatedDecision(decisions_from_json([row])[0], path)
            for literals, row, path in rows
            if any(literal in all_paths for literal in literals)
        ]
    else:
        entries = Ledger(logbook).decisions()
    return [entry for entry in entries if any_path_matches(entry.decision.applies_to, paths)]


def _scope_rows(logbook: Logbook) -> list[tuple[list[str], Decision, str]]:
    """Return each decision that has patterns, as (literals, decision, path of its file).

    A path can match the patterns only if it contains one of the literals.
    """
    return [
        (list(map(longest_literal, decision.applies_to)), decision, path)
        for decision, path in Ledger(logbook).decisions()
        if decision.applies_to
    ]


def identity(decision: Decision) -> tuple[object, ...]:
    """Return what the copies of an entry share. Two amendments that differ at all are no copies."""
    if decision.amendment:
        return decision.without_lines._replace(superseded=False)
    return decision.id, decision.title, decision.why


def long_id(decision: Decision) -> str:
    """Return the id followed by the words of the title, to tell apart entries with one id."""
    return "-".join(re.findall(r"\w+", f"{decision.id} {decision.title}".casefold()))


def is_named(decision: Decision, name: str) -> bool:
    """Return whether `name` is a decision's id, the end of its id, its long id or its title."""
    wanted, id = name.strip().casefold(), decision.id.casefold()
    return wanted in (id, long_id(decision), decision.title.casefold()) or id.endswith(f"-{wanted}")


def item_key(text: str) -> str:
    """Return an item's text without what copies may differ in.

    That is wrapping, escaping, emphasis, case and a final full stop. The text is not given to the
    Markdown parser, which is slow to import, and which would miss that formatters swap `*` and `_`.
    """
    if "&" in text:
        from html import unescape

        text = unescape(text)
    if "%" in text and "](" in text:
        from urllib.parse import unquote

        text = unquote(text)
    for pattern, spelling in _RESPELLINGS:
        text = re.sub(pattern, spelling, text)
    text = " ".join(text.casefold().split()).rstrip(".")
    return text if text.isascii() else re.sub(_SPACE_BESIDE_CJK, r"\1", text)


def filled_items(handoff: Handoff, field: str) -> list[Item]:
    """Return a field's items, without "None", placeholders, and to-dos that are crossed off."""
    items = (item for item in handoff.items(field) if not is_filler(item.text))
    return [item for item in items if not (field in ("pending", "next") and _is_crossed_off(item))]


def _is_crossed_off(item: Item) -> bool:
    """Return whether an item is ticked, or struck out with at most a remark after it."""
    if item.ticked or re.fullmatch(r"[^✅❌]+✅(?:\s+\(?(?i:done|fixed)\b.*)?", item.text):
        return True
    return bool(re.match(_TICKED_OR_STRUCK_OUT, item.text))


def as_open_item(item: Item, source: str, path: str) -> OpenItem:
    """Return an item of the file `path` as raised by `source`, unless it cites another origin."""
    if origin := re.search(ORIGIN_SUFFIX, item.text):
        return OpenItem(item.text[: origin.start()], origin[1], path, item)
    return OpenItem(item.text, source, path, item)


def prose_decisions(handoff: Handoff) -> list[Item]:
    """Return the items under `decisions` that are plain prose, which the ledger does not track."""
    entries = [range(decision.line, decision.end + 1) for decision in handoff.decisions]
    items = filled_items(handoff, "decisions")
    return [item for item in items if not any(item.line in lines for lines in entries)]
