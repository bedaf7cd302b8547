"""Find the field that a heading names."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from warmstart.config import FIELDS
from warmstart.format.vocabulary import is_unspaced, normalize_heading, phrases

FieldNames = Mapping[Any, Sequence[str]]
NO_FIELD_NAMES: FieldNames = {}

# The heading that warmstart writes for each field.
HEADINGS: dict[str, str] = {field: field.title() for field in FIELDS} | {
    "read": "Read first",
    "plan": "Plan file",
    "exit_tests": "Exit tests",
}

_NUMBERING = r"^\W*(?:\d[\d.]*|[A-Z][.)]|[IVX]+\.|[一二三四五六七八九十]+、)"
_REMARK = r"[—–:：|(（]| --? "
_CONJUNCTION = r"[/&,+·、／与與和]| (?:and|y|e|et|und|ve|및) "
_MAX_NAME_LENGTH = 160
_MAX_FORMS = 40


def heading_for(field: str, field_names: FieldNames) -> str:
    """Return a field's title for writing: the team's first name for it, or the standard one."""
    return (field_names.get(field) or [HEADINGS[field]])[0]


def field_named(title: str, field_names: FieldNames = NO_FIELD_NAMES) -> str | None:
    """Return the field that a heading names, if any. The team's names win over the vocabulary.

    Case, accents, emoji, numbering and a remark after the name make no difference.
    """
    if len(title) > _MAX_NAME_LENGTH:
        return None
    name = re.split(_REMARK, re.sub(_NUMBERING, "", title))[0]
    forms = {title, normalize_heading(title), normalize_heading(name)} - {""}
    for field, names in field_names.items():
        if any((normalize_heading(each) or each) in forms for each in names):
            return str(field)
    return _vocabulary_field(name)


@lru_cache(maxsize=4096)
def _vocabulary_field(name: str) -> str | None:
    if normalize_heading(name) == "waiting":  # in "Waiting / Blocked", it is what stays open
        return "waiting"
    first, *others = map(_listed_field, re.split(_CONJUNCTION, name))  # "Blockers / Risks"
    return _listed_field(name) or (first if {*others} <= {first, None} else None)


def _listed_field(name: str) -> str | None:
    """Return the field with this name, ignoring words such as "current" at either end."""
    forms = [normalize_heading(name)]
    for form in forms:
        if form in _field_by_name():
            return _field_by_name()[form]
        if len(forms) < _MAX_FORMS:
            forms += [each for each in _without_filler(form) if each and each not in forms]
    return None


def _without_filler(normalized: str) -> list[str]:
    """Return each way to drop one filler word from the start or the end."""
    fillers = phrases("filler")
    if is_unspaced(normalized):
        cuts = range(1, min(len(normalized), 5))
        tails = [normalized[length:] for length in cuts if normalized[:length] in fillers]
        return tails + [normalized[:-length] for length in cuts if normalized[-length:] in fillers]
    (first, _, tail), (head, _, last) = normalized.partition(" "), normalized.rpartition(" ")
    return [rest for word, rest in ((first, tail), (last, head)) if word in fillers]


@cache
def _field_by_name() -> dict[str, str]:
    fields = [field for field in reversed(FIELDS) if field != "waiting"]
    return {name: field for field in fields for name in phrases(field)}
