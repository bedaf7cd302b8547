"""The sections of each tool's summary, and what each one is in a handoff.

Titles are in plain form, which makes a heading, a tag and a JSON key alike.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Role = Literal[
    "objective", "done", "pending", "next", "avoid", "read", "files", "decisions", "verification",
    "context",  # things to keep in mind
    "plan",  # steps, some marked as done
    "skip",
]  # fmt: skip


class Layout(NamedTuple):
    """A summary is in this layout if it has one of the `telltales`, and one more section."""

    name: str
    telltales: tuple[str, ...]
    roles: Mapping[str, Role]


_COMMON: dict[str, Role] = {
    "errors and fixes": "avoid",
    "problem solving": "done",
    "pending tasks": "pending",
    "current work": "pending",
    "next step": "next",
}

NINE_SECTIONS = Layout(
    "Grok Build or Claude Code summary",
    ("primary request and intent", "optional next step", "files and code sections"),
    {
        **_COMMON,
        "primary request and intent": "objective",
        "key technical concepts": "skip",
        "tool usage verification": "skip",
        "files and code sections": "read",
        "files attachments images render results code artifacts": "read",
        "all user messages": "skip",
        "optional next step": "next",
    },
)
GOOSE = Layout(
    "Goose summary",
    ("user intent", "pending tasks", "current work"),
    {
        **_COMMON,
        "user intent": "objective",
        "technical concepts": "skip",
        "files": "read",
        "files code": "read",
        "errors fixes": "avoid",
        "user messages": "skip",
    },
)
PI = Layout(
    "Pi summary",
    ("constraints preferences", "critical context", "in progress"),
    {
        "goal": "objective",
        "constraints preferences": "context",
        "progress": "done",
        "done": "done",
        "in progress": "pending",
        "blocked": "pending",
        "blocked open questions": "pending",
        "key decisions": "decisions",
        "next step": "next",
        "next steps": "next",
        "critical context": "context",
        "relevant files": "read",
    },
)
TRESOR = Layout(
    "Tresor whats-next.md",
    ("original task", "work remaining"),
    {
        "original task": "objective",
        "work completed": "done",
        "work remaining": "next",
        "attempted approaches": "avoid",
        "critical context": "context",
        "current state": "pending",
    },
)
GEMINI = Layout(
    "Gemini CLI snapshot",
    ("overall goal",),
    {
        "overall goal": "objective",
        "active constraints": "context",
        "key knowledge": "context",
        "artifact trail": "done",
        "file system state": "read",
        "recent actions": "skip",
        "task state": "plan",
        "current plan": "plan",
    },
)
VIBETAPE = Layout(
    "VibeTape card",
    ("etat actuel", "decisions cles", "next steps 48h", "solved", "rule short"),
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
        "rule short": "context",
        "bullets": "context",
        "dont": "avoid",
    },
)

LAYOUTS = (NINE_SECTIONS, GOOSE, PI, TRESOR, GEMINI, VIBETAPE)
