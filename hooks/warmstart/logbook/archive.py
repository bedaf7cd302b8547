"""The archive: handoffs that `tidy` has folded, one after another in a file."""

import re
from typing import NamedTuple

from warmstart.logbook.store import ARCHIVE, Logbook

HEADING = "Folded: "
PREAMBLE = """\
# Archive

Finished work that `warmstart tidy` has folded. There is no need to read it: \
`warmstart recall` searches it.
"""
FULL = 1_000_000  # bytes; well short of the largest file that the logbook accepts


class Folded(NamedTuple):
    """One folded handoff, as text for `Logbook.parse`."""

    id: str
    path: str
    text: str


def folded(logbook: Logbook) -> list[Folded]:
    """Everything in the archive, oldest first."""
    found = []
    for path in logbook.archive_paths():
        _, *parts = re.split(rf"(?m)^# {HEADING}(.+)", logbook.text(path) or "")
        for name, body in zip(parts[::2], parts[1::2], strict=True):
            found.append(Folded(name.strip(), path, body.strip() + "\n"))
    return found


def entry(name: str, text: str) -> str:
    """A handoff as it stands in the archive, to be appended."""
    body = re.sub(rf"(?m)^(?=# {HEADING})", " ", text.strip().replace("\r\n", "\n"))
    return f"\n# {HEADING}{name}\n\n{body}\n"


def folded_ids(logbook: Logbook) -> set[str]:
    """The ids of the handoffs in the archive."""
    return {part.id for part in folded(logbook)}


def open_archive(logbook: Logbook) -> str:
    """The path of the archive file that has room for more."""
    paths = logbook.archive_paths()
    if paths and len(logbook.snapshot.read(paths[-1]) or b"") < FULL:
        return paths[-1]
    number = f"-{len(paths) + 1}" if paths else ""
    return f"{logbook.config.paths.handoffs}/{ARCHIVE}{number}.md"
