"""Find the state of the work at a past commit or handoff, for `resume ID` and `resume COMMIT`."""

from warmstart.briefing.shown_handoff import BriefingState
from warmstart.errors import WarmstartError
from warmstart.evidence.trailers import checkpoint_ids
from warmstart.fixes import warmstart_command
from warmstart.git import refs
from warmstart.git.history import read_log
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import base_branch_state, branch_state_at, handoff_owner
from warmstart.logbook.drift import Drift
from warmstart.logbook.lookup import LastVersion, last_versions, resolve_id
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook, archive_entries, archived_ids, find_logbook, handoff_id


def find_state(current: BriefingState, target: str) -> BriefingState:
    """Return the state that `target` names: a handoff's id, or a commit.

    An id in the tree wins over a commit that looks like it.
    """
    logbook = current.logbook
    if not target.strip():
        raise WarmstartError("the id or commit is empty", warmstart_command(logbook.repo, "resume"))
    wanted = handoff_id(target) if target.endswith(".md") else target
    files = {handoff_id(p): p for p in (logbook.config.paths.progress, *logbook.handoff_paths())}
    is_in_tree = any(wanted in (name, name.rpartition("-")[2]) for name in files)
    if not is_in_tree and (commit := logbook.repo.resolve(target)):
        named = [ref.name for ref in refs.list_branches(logbook.repo) if ref.short_name == target]
        return _state_at_commit(logbook, commit, named[0] if named else "")
    if current.path and wanted == handoff_id(current.path):
        return current
    return _state_by_id(current, files, wanted)


def outdated_items(state: BriefingState, today: WorkState) -> set[object]:
    """Return the ids of the items closed since a past state, and the superseded decision ids."""
    if state.is_work_tree:
        return set()
    known = {*map(handoff_id, today.logbook.handoff_paths()), *archived_ids(today.logbook)}
    still_open = {item.id for item in today.open_items}
    closed = {item.id for item in state.open_items if item.source in known} - still_open
    return {
        *closed,
        *(decision.id for decision, _ in today.decisions.merged if decision.superseded),
    }


def _state_at_commit(
    logbook: Logbook, commit: str, name: str = "", requested_path: str | None = None
) -> BriefingState:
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
    base_names = [base for base, fork in fork_points if fork == commit]
    if base_names or not bases:
        branch = base_branch_state(past_logbook, base_names[0] if base_names else "", commit)
        return BriefingState(past_logbook, branch, requested_path, is_past=True)
    name = name or (handoff_owner(past_logbook, requested_path) if requested_path else "")
    branch = branch_state_at(past_logbook, name, commit, sorted({fork for _, fork in fork_points}))
    if not name and branch.own:
        branch = branch._replace(name=handoff_owner(past_logbook, branch.own))
    if requested_path == branch.current:
        requested_path = None
    return BriefingState(past_logbook, branch, requested_path, is_past=True)


def _state_by_id(current: BriefingState, files: dict[str, str], wanted: str) -> BriefingState:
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
        branch = base_branch_state(logbook, current.branch.name, current.branch.head)
        return BriefingState(logbook, branch, files[name])
    return _state_from_archive(current, name)


def _state_from_archive(current: BriefingState, name: str) -> BriefingState:
    """Return today's state with an archived handoff, whose own commits this clone lacks."""
    logbook = current.logbook
    entry = next(archived for archived in archive_entries(logbook) if archived.id == name)
    branch = base_branch_state(logbook, current.branch.name, current.branch.head)
    state = BriefingState(logbook, branch, entry.path)
    state.handoff = state.shown_handoff = logbook.parse(entry.text, entry.path)
    state.drift = Drift(exact=False)
    return state


def _last_state_of(logbook: Logbook, path: str, version: LastVersion) -> BriefingState:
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

    fork: str | None = repo.cache.get_or_compute("fork", str(args), compute)
    return fork


def _checkpoint_handoff(logbook: Logbook, commit: str) -> str | None:
    """Return the branch's handoff that the commit's trailer names, if the commit contains it."""
    message = read_log(logbook.repo, [commit], "-1", "--no-patch")[0].message
    named = checkpoint_ids(message)
    paths_by_id = {handoff_id(path): path for path in logbook.handoff_paths()} if named else {}
    return max((paths_by_id[name] for name in named if name in paths_by_id), default=None)
