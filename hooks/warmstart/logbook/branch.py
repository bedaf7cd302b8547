"""Work out which handoff is current on a branch, and which of its handoffs have landed."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from warmstart.git import refs
from warmstart.git.history import FIRST_PARENT_ARGS, merge_bases, merge_bases_of_head
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.store import Logbook, archived_ids, handoff_id
from warmstart.markdown.model import Handoff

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
    if name and not bases and not repo.is_shallow and not repo.git("remote"):
        return base_branch_state(logbook, name, repo.head)  # no base exists, so this branch is it
    branch = branch_state_at(logbook, name, repo.head, bases, merging=repo.resolve("MERGE_HEAD"))
    if name or not branch.own:
        return branch
    # A detached head stands for the branches whose tip it is.
    at_tip = handoff_owner(logbook, branch.own) in _names_at(repo, repo.head)
    is_own = at_tip or _was_written_here(logbook, "", repo.head, branch.own)
    return branch if is_own else branch._replace(own=None)


def base_commits(logbook: Logbook) -> tuple[str, ...]:
    """Return the tips of the base branches, local and remote, since any one may be out of date."""
    bases = refs.base_branches(logbook.repo, logbook.config.base_branches)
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
    if head and not merging and head == logbook.repo.head:
        fork_points = merge_bases_of_head(logbook.repo, head, bases)
    else:
        fork_points = merge_bases(logbook.repo, [oid for oid in (head, merging) if oid], bases)
    added = _handoffs_missing_from(logbook, fork_points or bases)
    if not fork_points:
        added = _likely_unlanded(logbook, name, head, added)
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
    return list(paths if len(paths) < 2 else read_handoffs(logbook, paths))


def read_handoffs(logbook: Logbook, paths: Sequence[str]) -> dict[str, Handoff]:
    """Return the handoffs in these files, in the order of `sort_handoffs`."""
    handoffs = {path: logbook.handoff(path) for path in paths}
    follows = {handoff_id(path): each.metadata.get("follows") for path, each in handoffs.items()}

    def sort_key(path: str) -> tuple[str, int, str]:
        chain = [handoff_id(path)]
        while (parent := follows[chain[-1]]) in follows and parent not in chain:
            chain.append(str(parent))
        return max(name[: len("2000-01-01")] for name in chain), len(chain), path

    return {path: handoffs[path] for path in sorted(paths, key=sort_key)}


def branch_slug(name: str) -> str:
    """Return a branch name in a form that can be part of a file name."""
    words = "".join(c if c.isalnum() else " " for c in name.lower()).split()
    return "-".join(words)[:_SLUG_LENGTH].rstrip("-") or "detached"


def _handoffs_missing_from(logbook: Logbook, commits: Sequence[str]) -> list[str]:
    """Return the logbook's handoffs that none of `commits` has."""
    folder = logbook.config.paths.handoffs
    theirs = {path for oid in commits for path in Commit(logbook.repo, oid).list_files(folder)}
    return [path for path in logbook.handoff_paths() if path not in theirs]


def _likely_unlanded(
    logbook: Logbook, name: str, head: str | None, paths: Sequence[str]
) -> list[str]:
    """Return those of `paths` that belong to this branch, where there is no merge base to tell.

    Such a handoff names this branch or the one that it was cut from, or is named by the checkpoint
    of the commit where it began. A shallow clone with no other branch may have none of these clues,
    and then gets the newest handoff.
    """
    repo = logbook.repo
    start = refs.start_commit(repo, name) or head
    names = {name, *refs.former_names(repo, name), *_names_at(repo, start)} - {""}
    slugs = [*map(branch_slug, names)]
    message = repo.read_data(start).decode(errors="replace")
    found = [
        path
        for path in paths
        if f"\nCheckpoint: {handoff_id(path)}" in message
        or (any(slug in path for slug in slugs) and handoff_owner(logbook, path) in names)
    ]
    if found or not repo.is_shallow:
        return found
    if any(ref.short_name != name for ref in refs.list_branches(repo)):
        return []
    return sort_handoffs(logbook, paths)[-1:]


def _names_at(repo: Repo, commit: str | None) -> set[str]:
    return refs.branch_names(repo, f"--points-at={commit}") if commit else set()


def _landed_handoffs(
    logbook: Logbook, paths: Sequence[str], bases: Sequence[str], fork_points: Sequence[str]
) -> set[str]:
    """Return those of `paths` that are archived, or that a base has had since the merge base."""
    if not paths:
        return set()
    archived = archived_ids(logbook)
    landed = {path for path in paths if handoff_id(path) in archived}
    if fork_points and (ahead := [base for base in bases if base not in fork_points]):
        options = (*FIRST_PARENT_ARGS, "--no-renames", "--name-only", "-z", "--format=")
        args = ("log", *options, *ahead, "--not", *fork_points, "--", *paths)
        landed.update(filter(None, logbook.repo.cached_git(*args).split("\0")))
    return landed


def _find_own_handoff(
    logbook: Logbook, name: str, head: str | None, unlanded: Sequence[str]
) -> str | None:
    """Return the newest handoff known to be this branch's. On a detached head, any will do."""
    if not name or not unlanded:
        return unlanded[-1] if unlanded else None
    if path := _named_handoff(logbook, [name], head, unlanded):
        return path
    former_names = refs.former_names(logbook.repo, name)
    if former_names and (path := _named_handoff(logbook, [name, *former_names], head, unlanded)):
        return path
    written_here = (p for p in reversed(unlanded) if _was_written_here(logbook, name, head, p))
    return next(written_here, None)


def _named_handoff(
    logbook: Logbook, names: Sequence[str], head: str | None, paths: Sequence[str]
) -> str | None:
    """Return the newest handoff that bears one of a branch's names, the current one first.

    A handoff that came from another branch, at the cut or by a merge, belongs to an earlier branch
    of that name.
    """
    named = [path for path in paths if any(_bears_name(logbook, path, name) for name in names)]
    if not named:
        return None
    repo, path = logbook.repo, named[-1]
    start = refs.start_commit(repo, names[0])
    if not start or not head or not Commit(repo, head).exists(path):
        return path

    def is_inherited() -> bool:
        if Commit(repo, start).exists(path):
            return refs.was_cut_from_another(repo, names, start)
        return refs.was_merged_from_another(repo, names, head, path)

    key = f"{names} {start} {path}"
    return None if repo.cache.get_or_compute("inherited", key, is_inherited) else path


def _bears_name(logbook: Logbook, path: str, name: str) -> bool:
    """Return whether a handoff names a branch; in its file name, if it has no `branch` key."""
    if handoff_owner(logbook, path) == name:
        return True
    if "branch" in logbook.handoff(path).metadata:
        return False
    # The date is optional, and only a dated name may end in a random suffix.
    file_name = rf"(\d{{4}}-\d\d-\d\d-)?{branch_slug(name)}(?(1)(-\w{{4}})?)"
    return bool(re.fullmatch(file_name, handoff_id(path)))


def _was_written_here(logbook: Logbook, name: str, head: str | None, path: str) -> bool:
    """Return whether a handoff that names no branch is uncommitted, or was committed on this one.

    Such a file was typed by hand, or written on a detached head.
    """
    if "branch" in logbook.handoff(path).metadata or parent_branches(logbook, head, path):
        return False
    if not Commit(logbook.repo, head).exists(path):
        return True
    return refs.was_committed_on(logbook.repo, name, path)
