"""The words of `vocabulary.txt`, and the form in which text is compared with them."""

import os
import re
from functools import cache

_ACCENTED = "áàâãäçéèêëíìîïıñóòôõöúùûüşğ"
_UNACCENTED = "aaaaaceeeeiiiiinooooouuuusg"
_FOLD = str.maketrans(_ACCENTED, _UNACCENTED, "'’\u0307")
_WORD = re.compile(r"[^\W_]+")


def plain(text: str) -> str:
    """The words of `text` in lower case, without accents, punctuation, emphasis or emoji."""
    return " ".join(_WORD.findall(text.casefold().translate(_FOLD)))


@cache
def languages() -> dict[str, dict[str, str]]:
    """For each language, the comma-separated wordings of each key."""
    found: dict[str, dict[str, str]] = {}
    path = os.path.join(os.path.dirname(__file__), "vocabulary.txt")
    with open(path, encoding="utf-8") as file:
        for line in file.read().replace(",\n ", ",").splitlines():
            if line.startswith("["):
                keys = found[line.strip("[]")] = {}
            elif line and not line.startswith("#"):
                key, _, wordings = line.partition(": ")
                keys[key] = wordings
    return found


@cache
def phrases(key: str) -> dict[str, str]:
    """Every wording of `key` in plain form, with the first language that has it."""
    return {
        plain(wording): language
        for language, keys in reversed(languages().items())
        if key in keys
        for wording in keys[key].split(",")
    }


def preferred(key: str, language: str) -> str:
    """The wording to write for `key`."""
    wordings = languages()[language].get(key) or languages()["en"][key]
    return wordings.partition(",")[0]
