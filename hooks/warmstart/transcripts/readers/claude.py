"""Read Claude Code's transcripts: one line for each block of a message, linked as a tree."""

from collections.abc import Iterable

from warmstart.transcripts.json_values import (
    JsonObject,
    list_at,
    message_text,
    string_at,
    text_parts,
    value_at,
)
from warmstart.transcripts.recorder import BoundedDict, Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import tool_action
from warmstart.transcripts.usage import claude_usage, resets_context

REFUSALS = (
    "The user doesn't want",
    "[Request interrupted",
    "Permission to use",
    "<tool_use_error>",
)
# What stands around the reason that a user types when refusing a call.
BEFORE_REASON, AFTER_REASON = "the user said:", "\n\nNote: The user's next message"


def recognises(record: JsonObject) -> bool:
    """Return whether this is a record that only Claude Code writes."""
    return record.get("type") in ("user", "assistant") and (
        value_at(record, "message", "content") is not None
        or value_at(record, "message", "usage") is not None
    )


def read(records: Iterable[JsonObject]) -> Session:
    """Return the main conversation, or the subagent's if the file holds nothing else."""
    main, subagent = Recorder("claude"), Recorder("claude")
    subagent.inherited = True
    seen_calls: BoundedDict[None] = BoundedDict()
    has_main = False
    for record in records:
        if not record.get("isSidechain"):
            if not has_main and recognises(record):
                has_main, main.inherited = True, bool(record.get("isCompactSummary"))
            _add_record(main, record, seen_calls)
        elif not has_main:
            _add_record(subagent, {**record, "isSidechain": False}, seen_calls)
    return (main if has_main else subagent).finish()


def _add_record(recorder: Recorder, record: JsonObject, seen_calls: BoundedDict[None]) -> None:
    node, parent = string_at(record, "uuid"), record.get("parentUuid", "")
    if recorder.dialogue.is_replay(node, parent):
        return
    recorder.set_folder(string_at(record, "cwd"))
    recorder.start_record(record)
    if record.get("type") != "progress":
        recorder.dialogue.follow(node, parent if _can_follow_rewind(record) else "")
    if resets_context(record):
        recorder.add_compaction()
    elif record.get("isCompactSummary"):
        recorder.add_compaction(message_text(record, "message", "content"))
    elif value_at(record, "attachment", "type") == "queued_command":  # typed while it worked
        recorder.add_prompt(text_parts(record, "attachment", "prompt"), node)
    elif record.get("type") == "user":
        _add_user_message(recorder, record)
    elif (
        record.get("type") == "assistant" and value_at(record, "message", "model") != "<synthetic>"
    ):
        _add_assistant_message(recorder, record, seen_calls)


def _can_follow_rewind(record: JsonObject) -> bool:
    """Return whether a branch that starts at this record means that the user went back.

    A compaction has no parent, and parallel calls branch too: each result is its own call's child.
    """
    kinds = [value_at(block, "type") for block in list_at(record, "message", "content")]
    is_compaction = resets_context(record) or record.get("isCompactSummary")
    return not (is_compaction or record.get("type") == "assistant" or "tool_result" in kinds)


def _add_user_message(recorder: Recorder, record: JsonObject) -> None:
    if not record.get("isMeta"):
        texts = text_parts(record, "message", "content")
        recorder.add_prompt([_user_request(text) for text in texts], string_at(record, "uuid"))
    for block in list_at(record, "message", "content"):
        if value_at(block, "type") == "tool_result":
            call_id, output = string_at(block, "tool_use_id"), message_text(block, "content")
            failed = value_at(block, "is_error") is True
            if failed and output.startswith(REFUSALS):  # it never ran
                recorder.discard_call(call_id)
                if reason := _between(output, BEFORE_REASON, AFTER_REASON):
                    recorder.add_prompt([reason], call_id)
            in_background = value_at(record, "toolUseResult", "backgroundTaskId")
            recorder.add_result(call_id, None if in_background else failed, output)
            _add_task(recorder, value_at(record, "toolUseResult"))


def _add_task(recorder: Recorder, result: object) -> None:
    """Record the to-do item in the result of `TaskCreate`, `TaskGet` or `TaskUpdate`."""
    if status := string_at(result, "statusChange", "to"):
        recorder.set_task(string_at(result, "taskId"), "", status)
    elif subject := string_at(task := value_at(result, "task"), "subject"):
        recorder.set_task(string_at(task, "id"), subject, string_at(task, "status"))


def _user_request(text: str) -> str:
    """Return what a slash command asks for, unless it is a setting such as `/model opus`.

    Return any other text unchanged.
    """
    arguments = _between(text, "<command-args>", "</command-args>")
    if text.startswith("<command-") and len(arguments.split()) > 1:
        return arguments
    if text.startswith("<command-message>"):  # a skill; a built-in command starts with its name
        return f"{_between(text, '<command-name>', '</command-name>')} {arguments}"
    return text


def _between(text: str, start: str, end: str) -> str:
    return text.partition(start)[2].partition(end)[0]


def _add_assistant_message(
    recorder: Recorder, record: JsonObject, seen_calls: BoundedDict[None]
) -> None:
    recorder.start_request(claude_usage(record))
    recorder.add_reply(message_text(record, "message", "content"))
    for block in list_at(record, "message", "content"):
        call_id = string_at(block, "id")
        if value_at(block, "type") == "tool_use" and not (call_id and call_id in seen_calls):
            seen_calls[call_id] = None  # a resumed session may write its history again
            recorder.add_call(
                call_id, tool_action(string_at(block, "name"), value_at(block, "input"))
            )
