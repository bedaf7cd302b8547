"""Group what landed on a base into pieces of work, so that a rebased branch is one, too."""

from collections.abc import Sequence
from typing import NamedTuple

from warmstart.briefing.agenda import LandedWork
from warmstart.briefing.blockers import MAX_WIDTH
from warmstart.evidence.trailers import checkpoint_ids
from warmstart.format.parsed import Handoff
from warmstart.git.snapshots import Commit
from warmstart.logbook.base_history import Landing
from warmstart.logbook.changed_files import listed_paths
from warmstart.logbook.drift import commit_exemption
from warmstart.logbook.ending import describes_work
from warmstart.logbook.reverts import Revert, standing_reverts
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook, handoff_id
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import plural

_ONE_REBASE = 60  # seconds within which a host rewrites all the commits of a branch


class Work(NamedTuple):
    """Hold a landed handoff's objective, or else the subject of a commit that came without one."""

    title: str
    author: str
    time: int  # when it landed
    base: str
    commits: Sequence[str]  # on the base's first-parent line, oldest first
    subjects: Sequence[str]  # of those commits
    handoff: str | None  # its id; that of the progress file, if the commit updates that
    is_exempt: bool  # it is a commit that needs no handoff: no code, a bot's, a revert or waived
    reverted: str | None  # "wholly" or "partly"


def landed_work(state: WorkState, landings: Sequence[Landing]) -> list[Work]:
    """Return an entry for each handoff that landed, and for each landing that belongs to none."""
    logbook, reverts = state.logbook, standing_reverts(state)
    by_handoff, alone = _group(logbook, landings)

    def entry(title: str, group: Sequence[Landing], path: str | None) -> Work:
        return Work(
            display_line(title, MAX_WIDTH),
            display_line(group[0].author, MAX_WIDTH),
            group[-1].time,
            display_line(state.branch.name),
            [landing.commit.oid for landing in group],
            [display_line(landing.commit.subject, MAX_WIDTH) for landing in group],
            path and display_line(handoff_id(path)),
            path not in by_handoff and _is_exempt(logbook, group[0]),
            _reverted(group, reverts),
        )

    work = [entry(_subject(each), [each], _updated_progress(logbook, each)) for each in alone]
    for path, group in by_handoff.items():
        versions = (_handoff_at(logbook, landing.commit.oid, path) for landing in reversed(group))
        last = LandedWork(handoff_id(path), next(filter(describes_work, versions)))
        work.append(entry(last.summary, group, path))
    order = {landing.commit.oid: number for number, landing in enumerate(landings)}
    return sorted(work, key=lambda each: order[each.commits[-1]])


def _group(
    logbook: Logbook, landings: Sequence[Landing]
) -> tuple[dict[str, list[Landing]], list[Landing]]:
    """Return the landings of each handoff, by its path, and those that belong to none."""
    by_handoff: dict[str, list[Landing]] = {}
    alone: list[Landing] = []
    for landing in landings:
        if added := _added_handoffs(logbook, landing):
            leading = _take_rebased_with(logbook, landing, added[0], alone)
            by_handoff |= {path: [*leading, landing] for path in added}
        elif own := _continued(by_handoff, landing):
            by_handoff[own].append(landing)
        else:
            alone.append(landing)
    return by_handoff, alone


def _continued(by_handoff: dict[str, list[Landing]], landing: Landing) -> str | None:
    """Return the handoff that a later commit of a rebased branch names, or updates."""
    changed = {change.path for change in landing.commit.changes if change.status == "M"}
    named = checkpoint_ids(landing.commit.message)
    for path, group in by_handoff.items():
        is_update = path in changed and landing.time - group[-1].time <= _ONE_REBASE
        if is_update or handoff_id(path) in named:
            return path
    return None


def _added_handoffs(logbook: Logbook, landing: Landing) -> list[str]:
    """Return the handoffs that first describe work with this landing. A moved one is not new."""
    commit, progress = landing.commit, logbook.config.paths.progress
    removed = {change.old_oid for change in commit.changes if change.status == "D"}
    return [
        path
        for path in (change.path for change in commit.changes if change.oid not in removed)
        if logbook.kind(path) == "handoff" and path != progress
        if describes_work(_handoff_at(logbook, commit.oid, path))
        if not describes_work(_handoff_at(logbook, landing.parent, path))
    ]


def _take_rebased_with(
    logbook: Logbook, landing: Landing, path: str, alone: list[Landing]
) -> list[Landing]:
    """Remove from `alone`, and return, the commits of a rebased branch that precede its handoff.

    They landed with it, are by its author, and change only it and files that it lists. A merge or a
    squash changes all of those files itself.
    """
    listed = [path, *listed_paths(_handoff_at(logbook, landing.commit.oid, path))]
    folders = tuple(name for name in listed if name.endswith("/"))
    own_paths = {change.path for change in landing.commit.changes} - {path}

    def belongs(other: Landing) -> bool:
        paths = {change.path for change in other.commit.changes}
        return (
            not (other.merged or landing.merged or paths <= own_paths)
            and landing.time - other.time <= _ONE_REBASE
            and other.author == landing.author
            and all(each in listed or each.startswith(folders) for each in paths)
        )

    taken = [landing]
    while alone and taken[0].parent == alone[-1].commit.oid and belongs(alone[-1]):
        taken.insert(0, alone.pop())
    return taken[:-1]


def _reverted(group: Sequence[Landing], reverts: Sequence[Revert]) -> str | None:
    """Return whether a piece of work has been reverted "wholly", "partly" or not at all."""
    if {oid for each in reverts for oid in each.landings}.isdisjoint(e.commit.oid for e in group):
        return None
    targets = {oid for revert in reverts for oid in revert.targets}
    rest = (each for each in group if each.commit.oid not in targets)
    is_left = any(commit.oid not in targets for each in rest for commit in each.own_commits)
    return "partly" if is_left else "wholly"


def _is_exempt(logbook: Logbook, landing: Landing) -> bool:
    has_code = any(logbook.is_code(change.path) for change in landing.commit.changes)
    return not has_code or all(commit_exemption(logbook.config, c) for c in landing.own_commits)


def _updated_progress(logbook: Logbook, landing: Landing) -> str | None:
    """Return the progress file, if a landing changes what it says about the work.

    A change that comes with one to the archive is the work of `tidy`.
    """
    path = logbook.config.paths.progress
    statuses = {change.path: change.status for change in landing.commit.changes}
    after = logbook.at(Commit(logbook.repo, landing.commit.oid))
    if statuses.get(path) != "M" or not statuses.keys().isdisjoint(after.archive_paths()):
        return None
    old, new = (_handoff_at(logbook, oid, path) for oid in (landing.parent, landing.commit.oid))
    is_added = (set(new.texts(f)) - set(old.texts(f)) for f in ("objective", "done", "next"))
    return path if logbook.is_notes(path) or any(is_added) else None


def _subject(landing: Landing) -> str:
    """Return a landing's subject. That of a merge says little, so take its first commit's."""
    first, *others = landing.own_commits
    more = f" (and {plural(len(others), 'more commit')})" if others else ""
    return first.subject + more


def _handoff_at(logbook: Logbook, commit: str | None, path: str) -> Handoff:
    return logbook.at(Commit(logbook.repo, commit)).handoff(path)
