"""Work out which handoff is current on a branch, and which of its handoffs have landed."""

from collections.abc import Sequence
from typing import NamedTuple

from warmstart.git import refs
from warmstart.git.history import merge_bases
from warmstart.git.snapshots import Commit
from warmstart.logbook.store import Logbook, archived_ids, handoff_id

_SLUG_LENGTH = 40


class Branch(NamedTuple):
    """Hold a branch's position relative to the base branches, and its handoffs."""

    name: str  # empty on a detached head
    head: str | None  # None before the first commit
    is_base: bool
    current: str  # the handoff to read: its own, else its parent's, else the progress file
    bases: tuple[str, ...] = ()  # the base branches' commits
    merge_bases: tuple[str, ...] = ()  # its merge bases with them; none in too shallow a clone
    own: str | None = None  # the handoff to write, if it has one yet
    unlanded: tuple[str, ...] = ()  # the handoffs that it adds, oldest first, its parents' too
    squashed: tuple[str, ...] = ()  # those that it added, and that landed as another commit


def current_branch_state(logbook: Logbook) -> Branch:
    """Return the checked-out branch, with the handoffs that the logbook's snapshot has."""
    repo = logbook.repo
    name = refs.current_branch(repo)
    if refs.branch_matches(name, logbook.config.base_branches):
        return base_branch_state(logbook, name, repo.head)
    bases = base_commits(logbook)
    if name and not bases and not repo.git("remote"):  # no base exists, so this branch is it
        return base_branch_state(logbook, name, repo.head)
    return branch_state_at(logbook, name, repo.head, bases, merging=repo.resolve("MERGE_HEAD"))


def base_commits(logbook: Logbook) -> tuple[str, ...]:
    """Return the tips of the base branches, local and remote, since any one may be out of date."""
    bases = refs.list_branches(logbook.repo, logbook.config.base_branches)
    return tuple(dict.fromkeys(ref.oid for ref in bases))


def base_branch_state(logbook: Logbook, name: str, head: str | None) -> Branch:
    """Return the state of a base branch, whose handoff is the progress file."""
    progress = logbook.config.paths.progress
    return Branch(name, head, is_base=True, current=progress, own=progress)


def branch_state_at(
    logbook: Logbook, name: str, head: str | None, bases: Sequence[str], merging: str | None = None
) -> Branch:
    """Return the state at commit `head` of a branch that is not a base.

    The logbook's snapshot must be of that branch. `merging` is the commit being merged in, if any.
    """
    fork_points = merge_bases(logbook.repo, [oid for oid in (head, merging) if oid], bases)
    added = _added_handoffs(logbook, name, fork_points)
    landed = _landed_handoffs(logbook, added, bases, fork_points)
    unlanded = sort_handoffs(logbook, [path for path in added if path not in landed])
    own = _find_own_handoff(logbook, name, head, unlanded)
    return Branch(
        name,
        head,
        is_base=False,
        current=own or (unlanded[-1] if unlanded else logbook.config.paths.progress),
        bases=tuple(bases),
        merge_bases=fork_points,
        own=own,
        unlanded=tuple(unlanded),
        squashed=tuple(path for path in added if path in landed),
    )


def handoff_owner(logbook: Logbook, path: str) -> str:
    """Return the branch that wrote a handoff. One typed by hand may name it in its title."""
    handoff = logbook.handoff(path)
    return handoff.metadata.get("branch") or handoff.title.rpartition(": ")[2].strip("` ")


def parent_branches(logbook: Logbook, head: str | None, path: str) -> list[refs.Ref]:
    """Return the branches that a handoff names as its owner, except any that only share a name."""
    repo, name = logbook.repo, handoff_owner(logbook, path)
    named = [ref for ref in refs.list_branches(repo, [name]) if ref.name == name] if name else []
    if not Commit(repo, head).exists(path):  # uncommitted, and left behind by a `git switch`
        return named
    return [ref for ref in named if Commit(repo, ref.oid).exists(path)]


def sort_handoffs(logbook: Logbook, paths: Sequence[str]) -> list[str]:
    """Sort handoffs from oldest to newest: by the date in their names, each after its parent."""
    if len(paths) < 2:
        return list(paths)
    follows = {handoff_id(path): logbook.handoff(path).metadata.get("follows") for path in paths}

    def sort_key(path: str) -> tuple[str, int, str]:
        chain = [handoff_id(path)]
        while (parent := follows[chain[-1]]) in follows and parent not in chain:
            chain.append(str(parent))
        return max(name[: len("2000-01-01")] for name in chain), len(chain), path

    return sorted(paths, key=sort_key)


def branch_slug(name: str) -> str:
    """Return a branch name in a form that can be part of a file name."""
    words = "".join(c if c.isalnum() else " " for c in name.lower()).split()
    return "-".join(words)[:_SLUG_LENGTH].rstrip("-") or "detached"


def _added_handoffs(logbook: Logbook, name: str, fork_points: Sequence[str]) -> list[str]:
    """Return the handoffs that the branch has and its merge bases lack."""
    paths = logbook.handoff_paths()
    if not fork_points:  # no shared history, so go by the file names
        return [
            p
            for p in paths
            if name and branch_slug(name) in p and handoff_owner(logbook, p) == name
        ]
    folder = logbook.config.paths.handoffs
    before = {path for oid in fork_points for path in Commit(logbook.repo, oid).list_files(folder)}
    return [path for path in paths if path not in before]


def _landed_handoffs(
    logbook: Logbook, paths: Sequence[str], bases: Sequence[str], fork_points: Sequence[str]
) -> set[str]:
    """Return those of `paths` that are archived, or that a base has had since the merge base."""
    if not paths:
        return set()
    archived = archived_ids(logbook)
    landed = {path for path in paths if handoff_id(path) in archived}
    if fork_points and (ahead := [base for base in bases if base not in fork_points]):
        options = ("--first-parent", "--diff-merges=first-parent", "--no-renames", "--name-only")
        args = ("log", *options, "-z", "--format=", *ahead, "--not", *fork_points, "--", *paths)
        repo = logbook.repo
        landed.update(
            repo.cache.get_or_compute("landed", "\0".join(args), lambda: repo.git_z(*args))
        )
    return landed


def _find_own_handoff(
    logbook: Logbook, name: str, head: str | None, unlanded: Sequence[str]
) -> str | None:
    """Return the handoff that names this branch; else the newest, unless it is a parent's."""
    if named := [path for path in unlanded if handoff_owner(logbook, path) == name]:
        return named[-1]
    if not unlanded:
        return None
    newest = unlanded[-1]
    stacked = name and parent_branches(logbook, head, newest)
    renamed = stacked and refs.was_renamed(logbook.repo, handoff_owner(logbook, newest), name)
    return newest if renamed or not stacked else None
