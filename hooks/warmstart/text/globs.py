"""Path patterns as `.gitignore` writes them."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase


def matches(patterns: Iterable[str], path: str) -> bool:
    """Whether `path` or a folder above it matches. The last match wins, and `!` takes back."""
    parts = path.split("/")
    for pattern in reversed(tuple(patterns)):
        if _matches(pattern.removeprefix("!").removeprefix("./"), parts):
            return not pattern.startswith("!")
    return False


def _matches(pattern: str, parts: Sequence[str]) -> bool:
    if "/" not in pattern:
        return any(_name_matches(pattern, part) for part in parts)
    steps = pattern.strip("/").split("/")
    if "/" not in pattern.rstrip("/"):
        steps.insert(0, "**")
    if pattern.endswith("/"):
        steps.append("*")
    reached = {0}  # how many of `parts` the steps so far can use up
    for step in steps:
        if step == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(parts) and _name_matches(step, parts[n])}
        if not reached:
            return False
    return True


def _name_matches(step: str, name: str) -> bool:
    """The common shapes are tried without compiling a regular expression."""
    if step == name:  # also a name such as `[id].tsx`, which would not match itself as a pattern
        return True
    tail = step.removeprefix("*")
    if "*" in tail or "?" in tail or "[" in tail:
        return fnmatchcase(name, step)
    return tail != step and name.endswith(tail)
