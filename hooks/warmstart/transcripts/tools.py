"""Work out what a tool call read, changed or ran, and what its output says about the result."""

import posixpath
import re
from typing import NamedTuple

from warmstart.text.terminal import strip_ansi
from warmstart.transcripts.json_values import first_string, list_at, string_at
from warmstart.transcripts.session import Task
from warmstart.transcripts.tool_input import (
    EDIT_TOOLS,
    FOLDER_KEYS,
    PATCH_KEYS,
    PATCH_TOOLS,
    QUESTION_TOOLS,
    READ_TOOLS,
    SHELL_TOOLS,
    TODO_TOOLS,
    command_argument,
    patched_files,
    path_arguments,
    plain_tool_name,
)

PRINT_COMMANDS = {"cat", "head", "tail", "nl", "sed"}

PLAIN_PATH = re.compile(r"(?=.*[./])[\w@+./][\w@+./-]*")
MAX_COMMAND_LENGTH = 2000

# Codex puts the status above the output, and Gemini CLI and Qwen Code put it below.
EXIT_STATUS = re.compile(r"^(?:Exit code:?|Process exited with code) (-?\d{1,9})\b", re.I | re.M)
# The lines that agents add around a command's own output.
WRAPPER_LINE = re.compile(
    r"(Exit code|Process (exited|Group)|Command exited|Command:|Directory:|Signal:|Wall time"
    r"|Background PIDs|Chunk ID|Original token|Error: \(none\)|Output:( \(empty\))?$|</?\w+>$)",
    re.IGNORECASE,
)
# Advice follows a cause, and says nothing without it.
ADVICE_LINE = re.compile(r"(fix|hint|help|note|tip):|(For more info|Try .*--help)", re.IGNORECASE)
ERROR_WORD = re.compile(r"error|fail|fatal|panic|denied|not found|no such", re.IGNORECASE)
MAX_LINE_LENGTH = 1000

ABSOLUTE_PATH = re.compile(r"[/~]|[A-Za-z]:/")


class Action(NamedTuple):
    """Hold the effects of one tool call. Paths are as the agent gave them."""

    read: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    command: str = ""
    folder: str = ""  # where it runs, if not in the session's folder
    tasks: tuple[Task, ...] | None = None
    asks_user: bool = False


def tool_action(tool: str, arguments: object) -> Action:
    """Return what calling `tool` with `arguments` does. An unknown tool does nothing."""
    name = plain_tool_name(tool)
    if name == "texteditor":  # Goose's one tool for both
        name = "read" if string_at(arguments, "command") == "view" else "edit"
    if name in READ_TOOLS:
        return Action(read=_path_arguments(arguments))
    if name in EDIT_TOOLS:
        return Action(changed=_path_arguments(arguments))
    if name in PATCH_TOOLS:
        return patch_action(first_string(arguments, *PATCH_KEYS))
    if name in SHELL_TOOLS:
        return shell_action(arguments)
    if name in TODO_TOOLS:
        return Action(tasks=_todo_list(arguments))
    return Action(asks_user=name in QUESTION_TOOLS)


def patch_action(patch: str) -> Action:
    """Return the action of a patch in Codex's syntax: the files that it changes."""
    return Action(changed=tuple(patched_files(patch)))


def shell_action(arguments: object) -> Action:
    """Return the action of a shell command, with the files that it clearly prints or patches."""
    command, folder = command_argument(arguments), first_string(arguments, *FOLDER_KEYS)
    if "apply_patch" in command and (patch := patch_action(command)).changed:
        return patch._replace(folder=folder)
    if len(command) > MAX_COMMAND_LENGTH:  # a whole file in a here-document, not a command to retry
        return Action()
    return Action(read=_printed_files(command), command=command.strip(), folder=folder)


def _path_arguments(arguments: object) -> tuple[str, ...]:
    return tuple(path for path in path_arguments(arguments) if "*" not in path)


def _printed_files(command: str) -> tuple[str, ...]:
    """Return the files that a command prints. Codex reads files only with `cat` or `sed -n`."""
    paths: list[str] = []
    for step in re.split(r"&&|[|;\n]", command):
        program, *args = step.split() or [""]
        if program == "cd" or "<<" in step:  # from here on, a path may mean anything
            break
        if program in PRINT_COMMANDS and ">" not in step and (program != "sed" or "-n" in args):
            operands = [arg.strip("'\"") for arg in args if not arg.startswith("-")]
            paths += filter(PLAIN_PATH.fullmatch, operands[-1:] if program == "sed" else operands)
    return tuple(paths)


def _todo_list(arguments: object) -> tuple[Task, ...]:
    return tuple(
        Task(text, string_at(task, "status") in ("completed", "done"))
        for task in list_at(arguments, "todos") or list_at(arguments, "plan")
        if (text := first_string(task, "content", "step", "description", "title"))
        and string_at(task, "status") != "cancelled"
    )


def quoted_answers(output: str) -> str:
    """Return the `"question"="answer"` pairs in the output of a tool that asks the user."""
    return output[output.find('"') : output.rfind('"') + 1] if '"="' in output else ""


def exit_codes(output: str) -> list[int]:
    """Return every exit status that `output` states on a line of its own."""
    return [int(code) for code in EXIT_STATUS.findall(output)]


def error_line(output: str) -> str:
    """Return the last line of `output` that mentions an error, or else its last, but no advice."""
    lines = [
        line.removeprefix("Output: ")
        for line in map(str.strip, strip_ansi(output).splitlines()[-200:])
        if 0 < len(line) <= MAX_LINE_LENGTH and not WRAPPER_LINE.match(line)
    ]
    lines = [line for line in lines if not ADVICE_LINE.match(line)] or lines
    candidates = list(filter(ERROR_WORD.search, lines)) or lines
    return candidates[-1] if candidates else ""


def join_path(folder: str, path: str) -> str:
    """Join two paths with forward slashes, resolving `..`. They may come from another OS."""
    folder, path = folder.replace("\\", "/"), path.replace("\\", "/")
    return posixpath.normpath(path if is_absolute(path) else posixpath.join(folder, path))


def is_absolute(path: str) -> bool:
    """Return whether a path with forward slashes starts at a root, a drive or a home folder."""
    return bool(ABSOLUTE_PATH.match(path))
