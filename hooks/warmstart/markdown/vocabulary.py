"""Look up the headings, labels and placeholders of `vocabulary.txt`, in every language."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from unicodedata import normalize

from warmstart.config import FIELDS

_ACCENTED = "áàâãäçéèêëíìîïıñóòôõöúùûüşğ"
_UNACCENTED = "aaaaaceeeeiiiiinooooouuuusg"
_STRIP_ACCENTS = str.maketrans(_ACCENTED, _UNACCENTED, "'’\u0307")
_NON_LABEL_KEYS = ("filler", "common", "instruction")
_WORD = re.compile(r"[^\W_]+")
_MAX_FILLER_LENGTH = 300
_FOR_NOW = r" (?:currently|identified|so far|(?:for|right) now|at (?:present|this time|the moment))"
_DASHES = ("-", "--", "–", "—", "∅")
_BRACKETS = ("[]", "()", "{}", "（）", "【】")


@lru_cache(maxsize=4096)
def normalize_heading(text: str) -> str:
    """Return `text` in lower case, without accents, punctuation, emphasis or emoji."""
    if text.isascii():
        return " ".join(_WORD.findall(text.lower().replace("'", "")))
    words = _WORD.findall(normalize("NFC", text).casefold().translate(_STRIP_ACCENTS))
    return "".join(words) if all(map(is_unspaced, words)) else " ".join(words)


def normalize_name(text: str) -> str:
    """Normalize a heading or a label, up to any remark in parentheses."""
    return normalize_heading(text.partition("(")[0])


def is_unspaced(word: str) -> bool:
    """Return whether `word` is Chinese, Japanese or Korean, where spaces do not delimit words."""
    return word >= "\u3000"


def _wordings(key: str, language: str) -> list[str]:
    """Return the wordings of `key` in `language`, as the vocabulary spells them."""
    listed = _load_vocabulary()[language].get(key, "")
    return [wording.strip() for wording in listed.split(",") if wording]


def _all_wordings(key: str) -> list[str]:
    return [wording for language in _load_vocabulary() for wording in _wordings(key, language)]


@cache
def month_numbers() -> dict[str, int]:
    """Map the first letters of each month's name, in any language, to its number."""
    return {
        normalize_heading(name): number
        for language in _load_vocabulary()
        for number, name in enumerate(_wordings("months", language), 1)
    }


@cache
def phrases(key: str) -> frozenset[str]:
    """Return the normalized wordings of `key` in all languages."""
    return frozenset(map(normalize_heading, _all_wordings(key)))


def preferred_wording(key: str, language: str) -> str:
    """Return the wording to write for `key`, falling back to English."""
    return (_wordings(key, language) or _wordings(key, "en"))[0]


def contains_phrase(padded: str, phrase: str) -> bool:
    """Return whether normalized text, padded with spaces, contains `phrase` as whole words."""
    return phrase in padded if is_unspaced(phrase) else f" {phrase} " in padded


def has_hint(key: str, normalized: str) -> bool:
    """Return whether normalized text contains one of the hints listed under `key`."""
    padded = f" {normalized} "
    return any(
        first in padded and (not others or any(other in padded for other in others))
        for first, others in _hints(key)
    )


@cache
def _hints(key: str) -> list[tuple[str, list[str]]]:
    """Parse each hint `a/b+c/d` into a string to find and others of which one must occur too."""
    hints = []
    for hint in _all_wordings(key):
        firsts, _, others = hint.partition("+")
        required = [_search_string(other) for other in others.split("/") if other]
        hints += [(_search_string(first), required) for first in firsts.split("/")]
    return hints


def _search_string(hint: str) -> str:
    """Pad a hint with spaces so that it matches whole words, or a prefix if it ends in `*`."""
    normalized = normalize_heading(hint)
    if is_unspaced(normalized):
        return normalized
    return f" {normalized}" if hint.endswith("*") else f" {normalized} "


@lru_cache(maxsize=4096)
def is_template(name: str) -> bool:
    """Return whether a heading opens a form to copy: "Entry template", "ADR-NNN: Title"."""
    normalized = normalize_name(name[:160])
    has_blank = re.search(r"YYYY|[-_ ](?:NNN|XXX)|\b[A-Z]{1,3}-0*(?:N+|X+)\b", name)
    return bool(has_blank) or normalized in phrases("template") or has_hint("template~", normalized)


def is_label(name: str) -> bool:
    """Return whether `name` is exactly the name of a field or of a part of a decision."""
    keys = (key for key in _load_vocabulary()["en"] if key in FIELDS or key.startswith("entry."))
    normalized = normalize_heading(name)
    return any(normalized in phrases(key) for key in keys)


def language_of(names: Iterable[str], lines: Sequence[str] = ()) -> str:
    """Guess the language from these labels, then from the words in `lines`. Default to English."""
    names = [f" {normalize_heading(name[:80])} " for name in list(dict.fromkeys(names))[:30]]
    prose = f" {normalize_heading(' '.join(lines[:200])[:5000])} "

    def score(language: str) -> tuple[int, int]:
        keys = [key for key in _load_vocabulary()[language] if key not in _NON_LABEL_KEYS]
        known = {normalize_heading(wording) for key in keys for wording in _wordings(key, language)}
        lengths = (
            max((len(word) for word in known if contains_phrase(name, word)), default=0)
            for name in names
        )
        common_words = map(_search_string, _wordings("common", language))
        return sum(lengths), sum(map(prose.count, common_words))

    return max(_load_vocabulary(), key=score)  # English is first, so it wins a tie


def is_nothing(text: str) -> bool:
    """Return whether an item only says that there is nothing: "None", "N/A", "Not run", "无"."""
    if len(text) > _MAX_FILLER_LENGTH:
        return False
    words = re.sub(_FOR_NOW, "", normalize_heading(text))
    return text.strip("*_` \t") in _DASHES or words in phrases("nothing")


def is_placeholder(text: str) -> bool:
    """Return whether a whole item is a blank to fill in: "TODO", "...", "<what was done>"."""
    bare = text.strip().strip("*_").strip()
    if not bare or len(bare) > _MAX_FILLER_LENGTH or is_nothing(bare):
        return not bare and "___" in text
    normalized = normalize_heading(bare)
    if not normalized:
        return not bare.strip(".…?？。` <>[](){}")
    marker, _, rest = normalized.partition(" ")
    if normalized in phrases("placeholder") or {marker, rest} <= phrases("placeholder"):
        return True
    return _is_bracketed_prompt(bare.removesuffix("."), normalized)


def is_filler(text: str) -> bool:
    """Return whether an item is "None" or a placeholder, which a real item should replace."""
    return is_nothing(text) or is_placeholder(text)


def _is_bracketed_prompt(text: str, normalized: str) -> bool:
    inside = text[1:-1]
    if text.startswith("{{") and text.endswith("}}"):
        return "}}" not in inside
    if text[0] + text[-1] == "<>" and ">" not in inside:
        return not re.match(r"[a-z]+:\S|\S+@\S+$", inside)  # a link or an address is content
    if text[0] + text[-1] not in _BRACKETS or text[-1] in inside:
        return False
    return inside.endswith(("...", "…")) or any(
        f"{normalized} ".startswith(word if is_unspaced(word) else f"{word} ")
        for word in phrases("instruction")
    )


@cache
def _load_vocabulary() -> dict[str, dict[str, str]]:
    """Read `vocabulary.txt` into comma-separated wordings, by language and key."""
    found: dict[str, dict[str, str]] = {}
    path = os.path.join(os.path.dirname(__file__), "vocabulary.txt")
    with open(path, encoding="utf-8") as file:
        for line in file.read().replace(",\n ", ",").splitlines():
            if line.startswith("["):
                keys = found[line.strip("[]")] = {}
            elif line and not line.startswith("#"):
                key, _, listed = line.partition(": ")
                keys[key] = listed
    return found
