"""Merge the logbook's entries into decisions.

This is the only code that says whether two entries are the same decision, what amendments add up
to, and whether a decision is superseded.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, KeysView, Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple

from warmstart.format.inline import comparable
from warmstart.format.parsed import Decision
from warmstart.format.vocabulary import is_filler


class LocatedDecision(NamedTuple):
    """Hold an entry and its file, or a merged decision and the file of its latest entry."""

    decision: Decision
    path: str


class DecisionSet:
    """Hold decisions, to look up another version of one of them."""

    def __init__(self, decisions: Iterable[Decision]) -> None:
        self._by_id: dict[str, list[Decision]] = {}
        for decision in decisions:
            self._by_id.setdefault(decision.id.casefold(), []).append(decision)

    def find(self, decision: Decision) -> Decision | None:
        """Return the version of `decision` that the set has, if any."""
        for other in self._by_id.get(decision.id.casefold(), ()):
            if other is decision or is_same(decision, other):
                return other
        return None

    def ids(self) -> KeysView[str]:
        """Return the ids, in lower case."""
        return self._by_id.keys()

    def __contains__(self, decision: Decision) -> bool:
        """Return whether the set has a version of `decision`."""
        return self.find(decision) is not None


def is_same(one: Decision, other: Decision) -> bool:
    """Return whether these are one decision: they have one id, and if that clashes, one title."""
    if one.id.casefold() != other.id.casefold():
        return False
    return not (one.shares_id or other.shares_id) or has_title(one, other.title)


def has_title(decision: Decision, title: str) -> bool:
    """Return whether a decision has this title, apart from spacing and escapes."""
    return decision.title == title or comparable(decision.title) == comparable(title)


def unique_id(decision: Decision) -> str:
    """Return the id to cite. The words of the title follow one that clashes."""
    return _long_id(decision) if decision.shares_id else decision.id


def is_named(decision: Decision, typed: str) -> bool:
    """Return whether a person means this decision: by its id, the end of its id, or its title."""
    name, id = typed.strip().casefold(), decision.id.casefold()
    return name in (id, _long_id(decision)) or id.endswith(f"-{name}") or has_title(decision, typed)


def _long_id(decision: Decision) -> str:
    return "-".join(re.findall(r"\w+", f"{decision.id} {decision.title}".casefold()))


class Decisions:
    """Merge the entries of some files, by path: the log's, and then the handoffs', oldest first."""

    def __init__(self, files: Mapping[str, Sequence[Decision]]) -> None:
        self._groups = list(_group(_by_date(files)))
        merged = [_merge(group) if len(group) > 1 else group[0] for group in self._groups]
        self._by_id = DecisionSet(decision for decision, _ in merged)
        self._superseded = {id.casefold() for decision, _ in merged for id in decision.supersedes}
        self._superseded_long_ids = self._superseded - self._by_id.ids()
        self.merged = [
            LocatedDecision(each.decision._replace(superseded=True), each.path)
            if self._is_replaced(each.decision)
            else each
            for each in merged
        ]

    def current(self, entry: Decision) -> Decision:
        """Return the decision that an entry is part of, or the entry if the logbook has none."""
        return self._by_id.find(entry) or entry

    def is_superseded(self, entry: Decision) -> bool:
        """Return whether a decision is marked as superseded, or one in the logbook replaces it."""
        decision = self.current(entry)
        return entry.superseded or decision.superseded or self._is_replaced(decision)

    def _is_replaced(self, decision: Decision) -> bool:
        if unique_id(decision).casefold() in self._superseded:
            return True
        return bool(self._superseded_long_ids) and _long_id(decision) in self._superseded_long_ids

    def entries(self, decision: Decision) -> list[LocatedDecision]:
        """Return the entries that make up a decision, with its latest amendment last."""
        return next((group for group in self._groups if is_same(group[0].decision, decision)), [])

    def outdated_entries(self, path: str) -> Iterator[Decision]:
        """Yield a file's entries that are superseded, or whose paths an amendment has replaced."""
        for group, (decision, _) in zip(self._groups, self.merged, strict=True):
            for entry, entry_path in group:
                is_replaced = not set(entry.applies_to) <= set(decision.applies_to)
                if entry_path == path and (decision.superseded or entry.superseded or is_replaced):
                    yield entry


def _by_date(files: Mapping[str, Sequence[Decision]]) -> list[LocatedDecision]:
    """Sort entries by the date in their id or file name. One with neither follows its neighbour."""
    dated, date, starts_with_date = [], "", re.compile(r"\d{4}-\d\d-\d\d").match
    for path, entries in files.items():
        in_name = starts_with_date(path, path.rfind("/") + 1)
        for entry in entries:
            if found := starts_with_date(entry.id) or in_name:
                date = found[0]
            dated.append((date, LocatedDecision(entry, path)))
    return [entry for _, entry in sorted(dated, key=itemgetter(0))]


def _group(entries: Sequence[LocatedDecision]) -> Iterator[list[LocatedDecision]]:
    """Yield the entries of each decision, in an order that is the same in every clone."""
    ids = [entry.decision.id.casefold() for entry in entries]
    counts = Counter(ids)
    repeated = [entry for id, entry in zip(ids, entries, strict=True) if counts[id] > 1]
    titles = _titles_by_id(repeated)
    groups: dict[tuple[str, str], list[LocatedDecision]] = {}
    for id, entry in zip(ids, entries, strict=True):
        if known := titles.get(id):
            title = next((title for title in known if has_title(entry.decision, title)), known[0])
            decision = entry.decision._replace(title=title, shares_id=len(known) > 1)
            groups.setdefault((id, title), []).append(LocatedDecision(decision, entry.path))
        else:
            groups[id, ""] = [entry]
    for group in groups.values():
        if len(group) > 1:
            group.sort(key=lambda e: (e.decision.amendment, e.decision.is_partial, e.path))
        yield group


def _titles_by_id(entries: Sequence[LocatedDecision]) -> dict[str, list[str]]:
    """Return the title of each decision that has an id. A partial entry starts no second one."""
    titles: dict[str, list[str]] = {}
    for decision, _ in sorted(entries, key=lambda entry: entry.decision.is_partial):
        known = titles.setdefault(decision.id.casefold(), [])
        if not (known and (decision.is_partial or any(has_title(decision, t) for t in known))):
            known.append(decision.title)
    return titles


def counting(entries: Sequence[LocatedDecision]) -> list[LocatedDecision]:
    """Return the entries of a decision without the whole ones that another has replaced."""

    def rank(entry: Decision) -> tuple[int, bool]:
        return entry.amendment, not entry.superseded

    highest = max((rank(entry) for entry, _ in entries if not entry.is_partial), default=None)
    return [e for e in entries if e.decision.is_partial or rank(e.decision) == highest]


def _merge(group: Sequence[LocatedDecision]) -> LocatedDecision:
    """Add up a decision's entries. Of amendments with one number, neither knew the other."""
    located = counting(group)
    entries = [entry for entry, _ in located]
    merged, existing = entries[0], Counter[str]()
    for entry in entries:
        merged, listed = amended(merged, entry), Counter(entry.existing)
        existing = existing + listed if entry.is_partial else existing | listed
    if len(entries) == 1:
        return located[0]
    scoped = [entry for entry in entries if entry.applies_to]
    scopes = (entry.applies_to for entry in scoped if entry.amendment == scoped[-1].amendment)
    merged = merged._replace(
        applies_to=tuple(glob for scope in dict.fromkeys(scopes) for glob in scope),
        existing=tuple(existing.elements()),
        amendment=entries[-1].amendment,
        is_partial=all(entry.is_partial for entry in entries),
        line=entries[-1].line,
        end=entries[-1].end,
    )
    return LocatedDecision(merged, located[-1].path)


def amended(old: Decision, change: Decision) -> Decision:
    """Return `old` with the reason and the paths of `change`, if given, and the rest added."""

    def joined(before: Sequence[str], after: Sequence[str]) -> tuple[str, ...]:
        return (*before, *(text for text in after if text not in before))

    return old._replace(
        why=change.why or old.why,
        applies_to=change.applies_to or old.applies_to,
        rejected=joined(old.rejected, change.rejected),
        supersedes=joined(old.supersedes, change.supersedes),
        superseded=old.superseded or change.superseded,
        forbids=joined(old.forbids, change.forbids),
        keeps=joined(old.keeps, change.keeps),
        requires=joined(old.requires, change.requires),
        frozen=old.frozen or change.frozen,
        append_only=old.append_only or change.append_only,
        pattern=old.pattern or change.pattern,
        ruling=old.ruling or change.ruling,
        existing=(*old.existing, *change.existing),
    )


def has_reason(decision: Decision) -> bool:
    """Return whether the reason is more than "None" or a placeholder."""
    return bool(decision.why) and not is_filler(decision.why)
