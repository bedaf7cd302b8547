"""Add trailers to a commit message, and change nothing else about it.

`git interpret-trailers` will not do: it rewrites the trailers that are there, runs the commands
that a user has configured for them, and takes the subject `#12 Fix` for a comment.
"""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from warmstart.git.repo import Repo

# The keys of the trailers that the `checkpoint` hook writes.
CHECKPOINT, VERIFIED, TESTS_GONE, EXIT_TESTS_MET, AGENT, REVERTS = TRAILER_KEYS = (
    "Checkpoint:", "Verified:", "Tests-gone:", "Exit-tests-met:", "Agent:", "Reverts:",
)  # fmt: skip

_SCISSORS = "------------------------ >8 ------------------------"
_TRAILER_START = r"[A-Za-z0-9-]+[ \t]*:|[ \t]"  # or the continuation of one
_WHITESPACE = " \t\r\n"  # git knows no other white space
_SIGN_OFF = "Signed-off-by:"
_GIT_TRAILERS = (f"{_SIGN_OFF} ", "(cherry picked from commit ")
_MESSAGE_SETTINGS = r"^(core\.comment|commit\.(template|cleanup))"
MESSAGE_CONFIG_ARGS = ("config", "-z", "--get-regexp", _MESSAGE_SETTINGS)


class MessageConventions(NamedTuple):
    """Hold the settings that decide how git reads a commit message."""

    comment_prefix: str = "#"
    strips_comments: bool = True
    template: str = ""

    def is_comment(self, line: str) -> bool:
        """Return whether `line` is a comment. If git keeps comments, only `# text` counts."""
        rest = line.removeprefix(self.comment_prefix)
        return rest != line and (self.strips_comments or not rest[:1].strip())

    def content_lines(self, lines: Sequence[str]) -> list[str]:
        """Return the lines that git counts when it decides whether a message was written."""
        kept = (line.strip() for line in lines if not self.is_comment(line))
        return [line for line in kept if line and not line.startswith(_SIGN_OFF)]


def read_message_conventions(repo: Repo, message: str) -> MessageConventions:
    """Read the conventions from git's settings and from the environment that it gives a hook."""
    rows = (repo.try_git(*MESSAGE_CONFIG_ARGS) or "").split("\0")
    pairs = (row.partition("\n") for row in rows)
    settings = {key.replace("commentstring", "commentchar"): value for key, _, value in pairs}
    comment_prefix = settings.get("core.commentchar") or "#"
    if comment_prefix == "auto":  # git's help text always has a line with the character alone
        candidates = re.findall(r"(?m)^([#;@!$%^&|:])\r?$", message)
        comment_prefix = candidates[-1] if candidates else "#"
    edited = os.environ.get("GIT_EDITOR") != ":"
    strips_comments = edited or settings.get("commit.cleanup") == "strip"
    template = os.path.join(repo.top, os.path.expanduser(settings.get("commit.template", "")))
    return MessageConventions(
        comment_prefix, strips_comments, read_message(template) if os.path.isfile(template) else ""
    )


def with_trailers(
    message: str, trailers: Sequence[str], old_pattern: str, conventions: MessageConventions
) -> str:
    """Return `message` with `trailers` in place of its trailers that match `old_pattern`.

    Only the trailer block changes. A message that git would reject as empty or unedited is left
    alone, so that it still is.
    """
    lines = message.split("\n")
    scissors = f"{conventions.comment_prefix} {_SCISSORS}"
    end = next((n for n, line in enumerate(lines) if line.rstrip("\r") == scissors), len(lines))
    body, tail = lines[:end], lines[end:]
    content = conventions.content_lines(_without_trailers(body, old_pattern))
    if not content or content == conventions.content_lines(conventions.template.split("\n")):
        return message
    while not body[-1].strip(_WHITESPACE) or conventions.is_comment(body[-1]):
        tail.insert(0, body.pop())
    if _ends_in_trailers(body, conventions):
        start = max(number for number, line in enumerate(body) if not line.strip(_WHITESPACE))
        body[start:] = _without_trailers(body[start:], old_pattern)
    else:
        body.append("")
    return "\n".join([*body, *trailers, *(tail or [""])])


def _without_trailers(lines: Sequence[str], pattern: str) -> list[str]:
    """Return `lines` without the trailers that match, each read with the lines that continue it."""
    trailers = re.split(r"\n(?![ \t]+\S)", "\n".join(lines))
    kept = (text for text in trailers if not re.match(pattern, re.sub(r"\s*\n\s*", " ", text)))
    return [line for text in kept for line in text.split("\n")]


def read_message(path: str) -> str:
    """Read a message in any encoding, such that encoding it again gives the same bytes."""
    with open(path, "rb") as file:
        return file.read().decode(errors="surrogateescape")


def _ends_in_trailers(lines: Sequence[str], conventions: MessageConventions) -> bool:
    """Return whether git takes the last paragraph for a trailer block. The first never is one."""
    if conventions.strips_comments:
        lines = [line for line in lines if not conventions.is_comment(line)]
    *earlier, last = re.split(f"\n[{_WHITESPACE}]*\n", "\n".join(lines).strip(_WHITESPACE))
    block = [line for line in last.split("\n") if not line.startswith(conventions.comment_prefix)]
    if not earlier or not block:
        return False
    trailers = [
        line for line in block if re.match(_TRAILER_START, line) or line.startswith(_GIT_TRAILERS)
    ]
    if any(line.startswith(_GIT_TRAILERS) for line in block):
        return len(trailers) * 4 >= len(block)  # beside one of git's own, a quarter is enough
    return trailers == block and not block[0][:1].isspace()
