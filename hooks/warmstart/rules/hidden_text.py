"""`hidden-text`: a logbook file holds text that an agent reads and a reviewer does not see."""

from collections.abc import Iterator

from warmstart.rules.finding import Finding
from warmstart.text.hidden import find_hidden
from warmstart.text.lines import positions

FIX = "delete the line and type again what you can see of it"


def check(path: str, text: str) -> Iterator[Finding]:
    """One finding for each line that hides something."""
    if not (found := find_hidden(text)):
        return
    reported = 0
    starts = positions(text, (hidden.start for hidden in found))
    for hidden, (line, column) in zip(found, starts, strict=True):
        if line > reported:
            reported = line
            message = f"column {column} holds {hidden.kind} (U+{ord(text[hidden.start]):04X})"
            yield Finding("hidden-text", path, line, message, FIX)
