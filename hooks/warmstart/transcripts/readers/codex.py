"""Read Codex's rollout files: the model's items, and events that report their results."""

import re
from collections.abc import Iterable

from warmstart.transcripts.json_values import (
    JsonObject,
    count_at,
    first_string,
    list_at,
    message_text,
    parse_object,
    string_at,
    text_parts,
    value_at,
)
from warmstart.transcripts.prompts import typed_text, without_leading_tags
from warmstart.transcripts.recorder import Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import Action, exit_codes, patch_action, shell_action, tool_action
from warmstart.transcripts.usage import codex_usage, resets_context

RECORD_TYPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
CALL_TYPES = (
    "function_call", "custom_tool_call", "local_shell_call", "web_search_call", "tool_search_call",
)  # fmt: skip
PATCH_FAILURES = ("apply_patch verification failed", "patch rejected", "Script failed")

# An editor or the desktop app puts its context first, and the request under a heading.
EDITOR_CONTEXT = re.compile(
    r"# (Context from my IDE setup|Files (mentioned|pasted) by the user|Selected text):"
)
REQUEST_HEADING = re.compile(r"^## My request( for Codex)?:", re.MULTILINE)
SELECTION_HEADING = re.compile(r"^## (Active selection of the file:|Selection \d)", re.MULTILINE)
IMAGE_LABEL = re.compile(r"<image( [^\n]*)?>|</image>")


def recognises(record: JsonObject) -> bool:
    """Return whether this is a record that only Codex writes."""
    return record.get("type") in RECORD_TYPES and isinstance(record.get("payload"), dict)


def read(records: Iterable[JsonObject]) -> Session:
    """Return the session in one rollout file."""
    rollout = _Rollout()
    for record in records:
        rollout.add_record(record)
    return rollout.recorder.finish()


class _Rollout:
    """Report the records of one rollout file to a recorder."""

    def __init__(self) -> None:
        self.recorder = Recorder("codex")
        self._total_tokens = 0
        self._script_id = ""  # the latest call of `exec`, whose JavaScript calls the other tools
        self._last_words = ""
        self._logged_as: set[str] = set()  # the kinds of record that held the last message

    def add_record(self, record: JsonObject) -> None:
        kind, payload = record.get("type"), record.get("payload")
        self.recorder.start_record(record)
        if kind in ("session_meta", "turn_context"):
            self.recorder.set_folder(string_at(payload, "cwd"))
            if value_at(payload, "forked_from_id") or value_at(payload, "source", "subagent"):
                self.recorder.inherited = True
        elif resets_context(record):
            self.recorder.add_compaction(string_at(payload, "message"))
        elif usage := codex_usage(record):
            total_tokens = count_at(payload, "info", "total_token_usage", "total_tokens")
            is_repeat = total_tokens and total_tokens == self._total_tokens
            if is_repeat:
                self.recorder.set_usage(usage)
            else:
                self.recorder.end_request(usage)
            self._total_tokens = total_tokens
        elif kind == "response_item":
            self._add_item(payload)
        elif kind == "event_msg":
            is_wrapped = value_at(payload, "type") == "item_completed"
            self._add_event(value_at(payload, "item") if is_wrapped else payload)

    def _add_item(self, item: object) -> None:
        kind, call_id = string_at(item, "type"), string_at(item, "call_id")
        if value_at(item, "role") == "user":
            self._add_prompt(text_parts(item, "content"), "item")
        elif kind == "agent_message":  # from another agent, which Codex counts as a turn
            self.recorder.dialogue.start_turn()
        elif value_at(item, "role") == "assistant":
            self.recorder.add_reply(message_text(item, "content"))
        elif kind in CALL_TYPES:
            self._script_id = call_id if value_at(item, "name") == "exec" else self._script_id
            self.recorder.add_call(call_id, _call_action(item))
        elif kind.endswith("_output"):
            self.recorder.add_result(call_id, *_call_outcome(message_text(item, "output")))

    def _add_event(self, event: object) -> None:
        kind, status = value_at(event, "type"), value_at(event, "status")
        if kind in ("user_message", "UserMessage"):
            texts = text_parts(event, "message") or text_parts(event, "content")
            self._add_prompt(texts, string_at(event, "type"))
        elif kind == "thread_rolled_back":
            self._logged_as.clear()
            self.recorder.dialogue.undo(count_at(event, "num_turns"))
        elif kind == "agent_message":
            self.recorder.add_reply(string_at(event, "message"))
        elif kind in ("patch_apply_end", "FileChange"):
            failed = value_at(event, "success") is False or status in ("failed", "declined")
            changes = parse_object(value_at(event, "changes"))
            self._replace_action(event, _file_change_action(changes), failed)
        elif kind in ("exec_command_end", "CommandExecution"):
            code = value_at(event, "exit_code")
            ran = isinstance(code, int) and status != "declined"
            self._replace_action(event, _command_action(event), code != 0 if ran else None)

    def _add_prompt(self, texts: list[str], kind: str) -> None:
        """Record a message once, though it is logged both as an item and as an event.

        To a rollback, each message that the user sent is a turn, even one without words.
        """
        texts = [text for text in texts if not IMAGE_LABEL.fullmatch(text)]
        requests = [_user_request(text) for text in texts]
        words = "".join(typed_text(requests).split())
        if self._logged_as and kind not in self._logged_as and words == self._last_words:
            self._logged_as.add(kind)
            return
        if kind != "item" or not texts or typed_text(texts):  # or else Codex added it as context
            self._last_words, self._logged_as = words, {kind}
            self.recorder.dialogue.start_turn()
        self.recorder.add_prompt(requests)

    def _replace_action(self, event: object, action: Action, failed: bool | None) -> None:
        """Replace a call's action with the one that an event reports, which is more exact."""
        if action.changed or action.command:
            self.recorder.discard_call(first_string(event, "call_id", "id"))
            if action.changed:
                self.recorder.discard_call(self._script_id)
            self.recorder.add_effect(
                action, failed, first_string(event, "aggregated_output", "stderr")
            )


def _user_request(text: str) -> str:
    """Return the request that follows an editor's context. Return any other text unchanged."""
    message = without_leading_tags(text)
    headings = list(REQUEST_HEADING.finditer(message))
    if not EDITOR_CONTEXT.match(message):
        # Other context starts with a heading too. Only the longer marker sets it apart from notes.
        headings = [heading for heading in headings if heading[1] or not heading.start()]
        if not headings or not message.startswith("#"):
            return text
    if not headings:
        return ""
    heading = headings[0]
    if SELECTION_HEADING.search(message, 0, heading.start()):
        # Selected text may hold the heading too. It ends before the open tabs, if any are listed.
        tabs = message.find("\n## Open tabs:\n")
        heading = next((each for each in headings if 0 <= tabs < each.start()), headings[-1])
    return message[heading.end() :]


def _call_action(call: object) -> Action:
    tool, text = string_at(call, "name"), first_string(call, "arguments", "input")
    if value_at(call, "type") == "local_shell_call":
        return shell_action(value_at(call, "action"))
    if tool == "exec":  # a patch is a string in the script
        return patch_action(text.replace("\\\\", "/").replace("\\n", "\n"))
    return tool_action(tool, parse_object(text) or {"input": text})


def _call_outcome(output: str) -> tuple[bool | None, str]:
    """Return whether a call failed (None if that is unknown), and its output."""
    wrapped = parse_object(output)
    if isinstance(code := value_at(wrapped, "metadata", "exit_code"), int):
        return code != 0, string_at(wrapped, "output")
    if codes := exit_codes(output.partition("Output:")[0]):
        return codes[0] != 0, output
    return output.startswith(PATCH_FAILURES) or None, output


def _file_change_action(changes: JsonObject) -> Action:
    return Action(
        changed=(*changes, *(string_at(change, "move_path") for change in changes.values()))
    )


def _command_action(event: object) -> Action:
    steps = list_at(event, "parsed_cmd")
    read = tuple(string_at(step, "path") for step in steps if value_at(step, "type") == "read")
    action = shell_action(event)
    return action._replace(read=read or action.read, folder=action.folder.removeprefix("file://"))
