"""What a briefing is about: one state of the repository, and the handoff that speaks for it."""

from collections.abc import Sequence
from functools import cached_property

from warmstart.briefing.desk import Desk, look
from warmstart.git.changes import Change, between
from warmstart.git.history import LogEntry, log
from warmstart.git.snapshots import Commit, WorkTree
from warmstart.logbook.branch import Branch, in_order, locate, on_base
from warmstart.logbook.drift import Drift, measure
from warmstart.logbook.ledger import Ledger
from warmstart.logbook.records import Handoff
from warmstart.logbook.store import Logbook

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


class Scene:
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
        paths: list[str] = repo.cache.remember("landings", key, lambda: repo.paths(*args))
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
        return measure(self.logbook, self.branch, self.uncommitted)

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


def present(logbook: Logbook) -> Scene:
    """The work tree. A head detached at a base's commit reads as that base does."""
    branch = locate(logbook)
    if not branch.name and not branch.unlanded and branch.head in branch.forks:
        branch = on_base(logbook, "", branch.head)
    return Scene(logbook, branch)
