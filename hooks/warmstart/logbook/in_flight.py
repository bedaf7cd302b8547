"""Which branches still have work to land. A squash or a rebase leaves no ancestry to go by."""

import contextlib
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from warmstart.git import refs
from warmstart.git.history import RAW, Change, log, merge_bases, take_change
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.store import Logbook

DORMANT_AFTER = 30 * 86400  # seconds with no commit
MOST_PATHS = 200  # asked about at once: a command line has a limit, and they are a fair sample
_PATCH = ("-p", "-U0", "--no-renames", "--no-ext-diff", "--no-textconv", "--full-index")
_FIELDS = "%(refname) %(objectname) %(committerdate:unix) %(upstream)"

FileVersion = tuple[str, str, str]  # a file's path, mode and id


class Tip(NamedTuple):
    """A branch. `twin` is the name that it shares with its local or remote counterpart."""

    ref: refs.Ref
    time: int
    twin: str


def tips(logbook: Logbook) -> list[Tip]:
    """The branches that are no base, newest first, and a local one before its equal."""
    listed = logbook.repo.git("for-each-ref", f"--format={_FIELDS}", refs.LOCAL, refs.REMOTE)
    rows = [row.split(" ") for row in listed.split("\n") if row]
    tracked_by = {upstream: refs.branch_name(name) for name, _, _, upstream in rows}
    names = {refs.branch_name(name) for name, *_ in rows if name.startswith(refs.LOCAL)}
    bases = ("HEAD", *logbook.config.base_branches)
    found = []
    for full_name, oid, time, _ in rows:
        ref = refs.Ref(full_name, oid)
        if not refs.fits(ref.name, bases):
            twin = ref.name if ref.name in names else tracked_by.get(full_name, ref.name)
            found.append(Tip(ref, int(time or 0), twin))
    return sorted(found, key=lambda tip: -tip.time)


class _InFlightError(Exception):
    """Keeps an answer that may change out of the cache of answers that cannot."""


def unlanded_files(logbook: Logbook, tip: Tip, bases: Sequence[str]) -> list[str]:
    """What the branch changes and no base has taken in; nothing once it has landed."""
    repo = logbook.repo
    key = f"{tip.ref.oid} {repo.is_shallow}"

    def files() -> list[str]:
        return list(
            repo.cache.get_or_compute(
                "unlanded", f"{key} {bases}", lambda: _unlanded(logbook, tip, bases)
            )
        )

    def witnesses() -> Sequence[str]:
        if files():
            raise _InFlightError
        return bases

    # What has landed stays landed as the bases move on, unless they are reset.
    with contextlib.suppress(_InFlightError):
        if holds(repo, bases, repo.cache.get_or_compute("landed in", key, witnesses)):
            return []
    return files()


def forks_of(repo: Repo, commit: str, bases: Sequence[str]) -> list[str]:
    """Where a branch left the bases. Finding out walks all that they have done since."""
    key = f"{commit} {bases} {repo.is_shallow}"
    return list(repo.cache.get_or_compute("forks", key, lambda: merge_bases(repo, [commit], bases)))


def holds(repo: Repo, heads: Sequence[str], commits: Sequence[str]) -> bool:
    """Whether all of `commits` are in the history of `heads`."""
    args = ("rev-list", "-1", *commits, "--not", *heads, "--")
    return set(commits) <= set(heads) or bool(
        repo.cache.get_or_compute(
            "holds", f"{args} {repo.is_shallow}", lambda: repo.try_git(*args) == ""
        )
    )


def net_changes(repo: Repo, fork: str, tip: str) -> list[Change]:
    """What differs between two commits, a rename counting for both of its names."""
    words = iter(repo.git_z("diff-tree", *RAW, "--no-renames", fork, tip, "--"))
    return [take_change(header, words) for header in words]


def _unlanded(logbook: Logbook, tip: Tip, bases: Sequence[str]) -> list[str]:
    repo, oid = logbook.repo, tip.ref.oid
    forks = forks_of(repo, oid, bases)
    if not forks:  # no shared history: only a handoff that no base has shows it to be at work
        mine, *theirs = (logbook.at(Commit(repo, rev)).handoff_paths() for rev in (oid, *bases))
        return sorted(set(mine).difference(*theirs))
    changes = net_changes(repo, forks[0], oid)
    ahead = [base for base in bases if base not in forks]
    if not changes or not ahead:
        return [change.path for change in changes]
    since_fork = [*ahead, *(f"^{fork}" for fork in forks)]
    sample = sorted(changes, key=lambda change: not logbook.owns(change.path))[:MOST_PATHS]
    taken = _arrivals(repo, since_fork, [change.path for change in sample])
    left = [change.path for change in sample if _version(change) not in taken]
    if not left or _landed_with_handoff(logbook, tip, changes, taken):
        return []
    touched = {path for path, _, _ in taken}
    if touched.issuperset(left) and _same_patches(repo, forks[0], oid, since_fork, left):
        return []
    return [change.path for change in changes if _version(change) not in taken]


def _version(change: Change) -> FileVersion:
    return change.path, change.mode, change.oid


def _arrivals(repo: Repo, revs: Sequence[str], paths: Sequence[str]) -> dict[FileVersion, int]:
    """Each version of `paths` that a base has held, and when it first did."""
    options = ("--first-parent", "--diff-merges=first-parent", "--no-renames", "--format=%ct")
    words = iter(repo.git_z("log", *RAW, *options, *revs, "--", *paths))
    found, time = {}, 0
    for word in filter(None, map(str.strip, words)):
        if word.startswith(":"):
            found[_version(take_change(word, words))] = time
        else:
            time = int(word)
    return found


def _landed_with_handoff(
    logbook: Logbook, tip: Tip, changes: Iterable[Change], taken: dict[FileVersion, int]
) -> bool:
    """A merge that resolved conflicts changed the code, but the handoff came in with it.

    Work has gone on only if there are later commits, or a later version of the handoff.
    """
    added = (c for c in changes if c.status == "A" and logbook.kind(c.path) == "handoff")
    handoffs = set(map(_version, added))
    landed = {path: time for (path, _, _), time in taken.items()}
    if not handoffs or any(path not in landed for path, _, _ in handoffs):
        return False
    if tip.time < max(landed[path] for path, _, _ in handoffs):
        return True
    last = log(logbook.repo, [tip.ref.oid], "-1")[0]
    return any(_version(change) in handoffs & taken.keys() for change in last.changes)


def _same_patches(
    repo: Repo, fork: str, tip: str, since_fork: Sequence[str], paths: Sequence[str]
) -> bool:
    """Whether a base made the branch's edits to `paths`, in one commit or one by one."""

    def ids(*args: str) -> set[str]:
        patches = os.fsencode(repo.git(*args, "--", *paths)) + b"\n"
        return set(repo.git("patch-id", "--stable", input=patches).split()[::2])

    each = ("log", *_PATCH, "--no-merges", "--format=commit %H")
    theirs = ids(*each, *since_fork)
    mine = (ids("diff", *_PATCH, fork, tip), ids(*each, f"{fork}..{tip}"))
    return any(found and found <= theirs for found in mine)
