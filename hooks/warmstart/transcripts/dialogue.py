"""What was said in a session, on the branch of the conversation that is still alive."""

import re
from typing import NamedTuple

from warmstart.transcripts.recent import Recent

# What agents put in the user's mouth: tagged context, instruction files, notices, slash commands.
TAGGED = re.compile(r"(?:\s*+<([a-z]++[_:-][\w:-]++|system|skill)\b.*?</\1>)*+\s*", re.DOTALL)
NOTICE = re.compile(
    r"# AGENTS\.md instructions|Caveat: The messages|\[Request interrupted"
    r"|This is the (Gemini CLI|Qwen Code)|/[\w:-]+$"
)
LONGEST_GREETING = len("hello")
LONGEST_MESSAGE = 4000
LONGEST_SUMMARY = 100_000


class Said(NamedTuple):
    """The words that a handoff is drafted from."""

    prompt: str = ""
    summary: str = ""
    reply: str = ""


class Dialogue:
    """Keeps the first prompt, the last summary and the last reply, and can be rewound."""

    def __init__(self) -> None:
        self.said = Said()
        self._marks: Recent[Said] = Recent()
        self._node = ""

    def prompt(self, texts: list[str]) -> None:
        """Note a message in the user's role, if it is the first that a person wrote."""
        if len(self.said.prompt) > LONGEST_GREETING:
            return
        bare = (TAGGED.sub("", text, count=1).strip() for text in texts)
        if typed := [text for text in bare if text and not NOTICE.match(text)]:
            self.said = self.said._replace(prompt=_clip("\n".join(typed), LONGEST_MESSAGE))

    def reply(self, text: str) -> None:
        """Note what the agent said."""
        self.said = self.said._replace(reply=_clip(text, LONGEST_MESSAGE))

    def summary(self, text: str) -> None:
        """Note a compaction's summary, which covers every reply so far."""
        self.said = self.said._replace(summary=_clip(text, LONGEST_SUMMARY), reply="")

    def mark(self, name: str) -> None:
        """Remember this point, for `rewind`."""
        if name:
            self._marks[name] = self.said

    def rewind(self, name: str) -> None:
        """Forget what was said since a mark."""
        self.said = self._marks.get(name, self.said)

    def follow(self, node: str, parent: str) -> None:
        """Move to a record of a transcript that is a tree, leaving the branch if it does."""
        self.mark(self._node)
        self.rewind(parent)
        self._node = node


def _clip(text: str, limit: int) -> str:
    """Cut between words if there are any: half a secret would not be recognised as one."""
    return text if len(text) <= limit else (text[:limit].rsplit(maxsplit=1) or [""])[0]
