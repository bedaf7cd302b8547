"""The other branches that change the files that this work changes."""

from warmstart.briefing.state import WorkState
from warmstart.git.history import merge_bases
from warmstart.logbook.branch import base_commits
from warmstart.logbook.in_flight import (
    DORMANT_AFTER,
    Tip,
    forks_of,
    net_changes,
    tips,
    unlanded_files,
)
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import list_some

NEWEST = 15  # branches looked at, so that a remote full of old ones costs nothing
SUSPECTS = 5  # of those, how many are looked at closely


def also_in_flight(scene: WorkState) -> list[str]:
    """A line for each of the newest branches that overlaps with the work tree's."""
    branch = scene.branch
    mine = set(scene.dirty if branch.is_base else scene.files)
    if not scene.is_live or not branch.head or not mine:
        return []
    newest: dict[str, Tip] = {}
    for tip in tips(scene.logbook):
        if len(newest) == NEWEST or tip.time < scene.recent[0].time - DORMANT_AFTER:
            break
        if tip.twin != branch.name and tip.ref.oid != branch.head:
            newest.setdefault(tip.twin, tip)
    bases = branch.bases or (base_commits(scene.logbook) if newest else ())
    suspects = [tip for tip in newest.values() if bases and mine & _touched(scene, tip, bases)]
    return [
        f"branch {display_line(tip.ref.label)}, "
        f"which changes {list_some([*map(display_line, both)])} too"
        for tip in suspects[:SUSPECTS]
        if (both := sorted(mine & _apart_from(scene, tip, bases, branch.head)))
    ]


def _touched(scene: WorkState, tip: Tip, bases: tuple[str, ...]) -> set[str]:
    """Kept for as long as the tip stays: as the bases move on, the true answer only shrinks."""

    def compute() -> list[str]:
        forks = forks_of(scene.repo, tip.ref.oid, bases)
        changes = net_changes(scene.repo, forks[0], tip.ref.oid) if forks else []
        return [change.path for change in changes]

    key = f"{tip.ref.oid} {scene.repo.is_shallow}"
    return set(scene.repo.cache.get_or_compute("touched", key, compute))


def _apart_from(scene: WorkState, tip: Tip, bases: tuple[str, ...], head: str) -> set[str]:
    """What the branch has yet to land, less what `head` already has from it in a stack."""
    repo, oid = scene.repo, tip.ref.oid

    def compute() -> list[str]:
        forks = merge_bases(repo, [oid], [head, *bases])
        return [change.path for fork in forks[:1] for change in net_changes(repo, fork, oid)]

    files = set(unlanded_files(scene.logbook, tip, bases))
    return files and files & set(
        repo.cache.get_or_compute("apart", f"{oid} {head} {bases}", compute)
    )
