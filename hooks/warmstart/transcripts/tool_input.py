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

PATH_KEYS = ("file_path", "filePath", "absolute_path", "notebook_path", "target_file", "path")
PATH_LIST_KEYS = ("paths", "include")
PATCH_KEYS = ("patchText", "input", "patch")
COMMAND_KEYS = ("command", "cmd")
FOLDER_KEYS = ("workdir", "cwd", "dir_path", "directory", "working_directory")

_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"
# An unclosed literal runs to the end of the text, so that nothing is scanned twice.
_STRING_LITERAL = r""""(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?|`(?:\\.|[^`\\])*+`?"""
_SCRIPT_TOKEN = rf"""(?s)(?:["']?\b(\w++)["']?:\s*+)?({_STRING_LITERAL})|(\}})"""
_ESCAPES = {"n": "\n", "t": "\t"}
_TAIL_BYTES = 1 << 17


def path_arguments(arguments: object) -> list[str]:
    """Return the paths and patterns that are arguments in their own right."""
    listed = [path for key in PATH_LIST_KEYS for path in strings_at(arguments, key)]
    return list(filter(None, [first_string(arguments, *PATH_KEYS), *listed]))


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
