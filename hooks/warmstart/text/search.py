"""Ranked search in any script, with no index: a logbook is small enough to read through."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: words stand unspaced, or with their particles.
UNSPACED = (
    (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x3400, 0x9FFF),
    (0xAC00, 0xD7AF), (0xF900, 0xFAFF), (0x20000, 0x323AF),
)  # fmt: skip
ACCENTS = r"[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\u0640]"
LETTERS = {"ı": "i", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe"}
SUFFIXES = ("ations", "ation", "ating", "ated", "ates", "ate", "ing", "ies", "ied", "ed", "es")
COMMON = (
    " a about an and are at be by did do does for from how i in is it of on or our that the this"
    " to was we were what when where which who why with "
)
CUTOFF = 0.3  # of the best score; below it, a hit is noise


class _Spacing(dict[int, str]):
    """A table for `str.translate`, after which a space stands between any two words."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if unicodedata.category(character)[0] not in "LMN":
            self[code] = " "
        else:
            self[code] = f" {character} " if _is_unspaced(character) else character
        return self[code]


_SPACING = _Spacing({ord(letter): plain for letter, plain in LETTERS.items()})


class Hit(NamedTuple):
    """Which document matched, how well, and in which of its passages, best first."""

    document: int
    score: float
    passages: list[int]


def fold(text: str) -> str:
    """The words of `text` between spaces, without case, accents or punctuation."""
    if not text.isascii():
        bare = re.sub(ACCENTS, "", unicodedata.normalize("NFKD", text).casefold())
        text = unicodedata.normalize("NFC", bare)
    return f" {' '.join(text.lower().translate(_SPACING).split())} "


def search(query: str, documents: Sequence[Sequence[str]], whole: bool = False) -> list[Hit]:
    """The documents that match, best first. Each is a list of passages, its title the first.

    With `whole`, the query counts only as a phrase.
    """
    phrase = fold(query)
    terms = [phrase.strip()] if whole and phrase.strip() else _terms(phrase)
    folded = [[fold(passage) for passage in passages] for passages in documents]
    scores: dict[int, dict[int, float]] = {}
    covered: dict[int, float] = {}
    for term in terms:
        found = _matches(term, folded)
        rarity = math.log(1 + (len(documents) + 1) / (len(found) + 0.5))
        for document, passages in found.items():
            covered[document] = covered.get(document, 0) + rarity * max(passages.values())
            by_passage = scores.setdefault(document, {})
            for passage, quality in passages.items():
                by_passage[passage] = by_passage.get(passage, 0) + rarity * quality
    hits = [_hit(n, folded[n], scores[n], covered[n], phrase) for n in scores]
    best = max((hit.score for hit in hits), default=0)
    return sorted((hit for hit in hits if hit.score >= best * CUTOFF), key=lambda hit: -hit.score)


def excerpt(text: str, query: str, width: int) -> str:
    """About `width` characters of `text`, from the stretch that best matches the query."""
    if len(text) <= width:
        return text
    terms = _terms(fold(query))
    starts = range(0, len(text) - width // 2, width // 2)

    def worth(start: int) -> float:
        words = fold(text[start : start + width])
        return sum(_quality(term, _stem(term), words) for term in terms)

    start = max(starts, key=worth)
    return "…" * bool(start) + text[start : start + width] + "…" * (start + width < len(text))


def _hit(
    number: int, passages: Sequence[str], scores: dict[int, float], covered: float, phrase: str
) -> Hit:
    """Matching every word counts most; then having them in one short passage, or in the title."""

    def worth(passage: int) -> float:
        text = passages[passage]
        bonus = (1.5 if phrase in text else 1) * (1.3 if passage == 0 else 1)
        return scores[passage] * bonus / (1 + math.log1p(len(text) / 400))

    ranked = sorted(scores, key=worth, reverse=True)
    return Hit(number, 2 * covered + worth(ranked[0]), ranked)


def _matches(term: str, documents: Sequence[Sequence[str]]) -> dict[int, dict[int, float]]:
    stem = _stem(term)
    found: dict[int, dict[int, float]] = {}
    for document, passages in enumerate(documents):
        for passage, text in enumerate(passages):
            if stem in text and (quality := _quality(term, stem, text)):
                found.setdefault(document, {})[passage] = quality
    return found


def _quality(term: str, stem: str, text: str) -> float:
    """The word itself, another form of it, or part of a compound such as `parseCursor`."""
    if f" {term} " in text:
        return 1
    if len(stem) > 2 and f" {stem}" in text:
        return 0.8
    return 0.4 if len(stem) > 4 and stem in text else 0


def _terms(phrase: str) -> list[str]:
    """The words, less the commonest; in an unspaced script, each pair of characters."""
    words = phrase.split()
    joins = [False, *(_is_unspaced(a) and _is_unspaced(b) for a, b in pairwise(words)), False]
    terms = [
        f"{word} {words[n + 1]}" if joins[n + 1] else word
        for n, word in enumerate(words)
        if joins[n + 1] or not joins[n]
    ]
    return list(dict.fromkeys([term for term in terms if f" {term} " not in COMMON] or terms))


def _stem(term: str) -> str:
    """English loses its ending; a long word of another language, its last letter or two."""
    if " " in term or not term.isalpha():
        return term
    if not term.isascii():
        return term[: max(4, len(term) - 2)]
    for suffix in (*SUFFIXES, "s", "e", "y"):
        if term.endswith(suffix) and len(term) - len(suffix) >= (3 if suffix == "s" else 4):
            return term.removesuffix(suffix)
    return term


def _is_unspaced(word: str) -> bool:
    return any(first <= ord(word[0]) <= last for first, last in UNSPACED)
