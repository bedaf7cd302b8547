"""Find where changes to files break a decision's checks: `Forbids`, `Keeps` and `Frozen`.

Matching is literal. This module reads no file, and is cheap enough to import in any hook.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from warmstart.digest import hexdigest
from warmstart.markdown.model import Decision
from warmstart.text.globs import path_matches


class ChangedFile(NamedTuple):
    """Hold a file's text before and after a change. A missing or binary file's text is ""."""

    path: str
    before: str
    after: str
    renamed_from: str = ""


class Violation(NamedTuple):
    """Hold the place where a change breaks a check, and what the change does there."""

    path: str
    line: int  # of the new text; for text that was removed, of the old
    action: str  # as in 'adds "OFFSET "'
    added_line: str = ""

    @property
    def key(self) -> tuple[str, str, str]:
        """Return what stays the same when the change is measured from another commit."""
        return self.path, self.action, self.added_line

    @property
    def digest(self) -> str:
        """Return a short hash that stays the same when an added line moves to another file."""
        return hexdigest(ascii((self.action, self.added_line or self.path)).encode())[:8]


def find_violations(decision: Decision, changes: Iterable[ChangedFile]) -> list[Violation]:
    """Return where `changes` break the checks of a decision. Pass only files that did change.

    Text that moves within the governed files, or between them, breaks nothing. Nor does what the
    decision lists as existing.
    """
    governed = [change for change in changes if governs(decision, change.path, change.renamed_from)]
    violations: list[Violation] = []
    for text in decision.forbids:
        violations += _additions(text, governed)
    for text in decision.keeps:
        violations += _removals(text, governed)
    if decision.frozen:
        violations += [
            Violation(change.path, _first_changed_line(change), "changes a frozen file")
            for change in governed
        ]
    existing, new = Counter(decision.existing), []
    for violation in violations:
        existing[violation.digest] -= 1
        if existing[violation.digest] < 0:
            new.append(violation)
    return new


def governs(decision: Decision, *paths: str) -> bool:
    """Return whether a decision applies to any of `paths`."""
    return any(path_matches(decision.applies_to, path) for path in paths if path)


def lines_with(text: str, content: str) -> list[tuple[int, str]]:
    """Return each line of `content` that contains `text`, numbered and with single spaces."""
    lines = content.split("\n") if text in content else []
    return [
        (number, " ".join(line.split()))
        for number, line in enumerate(lines, start=1)
        if text in line
    ]


def _additions(text: str, changes: Sequence[ChangedFile]) -> Iterator[Violation]:
    """Yield the new lines that contain `text`, except those that another file lost."""
    lost: Counter[str] = Counter()
    added = []
    for change in changes:
        old = Counter(line for _, line in lines_with(text, change.before))
        for number, line in lines_with(text, change.after):
            old[line] -= 1
            if old[line] < 0:
                added.append((change.path, number, line))
        lost += +old
    for path, number, line in added:
        lost[line] -= 1
        if lost[line] < 0:
            yield Violation(path, number, f'adds "{text}"', line)


def _removals(text: str, changes: Sequence[ChangedFile]) -> Iterator[Violation]:
    """Yield the files that lose their last `text`, unless another file gains it."""
    if any(change.after.count(text) > change.before.count(text) for change in changes):
        return
    for change in changes:
        if text not in change.after and (found := lines_with(text, change.before)):
            yield Violation(change.path, found[0][0], f'removes the last "{text}"')


def _first_changed_line(change: ChangedFile) -> int:
    pairs = zip_longest(change.before.split("\n"), change.after.split("\n"))
    return next((number for number, (old, new) in enumerate(pairs, start=1) if old != new), 1)
