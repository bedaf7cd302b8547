"""The briefing: what the next session needs to start work, within a token budget."""

from typing import NamedTuple

from warmstart.briefing.fitting import fit
from warmstart.briefing.parts import Parts
from warmstart.briefing.quoting import Quoter
from warmstart.briefing.scene import present
from warmstart.briefing.testing import judge
from warmstart.briefing.words import safe_line
from warmstart.evidence.verdict import State
from warmstart.logbook.store import Logbook
from warmstart.rules.finding import command
from warmstart.tokens.count import count_tokens


class Briefing(NamedTuple):
    """`text` is safe to print, and ends with its newline."""

    text: str
    commits_since: int
    verified: State

    @property
    def tokens(self) -> int:
        """The size of `text`. A short briefing fits without a count, so it is made on demand."""
        return count_tokens(self.text)

    def as_data(self) -> dict[str, object]:
        """What `--format json` prints."""
        return {"text": self.text, "tokens": self.tokens, **self._asdict()}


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
    budget = logbook.config.budgets.briefing if budget is None else budget
    parts = Parts(scene, tests, Quoter(scene, outdated), budget).all()
    again = safe_line(command(logbook.repo, "resume", *filter(None, [target])))
    return Briefing(fit(parts, budget, again), len(scene.drift.commits), tests.state)
