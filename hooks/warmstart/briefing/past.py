"""Rebuilding a past briefing from git alone, for a handoff's id or a commit."""

from collections.abc import Sequence

from warmstart.briefing import catalogue
from warmstart.briefing.scene import Scene, present
from warmstart.briefing.trailers import checkpoints
from warmstart.errors import WarmstartError
from warmstart.git import refs
from warmstart.git.history import log
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.archive import folded, folded_ids
from warmstart.logbook.branch import locate_at, on_base, owner
from warmstart.logbook.drift import Drift
from warmstart.logbook.ledger import Ledger
from warmstart.logbook.store import Logbook, find_logbook, handoff_id
from warmstart.rules.finding import command


class _Unfolded(Commit):
    """A commit, with files out of the archive put back."""

    def __init__(self, repo: Repo, rev: str | None, files: dict[str, bytes]) -> None:
        super().__init__(repo, rev)
        self._files = files

    def read(self, path: str) -> bytes | None:
        return self._files.get(path) or super().read(path)

    def exists(self, path: str) -> bool:
        return path in self._files or super().exists(path)


def find_scene(logbook: Logbook, target: str) -> Scene:
    """The scene that `target` names. An id in the tree wins over a commit that looks like it."""
    if not target.strip():
        raise WarmstartError("the id or commit is empty", command(logbook.repo, "resume"))
    wanted = handoff_id(target) if target.endswith(".md") else target
    files = {handoff_id(p): p for p in (logbook.config.paths.progress, *logbook.handoff_paths())}
    is_in_tree = any(wanted in (name, name.rpartition("-")[2]) for name in files)
    if not is_in_tree and (commit := logbook.repo.resolve(target)):
        named = [ref.name for ref in refs.branches(logbook.repo) if ref.label == target]
        return at_commit(logbook, commit, "".join(named[:1]))
    here = present(logbook)
    if here.path and wanted == handoff_id(here.path):
        return here
    return _by_id(here, files, wanted)


def at_commit(logbook: Logbook, commit: str, name: str = "", focus: str | None = None) -> Scene:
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
        return Scene(then, on_base(then, "".join(lines[:1]), commit), focus, is_past=True)
    name = name or (owner(then, focus) if focus else "")
    branch = locate_at(then, name, commit, sorted({fork for _, fork in forks}))
    if not name and branch.own:
        branch = branch._replace(name=owner(then, branch.own))
    return Scene(then, branch, None if focus == branch.current else focus, is_past=True)


def outdated(scene: Scene, today: Logbook) -> set[object]:
    """The keys of the scene's items that are closed today, and the ids of superseded decisions."""
    if scene.is_live:
        return set()
    ledger = Ledger(today)
    known = {*map(handoff_id, today.handoff_paths()), *folded_ids(today)}
    still_open = {item.key for item in ledger.open_items()}
    closed = {item.key for item in scene.ledger.open_items() if item.source in known} - still_open
    return {*closed, *(r.decision.id for r in ledger.decisions() if r.decision.superseded)}


def _by_id(here: Scene, files: dict[str, str], wanted: str) -> Scene:
    logbook = here.logbook
    history = catalogue.versions(logbook)
    past = {handoff_id(path): path for path in history}
    name = catalogue.choose(logbook, [*files, *past, *folded_ids(logbook)], wanted, "resume")
    if name is None:
        fix = f"search for it with: {command(logbook.repo, 'recall', '--', wanted)}"
        raise WarmstartError(
            f"no handoff or commit is called {wanted!r}",
            "git fetch --unshallow" if logbook.repo.is_shallow else fix,
        )
    if here.path and name == handoff_id(here.path):
        return here
    if name in past:
        return _where_it_stopped(logbook, past[name], history[past[name]])
    if name in files:  # the progress file seen from a branch, or a handoff never committed
        return Scene(logbook, on_base(logbook, here.branch.name, here.branch.head), files[name])
    return _from_archive(here, name)


def _from_archive(here: Scene, name: str) -> Scene:
    """A folded handoff whose commits this clone lacks, set beside the newest commit."""
    logbook, head = here.logbook, here.branch.head
    path = f"{logbook.config.paths.handoffs}/{name}.md"
    text = next(entry.text for entry in folded(logbook) if entry.id == name)
    there = logbook.at(_Unfolded(logbook.repo, head, {path: text.encode()}))
    scene = Scene(there, on_base(there, here.branch.name, head), path, is_past=bool(head))
    scene.drift = Drift(exact=False)
    return scene


def _where_it_stopped(logbook: Logbook, path: str, version: catalogue.Version) -> Scene:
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

    return next(iter(repo.cache.remember("fork", f"{args} {repo.is_shallow}", compute)), None)


def _checkpointed(logbook: Logbook, commit: str) -> str | None:
    """The branch's handoff that the commit's trailer names, if the commit holds it."""
    message = log(logbook.repo, [commit], "-1", "--no-patch")[0].message
    named = checkpoints(message)
    held = {handoff_id(path): path for path in logbook.handoff_paths()} if named else {}
    return max((held[name] for name in named if name in held), default=None)
