"""`secret`: a logbook file holds a credential. The finding never repeats it."""

from collections.abc import Iterator

from warmstart.git.repo import Repo
from warmstart.rules.finding import Finding
from warmstart.rules.repairs import mend
from warmstart.text.lines import first_on_each_line
from warmstart.text.secrets import find_secrets


def check(repo: Repo, path: str, text: str) -> Iterator[Finding]:
    """One finding for each line on which a credential starts."""
    found = find_secrets(text)
    for index, line, column in first_on_each_line(text, [s.start for s in found]):
        message = f"column {column} holds {found[index].kind}; if it was ever pushed, revoke it"
        yield Finding("secret", path, line, message, mend(repo, "secret", path))
