"""Describe one state of the work: its branch, handoff and drift, now or at a past commit."""

from collections.abc import Sequence
from functools import cached_property

from warmstart.briefing.package import Package, current_package
from warmstart.errors import WarmstartError
from warmstart.evidence import records
from warmstart.evidence.trailers import checkpoint_ids
from warmstart.evidence.verdict import Verdict, scanned_verdict
from warmstart.evidence.worktree import STATUS_ARGS, WorkTreeScan, scan_work_tree
from warmstart.fixes import warmstart_command
from warmstart.git import refs
from warmstart.git.history import (
    Change,
    LogEntry,
    log_args,
    read_log,
    uncommitted_args,
    uncommitted_changes,
)
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit, WorkTree
from warmstart.logbook.branch import (
    Branch,
    base_branch_state,
    branch_state_at,
    current_branch_state,
    handoff_owner,
    sort_handoffs,
)
from warmstart.logbook.changed_files import changed_files
from warmstart.logbook.drift import Drift, measure_drift
from warmstart.logbook.in_flight import BRANCH_TIPS_ARGS
from warmstart.logbook.ledger import Ledger
from warmstart.logbook.lookup import LastVersion, last_versions, resolve_id
from warmstart.logbook.plan_file import plan_path
from warmstart.logbook.store import Logbook, archive_entries, archived_ids, find_logbook, handoff_id
from warmstart.markdown.model import Handoff

RECENT_COMMITS = 8  # how many have their trailers read
_RECENT_OPTIONS = (f"-{RECENT_COMMITS}", "--no-patch")
_MAX_HANDOFF_COMMITS = 40  # commits that change a handoff, read to put the handoffs in order
_HANDOFF_WINDOW = 400  # how far back, in commits, to search for those


class WorkState:
    """Describe a work tree or a commit, computing each fact when it is first needed.

    `requested_path` names the handoff to show, if it is not the one that the branch would choose.
    """

    def __init__(
        self,
        logbook: Logbook,
        branch: Branch,
        requested_path: str | None = None,
        *,
        is_past: bool = False,
    ) -> None:
        self.logbook = logbook
        self.repo = logbook.repo
        self.branch = branch
        self.requested_path = requested_path
        self.is_past = is_past
        self.is_work_tree = isinstance(logbook.snapshot, WorkTree)
        self.progress_path = logbook.config.paths.progress

    @cached_property
    def path(self) -> str | None:
        """Return the handoff that states this work's objective. A new branch inherits none."""
        if self.requested_path or self.branch.is_base or self.branch.unlanded:
            return self.requested_path or self.branch.current
        # The progress file is this branch's handoff only if the branch has changed it.
        if self.drift.path or self.drift.exact:
            return self.progress_path if self.drift.path == self.progress_path else None
        at_forks = [
            Commit(self.repo, fork).read(self.progress_path) for fork in self.branch.merge_bases
        ]
        if at_forks and self.logbook.snapshot.read(self.progress_path) not in at_forks:
            return self.progress_path
        return None

    @cached_property
    def package(self) -> Package:
        """Return the package that the user is in, whose decisions and open items come first."""
        return current_package(self.repo)

    @cached_property
    def landed_path(self) -> str | None:
        """Return the landed handoff that is newer than `path`, if there is one."""
        if self.requested_path:
            return None
        if not self.branch.is_base:
            squashed = sort_handoffs(self.logbook, self.branch.squashed)
            return squashed[-1] if squashed and not self.path else None
        newest = self.drift.path
        if newest is None:  # history is too long or too shallow to tell
            newest = next(iter([*self.recent_handoffs, *reversed(self.ledger.handoffs)]))
        is_present = newest != self.progress_path and self.logbook.snapshot.exists(newest)
        return newest if is_present else None

    @property
    def shown_path(self) -> str | None:
        """Return the newest handoff, which says what was done last."""
        return self.landed_path or self.path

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
        head, repo = self.branch.head, self.repo
        if not head:
            return []
        oldest = repo.resolve(f"{head}~{_HANDOFF_WINDOW}")
        args = (
            "-c", "log.showRoot=false", "log", f"-{_MAX_HANDOFF_COMMITS}", "--first-parent",
            "--diff-merges=first-parent", "--name-only", "--no-renames", "--diff-filter=AM",
            "-z", "--format=",
            f"{oldest}..{head}" if oldest else head,
            "--", self.logbook.config.paths.handoffs, self.progress_path,
        )  # fmt: skip
        key = f"{repo.is_shallow} {args}"
        paths: list[str] = repo.cache.get_or_compute("landings", key, lambda: repo.git_z(*args))
        return [path for path in dict.fromkeys(paths) if self.logbook.kind(path) == "handoff"]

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
        return [
            change.path for change in self.uncommitted_changes if not self.logbook.owns(change.path)
        ]

    @cached_property
    def drift(self) -> Drift:
        """Return the code commits since the handoff."""
        return measure_drift(self.logbook, self.branch, self.uncommitted_changes)

    @cached_property
    def recent_commits(self) -> list[LogEntry]:
        """Return the last few commits, newest first."""
        head = self.branch.head
        return read_log(self.repo, [head], *_RECENT_OPTIONS) if head else []

    @cached_property
    def files(self) -> list[str]:
        """Return the paths that this work changes, uncommitted ones first.

        On a base, the work is the commit of the last handoff and those since.
        """
        commits = [*self.drift.commits, *filter(None, [self.drift.last_update])]
        committed = changed_files(
            self.logbook, self.branch, (), commits=commits, with_old_paths=True
        )
        return list(dict.fromkeys([*self.uncommitted_code, *committed]))

    @cached_property
    def ledger(self) -> Ledger:
        """Return the open items and decisions of the whole logbook."""
        return Ledger(self.logbook)

    @cached_property
    def _generated_files(self) -> set[str]:
        return set(records.known_litter(self.repo.top, self.test_runs))

    @cached_property
    def _disk(self) -> WorkTreeScan:
        """Scan the work tree, once, for both `uncommitted_changes` and `verdict`."""
        tested = {path for run in self.test_runs for path in run.untracked}
        return scan_work_tree(self.logbook, only=tested - self._generated_files)


class _CommitWithExtraFiles(Commit):
    """Read a commit as if it also had `files`, to put an archived handoff back in its place."""

    def __init__(self, repo: Repo, rev: str | None, files: dict[str, bytes]) -> None:
        super().__init__(repo, rev)
        self._files = files

    def read(self, path: str) -> bytes | None:
        return self._files.get(path) or super().read(path)

    def exists(self, path: str) -> bool:
        return path in self._files or super().exists(path)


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
        repo.prefetch(*log_args([repo.head], *_RECENT_OPTIONS))
        repo.prefetch(*BRANCH_TIPS_ARGS)


def current_state(logbook: Logbook) -> WorkState:
    """Return the state of the work tree. A head detached at a base's commit counts as that base."""
    branch = current_branch_state(logbook)
    if not branch.name and not branch.unlanded and branch.head in branch.merge_bases:
        branch = base_branch_state(logbook, "", branch.head)
    return WorkState(logbook, branch)


def find_state(logbook: Logbook, target: str) -> WorkState:
    """Return the state that `target` names: a handoff's id, or a commit.

    An id in the tree wins over a commit that looks like it.
    """
    if not target.strip():
        raise WarmstartError("the id or commit is empty", warmstart_command(logbook.repo, "resume"))
    wanted = handoff_id(target) if target.endswith(".md") else target
    files = {handoff_id(p): p for p in (logbook.config.paths.progress, *logbook.handoff_paths())}
    is_in_tree = any(wanted in (name, name.rpartition("-")[2]) for name in files)
    if not is_in_tree and (commit := logbook.repo.resolve(target)):
        named = [ref.name for ref in refs.list_branches(logbook.repo) if ref.short_name == target]
        return _state_at_commit(logbook, commit, named[0] if named else "")
    current = current_state(logbook)
    if current.path and wanted == handoff_id(current.path):
        return current
    return _state_by_id(current, files, wanted)


def _state_at_commit(
    logbook: Logbook, commit: str, name: str = "", requested_path: str | None = None
) -> WorkState:
    """Return the state at a commit, on its own branch, with the bases as they were then."""
    repo = logbook.repo
    past_logbook = find_logbook(repo, Commit(repo, commit))
    if not past_logbook:
        raise WarmstartError(
            f"there was no logbook yet at commit {commit[:7]}", "name a later commit, or an id"
        )
    bases = refs.base_branches(repo, logbook.config.base_branches)
    fork_points = [
        (base.name, fork) for base in bases if (fork := _first_parent_fork(repo, commit, base.oid))
    ]
    requested_path = requested_path or _checkpoint_handoff(past_logbook, commit)
    if (base_names := [base for base, fork in fork_points if fork == commit]) or not bases:
        branch = base_branch_state(past_logbook, base_names[0] if base_names else "", commit)
        return WorkState(past_logbook, branch, requested_path, is_past=True)
    name = name or (handoff_owner(past_logbook, requested_path) if requested_path else "")
    branch = branch_state_at(past_logbook, name, commit, sorted({fork for _, fork in fork_points}))
    if not name and branch.own:
        branch = branch._replace(name=handoff_owner(past_logbook, branch.own))
    return WorkState(
        past_logbook,
        branch,
        None if requested_path == branch.current else requested_path,
        is_past=True,
    )


def outdated_items(state: WorkState, today: Logbook) -> set[object]:
    """Return the keys of the items closed since a past state, and the superseded decision ids."""
    if state.is_work_tree:
        return set()
    ledger = Ledger(today)
    known = {*map(handoff_id, today.handoff_paths()), *archived_ids(today)}
    still_open = {item.key for item in ledger.open_items()}
    closed = {item.key for item in state.ledger.open_items() if item.source in known} - still_open
    return {*closed, *(decision.id for decision, _ in ledger.decisions() if decision.superseded)}


def _state_by_id(current: WorkState, files: dict[str, str], wanted: str) -> WorkState:
    """Return the state for a handoff's id. `files` has the paths of those in the tree, by id."""
    logbook = current.logbook
    history = last_versions(logbook)
    past = {handoff_id(path): path for path in history}
    name = resolve_id(logbook, [*files, *past, *archived_ids(logbook)], wanted, "resume")
    if name is None:
        fix = f"search for it with: {warmstart_command(logbook.repo, 'recall', '--', wanted)}"
        raise WarmstartError(
            f"no handoff or commit is called {wanted!r}",
            "git fetch --unshallow" if logbook.repo.is_shallow else fix,
        )
    if current.path and name == handoff_id(current.path):
        return current
    if name in past:
        return _last_state_of(logbook, past[name], history[past[name]])
    if name in files:  # the progress file seen from a branch, or a handoff never committed
        return WorkState(
            logbook,
            base_branch_state(logbook, current.branch.name, current.branch.head),
            files[name],
        )
    return _state_from_archive(current, name)


def _state_from_archive(current: WorkState, name: str) -> WorkState:
    """Return the state at HEAD for an archived handoff whose commits this clone lacks."""
    logbook, head = current.logbook, current.branch.head
    path = f"{logbook.config.paths.handoffs}/{name}.md"
    text = next(archived.text for archived in archive_entries(logbook) if archived.id == name)
    restored = logbook.at(_CommitWithExtraFiles(logbook.repo, head, {path: text.encode()}))
    state = WorkState(
        restored, base_branch_state(restored, current.branch.name, head), path, is_past=bool(head)
    )
    state.drift = Drift(exact=False)
    return state


def _last_state_of(logbook: Logbook, path: str, version: LastVersion) -> WorkState:
    """Return the state at the tip of a handoff's branch, or else at the handoff's last change.

    The tip is used if the branch has gone on with that version of the handoff still current.
    """
    state = _state_at_commit(logbook, version.commit, requested_path=path)
    name = handoff_owner(state.logbook, path)
    if state.branch.is_base or not name:
        return state
    for ref in refs.list_branches(logbook.repo, [name]):
        file = Commit(logbook.repo, ref.oid).entry(path)
        if file and file.oid == version.blob:
            later = _state_at_commit(logbook, ref.oid, name)
            if later.path == path:
                return later
    return state


def _first_parent_fork(repo: Repo, commit: str, base: str) -> str | None:
    """Return the newest commit of the base's first-parent line that is or precedes `commit`."""
    args = ("rev-list", "--first-parent", "--parents", base, f"^{commit}", "--")

    def compute() -> str | None:
        if not (oldest := repo.git(*args).rpartition("\n")[2]):
            return base
        _, *parent_ids = oldest.split()
        return parent_ids[0] if parent_ids else None

    fork: str | None = repo.cache.get_or_compute("fork", f"{args} {repo.is_shallow}", compute)
    return fork


def _checkpoint_handoff(logbook: Logbook, commit: str) -> str | None:
    """Return the branch's handoff that the commit's trailer names, if the commit contains it."""
    message = read_log(logbook.repo, [commit], "-1", "--no-patch")[0].message
    named = checkpoint_ids(message)
    paths_by_id = {handoff_id(path): path for path in logbook.handoff_paths()} if named else {}
    return max((paths_by_id[name] for name in named if name in paths_by_id), default=None)
