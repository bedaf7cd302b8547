"""Work out which handoff a branch reads, and which it owns.

Ownership goes by the names that handoffs record, so that every clone gives the same answer.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from warmstart.format.parsed import Handoff
from warmstart.git import refs
from warmstart.git.history import contains_commits, merge_bases, merge_bases_of_head, nearest_tip
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.landing import landed_handoffs
from warmstart.logbook.store import Logbook, handoff_id

_SLUG_LENGTH = 40
_DETACHED = "detached"  # stands for the branch in a title or a file name, and is a metadata key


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
        if not _is_new_jj_clone(repo):
            return base_branch_state(logbook, name, repo.head)
        name = ""
    bases = base_commits(logbook)
    if name and not bases and not repo.is_shallow and not repo.git("remote"):
        return base_branch_state(logbook, name, repo.head)  # no base exists, so this branch is it
    branch = branch_state_at(logbook, name, repo.head, bases, merging=repo.resolve("MERGE_HEAD"))
    if name or not branch.own:
        return branch
    own = _own_when_detached(logbook, branch.unlanded)
    return branch._replace(own=own, current=own or branch.current)


def _is_new_jj_clone(repo: Repo) -> bool:
    """Return whether `HEAD` is on a branch only because jj has not moved it since the clone."""
    if not (repo.top / ".jj").is_dir():
        return False
    return (repo.try_git("log", "-g", "-1", "--format=%gs", "HEAD", "--") or "").startswith("clone")


def base_commits(logbook: Logbook) -> tuple[str, ...]:
    """Return the tips of the base branches, local and remote, since any one may be out of date."""
    bases = refs.base_branches(logbook.repo, logbook.config.base_branches)
    return tuple(dict.fromkeys(ref.oid for ref in bases))


def target_commit(repo: Repo, branch: Branch) -> str | None:
    """Return the tip of the base that a branch was cut from; of several, the most advanced."""
    if not branch.merge_bases or len(branch.bases) == 1:
        return branch.bases[0] if branch.merge_bases else None
    fork, bases = branch.merge_bases[0], branch.bases
    key = f"{fork} {bases}"
    return str(repo.cache.get_or_compute("target", key, lambda: nearest_tip(repo, fork, bases)))


def base_branch_state(logbook: Logbook, name: str, head: str | None) -> Branch:
    """Return the state of a base branch, whose handoff is the progress file."""
    progress = logbook.config.paths.progress
    return Branch(name, head, is_base=True, current=progress, own=progress)


def branch_state_at(
    logbook: Logbook, name: str, head: str | None, bases: Sequence[str], merging: str | None = None
) -> Branch:
    """Return the state at commit `head` of a branch that is not a base.

    The logbook's snapshot must be of that branch. `merging` is the commit being merged in, if any.
    If the branch's name is not known, the newest unlanded handoff is taken for its own.
    """
    if head and not merging and head == logbook.repo.head:
        fork_points = merge_bases_of_head(logbook.repo, head, bases)
    else:
        fork_points = merge_bases(logbook.repo, [oid for oid in (head, merging) if oid], bases)
    if bases:
        added = _handoffs_missing_from(logbook, fork_points or bases)
    else:
        added = _handoffs_tied_to(logbook, name, head)
    landed = landed_handoffs(logbook, added, bases, fork_points)
    unlanded = sort_handoffs(logbook, [path for path in added if path not in landed])
    own = _own_by_name(logbook, name, unlanded) if name else next(reversed(unlanded), None)
    return Branch(
        name,
        head,
        is_base=False,
        current=own or (unlanded[-1] if unlanded else logbook.config.paths.progress),
        bases=tuple(bases),
        merge_bases=fork_points,
        own=own,
        unlanded=tuple(unlanded),
        squashed=tuple(path for path in added if path in landed and fork_points),
    )


def handoff_owner(logbook: Logbook, path: str) -> str:
    """Return the branch that a handoff names, or "". One typed by hand may name it in its title."""
    handoff = logbook.handoff(path)
    titled = handoff.title.partition(": ")[2].rpartition(": ")[2].strip("` ")
    is_name = " " not in titled and any(map(str.isalpha, titled))
    if refs.branch_matches(titled, (_DETACHED, *logbook.config.base_branches)):
        is_name = False  # a base branch owns only the progress file
    return handoff.metadata.get("branch") or (titled if is_name else "")


def ownership_metadata(logbook: Logbook, branch: Branch, path: str) -> dict[str, str]:
    """Return a handoff's metadata, changed so that every clone takes it for the branch's own.

    A new handoff follows the one that was current, which puts it later in the order. One that
    is written on a detached head keeps the branch's name, and says that such a head may go on.
    """
    metadata = dict(logbook.handoff(path).metadata)
    metadata.pop(_DETACHED, None)
    if path != branch.own and (earlier := branch.unlanded or branch.squashed):
        metadata["follows"] = handoff_id(branch.own or earlier[-1])
    if branch.name:
        return metadata | {"branch": branch.name}
    owner = handoff_owner(logbook, branch.own) if branch.own else ""
    return metadata | {"branch": owner, _DETACHED: "yes"} if owner else metadata


def parent_branches(logbook: Logbook, head: str | None, path: str) -> list[refs.Ref]:
    """Return the branches that a handoff names as its owner, except any that only share a name."""
    repo, name = logbook.repo, handoff_owner(logbook, path)
    named = [ref for ref in refs.list_branches(repo, [name]) if ref.name == name] if name else []
    if not Commit(repo, head).exists(path):  # uncommitted, and left behind by a `git switch`
        return named
    return [ref for ref in named if Commit(repo, ref.oid).exists(path)]


def sort_handoffs(logbook: Logbook, paths: Sequence[str]) -> list[str]:
    """Sort handoffs from oldest to newest: by the date in their names, each after its parent."""
    return list(paths if len(paths) < 2 else oldest_first({p: logbook.handoff(p) for p in paths}))


def oldest_first(handoffs: dict[str, Handoff]) -> dict[str, Handoff]:
    """Return handoffs, by path, in the order of `sort_handoffs`."""
    ids = {path: handoff_id(path) for path in handoffs}
    follows = {ids[path]: each.metadata.get("follows") for path, each in handoffs.items()}

    def sort_key(path: str) -> tuple[str, int, str]:
        chain = [ids[path]]
        while (parent := follows[chain[-1]]) in follows and parent not in chain:
            chain.append(str(parent))
        return max(chain)[: len("2000-01-01")], len(chain), path

    return {path: handoffs[path] for path in sorted(handoffs, key=sort_key)}


def branch_slug(name: str) -> str:
    """Return a branch name in a form that can be part of a file name."""
    words = "".join(c if c.isalnum() else " " for c in name.lower()).split()
    return "-".join(words)[:_SLUG_LENGTH].rstrip("-") or _DETACHED


def _handoffs_missing_from(logbook: Logbook, commits: Sequence[str]) -> list[str]:
    """Return the logbook's handoffs that none of `commits` has."""
    folder = logbook.config.paths.handoffs
    theirs = {path for oid in commits for path in Commit(logbook.repo, oid).list_files(folder)}
    return [path for path in logbook.handoff_paths() if path not in theirs]


def _handoffs_tied_to(logbook: Logbook, name: str, head: str | None) -> list[str]:
    """Return the handoffs that are this branch's work, in a clone that has no base to compare with.

    Such a handoff is not committed yet, or names this branch or one that it was cut from, or is
    named by the checkpoint at the tip of one of these. A shallow clone with no other branch may
    have none of these facts, and then gets the newest handoff.
    """
    repo, paths = logbook.repo, logbook.handoff_paths()
    branches = refs.list_branches(repo)
    merged = refs.branch_names(repo, f"--merged={head}") if head else set()
    names = {name, *refs.former_names(repo, name), *merged} - {""}
    tips = {head, *(ref.oid for ref in branches if ref.name in merged)}
    messages = "".join(repo.read_data(tip).decode(errors="replace") for tip in tips)
    uncommitted = _handoffs_missing_from(logbook, [head] if head else [])
    parent = repo.resolve(f"{head}^")
    just_added = _handoffs_missing_from(logbook, [parent]) if parent else []
    found = [
        path
        for path in paths
        if path in uncommitted
        or f"\nCheckpoint: {handoff_id(path)}" in messages
        or any(_bears_name(logbook, path, each) for each in names)
        or (path in just_added and not handoff_owner(logbook, path))
    ]
    if found or not repo.is_shallow or any(ref.short_name != name for ref in branches):
        return found
    return sort_handoffs(logbook, paths)[-1:]


def _own_by_name(logbook: Logbook, name: str, unlanded: Sequence[str]) -> str | None:
    """Return the newest handoff that bears a branch's name, else a former name, else no name."""
    found = [path for path in unlanded if _bears_name(logbook, path, name)]
    if unlanded and not found:
        former = refs.former_names(logbook.repo, name)
        found = [p for p in unlanded if any(_bears_name(logbook, p, old) for old in former)]
    found = found or [p for p in _not_followed(logbook, unlanded) if not handoff_owner(logbook, p)]
    return found[-1] if found else None


def _own_when_detached(logbook: Logbook, unlanded: Sequence[str]) -> str | None:
    """Return the newest handoff that no other branch owns, for a detached head.

    The head stands for a branch if it is one of that branch's commits, or if it is a merge that
    brings the branch's handoff in, as in CI. No other branch's ref is looked at.
    """
    repo, head = logbook.repo, str(logbook.repo.head)

    def was_written_detached(path: str) -> bool:
        return _DETACHED in logbook.handoff(path).metadata or not handoff_owner(logbook, path)

    def stands_for_owner(path: str) -> bool:
        if repo.resolve("HEAD^2") and not Commit(repo, repo.resolve("HEAD^")).exists(path):
            return True
        tips = [ref.oid for ref in parent_branches(logbook, head, path)]
        return bool(tips) and contains_commits(repo, tips, [head])

    written = filter(was_written_detached, reversed(_not_followed(logbook, unlanded)))
    return next(written, None) or next(filter(stands_for_owner, reversed(unlanded)), None)


def _not_followed(logbook: Logbook, paths: Sequence[str]) -> list[str]:
    """Return the handoffs on top of which none of the others was started."""
    followed = {logbook.handoff(path).metadata.get("follows") for path in paths}
    return [path for path in paths if handoff_id(path) not in followed]


def _bears_name(logbook: Logbook, path: str, name: str) -> bool:
    """Return whether a handoff names a branch; in its title or file name, if it has no key."""
    handoff = logbook.handoff(path)
    if "branch" in handoff.metadata:
        return handoff.metadata["branch"] == name
    if (titled := handoff_owner(logbook, path)) and branch_slug(titled) == branch_slug(name):
        return True
    # The date is optional, and only a dated name may end in a random suffix.
    file_name = rf"(\d{{4}}-\d\d-\d\d-)?{branch_slug(name)}(?(1)(-\w{{4}})?)"
    return handoff.title == name or bool(re.fullmatch(file_name, handoff_id(path)))
