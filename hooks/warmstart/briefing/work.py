"""One line of work as `status` reports it: a work tree, or the tip of a branch."""

from collections.abc import Sequence
from typing import NamedTuple

from warmstart.briefing.heading import handoff_state, unknown
from warmstart.briefing.lasting import decisions_in_prose, with_reason
from warmstart.briefing.scene import Scene
from warmstart.briefing.testing import judge
from warmstart.briefing.words import safe_line
from warmstart.logbook.branch import owner
from warmstart.logbook.ledger import real_items
from warmstart.logbook.records import Handoff
from warmstart.logbook.store import handoff_id

WIDTH = 1000  # characters of any one item: a job summary holds 1 MiB at most


class Work(NamedTuple):
    """Every text in it is a single line, and safe to print."""

    name: str
    state: str  # such as "handoff 2 commits and 3 hours old"
    worktree: str | None = None
    last_commit: int | None = None  # seconds since the epoch
    handoff: str | None = None  # its id
    commits_since: int = 0
    verified: str = "none"
    tests: str = ""
    objective: str = ""
    next: Sequence[str] = ()
    pending: Sequence[str] = ()
    done: Sequence[str] = ()
    decisions: Sequence[str] = ()
    avoid: Sequence[str] = ()
    uncommitted: Sequence[str] = ()
    unknown: str | None = None


def describe(scene: Scene, name: str = "") -> Work:
    """What the scene's handoff says, and how far it can be trusted."""
    path = scene.lead
    handoff = scene.logbook.handoff(path) if path else scene.handoff
    tests = judge(scene)

    def texts(field: str) -> list[str]:
        return [safe_line(item.text, WIDTH) for item in real_items(handoff, field)]

    return Work(
        name=safe_line(name or _name(scene), WIDTH),
        state=safe_line(handoff_state(scene), WIDTH),
        worktree=safe_line(str(scene.repo.top)) if scene.is_live else None,
        last_commit=scene.recent[0].time if scene.recent else None,
        handoff=safe_line(handoff_id(path)) if path else None,
        commits_since=len(scene.drift.commits),
        verified=tests.state,
        tests=tests.describe(),
        objective=" ".join(texts("objective"))[:WIDTH],
        next=texts("next"),
        pending=texts("pending"),
        done=texts("done"),
        decisions=[safe_line(text, WIDTH) for text in _decisions(handoff)],
        avoid=texts("avoid"),
        uncommitted=[safe_line(change.path) for change in scene.uncommitted],
        unknown=unknown(scene),
    )


def _decisions(handoff: Handoff) -> list[str]:
    replaced = {old for each in handoff.decisions for old in each.supersedes}
    live = [each for each in handoff.decisions if not each.superseded and each.id not in replaced]
    return [*map(with_reason, live), *(item.text for item in decisions_in_prose(handoff))]


def _name(scene: Scene) -> str:
    """The branch's name. A detached head goes by the name in its handoff, if it has one."""
    branch = scene.branch
    written = owner(scene.logbook, branch.own) if branch.own and not branch.is_base else ""
    return branch.name or written or f"detached at {(branch.head or '')[:7]}"
