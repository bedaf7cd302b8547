"""What a tool call read, changed or ran."""

import posixpath
import re
import shlex
from typing import NamedTuple

from warmstart.transcripts.json_values import array, first_string, string, strings
from warmstart.transcripts.session import Task

# What a tool call does. The agents name their tools differently, but none means another thing.


READERS = {"read", "readfile", "readmanyfiles"}
EDITORS = {"write", "writefile", "edit", "multiedit", "notebookedit", "replace", "strreplacefile"}
PATCHERS = {"applypatch", "patch"}
SHELLS = {
    "bash", "powershell", "shell", "shellcommand", "execcommand", "runshellcommand", "localshell",
}  # fmt: skip
PLANNERS = {"todowrite", "writetodos", "updateplan", "todolist", "settodolist"}
PAGERS = {"cat", "head", "tail", "nl", "sed"}

PATH_KEYS = ("file_path", "filePath", "absolute_path", "notebook_path", "path")
PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
PLAIN_PATH = re.compile(r"(?=.*[./])[\w@+./][\w@+./-]*")
LONGEST_COMMAND = 2000


class Action(NamedTuple):
    """The effects of one call. Paths are as the agent gave them."""

    read: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    command: str = ""
    folder: str = ""  # where it runs, if not in the session's folder
    tasks: tuple[Task, ...] | None = None


def action_of(tool: str, arguments: object) -> Action:
    """What calling `tool` with `arguments` does. A tool that is not known does nothing."""
    name = tool.removeprefix("developer__").replace("_", "").lower()
    if name == "texteditor":  # Goose's one tool for both
        name = "read" if string(arguments, "command") == "view" else "edit"
    if name in READERS:
        return Action(read=_paths(arguments))
    if name in EDITORS:
        return Action(changed=_paths(arguments))
    if name in PATCHERS:
        return patch_action(first_string(arguments, "patchText", "input", "patch"))
    if name in SHELLS:
        return shell_action(arguments)
    return Action(tasks=_tasks(arguments)) if name in PLANNERS else Action()


def patch_action(patch: str) -> Action:
    """The files that a patch in Codex's syntax changes."""
    return Action(changed=tuple(path.strip() for path in PATCHED.findall(patch)))


def shell_action(arguments: object) -> Action:
    """A command, with the files that it plainly shows or patches."""
    command = first_string(arguments, "command", "cmd") or _script(strings(arguments, "command"))
    folder = first_string(arguments, "workdir", "cwd", "dir_path", "directory")
    if "apply_patch" in command and (patch := patch_action(command)).changed:
        return patch._replace(folder=folder)
    if len(command) > LONGEST_COMMAND:  # a whole file in a here-document, not a thing to retry
        return Action()
    return Action(read=_shown(command), command=command.strip(), folder=folder)


def _script(argv: list[str]) -> str:
    is_wrapped = len(argv) == 3 and argv[1] in ("-c", "-lc", "-Command")
    return argv[2] if is_wrapped else shlex.join(argv)


def _paths(arguments: object) -> tuple[str, ...]:
    paths = [first_string(arguments, *PATH_KEYS), *strings(arguments, "paths")]
    paths += strings(arguments, "include")
    return tuple(path for path in paths if path and "*" not in path)


def _shown(command: str) -> tuple[str, ...]:
    """Codex has no tool for reading: it runs `cat` or `sed -n`."""
    paths: list[str] = []
    for step in re.split(r"&&|[|;\n]", command):
        program, *words = step.split() or [""]
        if program == "cd" or "<<" in step:  # from here on, a path may mean anything
            break
        if program in PAGERS and ">" not in step and (program != "sed" or "-n" in words):
            operands = [word.strip("'\"") for word in words if not word.startswith("-")]
            paths += filter(PLAIN_PATH.fullmatch, operands[-1:] if program == "sed" else operands)
    return tuple(paths)


def _tasks(arguments: object) -> tuple[Task, ...]:
    return tuple(
        Task(text, string(task, "status") in ("completed", "done"))
        for task in array(arguments, "todos") or array(arguments, "plan")
        if (text := first_string(task, "content", "step", "description", "title"))
        and string(task, "status") != "cancelled"
    )


# What a shell tool's output says about the command.


# Codex puts the status above the output, and Gemini CLI and Qwen Code put it below.
STATUS = re.compile(r"^(?:Exit code:?|Process exited with code) (-?\d{1,9})\b", re.I | re.M)
FRAME = re.compile(
    r"(Exit code|Process (exited|Group)|Command exited|Command:|Directory:|Signal:|Wall time"
    r"|Background PIDs|Chunk ID|Original token|Error: \(none\)|Output:( \(empty\))?$|</?\w+>$)",
    re.IGNORECASE,
)
TROUBLE = re.compile(r"error|fail|fatal|panic|denied|not found|no such", re.IGNORECASE)
COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
LONGEST_LINE = 1000


def exit_codes(output: str) -> list[int]:
    """Every exit status that `output` states on a line of its own."""
    return [int(code) for code in STATUS.findall(output)]


def complaint(output: str) -> str:
    """The last line that speaks of trouble, or else the last line."""
    lines = [
        line.removeprefix("Output: ")
        for line in map(str.strip, COLOUR.sub("", output).splitlines()[-200:])
        if 0 < len(line) <= LONGEST_LINE and not FRAME.match(line)
    ]
    return ([""] + (list(filter(TROUBLE.search, lines)) or lines))[-1]


# Paths in a transcript, which may come from another kind of system than this one.


_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:/")


def join(folder: str, path: str) -> str:
    """`path` as seen from `folder`, with forward slashes and no `..` that can be resolved."""
    folder, path = folder.replace("\\", "/"), path.replace("\\", "/")
    return posixpath.normpath(path if is_absolute(path) else posixpath.join(folder, path))


def is_absolute(path: str) -> bool:
    """Whether a path with forward slashes starts from a root, a drive or a home folder."""
    return bool(_ABSOLUTE.match(path))
