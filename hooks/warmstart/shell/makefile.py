"""Work out which targets a Makefile may have, without running make.

Whatever only make could evaluate is assumed to match any target.
"""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from warmstart.git.snapshots import Snapshot
from warmstart.shell.tokenize import resolve_literal_path

MAKEFILE_NAMES = ("GNUmakefile", "makefile", "Makefile")

_ASSIGNMENT = r"(?:(?:export|override) +)*+([\w.-]++)\s*+([:?+!]*+)=(.*)"
_DIRECTIVE = (
    r"(?:ifn?eq|ifn?def|else|endif|export|unexport|vpath)\b(?!-|\s*:)|\$\((?:info|warn|error)"
)
_ENV_AND_DEPENDENCY_SUFFIXES = (".env", ".d", ".d)")
_MAX_FILES = 50
_MAX_NESTING = 6


def has_make_target(snapshot: Snapshot, path: str, target: str) -> bool:
    """Return whether `make target` could work with the Makefile at `path`."""
    folder = posixpath.dirname(path)
    lines = list(_read_lines(snapshot, folder, path, set()))
    if any(fnmatchcase(target, pattern) for pattern in _target_patterns(lines)):
        return True
    # With no rule at all, make builds `x` from `x.c`.
    stem = posixpath.join(folder, target)
    return any(snapshot.exists(stem + suffix) for suffix in (".c", ".cc", ".cpp", ".sh"))


def _read_lines(snapshot: Snapshot, folder: str, path: str | None, seen: set[str]) -> Iterator[str]:
    """Yield the lines other than recipes, with each include replaced by the file's lines.

    A file that cannot be read yields a rule that matches any target.
    """
    data = snapshot.read(path) if path and len(seen) < _MAX_FILES else None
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
        for name in names:
            included = resolve_literal_path(folder, name)
            if included not in seen and not name.endswith(_ENV_AND_DEPENDENCY_SUFFIXES):
                yield from _read_lines(snapshot, folder, included, seen)


def _target_patterns(lines: list[str]) -> Iterator[str]:
    """Yield a glob pattern for each target that the lines may define."""
    variables: dict[str, list[str]] = {}
    targets: list[str] = []
    for line in lines:
        if assignment := re.match(_ASSIGNMENT, line):
            name, operator, value = assignment.groups()
            variables.setdefault(name, []).extend(["*"] if operator == "!" else _split_words(value))
        elif "$(eval" in line or "${eval" in line:
            yield "*"
        elif not re.match(_DIRECTIVE, line):
            head, colon, _ = " ".join(_split_words(line)).partition(":")
            targets += head.split() if colon or head == "*" else []
    yield from _expand_variables(targets, variables)


def _split_words(text: str) -> list[str]:
    """Split into words. A lone variable becomes `@NAME`, and any other reference becomes `*`."""
    text = re.sub(r"(?<!\S)\$[({]([\w.-]++)[)}](?![^\s:])", r"@\1", text)
    for _ in range(_MAX_NESTING):
        text = re.sub(r"\$[({][^(){}]*+[)}]", "*", text)
    return text.replace("%", "*").split()


def _expand_variables(words: list[str], variables: dict[str, list[str]]) -> Iterator[str]:
    """Yield the words as glob patterns, with each `@NAME` replaced by all its values."""
    pending, seen = list(words), set()
    while pending:
        if (word := pending.pop()) not in seen:
            seen.add(word)
            if word.startswith("@"):
                pending += variables.get(word[1:], ["*"])
            else:
                yield "*" if word == ".DEFAULT" or "$" in word else word.replace("\\", "*")
