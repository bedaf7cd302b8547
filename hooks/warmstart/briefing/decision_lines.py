"""Describe the decisions and dead ends, and choose those that a briefing shows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from warmstart.briefing.state import WorkState
from warmstart.logbook.dead_ends import DeadEnd, dead_ends, mentioned_paths
from warmstart.logbook.ledger import ORIGIN_SUFFIX, Ledger, LocatedDecision
from warmstart.markdown.inline import as_code
from warmstart.markdown.model import Decision
from warmstart.text.globs import any_path_matches
from warmstart.text.terminal import abbreviate_list

_SEEDED_ID = "logbook-in-repository"  # says only that there is a logbook
_MAX_FILES = 500  # matched against decisions; the first files stand for a larger change


class RelevanceGroups(NamedTuple):
    """Hold the live decisions, and other handoffs' dead ends, by how near they are to the work."""

    in_package: list[Decision]
    own: list[Decision]
    on_files: list[Decision]
    general: list[Decision]
    elsewhere: list[Decision]
    dead_ends_on_files: list[DeadEnd]
    general_dead_ends: list[DeadEnd]
    dead_ends_elsewhere: list[DeadEnd]

    @property
    def size(self) -> int:
        """Return the number of entries in all groups."""
        return sum(len(group) for group in self)

    @property
    def has_distant(self) -> bool:
        """Return whether anything applies only to other files."""
        return bool(self.elsewhere or self.dead_ends_elsewhere)

    def governed_paths(self) -> list[str]:
        """Return the patterns of what lies elsewhere, each with its count, the largest first."""
        entries: list[Decision | DeadEnd] = [*self.elsewhere, *self.dead_ends_elsewhere]
        counts = Counter(name for entry in entries for name in _scope_names(entry.applies_to))
        return [f"{name} ({count})" for name, count in counts.most_common()]


def group_by_relevance(state: WorkState) -> RelevanceGroups:
    """Sort the live decisions and the dead ends into groups, each newest first."""
    groups = RelevanceGroups._make([] for _ in RelevanceGroups._fields)
    paths = _files_in_use(state)
    own_paths = {state.path, state.landed_path, *state.branch.unlanded}
    for decision, path in live_decisions(state.ledger):
        if any_path_matches(decision.applies_to, state.package.files):
            groups.in_package.append(decision)
        elif path in own_paths and path != state.logbook.config.paths.decisions:
            groups.own.append(decision)
        elif any_path_matches(decision.applies_to, paths):
            groups.on_files.append(decision)
        elif decision.applies_to:
            groups.elsewhere.append(decision)
        else:
            groups.general.append(decision)
    groups.in_package.sort(key=lambda each: state.package.folder not in " ".join(each.applies_to))
    shown = state.shown_handoff.texts("avoid")
    paths += state.package.files
    for dead_end in dead_ends(state.ledger):
        if dead_end.item.text in shown:
            continue
        if any_path_matches(dead_end.applies_to, paths):
            groups.dead_ends_on_files.append(dead_end)
        elif dead_end.applies_to:
            groups.dead_ends_elsewhere.append(dead_end)
        else:
            groups.general_dead_ends.append(dead_end)
    return groups


def live_decisions(ledger: Ledger) -> list[LocatedDecision]:
    """Return the decisions that hold, newest first, except the one that the template seeds."""
    return [
        located
        for located in reversed(ledger.decisions())
        if not located.decision.superseded and located.decision.id != _SEEDED_ID
    ]


def decision_with_reason(decision: Decision) -> str:
    """Return a decision's title, followed by its reason in brackets."""
    return f"{decision.title} ({decision.why})" if decision.why else decision.title


def constraints(decision: Decision) -> list[str]:
    """Return a decision's rejected options and its checks, each kind after its label."""
    details = {
        "Rejected": "; ".join(decision.rejected),
        "Forbids": ", ".join(map(as_code, decision.forbids)),
        "Keeps": ", ".join(map(as_code, decision.keeps)),
        "Frozen": "ask before any change" if decision.frozen else "",
    }
    return [f"{label}: {text}" for label, text in details.items() if text]


def describe_decision(decision: Decision) -> str:
    """Return all that a decision says, on one line."""
    scope = ", ".join(map(as_code, decision.applies_to))
    parts = [decision_with_reason(decision), *constraints(decision)]
    return join_sentences([*parts, f"Applies to: {scope}"] if scope else parts)


def describe_dead_end(dead_end: DeadEnd) -> str:
    """Return a dead end, followed by the files that it applies to if it does not name them."""
    text = dead_end.item.text
    unnamed = [name for name in _scope_names(dead_end.applies_to) if name not in text]
    return f"{text} (in {abbreviate_list(unnamed)})" if unnamed else text


def join_sentences(parts: Sequence[str]) -> str:
    """Join `parts` with one full stop between each two."""
    return ". ".join([*(part.removesuffix(".") for part in parts[:-1]), *parts[-1:]])


def _scope_names(patterns: Iterable[str]) -> list[str]:
    """Return the patterns as a reader would write them, without those that exclude."""
    names = (name.removeprefix("/").removeprefix("**/") for name in patterns)
    return [name for name in dict.fromkeys(names) if not name.startswith("!")]


def _files_in_use(state: WorkState) -> list[str]:
    """Return the paths that the handoff's next steps name, and those that the work changes."""
    handoff = state.shown_handoff
    texts = [text for field in ("next", "pending", "read") for text in handoff.texts(field)]
    texts = [text for text in texts if not re.search(ORIGIN_SUFFIX, text)]  # not others' items
    paths = [path for text in texts for path in mentioned_paths(text) if re.search("[/.]", path)]
    return list(dict.fromkeys([*paths[:_MAX_FILES], *state.files[:_MAX_FILES]]))
