"""Taking credentials and hidden text out of someone's words."""

from warmstart.text.hidden import strip_hidden
from warmstart.text.secrets import redact


def scrub(text: str) -> str:
    """Hidden text goes first, as it can split a credential. Cut the text up only afterwards."""
    return redact(strip_hidden(text))


def storable(text: str) -> str:
    """`scrub`, for text that goes into a file: what is not valid Unicode becomes `?`."""
    return scrub(text.encode(errors="replace").decode())
