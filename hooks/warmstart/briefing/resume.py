"""The briefing: what the next session needs to start work, within a token budget."""

from typing import NamedTuple

from warmstart.briefing.fitting import fit
from warmstart.briefing.overlap import also_in_flight
from warmstart.briefing.parts import Parts
from warmstart.briefing.scene import present
from warmstart.briefing.testing import judge
from warmstart.briefing.words import safe_line
from warmstart.evidence.verdict import State
from warmstart.logbook.store import Logbook
from warmstart.rules.finding import command


class Briefing(NamedTuple):
    """`text` is safe to print and ends with its newline; `tokens` counts all of it."""

    text: str
    tokens: int
    commits_since: int
    verified: State


def brief(logbook: Logbook, budget: int | None = None, target: str | None = None) -> Briefing:
    """The briefing for the work tree, or for `target`: a handoff's id, or a commit."""
    outdated: set[object] = set()
    if target is None:
        scene = present(logbook)
    else:
        from warmstart.briefing import past

        scene = past.find_scene(logbook, target)
        outdated = past.outdated(scene, logbook)
    tests = judge(scene)
    parts = Parts(scene, tests, outdated).all(also_in_flight(scene))
    again = safe_line(command(logbook.repo, "resume", *filter(None, [target])))
    text, tokens = fit(parts, logbook.config.budgets.briefing if budget is None else budget, again)
    return Briefing(text, tokens, len(scene.drift.commits), tests.state)
