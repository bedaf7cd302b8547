"""Match paths against patterns in the syntax of `.gitignore`."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase


def path_matches(patterns: Iterable[str], path: str) -> bool:
    """Return whether `path` or a folder above it matches. The last match wins; `!` negates."""
    parts = path.split("/")
    for pattern in reversed(tuple(patterns)):
        if _pattern_matches(pattern.removeprefix("!").removeprefix("./"), parts):
            return not pattern.startswith("!")
    return False


def _pattern_matches(pattern: str, parts: Sequence[str]) -> bool:
    if "/" not in pattern:
        return any(_name_matches(pattern, part) for part in parts)
    segments = pattern.strip("/").split("/")
    if "/" not in pattern.rstrip("/"):
        segments.insert(0, "**")
    if pattern.endswith("/"):
        segments.append("*")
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


def _name_matches(segment: str, name: str) -> bool:
    """Match one path segment, without compiling a regular expression for the common patterns."""
    if segment == name:  # also a name such as `[id].tsx`, which would not match itself as a pattern
        return True
    suffix = segment.removeprefix("*")
    if "*" in suffix or "?" in suffix or "[" in suffix:
        return fnmatchcase(name, segment)
    return suffix != segment and name.endswith(suffix)
