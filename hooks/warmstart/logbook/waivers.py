"""Read `Handoff: none (reason)` and `Overrides: ID (reason)` in a commit message or a PR's body."""

import re
from collections.abc import Iterable

from warmstart.git.history import LogEntry

WAIVER_LABEL = "no-handoff"
WAIVER_TEMPLATE = "Handoff: none (<reason>)"

_AFTER_DASH_OR_COLON = r"(?:[ \t]*[:–—]|[ \t]+-+|-+[ \t])(.*)"
_WAIVER = (
    r"(?im)^ {0,3}handoff:[ \t]*none\b"
    rf"(?:[ \t]*\((.*)\)\.?|{_AFTER_DASH_OR_COLON}|\.?)[ \t\r]*$"
)
# A title may hold a dash or a colon, so a reason after one of those follows an id.
_OVERRIDES = (
    r"(?im)^ {0,3}overrides:[ \t]*+([^(\n]+)\((.*)\)\.?[ \t\r]*$",
    rf"(?im)^ {{0,3}}overrides:[ \t]*+([^\s:]++){_AFTER_DASH_OR_COLON}",
)
# Pull request templates show the waiver inside a comment or a code fence.
_COMMENT_OR_FENCE = (
    r"(?ms)^ {0,3}<!--.*?(?:-->|\Z)|<!--(?:(?!<!--).)*?-->|^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)"
)
_UNTICKED_LINE = r"(?m)^ *[-*] \[ \].*"
# A squash lists its commits' subjects after `*`.
_DECORATED_KEY = r"(?im)^ {0,3}(?:[-*] \[x\] |\* )?(?:\*\*)?(handoff|overrides)(?:\*\*:|:(?:\*\*)?)"
# A reason in brackets runs on to the line that closes them, within its paragraph.
_IN_REASON = r"(?:[^()\n]|\n(?![ \t\r]*(?:$|handoff:|overrides:)))"
_WRAPPED = rf"(?im)^ {{0,3}}(?:handoff|overrides):[^(\n]*+\((?:{_IN_REASON}|\({_IN_REASON}*+\))*+\)"
_ATTEMPT = r"(?im)^.*?\bhand-?off\W{1,6}(?:none|no|n/a|skip|not needed)\b.*"
_OVERRIDE_ATTEMPT = r"(?im)^[^\w\n]*overrides?[*_` ]*:.*"
_PLACEHOLDER_REASONS = ("", "reason", "the reason", "your reason", "why", "todo", "tbd")


def waiver_reason(text: str) -> str | None:
    """Return the reason of the first valid waiver in `text`, if there is one."""
    return next(iter(waiver_reasons(text)), None)


def waiver_reasons(text: str) -> list[str]:
    """Return the reason of each valid waiver in `text`. A squash may hold several."""
    if "handoff" not in text.lower():
        return []
    reasons = ("".join(groups).strip() for groups in re.findall(_WAIVER, _plain_lines(text)))
    return [reason for reason in reasons if not _is_placeholder(reason)]


def waived_commits(commits: Iterable[LogEntry]) -> set[str]:
    """Return the ids of those of a branch's commits that have a waiver, or come before one."""
    by_id = {commit.oid: commit for commit in commits}
    pending = [oid for oid, commit in by_id.items() if waiver_reason(commit.message)]
    waived = set()
    while pending:
        if (oid := pending.pop()) in by_id and oid not in waived:
            waived.add(oid)
            pending += by_id[oid].parents
    return waived


def overrides(text: str) -> list[tuple[str, str]]:
    """Return the name of each decision that `text` overrides, with the reason."""
    return [
        (name.strip("` \t"), reason.strip())
        for pattern in _OVERRIDES
        for names, reason in re.findall(pattern, _plain_lines(text))
        if not _is_placeholder(reason)
        for name in names.split(",")
    ]


def explain_refused_waiver(text: str) -> tuple[str, str] | None:
    """Return the line of `text` that looks like a waiver but is not one, and what is wrong."""
    if waiver_reason(text):
        return None
    if attempt := re.search(_WAIVER, _plain_lines(text)):
        return attempt[0].strip(), "it needs a reason in your own words"
    if attempt := re.search(_ATTEMPT, _plain_lines(text)):
        if waiver_reason(attempt[0].strip().strip("`*_")):
            return attempt[0].strip(), "remove the backticks or other marks around it"
        return attempt[0].strip(), "it must read `Handoff: none (reason)`, on a line of its own"
    if (attempt := re.search(_ATTEMPT, text)) and "[ ]" not in attempt[0]:
        return attempt[0].strip(), "it is inside a comment or a code fence"
    return None


def explain_refused_override(text: str) -> tuple[str, str] | None:
    """Return a line of `text` that looks like an override but is not one, and what is wrong."""
    for line in re.findall(_OVERRIDE_ATTEMPT, _plain_lines(text)):
        if not overrides(line):
            return line.strip(), "it must be the plain line `Overrides: ID (…)`, with your reason"
    return None


def _plain_lines(text: str) -> str:
    """Return `text` without examples, and with each waiver or override as one plain line."""
    text = re.sub(_UNTICKED_LINE, "", re.sub(_COMMENT_OR_FENCE, "", text))
    text = re.sub(_DECORATED_KEY, r"\1:", text)
    return re.sub(_WRAPPED, lambda match: " ".join(match[0].split()), text)


def _is_placeholder(reason: str) -> bool:
    from warmstart.format.vocabulary import is_placeholder  # few commits have a reason to check

    words = " ".join(re.findall(r"\w+", reason.lower()))
    return words in _PLACEHOLDER_REASONS or is_placeholder(reason)
