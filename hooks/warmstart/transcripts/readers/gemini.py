"""Read Gemini CLI's chat files, in which a message is written again whenever it grows.

Older versions keep the whole chat in one object.
"""

from collections.abc import Iterable
from pathlib import Path

from warmstart.transcripts.json_values import (
    JsonObject,
    first_string,
    list_at,
    message_text,
    parse_object,
    string_at,
    text_parts,
    value_at,
)
from warmstart.transcripts.recorder import BoundedDict, Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import exit_codes, tool_action
from warmstart.transcripts.usage import gemini_usage

SNAPSHOT = "<state_snapshot>"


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


class _Chat:
    """Report the records of one chat file to a recorder, counting repeated messages once."""

    def __init__(self) -> None:
        self.recorder = Recorder("gemini")
        self._seen_messages: BoundedDict[None] = BoundedDict()
        self._seen_calls: BoundedDict[None] = BoundedDict()
        self._latest_id = self._snapshot = ""

    def add_record(self, record: JsonObject) -> None:
        if record.get("kind") == "subagent":
            self.recorder.inherited = True
        if "$rewindTo" in record:
            self.recorder.dialogue.rewind(string_at(record, "$rewindTo"))
            self.recorder.add_compaction()
        history = list_at(record, "messages") or list_at(record, "$set", "messages")
        for message in map(parse_object, history):
            if "$set" not in record or string_at(message, "id") not in self._seen_messages:
                self._add_message(message)
        self._add_message(record)

    def _add_message(self, message: JsonObject) -> None:
        message_id, text = string_at(message, "id"), message_text(message, "content")
        if message.get("type") not in ("user", "gemini"):
            return
        if message_id not in self._seen_messages:
            self.recorder.dialogue.mark(message_id)
            self._seen_messages[message_id], self._latest_id = None, message_id
        self.recorder.clock.advance(message.get("timestamp"))
        if message["type"] == "gemini":
            if message_id == self._latest_id:
                self.recorder.start_request(gemini_usage(message))
                self.recorder.add_reply("" if text.startswith("Got it. Thanks for") else text)
            for call in list_at(message, "toolCalls"):
                self._add_call(call)
        elif SNAPSHOT not in text:
            self.recorder.add_prompt(text_parts(message, "content"))
        elif text != self._snapshot:
            self._snapshot = text
            self.recorder.add_compaction(text)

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
