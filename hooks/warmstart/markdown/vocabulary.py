"""Known headings and placeholders, by language (+ `vocabulary.txt`)."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from unicodedata import normalize

from warmstart.config import FIELDS

# The words of `vocabulary.txt`, and the form in which text is compared with them.


_ACCENTED = "áàâãäçéèêëíìîïıñóòôõöúùûüşğ"
_UNACCENTED = "aaaaaceeeeiiiiinooooouuuusg"
_FOLD = str.maketrans(_ACCENTED, _UNACCENTED, "'’\u0307")
_NOT_NAMES = ("filler", "common", "instruction")
_WORD = re.compile(r"[^\W_]+")


@lru_cache(maxsize=4096)
def normalize_heading(text: str) -> str:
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
    return frozenset(
        normalize_heading(each) for name in _languages() for each in wordings(key, name)
    )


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
    words = normalize_heading(hint)
    return words if is_unspaced(words) else f" {words}" + " " * (hint[-1] != "*")


@lru_cache(maxsize=4096)
def is_template(name: str) -> bool:
    """Whether a heading opens a form to copy, such as "Entry template" or "ADR-NNN: Title"."""
    words = normalize_heading(name[:160].partition("(")[0])
    is_blank = re.search(r"YYYY|[-_ ](?:NNN|XXX)|\b[A-Z]{1,3}-0*(?:N+|X+)\b", name)
    return bool(is_blank) or words in phrases("template") or suggests("template~", words)


def is_label(name: str) -> bool:
    """Whether `name` is, word for word, that of a field or of a part of a decision."""
    keys = (key for key in _languages()["en"] if key in FIELDS or key.startswith("entry."))
    words = normalize_heading(name)
    return any(words in phrases(key) for key in keys)


def languages() -> list[str]:
    """The codes of the languages, English first."""
    return list(_languages())


def preferred(key: str, language: str) -> str:
    """The wording to write for `key`."""
    return (wordings(key, language) or wordings(key, "en"))[0]


def language_of(names: Iterable[str], lines: Sequence[str] = ()) -> str:
    """The language that has most of these labels, or else of the words in `lines`; or English."""
    names = [f" {normalize_heading(name[:80])} " for name in list(dict.fromkeys(names))[:30]]
    prose = f" {normalize_heading(' '.join(lines[:200])[:5000])} "

    def score(language: str) -> tuple[int, int]:
        keys = [key for key in _languages()[language] if key not in _NOT_NAMES]
        known = {normalize_heading(each) for key in keys for each in wordings(key, language)}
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


# Items that say there is nothing to say, and items that were never filled in.


_LONGEST = 300
_BRACKETS = ("[]", "()", "{}", "（）", "【】")


def is_nothing(text: str) -> bool:
    """Whether the item only says that there is nothing: "None", "N/A", "Not run", "无"."""
    if len(text) > _LONGEST:
        return False
    return text.strip("*_` \t") in ("-", "--", "–", "—", "∅") or normalize_heading(text) in phrases(
        "nothing"
    )


def is_placeholder(text: str) -> bool:
    """Whether the whole item is a blank to fill in: "TODO", "...", "<what was done>"."""
    bare = text.strip().strip("*_").strip()
    if not bare or len(bare) > _LONGEST or is_nothing(bare):
        return not bare and "___" in text
    words = normalize_heading(bare)
    if not words:
        return not bare.strip(".…?？。` <>[](){}")
    marker, _, rest = words.partition(" ")
    if words in phrases("placeholder") or {marker, rest} <= phrases("placeholder"):
        return True
    return _is_blank(bare.removesuffix("."), words)


def is_filler(text: str) -> bool:
    """Whether a real item should take this one's place."""
    return is_nothing(text) or is_placeholder(text)


def _is_blank(text: str, words: str) -> bool:
    inside = text[1:-1]
    if text.startswith("{{") and text.endswith("}}"):
        return "}}" not in inside
    if text[0] + text[-1] == "<>" and ">" not in inside:
        return not re.match(r"[a-z]+:\S|\S+@\S+$", inside)  # a link or an address is content
    if text[0] + text[-1] not in _BRACKETS or text[-1] in inside:
        return False
    return inside.endswith(("...", "…")) or any(
        f"{words} ".startswith(word if is_unspaced(word) else f"{word} ")
        for word in phrases("instruction")
    )
