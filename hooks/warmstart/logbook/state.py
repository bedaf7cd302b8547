"""Model one snapshot of the logbook: its branch, handoffs, open items, decisions and drift."""

import marshal
from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import Any

from warmstart.format.parsed import Decision, Handoff
from warmstart.git.history import Change, uncommitted_changes
from warmstart.git.snapshots import Commit, Index, WorkTree
from warmstart.logbook.branch import Branch, current_branch_state, oldest_first, target_commit
from warmstart.logbook.decisions import Decisions, DecisionSet, LocatedDecision
from warmstart.logbook.drift import Drift, measure_drift
from warmstart.logbook.items import Items, LocatedHandoff, OpenItem, filled_items
from warmstart.logbook.store import Logbook, archive_entries, handoff_id
from warmstart.skipped_files import SkippedFiles
from warmstart.text.globs import PathSet

LASTING_FIELDS = ("pending", "closes", "avoid", "files")  # which count after a branch has landed


class WorkState:
    """Describe the work tree, the index or a commit, computing each fact when it is first needed.

    A fact is never computed again, so a command that has written a file makes a new state.
    """

    def __init__(self, logbook: Logbook, branch: Branch | None = None) -> None:
        """Take the snapshot's branch, if it is not the one that is checked out."""
        self.logbook, self.repo = logbook, logbook.repo
        if branch:
            self.branch = branch

    def at(self, commit: str | None) -> "WorkState":
        """Return the state of the same logbook at a commit, to read its items and decisions."""
        return WorkState(self.logbook.at(Commit(self.repo, commit)))

    def with_handoffs(self, handoffs: dict[str, Handoff]) -> "WorkState":
        """Return the state as it would be if the logbook had exactly these handoffs."""
        state = WorkState(self.logbook, self.branch)
        state.handoffs = handoffs
        return state

    @cached_property
    def branch(self) -> Branch:
        """Return the branch, with the handoffs that it reads and owns."""
        return current_branch_state(self.logbook)

    @cached_property
    def uncommitted_changes(self) -> Sequence[Change]:
        """Return how the snapshot differs from the last commit; for a commit, nothing."""
        snapshot = self.logbook.snapshot
        if isinstance(snapshot, Index):
            return snapshot.changes
        return uncommitted_changes(self.repo) if isinstance(snapshot, WorkTree) else ()

    @cached_property
    def drift(self) -> Drift:
        """Return the code commits since the handoff. An uncommitted update to it leaves none."""
        return measure_drift(self.logbook, self.branch, self.uncommitted_changes)

    @cached_property
    def committed_drift(self) -> Drift:
        """Return the code commits since the last update to the handoff that was committed."""
        return measure_drift(self.logbook, self.branch)

    @cached_property
    def handoffs(self) -> dict[str, Handoff]:
        """Return the progress file and then every other handoff, oldest first, by path.

        Thousands may have landed, so of their sections only the `LASTING_FIELDS` are loaded.
        """
        return self._read_handoffs(LASTING_FIELDS)

    def _read_handoffs(self, fields: tuple[str, ...]) -> dict[str, Handoff]:
        logbook, progress = self.logbook, self.logbook.config.paths.progress
        listed = oldest_first(logbook.handoffs(fields))
        return {progress: logbook.handoff(progress), **listed}

    def with_archived(self, *fields: str) -> list[LocatedHandoff]:
        """Return the archived handoffs that fill one of `fields`, and then `handoffs`."""
        current = (LocatedHandoff(handoff_id(p), p, each) for p, each in self.handoffs.items())
        return [*_archived_handoffs(self.logbook, fields), *current]

    @cached_property
    def items(self) -> Items:
        """Return the pending items of all handoffs, matched with what closes them."""
        return Items(self.with_archived("pending", "closes"))

    @cached_property
    def open_items(self) -> Sequence[OpenItem]:
        """Return the pending items that no handoff has closed, oldest first."""
        return self.items.open()

    @cached_property
    def decisions(self) -> Decisions:
        """Return the decisions of the log and of all handoffs."""
        handoffs = vars(self).get("handoffs") or self._read_handoffs(fields=())
        in_handoffs = {path: each.decisions for path, each in handoffs.items() if each.decisions}
        files = self.logbook.logged_decisions() | in_handoffs
        # Most branches decide nothing, and so have the decisions of their base.
        return self.repo.cache.remember("merged", tuple(files.items()), lambda: Decisions(files))

    @cached_property
    def landed_since_fork(self) -> list[LocatedDecision]:
        """Return the live decisions that have landed since the branch began, newest first.

        The branch's files do not have them, yet the gate holds it to them.
        """
        tip, paths = target_commit(self.repo, self.branch), self.logbook.config.paths
        if not tip or tip == (fork := self.branch.merge_bases[0]):
            return []
        args = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=AM")
        changed = self.repo.cached_git(*args, fork, tip, "--", *paths.decision_stores).split("\0")
        files = [path for path in changed if path and self.logbook.holds_decisions(path)]
        with SkippedFiles():  # this branch cannot mend them
            old, new = (
                Decisions({path: logbook.decisions(path) for path in files}).merged
                for logbook in (self.at(fork).logbook, self.at(tip).logbook)
            )
        known = DecisionSet(each for each, _ in (*old, *self.decisions.merged)) if new else ()
        return [
            located
            for located in reversed(new)
            if not (located.decision.is_partial or located.decision.superseded)
            if located.decision not in known and not self.decisions.is_superseded(located.decision)
        ]

    def decisions_on(self, paths: Sequence[str]) -> list[LocatedDecision]:
        """Return the decisions that apply to any of `paths`."""
        if not paths:
            return []
        files = PathSet(paths)
        return [
            LocatedDecision(Decision._make(row), path)
            for patterns, row, path in self._scope_rows()
            if files.has_match(patterns)
        ]

    def _scope_rows(self) -> list[tuple[tuple[str, ...], tuple[Any, ...], str]]:
        """Return each decision's patterns, fields and file.

        Every commit needs them, so they are cached for as long as git's logbook stays the same.
        """
        snapshot, config, cache = self.logbook.snapshot, self.logbook.config, self.repo.cache
        stores = config.paths.decision_stores
        ids = list(map(snapshot.content_id, stores)) if isinstance(snapshot, Commit) else [None]
        key = None if None in ids else repr((config.paths, config.field_names, ids))
        stored = cache.read("scopes", key) if key else None
        if stored:
            return list(marshal.loads(stored))
        rows = [(each.applies_to, tuple(each), path) for each, path in self.decisions.merged]
        if key:
            cache.write("scopes", key, marshal.dumps(rows))
        return rows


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
