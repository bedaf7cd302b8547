"""Codex: the model's items, and events that say what came of them."""

from collections.abc import Iterable

from warmstart.transcripts.json_values import (
    JsonObject,
    array,
    at,
    count,
    first_string,
    message_text,
    parse_json,
    passages,
    string,
)
from warmstart.transcripts.recorder import Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import Action, action_of, exit_codes, patch_action, shell_action
from warmstart.transcripts.usage import codex_usage, resets_context

KINDS = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
CALLS = (
    "function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_search_call",
)  # fmt: skip
PATCH_FAILURES = ("apply_patch verification failed", "patch rejected", "Script failed")


def recognises(record: JsonObject) -> bool:
    """Whether only Codex writes such a record."""
    return record.get("type") in KINDS and isinstance(record.get("payload"), dict)


def read(records: Iterable[JsonObject]) -> Session:
    """The session of one rollout file."""
    rollout = _Rollout()
    for record in records:
        rollout.note(record)
    return rollout.log.finish()


class _Rollout:
    def __init__(self) -> None:
        self.log = Recorder("codex")
        self._spent = 0
        self._script = ""  # the latest call of `exec`, whose JavaScript calls the other tools

    def note(self, record: JsonObject) -> None:
        kind, payload = record.get("type"), record.get("payload")
        self.log.clock.set(record.get("timestamp"))
        if kind in ("session_meta", "turn_context"):
            self.log.enter(string(payload, "cwd"))
            if at(payload, "forked_from_id") or at(payload, "source", "subagent"):
                self.log.inherited = True
        elif resets_context(record):
            self.log.compacted(string(payload, "message"))
        elif use := codex_usage(record):
            spent = count(payload, "info", "total_token_usage", "total_tokens")
            is_repeat = spent and spent == self._spent
            (self.log.measured if is_repeat else self.log.paid)(use)
            self._spent = spent
        elif kind == "response_item":
            self._item(payload)
        elif kind == "event_msg":
            self._event(at(payload, "item") if at(payload, "type") == "item_completed" else payload)

    def _item(self, item: object) -> None:
        kind, name = string(item, "type"), string(item, "call_id")
        if at(item, "role") == "user":
            self.log.prompt(passages(item, "content"))
        elif at(item, "role") == "assistant":
            self.log.reply(message_text(item, "content"))
        elif kind in CALLS:
            self._script = name if at(item, "name") == "exec" else self._script
            self.log.call(name, _action(item))
        elif kind.endswith("_output"):
            self.log.result(name, *_outcome(message_text(item, "output")))

    def _event(self, event: object) -> None:
        kind = at(event, "type")
        if kind == "user_message":
            self.log.prompt(passages(event, "message"))
        elif kind == "agent_message":
            self.log.reply(string(event, "message"))
        elif kind in ("patch_apply_end", "FileChange"):
            failed = at(event, "success") is False or at(event, "status") in ("failed", "declined")
            self._report(event, _changes(parse_json(at(event, "changes"))), failed)
        elif kind in ("exec_command_end", "CommandExecution"):
            code = at(event, "exit_code")
            ran = isinstance(code, int) and at(event, "status") != "declined"
            self._report(event, _command(event), code != 0 if ran else None)

    def _report(self, event: object, action: Action, failed: bool | None) -> None:
        """An event knows better than the call that caused it."""
        if action.changed or action.command:
            self.log.withdraw(first_string(event, "call_id", "id"))
            if action.changed:
                self.log.withdraw(self._script)
            self.log.effect(action, failed, first_string(event, "aggregated_output", "stderr"))


def _action(call: object) -> Action:
    tool, text = string(call, "name"), first_string(call, "arguments", "input")
    if at(call, "type") == "local_shell_call":
        return shell_action(at(call, "action"))
    if tool == "exec":  # a patch is a string in the script
        return patch_action(text.replace("\\\\", "/").replace("\\n", "\n"))
    return action_of(tool, parse_json(text) or {"input": text})


def _outcome(output: str) -> tuple[bool | None, str]:
    wrapped = parse_json(output)
    if isinstance(code := at(wrapped, "metadata", "exit_code"), int):
        return code != 0, string(wrapped, "output")
    if codes := exit_codes(output.partition("Output:")[0]):
        return codes[0] != 0, output
    return output.startswith(PATCH_FAILURES) or None, output


def _changes(changes: JsonObject) -> Action:
    return Action(changed=(*changes, *(string(how, "move_path") for how in changes.values())))


def _command(event: object) -> Action:
    steps = array(event, "parsed_cmd")
    read = tuple(string(step, "path") for step in steps if at(step, "type") == "read")
    action = shell_action(event)
    return action._replace(read=read or action.read, folder=action.folder.removeprefix("file://"))
