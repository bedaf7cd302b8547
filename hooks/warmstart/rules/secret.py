"""`secret`: a logbook file holds a credential. The finding never repeats it."""

from collections.abc import Iterator

from warmstart.git.repo import Repo
from warmstart.rules.finding import Finding
from warmstart.rules.repairs import mend
from warmstart.text.lines import positions
from warmstart.text.secrets import find_secrets


def check(repo: Repo, path: str, text: str) -> Iterator[Finding]:
    """One finding for each line on which a credential starts."""
    if not (secrets := find_secrets(text)):
        return
    reported, fix = 0, mend(repo, "secret", path)
    starts = positions(text, (secret.start for secret in secrets))
    for secret, (line, column) in zip(secrets, starts, strict=True):
        if line > reported:
            reported = line
            message = f"column {column} holds {secret.kind}; if it was ever pushed, revoke it"
            yield Finding("secret", path, line, message, fix)
