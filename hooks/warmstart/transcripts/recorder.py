"""Fold the events of a transcript into a `Session`, in bounded memory."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from warmstart.transcripts.clock import Clock
from warmstart.transcripts.dialogue import Dialogue
from warmstart.transcripts.output import complaint
from warmstart.transcripts.paths import join
from warmstart.transcripts.recent import Recent
from warmstart.transcripts.session import FirstEdit, Run, Session, Task
from warmstart.transcripts.tools import Action
from warmstart.transcripts.usage import ContextUse

# An agent that writes down its plan or a memory has not started on the work.
OWN_NOTES = re.compile(r"/\.(claude|codex|gemini|qwen|kimi[\w-]*)/(plans|projects|tmp|memories)/")
LONGEST_PATH = 1024


@dataclass
class _Request:
    """Shared by the calls of one reply, because its size may be recorded after them."""

    tokens: int | None = None


class _Moment(NamedTuple):
    calls: int
    seconds: float | None
    request: _Request


class Recorder:
    """What every reader reports to."""

    def __init__(self, agent: str) -> None:
        self.agent = agent
        self.clock = Clock()
        self.dialogue = Dialogue()
        self.inherited = False
        self._first_folder = self._folder = ""
        self._context: ContextUse | None = None
        self._request = _Request()
        self._calls = 0
        self._last_call: _Moment | None = None
        self._first_edit: _Moment | None = None
        self._last_edit = -1
        self._open: Recent[tuple[Action, _Moment]] = Recent()
        self._read: Recent[None] = Recent()
        self._changed: Recent[None] = Recent()
        self._runs: Recent[tuple[int, bool, str]] = Recent()
        self._tasks: tuple[Task, ...] = ()

    def enter(self, folder: str) -> None:
        """Note the working folder, if a record names one."""
        self._folder = folder or self._folder
        self._first_folder = self._first_folder or folder

    def prompt(self, texts: list[str]) -> None:
        """Note a message in the user's role."""
        if texts:
            self.dialogue.prompt(texts)
            self.clock.wait()

    def reply(self, text: str) -> None:
        """Note what the agent said, if anything."""
        if text.strip():
            self.clock.work()
            self.dialogue.reply(text)

    def compacted(self, summary: str = "") -> None:
        """Note a compaction: the size of the context is unknown until the next request."""
        self._context = None
        if summary.strip():
            self.dialogue.summary(summary)

    def request(self, use: ContextUse | None) -> None:
        """Note the size of the request whose calls come next."""
        if use:
            self._context, self._request = use, _Request(use.tokens)

    def paid(self, use: ContextUse | None) -> None:
        """Note the size of the request whose calls came last."""
        if use:
            self._request.tokens = use.tokens
            self.request(use)

    def measured(self, use: ContextUse | None) -> None:
        """Note a size of the context that belongs to no new request."""
        self._context = use or self._context

    def call(self, name: str, action: Action) -> None:
        """Count a tool call. It takes effect unless a result of the same name says it failed."""
        if name in self._open:
            self._apply(*self._open.pop(name))
        elif len(self._open) == Recent.LIMIT:
            self._apply(*self._open.popitem(last=False)[1])
        self._last_call = self._now()
        self._open[name] = self._anchor(action), self._last_call
        self._calls += 1

    def result(self, name: str, failed: bool | None, output: str = "") -> None:
        """Note how a call ended. None is a command that is still running."""
        if name in self._open:
            self.clock.work()
            self._apply(*self._open.pop(name), failed, output)

    def withdraw(self, name: str) -> None:
        """Forget what a call was thought to do, because `effect` will tell."""
        self._open.pop(name, None)

    def effect(self, action: Action, failed: bool | None = None, output: str = "") -> None:
        """Note something that the last call did, without counting another call."""
        self._apply(self._anchor(action), self._last_call or self._now(), failed, output)

    def carry(self, read: list[str], changed: list[str]) -> None:
        """Note files that a compaction lists, without taking it for the first edit."""
        self._list(self._anchor(Action(tuple(read), tuple(changed))))

    def finish(self) -> Session:
        """The session so far."""
        while self._open:
            self._apply(*self._open.popitem(last=False)[1])
        edit = self._first_edit
        return Session(
            agent=self.agent,
            folder=self._first_folder,
            started=self.clock.started,
            inherited=self.inherited,
            calls=self._calls,
            first_edit=FirstEdit(edit.request.tokens, edit.calls, edit.seconds) if edit else None,
            context_tokens=self._context.tokens if self._context else None,
            window=self._context.window if self._context else None,
            **self.dialogue.said._asdict(),
            read=tuple(self._read),
            changed=tuple(self._changed),
            runs=tuple(
                Run(command, failed, why, calls < self._last_edit)
                for command, (calls, failed, why) in self._runs.items()
            ),
            tasks=self._tasks,
        )

    def _now(self) -> _Moment:
        return _Moment(self._calls, self.clock.work(), self._request)

    def _anchor(self, action: Action) -> Action:
        """Paths are relative to where the agent stood at the time."""
        folder = join(self._folder, action.folder)
        read, changed = (
            tuple(join(folder, path) for path in paths if 0 < len(path) < LONGEST_PATH)
            for paths in (action.read, action.changed)
        )
        changed = tuple(path for path in changed if not OWN_NOTES.search(path))
        return action._replace(read=read, changed=changed)

    def _apply(
        self, action: Action, moment: _Moment, failed: bool | None = None, output: str = ""
    ) -> None:
        if action.command and failed is not None:
            self._runs[action.command] = moment.calls, failed, complaint(output) if failed else ""
        if failed:
            return
        self._list(action)
        if action.tasks is not None:
            self._tasks = action.tasks
        if action.changed:
            self._last_edit = max(self._last_edit, moment.calls)
            if self._first_edit is None or moment.calls < self._first_edit.calls:
                self._first_edit = moment

    def _list(self, action: Action) -> None:
        self._read.update(dict.fromkeys(action.read))
        self._changed.update(dict.fromkeys(action.changed))
