"""Find which of a session's journalled changes are in the work tree, by their content.

A stash, a switch or a rebase changes every file time and commit id, but not the lines.
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from warmstart.evidence.records import known_litter, load_records
from warmstart.git import refs
from warmstart.git.history import contains_commits, read_log, touched_paths
from warmstart.logbook.drift import is_code_commit
from warmstart.logbook.state import WorkState
from warmstart.sessions.journal import lines_name
from warmstart.sessions.read_journal import Edit, Journal, Move, known_sessions, read_edits
from warmstart.sessions.versions import ABSENT, line_checksums, read_version
from warmstart.transcripts.json_values import list_at

_MAX_COMMITS = 200  # that are searched for committed work
_MAX_RENAME_CANDIDATES = 200
_RACE_SECONDS = 10  # between an edit and its hook, another session's hook may have taken it


class UnsavedWork(NamedTuple):
    """Hold a session's changes that are in the work tree, and that it has not handed off."""

    journal: Journal
    files: list[str]
    since: float  # the time of the first
    moves: list[Move]  # those that it made on other branches


class Checkout:
    """Compare journals with the checked-out branch, asking git each question once."""

    def __init__(self, state: WorkState) -> None:
        self.state, self.branch = state, state.branch
        self.logbook, self.repo = state.logbook, state.repo

    def unsaved_work(self, journal: Journal) -> UnsavedWork | None:
        """Return what a session has left unsaved here, if anything."""
        by_branch: dict[str, dict[str, list[Edit]]] = defaultdict(lambda: defaultdict(list))
        for edit in journal.edits:
            if self.logbook.is_code(edit.path) and not self._is_anothers(journal, edit):
                by_branch[edit.branch][edit.path].append(edit)
        found: list[_FileChange] = []
        moves = []
        for name, by_path in by_branch.items():
            changes = [_FileChange(self, journal, edits) for edits in by_path.values()]
            for change in changes:
                change.follow_rename()
            here = [change for change in changes if self._is_here(change)]
            found += here
            if here and name != self.branch.name:
                left = [change for change in changes if change not in here]
                follows = name in refs.former_names(self.repo, self.branch.name) or (
                    all(each.is_undone() for each in left) and self._continues(here[0].last)
                )
                moves.append(Move(name, [change.last.path for change in here], follows))
        if not found:
            return None
        since = min(change.first.time for change in found)
        return UnsavedWork(journal, sorted({change.path for change in found}), since, moves)

    def staged_agents(self) -> set[str]:
        """Return the agents whose edits the staged changes hold, handed off or not."""
        staged, agents = set(touched_paths(self.state.uncommitted_changes)), set()
        for session in known_sessions(self.repo):
            journal, runs = Journal(session, read_edits(session), (), ()), defaultdict(list)
            for edit in journal.edits:
                if edit.path in staged:
                    runs[edit.path, edit.base].append(edit)
            if any(_FileChange(self, journal, edits).is_staged() for edits in runs.values()):
                agents.add(session.agent)
        return agents

    @cached_property
    def uncommitted(self) -> set[str]:
        """Return the files with uncommitted changes, without those that test runs leave."""
        paths = {change.path for change in self.state.uncommitted_changes}
        return paths - known_litter(self.repo.top, load_records(self.repo)) if paths else paths

    @cached_property
    def commit_times(self) -> dict[str, int]:
        """Return when this branch last committed each file, in a commit that needs a handoff."""
        if not self.branch.head:
            return {}
        revs = [self.branch.head, *(f"^{base}" for base in self.branch.bases)]
        commits = read_log(self.repo, revs, "--no-merges", f"-{_MAX_COMMITS}")
        return {
            change.path: commit.time
            for commit in reversed(commits)
            if is_code_commit(self.logbook, commit)
            for change in commit.changes
        }

    @cached_property
    def lines_by_changed_file(self) -> dict[str, set[int]]:
        """Return the checksums of the lines of each file that this work changes."""
        paths = filter(self.logbook.is_code, [*sorted(self.uncommitted), *self.commit_times])
        return {
            path: line_checksums(read_version(os.path.join(self.repo.top, path))[1])
            for path in islice(paths, _MAX_RENAME_CANDIDATES)
        }

    def _is_here(self, change: "_FileChange") -> bool:
        """Return whether a change is in the work tree, and is not landed or a parent branch's."""
        if not change.is_in_work_tree() or self.repo.is_nested_work_tree(change.path):
            return False
        if change.last.branch != self.branch.name:
            source = self.repo.resolve(refs.LOCAL_PREFIX + change.last.branch)
            landed = self.branch.merge_bases or [None if source else self.branch.head]
            if any(change.is_in_commit(commit) for commit in (source, *landed) if commit):
                return False
        return change.path in self.uncommitted or self._was_committed(change)

    def _was_committed(self, change: "_FileChange") -> bool:
        """Return whether a commit that needs a handoff has changed the file since the edit."""
        if not self.branch.is_base:
            return change.path in self.commit_times
        return change.path in self._changed_since(change.first.base)

    def _changed_since(self, base: str) -> set[str]:
        """Return the files of the commits after `base` that need a handoff."""
        head, repo = self.branch.head, self.repo
        if not head:
            return set()

        def read() -> list[str]:
            revs = [head, *([f"^{base}"] if base and repo.resolve(base) else [])]
            commits = read_log(repo, revs, "--no-merges", f"-{_MAX_COMMITS}")
            code = (commit for commit in commits if is_code_commit(self.logbook, commit))
            return [change.path for commit in code for change in commit.changes]

        key = f"{head} {base} {self.logbook.config.exempt}"
        return set(repo.cache.get_or_compute("changed since", key, read))

    def _continues(self, edit: Edit) -> bool:
        """Return whether this branch was made for that edit's work."""
        repo, branch = self.repo, self.branch
        if branch.is_base or not branch.head or not repo.resolve(edit.base):
            return False
        revs = [branch.head, *(f"^{commit}" for commit in (edit.base, *branch.bases))]
        older = repo.git("rev-list", "-1", f"--before=@{int(edit.time) - 1}", *revs, "--")
        return not older and contains_commits(repo, [branch.head], [edit.base])

    def _is_anothers(self, journal: Journal, edit: Edit) -> bool:
        """Return whether another session's editing tool turned out to have made this change."""
        return not edit.certain and any(
            name != journal.session.name and 0 <= time - edit.time < _RACE_SECONDS
            for name, time in self._certain_edits.get((edit.path, edit.after), ())
        )

    @cached_property
    def _certain_edits(self) -> dict[tuple[str, str], list[tuple[str, float]]]:
        made = defaultdict(list)
        for session in known_sessions(self.repo):
            for edit in read_edits(session):
                if edit.certain:
                    made[edit.path, edit.after].append((session.name, edit.time))
        return made


class _FileChange:
    """Hold what a run of edits did to one file, as the checksums of lines added and removed."""

    def __init__(self, checkout: Checkout, journal: Journal, edits: Sequence[Edit]) -> None:
        self._checkout, self._repo, self._session = checkout, checkout.repo, journal.session
        self.first, self.last = edits[0], edits[-1]
        self.path = self.last.path

    def follow_rename(self) -> None:
        """If the file is gone, take the new file that has most of its lines for it."""
        if os.path.lexists(os.path.join(self._repo.top, self.path)) or not self._after:
            return
        shared = {
            path: len(self._after & lines) / max(len(self._after), len(lines))
            for path, lines in self._checkout.lines_by_changed_file.items()
        }
        similar = (path for path, share in shared.items() if share >= 0.5)
        new = (path for path in similar if self._content_at(self.first.base, path) is None)
        self.path = max(new, key=shared.__getitem__, default=self.path)

    def is_in_work_tree(self) -> bool:
        """Return whether the file is as the session left it, or still has half of the change."""
        version, data = read_version(os.path.join(self._repo.top, self.path))
        if version == self.first.before:
            return False
        if version == self.last.after:
            return True
        return self._share(None if version == ABSENT else data) >= 0.5

    def is_in_commit(self, commit: str) -> bool:
        """Return whether a commit has all of the change."""
        contents = (self._content_at(commit, path) for path in {self.path, self.last.path})
        return any(self._share(content) == 1 for content in contents)

    def is_staged(self) -> bool:
        """Return whether the next commit has more of the change than the last one."""
        changes = self._checkout.state.uncommitted_changes
        oid = next((change.oid for change in changes if change.path == self.path), "")
        staged = self._share(self._repo.read_data(oid) if oid else None)
        committed = self._share(self._content_at(self._repo.head or "", self.path))
        return staged > committed and (staged >= 0.5 or self.is_in_work_tree())

    def is_undone(self) -> bool:
        """Return whether this is a file that the session made, and then deleted."""
        places = (self.first.base, refs.LOCAL_PREFIX + self.last.branch)
        exists = os.path.lexists(os.path.join(self._repo.top, self.path))
        return not exists and all(self._content_at(place, self.path) is None for place in places)

    def _share(self, data: bytes | None) -> float:
        """Return how much of the change this content has. None is a file that does not exist."""
        if data is None or self.last.after == ABSENT:
            return data is None and self.last.after == ABSENT
        lines, (added, removed) = line_checksums(data), self._lines
        if added:
            return len(added & lines) / len(added)
        if removed:
            return len(removed - lines) / len(removed)
        return data != self._original  # a binary file, or a change of spacing or order

    @cached_property
    def _lines(self) -> tuple[set[int], set[int]]:
        before = line_checksums(self._original or b"") if self._after else set()
        return self._after - before, before - self._after

    @cached_property
    def _after(self) -> set[int]:
        stored = list_at(self._session.load(lines_name(self.last.after)), "lines")
        return {each for each in stored if isinstance(each, int)}

    @cached_property
    def _original(self) -> bytes | None:
        return self._content_at(self.first.base, self.first.path)

    def _content_at(self, commit: str, path: str) -> bytes | None:
        found = self._repo.read_object(f"{commit}:{path}") if commit else None
        return found.data if found else None
