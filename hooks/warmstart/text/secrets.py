"""Find and redact credentials."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from warmstart.text.lines import Span, replace_spans

REDACTED = "[redacted]"


class _Format(NamedTuple):
    """Hold a token's pattern, which is compiled only for a text that has one of its `markers`."""

    kind: str
    markers: tuple[str, ...]
    pattern: str


# A match starts only where a word does, and never backtracks: both keep a search linear.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
_HYPHENATED_WORD_START = r"(?<![\w-])"

# What separates the lines of a key, which may be JSON-escaped, quoted or joined into one line.
_GAP = r"""(?:[\s>"',]|\\[rn])*+"""
_PEM_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_HEADER = r"(?:(?:Proc-Type|DEK-Info): \S++|(?:Version|Comment): [^\n]{0,100}+)"
_BASE64 = "[A-Za-z0-9+/=]"
_ELIDED = rf"{_GAP}{_BASE64}{{20,76}}+{_GAP}(?:\.\.\.|…)"  # a first line alone is no secret
_PRIVATE_KEY = (
    rf"-----BEGIN {_PEM_LABEL}(?!{_ELIDED})(?:{_GAP}{_KEY_HEADER}){{0,4}}+"
    rf"(?:{_GAP}{_BASE64}{{20,}}+)++"
    rf"(?:(?:{_GAP}{_BASE64}++){{0,2}}+{_GAP}-----END {_PEM_LABEL})?"
)

_SERVICE_PREFIXES = (
    "sb_secret_", "sbp_", "lin_api_", "ntn_", "sntrys_", "sntryu_", "dapi", "dp.st.", "dp.pt.",
    "PMAK-", "glsa_", "glc_", "r8_", "pplx-", "nvapi-", "tvly-", "ATATT3", "tskey-", "rubygems_",
    "figd_", "pscale_tkn_", "pscale_pw_", "nfp_", "xkeysib-", "sq0atp-", "sq0csp-", "NRAK-",
    "lsv2_pt_", "lsv2_sk_", "pcsk_",
)  # fmt: skip

TOKEN_FORMATS = (
    _Format("a private key", ("PRIVATE KEY",), _PRIVATE_KEY),
    _Format("an age key", ("AGE-SECRET-KEY-1",), r"AGE-SECRET-KEY-1[0-9A-Z]{58,}+"),
    _Format("an AWS access key", ("AKIA", "ASIA"), _START + r"A[KS]IA[0-9A-Z]{16}(?![A-Za-z0-9])"),
    _Format(
        "a GitHub token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        _START + r"(?:gh[pousr]_[A-Za-z0-9]{30,}+|github_pat_[A-Za-z0-9]{20}\w{20,}+)",
    ),
    _Format(
        "a GitLab token",
        ("glpat-", "glrt-", "gldt-", "glptt-"),
        _START + r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}+(?:\.\w\w\.\w{9})?",
    ),
    _Format("a model provider's key", ("sk-",), _HYPHENATED_WORD_START + r"sk-[\w-]{20,}+"),
    _Format("a Groq key", ("gsk_",), _START + r"gsk_[A-Za-z0-9]{48,}+"),
    _Format("an xAI key", ("xai-",), _START + r"xai-[A-Za-z0-9]{60,}+"),
    _Format("a Hugging Face token", ("hf_",), _START + r"hf_[A-Za-z0-9]{34,}+"),
    _Format("a Google API key", ("AIza",), _START + r"AIza[\w-]{35,}+"),
    _Format(
        "a Google OAuth credential",
        ("GOCSPX-", "ya29."),
        _START + r"(?:GOCSPX-|ya29\.)[\w-]{28,}+",
    ),
    _Format("a Slack token", ("xox", "xapp-"), _START + r"(?:xox[abeprs]|xapp)-\d[\w-]{16,}+"),
    _Format(
        "a Slack webhook",
        ("hooks.slack.com/",),
        r"(?<=hooks\.slack\.com/services/)T\w{6,12}/B\w{6,12}/\w{20,}+",
    ),
    _Format("a Discord webhook", ("/api/webhooks/",), r"(?<=/api/webhooks/)\d{17,20}/[\w-]{60,}+"),
    _Format("a Telegram bot token", (":AA",), r"(?<!\d)\d{8,10}:AA[\w-]{33,}+"),
    _Format(
        "a Stripe key",
        ("k_live_", "k_test_", "whsec_"),
        _START + r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{20,}+",
    ),
    _Format("a SendGrid key", ("SG.",), _START + r"SG\.[\w-]{22}\.[\w-]{43,}+"),
    _Format("an npm token", ("npm_",), _START + r"npm_[A-Za-z0-9]{36,}+"),
    _Format("a PyPI token", ("pypi-Ag",), _START + r"pypi-Ag[\w-]{50,}+"),
    _Format("a Docker token", ("dckr_pat_",), _START + r"dckr_pat_[\w-]{27,}+"),
    _Format("a DigitalOcean token", ("_v1_",), _START + r"do[opr]_v1_[0-9a-f]{64,}+"),
    _Format("a Shopify token", ("shpat_", "shpss_"), _START + r"shp(?:at|ss)_[0-9a-f]{32,}+"),
    _Format("a Vault token", ("hvs.",), _START + r"hvs\.[\w-]{24,}+"),
    _Format(
        "a service's API key",
        _SERVICE_PREFIXES,
        rf"{_HYPHENATED_WORD_START}(?:{'|'.join(_SERVICE_PREFIXES)})(?=[\w-]{{0,40}}\d)[\w-]{{26,}}+",
    ),
    _Format(
        "a JSON Web Token",
        (".eyJ",),
        _HYPHENATED_WORD_START + r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{16,}+",
    ),
)


# Signs that a value is a placeholder or a reference, and not a credential.
_TOKEN_PLACEHOLDERS = ("example", "xxxx", "your-", "your_", "placeholder", "redacted", "00000000")
_VALUE_PLACEHOLDERS = (
    *_TOKEN_PLACEHOLDERS, "xxx", "your", "change", "replace", "dummy", "fake", "sample", "insert",
    "todo", "...", "…", "***", "•",
)  # fmt: skip
_GENERIC_WORDS = (
    "password|passwd|pass|pwd|pw|secret|token|key|api|jwt|my|the|some|super|top|not|a|real|test|"
    "testing|dev|local|demo|default|admin|root|user|username|guest|app|db|foo|bar|baz|abc|here|"
    "postgres|postgresql|mysql|mongo|redis|rabbitmq|minio|minioadmin|x|oauth|basic|none|null|"
    "required|optional|enabled|disabled|always|prompt|hidden|masked|unset|empty|undefined|string|"
    "configured|missing|present|invalid|correct|wrong|unknown"
)
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_REFERENCE = (
    r"[$%<{\[(@~\\]|\.\.?/|\w+://"  # a variable, a template field, a path, a URL
    r"|/(?![A-Za-z0-9+]{16})"  # an absolute path, and not base64 that starts with a slash
    r"|[A-Za-z_][\w.:]*+[(\[<]"  # a call, a look-up, a type
    r"|[A-Za-z_]++\d?(?:[.:]++[A-Za-z_][\w-]*+)++$"  # an attribute
    r"|[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++$"  # the name of a variable
    r"|[\w./-]+\.[a-z]{2,4}(?::\d+)?$"  # a file
    r"|\w*(?:Error|Exception|Warning)$"
    r"|(?i:argon2|bcrypt|scrypt|pbkdf2|sha-?\d|aes-?\d|base64|vault:|arn:)"
    rf"|{_UUID}$"
)
# Words that have a digit in them, and are still only words.
_TECHNICAL_TERM = (
    r"(?i:oauth|auth|saml|fido|sqlite|psycopg|python|utf|base|ipv|https?|tls|rfc|iso|win|log)\d"
)
_PLAIN_WORDS = r"(?:(?:[A-Z]++\d++|(?:[A-Z]*+[a-z]++|[A-Z]++)++\d?|\d++[a-z]*+)(?:[-_/.]|$))++"


# Contexts that mark a value of any format as a credential.
_PASSWORD_MARKERS = ("pass", "pwd")
_PASSWORD_NAME = (
    r"(?:pass(?:word|wd|phrase)|(?<![a-z])(?:pwd|pass(?!:))|_pass)(?:_(?:prod|stag|live)[a-z]*)?"
)
_KEY_MARKERS = ("secret", "token", "key", "_pat", "sig=")
_KEY_NAME = (
    r"(?:secret|token|[_.-]key|_pat|\b(?:key|sig)(?==)|(?-i:(?<=[a-z])Key)"
    r"|(?:api|access|account|auth|secret|private|signing|encryption|master|license) ?key)"
    r"(?:_[a-z0-9]{1,12}+){0,2}"
)
# Names whose value is random, but public or only an identifier.
_PUBLIC_KEY_NAME = (
    r"(?i)(?:pub|public|publishable|anon|site|host|gpg|cache|idempotency|primary|foreign|sort|row"
    r"|partition|object|s3|dedup|lock|routing|project)[_.-]?key$"
    r"|_(?:id|name|hash|sha\d*|digest|fingerprint|version|address|commit)$"
)
# Names that set a switch, and names in which `pass` is known to mean a password.
_SWITCH_NAME = r"(?i)(?:^|_)(?:requires?|use|allow|show|hide|enable|ask|skip|check|has|needs?|no)_"
# Labels that name a feature or its test, as in "Forgot password: …".
_FEATURE_NAME = r"(?i)(?:forgot(?:ten)?|reset|change|::test|\btest_\w+)[ _-]password\Z"
_ACCOUNT_PASS_NAME = (
    r"(?i)(?:db|database|sql|pg|postgres|mongo|redis|mq|smtp|mail|ftp|ssh|ldap|proxy|vpn|wifi|auth"
    r"|login|admin|root|user|default|key|store|cert|api|app|registry|docker)_pass$"
)
_ASSIGNMENT = (
    r"""(?P<sign>["'`*]{0,3}[ \t]{0,8}(?::=|=>|[:=：])(?:\*\*)?[ \t]{0,8})"""
    r"""(?P<quote>\\?["'`])?(?P<value>(?(quote)[^\s"'`\\]|[^\s"'`\\&,;|])++)"""
)
_CURL_USER = r"\bcurl [^\n|]{0,200}?(?<= )(?:-u ?|--user[ =])"
# Each has the marker that a text must hold, and a pattern that ends where the value starts.
_PASSWORD_ARGUMENTS = (
    ("-pass", r"(?<![\w-])--(?:[a-z]++-){0,2}pass(?:word|wd|phrase)?[ =]"),
    ("curl ", _CURL_USER + r"[\"']?[^\s:]{1,80}+:"),
    ("mysql", r"\bmysql(?:dump|admin)? (?=-|\w+ -u)[^\n|]{0,200}?(?<= )-p"),
    (" -p ", r"\b(?:sshpass|login) [^\n|]{0,200}?(?<= )-p "),
    ("redis-cli ", r"\bredis-cli [^\n|]{0,200}?(?<= )-a "),
    ("password is ", r"\b[Pp]assword is "),
    ("ENV ", r"\bENV \w{0,60}PASSWORD "),  # a Dockerfile
)
_KEY_ARGUMENTS = (
    ("--", r"(?<![\w-])--(?:[a-z]++-){0,2}(?:token|secret|(?:api|access|secret|auth)-?key) "),
    (" is ", r"\b(?:[Kk]ey|[Tt]oken|[Ss]ecret) is (?![\"'`]?[0-9a-f]{40}\b)"),
    ("ENV ", r"\bENV \w{0,60}(?:(?:API|ACCESS|SECRET)_KEY|TOKEN|SECRET) "),
    ("curl ", _CURL_USER + r"(?=\S{16,200}+(?<=:))"),
    ("secret ", r"\bsecret (?:set|put|add|create) \S{1,80}+ (?:(?:--body|-b|--value)[ =])?"),
    (
        "|",  # a value that is piped to a command that stores a secret or logs in
        r"\b(?:echo|printf)(?: -n| [\"']?%s[\"']?)? (?=\S{1,300}+ ?\|[^\n|]{0,200}?"
        r"(?i:secret|token|password|_key\b))",
    ),
)
_ARGUMENT = r"""(?P<quote>["'`])?(?P<value>(?!-)[^\s"'`|;,]++)"""
_TABLE_ROW = r"(?m)^[ \t>*-]*+\|.*"
_URL = r"://[^\s:/@]*+:(?P<value>[^\s/\"`]+)@[\w.\[-]++"
# A token in place of the user's name. In Sentry's URLs, that is a public key.
_URL_TOKEN = r"://(?P<value>[\w-]{16,}+)(?::(?:x-oauth-basic)?)?@(?![\w.-]{0,60}sentry)"
_HEADER = r"(?i:\bBearer|Authorization: (?:Basic|Token)) (?P<value>[\w.~+/=-]{16,}+)"


def find_secrets(text: str) -> list[Span]:
    """Return the credentials in `text`, in order and without overlap."""
    candidates = [
        *_find_tokens(text),
        *_find_in_urls(text),
        *_find_in_headers(text),
        *_find_in_assignments(text),
        *_find_in_tables(text),
        *_find_in_arguments(text),
    ]
    secrets: list[Span] = []
    for secret in sorted(candidates, key=lambda secret: secret.start):
        if secrets and secret.start < secrets[-1].end:
            secrets[-1] = secrets[-1]._replace(end=max(secret.end, secrets[-1].end))
        else:
            secrets.append(secret)
    return secrets


def redact(text: str) -> str:
    """Replace each credential in `text` with `[redacted]`."""
    while secrets := find_secrets(text):
        text = replace_spans(text, secrets, REDACTED)
    return text


def _find_tokens(text: str) -> Iterator[Span]:
    likely = [each for each in TOKEN_FORMATS for marker in each.markers if marker in text]
    for token_format in dict.fromkeys(likely):
        for match in re.finditer(token_format.pattern, text, re.ASCII):
            if _is_real_token(match[0]):
                yield Span(token_format.kind, *match.span())


def _find_in_urls(text: str) -> Iterator[Span]:
    if "://" in text and "@" in text:
        for match in re.finditer(_URL, text):
            if _is_real_password(match["value"], is_literal=True):
                yield Span("a password in a URL", *match.span("value"))
        for match in re.finditer(_URL_TOKEN, text):
            if _is_real_key(match["value"], is_literal=True):
                yield Span("a token in a URL", *match.span("value"))


def _find_in_headers(text: str) -> Iterator[Span]:
    if any(marker in text.lower() for marker in ("bearer ", "authorization: ")):
        for match in re.finditer(_HEADER, text, re.ASCII):
            if _is_real_key(match["value"], is_literal=True):
                yield Span("an authorization header", *match.span("value"))


def _find_in_assignments(text: str) -> Iterator[Span]:
    lowered = text.lower()
    if any(marker in lowered for marker in _PASSWORD_MARKERS):
        for match in _assignments(_PASSWORD_NAME, text):
            if _gives_password(match, is_literal=_assigns_password_literally(match)):
                yield _value_span("a password", match)
    if any(marker in lowered for marker in _KEY_MARKERS):
        for match in _assignments(_KEY_NAME, text):
            is_prose = _whole_name(match).lower() in ("token", "secret")
            is_literal = _assigns_literal(match) or not is_prose
            is_key = _is_real_key(_value(match), is_literal=is_literal) or _assigns_uuid_key(match)
            if is_key and not re.search(_PUBLIC_KEY_NAME, _whole_name(match)):
                yield _value_span("a key", match)


def _find_in_tables(text: str) -> Iterator[Span]:
    """Read each cell of a Markdown table as assigned to the cell on its left, and to its header."""
    if "|" not in text:
        return
    headers: list[str] = []
    end = 0
    for row in re.finditer(_TABLE_ROW, text):
        cells = list(re.finditer(r"(?<=\|)[^|]*", row[0]))
        labels = [cell[0].strip()[-60:] for cell in cells]
        if not headers or row.start() > end + 1:
            headers = labels
        for column, cell in enumerate(cells):
            value = cell[0].lstrip()
            for label in {*labels[max(column - 1, 0) : column], *headers[column : column + 1]}:
                offset = row.start() + cell.end() - len(value) - len(f"{label}: ")
                yield from (
                    Span(secret.kind, secret.start + offset, secret.end + offset)
                    for secret in _find_in_assignments(f"{label}: {value}")
                    if secret.start > len(label)
                )
        end = row.end()


def _find_in_arguments(text: str) -> Iterator[Span]:
    for match in _arguments(_PASSWORD_ARGUMENTS, text):
        # After a space, an unquoted word may be prose: "the --password option".
        is_attached = not match.string[match.start("value") - 1].isspace()
        if _gives_password(match, is_literal=is_attached and match["quote"] != "`"):
            yield _value_span("a password", match)
    for match in _arguments(_KEY_ARGUMENTS, text):
        if _is_real_key(_value(match), is_literal=True):
            yield _value_span("a key", match)


def _assignments(names: str, text: str) -> Iterator[re.Match[str]]:
    return re.finditer(f"((?i:{names})){_ASSIGNMENT}", text, re.ASCII)


def _arguments(contexts: Iterable[tuple[str, str]], text: str) -> Iterator[re.Match[str]]:
    for marker, pattern in contexts:
        if marker in text:
            yield from re.finditer(pattern + _ARGUMENT, text, re.ASCII)


def _value(match: re.Match[str]) -> str:
    """Return the matched value without closing punctuation."""
    value = match["value"]
    return value if value.endswith("...") else value.rstrip(".):")


def _value_span(kind: str, match: re.Match[str]) -> Span:
    return Span(kind, match.start("value"), match.start("value") + len(_value(match)))


def _whole_name(match: re.Match[str]) -> str:
    """Return the name that is assigned to, of which the match has only the end."""
    return re.split(r"[^\w.-]", match.string[max(match.start() - 60, 0) : match.end(1)])[-1]


def _assigns_literal(match: re.Match[str]) -> bool:
    """Return True for `NAME=value` and `name = "value"`, not `name = variable` or `Label: text`."""
    if match["quote"] in (None, "`"):
        before = match.string[max(match.start() - 2, 0) : match.start()]
        after = match.string[match.end() : match.end() + 2]
        in_connection_string = ";" in before or re.match(r";\w", after)
        return match["sign"] == "=" and bool(match[1].isupper() or in_connection_string)
    return "=" in match["sign"]


def _assigns_password_literally(match: re.Match[str]) -> bool:
    """Return whether even a plain word is a password here. In `RENDER_PASS=forward` it is not."""
    name = _whole_name(match)
    is_ambiguous = name.lower().endswith("pass") and not re.search(_ACCOUNT_PASS_NAME, name)
    return _assigns_literal(match) and not is_ambiguous and not re.search(_SWITCH_NAME, name)


def _assigns_uuid_key(match: re.Match[str]) -> bool:
    """Return whether a UUID, which is usually an identifier, is given as `API_KEY=` or the like."""
    is_uuid = re.fullmatch(_UUID, _value(match)) and _is_real_token(_value(match))
    is_named = _whole_name(match).endswith(("API_KEY", "API_TOKEN", "SECRET"))
    return bool(is_uuid) and is_named and _assigns_literal(match)


def _gives_password(match: re.Match[str], *, is_literal: bool) -> bool:
    """Return whether the matched value is a password, and not the first word of a sentence."""
    value = _value(match)
    if not _is_real_password(value, is_literal=is_literal):
        return False
    if is_literal or re.search("[!@#$%^&*+?]", value[:-1]):
        return True
    label = match.string[max(match.start() - 60, 0) : match.start("value")].rstrip(":* ")
    if re.search(_FEATURE_NAME, label):
        return False
    is_followed_by_words = re.match(" [a-z]", match.string[match.end() : match.end() + 2])
    starts_sentence = is_followed_by_words and re.fullmatch(_PLAIN_WORDS, value[:200])
    return not starts_sentence and not re.match(_TECHNICAL_TERM, value)


def _is_real_token(token: str) -> bool:
    """Return whether a match of a token format is neither an example nor a long-hyphenated-name."""
    lowered = token.lower()
    if any(word in lowered for word in _TOKEN_PLACEHOLDERS):
        return False
    parts = re.split("[-_.]", token)
    return max(map(len, parts)) >= 16 or sum(map(_has_letters_and_digits, parts)) >= 2


def _is_real_password(value: str, *, is_literal: bool) -> bool:
    """Return whether `value` is a password. `is_literal` means that it cannot be prose or code."""
    if len(value) < (6 if is_literal else 8) or _is_placeholder_or_reference(value):
        return False
    if is_literal:
        return True
    # After a label in prose, `8-character` and `rate-limited` describe a password.
    return any(map(_has_letters_and_digits, re.split("[-_/]", value)))


def _is_real_key(value: str, *, is_literal: bool) -> bool:
    """Return whether `value`, given as a token or key, is random enough to be one."""
    value = value.removeprefix("base64:")
    if len(value) < 16 or _is_placeholder_or_reference(value):
        return False
    if not is_literal and re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", value):
        return False  # a commit id
    return any(len(part) >= 10 and _is_random(part) for part in re.split(r"[-_.:]", value))


def _is_placeholder_or_reference(value: str) -> bool:
    lowered = value.lower()
    return (
        not value.isascii()
        or len(set(value)) < 3
        or any(word in lowered for word in _VALUE_PLACEHOLDERS)
        or _is_generic(value[:200])
        or bool(re.match(_REFERENCE, value[:200]))
    )


def _is_generic(value: str) -> bool:
    """Return whether `value` is an example like `admin123` or `shop_password`.

    A value like `SuperSecret123` is not: people really choose those.
    """
    lowered = value.lower()
    words = re.findall("[a-z]+", lowered)
    if len(re.findall("[A-Z][a-z]", value)) > 1 and any(map(str.isdigit, value)):
        return False
    if "password" in words or set(words) <= set(_GENERIC_WORDS.split("|")):
        return True
    return bool(re.fullmatch(f"(?:{_GENERIC_WORDS}){{2,4}}[0-9!]*", lowered))


def _has_letters_and_digits(part: str) -> bool:
    return len(part) >= 5 and any(map(str.isdigit, part)) and any(map(str.isalpha, part))


def _is_random(part: str) -> bool:
    """Return whether case and digits alternate more often than in words or camelCaseNames."""
    runs = len(re.findall("[A-Z]?[a-z]+|[A-Z]+|[0-9]+", part))
    return runs * 3 > len(part) or len(re.findall("[0-9]+", part)) >= 3
