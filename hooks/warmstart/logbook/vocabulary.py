"""The words of `vocabulary.txt`, and the form in which text is compared with them."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from unicodedata import normalize

from warmstart.config import FIELDS

_ACCENTED = "áàâãäçéèêëíìîïıñóòôõöúùûüşğ"
_UNACCENTED = "aaaaaceeeeiiiiinooooouuuusg"
_FOLD = str.maketrans(_ACCENTED, _UNACCENTED, "'’\u0307")
_NOT_NAMES = ("filler", "common", "instruction")
_WORD = re.compile(r"[^\W_]+")


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """The words of `text` in lower case, without accents, punctuation, emphasis or emoji."""
    if text.isascii():
        return " ".join(_WORD.findall(text.lower().replace("'", "")))
    words = _WORD.findall(normalize("NFC", text).casefold().translate(_FOLD))
    return "".join(words) if words and all(map(is_unspaced, words)) else " ".join(words)


def is_unspaced(word: str) -> bool:
    """Whether `word` is Chinese, Japanese or Korean, in which spaces do not mark off words."""
    return word >= "\u3000"


def wordings(key: str, language: str) -> list[str]:
    """How `language` says `key`, as written in the vocabulary."""
    return [each.strip() for each in _languages()[language].get(key, "").split(",") if each]


@cache
def phrases(key: str) -> frozenset[str]:
    """Every language's wordings of `key`, in plain form."""
    return frozenset(plain(each) for name in _languages() for each in wordings(key, name))


def suggests(key: str, words: str) -> bool:
    """Whether plain text holds one of the hints under `key`."""
    padded = f" {words} "
    return any(
        first in padded and (not others or any(other in padded for other in others))
        for first, others in _hints(key)
    )


@cache
def _hints(key: str) -> list[tuple[str, list[str]]]:
    hints = []
    for hint in (each for name in _languages() for each in wordings(key, name)):
        firsts, _, others = hint.partition("+")
        needed = [_needle(other) for other in others.split("/") if other]
        hints += [(_needle(first), needed) for first in firsts.split("/")]
    return hints


def _needle(hint: str) -> str:
    words = plain(hint)
    return words if is_unspaced(words) else f" {words}" + " " * (hint[-1] != "*")


@lru_cache(maxsize=4096)
def is_template(name: str) -> bool:
    """Whether a heading opens a form to copy, such as "Entry template" or "ADR-NNN: Title"."""
    words = plain(name[:160].partition("(")[0])
    is_blank = re.search(r"YYYY|[-_ ](?:NNN|XXX)|\b[A-Z]{1,3}-0*(?:N+|X+)\b", name)
    return bool(is_blank) or words in phrases("template") or suggests("template~", words)


def is_label(name: str) -> bool:
    """Whether `name` is, word for word, that of a field or of a part of a decision."""
    keys = (key for key in _languages()["en"] if key in FIELDS or key.startswith("entry."))
    words = plain(name)
    return any(words in phrases(key) for key in keys)


def languages() -> list[str]:
    """The codes of the languages, English first."""
    return list(_languages())


def preferred(key: str, language: str) -> str:
    """The wording to write for `key`."""
    return (wordings(key, language) or wordings(key, "en"))[0]


def language_of(names: Iterable[str], lines: Sequence[str] = ()) -> str:
    """The language that has most of these labels, or else of the words in `lines`; or English."""
    names = [f" {plain(name[:80])} " for name in list(dict.fromkeys(names))[:30]]
    prose = f" {plain(' '.join(lines[:200])[:5000])} "

    def score(language: str) -> tuple[int, int]:
        keys = [key for key in _languages()[language] if key not in _NOT_NAMES]
        known = {plain(each) for key in keys for each in wordings(key, language)}
        named = (max((len(w) for w in known if contains(name, w)), default=0) for name in names)
        return sum(named), sum(prose.count(_needle(w)) for w in wordings("common", language))

    return max(languages(), key=score)


def contains(padded: str, phrase: str) -> bool:
    """Whether plain text, with a space at each end, holds `phrase` as whole words."""
    return phrase in padded if is_unspaced(phrase) else f" {phrase} " in padded


@cache
def _languages() -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    path = os.path.join(os.path.dirname(__file__), "vocabulary.txt")
    with open(path, encoding="utf-8") as file:
        for line in file.read().replace(",\n ", ",").splitlines():
            if line.startswith("["):
                keys = found[line.strip("[]")] = {}
            elif line and not line.startswith("#"):
                key, _, keys[key] = line.partition(": ")
    return found
