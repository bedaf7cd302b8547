"""Commits that need no handoff, whatever they change."""

import re

from warmstart.config import Config
from warmstart.git.history import LogEntry

WAIVER = r"(?im)^ {0,3}handoff:[ \t]*none[ \t]*\((.*)\)\.?[ \t\r]*$"
# Pull request templates show the waiver inside a comment or a code fence.
EXAMPLES = (
    r"(?ms)^ {0,3}<!--.*?(?:-->|\Z)|<!--(?:(?!<!--).)*?-->|^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)"
)
NO_REASON = ("", "reason", "the reason", "your reason", "why", "todo", "tbd")


def waiver(text: str) -> str | None:
    """The reason in a line `Handoff: none (reason)`, if `text` has one."""
    if "handoff:" not in text.lower():
        return None
    for reason in re.findall(WAIVER, re.sub(EXAMPLES, "", text)):
        if " ".join(re.findall(r"\w+", reason.lower())) not in NO_REASON:
            return str(reason).strip()
    return None


def is_revert(commit: LogEntry) -> bool:
    """Whether `git revert`, or a host's revert button, wrote the message."""
    if commit.message.startswith(('Revert "', 'Reapply "')):
        return True
    before, found, _ = commit.message.partition("\nThis reverts commit ")
    return bool(found) and 'Revert "' not in before  # a squash may list a revert among its commits


def exemption(config: Config, commit: LogEntry) -> str | None:
    """Why a commit needs no handoff, as in "the code comes from …"."""
    authors = {author.casefold() for author in config.exempt.authors}
    if authors & {commit.author.casefold(), commit.email.casefold()}:
        return f"the exempt author {commit.author}"
    if is_revert(commit):
        return "a revert"
    return "a waived commit" if waiver(commit.message) else None
