"""Describe the decisions and dead ends, and choose those that a briefing shows."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from warmstart.briefing.shown_handoff import BriefingState
from warmstart.format.inline import as_code
from warmstart.format.parsed import Decision
from warmstart.logbook.dead_ends import DeadEnd, dead_ends, mentioned_paths, reverted_work
from warmstart.logbook.decisions import LocatedDecision
from warmstart.logbook.state import WorkState
from warmstart.text.globs import PathSet
from warmstart.text.terminal import abbreviate_list

_SEEDED_ID = "logbook-in-repository"  # says only that there is a logbook
_MAX_DISTANT_RULINGS = 10  # the hook brings the others with their files
_MAX_FILES = 500  # matched against decisions; the first files stand for a larger change


class RelevanceGroups(NamedTuple):
    """Hold the live decisions, and other handoffs' dead ends, by how near they are to the work."""

    rulings: list[Decision]
    distant_rulings: list[Decision]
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


def group_by_relevance(state: BriefingState) -> RelevanceGroups:
    """Sort the live decisions and the dead ends into groups: the most binding, then the newest."""
    groups = RelevanceGroups._make([] for _ in RelevanceGroups._fields)
    paths = _files_in_use(state)
    in_use, in_package = PathSet(paths), PathSet(state.package.files)
    own_paths = {state.path, state.landed_path, *state.branch.unlanded}
    newer = state.landed_since_fork if state.is_work_tree else []
    for decision, path in (*newer, *live_decisions(state)):
        if in_package.has_match(decision.applies_to):
            groups.in_package.append(decision)
        elif path in own_paths and path != state.logbook.config.paths.decisions:
            groups.own.append(decision)
        elif in_use.has_match(decision.applies_to):
            groups.on_files.append(decision)
        elif decision.applies_to:
            groups.elsewhere.append(decision)
        else:
            groups.general.append(decision)
    groups.on_files.sort(key=lambda each: (not each.has_checks, not each.rejected))
    groups.in_package.sort(key=lambda each: state.package.folder not in " ".join(each.applies_to))
    for group in (groups.in_package, groups.own, groups.on_files, groups.general):
        _move_rulings(group, groups.rulings, len(group))
    _move_rulings(groups.elsewhere, groups.distant_rulings, _MAX_DISTANT_RULINGS)
    _add_dead_ends(groups, state, [*paths, *state.package.files])
    return groups


def _add_dead_ends(groups: RelevanceGroups, state: BriefingState, paths: list[str]) -> None:
    """Sort the dead ends into `groups`. Of the reverts, only those on `paths` are wanted."""
    shown, files = state.shown_handoff.texts("avoid"), PathSet(paths)
    for dead_end in dead_ends(state):
        if dead_end.item.text in shown:
            continue
        if files.has_match(dead_end.applies_to):
            groups.dead_ends_on_files.append(dead_end)
        elif dead_end.applies_to:
            groups.dead_ends_elsewhere.append(dead_end)
        else:
            groups.general_dead_ends.append(dead_end)
    reverts = reverted_work(state) if paths else []
    groups.dead_ends_on_files.extend(r for r in reverts if files.has_match(r.applies_to))


def _move_rulings(source: list[Decision], target: list[Decision], limit: int) -> None:
    """Move the first rulings to another list. Any beyond `limit` go to the front of their own."""
    source.sort(key=lambda decision: not decision.ruling)
    count = min(limit, sum(decision.ruling for decision in source))
    target += source[:count]
    del source[:count]


def live_decisions(state: WorkState) -> list[LocatedDecision]:
    """Return the decisions that hold, newest first, except the one that the template seeds."""
    return [
        located
        for located in reversed(state.decisions.merged)
        if not located.decision.superseded and located.decision.id != _SEEDED_ID
    ]


def marked_title(decision: Decision) -> str:
    """Return a decision's title, after its status and the mark of a ruling."""
    title = decision.title_with_status
    return f"[the user's ruling] {title}" if decision.ruling else title


def decision_with_reason(decision: Decision) -> str:
    """Return a decision's title, followed by its reason in brackets."""
    title = marked_title(decision)
    return f"{title} ({decision.why})" if decision.why else title


def constraints(decision: Decision) -> list[str]:
    """Return a decision's rejected options and its checks, each kind after its label."""
    matching = " the pattern" if decision.pattern else ""
    details = {
        "Rejected": "; ".join(decision.rejected),
        f"Forbids{matching}": ", ".join(map(as_code, decision.forbids)),
        f"Keeps{matching}": ", ".join(map(as_code, decision.keeps)),
        f"Requires{matching} in each new file": ", ".join(map(as_code, decision.requires)),
        "Frozen": "ask before any change" if decision.frozen else "",
        "Append only": "add files, and change none that has landed" if decision.append_only else "",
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


def _files_in_use(state: BriefingState) -> list[str]:
    """Return the paths that the handoff's next steps name, and those that the work changes."""
    handoff = state.shown_handoff
    items = (item for field in ("next", "pending", "read") for item in handoff.items(field))
    texts = [item.text for item in items if not item.tag("from")]  # not others' items
    paths = [path for text in texts for path in mentioned_paths(text) if re.search("[/.]", path)]
    return list(dict.fromkeys([*paths[:_MAX_FILES], *state.files[:_MAX_FILES]]))
