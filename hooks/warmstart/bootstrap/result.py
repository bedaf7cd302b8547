"""The four conditions as they were found, and how they are shown."""

import textwrap
from collections.abc import Iterator
from typing import Literal, NamedTuple

from warmstart.text.secrets import redact
from warmstart.text.terminal import one_line

Name = Literal["start", "test", "progress", "next"]

TITLES: dict[Name, str] = {
    "start": "can start",
    "test": "can test",
    "progress": "can see progress",
    "next": "can pick up next steps",
}


class Condition(NamedTuple):
    """One answer. `output` is an excerpt of the failed step's `log`."""

    met: bool
    evidence: str
    fix: str = ""
    output: str = ""
    log: str = ""
    seconds: float = 0

    def redacted(self) -> "Condition":
        """Commands and handoffs may hold secrets."""
        return self._replace(evidence=one_line(redact(self.evidence)), fix=redact(self.fix))


class BootstrapResult(NamedTuple):
    """What a fresh checkout of one commit can do."""

    commit: str
    conditions: dict[Name, Condition]
    notes: list[str]

    @property
    def exit_code(self) -> int:
        """1 unless all four conditions are met."""
        return int(not all(condition.met for condition in self.conditions.values()))

    def as_data(self) -> dict[str, object]:
        """What `--format json` prints."""
        return {
            "conditions": {name: each.met for name, each in self.conditions.items()},
            "commit": self.commit,
            "details": {name: each._asdict() for name, each in self.conditions.items()},
            "notes": self.notes,
        }

    def as_text(self) -> str:
        """A line for each condition, and under a failed one its output and its fix."""
        lines = [line for name, each in self.conditions.items() for line in _lines(name, each)]
        notes = [f"note: {note}" for note in self.notes]
        text = "\n".join([f"A fresh checkout of {self.commit[:12]}:", *lines, *notes])
        return text.replace("##[", "## [")  # which GitHub's runner obeys anywhere in a line


def _lines(name: Name, condition: Condition) -> Iterator[str]:
    answer = "yes" if condition.met else "NO"
    yield f"{answer:<4}{TITLES[name]} ({condition.seconds:.1f} s): {condition.evidence}"
    if condition.output:
        yield textwrap.indent(condition.output, "    | ", lambda _: True)
    if condition.log:
        yield f"    log: {one_line(condition.log)}"
    if condition.fix:
        yield f"    fix: {one_line(condition.fix)}"
