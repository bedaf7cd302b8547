"""The rules that judge one logbook file by what it says."""

from collections.abc import Iterator

from warmstart.logbook.branch import Branch
from warmstart.logbook.store import Logbook
from warmstart.rules import (
    completeness,
    conflict_marker,
    decisions,
    hidden_text,
    over_budget,
    secret,
)
from warmstart.rules.finding import Finding


def check_file(logbook: Logbook, branch: Branch, path: str) -> Iterator[Finding]:
    """Every rule that applies to this kind of file."""
    if not logbook.snapshot.exists(path):
        return
    found = list(check_text(logbook, path))
    yield from found
    if any(finding.rule == "conflict-marker" for finding in found):
        return  # its fields cannot be told apart
    kind = logbook.kind(path)
    if kind == "handoff":
        yield from completeness.check(logbook, branch, path)
    if kind in ("handoff", "decisions"):
        yield from decisions.incomplete(logbook, path)
    if kind in ("handoff", "agents"):
        yield from over_budget.check(logbook, path)


def check_text(logbook: Logbook, path: str) -> Iterator[Finding]:
    """The rules that hold for any logbook file, however old."""
    text = logbook.text(path) or ""
    yield from conflict_marker.check(logbook.repo, path, text)
    yield from secret.check(logbook.repo, path, text)
    yield from hidden_text.check(logbook.repo, path, text)
