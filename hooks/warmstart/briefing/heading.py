"""The first line of a briefing: where this is, whose handoff speaks, and how old it is."""

from warmstart.briefing.scene import Scene
from warmstart.briefing.words import age, safe_line
from warmstart.logbook.branch import owner
from warmstart.text.terminal import plural

UNSHALLOW = "git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'"
OPERATIONS = {
    "rebase-merge": "rebase", "rebase-apply": "rebase or `git am`", "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert", "BISECT_LOG": "bisect",
}  # fmt: skip


def heading(scene: Scene) -> str:
    """Such as "Branch pagination · handoff 2 commits and 3 hours old"."""
    return safe_line(f"{_place(scene)} · {handoff_state(scene)}")


def handoff_state(scene: Scene) -> str:
    """Whether there is a handoff, whose it is, and its age."""
    if scene.landed:
        return f"last handoff {_age(scene)}" if scene.branch.is_base else "its handoff has landed"
    if not scene.path or not scene.logbook.snapshot.exists(scene.path):
        return "no handoff found" if _is_blind(scene) else "no handoff yet"
    if is_inherited(scene):
        parent = owner(scene.logbook, scene.path)
        return f"no handoff of its own yet; this one is from {parent}, {_age(scene)}"
    return f"handoff {_age(scene)}"


def is_inherited(scene: Scene) -> bool:
    """Whether the handoff is that of the branch on which this one is stacked."""
    return bool(scene.branch.unlanded) and not scene.branch.own and not scene.focus


def unknown(scene: Scene) -> str | None:
    """What history cannot tell here, and what to do about that."""
    if scene.repo.is_shallow and not scene.drift.exact:
        return "the handoff's age and the commits since, in this shallow clone. Run: " + UNSHALLOW
    if _is_blind(scene):
        bases = ", ".join(scene.logbook.config.base_branches)
        return safe_line(
            f"the handoff's age and the commits since: no history is shared with {bases}. "
            "Fetch it, or correct base_branches in .warmstart/config.yaml"
        )
    return None


def interrupted(scene: Scene) -> str | None:
    """The git operation that the last session left half done, if any."""
    found = [name for file, name in OPERATIONS.items() if (scene.repo.git_dir / file).exists()]
    return f"a {found[0]} is in progress. See: git status" if found and scene.is_live else None


def _is_blind(scene: Scene) -> bool:
    return bool(scene.branch.head) and not scene.branch.is_base and not scene.branch.forks


def _place(scene: Scene) -> str:
    name, head = scene.branch.name, scene.branch.head
    if scene.is_past:
        commit = scene.recent[0]
        return f"As of commit {commit.oid[:7]}{f' on {name}' * bool(name)}, {age(commit.time)} ago"
    if not head:
        return f"Branch {name}, no commits yet"
    return f"Branch {name}" if name else f"Detached at {head[:7]}"


def _age(scene: Scene) -> str:
    drift = scene.drift
    commits = plural(len(drift.commits), "commit")
    if drift.anchor and not scene.is_past:
        return f"{commits} and " * bool(drift.commits) + f"{age(drift.anchor.time)} old"
    if drift.anchor:
        return f"then {commits} old" if drift.commits else "then up to date"
    if drift.path or not scene.branch.head:
        return "not committed yet"
    return f"at least {commits} old" if drift.commits else "of unknown age"
