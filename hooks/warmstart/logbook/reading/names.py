"""Which field a heading or a label names."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from warmstart.config import FIELDS
from warmstart.logbook.reading.dates import DATE
from warmstart.logbook.vocabulary import is_unspaced, phrases, plain, suggests

FieldNames = Mapping[Any, Sequence[str]]
NO_NAMES: FieldNames = {}

HEADINGS: dict[str, str] = {f: "Read first" if f == "read" else f.title() for f in FIELDS}
CANONICAL = {title: field for field, title in HEADINGS.items()}

# In a heading with words of several fields the first of these wins: "Decisions still pending".
_PRECEDENCE = (
    "avoid~", "files~", "pending!", "done!", "pending~", "next~", "decisions~", "verification~",
    "objective~", "done~",
)  # fmt: skip
_NUMBERING = r"^\W*(?:\d[\d.]*|[A-Z][.)]|[IVX]+\.|[一二三四五六七八九十]+、)"
_CONJUNCTION = r"[/&,+·、／与與和]| (?:and|y|e|et|und|ve|및) "
_LONGEST = 160
_MOST_WORDS = 7


class Meaning(NamedTuple):
    """A field, and whether the name is one of its names or only suggests it."""

    field: str
    exact: bool


class Names:
    """The vocabulary's names for the fields, under those that a team has configured."""

    def __init__(self, field_names: FieldNames) -> None:
        self._own = {plain(n) or n: field for field, names in field_names.items() for n in names}

    def meaning(self, name: str) -> Meaning | None:
        """What `name` stands for, if anything."""
        if len(name) > _LONGEST:
            return None
        if self._own:
            for form in (name, plain(name), plain(_clauses(name)[0])):
                if form in self._own:
                    return Meaning(self._own[form], True)
        return Meaning(CANONICAL[name], True) if name in CANONICAL else _meaning(name)


@lru_cache(maxsize=4096)
def _meaning(name: str) -> Meaning | None:
    first, *later = _clauses(name)
    if field := _named(plain(first)):
        return Meaning(field, True)
    suggested = _suggested(plain(first))
    for position, each in enumerate(re.split(_CONJUNCTION, first)):  # "Blockers / Risks"
        if field := _named(plain(each)):
            return Meaning(field, position == 0 and suggested in (None, field))
    states = (_named(plain(clause)) for clause in later)  # "Phase 2: search (done)"
    field = suggested or next((f for f in states if f in ("done", "pending", "next")), None)
    return Meaning(field, False) if field else None


def _clauses(name: str) -> list[str]:
    """The name without numbering, dates and paths, cut at dashes, colons and brackets."""
    name = re.sub(DATE, "", name) if re.search(r"\d{4}", name) else name
    name = re.sub(r"`[^`]*[/.][^`]*`", "", name) if "`" in name else name
    name = re.sub(_NUMBERING, "", name)
    name = re.sub(r"(?<=[A-Za-z])\.(?=[a-z])", "", name)  # "Next.js" names no field
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name) if name.isalpha() else name
    return [each for each in re.split(r"[—–:：|()（）]| --? ", name) if plain(each)] or [""]


def _named(words: str) -> str | None:
    """The field of which `words` is a name, once filler is dropped from either end."""
    forms = [words]
    for form in forms:
        if form in _names():
            return _names()[form]
        forms += [shorter for shorter in _trimmed(form) if shorter and shorter not in forms]
        if len(forms) > 40:
            break
    return None


def _trimmed(words: str) -> list[str]:
    fillers = phrases("filler")
    if is_unspaced(words):
        cuts = range(1, min(len(words), 5))
        return [words[n:] for n in cuts if words[:n] in fillers] + [
            words[:-n] for n in cuts if words[-n:] in fillers
        ]
    (first, _, tail), (head, _, last) = words.partition(" "), words.rpartition(" ")
    return [tail] * (first in fillers) + [head] * (last in fillers)


def _suggested(words: str) -> str | None:
    if words.count(" ") >= _MOST_WORDS or (is_unspaced(words) and len(words) > 3 * _MOST_WORDS):
        return None
    return next((key[:-1] for key in _PRECEDENCE if suggests(key, words)), None)


@cache
def _names() -> dict[str, str]:
    return {name: field for field in reversed(FIELDS) for name in phrases(field)}
