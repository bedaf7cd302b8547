"""Read Gemini CLI's chat files, in which a message is written again whenever it grows.

Older versions keep the whole chat in one object.
"""

import re
from collections.abc import Container, Iterable
from itertools import dropwhile, takewhile
from pathlib import Path

from warmstart.transcripts.json_values import (
    JsonObject,
    first_string,
    list_at,
    message_text,
    parse_object,
    string_at,
    strings_at,
    text_parts,
    value_at,
)
from warmstart.transcripts.prompts import typed_text
from warmstart.transcripts.recorder import BoundedDict, Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import exit_codes, tool_action
from warmstart.transcripts.usage import gemini_usage

SNAPSHOT = "<state_snapshot>"
ATTACHED_FILES = re.compile(r"^--- Content from referenced \w+ ---", re.MULTILINE)


def recognises(record: JsonObject) -> bool:
    """Return whether this is a record that only Gemini CLI writes."""
    return record.get("type") == "gemini" or {"sessionId", "projectHash"} <= record.keys()


def read(records: Iterable[JsonObject]) -> Session:
    """Return the session in one chat file."""
    chat = _Chat()
    for record in records:
        chat.add_record(record)
    return chat.recorder.finish()


def project_folder(project: Path) -> str:
    """Return the folder in which the chats below `project` ran. They do not record it."""
    try:
        return (project / ".project_root").read_text("utf-8", "replace").strip()
    except OSError:
        return ""


def tool_outcome(tool: str, status: str, parts: list[object]) -> tuple[bool | None, str]:
    """Return whether a call failed, and its output. A failed command has the status `success`."""
    responses = (value_at(part, "functionResponse", "response") for part in parts)
    output = "\n".join(first_string(response, "output", "error") for response in responses)
    if status == "error" or tool != "run_shell_command":
        return status == "error", output
    if codes := exit_codes(output):
        return codes[-1] != 0, output
    # Status 0 may be left out, but so is that of a command that timed out or is in the background.
    has_ended = output.removeprefix("<untrusted_context>").lstrip().startswith("Output:")
    return False if has_ended else None, output


def without_attached_files(texts: list[str]) -> list[str]:
    """Return the texts of a message up to the contents of the files that it names with `@`."""
    for index, text in enumerate(texts):
        if start := ATTACHED_FILES.search(text):
            return [*texts[:index], text[: start.start()]]
    return texts


class _Chat:
    """Report the records of one chat file to a recorder, counting repeated messages once."""

    def __init__(self) -> None:
        self.recorder = Recorder("gemini")
        self._seen_messages: BoundedDict[None] = BoundedDict()
        self._seen_calls: BoundedDict[None] = BoundedDict()
        self._history: BoundedDict[str] = BoundedDict()  # by id, with what the user typed, if any
        self._unanswered: BoundedDict[None] = BoundedDict()  # the ids since the model last ran
        self._latest_id = self._snapshot = ""

    def add_record(self, record: JsonObject) -> None:
        if "messages" not in record:  # or else the whole chat is in this one object
            self.recorder.start_record(record)
        if record.get("kind") == "subagent":
            self.recorder.inherited = True
        if target := string_at(record, "$rewindTo"):
            self.recorder.dialogue.rewind(target)
            self.recorder.add_compaction()
            for message_id in list(dropwhile(target.__ne__, self._history)):
                del self._history[message_id]
        history = list_at(record, "messages") or list_at(record, "$set", "messages")
        for message in map(parse_object, history):
            if "$set" not in record or string_at(message, "id") not in self._seen_messages:
                self._add_message(message)
        if isinstance(value_at(record, "$set", "messages"), list):
            self._remove(self._history.keys() - {string_at(message, "id") for message in history})
        elif removed := strings_at(record, "$patch", "removeIds"):
            self._remove(set(removed))
        self._add_message(record)

    def _remove(self, ids: Container[str]) -> None:
        """Follow a rewrite of the history, which takes back turns if it drops only the last ones.

        A compression or a restore first writes what it keeps again, under new ids.
        """
        backwards = list(reversed(self._history))
        later = list(takewhile(lambda id: id not in ids, backwards))[::-1]
        replaced = list(takewhile(ids.__contains__, backwards[len(later) :]))[::-1]
        if all(id in self._unanswered for id in later):
            self._merge_copies(later, replaced)
        for message_id in filter(ids.__contains__, backwards):
            del self._history[message_id]

    def _merge_copies(self, later: list[str], replaced: list[str]) -> None:
        """Match new messages with those they replace, and take back the turns after the last."""
        texts = self._history
        originals, copies = ([id for id in ids if texts[id]] for ids in (replaced, later))
        is_compression = any(texts[id] == SNAPSHOT for id in copies)
        if is_compression:  # which keeps the end of the history, and not its start
            originals, copies = originals[::-1], copies[::-1]
        has_news = is_compression
        for copy in copies:
            if same := [id for id in originals if texts[id] == texts[copy]]:
                self.recorder.dialogue.merge_copy(copy, same[0])
                originals = originals[originals.index(same[0]) + 1 :]
            else:
                has_news = True
        if originals and not has_news:
            self.recorder.dialogue.rewind(originals[0])

    def _add_message(self, message: JsonObject) -> None:
        if message.get("type") not in ("user", "gemini"):
            return
        message_id = string_at(message, "id")
        texts = without_attached_files(text_parts(message, "content"))
        text = "\n".join(texts)
        if message_id not in self._seen_messages:
            self.recorder.dialogue.mark(message_id)
            self._seen_messages[message_id], self._latest_id = None, message_id
            typed = typed_text(texts) if message["type"] == "user" else ""
            is_snapshot = message["type"] == "user" and SNAPSHOT in text
            self._history[message_id] = SNAPSHOT if is_snapshot else typed
            self._unanswered[message_id] = None
        self.recorder.clock.advance(message.get("timestamp"))
        if message["type"] == "gemini":
            self._add_reply(message, is_latest=message_id == self._latest_id)
        elif SNAPSHOT not in text:
            self.recorder.add_prompt(text_parts(message, "displayContent") or texts, message_id)
        elif text != self._snapshot:
            self._snapshot = text
            self.recorder.add_compaction(text)

    def _add_reply(self, message: JsonObject, *, is_latest: bool) -> None:
        if is_latest:
            text = message_text(message, "content")
            self.recorder.start_request(usage := gemini_usage(message))
            self.recorder.add_reply("" if text.startswith("Got it. Thanks for") else text)
            if usage:
                self._unanswered.clear()
        for call in list_at(message, "toolCalls"):
            self._add_call(call)

    def _add_call(self, call: object) -> None:
        call_id, status = string_at(call, "id"), string_at(call, "status")
        if not call_id or call_id not in self._seen_calls:
            self._seen_calls[call_id] = None
            self.recorder.add_call(
                call_id, tool_action(string_at(call, "name"), value_at(call, "args"))
            )
        if status == "cancelled":
            self.recorder.discard_call(call_id)
        elif status in ("success", "error"):
            self.recorder.clock.advance(value_at(call, "timestamp"))
            self.recorder.add_result(
                call_id, *tool_outcome(string_at(call, "name"), status, list_at(call, "result"))
            )
