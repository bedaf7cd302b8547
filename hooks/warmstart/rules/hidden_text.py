"""`hidden-text`: a logbook file holds text that an agent reads and a reviewer does not see."""

from collections.abc import Iterator

from warmstart.git.repo import Repo
from warmstart.rules.finding import Finding
from warmstart.rules.repairs import mend
from warmstart.text.hidden import find_hidden
from warmstart.text.lines import first_on_each_line


def check(repo: Repo, path: str, text: str) -> Iterator[Finding]:
    """One finding for each line that hides something."""
    found = find_hidden(text)
    for index, line, column in first_on_each_line(text, [h.start for h in found]):
        kind, start, _ = found[index]
        message = f"column {column} holds {kind} (U+{ord(text[start]):04X})"
        yield Finding("hidden-text", path, line, message, mend(repo, "hidden-text", path))
