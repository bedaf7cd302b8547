"""Gemini CLI: a message is written again whenever it grows. Older versions keep one object."""

from collections.abc import Iterable
from pathlib import Path

from warmstart.transcripts.json_values import (
    JsonObject,
    array,
    at,
    first_string,
    message_text,
    parse_json,
    passages,
    string,
)
from warmstart.transcripts.recorder import Recent, Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import action_of, exit_codes
from warmstart.transcripts.usage import gemini_usage

SNAPSHOT = "<state_snapshot>"


def recognises(record: JsonObject) -> bool:
    """Whether only Gemini CLI writes such a record."""
    return record.get("type") == "gemini" or {"sessionId", "projectHash"} <= record.keys()


def read(records: Iterable[JsonObject]) -> Session:
    """The session of one chat file."""
    chat = _Chat()
    for record in records:
        chat.note(record)
    return chat.log.finish()


def project_folder(project: Path) -> str:
    """Where the chats below `project` took place. They do not say so themselves."""
    try:
        return (project / ".project_root").read_text("utf-8", "replace").strip()
    except OSError:
        return ""


def outcome(tool: str, status: str, parts: list[object]) -> tuple[bool | None, str]:
    """Whether a call failed, and its output. A failed command still has the status `success`."""
    responses = (at(part, "functionResponse", "response") for part in parts)
    output = "\n".join(first_string(response, "output", "error") for response in responses)
    if status == "error" or tool != "run_shell_command":
        return status == "error", output
    if codes := exit_codes(output):
        return codes[-1] != 0, output
    # Status 0 may go unsaid, but so does that of a command that timed out or is in the background.
    has_ended = output.removeprefix("<untrusted_context>").lstrip().startswith("Output:")
    return False if has_ended else None, output


class _Chat:
    def __init__(self) -> None:
        self.log = Recorder("gemini")
        self._messages: Recent[None] = Recent()
        self._calls: Recent[None] = Recent()
        self._latest = self._snapshot = ""

    def note(self, record: JsonObject) -> None:
        if record.get("kind") == "subagent":
            self.log.inherited = True
        if "$rewindTo" in record:
            self.log.dialogue.rewind(string(record, "$rewindTo"))
            self.log.compacted()
        history = array(record, "messages") or array(record, "$set", "messages")
        for message in map(parse_json, history):
            if "$set" not in record or string(message, "id") not in self._messages:
                self._message(message)
        self._message(record)

    def _message(self, message: JsonObject) -> None:
        name, text = string(message, "id"), message_text(message, "content")
        if message.get("type") not in ("user", "gemini"):
            return
        if name not in self._messages:
            self.log.dialogue.mark(name)
            self._messages[name], self._latest = None, name
        self.log.clock.set(message.get("timestamp"))
        if message["type"] == "gemini":
            if name == self._latest:
                self.log.request(gemini_usage(message))
                self.log.reply("" if text.startswith("Got it. Thanks for") else text)
            for call in array(message, "toolCalls"):
                self._call(call)
        elif SNAPSHOT not in text:
            self.log.prompt(passages(message, "content"))
        elif text != self._snapshot:
            self._snapshot = text
            self.log.compacted(text)

    def _call(self, call: object) -> None:
        name, status = string(call, "id"), string(call, "status")
        if not name or name not in self._calls:
            self._calls[name] = None
            self.log.call(name, action_of(string(call, "name"), at(call, "args")))
        if status == "cancelled":
            self.log.withdraw(name)
        elif status in ("success", "error"):
            self.log.clock.set(at(call, "timestamp"))
            self.log.result(name, *outcome(string(call, "name"), status, array(call, "result")))
