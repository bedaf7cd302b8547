"""Read the forms that a path takes on Windows. The after-tool hook runs this: it imports little."""

import os
import re

IS_WINDOWS = os.name == "nt"


def native_path(path: str) -> str:
    """Return a path that Windows can open, for Git Bash's `/c/a.py` or an editor's `/c:/a.py`.

    `//host/a` stays a network path only in a project that is on one: testing it contacts that host,
    and it is more often part of a URL.
    """
    if not IS_WINDOWS:
        return path
    path = re.sub(r"^[/\\]{2}\?[/\\](?=.:)", "", path)  # the prefix of a long path
    if not os.getcwd().startswith("\\\\"):
        path = re.sub(r"^[/\\]+", "/", path)
    return re.sub(r"^/(?:cygdrive/)?([a-zA-Z]):?(?:/|$)", r"\1:/", path)
