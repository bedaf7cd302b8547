"""A Claude Code session: it writes its transcript and calls the hooks as the real one does."""

import io
import json
import time
from unittest import mock

from support.sessions import iso, tool_result, tool_use
from support.transcripts import claude_reply, claude_user, jsonl

HANDOFF_FLAGS = ("--objective", "Page the users", "--next", "Add a limit")


class Chat:
    def __init__(self, project, id="s1"):
        self.project, self.id, self.calls = project, id, 0
        self.transcript = project.path.parent / f"{id}.jsonl"
        self.transcript.touch()
        self.briefing = self.start()

    def start(self, source="startup"):
        return self.hook("start", source=source)

    def stop(self, **fields):
        return self.hook("stop", **fields)

    def say(self, *texts):
        self.record(*map(claude_user, texts))
        return self

    def use(self, tool, run=lambda: False, agent_id=None, **arguments):
        """Report a call. `run` has its effect and says whether it failed."""
        self.calls += 1
        name = f"{self.id}-{self.calls}"
        self.record(claude_reply(1000, tool_use(name, tool, **arguments)))
        self.record(tool_result(name, run()))
        self.hook("tool", tool_name=tool, tool_input=arguments, agent_id=agent_id)
        return self

    def read(self, path):
        return self.use("Read", file_path=str(self.project.path / path))

    def edit(self, files, **fields):
        for path, text in files.items():
            self.project.write({path: text})
            self.use("Write", file_path=str(self.project.path / path), **fields)
        return self

    def shell(self, command):
        return self.use(
            "Bash", lambda: self.project.run("sh", "-c", command).code != 0, command=command
        )

    def warmstart(self, *args):
        result = self.project.warmstart(*args)
        assert result.code == 0, result.text
        return self.use("Bash", command=f".warmstart/run {args[0]} ...")

    def hand_off(self):
        return self.warmstart("handoff", *HANDOFF_FLAGS, "--done", f"Step {self.id} {self.calls}")

    def record(self, *records):
        with self.transcript.open("a") as file:
            file.write(jsonl({**record, "timestamp": iso(time.time())} for record in records))

    def hook(self, event, **fields):
        """Send an event in this process, and return what the model is told."""
        common = {"session_id": self.id, "transcript_path": str(self.transcript)}
        data = json.dumps({**common, "cwd": str(self.project.path), **fields}).encode()
        with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(data))):
            result = self.project.warmstart("agent-hook", "claude", event)
        assert (result.code, result.err) == (0, "")
        reply = result.json.get("hookSpecificOutput", result.json)
        return reply.get("additionalContext") or reply.get("reason", "")


def unsaved_part(project):
    """Return what the briefing says of unsaved work."""
    briefing = project.warmstart("resume", "--format", "json", "--budget", "6000").json
    part = "".join(briefing["text"].partition("Unsaved work, unreviewed")[1:])
    assert briefing["unsaved"] == bool(part)
    return part
