"""`WorkState`: branch, handoff, drift; now or at a past commit."""

from collections.abc import Sequence
from functools import cached_property

from warmstart.errors import WarmstartError
from warmstart.evidence.trailers import checkpoints
from warmstart.evidence.verdict import Desk, look
from warmstart.fixes import warmstart_command
from warmstart.git import refs
from warmstart.git.history import Change, LogEntry, between, log
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit, WorkTree
from warmstart.logbook.branch import (
    Branch,
    current_branch_state,
    in_order,
    locate_at,
    on_base,
    owner,
)
from warmstart.logbook.drift import Drift, measure_drift
from warmstart.logbook.ledger import Ledger
from warmstart.logbook.lookup import LastVersion, resolve_id, versions
from warmstart.logbook.store import Logbook, find_logbook, folded, folded_ids, handoff_id
from warmstart.markdown.model import Handoff

# What a briefing is about: one state of the repository, and the handoff that speaks for it.


RECENT = 8  # commits whose trailers are read
LANDINGS, LANDING_WINDOW = 40, 400  # how many are put in order, within how many commits


class _Unchanging(Logbook):
    """A logbook that is only read, so that no handoff need be read twice."""

    def __init__(self, logbook: Logbook) -> None:
        super().__init__(logbook.repo, logbook.snapshot, logbook.config)
        self._read: dict[str, Handoff] = {}

    def handoff(self, path: str) -> Handoff:
        if path not in self._read:
            self._read[path] = super().handoff(path)
        return self._read[path]


class WorkState:
    """A work tree or a commit. Each fact is worked out when it is first asked for.

    `focus` names the handoff to show, where that is not the one that the branch would choose.
    """

    def __init__(
        self, logbook: Logbook, branch: Branch, focus: str | None = None, *, is_past: bool = False
    ) -> None:
        self.logbook: Logbook = _Unchanging(logbook)
        self.repo = logbook.repo
        self.branch = branch
        self.focus = focus
        self.is_past = is_past
        self.is_live = isinstance(logbook.snapshot, WorkTree)
        self.progress = logbook.config.paths.progress

    @cached_property
    def path(self) -> str | None:
        """The handoff that states this work's objective. A new branch inherits none."""
        if self.focus or self.branch.is_base or self.branch.unlanded:
            return self.focus or self.branch.current
        if self.drift.path or self.drift.exact:
            return self.progress if self.drift.path == self.progress else None
        then = [Commit(self.repo, fork).read(self.progress) for fork in self.branch.forks]
        return (
            self.progress
            if then and self.logbook.snapshot.read(self.progress) not in then
            else None
        )

    @cached_property
    def handoff(self) -> Handoff:
        """What `path` says."""
        return self.logbook.handoff(self.path) if self.path else Handoff("", (), (), {})

    @cached_property
    def landed(self) -> str | None:
        """The landed handoff that is newer than `path`, and so has the say on what comes next."""
        if self.focus:
            return None
        if not self.branch.is_base:
            continued = in_order(self.logbook, self.branch.squashed)
            return continued[-1] if continued and not self.path else None
        newest = self.drift.path
        if newest is None:  # history is too long or too shallow to tell
            newest = next(iter([*self.landings, *reversed(self.ledger.handoffs)]))
        is_there = newest != self.progress and self.logbook.snapshot.exists(newest)
        return newest if is_there else None

    @property
    def lead(self) -> str | None:
        """The handoff whose next steps count."""
        return self.landed or self.path

    @cached_property
    def landings(self) -> list[str]:
        """The handoffs that the last commits brought or changed, newest first."""
        head, repo = self.branch.head, self.repo
        if not head:
            return []
        floor = repo.resolve(f"{head}~{LANDING_WINDOW}")
        args = (
            "-c", "log.showRoot=false", "log", f"-{LANDINGS}", "--first-parent", "-z", "--format=",
            "--diff-merges=first-parent", "--name-only", "--no-renames", "--diff-filter=AM",
            f"{floor}..{head}" if floor else head,
            "--", self.logbook.config.paths.handoffs, self.progress,
        )  # fmt: skip
        key = f"{repo.is_shallow} {args}"
        paths: list[str] = repo.cache.get_or_compute("landings", key, lambda: repo.git_z(*args))
        return [path for path in dict.fromkeys(paths) if self.logbook.kind(path) == "handoff"]

    @cached_property
    def desk(self) -> Desk:
        """The work tree's changes, and what the local records say of it."""
        return look(self.logbook) if self.is_live else Desk()

    @property
    def uncommitted(self) -> Sequence[Change]:
        """What differs from the last commit; in a commit, nothing."""
        return self.desk.changes

    @cached_property
    def dirty(self) -> list[str]:
        """The uncommitted paths, the logbook's aside."""
        return [change.path for change in self.uncommitted if not self.logbook.owns(change.path)]

    @cached_property
    def drift(self) -> Drift:
        """The code commits since the handoff."""
        return measure_drift(self.logbook, self.branch, self.uncommitted)

    @cached_property
    def recent(self) -> list[LogEntry]:
        """The last few commits, newest first."""
        head = self.branch.head
        return log(self.repo, [head], f"-{RECENT}", "--no-patch") if head else []

    @cached_property
    def files(self) -> list[str]:
        """What this work changes, uncommitted files first. On a base, since the last handoff."""
        branch, drift = self.branch, self.drift
        if branch.head and branch.forks:
            changes = between(self.repo, branch.forks[0], branch.head)
        else:
            commits = [*drift.commits, *filter(None, [drift.anchor])]
            changes = [change for commit in commits for change in commit.changes]
        paths = (path for change in changes for path in (change.path, change.old_path))
        return list(dict.fromkeys([*self.dirty, *(p for p in paths if not self.logbook.owns(p))]))

    @cached_property
    def ledger(self) -> Ledger:
        """The open items and decisions of the whole logbook."""
        return Ledger(self.logbook)


def current_state(logbook: Logbook) -> WorkState:
    """The work tree. A head detached at a base's commit reads as that base does."""
    branch = current_branch_state(logbook)
    if not branch.name and not branch.unlanded and branch.head in branch.forks:
        branch = on_base(logbook, "", branch.head)
    return WorkState(logbook, branch)


# Rebuilding a past briefing from git alone, for a handoff's id or a commit.


class _Unfolded(Commit):
    """A commit, with files out of the archive put back."""

    def __init__(self, repo: Repo, rev: str | None, files: dict[str, bytes]) -> None:
        super().__init__(repo, rev)
        self._files = files

    def read(self, path: str) -> bytes | None:
        return self._files.get(path) or super().read(path)

    def exists(self, path: str) -> bool:
        return path in self._files or super().exists(path)


def find_scene(logbook: Logbook, target: str) -> WorkState:
    """The scene that `target` names. An id in the tree wins over a commit that looks like it."""
    if not target.strip():
        raise WarmstartError("the id or commit is empty", warmstart_command(logbook.repo, "resume"))
    wanted = handoff_id(target) if target.endswith(".md") else target
    files = {handoff_id(p): p for p in (logbook.config.paths.progress, *logbook.handoff_paths())}
    is_in_tree = any(wanted in (name, name.rpartition("-")[2]) for name in files)
    if not is_in_tree and (commit := logbook.repo.resolve(target)):
        named = [ref.name for ref in refs.branches(logbook.repo) if ref.label == target]
        return at_commit(logbook, commit, "".join(named[:1]))
    here = current_state(logbook)
    if here.path and wanted == handoff_id(here.path):
        return here
    return _by_id(here, files, wanted)


def at_commit(logbook: Logbook, commit: str, name: str = "", focus: str | None = None) -> WorkState:
    """The scene of a commit, on the branch that it was made on, as the bases stood then."""
    repo = logbook.repo
    then = find_logbook(repo, Commit(repo, commit))
    if not then:
        raise WarmstartError(
            f"there was no logbook yet at commit {commit[:7]}", "name a later commit, or an id"
        )
    bases = refs.branches(repo, logbook.config.base_branches)
    forks = [(base.name, fork) for base in bases if (fork := _fork(repo, commit, base.oid))]
    focus = focus or _checkpointed(then, commit)
    if (lines := [base for base, fork in forks if fork == commit]) or not bases:
        return WorkState(then, on_base(then, "".join(lines[:1]), commit), focus, is_past=True)
    name = name or (owner(then, focus) if focus else "")
    branch = locate_at(then, name, commit, sorted({fork for _, fork in forks}))
    if not name and branch.own:
        branch = branch._replace(name=owner(then, branch.own))
    return WorkState(then, branch, None if focus == branch.current else focus, is_past=True)


def outdated_items(scene: WorkState, today: Logbook) -> set[object]:
    """The keys of the scene's items that are closed today, and the ids of superseded decisions."""
    if scene.is_live:
        return set()
    ledger = Ledger(today)
    known = {*map(handoff_id, today.handoff_paths()), *folded_ids(today)}
    still_open = {item.key for item in ledger.open_items()}
    closed = {item.key for item in scene.ledger.open_items() if item.source in known} - still_open
    return {*closed, *(r.decision.id for r in ledger.decisions() if r.decision.superseded)}


def _by_id(here: WorkState, files: dict[str, str], wanted: str) -> WorkState:
    logbook = here.logbook
    history = versions(logbook)
    past = {handoff_id(path): path for path in history}
    name = resolve_id(logbook, [*files, *past, *folded_ids(logbook)], wanted, "resume")
    if name is None:
        fix = f"search for it with: {warmstart_command(logbook.repo, 'recall', '--', wanted)}"
        raise WarmstartError(
            f"no handoff or commit is called {wanted!r}",
            "git fetch --unshallow" if logbook.repo.is_shallow else fix,
        )
    if here.path and name == handoff_id(here.path):
        return here
    if name in past:
        return _where_it_stopped(logbook, past[name], history[past[name]])
    if name in files:  # the progress file seen from a branch, or a handoff never committed
        return WorkState(logbook, on_base(logbook, here.branch.name, here.branch.head), files[name])
    return _from_archive(here, name)


def _from_archive(here: WorkState, name: str) -> WorkState:
    """A folded handoff whose commits this clone lacks, set beside the newest commit."""
    logbook, head = here.logbook, here.branch.head
    path = f"{logbook.config.paths.handoffs}/{name}.md"
    text = next(entry.text for entry in folded(logbook) if entry.id == name)
    there = logbook.at(_Unfolded(logbook.repo, head, {path: text.encode()}))
    scene = WorkState(there, on_base(there, here.branch.name, head), path, is_past=bool(head))
    scene.drift = Drift(exact=False)
    return scene


def _where_it_stopped(logbook: Logbook, path: str, version: LastVersion) -> WorkState:
    """At the tip of its branch, if that has gone on without it; else at its last change."""
    scene = at_commit(logbook, version.commit, focus=path)
    name = owner(scene.logbook, path)
    for ref in () if scene.branch.is_base or not name else refs.branches(logbook.repo, [name]):
        entry = Commit(logbook.repo, ref.oid).entry(path)
        if entry and entry.oid == version.blob:
            later = at_commit(logbook, ref.oid, name)
            if later.path == path:
                return later
    return scene


def _fork(repo: Repo, commit: str, base: str) -> str | None:
    """The newest commit of the base's own line that `commit` holds: itself, if it is on it."""
    args = ("rev-list", "--first-parent", "--parents", base, f"^{commit}", "--")

    def compute() -> Sequence[str]:
        oldest = repo.git(*args).rpartition("\n")[2].split()
        return oldest[1:2] if oldest else [base]

    return next(iter(repo.cache.get_or_compute("fork", f"{args} {repo.is_shallow}", compute)), None)


def _checkpointed(logbook: Logbook, commit: str) -> str | None:
    """The branch's handoff that the commit's trailer names, if the commit holds it."""
    message = log(logbook.repo, [commit], "-1", "--no-patch")[0].message
    named = checkpoints(message)
    held = {handoff_id(path): path for path in logbook.handoff_paths()} if named else {}
    return max((held[name] for name in named if name in held), default=None)
