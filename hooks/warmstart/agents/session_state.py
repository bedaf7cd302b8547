"""Store what is known about each agent session, as a folder of small files in the git directory.

Agents run hooks in parallel, so each fact has a file of its own, and any of them may be lost.
"""

import json
import os
import zlib

from warmstart.transcripts.json_values import JsonObject, first_string, parse_object, string_at

CONFIG = os.path.join(".warmstart", "config.yaml")  # `warmstart.config` is too slow to import


class SessionState:
    """Store the state of one conversation with an agent, in one work tree."""

    def __init__(self, agent: str, id: str, top: str, git_dir: str) -> None:
        self.agent, self.id, self.top, self.git_dir = agent, id, top, git_dir
        self.common_git_dir = _common_git_dir(git_dir)
        readable_id = "".join(c for c in id[:40] if c.isascii() and c.isalnum())
        name = f"{agent}-{readable_id}-{zlib.crc32(ascii(id).encode()):08x}"
        self.folder = os.path.join(git_dir, "warmstart", "sessions", name)

    def of_subagent(self, id: str) -> "SessionState":
        """Return the state of a subagent, which has a context of its own."""
        return SessionState(self.agent, f"{self.id}/{id}", self.top, self.git_dir)

    def git(self, *args: str, input: bytes = b"") -> bytes:
        """Return git's output, whether it fails or not. `Repo` is too slow to import."""
        import subprocess

        argv = ("git", "--no-optional-locks", *args)
        return subprocess.run(argv, cwd=self.top, input=input, capture_output=True).stdout

    def claim(self, name: str) -> bool:
        """Set the flag `name`. Return False if it was already set or cannot be written."""
        return self._write(name, "", "x")

    def has(self, name: str) -> bool:
        """Return whether `name` has been claimed or saved."""
        return os.path.exists(os.path.join(self.folder, name))

    def saved_at(self, name: str) -> float:
        """Return when `name` was saved."""
        return os.path.getmtime(os.path.join(self.folder, name))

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
        """Return the record saved under `name`; empty if it is missing or half written."""
        return parse_object(self._read(name))

    def save(self, name: str, record: JsonObject) -> None:
        """Save `record` under `name`, ignoring write errors."""
        self._write(name, json.dumps(record), "w")

    def note_activity(self, transcript: str) -> None:
        """Record that the session is active, and where its transcript is, for later briefings."""
        transcript = transcript or string_at(self.load("activity"), "transcript")
        self.save("activity", {"agent": self.agent, "id": self.id, "transcript": transcript})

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
        try:
            os.makedirs(self.folder, exist_ok=True)
            with open(os.path.join(self.folder, name), f"{mode}b") as file:
                file.write(text.encode())
        except OSError:
            return False
        return True


def find_session(agent: str, payload: JsonObject) -> SessionState | None:
    """Return the state of the session that sent `payload`, or None if there is no logbook.

    Follow the agent into the project's other work trees, but not into other repositories.
    """
    project_dir = os.environ.get("CLAUDE_PROJECT_DIR") if agent == "claude" else None
    top, git_dir = _work_tree(project_dir or ".")
    cwd_top, cwd_git_dir = _work_tree(string_at(payload, "cwd") or ".")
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
        if parent == top:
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
