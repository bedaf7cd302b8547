"""The targets that a makefile may have. What only make could work out is taken to be anything."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from warmstart.git.snapshots import Snapshot
from warmstart.shell.tokenize import within

NAMES = ("GNUmakefile", "makefile", "Makefile")

_ASSIGNMENT = r"(?:(?:export|override) +)*+([\w.-]++)\s*+([:?+!]*+)=(.*)"
_NO_RULE = (
    r"(?:ifn?eq|ifn?def|else|endif|export|unexport|vpath)\b(?!-|\s*:)|\$\((?:info|warn|error)"
)
_MOST_FILES = 50
_DEEPEST = 6


def has_target(snapshot: Snapshot, path: str, target: str) -> bool:
    """Whether `make target` could work with the makefile at `path`."""
    folder = posixpath.dirname(path)
    lines = list(_lines(snapshot, folder, path, set()))
    if any(fnmatchcase(target, pattern) for pattern in _patterns(lines)):
        return True
    # With no rule at all, make builds `x` from `x.c`.
    wanted = posixpath.join(folder, target)
    return any(snapshot.exists(wanted + ending) for ending in (".c", ".cc", ".cpp", ".sh"))


def _lines(snapshot: Snapshot, folder: str, path: str | None, seen: set[str]) -> Iterator[str]:
    """The lines that are no recipes, with each include put in. An unknown one matches anything."""
    data = snapshot.read(path) if path and len(seen) < _MOST_FILES else None
    if path is None or data is None:
        yield "%:"
        return
    seen.add(path)
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\\\n", " ")
    for line in text.split("\n"):
        code = "" if line.startswith("\t") else line.partition("#")[0].strip()
        keyword, *names = code.split() or [""]
        if keyword not in ("include", "-include", "sinclude"):
            yield code
            continue
        for included in (within(folder, name) for name in names if not _is_no_makefile(name)):
            if included not in seen:
                yield from _lines(snapshot, folder, included, seen)


def _is_no_makefile(name: str) -> bool:
    return name.endswith((".env", ".d", ".d)"))


def _patterns(lines: list[str]) -> Iterator[str]:
    values: dict[str, list[str]] = {}
    targets: list[str] = []
    for line in lines:
        if assignment := re.match(_ASSIGNMENT, line):
            name, sign, value = assignment.groups()
            values.setdefault(name, []).extend(["*"] if sign == "!" else _words(value))
        elif "$(eval" in line or "${eval" in line:
            yield "*"
        elif not re.match(_NO_RULE, line):
            head, colon, _ = " ".join(_words(line)).partition(":")
            targets += head.split() if colon or head == "*" else []
    yield from _expanded(targets, values)


def _words(text: str) -> list[str]:
    """A word that is just a variable becomes `@NAME`; any other reference becomes `*`."""
    text = re.sub(r"(?<!\S)\$[({]([\w.-]++)[)}](?![^\s:])", r"@\1", text)
    for _ in range(_DEEPEST):
        text = re.sub(r"\$[({][^(){}]*+[)}]", "*", text)
    return text.replace("%", "*").split()


def _expanded(words: list[str], values: dict[str, list[str]]) -> Iterator[str]:
    pending, seen = list(words), set()
    while pending:
        if (word := pending.pop()) not in seen:
            seen.add(word)
            if word.startswith("@"):
                pending += values.get(word[1:], ["*"])
            else:
                yield "*" if word == ".DEFAULT" or "$" in word else word.replace("\\", "*")
