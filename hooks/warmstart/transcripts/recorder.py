"""Events to a `Session`."""

import re
from collections import OrderedDict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from warmstart.transcripts.session import FirstEdit, Run, Session, Task
from warmstart.transcripts.tools import Action, complaint, join
from warmstart.transcripts.usage import ContextUse

# The time in a transcript, without the waits for the user.


EARLIEST, LATEST = 10**9, 2**32  # the years 2001 and 2106


def instant(stamp: object) -> float | None:
    """Seconds since 1970, from an ISO date, seconds or milliseconds. None if it is implausible."""
    if isinstance(stamp, str):
        try:
            moment = datetime.fromisoformat(stamp)
            stamp = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except ValueError:
            return None
    if not isinstance(stamp, (int, float)) or not EARLIEST < stamp < LATEST * 1000:
        return None
    seconds = stamp if stamp < LATEST else stamp / 1000
    return seconds if seconds > EARLIEST else None


class Clock:
    """Follows the timestamps of the records."""

    def __init__(self) -> None:
        self.started: float | None = None
        self._now = self._worked_until = self._spent = 0.0

    def set(self, stamp: object) -> None:
        """Move on to a record's time, if it has one."""
        if now := instant(stamp):
            if self.started is None:
                self.started = self._worked_until = now
            self._now = now

    def work(self) -> float | None:
        """Count the time since the last event as the agent's, and return all that it has had."""
        self._spent += max(self._now - self._worked_until, 0)
        self._worked_until = self._now
        return self._spent if self.started else None

    def wait(self) -> None:
        """Count the time since the last event as the user's."""
        self._worked_until = self._now


# A mapping that cannot grow with the transcript.


V = TypeVar("V")


class Recent(OrderedDict[str, V]):
    """Keeps the entries that were set last, oldest first."""

    LIMIT = 2000

    def __setitem__(self, key: str, value: V) -> None:
        super().__setitem__(key, value)
        self.move_to_end(key)
        if len(self) > self.LIMIT:
            self.popitem(last=False)


# What was said in a session, on the branch of the conversation that is still alive.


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


# Fold the events of a transcript into a `Session`, in bounded memory.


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
