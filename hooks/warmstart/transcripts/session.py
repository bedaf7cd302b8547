"""What a transcript says, whichever agent wrote it. None means that it does not say."""

from typing import NamedTuple


class FirstEdit(NamedTuple):
    """What a session had spent when it first changed a file."""

    tokens: int | None  # the size of the request that made the edit
    calls: int
    seconds: float | None  # without the waits for the user's next prompt


class Run(NamedTuple):
    """The latest outcome of one shell command."""

    command: str
    failed: bool
    complaint: str  # the most telling line of a failure's output
    edited_since: bool


class Task(NamedTuple):
    """One entry of the agent's own to-do list."""

    text: str
    done: bool


class Session(NamedTuple):
    """One conversation. Sequences are oldest first, and span its compactions."""

    agent: str
    folder: str  # where it started, on the machine that it ran on
    started: float | None  # seconds since 1970
    inherited: bool  # a fork or a subagent, which does not start cold
    calls: int
    first_edit: FirstEdit | None
    context_tokens: int | None
    window: int | None
    prompt: str  # the first request
    summary: str  # of the last compaction
    reply: str  # the agent's last words since then
    read: tuple[str, ...]
    changed: tuple[str, ...]
    runs: tuple[Run, ...]
    tasks: tuple[Task, ...]
