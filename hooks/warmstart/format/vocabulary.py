"""Look up the headings, labels and placeholders of `vocabulary.txt`, in every language."""

import os
import re
from functools import cache, lru_cache
from unicodedata import normalize

_ACCENTED = "áàâãäçéèêëíìîïıñóòôõöúùûüşğ"
_UNACCENTED = "aaaaaceeeeiiiiinooooouuuusg"
_STRIP_ACCENTS = str.maketrans(_ACCENTED, _UNACCENTED, "'’\u0307")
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


@cache
def phrases(key: str) -> frozenset[str]:
    """Return the normalized wordings of `key` in all languages."""
    return frozenset(map(normalize_heading, _load_vocabulary()[key]))


def contains_phrase(padded: str, phrase: str) -> bool:
    """Return whether normalized text, padded with spaces, contains `phrase` as whole words."""
    return phrase in padded if is_unspaced(phrase) else f" {phrase} " in padded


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
    first = text.partition(" ")[0]
    if first.isascii() and first.isalnum() and first.lower() not in _first_words_of_fillers():
        return False  # as for nearly every item, of which a briefing may look at thousands
    return is_nothing(text) or is_placeholder(text)


@cache
def _first_words_of_fillers() -> set[str]:
    return {phrase.partition(" ")[0] for phrase in phrases("nothing") | phrases("placeholder")}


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
def _load_vocabulary() -> dict[str, list[str]]:
    """Read the wordings of each key in `vocabulary.txt`, from all languages."""
    found: dict[str, list[str]] = {}
    path = os.path.join(os.path.dirname(__file__), "vocabulary.txt")
    with open(path, encoding="utf-8") as file:
        for line in file.read().replace(",\n ", ",").splitlines():
            if line and not line.startswith(("#", "[")):
                key, _, listed = line.partition(": ")
                found.setdefault(key, []).extend(filter(None, listed.split(",")))
    return found
