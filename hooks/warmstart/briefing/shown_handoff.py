"""Choose the handoff that a report shows, and say whose it is and how old."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, islice, takewhile
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from warmstart.evidence import records
from warmstart.evidence.verdict import Verdict, scanned_verdict
from warmstart.evidence.worktree import STATUS_ARGS, WorkTreeScan, scan_work_tree
from warmstart.format.parsed import Handoff
from warmstart.git import refs
from warmstart.git.history import (
    Change,
    LogEntry,
    first_parents_args,
    log_args,
    read_log,
    recent_edits,
    uncommitted_args,
    uncommitted_changes,
)
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit, WorkTree
from warmstart.logbook.branch import (
    Branch,
    base_branch_state,
    current_branch_state,
    handoff_owner,
    sort_handoffs,
)
from warmstart.logbook.changed_files import changed_files
from warmstart.logbook.drift import last_written, updated_handoff
from warmstart.logbook.ending import describes_work, sole_contents
from warmstart.logbook.in_flight import BRANCH_TIPS_ARGS
from warmstart.logbook.plan_file import plan_path
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import format_age, plural

RECENT_COMMITS_OPTIONS = ("-8", "--no-patch")  # for `git log`: the commits whose trailers are read
_MAX_HANDOFF_COMMITS = 40  # commits that change a handoff, read to put the handoffs in order
UNSHALLOW = "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"
_MANIFESTS = (
    "AGENTS.md", "package.json", "deno.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod",
    "pom.xml", "build.gradle*", "composer.json", "Gemfile", "*.csproj",
)  # fmt: skip


class Package(NamedTuple):
    """Hold a monorepo's package: its folder and its files. At the top, both are empty."""

    folder: str = ""
    files: tuple[str, ...] = ()

    def is_named_in(self, text: str) -> bool:
        """Return whether `text` gives the folder or a path in it, or opens with "name:"."""
        path, name = re.escape(self.folder), re.escape(posixpath.basename(self.folder))
        slash = "" if "/" in self.folder else "(?=/)"  # or a folder `api` would match the word
        pattern = rf"(?<![\w/-])(\./)?{path}{slash}(?![\w-])|^\W*{name}\W?:"
        return bool(re.search(pattern, text))


class BriefingState(WorkState):
    """Add what a report needs to the state of the work: the handoff to show, and the test runs.

    `requested_path` names the handoff to show, if it is not the one that the branch would choose.
    """

    def __init__(
        self,
        logbook: Logbook,
        branch: Branch | None = None,
        requested_path: str | None = None,
        *,
        is_past: bool = False,
    ) -> None:
        super().__init__(logbook, branch)
        self.requested_path = requested_path
        self.is_past = is_past
        self.is_work_tree = isinstance(logbook.snapshot, WorkTree)
        self.progress_path = logbook.config.paths.progress

    @cached_property
    def branch(self) -> Branch:
        """Return the checked-out branch. A head detached at a base's commit counts as that base."""
        branch = current_branch_state(self.logbook)
        if not branch.name and not branch.unlanded and branch.head in branch.merge_bases:
            return base_branch_state(self.logbook, "", branch.head)
        return branch

    @cached_property
    def path(self) -> str | None:
        """Return the handoff that states this work's objective. A new branch inherits none."""
        if self.requested_path or self.branch.is_base or self.branch.unlanded:
            return self.requested_path or self.branch.current
        # The progress file is this branch's handoff only if the branch has changed it.
        if self.drift.path or self.drift.exact:
            return self.progress_path if self.drift.path == self.progress_path else None
        forks = (self.logbook.at(Commit(self.repo, fork)) for fork in self.branch.merge_bases)
        at_forks = [fork.read(self.progress_path) for fork in forks]
        if at_forks and self.logbook.read(self.progress_path) not in at_forks:
            return self.progress_path
        return None

    @cached_property
    def package(self) -> Package:
        """Return the package that the user is in, whose decisions and open items come first."""
        return _current_package(self.repo)

    @cached_property
    def landed_path(self) -> str | None:
        """Return the last landed handoff that is newer than `path` and describes work, if any."""
        if self.requested_path:
            return None
        if not self.branch.is_base:
            squashed = () if self.path else sort_handoffs(self.logbook, self.branch.squashed)
            return next(filter(self._describes_work, reversed(squashed)), None)
        newest = self.drift.path
        if newest == self.progress_path:
            return None
        if newest and self._describes_work(newest):
            return newest
        newer = self.landed_since_progress()
        if newest is None:  # history is too long or too shallow to tell
            newer = takewhile(lambda path: path != self.progress_path, self.handoffs_by_landing)
        return next(filter(self._describes_work, newer), None)

    def landed_since_progress(self) -> Iterator[str]:
        """Yield the handoffs that landed after the progress file's last update, newest first."""
        paths = (path for _, path in self.handoff_updates())
        return takewhile(lambda path: path != self.progress_path, paths)

    def handoff_updates(self) -> Iterator[tuple[str, str]]:
        """Yield the commit and path of each recent change to what a handoff says, newest first.

        An uncommitted change has no commit. A change that comes with one to the archive is left
        out, since `tidy` made it and nobody looked at the steps.
        """
        archives = self.logbook.archive_paths()
        log = [*(("", change) for change in self.uncommitted_changes), *self._handoff_log]
        for commit, rows in groupby(log, key=itemgetter(0)):
            changes = {change.path: change for _, change in rows}
            if changes.keys().isdisjoint(archives):
                while path := updated_handoff(self.logbook, self.branch, changes.values()):
                    yield commit, path
                    del changes[path]

    def _describes_work(self, path: str) -> bool:
        return describes_work(self.logbook.handoff(path))

    @property
    def shown_path(self) -> str | None:
        """Return the newest handoff, which says what was done last."""
        return self.landed_path or self.path

    @property
    def is_inherited(self) -> bool:
        """Return whether the handoff belongs to the branch on which this one is stacked."""
        return bool(self.branch.unlanded) and not self.branch.own and not self.requested_path

    @cached_property
    def handoff(self) -> Handoff:
        """Return the content of `path`, or an empty handoff if there is none."""
        return self.logbook.handoff(self.path) if self.path else Handoff("", (), (), {})

    @cached_property
    def shown_handoff(self) -> Handoff:
        """Return the content of `shown_path`, or an empty handoff if there is none."""
        return self.logbook.handoff(self.shown_path) if self.shown_path else Handoff("", (), (), {})

    @cached_property
    def recent_handoffs(self) -> list[str]:
        """Return the handoffs that the last commits added or changed, newest first."""
        paths = dict.fromkeys(change.path for _, change in self._handoff_log)
        return [path for path in paths if self.logbook.kind(path) == "handoff"]

    @cached_property
    def _handoff_log(self) -> list[tuple[str, Change]]:
        """Return the last edits to the handoff folder and the progress file, with their commits."""
        if not self.branch.head:
            return []
        folder = self.logbook.config.paths.handoffs
        edits = recent_edits(self.repo, self.branch.head, folder, self.progress_path)
        latest = islice(edits, _MAX_HANDOFF_COMMITS)
        return [(commit, change) for commit, changes in latest for change in changes]

    @property
    def handoffs_by_landing(self) -> list[str]:
        """Return every handoff, newest first: by recent history, and beyond that by name."""
        return list(dict.fromkeys([*self.recent_handoffs, *reversed(self.handoffs)]))

    @cached_property
    def uncommitted_changes(self) -> Sequence[Change]:
        """Return what differs from the last commit; for a commit, nothing."""
        if not self.is_work_tree:
            return ()
        if not self.test_runs:
            return uncommitted_changes(self.repo)
        # The test verdict needs a scan of all the code, so ask git only about the logbook.
        disk = self._disk
        untracked = {*disk.untracked, *disk.unread} - self._generated_files
        paths = dict.fromkeys([*sorted(disk.tracked.edits), *sorted(untracked)])
        code_changes = [Change("M", path, path) for path in paths]
        return code_changes + uncommitted_changes(self.repo, *self.logbook.own_paths)

    @cached_property
    def verdict(self) -> Verdict:
        """Return what the local test runs say about the work tree; for a commit, nothing."""
        if not self.is_work_tree or not self.test_runs:
            return Verdict("none")
        plan = plan_path(self.shown_handoff)
        return scanned_verdict(
            self.logbook, self.test_runs, self._disk, self._generated_files, plan
        )

    @cached_property
    def test_runs(self) -> list[records.RunRecord]:
        """Return the test runs recorded in this work tree, newest first."""
        return records.load_records(self.repo)

    @cached_property
    def uncommitted_code(self) -> list[str]:
        """Return the uncommitted paths outside the logbook."""
        paths = (change.path for change in self.uncommitted_changes)
        return [path for path in paths if not self.logbook.owns(path)]

    @cached_property
    def recent_commits(self) -> list[LogEntry]:
        """Return the last few commits, newest first."""
        head = self.branch.head
        return read_log(self.repo, [head], *RECENT_COMMITS_OPTIONS) if head else []

    @cached_property
    def files(self) -> list[str]:
        """Return the paths that this work changes, uncommitted ones first.

        On a base, the work is the commit of the last handoff and those since.
        """
        commits = [*self.drift.commits, *filter(None, [self.drift.last_update])]
        committed = changed_files(self, (), commits=commits, with_old_paths=True)
        return list(dict.fromkeys([*self.uncommitted_code, *committed]))

    @cached_property
    def _generated_files(self) -> set[str]:
        return set(records.known_litter(self.repo.top, self.test_runs))

    @cached_property
    def _disk(self) -> WorkTreeScan:
        """Scan the work tree, once, for both `uncommitted_changes` and `verdict`."""
        tested = {path for run in self.test_runs for path in run.untracked}
        return scan_work_tree(self.logbook, only=tested - self._generated_files)


def prefetch_current_state(logbook: Logbook) -> None:
    """Start the git commands that a briefing on the work tree is likely to need."""
    repo = logbook.repo
    repo.prefetch(*refs.branches_args(logbook.config.base_branches))
    if records.load_records(repo):
        repo.prefetch(*STATUS_ARGS)
        repo.prefetch(*uncommitted_args(*logbook.own_paths))
    else:
        repo.prefetch(*uncommitted_args())
    if repo.head:
        repo.prefetch(*log_args([repo.head], *RECENT_COMMITS_OPTIONS))
        repo.prefetch(*BRANCH_TIPS_ARGS)
        repo.prefetch(*first_parents_args(repo.head))


class HandoffDescription(NamedTuple):
    """Hold a handoff's description apart from its age, which changes while it is cached."""

    text: str
    written: int | None = None  # seconds since the epoch

    def __str__(self) -> str:
        return f"{self.text} {format_age(self.written)} old" if self.written else self.text


def describe_handoff(state: BriefingState) -> HandoffDescription:
    """Say whether there is a handoff, whose it is, and how old it is."""
    if state.path and state.logbook.kind(state.path) == "notes":
        return HandoffDescription("a landed handoff from the archive, of unknown age")
    has_newer = state.landed_path or state.drift.path not in (None, state.path)
    if state.branch.is_base and has_newer and not state.requested_path:
        return _with_age("last handoff", state)
    if state.branch.squashed and not state.path:
        return HandoffDescription("its handoff has landed")
    if not state.path or not state.logbook.snapshot.exists(state.path):
        text = "no handoff found" if _has_no_merge_base(state.branch) else "no handoff yet"
        return HandoffDescription(text)
    if state.is_inherited:
        parent = handoff_owner(state.logbook, state.path) or "another branch"
        return _with_age(f"no handoff of its own yet; this one is from {parent},", state)
    if contents := sole_contents(state.handoff):
        return _with_age(f"handoff with only {contents},", state)
    return _with_age("handoff", state)


def unknown_history(state: BriefingState) -> str | None:
    """Say what this clone's history cannot tell, if anything, and how to fix that."""
    if state.repo.is_shallow and not state.drift.exact:
        return "the handoff's age and the commits since, in this shallow clone. Run: " + UNSHALLOW
    if _has_no_merge_base(state.branch):
        bases = ", ".join(state.logbook.config.base_branches)
        return display_line(
            f"the handoff's age and the commits since: no history is shared with {bases}. "
            "Fetch it, or correct base_branches in .warmstart/config.yaml"
        )
    return None


def _with_age(text: str, state: BriefingState) -> HandoffDescription:
    drift = state.drift
    commits = plural(len(drift.commits), "commit")
    if not state.is_past and (written := last_written(state.logbook, drift)):
        return HandoffDescription(f"{text} {commits} and" if drift.commits else text, written)
    return HandoffDescription(f"{text} {_age_in_commits(state, commits)}")


def _age_in_commits(state: BriefingState, commits: str) -> str:
    drift = state.drift
    if drift.last_update:
        return f"then {commits} old" if drift.commits else "then up to date"
    if drift.path or not state.branch.head:
        return "not committed yet"
    return f"at least {commits} old" if drift.commits else "of unknown age"


def _has_no_merge_base(branch: Branch) -> bool:
    return bool(branch.head) and not branch.is_base and not branch.merge_bases


def _current_package(repo: Repo) -> Package:
    """Return the nearest folder with a manifest, from the current one up, or else the current."""
    here = Path.cwd()
    below_top = [folder for folder in (here, *here.parents) if repo.top in folder.parents]
    if not below_top:
        return Package()
    packages = (each for each in below_top if any(any(each.glob(name)) for name in _MANIFESTS))
    folder = next(packages, here).relative_to(repo.top).as_posix()
    return Package(folder, tuple(repo.files(folder)))
