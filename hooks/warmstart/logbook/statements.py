"""Reduce a handoff to what its author says, without formatting, dates or generated items."""

import re
from collections.abc import Iterable

from warmstart.format.parsed import Handoff
from warmstart.format.vocabulary import is_filler
from warmstart.logbook.items import loose_key
from warmstart.logbook.store import Logbook

_GENERATED_FIELDS = ("files", "verification")
FAILING_TEST_PREFIX = "Failing test: "  # starts the pending items that `handoff` generates
MORE_FAILING_TESTS = f"{FAILING_TEST_PREFIX}and more, which `warmstart verify` shows"
_TICK = r"\[[xX]\]|[✅✔✓☑]|~~"
_MONTH = r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE_OR_TIME = (
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?(?:日|t(?=\d))?|\b\d\d?[-/.]\d\d?[-/.]\d{4}\b"
    rf"|{_MONTH} {_DAY},? \d{{4}}|\b{_DAY} {_MONTH},? \d{{4}}"
    r"|\d\d?:\d\d(?::\d\d)?(?: ?(?:z|utc|am|pm)\b)?"
)
# A normalized line that says only when, and perhaps by whom, the file was edited.
_DATE_STAMP = (
    r"(?:(?:last|latest|updated?|modified|edited|revised|reviewed|refreshed|touched|changed|checked"
    r"|written|generated|created|current|status|progress|handoff|session|date|time|timestamp|as|of"
    r"|on|at|today|utc|gmt|[pmce][sd]t|ces?t|\d+z?|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri"
    rf"|sat(?:ur)?|sun)(?:day)?|{_MONTH}"
    r"|最[后後終]更新\w{0,2}|更新(?:日期?|时间|日時)?|日期)(?: |$))++"
    r"(?:by \w+(?: \w+)?)?"
)
_SIGNATURE = r"\([^\s()]++(?: [^\s()]++)?\)\W*+$"  # a name in brackets, after the date
_DATE_LABEL = rf"(?i)\W*+(?:\w++ ){{0,2}}\w++[* ]*+[:：](?:\W|_|{_DATE_OR_TIME})++"


def normalize_item(text: str) -> str:
    """Return the words of `text`, without case, spacing, punctuation or dates."""
    spaced = " ".join(text.casefold().split())
    return " ".join(re.findall(r"[^\W_]+", re.sub(_DATE_OR_TIME, " ", spaced)))


def is_generated_failure(text: str) -> bool:
    """Return whether `handoff` generated this item. Once edited, it counts as the author's."""
    text = " ".join(text.split())  # a formatter may have wrapped it
    if not text.startswith(FAILING_TEST_PREFIX):
        return False
    names_one_test = re.fullmatch(rf"{FAILING_TEST_PREFIX}(`+)(?:(?!\1).)+\1", text)
    return text == MORE_FAILING_TESTS or bool(names_one_test)


def handoff_statements(logbook: Logbook, text: str, path: str) -> frozenset[str]:
    """Return the normalized statements that the author makes in one version of a handoff."""
    config = logbook.config
    name = f"substance {config.field_names} {logbook.is_notes(path)}"
    statements = logbook.repo.cache.get_or_compute(
        name, text, lambda: _extract_statements(logbook, text, path)
    )
    return frozenset(statements)


def without_decisions(statements: Iterable[str]) -> list[str]:
    """Return the statements that report progress, sorted. A decision reports none."""
    return sorted(text for text in statements if not text.startswith(("why ", "decisions ")))


def _extract_statements(logbook: Logbook, text: str, path: str) -> list[str]:
    handoff = logbook.parse(text, path)
    own = field_statements(handoff)
    return [*own, *_note_statements(handoff, text)] if logbook.is_notes(path) else own


def field_statements(handoff: Handoff) -> list[str]:
    """Return the normalized statements in a handoff's fields."""
    entries = [
        (section.field + _tick_suffix("[x]" if item.ticked else item.text), item.text)
        for section in handoff.sections
        if section.field not in _GENERATED_FIELDS
        for item in section.items
        if not is_generated_failure(item.text)
    ]
    entries += [("why", decision.why) for decision in handoff.decisions]
    return [
        f"{field} {normalized}"
        for field, item in entries
        if (normalized := _without_date_stamps(item)) and not is_filler(item)
    ]


def _without_date_stamps(text: str) -> str:
    """Return the normalized text, without lines such as `Last updated: 2027-01-04`."""
    lines = (line for line in text.split("\n") if not _is_date_stamp(line))
    return normalize_item(loose_key("\n".join(lines)))


def _is_date_stamp(line: str) -> bool:
    if not re.search(rf"(?i){_DATE_OR_TIME}|{_MONTH} \d", line):
        return False
    unsigned = normalize_item(re.sub(_SIGNATURE, "", line))
    return bool(re.fullmatch(_DATE_STAMP, unsigned) or re.fullmatch(_DATE_LABEL, line))


def _note_statements(handoff: Handoff, text: str) -> list[str]:
    """Return the team's own lines in a file of notes. Any new words there are news."""
    from warmstart.format.document import parse_document  # needed only on a cache miss

    ours = {number for each in handoff.sections for number in range(each.line, each.end + 1)}
    lines = (line for n, line in enumerate(parse_document(text).lines, start=1) if n not in ours)
    return [key + _tick_suffix(line) for line in lines if (key := _without_date_stamps(line))]


def _tick_suffix(line: str) -> str:
    """Return a marker for a ticked or struck-out line, which is news although its text stays."""
    return " ticked" if re.search(_TICK, line) else ""
