"""Hold the outcome of the four bootstrap conditions, and format it as text or JSON."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from warmstart.text.terminal import one_line

TITLES = {
    "start": "can start",
    "test": "can test",
    "progress": "can see progress",
    "next": "can pick up next steps",
}


class Condition(NamedTuple):
    """Hold the outcome of one condition. `output` is an excerpt of the failed step's `log`."""

    met: bool
    evidence: str
    fix: str = ""
    output: str = ""
    log: str = ""
    seconds: float = 0


class BootstrapResult(NamedTuple):
    """Hold what a fresh checkout of one commit can do."""

    commit: str
    conditions: dict[str, Condition]  # by the keys of `TITLES`
    notes: list[str]

    @property
    def exit_code(self) -> int:
        """Return 0 if all four conditions are met, or else 1."""
        return 0 if all(condition.met for condition in self.conditions.values()) else 1

    def as_json(self) -> dict[str, object]:
        """Return what `--format json` prints."""
        return {
            "conditions": {name: condition.met for name, condition in self.conditions.items()},
            "commit": self.commit,
            "details": {name: condition._asdict() for name, condition in self.conditions.items()},
            "notes": self.notes,
        }

    def as_text(self) -> str:
        """Return a line for each condition, with the output and the fix below a failed one."""
        lines = [f"A fresh checkout of {self.commit[:12]}:"]
        for name, condition in self.conditions.items():
            lines += _condition_lines(name, condition)
        lines += [f"note: {note}" for note in self.notes]
        text = "\n".join(lines)
        return text.replace("##[", "## [")  # GitHub's runner takes it for a command, even mid-line


def _condition_lines(name: str, condition: Condition) -> Iterator[str]:
    answer = "yes" if condition.met else "NO"
    yield f"{answer:<4}{TITLES[name]} ({condition.seconds:.1f} s): {condition.evidence}"
    if condition.output:
        yield textwrap.indent(condition.output, "    | ", lambda _: True)
    if condition.log:
        yield f"    log: {one_line(condition.log)}"
    if condition.fix:
        yield f"    fix: {one_line(condition.fix)}"
