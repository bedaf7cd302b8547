"""Work out which of the repository's files a tool call names.

The arguments decide, not the tool's name, so a new agent or an MCP tool needs nothing here.
"""

import os
import re

from warmstart.agents.session_state import SessionState
from warmstart.transcripts.json_values import (
    JsonObject,
    first_string,
    string_at,
)
from warmstart.transcripts.tool_input import (
    FOLDER_KEYS,
    PATCH_KEYS,
    argument_sets,
    codex_folder,
    command_argument,
    patched_files,
    path_arguments,
)

_MAX_FILES = 200
_REMOVING_WORDS = {"rm", "mv", "unlink"}
# For an agent whose payload omits a command's folder, what finds that in its transcript.
_FOLDER_READERS = {"codex": codex_folder}


class ToolCall:
    """Hold the paths that a call names, from the top of the work tree.

    `removed` has what a command may have deleted or moved: folders, and words that are no file.
    """

    def __init__(self, session: SessionState, payload: JsonObject) -> None:
        self._session = session
        self._cwd = os.path.join(session.top, string_at(payload, "cwd"))
        self._transcript = os.path.expanduser(string_at(payload, "transcript_path"))
        self._files: list[str] = []
        self._removed: list[str] = []
        try:
            for arguments in argument_sets(payload.get("tool_input")):
                self._add(arguments)
            self.files = self._in_work_tree(self._files)
            self.removed = self._in_work_tree(self._removed)
        except ValueError:  # a path has a character that no file name can
            self.files = self.removed = []

    def _add(self, arguments: object) -> None:
        command, chosen = command_argument(arguments), first_string(arguments, *FOLDER_KEYS)
        if command and not chosen and self._session.agent in _FOLDER_READERS:
            chosen = _FOLDER_READERS[self._session.agent](self._transcript, command)
        folder = os.path.join(self._cwd, chosen)
        patch = first_string(arguments, *PATCH_KEYS) or command
        paths = path_arguments(arguments)
        if command and not command.lstrip().startswith("*** "):
            folder = self._add_command(command, folder)
        for name in (*paths, *patched_files(patch)):
            names = [name]
            if "*" in name:
                from warmstart.shell.named_paths import expand

                names = expand(name, folder)
            joined = (os.path.join(folder, each) for each in names)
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
        self._files += filter(os.path.isfile, paths)
        if _REMOVING_WORDS.intersection(re.split(r"\W", command)):
            self._removed += [path for path in paths if not os.path.isfile(path)]
        return scanner.folder

    def _in_work_tree(self, paths: list[str]) -> list[str]:
        prefix = os.path.join(self._session.top, "")
        real = (os.path.realpath(path) for path in paths[:_MAX_FILES])
        inside = (path.removeprefix(prefix) for path in real if path.startswith(prefix))
        names = dict.fromkeys(path.replace(os.sep, "/") for path in inside)
        return [name for name in names if ".git" not in name.split("/")]


def _same(folder: str, other: str) -> bool:
    return os.path.realpath(folder) == os.path.realpath(other)
