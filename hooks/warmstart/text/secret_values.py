"""Whether a value is a credential, or only stands for one."""

import re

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
