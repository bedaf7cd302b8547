"""Which handoff is current, and which have landed."""

from collections.abc import Sequence
from typing import NamedTuple

from warmstart.git import refs
from warmstart.git.history import merge_bases
from warmstart.git.snapshots import Commit
from warmstart.logbook.store import Logbook, folded_ids, handoff_id

SLUG_LENGTH = 40


class Branch(NamedTuple):
    """Where a line of work stands in relation to the base branches."""

    name: str  # empty on a detached head
    head: str | None  # None before the first commit
    is_base: bool
    current: str  # the handoff to read: its own, else its parent's, else the progress file
    bases: tuple[str, ...] = ()  # the base branches' commits
    forks: tuple[str, ...] = ()  # its merge bases with them; none in too shallow a clone
    own: str | None = None  # the handoff to write, if it has one yet
    unlanded: tuple[str, ...] = ()  # the handoffs that it adds, oldest first, its parents' too
    squashed: tuple[str, ...] = ()  # those that it added, and that landed as another commit


def current_branch_state(logbook: Logbook) -> Branch:
    """The branch that is checked out, with the handoffs that the logbook's snapshot holds."""
    repo = logbook.repo
    name = refs.current_branch(repo)
    if refs.fits(name, logbook.config.base_branches):
        return on_base(logbook, name, repo.head)
    bases = base_commits(logbook)
    if name and not bases and not repo.git("remote"):  # the only line of work that there is
        return on_base(logbook, name, repo.head)
    return locate_at(logbook, name, repo.head, bases, merging=repo.resolve("MERGE_HEAD"))


def base_commits(logbook: Logbook) -> tuple[str, ...]:
    """The tips of the base branches, local and remote: any one of them may be out of date."""
    found = refs.branches(logbook.repo, logbook.config.base_branches)
    return tuple(dict.fromkeys(ref.oid for ref in found))


def on_base(logbook: Logbook, name: str, head: str | None) -> Branch:
    """A base branch, whose handoff is the progress file."""
    progress = logbook.config.paths.progress
    return Branch(name, head, is_base=True, current=progress, own=progress)


def locate_at(
    logbook: Logbook, name: str, head: str | None, bases: Sequence[str], merging: str | None = None
) -> Branch:
    """A branch that is no base, at any commit. The logbook's snapshot is of that branch."""
    forks = merge_bases(logbook.repo, [oid for oid in (head, merging) if oid], bases)
    added = _added(logbook, name, forks)
    landed = _landed(logbook, added, bases, forks)
    unlanded = in_order(logbook, [path for path in added if path not in landed])
    own = _own(logbook, name, head, unlanded)
    current = own or (unlanded[-1] if unlanded else logbook.config.paths.progress)
    squashed = tuple(path for path in added if path in landed)
    return Branch(name, head, False, current, tuple(bases), forks, own, tuple(unlanded), squashed)


def owner(logbook: Logbook, path: str) -> str:
    """The branch that wrote a handoff. One typed by hand names it in its title, if at all."""
    handoff = logbook.handoff(path)
    return handoff.marks.get("branch") or handoff.title.rpartition(": ")[2].strip("` ")


def parents(logbook: Logbook, head: str | None, path: str) -> list[refs.Ref]:
    """The branches that a handoff names as its owner, less those that merely share the name."""
    repo, name = logbook.repo, owner(logbook, path)
    found = [ref for ref in refs.branches(repo, [name]) if ref.name == name] if name else []
    if not Commit(repo, head).exists(path):  # uncommitted, and left behind by a `git switch`
        return found
    return [ref for ref in found if Commit(repo, ref.oid).exists(path)]


def in_order(logbook: Logbook, paths: Sequence[str]) -> list[str]:
    """Handoffs from oldest to newest: by the date in their names, and each after its parent."""
    if len(paths) < 2:
        return list(paths)
    follows = {handoff_id(path): logbook.handoff(path).marks.get("follows") for path in paths}

    def age(path: str) -> tuple[str, int, str]:
        chain = [handoff_id(path)]
        while (parent := follows[chain[-1]]) in follows and parent not in chain:
            chain.append(str(parent))
        return max(name[: len("2000-01-01")] for name in chain), len(chain), path

    return sorted(paths, key=age)


def branch_slug(name: str) -> str:
    """A branch name as part of a file name."""
    words = "".join(c if c.isalnum() else " " for c in name.lower()).split()
    return "-".join(words)[:SLUG_LENGTH].rstrip("-") or "detached"


def _added(logbook: Logbook, name: str, forks: Sequence[str]) -> list[str]:
    paths = logbook.handoff_paths()
    if not forks:  # no history to go by: trust the names
        return [p for p in paths if name and branch_slug(name) in p and owner(logbook, p) == name]
    folder = logbook.config.paths.handoffs
    before = {path for fork in forks for path in Commit(logbook.repo, fork).list_files(folder)}
    return [path for path in paths if path not in before]


def _landed(
    logbook: Logbook, paths: Sequence[str], bases: Sequence[str], forks: Sequence[str]
) -> set[str]:
    """Those of `paths` that a base has held at any time since the fork."""
    if not paths:
        return set()
    folded = folded_ids(logbook)
    found = {path for path in paths if handoff_id(path) in folded}
    if forks and (ahead := [base for base in bases if base not in forks]):
        options = ("--first-parent", "--diff-merges=first-parent", "--no-renames", "--name-only")
        args = ("log", *options, "-z", "--format=", *ahead, "--not", *forks, "--", *paths)
        repo = logbook.repo
        found.update(
            repo.cache.get_or_compute("landed", "\0".join(args), lambda: repo.git_z(*args))
        )
    return found


def _own(logbook: Logbook, name: str, head: str | None, unlanded: Sequence[str]) -> str | None:
    """The branch's own handoff; else the newest, unless that is a parent branch's."""
    if named := [path for path in unlanded if owner(logbook, path) == name]:
        return named[-1]
    if not unlanded:
        return None
    newest = unlanded[-1]
    stacked = name and parents(logbook, head, newest)
    renamed = stacked and refs.was_renamed(logbook.repo, owner(logbook, newest), name)
    return newest if renamed or not stacked else None
