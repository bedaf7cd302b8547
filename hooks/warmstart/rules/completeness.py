"""`missing-field` and `placeholder`: a handoff says something under every required heading."""

from collections.abc import Iterator
from typing import NamedTuple

from warmstart.config import Rule
from warmstart.logbook.branch import Branch
from warmstart.logbook.records import Handoff
from warmstart.logbook.store import Logbook
from warmstart.logbook.wording import is_nothing, is_placeholder
from warmstart.rules.finding import Finding
from warmstart.text.terminal import one_line


class Gap(NamedTuple):
    """A field that still has to be written."""

    rule: Rule
    field: str
    line: int
    message: str


def check(logbook: Logbook, branch: Branch, path: str) -> Iterator[Finding]:
    """One finding for each gap. They share one fix, which closes them all."""
    found = list(gaps(logbook.handoff(path), logbook.config.required_fields))
    if not found:
        return
    from warmstart.rules.drafting import completion  # asks git, so only when it is needed

    fix = completion(logbook, branch, path, {gap.field for gap in found})
    yield from (Finding(gap.rule, path, gap.line, gap.message, fix) for gap in found)


def gaps(handoff: Handoff, required: tuple[str, ...]) -> Iterator[Gap]:
    """Required fields that are absent or empty, and placeholders in any field."""
    for field in required:
        lines = [section.line for section in handoff.sections if section.field == field]
        if not lines:
            yield Gap("missing-field", field, 1, f"there is no `{field}` field")
        elif not handoff.items(field):
            yield Gap("missing-field", field, lines[0], f"`{field}` is empty")
    titles = {decision.line for decision in handoff.decisions}  # `decision-incomplete` has those
    for section in handoff.sections:
        for item in section.items:
            if is_blank(section.field, item.text) and item.line not in titles:
                message = f"`{section.field}` holds the placeholder `{one_line(item.text, 40)}`"
                yield Gap("placeholder", section.field, item.line, message)


def is_blank(field: str, text: str) -> bool:
    """Whether an item is still to be written. "None" is an answer anywhere but as the objective."""
    return is_placeholder(text) or (field == "objective" and is_nothing(text))
