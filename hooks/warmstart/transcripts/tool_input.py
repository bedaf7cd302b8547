"""Read the paths, the patch or the command in a tool's arguments, whatever an agent calls them.

The after-tool hook runs this on every tool call, so it imports little: not even `typing`.
"""

import re

from warmstart.transcripts.json_values import first_string, strings_at

PATH_KEYS = ("file_path", "filePath", "absolute_path", "notebook_path", "target_file", "path")
PATH_LIST_KEYS = ("paths", "include")
PATCH_KEYS = ("patchText", "input", "patch")
COMMAND_KEYS = ("command", "cmd")
FOLDER_KEYS = ("workdir", "cwd", "dir_path", "directory", "working_directory")

_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"
_STRING_LITERAL = r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'|`(?:\\.|[^`\\])*+`"""
_SCRIPT_TOKEN = rf"""(?s)(?:["']?\b(\w++)["']?:\s*+)?({_STRING_LITERAL})|(\}})"""
_ESCAPES = {"n": "\n", "t": "\t"}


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


def scripted_calls(script: str) -> list[dict[str, str]]:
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
