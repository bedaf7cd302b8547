"""Define what is read from any agent's transcript. None means that a value is not recorded."""

from collections.abc import Collection, Mapping
from types import MappingProxyType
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
    """Hold something that the user typed, and when and where it was first recorded."""

    text: str
    time: float | None
    offset: int | None = None  # in bytes, of its record in a JSON Lines file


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
    edit_times: Mapping[str, float] = MappingProxyType({})  # the last edit of each changed path
    # The message that led to each command, file read and to-do item, by its text.
    causes: Mapping[str, Message] = MappingProxyType({})
    call_times: tuple[float, ...] = ()  # when each of the latest calls was asked for

    def part(self, messages: Collection[Message]) -> "Session":
        """Return the session with only these messages, and what it did in answer to them."""

        def is_kept(text: str) -> bool:
            return text not in self.causes or self.causes[text] in messages

        return self._replace(
            messages=tuple(messages),
            summary=self.summary if len(messages) == len(self.messages) else "",
            read=tuple(filter(is_kept, self.read)),
            runs=tuple(run for run in self.runs if is_kept(run.command)),
            tasks=tuple(task for task in self.tasks if is_kept(task.text)),
        )

    @property
    def prompt(self) -> str:
        """Return the first request."""
        return self.messages[0].text if self.messages else ""
