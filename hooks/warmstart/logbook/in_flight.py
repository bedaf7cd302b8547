"""Find the branches that still have work to land."""

from collections.abc import Sequence
from typing import NamedTuple

from warmstart.git import refs
from warmstart.git.history import contains_commits
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import branch_state_at
from warmstart.logbook.ending import outcome_of
from warmstart.logbook.landing import unlanded_paths
from warmstart.logbook.store import Logbook

DORMANT_AFTER = 30 * 86400  # seconds with no commit
_REF_FORMAT = "--format=%(refname) %(objectname) %(committerdate:unix) %(upstream)"
BRANCH_TIPS_ARGS = ("for-each-ref", _REF_FORMAT, refs.LOCAL_PREFIX, refs.REMOTE_PREFIX)


class BranchTip(NamedTuple):
    """Hold a branch's ref and the time of its last commit."""

    ref: refs.Ref
    time: int
    local_name: str  # the same for a local branch and its remote counterpart


def branch_tips(logbook: Logbook) -> list[BranchTip]:
    """Return the branches other than the bases, newest first; in a tie, local before remote."""
    output = logbook.repo.git(*BRANCH_TIPS_ARGS)
    rows = [row.split(" ") for row in output.split("\n") if row]
    tracked_by = {upstream: refs.branch_name(name) for name, _, _, upstream in rows}
    local_names = {
        refs.branch_name(name) for name, _, _, _ in rows if name.startswith(refs.LOCAL_PREFIX)
    }
    bases = ("HEAD", *logbook.config.base_branches)
    tips = []
    for full_name, oid, time, _ in rows:
        ref = refs.Ref(full_name, oid)
        if not refs.branch_matches(ref.name, bases):
            name = ref.name if ref.name in local_names else tracked_by.get(full_name, ref.name)
            tips.append(BranchTip(ref, int(time or 0), name))
    return sorted(tips, key=lambda tip: -tip.time)


def unlanded_files(logbook: Logbook, tip: BranchTip, bases: Sequence[str]) -> list[str]:
    """Return the paths whose changes on the branch no base has; none if landed or abandoned."""
    repo = logbook.repo
    key = f"{tip.ref.oid} {logbook.config.paths}"
    # What has landed stays landed as the bases move on, unless they are reset.
    landed_in = repo.cache.get("landed in", key)
    if landed_in is not None and contains_commits(repo, bases, landed_in):
        return []
    paths: list[str] = repo.cache.get_or_compute(
        "unlanded", f"{key} {bases}", lambda: unlanded_paths(logbook, tip.ref.oid, bases)
    )
    if not paths:
        repo.cache.get_or_compute("landed in", key, lambda: bases)
        return []
    is_abandoned = repo.cache.get_or_compute(
        "abandoned",
        f"{key} {bases} {tip.local_name} {logbook.config.field_names}",
        lambda: _is_abandoned(logbook, tip, bases, paths),
    )
    return [] if is_abandoned else paths


def _is_abandoned(
    logbook: Logbook, tip: BranchTip, bases: Sequence[str], paths: Sequence[str]
) -> bool:
    """Return whether a branch's own handoff, which is among its `paths`, gives the work up."""
    at_tip = logbook.at(Commit(logbook.repo, tip.ref.oid))
    handoffs = (path for path in paths if logbook.kind(path) == "handoff")
    abandoned = [path for path in handoffs if outcome_of(at_tip.handoff(path)) == "abandoned"]
    if not abandoned:
        return False
    return branch_state_at(at_tip, tip.local_name, tip.ref.oid, bases).own in abandoned
