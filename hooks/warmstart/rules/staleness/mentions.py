"""Whatever in a line might be a path. Only git's history tells which of them are."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from warmstart.logbook.inline import code_spans

_ADDRESS = r"(?:\b[a-z]{2,9}://|\bwww\.)[^\s`)]++"
_TREE_ENTRY = r"(?:[├└]─++|[|`+]-- )\s*+\S++"  # its folder stands on another line
_LINK = r"\]\(<?([^()<>\s#?]++)"
_WORD = r"[\w@.~$/*<>{}+-]++"
_FILE = r"(?:\w\w|^|/)\.[A-Za-z]|\.[A-Za-z]\w|^[A-Z][a-z]+file$"
_LONGEST = 300


class Mention(NamedTuple):
    """`written` is how `text`, the line, spells `path`, which starts at the repository's top."""

    line: int
    text: str
    path: str
    written: str


def mentions(file: str, lines: list[str], numbers: Iterable[int]) -> Iterator[Mention]:
    """The paths that some of the `lines` of `file` may name."""
    folder = posixpath.dirname(file)
    for number in numbers:
        for written, path in _candidates(lines[number - 1], folder):
            if _is_inside(path := posixpath.normpath(path)):
                yield Mention(number, lines[number - 1], path, written)


def _candidates(line: str, folder: str) -> Iterator[tuple[str, str]]:
    line = re.sub(f"{_ADDRESS}|{_TREE_ENTRY}", " ", line)
    for target in re.findall(_LINK, line):
        yield target, posixpath.join(folder, target.replace("%20", " ")).lstrip("/")
    line = re.sub(_LINK, " ", line)
    spans = code_spans(line) if "`" in line else []
    in_code = {*spans, *(word for span in spans for word in span.split())}
    words = [*spans, *re.findall(_WORD, line)]
    if not line.isascii():  # Chinese and Japanese put no space around a path
        words += re.findall(_WORD, line, re.ASCII)
    for word in dict.fromkeys(words):
        if len(word) <= _LONGEST and ("." in word or "/" in word or word.endswith("file")):
            written = _trimmed(word)
            if _is_like_a_path(written, word in in_code):
                yield written, posixpath.join(folder if written.startswith("../") else "", written)


def _trimmed(word: str) -> str:
    """Without emphasis and full stops; of a pattern, the folder that it searches."""
    word = word.rstrip(".")
    word = word.strip("*") if word.startswith("*") and word.endswith("*") else word
    fixed = re.split("[*<{]", word)[0]
    return word.removeprefix("@") if fixed == word else fixed[: fixed.rfind("/") + 1]


def _is_like_a_path(word: str, is_in_code: bool) -> bool:
    if word.endswith("/") or re.search(_FILE, word):
        return True
    return "/" in word and is_in_code  # in plain prose, that is mostly and/or


def _is_inside(path: str) -> bool:
    outside = path.startswith(("/", "~", "$", "-")) or path.split("/")[0] in (".", "..", ".git")
    return not outside and len(path) <= _LONGEST and path.isprintable() and not {*path} & {*"\\:"}
