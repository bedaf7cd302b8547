"""Paths in a transcript, which may come from another kind of system than this one."""

import posixpath
import re

_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:/")


def join(folder: str, path: str) -> str:
    """`path` as seen from `folder`, with forward slashes and no `..` that can be resolved."""
    folder, path = folder.replace("\\", "/"), path.replace("\\", "/")
    return posixpath.normpath(path if is_absolute(path) else posixpath.join(folder, path))


def is_absolute(path: str) -> bool:
    """Whether a path with forward slashes starts from a root, a drive or a home folder."""
    return bool(_ABSOLUTE.match(path))
