"""Build a `Session` from the events of a transcript, in bounded memory."""

import re
from collections import OrderedDict, deque
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from types import MappingProxyType
from typing import NamedTuple, TypeVar

from warmstart.transcripts.json_values import JsonObject
from warmstart.transcripts.prompts import MAX_MESSAGE_LENGTH, truncate, typed_text
from warmstart.transcripts.session import CommandRun, FirstEdit, Message, Session, Task
from warmstart.transcripts.storage import record_offset
from warmstart.transcripts.tools import Action, error_line, join_path, quoted_answers
from warmstart.transcripts.usage import ContextUsage

EARLIEST, LATEST = 10**9, 2**32  # the years 2001 and 2106

V = TypeVar("V")

MAX_GREETING_BYTES = len("hello")  # five Chinese characters can be a whole request
MAX_MESSAGES = 300
MAX_SUMMARY_LENGTH = 100_000

# An agent that writes down its plan or a memory has not started on the work.
AGENT_NOTES = re.compile(r"/\.(claude|codex|gemini|qwen|kimi[\w-]*)/(plans|projects|tmp|memories)/")
MAX_PATH_LENGTH = 1024


def unix_time(timestamp: object) -> float | None:
    """Return Unix time from an ISO date, seconds or milliseconds; None if it is implausible."""
    if isinstance(timestamp, str):
        try:
            parsed = datetime.fromisoformat(timestamp)
            timestamp = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
        except ValueError:
            return None
    if not isinstance(timestamp, (int, float)) or not EARLIEST < timestamp < LATEST * 1000:
        return None
    seconds = timestamp if timestamp < LATEST else timestamp / 1000
    return seconds if seconds > EARLIEST else None


class Clock:
    """Measure the agent's working time from timestamps, without the waits for the user."""

    def __init__(self) -> None:
        self.started: float | None = None
        self.now = self._worked_until = self._spent = 0.0

    def advance(self, timestamp: object) -> None:
        """Advance to a record's time, if it has one."""
        if now := unix_time(timestamp):
            if self.started is None:
                self.started = self._worked_until = now
            self.now = now

    def count_work(self) -> float | None:
        """Count the time since the last event as the agent's, and return its total."""
        self._spent += max(self.now - self._worked_until, 0)
        self._worked_until = self.now
        return self._spent if self.started else None

    def skip_wait(self) -> None:
        """Leave out the time since the last event, which was the user's."""
        self._worked_until = self.now


class BoundedDict(OrderedDict[str, V]):
    """Keep only the `LIMIT` entries that were set last, oldest first."""

    LIMIT = 2000

    def __setitem__(self, key: str, value: V) -> None:
        super().__setitem__(key, value)
        self.move_to_end(key)
        if len(self) > self.LIMIT:
            self.popitem(last=False)


class DialogueText(NamedTuple):
    """Hold all that is taken back with a turn. Its edits and commands are not."""

    messages: tuple[Message, ...] = ()
    summary: str = ""
    reply: str = ""
    tasks: Mapping[str, Task] = MappingProxyType({})  # by id


class Dialogue:
    """Track the messages, last summary, last reply and tasks on the conversation's live branch."""

    def __init__(self) -> None:
        self.text = DialogueText()
        self._marks: BoundedDict[DialogueText] = BoundedDict()
        self._node = ""
        self._turns: deque[DialogueText] = deque(maxlen=BoundedDict.LIMIT)
        self._by_id: BoundedDict[Message] = BoundedDict()

    def add_message(self, message: Message, id: str) -> None:
        """Record a message of the user's. One whose `id` is known keeps its first position."""
        earlier = self.text.messages
        if id in self._by_id:
            message = self._by_id[id]._replace(text=message.text)
            if message in earlier:
                return
        if id:
            self._by_id[id] = message
        if earlier and _is_greeting(earlier[0].text):
            earlier = ()
        self.text = self.text._replace(
            messages=(*earlier[:1], *earlier[1:][-MAX_MESSAGES:], message)
        )

    def add_reply(self, text: str) -> None:
        """Record the agent's latest message."""
        self.text = self.text._replace(reply=truncate(text, MAX_MESSAGE_LENGTH))

    def add_summary(self, text: str) -> None:
        """Record a compaction's summary, which replaces every reply so far."""
        self.text = self.text._replace(summary=truncate(text, MAX_SUMMARY_LENGTH), reply="")

    def set_tasks(self, tasks: Mapping[str, Task]) -> None:
        """Replace the agent's to-do list."""
        self.text = self.text._replace(tasks=tasks)

    def merge_copy(self, copy_id: str, original_id: str) -> None:
        """Drop a message that turns out to be a copy. Its id now rewinds to the original."""
        copy = self._by_id.get(copy_id)
        messages = tuple(message for message in self.text.messages if message is not copy)
        self.text = self.text._replace(messages=messages)
        if original_id in self._marks:
            self._marks[copy_id] = self._marks[original_id]

    def start_turn(self) -> None:
        """Remember this point, for `undo`."""
        self._turns.append(self.text)

    def undo(self, turns: int) -> None:
        """Take back the last `turns` turns, or all if there are fewer."""
        for _ in range(min(turns, len(self._turns))):
            self.text = self._turns.pop()

    def mark(self, name: str) -> None:
        """Remember this point, for `rewind`."""
        if name:
            self._marks[name] = self.text

    def rewind(self, name: str) -> None:
        """Take back everything since a mark."""
        self.text = self._marks.get(name, self.text)

    def follow(self, node: str, parent: object) -> None:
        """Move to a record of a tree-shaped transcript, rewinding to its parent first.

        A `parent` of None starts from the beginning, and an unknown one carries on.
        """
        if node and node != self._node:
            self.mark(self._node)
            if parent is None:
                self.text = DialogueText()
            elif isinstance(parent, str):
                self.rewind(parent)
            self._node = node

    def is_replay(self, node: str, parent: object) -> bool:
        """Return whether a record of the tree is an old one that is only written again."""
        return node in self._marks and parent != self._node


def _is_greeting(text: str) -> bool:
    return len(text.encode(errors="replace")) <= MAX_GREETING_BYTES


@dataclass
class _RequestSize:
    """Hold a request's size. The calls of a reply share it, as it may be recorded after them."""

    tokens: int | None = None


class _Spent(NamedTuple):
    """Hold what the session had spent when it made a tool call."""

    calls: int
    seconds: float | None
    request: _RequestSize
    time: float
    prompt: Message | None  # the latest at that time


class Recorder:
    """Collect the events that a reader reports, and build the `Session`."""

    def __init__(self, agent: str) -> None:
        self.agent = agent
        self.clock = Clock()
        self.dialogue = Dialogue()
        self.inherited = False
        self._offset: int | None = None
        self._first_folder = self._folder = ""
        self._usage: ContextUsage | None = None
        self._request = _RequestSize()
        self._calls = 0
        self._call_times: deque[float] = deque(maxlen=BoundedDict.LIMIT)
        self._last_call: _Spent | None = None
        self._first_edit: _Spent | None = None
        self._last_edit = -1
        self._pending: BoundedDict[tuple[Action, _Spent]] = BoundedDict()
        self._read: BoundedDict[None] = BoundedDict()
        self._changed: BoundedDict[float] = BoundedDict()  # the time of the last edit, or 0
        self._runs: BoundedDict[tuple[int, bool, str]] = BoundedDict()  # call number, failed, error
        self._causes: BoundedDict[Message] = BoundedDict()

    def start_record(self, record: JsonObject, time_key: str = "timestamp") -> None:
        """Move to the time and the position of the record whose events come next."""
        self.clock.advance(record.get(time_key))
        self._offset = record_offset(record)

    def set_folder(self, folder: str) -> None:
        """Set the working folder, if a record names one."""
        self._folder = folder or self._folder
        self._first_folder = self._first_folder or folder

    def add_prompt(self, texts: list[str], id: str = "") -> None:
        """Record a message in the user's role, if a person wrote it."""
        if typed := typed_text(texts):
            self.dialogue.add_message(Message(typed, self.clock.now or None, self._offset), id)
        if texts:
            self.clock.skip_wait()

    def add_reply(self, text: str) -> None:
        """Record a message from the agent, unless it is blank."""
        if text.strip():
            self.clock.count_work()
            self.dialogue.add_reply(text)

    def add_compaction(self, summary: str = "") -> None:
        """Record a compaction. The context size is unknown until the next request."""
        self._usage = None
        if summary.strip():
            self.dialogue.add_summary(summary)

    def start_request(self, usage: ContextUsage | None) -> None:
        """Record the size of the request whose tool calls come next."""
        if usage:
            self._usage, self._request = usage, _RequestSize(usage.tokens)

    def end_request(self, usage: ContextUsage | None) -> None:
        """Record the size of the request whose tool calls came last."""
        if usage:
            self._request.tokens = usage.tokens
            self.start_request(usage)

    def set_usage(self, usage: ContextUsage | None) -> None:
        """Record a context size that belongs to no new request."""
        self._usage = usage or self._usage

    def add_call(self, call_id: str, action: Action) -> None:
        """Count a tool call. It takes effect unless a result with the same id reports a failure."""
        if call_id in self._pending:
            self._apply(*self._pending.pop(call_id))
        elif len(self._pending) == BoundedDict.LIMIT:
            self._apply_oldest()
        self._last_call = self._spent_so_far()
        self._pending[call_id] = self._resolve_paths(action), self._last_call
        self._calls += 1
        self._call_times.append(self.clock.now)

    def add_result(self, call_id: str, failed: bool | None, output: str = "") -> None:
        """Record how a call ended. `failed` is None for a command that is still running."""
        if call_id in self._pending:
            self.clock.count_work()
            action, spent = self._pending.pop(call_id)
            self._apply(action, spent._replace(time=self.clock.now), failed, output)

    def discard_call(self, call_id: str) -> None:
        """Drop a call's action, because it never ran or `add_effect` will replace it."""
        self._pending.pop(call_id, None)

    def add_effect(self, action: Action, failed: bool | None = None, output: str = "") -> None:
        """Record something that the last call did, without counting another call."""
        spent = (self._last_call or self._spent_so_far())._replace(time=self.clock.now)
        self._apply(self._resolve_paths(action), spent, failed, output)

    def add_files(self, read: list[str], changed: list[str], time: float = 0) -> None:
        """Record files that no tool call accounts for. They never count as the first edit."""
        self._record_files(self._resolve_paths(Action(tuple(read), tuple(changed))), time)

    def set_task(self, id: str, text: str, status: str) -> None:
        """Add, update or delete one to-do item. Without `text`, it keeps the one that it has."""
        tasks = dict(self.dialogue.text.tasks)
        if status == "deleted":
            tasks.pop(id, None)
        elif text or id in tasks:
            tasks[id] = Task(text or tasks[id].text, status == "completed")
        self._set_tasks(tasks, next(reversed(self.dialogue.text.messages), None))

    def finish(self) -> Session:
        """Apply the calls that have no result, and return the session."""
        while self._pending:
            self._apply_oldest()
        edit = self._first_edit
        return Session(
            agent=self.agent,
            folder=self._first_folder,
            started=self.clock.started,
            ended=self.clock.now,
            inherited=self.inherited,
            calls=self._calls,
            first_edit=FirstEdit(edit.request.tokens, edit.calls, edit.seconds) if edit else None,
            context_tokens=self._usage.tokens if self._usage else None,
            window=self._usage.window if self._usage else None,
            messages=self.dialogue.text.messages,
            summary=self.dialogue.text.summary,
            reply=self.dialogue.text.reply,
            read=tuple(self._read),
            changed=tuple(self._changed),
            runs=tuple(
                CommandRun(command, failed, error, calls < self._last_edit)
                for command, (calls, failed, error) in self._runs.items()
            ),
            tasks=tuple(self.dialogue.text.tasks.values()),
            edit_times={path: time for path, time in self._changed.items() if time},
            causes=self._causes,
            call_times=tuple(self._call_times),
        )

    def _set_tasks(self, tasks: Mapping[str, Task], prompt: Message | None) -> None:
        """Replace the to-do list. An item that stays keeps the message that first led to it."""
        old = {task.text for task in self.dialogue.text.tasks.values()}
        for text in (task.text for task in tasks.values()):
            self._note_cause(text, self._causes.get(text) if text in old else prompt)
        self.dialogue.set_tasks(tasks)

    def _note_cause(self, text: str, prompt: Message | None) -> None:
        if text and prompt:
            self._causes[text] = prompt

    def _apply_oldest(self) -> None:
        _, (action, spent) = self._pending.popitem(last=False)
        is_withdrawn = spent.prompt and spent.prompt not in self.dialogue.text.messages
        self._apply(action._replace(tasks=None) if is_withdrawn else action, spent)

    def _spent_so_far(self) -> _Spent:
        prompt = next(reversed(self.dialogue.text.messages), None)
        return _Spent(self._calls, self.clock.count_work(), self._request, self.clock.now, prompt)

    def _resolve_paths(self, action: Action) -> Action:
        """Resolve an action's paths against the agent's current folder."""
        folder = join_path(self._folder, action.folder)
        read, changed = (
            tuple(join_path(folder, path) for path in paths if 0 < len(path) < MAX_PATH_LENGTH)
            for paths in (action.read, action.changed)
        )
        changed = tuple(path for path in changed if not AGENT_NOTES.search(path))
        return action._replace(read=read, changed=changed)

    def _apply(
        self, action: Action, spent: _Spent, failed: bool | None = None, output: str = ""
    ) -> None:
        """Record a command's outcome and, unless the action failed, its files and tasks."""
        for text in (action.command, *action.read):
            self._note_cause(text, spent.prompt)
        if action.command and failed is not None:
            self._runs[action.command] = spent.calls, failed, error_line(output) if failed else ""
        if failed:
            return
        self._record_files(action, spent.time)
        if action.tasks is not None:
            self._set_tasks({str(n): t for n, t in enumerate(action.tasks, start=1)}, spent.prompt)
        if action.asks_user and (answers := quoted_answers(output)):
            self.add_prompt([answers])
        if action.changed:
            self._last_edit = max(self._last_edit, spent.calls)
            if self._first_edit is None or spent.calls < self._first_edit.calls:
                self._first_edit = spent

    def _record_files(self, action: Action, time: float) -> None:
        self._read.update(dict.fromkeys(action.read))
        for path in action.changed:
            self._changed[path] = max(time, self._changed.get(path, 0))
