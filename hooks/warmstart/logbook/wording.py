"""Items that say there is nothing to say, and items that were never filled in."""

import re

from warmstart.logbook.vocabulary import is_unspaced, phrases, plain

_LONGEST = 300
_BRACKETS = ("[]", "()", "{}", "（）", "【】")


def is_nothing(text: str) -> bool:
    """Whether the item only says that there is nothing: "None", "N/A", "Not run", "无"."""
    if len(text) > _LONGEST:
        return False
    return text.strip("*_` \t") in ("-", "--", "–", "—", "∅") or plain(text) in phrases("nothing")


def is_placeholder(text: str) -> bool:
    """Whether the whole item is a blank to fill in: "TODO", "...", "<what was done>"."""
    bare = text.strip().strip("*_").strip()
    if not bare or len(bare) > _LONGEST or is_nothing(bare):
        return not bare and "___" in text
    words = plain(bare)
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
