"""Match paths against patterns in the syntax of `.gitignore`.

A pattern matches what `git check-ignore` says it does. Four things that do nothing in git work
here: `./a` means `/a`, `{a,b}` matches either, a name such as `[id].tsx` also matches itself, and
`!` takes back any earlier match, even one of a whole folder.
"""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache

from warmstart.errors import WarmstartError

_MEMBER = r"\[:[^\]]*:\]|(\\?+.)(?:-(?!\])(\\?+.))?"  # of a bracket: a class, a character, a range
_BRACKET = rf"\[[!^]?+(?>{_MEMBER})(?:(?!\])(?>{_MEMBER}))*+\]"
_NAMED_CLASSES = {
    "alnum": "0-9A-Za-z", "alpha": "A-Za-z", "blank": r" \t", "cntrl": r"\0-\x1f\x7f",
    "digit": "0-9", "graph": "!-~", "lower": "a-z", "print": " -~", "punct": r"!-/:-@\[-`{-~",
    "space": r" \t\n\r", "upper": "A-Z", "xdigit": "0-9A-Fa-f",
}  # fmt: skip
_NEVER = "(?!)"
_BRACES = r"(?<!\\)\{([^{}]*,[^{}]*)\}"  # the innermost, where they nest
_MAX_ALTERNATIVES = 1000


def path_matches(patterns: Iterable[str], path: str) -> bool:
    """Return whether `path` or a folder above it matches. The last match wins; `!` negates."""
    parts = path.split("/")
    for pattern in reversed(tuple(patterns)):
        for alternative in (
            () if pattern.startswith("#") else alternatives(pattern.removeprefix("!"))
        ):
            if _pattern_matches(alternative, parts):
                return not pattern.startswith("!")
    return False


def any_path_matches(patterns: Sequence[str], paths: Iterable[str]) -> bool:
    """Return whether any of `paths` matches. A substring test rules out most, and is faster."""
    literals = [longest_literal(pattern) for pattern in patterns]
    candidates = (path for path in paths for literal in literals if literal in path)
    return any(path_matches(patterns, path) for path in candidates)


class PathSet:
    """Match many lists of patterns against the same paths, trying each pattern only once."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths
        self._joined = "\0".join(paths)
        self._by_pattern: dict[str, set[str]] = {}

    def has_match(self, patterns: Sequence[str]) -> bool:
        """Return whether any of the paths matches. Most patterns are ruled out by one search."""
        for pattern in patterns:
            if longest_literal(pattern) in self._joined:
                return any_path_matches(patterns, self._paths)
        return False

    def matching(self, patterns: Iterable[str]) -> set[str]:
        """Return the paths for which `path_matches` holds."""
        found: set[str] = set()
        for pattern in patterns:
            plain = pattern.removeprefix("!")
            if plain not in self._by_pattern:
                literal = longest_literal(plain)
                near = (path for path in self._paths if literal in path)
                self._by_pattern[plain] = {path for path in near if path_matches([plain], path)}
            found = (found.union if plain == pattern else found.difference)(self._by_pattern[plain])
        return found


@cache
def longest_literal(pattern: str) -> str:
    """Return the longest text that every path which matches `pattern` contains."""
    runs = re.split(r"[\[{].*[\]}]|[*?!\\]", pattern.rstrip().removeprefix("./"))
    return max((run.strip("/") for run in runs), key=len)


@cache
def alternatives(pattern: str) -> tuple[str, ...]:
    """Return a pattern as it is, and with each choice among its braces."""
    found, waiting = [pattern], [pattern] if "{" in pattern else []
    while waiting:
        text = waiting.pop()
        if braces := re.search(_BRACES, text):
            head, tail = text[: braces.start()], text[braces.end() :]
            waiting += (head + choice.strip() + tail for choice in braces[1].split(","))
        else:
            found.append(text)
        if len(found) > _MAX_ALTERNATIVES:
            raise WarmstartError(
                f"the braces in {pattern[:80]!r} make more than {_MAX_ALTERNATIVES} patterns",
                "use `*` in place of some of them",
            )
    return tuple(dict.fromkeys(found))


def _pattern_matches(pattern: str, parts: Sequence[str]) -> bool:
    segments = _segments(pattern)
    if len(segments) == 2 and segments[0] == "**":  # the usual case, so it takes the short way
        return any(_name_matches(segments[1], part) for part in parts)
    matched_depths = {0}  # how many of `parts` the segments so far can match
    for segment in segments:
        if segment == "**":
            matched_depths = set(range(min(matched_depths), len(parts) + 1))
        else:
            matched_depths = {
                depth + 1
                for depth in matched_depths
                if depth < len(parts) and _name_matches(segment, parts[depth])
            }
        if not matched_depths:
            return False
    return True


@cache
def _segments(pattern: str) -> tuple[str, ...]:
    """Split a pattern into one segment for each name, from the top of the repository down."""
    if pattern.endswith(" "):
        pattern = re.sub(r"(\\.)| +\Z", r"\1", pattern)
    name = pattern.removesuffix("/")
    if "[" in name or "\\" in name:
        name_with_nuls = re.sub(rf"{_BRACKET}|\\?.", _separator_to_nul, name)
        names = name_with_nuls.split("\0")
    else:
        names = name.split("/")
    if "/" not in name:
        names.insert(0, "**")
    elif names[0] in ("", "."):
        del names[0]
    segments = ["**" if len(each) > 1 and not each.strip("*") else each for each in names]
    if segments[-1] == "**":  # at the end, it stands for at least one name
        segments.append("*")
    return (*segments, "*") if pattern.endswith("/") else tuple(segments)


def _separator_to_nul(token: re.Match[str]) -> str:
    return "\0" if token[0] in ("/", "\\/") else token[0]


def _name_matches(segment: str, name: str) -> bool:
    """Match one path segment, without compiling a regular expression for the common patterns."""
    if segment == name and "\\" not in name:
        return True
    suffix = segment.removeprefix("*")
    if "*" in suffix or "?" in suffix or "[" in suffix or "\\" in suffix:
        return bool(_compile(segment).fullmatch(_bytewise(name)))
    return suffix != segment and name.endswith(suffix)


@cache
def _compile(segment: str) -> re.Pattern[str]:
    """Translate a segment. Only its last star may backtrack, so that no pattern is slow."""
    runs = [""]  # what lies between the stars
    for token in re.finditer(rf"(?s){_BRACKET}|\\?.", _bytewise(segment)):
        if token[0] == "*":
            runs.append("")
        else:
            runs[-1] += _translate(token[0])
    first, *rest = runs
    middle = "".join(f"(?>.*?{run})" for run in rest[:-1])
    return re.compile(f"{first}{middle}.*{rest[-1]}" if rest else first, re.DOTALL)


def _translate(token: str) -> str:
    if token in ("[", "\\"):  # left open
        return _NEVER
    if not token.startswith("["):
        return "." if token == "?" else re.escape(token[-1])
    negation = "^" if token[1] in "!^" else ""
    members = [_translate_member(m) for m in re.finditer(_MEMBER, token[1 + len(negation) : -1])]
    return f"[{negation}{''.join(members)}]" if all(members) else _NEVER


def _translate_member(member: re.Match[str]) -> str:
    """Translate one member of a bracket. Return "" for a class that git does not know."""
    if not member[1]:
        return _NAMED_CLASSES.get(member[0][2:-2], "")
    low, high = member[1][-1], (member[2] or member[1])[-1]
    return f"{re.escape(low)}-{re.escape(max(low, high))}"


def _bytewise(text: str) -> str:
    """Return `text` with one character for each of its bytes, which is what git matches."""
    return os.fsencode(text).decode("latin-1")
