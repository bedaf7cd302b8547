"""Claude Code: one line for each block of a message, in a tree."""

from collections.abc import Iterable

from warmstart.transcripts.json_values import JsonObject, array, at, message_text, passages, string
from warmstart.transcripts.recorder import Recent, Recorder
from warmstart.transcripts.session import Session
from warmstart.transcripts.tools import action_of
from warmstart.transcripts.usage import claude_usage, resets_context

REFUSALS = (
    "The user doesn't want",
    "[Request interrupted",
    "Permission to use",
    "<tool_use_error>",
)


def recognises(record: JsonObject) -> bool:
    """Whether only Claude Code writes such a record."""
    return record.get("type") in ("user", "assistant") and (
        at(record, "message", "content") is not None or at(record, "message", "usage") is not None
    )


def read(records: Iterable[JsonObject]) -> Session:
    """The main conversation, or the subagent's if the file holds nothing else."""
    main, side = Recorder("claude"), Recorder("claude")
    side.inherited = True
    seen: Recent[None] = Recent()
    has_main = False
    for record in records:
        if not record.get("isSidechain"):
            if not has_main and recognises(record):
                has_main, main.inherited = True, bool(record.get("isCompactSummary"))
            _note(main, record, seen)
        elif not has_main:
            _note(side, {**record, "isSidechain": False}, seen)
    return (main if has_main else side).finish()


def _note(log: Recorder, record: JsonObject, seen: Recent[None]) -> None:
    log.enter(string(record, "cwd"))
    log.clock.set(record.get("timestamp"))
    if (node := string(record, "uuid")) and record.get("type") != "progress":
        log.dialogue.follow(node, string(record, "parentUuid"))
    if resets_context(record):
        log.compacted()
    elif record.get("isCompactSummary"):
        log.compacted(message_text(record, "message", "content"))
    elif record.get("type") == "user":
        _user(log, record)
    elif record.get("type") == "assistant" and at(record, "message", "model") != "<synthetic>":
        _assistant(log, record, seen)


def _user(log: Recorder, record: JsonObject) -> None:
    if not record.get("isMeta"):
        log.prompt([_typed(text) for text in passages(record, "message", "content")])
    for block in array(record, "message", "content"):
        if at(block, "type") == "tool_result":
            name, output = string(block, "tool_use_id"), message_text(block, "content")
            failed = at(block, "is_error") is True
            if failed and output.startswith(REFUSALS):  # it never ran
                log.withdraw(name)
            in_background = at(record, "toolUseResult", "backgroundTaskId")
            log.result(name, None if in_background else failed, output)


def _typed(text: str) -> str:
    """What follows a slash command is the request, unless it is a setting such as `/model opus`."""
    arguments = text.partition("<command-args>")[2].partition("</command-args>")[0]
    return arguments if text.startswith("<command-") and len(arguments.split()) > 1 else text


def _assistant(log: Recorder, record: JsonObject, seen: Recent[None]) -> None:
    log.request(claude_usage(record))
    log.reply(message_text(record, "message", "content"))
    for block in array(record, "message", "content"):
        name = string(block, "id")
        if at(block, "type") == "tool_use" and not (name and name in seen):
            seen[name] = None  # a resumed session may write its history again
            log.call(name, action_of(string(block, "name"), at(block, "input")))
