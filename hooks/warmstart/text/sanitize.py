"""Remove secrets and hidden text: one function to store, one to print."""

from warmstart.text.hidden import strip_hidden
from warmstart.text.secrets import redact
from warmstart.text.terminal import one_line, printable

# Taking credentials and hidden text out of someone's words.


def scrub(text: str) -> str:
    """Hidden text goes first, as it can split a credential. Cut the text up only afterwards."""
    return redact(strip_hidden(text))


def for_storage(text: str) -> str:
    """`scrub`, for text that goes into a file: what is not valid Unicode becomes `?`."""
    return scrub(text.encode(errors="replace").decode())


# Making the logbook's words fit to print, and the phrases that several reports share.


def for_display(text: str) -> str:
    """`text` without credentials, hidden text, or anything that could steer a terminal."""
    return printable(scrub(text)).encode(errors="backslashreplace").decode()


def display_line(text: str, width: int | None = None) -> str:
    """`safe`, on one line. It is cut last, since half a credential would not be recognised."""
    cleaned = for_display(text)
    line = " ".join(cleaned.split())
    return one_line(line if line == cleaned else redact(line), width)
