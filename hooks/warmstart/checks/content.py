"""Check what one logbook file contains.

The rules are `missing-field`, `placeholder`, `closes-nothing`, `conflict-marker`, `secret`,
`hidden-text` and `over-budget`.
"""

import difflib
import re
from collections.abc import Iterator

from warmstart.checks.decision_log import check_decision_patterns, check_decision_reasons
from warmstart.fixes import command_then_add, flag_args, repair_command
from warmstart.git.repo import Repo
from warmstart.logbook.conflicts import check_conflict_markers
from warmstart.logbook.fields import required_fields, unfilled_fields
from warmstart.logbook.file_budget import check_budget
from warmstart.logbook.finding import Finding
from warmstart.logbook.items import filled_items
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook
from warmstart.text.hidden import find_hidden
from warmstart.text.lines import first_on_each_line
from warmstart.text.sanitize import display_line
from warmstart.text.secrets import find_secrets

# In `Closes: #12`, the label names a ticket and not a pending item.
_TICKETS = r"(?:[\s,]*+(?:https?://\S++|[\w/.-]*+#\d++|[A-Z]++-\d++))++\W*+"


def check_file(state: WorkState, path: str) -> Iterator[Finding]:
    """Run every rule that applies to this kind of file."""
    logbook = state.logbook
    if not logbook.snapshot.exists(path):
        return
    logbook.require_readable(path)
    findings = list(check_text(logbook, path))
    yield from findings
    if logbook.is_notes(path) or any(finding.rule == "conflict-marker" for finding in findings):
        return  # in a conflict, the fields of the two sides cannot be told apart
    kind = logbook.kind(path)
    if kind == "handoff":
        yield from _check_fields(state, path)
    if logbook.holds_decisions(path):
        yield from check_decision_reasons(state, path)
        yield from check_decision_patterns(state, path)
    if kind in ("handoff", "agents"):
        yield from check_budget(logbook, path)


def check_text(logbook: Logbook, path: str) -> Iterator[Finding]:
    """Run the rules that apply to any logbook file, however old."""
    text = logbook.text(path) or ""
    yield from check_conflict_markers(logbook, path, text)
    yield from check_secrets(logbook.repo, path, text)
    yield from check_hidden_text(logbook.repo, path, text)


def _check_fields(state: WorkState, path: str) -> Iterator[Finding]:
    """Yield a finding for each unfilled field. They share one fix, which fills them all."""
    handoff = state.logbook.handoff(path)
    required = required_fields(state, path, handoff)
    if not (unfilled := list(unfilled_fields(handoff, required))):
        return
    from warmstart.checks.handoff_fix import fill_fields_command  # only a finding needs it

    fix = fill_fields_command(state, path, {gap.field for gap in unfilled})
    yield from (Finding(gap.rule, path, gap.line, gap.message, fix) for gap in unfilled)


def check_closes(state: WorkState, path: str) -> Iterator[Finding]:
    """Yield a finding for each `closes` entry of a handoff that no handoff has raised."""
    logbook = state.logbook
    if logbook.kind(path) != "handoff" or logbook.is_notes(path):
        return
    items = filled_items(logbook.handoff(path), "closes")
    if not (items := [item for item in items if not re.fullmatch(_TICKETS, item.text)]):
        return
    for entry in items:
        if state.items.named_by(entry):
            continue
        message = f'"{display_line(entry.text, 60)}" is under Closes, but matches no pending item'
        fix = "delete the entry, or give it the id or the words of the item that it closes"
        open_texts = [item.text for item in state.open_items]
        for nearest in difflib.get_close_matches(entry.text, open_texts, n=1):
            flags = flag_args("--closes", display_line(nearest))
            command = command_then_add(logbook.repo, path, "handoff", "--file", path, *flags)
            fix = f"delete the entry; to close the nearest open item, run: {command}"
        yield Finding("closes-nothing", path, entry.line, message, fix)


def check_secrets(repo: Repo, path: str, text: str) -> Iterator[Finding]:
    """Yield a finding for each line on which a credential starts, without repeating it."""
    secrets = find_secrets(text)
    for index, line, column in first_on_each_line(text, [span.start for span in secrets]):
        message = f"column {column} holds {secrets[index].kind}; if it was ever pushed, revoke it"
        yield Finding("secret", path, line, message, repair_command(repo, "secret", path))


def check_hidden_text(repo: Repo, path: str, text: str) -> Iterator[Finding]:
    """Yield a finding for each line with text that an agent reads and a reviewer does not see."""
    spans = find_hidden(text)
    for index, line, column in first_on_each_line(text, [span.start for span in spans]):
        hidden = spans[index]
        message = f"column {column} holds {hidden.kind} (U+{ord(text[hidden.start]):04X})"
        yield Finding("hidden-text", path, line, message, repair_command(repo, "hidden-text", path))
