"""Remove credentials and hidden text from users' text before it is stored or printed.

Sanitise text before cutting it: half a credential would not be recognised.
"""

from collections.abc import Mapping

from warmstart.text.hidden import strip_hidden
from warmstart.text.lines import replace_spans
from warmstart.text.random_words import find_random_words
from warmstart.text.secrets import REDACTED, find_secrets, redact
from warmstart.text.terminal import one_line, printable


def for_storage(text: str) -> str:
    """Return `text` without credentials or hidden text. Invalid Unicode becomes `?`."""
    return _strip_and_redact(text.encode(errors="replace").decode())


def for_display(text: str) -> str:
    """Return `text` without credentials or hidden text, and with control characters escaped."""
    return printable(_strip_and_redact(text)).encode(errors="backslashreplace").decode()


def display_line(text: str, width: int | None = None) -> str:
    """Return `for_display(text)` on one line, cut to `width` characters."""
    sanitized = for_display(text)
    line = " ".join(sanitized.split())
    if line != sanitized:  # joining lines can put a value next to its label
        line = redact(line)
    return one_line(line, width)


def without_random_words(text: str) -> str:
    """Return `text` without credentials, hidden text or any long word that looks random.

    This is for chat, where a key may stand without a label. It also takes out harmless hashes.
    """
    text = _strip_and_redact(text)
    return replace_spans(text, find_random_words(text), REDACTED)


def _strip_and_redact(text: str) -> str:
    """Strip hidden text, then redact. The order matters: hidden text can split a credential."""
    return redact(strip_hidden(text))


def redaction_notes(values: Mapping[str, object]) -> tuple[str, ...]:
    """Return a note for each credential that `for_storage` takes out of the named values.

    A value is a text or a sequence of texts. Any other is ignored.
    """
    return tuple(
        f"Redacted {secret.kind} from `{name}`, and wrote {REDACTED} in its place."
        for name, value in values.items()
        for text in (value if isinstance(value, list | tuple) else [value])
        if isinstance(text, str)
        for secret in find_secrets(strip_hidden(text))
    )
