"""Whether an edit changed what a handoff says, and not only how it looks."""

import re
from collections.abc import Iterable

from warmstart.errors import WarmstartError
from warmstart.git.changes import Change
from warmstart.logbook.records import Handoff
from warmstart.logbook.store import Logbook
from warmstart.logbook.wording import is_filler
from warmstart.text.encoding import decode
from warmstart.text.lines import lines_of

TOOL_FIELDS = ("files", "verification")
FAILING_TEST = "Failing test: "  # opens the pending items that `handoff` writes by itself
MORE_FAILING = f"{FAILING_TEST}and more, which `warmstart verify` shows"
AGAIN = " (again)"  # ends an item that is raised after the same words were closed
TICK = r"\[[xX]\]|[✅✔✓☑]|~~"
_MONTH = r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATES = (
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?(?:日|t(?=\d))?|\b\d\d?[-/.]\d\d?[-/.]\d{4}\b"
    rf"|{_MONTH} {_DAY},? \d{{4}}|\b{_DAY} {_MONTH},? \d{{4}}"
    r"|\d\d?:\d\d(?::\d\d)?(?: ?(?:z|utc|am|pm)\b)?"
)


def wording(text: str) -> str:
    """The words of `text`, without case, spacing, punctuation or dates."""
    spaced = " ".join(text.casefold().split())
    return " ".join(re.findall(r"[^\W_]+", re.sub(DATES, " ", spaced)))


def is_listed_failure(text: str) -> bool:
    """Whether `handoff` wrote this item by itself. With a word added, it is the author's."""
    if not text.startswith(FAILING_TEST):
        return False
    text = text.replace(AGAIN, "")
    return text == MORE_FAILING or bool(re.fullmatch(rf"{FAILING_TEST}(`+)(?:(?!\1).)+\1", text))


def substance(logbook: Logbook, text: str, path: str) -> frozenset[str]:
    """What the author says in one version of a handoff, in no order."""
    config = logbook.config
    name = f"substance {config.field_names} {path == config.paths.progress}"
    return frozenset(
        logbook.repo.cache.remember(name, text, lambda: _statements(logbook, text, path))
    )


def changed_in_substance(logbook: Logbook, changes: Iterable[Change]) -> list[str]:
    """The paths, among changes to handoff files, that say something else afterwards.

    A file that only moved does not. One that git has not hashed is read from the snapshot.
    """
    pairs = [(change, *_before_and_after(logbook, change)) for change in changes]
    moved = [before for change, before, _ in pairs if change.status == "D"]
    return [
        change.path
        for change, before, after in pairs
        if after and after != before and after not in moved
    ]


def _statements(logbook: Logbook, text: str, path: str) -> list[str]:
    handoff = logbook.parse(text, path)
    if _is_free_form(logbook, handoff, path):
        return _free_form_statements(handoff, text)
    lines = lines_of(text)
    said = [
        (section.field + _tick(lines[item.line - 1]), item.text)
        for section in handoff.sections
        if section.field not in TOOL_FIELDS
        for item in section.items
        if not is_listed_failure(item.text)
    ]
    said += [("why", decision.why) for decision in handoff.decisions]
    return [
        f"{field} {words}"
        for field, item in said
        if (words := wording(item)) and not is_filler(item)
    ]


def _is_free_form(logbook: Logbook, handoff: Handoff, path: str) -> bool:
    """An adopted progress file may hold its news where no field is recognised."""
    found = {section.field for section in handoff.sections}
    return path == logbook.config.paths.progress and not found >= {"objective", "done", "next"}


def _free_form_statements(handoff: Handoff, text: str) -> list[str]:
    tools = [section for section in handoff.sections if section.field in TOOL_FIELDS]
    skipped = {number for section in tools for number in range(section.line, section.end + 1)}
    lines = (line for n, line in enumerate(text.split("\n"), start=1) if n not in skipped)
    return [words + _tick(line) for line in lines if (words := wording(line))]


def _tick(line: str) -> str:
    """Ticking a step off, or striking it out, is news although its words stay."""
    return " ticked" if re.search(TICK, line) else ""


def _before_and_after(logbook: Logbook, change: Change) -> tuple[frozenset[str], frozenset[str]]:
    def blob(oid: str) -> bytes | None:
        found = logbook.repo.read_object(oid) if oid else None
        return found.data if found else None

    def said(data: bytes | None) -> frozenset[str]:
        try:
            return substance(logbook, decode(data or b"", change.path), change.path)
        except WarmstartError:  # an unreadable version in history must not block later commits
            return frozenset()

    if change.mode:
        return said(blob(change.old_oid)), said(blob(change.oid))
    return said(blob(f"HEAD:{change.path}")), said(logbook.snapshot.read(change.path))
