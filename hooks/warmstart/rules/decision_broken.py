"""Check that a change keeps to the decisions on its files (`decision-broken`)."""

import json
from collections.abc import Iterable, Iterator, Sequence

from warmstart.errors import WarmstartError
from warmstart.fixes import flag_args, warmstart_command
from warmstart.git.history import Change
from warmstart.git.snapshots import Commit, Snapshot
from warmstart.logbook.checks import ChangedFile, Violation, find_violations, governs
from warmstart.logbook.ledger import is_named
from warmstart.logbook.store import Logbook
from warmstart.logbook.waivers import overrides
from warmstart.markdown.model import Decision
from warmstart.rules.finding import Finding
from warmstart.text.sanitize import display_line

_MAX_FINDINGS = 20  # for one decision


def violations_in(
    decision: Decision, logbook: Logbook, before: Snapshot, changes: Iterable[Change]
) -> list[Violation]:
    """Return where `changes`, from `before` to the logbook's snapshot, break a decision."""
    files = (
        ChangedFile(
            change.path,
            read_text(before, change.old_path),
            read_text(logbook.snapshot, change.path),
            change.old_path,
        )
        for change in changes
        if governs(decision, change.path, change.old_path)
        if is_checked(logbook, change.path) or is_checked(logbook, change.old_path)
    )
    return find_violations(decision, files) if decision.has_checks else []


def remaining_violations(
    start: Commit,
    violations: Sequence[Violation],
    decision: Decision,
    logbook: Logbook,
    changes: Iterable[Change],
) -> list[Violation]:
    """Return the `violations` that remain when the same files are compared with `start` instead."""
    if not violations:
        return []
    if isinstance(end := logbook.snapshot, Commit):
        changes = [
            change
            for change in changes
            if any(start.entry(path) != end.entry(path) for path in (change.old_path, change.path))
        ]
    # A rename may have been made before `start`.
    changes = [c if start.exists(c.old_path) else c._replace(old_path=c.path) for c in changes]
    keys = {violation.key for violation in violations_in(decision, logbook, start, changes)}
    return [violation for violation in violations if violation.key in keys]


def is_checked(logbook: Logbook, path: str) -> bool:
    """Return whether checks apply to a file. One that records decisions has to quote them."""
    return logbook.kind(path) not in ("handoff", "decisions", "archive")


def override_reason(decision: Decision, texts: Iterable[str]) -> str | None:
    """Return the reason in a line `Overrides: ID (reason)` that names the decision, if any."""
    found = (override for text in texts for override in overrides(text))
    return next((reason for name, reason in found if is_named(decision, name)), None)


def broken_findings(
    logbook: Logbook, decision: Decision, violations: Sequence[Violation]
) -> Iterator[Finding]:
    """Yield a finding for each violation, with the decision's reason and how to get past it."""
    name = display_line(decision.id)
    supersede = ("decide", "<new ruling>", "--why", "<reason>", *flag_args("--supersedes", name))
    fix = (
        "undo the change, or take one of two ways through, which the reviewer will see:\n"
        f"supersede the decision: {warmstart_command(logbook.repo, *supersede)}\n"
        "or make an exception, with this line in a commit message or the pull request's body:\n"
        f"Overrides: {name} (reason)"
    )
    against = f'against the decision "{display_line(decision.title, 100)}"'
    reason = f": {display_line(decision.why, 300)}" if decision.why else ""
    for violation in violations[:_MAX_FINDINGS]:
        place = f" in `{display_line(violation.added_line, 100)}`" if violation.added_line else ""
        message = f"this change {display_line(violation.action)}{place}, {against}{reason}"
        yield Finding("decision-broken", violation.path, violation.line, message, fix)


def read_text(snapshot: Snapshot, path: str) -> str:
    """Return a file's text, or "" if it is missing, binary or a link out of the repository."""
    try:
        data = snapshot.read(path) or b""
    except WarmstartError:
        return ""
    text = data.decode(json.detect_encoding(data), "replace")
    return "" if "\0" in text else text
