"""Rank documents against a query in any script. A logbook is small enough to need no index."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: no spaces between words, or before particles.
_UNSPACED_SCRIPTS = (
    (0x0E00, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x3400, 0x9FFF),
    (0xAC00, 0xD7AF), (0xF900, 0xFAFF), (0x20000, 0x323AF),
)  # fmt: skip
_ACCENTS = r"[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\u0640]"
_ASCII_EQUIVALENTS = {"ı": "i", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe"}
_SUFFIXES = ("ations", "ation", "ating", "ated", "ates", "ate", "ing", "ies", "ied", "ed", "es")
_STOP_WORDS = (
    " a about an and are at be by did do does for from how i in is it of on or our that the this"
    " to was we were what when where which who why with "
)
_MIN_RELATIVE_SCORE = 0.3  # a hit below this share of the best score is noise


class _WordSeparatorTable(dict[int, str]):
    """Map characters for `str.translate` so that a space separates any two words."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if unicodedata.category(character)[0] not in "LMN":
            self[code] = " "
        else:
            self[code] = f" {character} " if _is_unspaced(character) else character
        return self[code]


_SEPARATE_WORDS = _WordSeparatorTable(
    {ord(letter): plain for letter, plain in _ASCII_EQUIVALENTS.items()}
)


class SearchHit(NamedTuple):
    """Hold a matching document's index, its score, and its matching passages, best first."""

    document: int
    score: float
    passages: list[int]


def search_documents(
    query: str, documents: Sequence[Sequence[str]], as_phrase: bool = False
) -> list[SearchHit]:
    """Return the matching documents, best first.

    Each document is a list of passages, of which the first is its title. With `as_phrase`, only the
    whole query matches.
    """
    phrase = _normalize(query)
    terms = [phrase.strip()] if as_phrase and phrase.strip() else _query_terms(phrase)
    normalized = [[_normalize(passage) for passage in passages] for passages in documents]
    scores: dict[int, dict[int, float]] = {}
    coverage: dict[int, float] = {}
    for term in terms:
        found = _find_term(term, normalized)
        rarity = math.log(1 + (len(documents) + 1) / (len(found) + 0.5))
        for document, passages in found.items():
            coverage[document] = coverage.get(document, 0) + rarity * max(passages.values())
            by_passage = scores.setdefault(document, {})
            for passage, quality in passages.items():
                by_passage[passage] = by_passage.get(passage, 0) + rarity * quality
    hits = [_rank_passages(n, normalized[n], scores[n], coverage[n], phrase) for n in scores]
    best = max((hit.score for hit in hits), default=0)
    relevant = (hit for hit in hits if hit.score >= best * _MIN_RELATIVE_SCORE)
    return sorted(relevant, key=lambda hit: -hit.score)


def best_excerpt(text: str, query: str, width: int) -> str:
    """Return about `width` characters of `text`, from where it best matches the query."""
    if len(text) <= width:
        return text
    terms = _query_terms(_normalize(query))
    starts = range(0, len(text) - width // 2, width // 2)

    def window_score(start: int) -> float:
        words = _normalize(text[start : start + width])
        return sum(_match_quality(term, _stem(term), words) for term in terms)

    start = max(starts, key=window_score)
    before = "…" if start else ""
    after = "…" if start + width < len(text) else ""
    return before + text[start : start + width] + after


def _normalize(text: str) -> str:
    """Return the words of `text`, each between spaces, without case, accents or punctuation."""
    if not text.isascii():
        unaccented = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text).casefold())
        text = unicodedata.normalize("NFC", unaccented)
    return f" {' '.join(text.lower().translate(_SEPARATE_WORDS).split())} "


def _rank_passages(
    document: int, passages: Sequence[str], scores: dict[int, float], coverage: float, phrase: str
) -> SearchHit:
    """Score a document. Matching every term counts most, then a short passage or the title."""

    def passage_score(passage: int) -> float:
        text = passages[passage]
        bonus = (1.5 if phrase in text else 1) * (1.3 if passage == 0 else 1)
        return scores[passage] * bonus / (1 + math.log1p(len(text) / 400))

    ranked = sorted(scores, key=passage_score, reverse=True)
    return SearchHit(document, 2 * coverage + passage_score(ranked[0]), ranked)


def _find_term(term: str, documents: Sequence[Sequence[str]]) -> dict[int, dict[int, float]]:
    """Return the quality of each match of `term`, by document and passage."""
    stem = _stem(term)
    found: dict[int, dict[int, float]] = {}
    for document, passages in enumerate(documents):
        for passage, text in enumerate(passages):
            if stem in text and (quality := _match_quality(term, stem, text)):
                found.setdefault(document, {})[passage] = quality
    return found


def _match_quality(term: str, stem: str, text: str) -> float:
    """Score a match: the word itself, another form of it, or part of a word like `parseCursor`."""
    if f" {term} " in text:
        return 1
    if len(stem) > 2 and f" {stem}" in text:
        return 0.8
    return 0.4 if len(stem) > 4 and stem in text else 0


def _query_terms(phrase: str) -> list[str]:
    """Return the words that are not stop words; in an unspaced script, each pair of characters."""
    terms: list[str] = []
    for is_unspaced, run in groupby(phrase.split(), _is_unspaced):
        words = list(run)
        terms += map(" ".join, pairwise(words)) if is_unspaced and len(words) > 1 else words
    significant = [term for term in terms if f" {term} " not in _STOP_WORDS]
    return list(dict.fromkeys(significant or terms))


def _stem(term: str) -> str:
    """Strip an English suffix, or the last letter or two of a long word in another language."""
    if " " in term or not term.isalpha():
        return term
    if not term.isascii():
        return term[: max(4, len(term) - 2)]
    for suffix in (*_SUFFIXES, "s", "e", "y"):
        if term.endswith(suffix) and len(term) - len(suffix) >= (3 if suffix == "s" else 4):
            return term.removesuffix(suffix)
    return term


def _is_unspaced(word: str) -> bool:
    return any(first <= ord(word[0]) <= last for first, last in _UNSPACED_SCRIPTS)
