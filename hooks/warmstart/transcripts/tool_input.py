"""Read the paths, the patch or the command in a tool's arguments, whatever an agent calls them.

The after-tool hook runs this on every tool call, so it imports little: not even `typing`.
"""

import os
import re

from warmstart.transcripts.json_values import (
    first_string,
    load_json,
    parse_object,
    strings_at,
    value_at,
)

# Tools, as `plain_tool_name` gives them. No name means two things in two agents.
READ_TOOLS = {"read", "readfile", "readmanyfiles"}
EDIT_TOOLS = {
    "write", "writefile", "edit", "multiedit", "notebookedit", "replace", "strreplacefile",
    "searchreplace", "strreplace", "delete", "createfile", "editfiles",
    "replacestringinfile", "multireplacestringinfile", "inserteditintofile",
}  # fmt: skip
PATCH_TOOLS = {"applypatch", "patch"}
SHELL_TOOLS = {
    "bash", "powershell", "shell", "shellcommand", "execcommand", "runshellcommand", "localshell",
    "runterminalcommand", "runterminalcmd", "runinterminal",
}  # fmt: skip
TODO_TOOLS = {"todowrite", "writetodos", "updateplan", "todolist", "settodolist"}
QUESTION_TOOLS = {"askuserquestion", "question"}

PATH_KEYS = ("file_path", "filePath", "absolute_path", "notebook_path", "target_file", "path")
PATH_LIST_KEYS = ("paths", "include")
PATCH_KEYS = ("patchText", "input", "patch")
COMMAND_KEYS = ("command", "cmd")
FOLDER_KEYS = ("workdir", "cwd", "dir_path", "directory", "working_directory")

# The text that a tool writes or replaces, which names no file even if it reads like a path.
_TEXT_KEYS = {
    "content", "contents", "text", "filetext", "oldstring", "newstring", "oldstr", "newstr",
    "oldtext", "newtext", "newsource",
}  # fmt: skip
_MAX_PATH_LENGTH = 1000
_MAX_VALUES = 1000

_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"
# An unclosed literal runs to the end of the text, so that nothing is scanned twice.
_STRING_LITERAL = r""""(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?|`(?:\\.|[^`\\])*+`?"""
_SCRIPT_TOKEN = rf"""(?s)(?:["']?\b(\w++)["']?:\s*+)?({_STRING_LITERAL})|(\}})"""
_ESCAPES = {"n": "\n", "t": "\t"}
_TAIL_BYTES = 1 << 17


def plain_tool_name(tool: str) -> str:
    """Return a tool's name in lower case, without underscores or Goose's prefix."""
    return tool.removeprefix("developer__").replace("_", "").lower()


def path_arguments(arguments: object) -> list[str]:
    """Return the paths and patterns that are arguments in their own right."""
    listed = [path for key in PATH_LIST_KEYS for path in strings_at(arguments, key)]
    return list(filter(None, [first_string(arguments, *PATH_KEYS), *listed]))


def short_strings(arguments: object) -> list[str]:
    """Return each argument that could be a path, however deeply it is nested.

    The keys of a nested object count too, as in `{"files": {"a.py": "..."}}`.
    """
    found = []
    values = list(arguments.items()) if isinstance(arguments, dict) else []
    for key, value in values:  # grows as nested values are met
        room = max(0, _MAX_VALUES - len(values))
        if plain_tool_name(key) in _TEXT_KEYS and isinstance(value, str):
            continue
        if isinstance(value, str) and value.startswith(("{", "[")):
            value = load_json(value) or value  # a tool that calls another may pass JSON on
        if isinstance(value, dict):
            values += [*value.items(), *(("", name) for name in value if "." in name)][:room]
        elif isinstance(value, list):
            values += [(key, item) for item in value[:room]]
        elif isinstance(value, str) and 0 < len(value) <= _MAX_PATH_LENGTH and value.isprintable():
            found.append(value)
    return found


def patched_files(patch: str) -> list[str]:
    """Return the files that a patch in Codex's syntax changes."""
    return [path.strip() for path in re.findall(_PATCHED_FILE, patch)] if "*** " in patch else []


def command_argument(arguments: object) -> str:
    """Return the shell command. For a list of words, that is the script which it passes on."""
    if not (argv := strings_at(arguments, "command")):
        return first_string(arguments, *COMMAND_KEYS)
    import shlex

    is_wrapped = len(argv) == 3 and argv[1] in ("-c", "-lc", "-Command")
    return argv[2] if is_wrapped else shlex.join(argv)


def argument_sets(tool_input: object) -> list[object]:
    """Return the arguments of a call, and of the calls in it if it runs a script."""
    arguments = load_json(tool_input)
    if not isinstance(arguments, dict):
        arguments = {"input": tool_input}
    return [arguments, *_scripted_calls(first_string(arguments, "input", "code"))]


def codex_folder(transcript: str, command: str) -> str:
    """Return the folder that Codex chose for a recent command. Its hooks are not told."""
    if not os.path.isfile(transcript):
        return ""
    with open(transcript, "rb") as file:
        file.seek(max(0, os.path.getsize(transcript) - _TAIL_BYTES))
        lines = [line for line in file.read().split(b"\n") if b'_call"' in line]
    for line in reversed(lines):
        call = value_at(parse_object(line), "payload")
        for arguments in argument_sets(first_string(call, "arguments", "input")):
            if command_argument(arguments) == command:
                return first_string(arguments, *FOLDER_KEYS)
    return ""


def _scripted_calls(script: str) -> list[dict[str, str]]:
    """Return the arguments of the commands and patches in the JavaScript of Codex's code mode."""
    if "tools." not in script:
        return []
    calls: list[dict[str, str]] = [{}]
    for key, literal, end in re.findall(_SCRIPT_TOKEN, script):
        if end:
            calls.append({})
            continue
        text = re.sub(r"(?s)\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), literal[1:-1])
        if patched_files(text):
            calls.insert(0, {"patch": text})
        else:
            calls[-1][key] = text
    return calls
