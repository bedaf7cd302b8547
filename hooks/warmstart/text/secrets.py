"""Find and redact credentials."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# Credentials that can be told by their shape alone.


class Shape(NamedTuple):
    """A pattern that is compiled only for a text that holds one of its `hints`."""

    kind: str
    hints: tuple[str, ...]
    pattern: str


# A match starts only where a word does, and gives nothing back: both keep a search linear.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_WORD = r"(?<![\w-])"

# Between the lines of a key: also as JSON writes them, quoted, or joined into one line.
_GAP = r"""(?:[\s>"',]|\\[rn])*+"""
_ARMOUR = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_HEADER = r"(?:(?:Proc-Type|DEK-Info): \S++|(?:Version|Comment): [^\n]{0,100}+)"
_BASE64 = "[A-Za-z0-9+/=]"
_ELIDED = rf"{_GAP}{_BASE64}{{20,76}}+{_GAP}(?:\.\.\.|…)"  # a first line alone gives nothing away
_PRIVATE_KEY = (
    rf"-----BEGIN {_ARMOUR}(?!{_ELIDED})(?:{_GAP}{_KEY_HEADER}){{0,4}}+"
    rf"(?:{_GAP}{_BASE64}{{20,}}+)++"
    rf"(?:(?:{_GAP}{_BASE64}++){{0,2}}+{_GAP}-----END {_ARMOUR})?"
)

SHAPES = (
    Shape("a private key", ("PRIVATE KEY",), _PRIVATE_KEY),
    Shape("an age key", ("AGE-SECRET-KEY-1",), r"AGE-SECRET-KEY-1[0-9A-Z]{58,}+"),
    Shape("an AWS access key", ("AKIA", "ASIA"), _START + r"A[KS]IA[0-9A-Z]{16}(?![A-Za-z0-9])"),
    Shape(
        "a GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        _START + r"(?:gh[pousr]_[A-Za-z0-9]{30,}+|github_pat_[A-Za-z0-9]{20}\w{20,}+)",
    ),
    Shape(
        "a GitLab token",
        ("glpat-", "glrt-", "gldt-", "glptt-"),
        _START + r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}+(?:\.\w\w\.\w{9})?",
    ),
    Shape("a model provider's key", ("sk-",), _WORD + r"sk-[\w-]{20,}+"),
    Shape("a Groq key", ("gsk_",), _START + r"gsk_[A-Za-z0-9]{48,}+"),
    Shape("an xAI key", ("xai-",), _START + r"xai-[A-Za-z0-9]{60,}+"),
    Shape("a Hugging Face token", ("hf_",), _START + r"hf_[A-Za-z0-9]{34,}+"),
    Shape("a Google API key", ("AIza",), _START + r"AIza[\w-]{35,}+"),
    Shape(
        "a Google OAuth credential",
        ("GOCSPX-", "ya29."),
        _START + r"(?:GOCSPX-|ya29\.)[\w-]{28,}+",
    ),
    Shape("a Slack token", ("xox", "xapp-"), _START + r"(?:xox[abeprs]|xapp)-\d[\w-]{16,}+"),
    Shape(
        "a Slack webhook",
        ("hooks.slack.com/",),
        r"(?<=hooks\.slack\.com/services/)T\w{6,12}/B\w{6,12}/\w{20,}+",
    ),
    Shape("a Discord webhook", ("/api/webhooks/",), r"(?<=/api/webhooks/)\d{17,20}/[\w-]{60,}+"),
    Shape("a Telegram bot token", (":AA",), r"(?<!\d)\d{8,10}:AA[\w-]{33,}+"),
    Shape(
        "a Stripe key",
        ("k_live_", "k_test_", "whsec_"),
        _START + r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{20,}+",
    ),
    Shape("a SendGrid key", ("SG.",), _START + r"SG\.[\w-]{22}\.[\w-]{43,}+"),
    Shape("an npm token", ("npm_",), _START + r"npm_[A-Za-z0-9]{36,}+"),
    Shape("a PyPI token", ("pypi-Ag",), _START + r"pypi-Ag[\w-]{50,}+"),
    Shape("a Docker token", ("dckr_pat_",), _START + r"dckr_pat_[\w-]{27,}+"),
    Shape("a DigitalOcean token", ("_v1_",), _START + r"do[opr]_v1_[0-9a-f]{64,}+"),
    Shape("a Shopify token", ("shpat_", "shpss_"), _START + r"shp(?:at|ss)_[0-9a-f]{32,}+"),
    Shape("a Vault token", ("hvs.",), _START + r"hvs\.[\w-]{24,}+"),
    Shape("a JSON Web Token", (".eyJ",), _WORD + r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{16,}+"),
)


# Whether a value is a credential, or only stands for one.


_STAND_INS = ("example", "xxxx", "your-", "your_", "placeholder", "redacted", "00000000")
_EXAMPLE_WORDS = (
    *_STAND_INS, "xxx", "your", "change", "replace", "dummy", "fake", "sample", "insert", "todo",
    "...", "…", "***", "•",
)  # fmt: skip
_STOCK_WORDS = (
    "password|passwd|pass|pwd|pw|secret|token|key|api|jwt|my|the|some|super|top|not|a|real|test|"
    "testing|dev|local|demo|default|admin|root|user|username|guest|app|db|foo|bar|baz|abc|here|"
    "postgres|postgresql|mysql|mongo|redis|rabbitmq|minio|minioadmin|x|oauth|basic|none|null"
)
_REFERENCE = (
    r"[$%<{\[(@~/\\]|\.\.?/|\w+://"  # a variable, a slot, a path, an address
    r"|[A-Za-z_][\w.:]*+[(\[<]"  # a call, a look-up, a type
    r"|[A-Za-z_]++(?:[.:]++[A-Za-z_][\w-]*+)++$"  # an attribute
    r"|[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++$"  # the name of a variable
    r"|[\w./-]+\.[a-z]{2,4}(?::\d+)?$"  # a file
    r"|(?i:argon2|bcrypt|scrypt|pbkdf2|sha-?\d|aes-?\d|base64|vault:|arn:)"
    r"|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$"
)


def is_real_token(token: str) -> bool:
    """Whether text in a known shape is neither a blanked-out example nor a long-hyphenated-name."""
    lowered = token.lower()
    if any(word in lowered for word in _STAND_INS):
        return False
    parts = re.split("[-_.]", token)
    return max(map(len, parts)) >= 16 or sum(map(_is_mixed, parts)) >= 2


def is_real_password(value: str, *, certain: bool) -> bool:
    """Whether `value` is a password. It is `certain` where nothing but a value could stand."""
    if len(value) < (6 if certain else 8) or _stands_for_one(value):
        return False
    if certain:
        return True
    # After a label in prose, `8-character` and `rate-limited` describe a password.
    return any(map(_is_mixed, re.split("[-_/]", value)))


def is_real_key(value: str, *, certain: bool) -> bool:
    """Whether `value`, given as a token or key, is random enough to be one."""
    if len(value) < 16 or _stands_for_one(value):
        return False
    if not certain and re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", value):
        return False  # a commit
    return any(len(part) >= 10 and _is_random(part) for part in re.split(r"[-_.:]", value))


def _stands_for_one(value: str) -> bool:
    lowered = value.lower()
    if not value.isascii() or len(set(value)) < 3 or any(w in lowered for w in _EXAMPLE_WORDS):
        return True
    return _is_stock(value[:200]) or bool(re.match(_REFERENCE, value[:200]))


def _is_stock(value: str) -> bool:
    """As in `admin123` and `shop_password`. `SuperSecret123` is what people really choose."""
    lowered = value.lower()
    words = re.findall("[a-z]+", lowered)
    if len(re.findall("[A-Z][a-z]", value)) > 1 and any(map(str.isdigit, value)):
        return False
    if "password" in words or set(words) <= set(_STOCK_WORDS.split("|")):
        return True
    return bool(re.fullmatch(f"(?:{_STOCK_WORDS}){{2,4}}[0-9!]*", lowered))


def _is_mixed(part: str) -> bool:
    return len(part) >= 5 and any(map(str.isdigit, part)) and any(map(str.isalpha, part))


def _is_random(part: str) -> bool:
    """Words and camelCaseNames change seldom between small letters, capitals and digits."""
    runs = len(re.findall("[A-Z]?[a-z]+|[A-Z]+|[0-9]+", part))
    return runs * 3 > len(part) or len(re.findall("[0-9]+", part)) >= 3


# Find credentials in text, and blank them out.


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
