"""Adding trailers to a commit message, and changing nothing else about it.

`git interpret-trailers` will not do: it rewrites the trailers that are there, runs the commands
that a user has configured for them, and takes the subject `#12 Fix` for a comment.
"""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from warmstart.git.repo import Repo

SCISSORS = "------------------------ >8 ------------------------"
TRAILER = r"[A-Za-z0-9-]+[ \t]*:|[ \t]"  # or the continuation of one
BLANK = " \t\r\n"  # git knows no other white space
GIT_TRAILERS = ("Signed-off-by: ", "(cherry picked from commit ")
SETTINGS = ("config", "-z", "--get-regexp", r"^(core\.comment|commit\.(template|cleanup))")


class Conventions(NamedTuple):
    """How git will read the message."""

    comment: str = "#"
    strips_comments: bool = True
    template: str = ""

    def is_comment(self, line: str) -> bool:
        """Where git keeps comments, only the kind that it writes itself is taken for one."""
        rest = line.removeprefix(self.comment)
        return rest != line and (self.strips_comments or not rest[:1].strip())

    def words(self, lines: Sequence[str]) -> list[str]:
        """The lines that git counts when it decides whether a message was written."""
        kept = (line.strip() for line in lines if not self.is_comment(line))
        return [line for line in kept if line and not line.startswith(GIT_TRAILERS[0].strip())]


def read_conventions(repo: Repo, message: str) -> Conventions:
    """From the user's settings, and from the environment that git gives a hook."""
    rows = (repo.try_git(*SETTINGS) or "").split("\0")
    pairs = (row.partition("\n") for row in rows)
    settings = {key.replace("commentstring", "commentchar"): value for key, _, value in pairs}
    comment = settings.get("core.commentchar") or "#"
    if comment == "auto":  # git's help text always has a line with the character alone
        comment = next(iter(re.findall(r"(?m)^([#;@!$%^&|:])\r?$", message)[::-1]), "#")
    edited = os.environ.get("GIT_EDITOR") != ":"
    strips = edited or settings.get("commit.cleanup") == "strip"
    template = repo.top / os.path.expanduser(settings.get("commit.template", ""))
    return Conventions(
        comment, strips, decode_message(template.read_bytes()) if template.is_file() else ""
    )


def with_trailers(message: str, trailers: Sequence[str], old: str, git: Conventions) -> str:
    """`message` with `trailers` added, in place of any lines that match the pattern `old`.

    One that git would reject as empty or unedited is left alone, so that it still is rejected.
    """
    lines = message.split("\n")
    scissors = f"{git.comment} {SCISSORS}"
    end = next((n for n, line in enumerate(lines) if line.rstrip("\r") == scissors), len(lines))
    body, tail = [line for line in lines[:end] if not re.match(old, line)], lines[end:]
    if git.words(body) in ([], git.words(git.template.split("\n"))):
        return message
    while not body[-1].strip(BLANK) or git.is_comment(body[-1]):
        tail.insert(0, body.pop())
    gap = [] if _ends_in_trailers(body, git) else [""]
    return "\n".join([*body, *gap, *trailers, *(tail or [""])])


def decode_message(data: bytes) -> str:
    """A message in any encoding, such that encoding it again gives the same bytes."""
    return data.decode(errors="surrogateescape")


def _ends_in_trailers(lines: Sequence[str], git: Conventions) -> bool:
    """Git's own test, for the last paragraph unless that is also the first."""
    kept = (line for line in lines if not (git.strips_comments and git.is_comment(line)))
    paragraphs = re.split(f"\n[{BLANK}]*\n", "\n".join(kept).strip(BLANK))
    last = [line for line in paragraphs[-1].split("\n") if not line.startswith(git.comment)]
    count = sum(bool(re.match(TRAILER, line)) or line.startswith(GIT_TRAILERS) for line in last)
    signed = any(line.startswith(GIT_TRAILERS) for line in last)
    whole = count == len(last) > 0 and not last[0][:1].isspace()
    return len(paragraphs) > 1 and (whole or (signed and count * 4 >= len(last)))
