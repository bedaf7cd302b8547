"""`secret`: a logbook file holds a credential. The finding never repeats it."""

from collections.abc import Iterator

from warmstart.rules.finding import Finding
from warmstart.text.lines import positions
from warmstart.text.secrets import find_secrets

FIX = "take it out and say where it is kept instead; if it was ever pushed, revoke it"


def check(path: str, text: str) -> Iterator[Finding]:
    """One finding for each line on which a credential starts."""
    if not (secrets := find_secrets(text)):
        return
    reported = 0
    starts = positions(text, (secret.start for secret in secrets))
    for secret, (line, column) in zip(secrets, starts, strict=True):
        if line > reported:
            reported = line
            yield Finding("secret", path, line, f"column {column} holds {secret.kind}", FIX)
