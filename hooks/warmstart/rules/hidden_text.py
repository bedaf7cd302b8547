"""`hidden-text`: a logbook file holds text that an agent reads and a reviewer does not see."""

from collections.abc import Iterator

from warmstart.git.repo import Repo
from warmstart.rules.finding import Finding
from warmstart.rules.repairs import mend
from warmstart.text.hidden import find_hidden
from warmstart.text.lines import positions


def check(repo: Repo, path: str, text: str) -> Iterator[Finding]:
    """One finding for each line that hides something."""
    if not (found := find_hidden(text)):
        return
    reported, fix = 0, mend(repo, "hidden-text", path)
    starts = positions(text, (hidden.start for hidden in found))
    for hidden, (line, column) in zip(found, starts, strict=True):
        if line > reported:
            reported = line
            message = f"column {column} holds {hidden.kind} (U+{ord(text[hidden.start]):04X})"
            yield Finding("hidden-text", path, line, message, fix)
