"""Find the other branches that change the same files as the work tree."""

from warmstart.briefing.shown_handoff import BriefingState
from warmstart.git.history import cached_merge_bases, merge_bases, net_changes
from warmstart.logbook.branch import base_commits
from warmstart.logbook.in_flight import DORMANT_AFTER, BranchTip, branch_tips, unlanded_files
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import abbreviate_list

_MAX_BRANCHES = 15  # the newest are checked, so that a remote full of old ones costs nothing
_MAX_CANDIDATES = 5  # of those, how many get the exact, expensive check


def overlap_lines(state: BriefingState) -> list[str]:
    """Return a line for each of the newest branches that overlaps with the work tree."""
    branch = state.branch
    if not state.is_work_tree or not branch.head:
        return []
    our_files = set(state.uncommitted_code if branch.is_base else state.files)
    if not our_files or not (tips := _newest_tips(state)) or not (bases := _bases(state)):
        return []
    candidates = [tip for tip in tips if our_files & _possible_files(state, tip, bases)]
    return [
        f"branch {display_line(tip.ref.short_name)}, "
        f"which changes {abbreviate_list([*map(display_line, shared)])} too"
        for tip in candidates[:_MAX_CANDIDATES]
        if (shared := sorted(our_files & _unshared_files(state, tip, bases, branch.head)))
    ]


def files_in_flight(state: BriefingState) -> dict[str, list[str]]:
    """Return, by name, the files that each of the newest other branches has yet to land."""
    head, logbook = state.branch.head, state.logbook
    if not head or not (tips := _newest_tips(state)) or not (bases := _bases(state)):
        return {}
    return {
        tip.ref.short_name: sorted(
            path for path in _unshared_files(state, tip, bases, head) if not logbook.owns(path)
        )
        for tip in tips
    }


def _bases(state: BriefingState) -> tuple[str, ...]:
    """Return the base branches' commits. The state of a base branch does not hold them."""
    return state.branch.bases or base_commits(state.logbook)


def _newest_tips(state: BriefingState) -> list[BranchTip]:
    """Return the other branches that are not dormant, each by its newest ref."""
    newest: dict[str, BranchTip] = {}
    for tip in branch_tips(state.logbook):
        if len(newest) == _MAX_BRANCHES or tip.time < state.recent_commits[0].time - DORMANT_AFTER:
            break
        if tip.local_name != state.branch.name and tip.ref.oid != state.branch.head:
            newest.setdefault(tip.local_name, tip)
    return list(newest.values())


def _possible_files(state: BriefingState, tip: BranchTip, bases: tuple[str, ...]) -> set[str]:
    """Return a superset of the files that a branch has yet to land.

    It is cached for as long as the tip stays: as the bases move on, the exact set only shrinks.
    """

    def compute() -> list[str]:
        fork_points = cached_merge_bases(state.repo, tip.ref.oid, bases)
        changes = net_changes(state.repo, fork_points[0], tip.ref.oid) if fork_points else []
        return [change.path for change in changes]

    return set(state.repo.cache.get_or_compute("touched", tip.ref.oid, compute))


def _unshared_files(
    state: BriefingState, tip: BranchTip, bases: tuple[str, ...], head: str
) -> set[str]:
    """Return the files that a branch has yet to land, except what `head` inherits from it."""
    repo, oid = state.repo, tip.ref.oid

    def compute() -> list[str]:
        fork_points = merge_bases(repo, [oid], [head, *bases])
        return [change.path for fork in fork_points[:1] for change in net_changes(repo, fork, oid)]

    if not (files := set(unlanded_files(state.logbook, tip, bases))):
        return set()
    return files & set(repo.cache.get_or_compute("unshared", f"{oid} {head} {bases}", compute))
