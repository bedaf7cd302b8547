"""List the sections of other tools' summaries, and the field of a handoff that each fills."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from warmstart.format.vocabulary import normalize_name

Role = Literal[
    "objective", "done", "pending", "next", "avoid", "read", "files", "decisions", "verification",
    "plan",  # steps, some marked as done
    "skip",
]  # fmt: skip
# This matches a normalized title. "Avoid" is what a handoff calls its own dead ends.
DEAD_ENDS_TITLE = re.compile(
    r"\bdead ?ends?\b|\b(failed|abandoned|unsuccessful) (approach|attempt|experiment)"
    r"|\b(approaches|attempts|tried) (that|which|and|but) failed|\b(didnt|did not) work$"
    r"|^(\w+ to )?avoid$|失败的(尝试|方案|方法)|死胡同|失敗したこと|실패한 시도|sackgassen"
    r"|^(避免|避けること|피할 것|evitar|a eviter|vermeiden|kacinilacaklar)$"
)
MAX_TITLE_WORDS = 6


def unnumbered(title: str) -> str:
    """Normalize a title, and drop its number."""
    return normalize_name(title).lstrip("0123456789 ")


def names_dead_ends(title: str) -> bool:
    """Return whether a title calls its section dead ends. A longer text is a sentence."""
    name = unnumbered(title)
    return len(name.split()) <= MAX_TITLE_WORDS and bool(DEAD_ENDS_TITLE.search(name))


class SummaryLayout(NamedTuple):
    """Map the section titles of one tool's summaries to their roles in a handoff.

    A summary is in this layout if it has one of the `distinctive_titles` and one more section.
    """

    name: str
    distinctive_titles: set[str]
    roles: Mapping[str, Role]

    def role(self, title: str) -> Role | None:
        """Return the role of a normalized title. A summary in any layout may add dead ends."""
        return self.roles.get(title) or ("avoid" if names_dead_ends(title) else None)


# Titles are normalized, so that a heading, a tag and a JSON key all match.
COMMON_ROLES: dict[str, Role] = {
    "errors and fixes": "skip",
    "problem solving": "done",
    "pending tasks": "pending",
    "current work": "pending",
    "next step": "next",
}
NINE_SECTIONS = SummaryLayout(
    "Grok Build or Claude Code summary",
    {"primary request and intent", "optional next step", "files and code sections"},
    {
        **COMMON_ROLES,
        "primary request and intent": "objective",
        "key technical concepts": "skip",
        "tool usage verification": "skip",
        "files and code sections": "read",
        "files attachments images render results code artifacts": "read",
        "optional next step": "next",
    },
)
GOOSE = SummaryLayout(
    "Goose summary",
    {"user intent", "pending tasks", "current work"},
    {
        **COMMON_ROLES,
        "user intent": "objective",
        "technical concepts": "skip",
        "files": "read",
        "files code": "read",
        "errors fixes": "skip",
    },
)
PI = SummaryLayout(
    "Pi summary",
    {"constraints preferences", "critical context", "in progress"},
    {
        "goal": "objective",
        "constraints preferences": "skip",
        "progress": "done",
        "done": "done",
        "in progress": "pending",
        "blocked": "pending",
        "blocked open questions": "pending",
        "key decisions": "decisions",
        "next step": "next",
        "next steps": "next",
        "critical context": "skip",
        "relevant files": "read",
    },
)
TRESOR = SummaryLayout(
    "Tresor whats-next.md",
    {"original task", "work remaining"},
    {
        "original task": "objective",
        "work completed": "done",
        "work remaining": "next",
        "attempted approaches": "avoid",
        "critical context": "skip",
        "current state": "pending",
    },
)
GEMINI = SummaryLayout(
    "Gemini CLI snapshot",
    {"overall goal"},
    {
        "overall goal": "objective",
        "active constraints": "skip",
        "key knowledge": "skip",
        "artifact trail": "done",
        "file system state": "read",
        "recent actions": "skip",
        "task state": "plan",
        "current plan": "plan",
    },
)
VIBETAPE = SummaryLayout(
    "VibeTape card",
    {"etat actuel", "decisions cles", "next steps 48h", "solved", "rule short"},
    {
        "etat actuel": "done",
        "stack": "skip",
        "decisions cles": "decisions",
        "problemes resolus": "done",
        "next steps 48h": "next",
        # the same card, as it is stored
        "current state": "done",
        "decisions": "decisions",
        "solved": "done",
        "next steps": "next",
        # a lesson ("RETEX") card
        "rule short": "skip",
        "bullets": "skip",
        "dont": "avoid",
    },
)
LAYOUTS = (NINE_SECTIONS, GOOSE, PI, TRESOR, GEMINI, VIBETAPE)
