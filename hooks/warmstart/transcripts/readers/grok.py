"""Read Grok Build's `updates.jsonl`: the Agent Client Protocol updates that it sent to its UI."""

from collections.abc import Iterable

from warmstart.transcripts.json_values import (
    JsonObject,
    count_at,
    list_at,
    message_text,
    string_at,
    text_parts,
    value_at,
)
from warmstart.transcripts.recorder import Dialogue, Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import tool_action
from warmstart.transcripts.usage import usage_or_none


def recognises(record: JsonObject) -> bool:
    """Return whether this is a record that only Grok Build writes."""
    return bool(string_at(record, "params", "update", "sessionUpdate"))


def read(records: Iterable[JsonObject]) -> Session:
    """Return the session in one file. Its folder and summaries are in other files."""
    recorder, reply, turns = Recorder("grok"), "", _Turns()
    for record in filter(recognises, records):
        update = value_at(record, "params", "update")
        kind = string_at(update, "sessionUpdate")
        recorder.start_record(record)
        recorder.start_request(usage_or_none(count_at(record, "params", "_meta", "totalTokens")))
        reply = reply + message_text(update, "content") if kind == "agent_message_chunk" else ""
        recorder.add_reply(reply)
        turns.follow(recorder.dialogue, kind, update)
        _add_update(recorder, kind, update)
    return recorder.finish()


class _Turns:
    """Number the user's turns as a rewind names them. A turn may come in several chunks."""

    def __init__(self) -> None:
        self._next = 0
        self._is_numbered = False  # older versions record no number
        self._previous: tuple[str, object] = ("", None)

    def follow(self, dialogue: Dialogue, kind: str, update: object) -> None:
        index = value_at(update, "_meta", "promptIndex")
        is_new, self._previous = (kind, index) != self._previous, (kind, index)
        if kind == "rewind_marker":
            self._next = min(self._next, target := count_at(update, "target_prompt_index"))
            dialogue.rewind(str(target))
        elif kind == "user_message_chunk" and is_new:
            if isinstance(index, int):
                self._is_numbered = True
                dialogue.mark(str(index))
            elif not self._is_numbered and not value_at(update, "_meta", "hostTurn"):
                dialogue.mark(str(self._next))
                self._next += 1


def _add_update(recorder: Recorder, kind: str, update: object) -> None:
    call_id, status = string_at(update, "toolCallId"), value_at(update, "status")
    if kind == "user_message_chunk":
        is_hidden = any(
            value_at(update, "_meta", flag) for flag in ("hideFromScrollback", "hostTurn")
        )
        about = value_at(update, "content", "_meta")
        if not is_hidden and not value_at(about, "bash_command"):
            recorder.add_prompt(text_parts(about, "displayText") or text_parts(update, "content"))
    elif kind == "auto_compact_completed":
        recorder.add_compaction()
    elif kind == "plan":  # the whole list; the to-do tool's own call may hold only a change
        recorder.add_effect(tool_action("todo_write", {"todos": list_at(update, "entries")}))
    elif kind == "tool_call":
        action = tool_action(string_at(update, "title"), value_at(update, "rawInput"))
        recorder.add_call(call_id, action._replace(tasks=None))
    elif kind == "tool_call_update" and status in ("completed", "failed"):
        failed = status == "failed" or bool(value_at(update, "rawOutput", "exit_code"))
        output = "\n".join(message_text(part, "content") for part in list_at(update, "content"))
        recorder.add_result(call_id, failed, output)
