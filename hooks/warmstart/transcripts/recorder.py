"""Build a `Session` from the events of a transcript, in bounded memory."""

import re
from collections import OrderedDict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from warmstart.transcripts.session import CommandRun, FirstEdit, Message, Session, Task
from warmstart.transcripts.tools import Action, error_line, join_path, quoted_answers
from warmstart.transcripts.usage import ContextUsage

EARLIEST, LATEST = 10**9, 2**32  # the years 2001 and 2106

V = TypeVar("V")

# User-role text that is no request: tagged context, instruction files, notices, slash commands.
LEADING_TAGS = re.compile(r"(?:\s*+<([a-z]++[_:-][\w:-]++|system|skill)\b.*?</\1>)*+\s*", re.DOTALL)
NOTICE = re.compile(
    r"# AGENTS\.md instructions|Caveat: The messages|\[Request interrupted"
    r"|This is the (Gemini CLI|Qwen Code)|/[\w:-]+$|warmstart(: | briefing)|Stop hook feedback"
    r"|(System: )?Please continue\.$|Another language model started"
)
MAX_GREETING_BYTES = len("hello")  # five Chinese characters can be a whole request
MAX_MESSAGE_LENGTH = 4000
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
    """Hold the messages that a handoff is drafted from."""

    messages: tuple[Message, ...] = ()
    summary: str = ""
    reply: str = ""


class Dialogue:
    """Track the user's messages, last summary and last reply on the conversation's live branch."""

    def __init__(self) -> None:
        self.text = DialogueText()
        self._marks: BoundedDict[DialogueText] = BoundedDict()
        self._node = ""

    def add_prompt(self, texts: list[str], time: float | None) -> None:
        """Record a message in the user's role, if a person wrote it. Some are logged twice."""
        untagged = (LEADING_TAGS.sub("", text, count=1).strip() for text in texts)
        typed = "\n".join(text for text in untagged if text and not NOTICE.match(text))
        if len(typed) > MAX_MESSAGE_LENGTH:
            typed = _truncate(typed, MAX_MESSAGE_LENGTH - 2) + " …"
        earlier = self.text.messages
        if earlier and (earlier[-1].text == typed or _is_greeting(earlier[0].text)):
            earlier = earlier[:-1]
        if typed:
            messages = (*earlier[:1], *earlier[1:][-MAX_MESSAGES:], Message(typed, time))
            self.text = self.text._replace(messages=messages)

    def add_reply(self, text: str) -> None:
        """Record the agent's latest message."""
        self.text = self.text._replace(reply=_truncate(text, MAX_MESSAGE_LENGTH))

    def add_summary(self, text: str) -> None:
        """Record a compaction's summary, which replaces every reply so far."""
        self.text = self.text._replace(summary=_truncate(text, MAX_SUMMARY_LENGTH), reply="")

    def mark(self, name: str) -> None:
        """Remember this point, for `rewind`."""
        if name:
            self._marks[name] = self.text

    def rewind(self, name: str) -> None:
        """Forget the messages since a mark."""
        self.text = self._marks.get(name, self.text)

    def follow(self, node: str, parent: str) -> None:
        """Move to a record of a tree-shaped transcript, rewinding to its parent first."""
        self.mark(self._node)
        self.rewind(parent)
        self._node = node


def _is_greeting(text: str) -> bool:
    return len(text.encode(errors="replace")) <= MAX_GREETING_BYTES


def _truncate(text: str, limit: int) -> str:
    """Cut `text` between words if possible: half a secret would not be recognised as one."""
    if len(text) <= limit:
        return text
    parts = text[:limit].rsplit(maxsplit=1)
    return parts[0] if parts else ""


@dataclass
class _RequestSize:
    """Hold a request's size. The calls of a reply share it, as it may be recorded after them."""

    tokens: int | None = None


class _Spent(NamedTuple):
    """Hold what the session had spent when it made a tool call."""

    calls: int
    seconds: float | None
    request: _RequestSize


class Recorder:
    """Collect the events that a reader reports, and build the `Session`."""

    def __init__(self, agent: str) -> None:
        self.agent = agent
        self.clock = Clock()
        self.dialogue = Dialogue()
        self.inherited = False
        self._first_folder = self._folder = ""
        self._usage: ContextUsage | None = None
        self._request = _RequestSize()
        self._calls = 0
        self._last_call: _Spent | None = None
        self._first_edit: _Spent | None = None
        self._last_edit = -1
        self._pending: BoundedDict[tuple[Action, _Spent]] = BoundedDict()
        self._read: BoundedDict[None] = BoundedDict()
        self._changed: BoundedDict[None] = BoundedDict()
        self._runs: BoundedDict[tuple[int, bool, str]] = BoundedDict()  # call number, failed, error
        self._tasks: dict[str, Task] = {}  # by id

    def set_folder(self, folder: str) -> None:
        """Set the working folder, if a record names one."""
        self._folder = folder or self._folder
        self._first_folder = self._first_folder or folder

    def add_prompt(self, texts: list[str]) -> None:
        """Record a message in the user's role."""
        if texts:
            self.dialogue.add_prompt(texts, self.clock.now or None)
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

    def add_result(self, call_id: str, failed: bool | None, output: str = "") -> None:
        """Record how a call ended. `failed` is None for a command that is still running."""
        if call_id in self._pending:
            self.clock.count_work()
            self._apply(*self._pending.pop(call_id), failed, output)

    def discard_call(self, call_id: str) -> None:
        """Drop a call's action, because it never ran or `add_effect` will replace it."""
        self._pending.pop(call_id, None)

    def add_effect(self, action: Action, failed: bool | None = None, output: str = "") -> None:
        """Record something that the last call did, without counting another call."""
        self._apply(
            self._resolve_paths(action), self._last_call or self._spent_so_far(), failed, output
        )

    def add_files(self, read: list[str], changed: list[str]) -> None:
        """Record files that no tool call accounts for. They never count as the first edit."""
        self._record_files(self._resolve_paths(Action(tuple(read), tuple(changed))))

    def set_task(self, id: str, text: str, status: str) -> None:
        """Add, update or delete one to-do item. Without `text`, it keeps the one that it has."""
        if status == "deleted":
            self._tasks.pop(id, None)
        elif text or id in self._tasks:
            self._tasks[id] = Task(text or self._tasks[id].text, status == "completed")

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
            tasks=tuple(self._tasks.values()),
        )

    def _apply_oldest(self) -> None:
        _, (action, spent) = self._pending.popitem(last=False)
        self._apply(action, spent)

    def _spent_so_far(self) -> _Spent:
        return _Spent(self._calls, self.clock.count_work(), self._request)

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
        if action.command and failed is not None:
            self._runs[action.command] = spent.calls, failed, error_line(output) if failed else ""
        if failed:
            return
        self._record_files(action)
        if action.tasks is not None:
            self._tasks = {str(number): task for number, task in enumerate(action.tasks, start=1)}
        if action.asks_user and (answers := quoted_answers(output)):
            self.add_prompt([answers])
        if action.changed:
            self._last_edit = max(self._last_edit, spent.calls)
            if self._first_edit is None or spent.calls < self._first_edit.calls:
                self._first_edit = spent

    def _record_files(self, action: Action) -> None:
        self._read.update(dict.fromkeys(action.read))
        self._changed.update(dict.fromkeys(action.changed))
