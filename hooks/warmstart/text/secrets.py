"""Find credentials in text, and blank them out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from warmstart.text.secret_shapes import SHAPES
from warmstart.text.secret_values import is_real_key, is_real_password, is_real_token

REDACTED = "[redacted]"

_PASSWORD_NAMES = ("password", "passwd", "passphrase", "_pass", "_pwd")
_KEY_NAMES = ("secret", "token", "key")
_KEY_NAME = r"secret|token|(?:api|access|account|auth|secret|private|signing|encryption)[ _-]?key"
_ASSIGNMENT = (
    r"""(?P<sign>["'`*]{0,3}[ \t]{0,8}(?::=|=>|[:=：])(?:\*\*)?[ \t]{0,8})"""
    r"""(?P<quote>\\?["'`])?(?P<value>(?(quote)[^\s"'`\\]|[^\s"'`\\&,;|])++)"""
)
_URL = r"://[^\s:/@]*+:(?P<value>[^\s/\"`]+)@(?P<host>[\w.\[-]++)"
_HEADER = r"(?:\bBearer|Authorization: (?:Basic|[Tt]oken)) (?P<value>[\w.~+/=-]{16,}+)"


class Secret(NamedTuple):
    """Where a credential stands. `kind` reads as in "this line holds a GitHub token"."""

    kind: str
    start: int
    end: int


def find_secrets(text: str) -> list[Secret]:
    """The credentials in `text`, in order and without overlap."""
    candidates = [*_by_shape(text), *_in_urls(text), *_in_headers(text), *_in_assignments(text)]
    found: list[Secret] = []
    for secret in sorted(candidates, key=lambda secret: secret.start):
        if found and secret.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(secret.end, found[-1].end))
        else:
            found.append(secret)
    return found


def redact(text: str) -> str:
    """`text` with `[redacted]` in the place of each credential."""
    while secrets := find_secrets(text):
        starts = [0, *(secret.end for secret in secrets)]
        ends = [*(secret.start for secret in secrets), len(text)]
        text = REDACTED.join(text[start:end] for start, end in zip(starts, ends, strict=True))
    return text


def _by_shape(text: str) -> Iterator[Secret]:
    for shape in SHAPES:
        if any(hint in text for hint in shape.hints):
            for match in re.finditer(shape.pattern, text, re.ASCII):
                if is_real_token(match[0]):
                    yield Secret(shape.kind, *match.span())


def _in_urls(text: str) -> Iterator[Secret]:
    if "://" in text and "@" in text:
        for match in re.finditer(_URL, text):
            if is_real_password(match["value"], certain=True):
                yield Secret("a password in a URL", *match.span("value"))


def _in_headers(text: str) -> Iterator[Secret]:
    if "Bearer " in text or "Authorization: " in text:
        for match in re.finditer(_HEADER, text, re.ASCII):
            if is_real_key(match["value"], certain=True):
                yield Secret("an authorization header", *match.span("value"))


def _in_assignments(text: str) -> Iterator[Secret]:
    lowered = text.lower()
    if any(name in lowered for name in _PASSWORD_NAMES):
        for match, value in _assigned("|".join(_PASSWORD_NAMES), text):
            if is_real_password(value, certain=_is_literal(match)):
                yield Secret("a password", match.start("value"), match.start("value") + len(value))
    if any(name in lowered for name in _KEY_NAMES):
        for match, value in _assigned(_KEY_NAME, text):
            if is_real_key(value, certain=_is_literal(match) or "key" in match[1].lower()):
                yield Secret("a key", match.start("value"), match.start("value") + len(value))


def _assigned(names: str, text: str) -> Iterator[tuple[re.Match[str], str]]:
    for match in re.finditer(f"((?i:{names})){_ASSIGNMENT}", text, re.ASCII):
        value = match["value"]
        yield match, value if value.endswith("...") else value.rstrip(".):")


def _is_literal(match: re.Match[str]) -> bool:
    """`NAME=value` and `name = "value"`, unlike `name = variable` and `Label: some words`."""
    if match["quote"] in (None, "`"):
        return match["sign"] == "=" and match[1].isupper()
    return "=" in match["sign"]
