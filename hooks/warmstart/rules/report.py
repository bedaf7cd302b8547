"""Findings as text, as JSON and as GitHub annotations."""

import json
import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from warmstart.rules.finding import Finding
from warmstart.text.terminal import one_line, printable

ANNOTATION_LENGTH = 4000


class Report(NamedTuple):
    """Weighed findings, and notes on what was skipped or why a change passed."""

    findings: Sequence[Finding]
    notes: Sequence[str] = ()

    @property
    def exit_code(self) -> int:
        """1 if any finding is an error."""
        return int(any(found.severity == "error" for found in self.findings))

    def as_data(self) -> dict[str, object]:
        """What `--format json` prints."""
        return {"findings": [found._asdict() for found in self.findings], "notes": self.notes}


def print_report(report: Report, style: str = "text") -> int:
    """Print the report as `text`, `json` or `github`, and return its exit code."""
    if style == "json":
        print(json.dumps(report.as_data(), indent=2))
        return report.exit_code
    lines = list(as_lines(report))
    if style == "github" or os.environ.get("GITHUB_ACTIONS"):
        lines = [_disarmed(line) for line in lines]
    if style == "github":
        lines += map(_annotation, report.findings)
    for line in lines:
        print(line)
    return report.exit_code


def as_lines(report: Report) -> Iterator[str]:
    """`path:line: rule: what is wrong`, then the fix, given once for a run that shares it."""
    for fix, run in groupby(report.findings, key=lambda found: found.fix):
        for found in run:
            suffix = " (warning)" if found.severity == "warning" else ""
            place = f"{one_line(found.path)}:{found.line}"
            yield f"{place}: {found.rule}: {one_line(found.message)}{suffix}"
        yield "  fix: " + printable(fix).replace("\n", "\n       ")
    yield from (f"warmstart: {one_line(note)}" for note in report.notes)


def _disarmed(text: str) -> str:
    """GitHub's runner obeys `##[command]` anywhere, and `::command::` at the start of a line."""
    lines = text.replace("##[", "## [").split("\n")
    return "\n".join(f"| {line}" if line.lstrip().startswith("::") else line for line in lines)


def _annotation(found: Finding) -> str:
    path = _escaped(found.path).replace(":", "%3A").replace(",", "%2C")
    text = _escaped(f"{found.message}\nfix: {found.fix}"[:ANNOTATION_LENGTH])
    return f"::{found.severity} file={path},line={found.line},title={found.rule}::{text}"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A")
