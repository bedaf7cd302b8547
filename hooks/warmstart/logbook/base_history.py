"""Find the newest tip of each base branch, and what landed there and when.

A base takes a merge, a squash and a rebased commit alike as a commit on its first-parent line. That
commit's date is when the work landed, however long before it was written.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from warmstart.git import refs
from warmstart.git.history import FIRST_PARENT_ARGS, LogEntry, changes_between, read_log
from warmstart.git.repo import Repo
from warmstart.logbook.store import Logbook

_CLOCK_SLACK = 90 * 86400  # git stops at the first commit that is too old, but a date can be wrong


class Landing(NamedTuple):
    """Hold a commit on a base's first-parent line, with all its changes, and what it merged."""

    commit: LogEntry
    time: int
    merged: Sequence[LogEntry]  # oldest first

    @property
    def parent(self) -> str | None:
        """Return the base's commit before the landing, if the clone has one."""
        return next(iter(self.commit.parents), None)

    @property
    def own_commits(self) -> list[LogEntry]:
        """Return the commits in which the work was done: no merges, unless there are no others."""
        return [commit for commit in self.merged if len(commit.parents) < 2] or [self.commit]

    @property
    def author(self) -> str:
        """Return who began the work, which is often not who merged it."""
        return self.own_commits[0].author


def base_tips(logbook: Logbook) -> list[refs.Ref]:
    """Return one ref for each base branch, in the order of the config.

    It is the remote's, unless a local branch or another remote has only added to that.
    """
    patterns, tips = logbook.config.base_branches, dict[str, refs.Ref]()
    listed = refs.base_branches(logbook.repo, patterns)
    for ref in sorted(listed, key=lambda ref: ref.full_name.startswith(refs.LOCAL_PREFIX)):
        if ref.name not in tips or _adds_to(logbook.repo, ref.oid, tips[ref.name].oid):
            tips[ref.name] = ref
    matching = (
        ref for each in patterns for ref in tips.values() if refs.branch_matches(ref.name, [each])
    )
    return list(dict.fromkeys(matching))


def _adds_to(repo: Repo, commit: str, other: str) -> bool:
    """Return whether `other` is an earlier commit on the first-parent line of `commit`.

    It is not after a `git pull` that merged, which would date all that it brought to that moment.
    """
    if commit == other:
        return False
    count = repo.cached_git("rev-list", "--first-parent", "--count", commit, f"^{other}", "--")
    return repo.resolve(f"{commit}~{count}") == other


def landing_times(repo: Repo, tip: str, since: int) -> dict[str, int]:
    """Return when each commit landed on a base, from `since` on, oldest first."""
    oldest = f"--max-age={max(since - _CLOCK_SLACK, 0)}"
    rows = repo.git("rev-list", "--first-parent", "--timestamp", "--reverse", oldest, tip, "--")
    times = {oid: int(time) for time, oid in map(str.split, rows.splitlines())}
    return {oid: time for oid, time in times.items() if time >= since}


def is_cut_off(repo: Repo, commit: str) -> bool:
    """Return whether a commit has a parent that this shallow clone lacks."""
    header = repo.read_data(commit).partition(b"\n\n")[0]
    return b"\nparent " in header and not repo.resolve(f"{commit}^")


def read_landings(repo: Repo, times: dict[str, int]) -> Iterator[Landing]:
    """Yield the landings that `landing_times` found. One that is cut off lists no changes."""
    if not times:
        return
    oids = list(times)
    revs = [oids[-1], *(f"^{parent}" for parent in filter(None, [repo.resolve(f"{oids[0]}^")]))]
    unseen = {commit.oid: commit for commit in read_log(repo, revs, "--no-patch", "--topo-order")}
    position = {oid: number for number, oid in enumerate(reversed(unseen))}
    for commit in reversed(read_log(repo, revs, *FIRST_PARENT_ARGS)):
        merged, parents = [], commit.parents[1:]
        del unseen[commit.oid]
        while parents:
            if found := unseen.pop(parents.pop(), None):
                merged.append(found)
                parents += found.parents
        if not commit.parents and not is_cut_off(repo, commit.oid):
            commit.changes.extend(changes_between(repo, None, commit.oid))
        if commit.oid in times:
            merged.sort(key=lambda each: position[each.oid])
            yield Landing(commit, times[commit.oid], merged)
