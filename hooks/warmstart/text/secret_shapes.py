"""Credentials that can be told by their shape alone."""

from typing import NamedTuple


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
