"""Items that say there is nothing to say, and items that were never filled in."""

import re

from warmstart.logbook.vocabulary import phrases, plain

_INSTRUCTION = (
    r"(?:please )?(?:describe|fill|insert|enter|add|list|write|replace|put|state|summari[sz]e"
    r"|explain|specify|your|what|why|which|how|one|brief|short|todo|tbd|placeholder|e g|optional"
    r"|title|description|date|name|item|step|task|reason)\b"
)
_LONGEST = 300


def is_nothing(text: str) -> bool:
    """Whether the item only says that there is nothing: "None", "N/A", "Not run", "无"."""
    if len(text) > _LONGEST:
        return False
    return text.strip("*_` \t") in ("-", "--", "–", "—", "∅") or plain(text) in phrases("nothing")


def is_placeholder(text: str) -> bool:
    """Whether the whole item is a blank to fill in: "TODO", "...", "<what was done>"."""
    bare = text.strip().strip("*_`").strip()
    if not bare or len(bare) > _LONGEST or is_nothing(bare):
        return not bare and "___" in text
    words = plain(bare)
    if not words:
        return not bare.strip(".…?？。 <>[](){}") and bare != "."
    return words in phrases("placeholder") or _is_blank_to_fill(bare, words)


def _is_blank_to_fill(text: str, words: str) -> bool:
    if re.fullmatch(r"\{\{[^{}]*\}\}\.?|<(?![a-z]+:\S|\S+@)[^<>]+>\.?", text):
        return True
    if re.fullmatch(r"\[[^\[\]]+\]\.?|\{[^{}:]+\}", text):
        return bool(re.match(_INSTRUCTION, words)) or text.endswith(("...]", "…]"))
    return bool(
        re.fullmatch(
            r"(?:todo|tbd|fixme) (?:fill|describe|write)(?: (?:this|me|it|in|out|here|later))*",
            words,
        )
    )
