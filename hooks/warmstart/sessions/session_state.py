"""Store what is known about each agent session, as a folder of small files in the git directory.

Agents run hooks in parallel, so each fact has a file of its own, and any of them may be lost.
"""

import json
import os
import zlib

from warmstart.git.jujutsu import reject_jujutsu_workspace
from warmstart.transcripts.json_values import JsonObject, first_string, parse_object, string_at

CONFIG = os.path.join(".warmstart", "config.yaml")  # `warmstart.config` is too slow to import
LIFETIME_SECONDS = 14 * 24 * 60 * 60  # after its last call, a session is forgotten
_BRANCH_PREFIX = b"refs/heads/"
_PIPE_BYTES = 512  # any pipe holds this much without a reader


def checksum(value: object) -> str:
    """Return eight hex digits that stand for `value` in the name of a flag or a record."""
    return f"{zlib.crc32(ascii(value).encode()):08x}"


class StateFolder:
    """Keep flags, records and logs in a folder, ignoring write errors."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def claim(self, name: str) -> bool:
        """Set the flag `name`. Return False if it was already set or cannot be written."""
        return self._write(name, "", "x")

    def has(self, name: str) -> bool:
        """Return whether `name` has been claimed or saved."""
        return os.path.exists(os.path.join(self.folder, name))

    def flags(self, prefix: str) -> set[str]:
        """Return the rest of the name of each flag that starts with `prefix`."""
        names = os.listdir(self.folder) if os.path.isdir(self.folder) else []
        return {name.removeprefix(prefix) for name in names if name.startswith(prefix)}

    def forget(self, *names: str) -> None:
        """Delete these flags and records."""
        for name in names:
            try:  # noqa: SIM105 (contextlib is slow to import)
                os.remove(os.path.join(self.folder, name))
            except OSError:
                pass

    def load(self, name: str) -> JsonObject:
        """Return the record saved under `name`; empty if it is missing or damaged."""
        return parse_object(self._read(name))

    def save(self, name: str, record: JsonObject) -> None:
        """Replace the record `name` whole, so that a parallel hook never reads half of it."""
        self.save_text(name, json.dumps(record))

    def save_text(self, name: str, text: str) -> None:
        """Replace the file `name` whole."""
        temporary = f"{name}.{os.getpid()}.tmp"
        if self._write(temporary, text, "w"):
            try:
                os.replace(os.path.join(self.folder, temporary), os.path.join(self.folder, name))
            except OSError:  # on Windows, while another hook has it open
                self.forget(temporary)

    def append(self, name: str, entry: JsonObject) -> None:
        """Add an entry to the log `name`. It starts a line, even after one that was cut short."""
        self._write(name, "\n" + json.dumps(entry), "a")

    def entries(self, name: str) -> list[JsonObject]:
        """Return the entries of the log `name`, oldest first, without any that is damaged."""
        return list(filter(None, map(parse_object, self._read(name).split(b"\n"))))

    def add_to_total(self, name: str, amount: int) -> int:
        """Add to a running total, and return it."""
        self._write(name, f"{amount}\n", "a")
        return sum(int(word) for word in self._read(name).split() if word.isdigit())

    def _read(self, name: str) -> bytes:
        try:
            with open(os.path.join(self.folder, name), "rb") as file:
                return file.read()
        except OSError:
            return b""

    def _write(self, name: str, text: str, mode: str) -> bool:
        path = os.path.join(self.folder, name)
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, f"{mode}b") as file:
                file.write(text.encode())
        except OSError:
            return False
        return True


class SessionState(StateFolder):
    """Store the state of one conversation with an agent, in one work tree.

    `common` is its folder for all work trees, and `shared` is this work tree's for all sessions.
    """

    def __init__(self, agent: str, id: str, top: str, git_dir: str) -> None:
        self.agent, self.id, self.top, self.git_dir = agent, id, top, git_dir
        self.common_git_dir = _common_git_dir(git_dir)
        readable_id = "".join(c for c in id[:40] if c.isascii() and c.isalnum())
        self.name = f"{agent}-{readable_id}-{checksum(id)}"
        super().__init__(os.path.join(sessions_folder(git_dir), self.name))
        self.common = StateFolder(os.path.join(sessions_folder(self.common_git_dir), self.name))
        self.shared = StateFolder(os.path.join(git_dir, "warmstart"))

    def of_subagent(self, id: str) -> "SessionState":
        """Return the state of a subagent, which has a context of its own."""
        return SessionState(self.agent, f"{self.id}/{id}", self.top, self.git_dir)

    def in_work_tree_of(self, folder: str) -> "SessionState | None":
        """Return the session's state in the work tree around `folder`, if it is this project's."""
        top, git_dir = _work_tree(folder)
        is_ours = top and _common_git_dir(git_dir) == self.common_git_dir
        return SessionState(self.agent, self.id, top, git_dir) if is_ours else None

    def has_other_work_trees(self) -> bool:
        """Return whether the repository may have more than one work tree."""
        return os.path.isdir(os.path.join(self.common_git_dir, "worktrees"))

    def branch(self) -> str:
        """Return the branch that is checked out or being rebased, or "" on a detached head."""
        read = StateFolder(self.git_dir)._read
        head = read("HEAD").removeprefix(b"ref: ").strip()
        if head == b"refs/heads/.invalid":  # the refs are in a reftable
            head = self.git("symbolic-ref", "-q", "HEAD")
        if not head.startswith(_BRANCH_PREFIX):
            head = read("rebase-merge/head-name") or read("rebase-apply/head-name")
        return os.fsdecode(head.partition(_BRANCH_PREFIX)[2].strip())

    def git(self, *args: str, input: bytes = b"") -> bytes:
        """Return git's output, whether it fails or not. `Repo` is too slow to import."""
        argv = ("git", "--no-optional-locks", "-C", self.top, *args)
        if len(input) > _PIPE_BYTES or not hasattr(os, "posix_spawnp"):
            import subprocess

            return subprocess.run(argv, input=input, capture_output=True).stdout
        # Importing `subprocess` takes longer than `git status` does in a small repository.
        (reader, writer), (stdin, feed) = os.pipe(), os.pipe()
        os.write(feed, input)
        os.close(feed)
        with open(reader, "rb") as output:
            streams = [
                (os.POSIX_SPAWN_DUP2, stdin, 0),
                (os.POSIX_SPAWN_DUP2, writer, 1),
                (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
            ]
            try:
                process = os.posix_spawnp("git", argv, os.environ, file_actions=streams)
            finally:
                os.close(writer)
                os.close(stdin)
            data = output.read()
        os.waitpid(process, 0)
        return data


def sessions_folder(git_dir: str) -> str:
    """Return the folder that holds the state of a work tree's sessions."""
    return os.path.join(git_dir, "warmstart", "sessions")


def find_session(agent: str, payload: JsonObject) -> SessionState | None:
    """Return the state of the session that sent `payload`, or None if there is no logbook.

    Follow the agent into the project's other work trees, but not into other repositories.
    """
    cwd = string_at(payload, "cwd") or "."
    reject_jujutsu_workspace(cwd)
    project_dir = os.environ.get("CLAUDE_PROJECT_DIR") if agent == "claude" else None
    top, git_dir = _work_tree(project_dir or ".")
    cwd_top, cwd_git_dir = _work_tree(cwd)
    if cwd_top and (not top or _common_git_dir(cwd_git_dir) == _common_git_dir(git_dir)):
        top, git_dir = cwd_top, cwd_git_dir
    id = first_string(payload, "conversation_id", "session_id")
    return SessionState(agent, id, top, git_dir) if top else None


def _work_tree(folder: str) -> tuple[str, str]:
    """Return the top and git directory of the work tree around `folder`.

    Both are empty if there is none, or if it has no logbook.
    """
    top = os.path.realpath(folder)
    while not os.path.exists(git_dir := os.path.join(top, ".git")):
        parent = os.path.dirname(top)
        if parent == top or os.path.isdir(os.path.join(top, ".jj")):
            return "", ""
        top = parent
    if os.path.isfile(git_dir):  # a linked work tree or a submodule
        with open(git_dir, "rb") as file:
            target = os.fsdecode(file.read().removeprefix(b"gitdir: ").rstrip(b"\r\n"))
        git_dir = os.path.realpath(os.path.join(top, target))
    usable = os.path.isdir(git_dir) and os.path.isfile(os.path.join(top, CONFIG))
    return (top, git_dir) if usable else ("", "")


def _common_git_dir(git_dir: str) -> str:
    """Return the git directory that all work trees of a repository share."""
    linked = os.path.exists(os.path.join(git_dir, "commondir"))
    return os.path.dirname(os.path.dirname(git_dir)) if linked else git_dir
