"""Per-session state in the git directory; each agent's reply format."""

import json
import os
import zlib

from warmstart.transcripts.json_values import JsonObject, first_string, parse_json, string

# What is remembered about one agent session: a folder of small files in the git directory.
#
# Agents run hooks in parallel, so each fact has a file of its own, and any of them may be lost.


CONFIG = os.path.join(".warmstart", "config.yaml")  # `warmstart.config` is too slow to import


class SessionState:
    """One conversation with an agent, in one work tree."""

    def __init__(self, agent: str, id: str, top: str, git_dir: str) -> None:
        self.agent, self.id, self.top = agent, id, top
        legible = "".join(c for c in id[:40] if c.isascii() and c.isalnum())
        name = f"{agent}-{legible}-{zlib.crc32(ascii(id).encode()):08x}"
        self.folder = os.path.join(git_dir, "warmstart", "sessions", name)

    def claim(self, name: str) -> bool:
        """True for one caller only, until `name` is forgotten; never if it cannot be recorded."""
        return self._write(name, "", "x")

    def has(self, name: str) -> bool:
        """Whether `name` has been claimed or saved."""
        return os.path.exists(os.path.join(self.folder, name))

    def forget(self, *names: str) -> None:
        """Drop these claims and records."""
        for name in names:
            try:  # noqa: SIM105 (contextlib is slow to import)
                os.remove(os.path.join(self.folder, name))
            except OSError:
                pass

    def load(self, name: str) -> JsonObject:
        """What was saved under `name`; empty if it is missing or half written."""
        return parse_json(self._read(name))

    def save(self, name: str, record: JsonObject) -> None:
        """Keep `record`, if the disk allows."""
        self._write(name, json.dumps(record), "w")

    def tally(self, name: str, amount: int) -> int:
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
    """The session that `payload` is about; None where there is no logbook.

    It follows the agent into the project's other work trees, but not into other repositories.
    """
    started = os.environ.get("CLAUDE_PROJECT_DIR") if agent == "claude" else None
    place = _work_tree(started or ".")
    moved = _work_tree(string(payload, "cwd") or ".")
    if moved and (not place or _repository(moved[1]) == _repository(place[1])):
        place = moved
    id = first_string(payload, "conversation_id", "session_id")
    return SessionState(agent, id, *place) if place else None


def _work_tree(folder: str) -> tuple[str, str] | None:
    """The top and the git directory of the work tree around `folder`, if it has a logbook."""
    top = os.path.realpath(folder)
    while not os.path.exists(git_dir := os.path.join(top, ".git")):
        if top == (top := os.path.dirname(top)):
            return None
    if os.path.isfile(git_dir):  # a linked work tree or a submodule
        with open(git_dir, "rb") as file:
            target = os.fsdecode(file.read().removeprefix(b"gitdir: ").rstrip(b"\r\n"))
        git_dir = os.path.realpath(os.path.join(top, target))
    usable = os.path.isdir(git_dir) and os.path.isfile(os.path.join(top, CONFIG))
    return (top, git_dir) if usable else None


def _repository(git_dir: str) -> str:
    linked = os.path.exists(os.path.join(git_dir, "commondir"))
    return os.path.dirname(os.path.dirname(git_dir)) if linked else git_dir


# How each agent wants to be answered. OpenCode's plugin speaks Claude Code's dialect.


AGENTS = ("claude", "codex", "gemini", "cursor", "opencode")

# Claude Code takes 10,000 characters, and Codex 2,500 tokens of four bytes; Cursor does not say.
# Longer text is swapped for a preview. The rest of the room is for the warning.
BRIEFING_BYTES = {"claude": 9200, "codex": 9200, "cursor": 9200}


def reply(agent: str, event: str, text: str) -> JsonObject:
    """The hook output that puts `text` before the model."""
    if event == "stop":
        if agent == "cursor":
            return {"followup_message": text}
        return {"decision": "block", "reason": text}
    if agent == "cursor":
        return {"additional_context": text}
    after_tool = "AfterTool" if agent == "gemini" else "PostToolUse"
    name = "SessionStart" if event == "start" else after_tool
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}


def cursor_is_wired(top: str) -> bool:
    """Whether Cursor's own settings call this hook."""
    try:
        with open(os.path.join(top, ".cursor", "hooks.json"), "rb") as file:
            return b"agent-hook cursor" in file.read()
    except OSError:
        return False
