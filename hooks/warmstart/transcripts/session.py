"""Define what is read from any agent's transcript. None means that a value is not recorded."""

from typing import NamedTuple


class FirstEdit(NamedTuple):
    """Hold what a session had spent when it first changed a file."""

    tokens: int | None  # the size of the request that made the edit
    calls: int
    seconds: float | None  # without the waits for the user's next prompt


class CommandRun(NamedTuple):
    """Hold the latest outcome of one shell command."""

    command: str
    failed: bool
    error_line: str  # the line of output that best explains a failure
    edited_since: bool


class Task(NamedTuple):
    """Hold one entry of the agent's own to-do list."""

    text: str
    done: bool


class Message(NamedTuple):
    """Hold something that the user typed."""

    text: str
    time: float | None


class Session(NamedTuple):
    """Hold one conversation. Sequences are oldest first, and span its compactions."""

    agent: str
    folder: str  # where it started, on the machine that it ran on
    started: float | None  # seconds since 1970
    ended: float  # the time of the last record that has one, or else 0
    inherited: bool  # a fork or a subagent, which starts with its parent's context
    calls: int
    first_edit: FirstEdit | None
    context_tokens: int | None
    window: int | None
    messages: tuple[Message, ...]  # the user's: the first, and the latest few hundred
    summary: str  # of the last compaction
    reply: str  # the agent's last message since then
    read: tuple[str, ...]
    changed: tuple[str, ...]
    runs: tuple[CommandRun, ...]
    tasks: tuple[Task, ...]

    @property
    def prompt(self) -> str:
        """Return the first request."""
        return self.messages[0].text if self.messages else ""
