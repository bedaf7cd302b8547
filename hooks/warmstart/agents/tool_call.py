"""Work out which of the repository's files a tool call names, and whether it can change any.

Any argument that names a file counts, so a new agent or an MCP tool needs nothing here. A tool
whose name is not known may change anything.
"""

import os
import re

from warmstart.agents.profiles import AGENTS
from warmstart.sessions.session_state import SessionState
from warmstart.text.windows_paths import native_path
from warmstart.transcripts.json_values import JsonObject, first_string, string_at, value_at
from warmstart.transcripts.tool_input import (
    EDIT_TOOLS,
    FOLDER_KEYS,
    PATCH_KEYS,
    PATCH_TOOLS,
    QUESTION_TOOLS,
    SHELL_TOOLS,
    TODO_TOOLS,
    argument_sets,
    command_argument,
    patched_files,
    path_arguments,
    plain_tool_name,
    short_strings,
)

FAILED_TOOL_EVENT = "PostToolUseFailure"  # some agents send their usual event instead

_MAX_FILES = 200
_MAX_ROOTS = 3
_BACKGROUND_KEYS = ("run_in_background", "is_background")
_REMOVING_WORDS = {"rm", "mv", "unlink"}
# Tools that change no file themselves. A subagent's calls come to the hook one by one.
_OTHER_TOOLS = {
    *TODO_TOOLS, *QUESTION_TOOLS, "agent", "askuser", "check", "enterplanmode", "exitplanmode",
    "googlewebsearch", "invokeagent", "ls", "lsp", "recall", "resume", "rg", "skill", "task",
    "taskcreate", "taskget", "tasklist", "taskupdate", "todoread",
}  # fmt: skip
_READING_NAMES = (
    "read", "get", "list", "view", "grep", "glob", "find", "search", "fetch", "websearch",
    "webfetch", "codebasesearch", "filesearch", "semanticsearch", "toolsearch",
)  # fmt: skip
_PLACE_IN_FILE = r"(?::\d|::|#).*"  # as in `a.py:12`, `a.py::test_one` and `a.py#L12`


class ToolCall:
    """Hold the paths that a call names, from the top of the session's work tree.

    `removed` has what a command may have deleted or moved: folders, and words that are no file.
    `effect` is "read", "test", "edit" (of only the files that it names) or "any".
    """

    def __init__(self, session: SessionState, payload: JsonObject) -> None:
        self._session = session
        self._cwd = os.path.join(session.top, string_at(payload, "cwd"))
        self._transcript = os.path.expanduser(string_at(payload, "transcript_path"))
        self._files: list[str] = []
        self._removed: list[str] = []
        self._folders: list[str] = []
        self.commands: list[str] = []
        self.is_background = False  # its command goes on after the call
        self.tool = plain_tool_name(string_at(payload, "tool_name").rpartition("__")[2])
        self.is_mcp = string_at(payload, "tool_name").startswith("mcp__")
        self._is_edit = self.tool in EDIT_TOOLS or self.tool in PATCH_TOOLS
        try:
            for arguments in argument_sets(payload.get("tool_input")):
                self._add(arguments)
            self.files = _in_work_tree(session.top, self._files)
            self.removed = _in_work_tree(session.top, self._removed)
        except ValueError:  # a path has a character that no file name can
            self.files = self.removed = self._files = self._removed = self._folders = []
        event = string_at(payload, "hook_event_name").lower()
        self.has_failure_event = event == FAILED_TOOL_EVENT.lower()
        has_error = bool(value_at(payload, "tool_response", "error"))
        self.effect = self._effect(failed=self.has_failure_event or has_error)

    def by_work_tree(self) -> list[tuple[SessionState, "ToolCall"]]:
        """Return the session's work tree, then each other that the call names, with its part."""
        session = self._session
        if not session.has_other_work_trees():
            return [(session, self)]
        named = [*self._files[:_MAX_FILES], *self._removed[:_MAX_FILES]]
        parents = {path: os.path.dirname(os.path.realpath(path)) for path in named}
        folders = sorted({*parents.values(), *self._folders[:_MAX_FILES]})
        owners = {folder: session.in_work_tree_of(folder) or session for folder in folders}
        trees = {tree.top: tree for tree in (session, *owners.values())}
        return [
            (tree, self._part(top, {path for path in named if owners[parents[path]].top == top}))
            for top, tree in trees.items()
        ]

    def _part(self, top: str, paths: set[str]) -> "ToolCall":
        """Return a copy that names only `paths`, from `top`."""
        part = object.__new__(ToolCall)  # `copy` is slow to import
        vars(part).update(vars(self))
        part.files = _in_work_tree(top, [path for path in self._files if path in paths])
        part.removed = _in_work_tree(top, [path for path in self._removed if path in paths])
        return part

    def _effect(self, failed: bool) -> str:
        if self._is_edit:
            return "read" if failed else "edit" if self._files else "any"
        if self.tool in SHELL_TOOLS and len(self.commands) == 1:
            from warmstart.shell.effects import command_effect

            return command_effect(self.commands[0])
        is_reading = self.tool.startswith(_READING_NAMES) and "replace" not in self.tool
        return "read" if is_reading or self.tool in _OTHER_TOOLS else "any"

    def _add(self, arguments: object) -> None:
        command, chosen = command_argument(arguments), first_string(arguments, *FOLDER_KEYS)
        if command and not chosen and (find_folder := AGENTS[self._session.agent].command_folder):
            chosen = find_folder(self._transcript, command)
        self.is_background |= any(value_at(arguments, key) is True for key in _BACKGROUND_KEYS)
        self.is_background |= bool(re.search(r"\s&(\s|$)", command))
        folder = os.path.join(self._cwd, native_path(chosen))
        patch = first_string(arguments, *PATCH_KEYS) or command
        paths = path_arguments(arguments)
        if command and not command.lstrip().startswith("*** "):
            folder = self._add_command(command, folder)
        values = [value for value in short_strings(arguments) if value not in (command, *paths)]
        folders = self._base_folders(folder, values)
        for name in (*paths, *patched_files(patch)):
            self._add_path(name, folders)
        self._files += filter(None, (_existing_file(value, folders) for value in values))

    def _base_folders(self, folder: str, values: list[str]) -> list[str]:
        """Return where a relative path may start. An MCP server does not follow the agent."""
        if self._is_edit:  # its file may be new, so no other folder can be told to be meant
            return [folder]
        given = (os.path.join(folder, native_path(value)) for value in values)
        roots = list(filter(os.path.isdir, given))[:_MAX_ROOTS]
        return list(dict.fromkeys((*roots, folder, self._session.top)))

    def _add_path(self, name: str, folders: list[str]) -> None:
        """Add an argument that is known to be a path or a pattern, whether or not it exists."""
        if existing := _existing_file(name, folders):
            self._files.append(existing)
            return
        names = [_as_path(name)]
        if "*" in name:
            from warmstart.shell.named_paths import expand

            names = expand(names[0], folders[0])
        joined = (os.path.join(folders[0], each) for each in names)
        self._files += [path for path in joined if not os.path.isdir(path)]

    def _add_command(self, command: str, folder: str) -> str:
        """Add the files that a shell command names, and return the folder in which it ends."""
        from warmstart.shell.named_paths import PathScanner

        # An agent whose shell stays open reports the folder in which the command ended.
        earlier = string_at(self._session.load("shell"), "folder") or self._session.top
        scanner = PathScanner(command, earlier)
        if not _same(earlier, folder) and not _same(scanner.folder, folder):
            scanner = PathScanner(command, folder)
        if not _same(earlier, self._cwd):
            self._session.save("shell", {"folder": self._cwd})
        paths = dict.fromkeys(scanner.paths)
        self.commands.append(command)
        self._files += filter(os.path.isfile, paths)
        self._folders += [scanner.folder, *filter(os.path.isdir, paths)]
        if _REMOVING_WORDS.intersection(re.split(r"\W", command)):
            self._removed += [path for path in paths if not os.path.isfile(path)]
        return scanner.folder


def _as_path(name: str) -> str:
    """Return the path in an argument, which may be a URI or have Windows' separators."""
    if name.startswith("file://"):
        from urllib.parse import unquote

        name = unquote(name.removeprefix("file://"))
    return native_path(os.path.expanduser(name.replace("\\", "/")))


def _existing_file(name: str, folders: list[str]) -> str:
    """Return the file that an argument names from the first of `folders` that has it, or ""."""
    path = _as_path(name)
    forms = dict.fromkeys(
        (native_path(name), path, re.sub(_PLACE_IN_FILE, "", path).removeprefix("@"))
    )
    paths = (os.path.join(folder, form) for folder in folders for form in forms)
    return next(filter(os.path.isfile, paths), "")


def _in_work_tree(top: str, paths: list[str]) -> list[str]:
    prefix = os.path.join(top, "")
    real = (os.path.realpath(path) for path in list(dict.fromkeys(paths))[:_MAX_FILES])
    inside = (path.removeprefix(prefix) for path in real if path.startswith(prefix))
    names = dict.fromkeys(path.replace(os.sep, "/") for path in inside)
    return [name for name in names if ".git" not in name.split("/")]


def _same(folder: str, other: str) -> bool:
    return os.path.realpath(folder) == os.path.realpath(other)
