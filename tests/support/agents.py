"""Stand-ins for the agents: each sends its documented payloads, and holds replies to its rules.

A method returns what the model would be shown, or "" for nothing.
"""

import json
import os
import re

from support.transcripts import claude_reply, codex, codex_count, gemini_reply, jsonl


class Claude:
    name, settings = "claude", ".claude/settings.json"
    before_event, tool_event, stop_event = "PreToolUse", "PostToolUse", "Stop"
    window, cap, folder = 200_000, 10_000, "src/deep"

    def __init__(self, project):
        self.project = project
        self.cwd = project.path / self.folder
        self.cwd.mkdir(parents=True, exist_ok=True)
        self.transcript = project.path.parent / f"{self.name}.jsonl"

    def start(self, source="startup"):
        return self.injected("SessionStart", source=source)

    def tool(self, tokens):
        self.record(self.usage(tokens))
        call = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": "app.py"}
        return self.injected(self.tool_event, **call)

    def use(self, name, arguments, **more):
        return self.injected(self.tool_event, tool_name=name, tool_input=arguments, **more)

    def read(self, path):
        return self.use("Read", {"file_path": str(self.project.path / path)})

    def edit(self, path, text):
        self.project.write({path: text})
        return self.use("Write", {"file_path": str(self.project.path / path), "content": text})

    def before_edit(self, path):
        """Return what becomes of an edit, "ask", "deny" or "", and the reason."""
        return self.permission("Write", {"file_path": str(self.project.path / path)})

    def permission(self, name, arguments):
        (group,) = json.loads(self.project.read(self.settings))["hooks"][self.before_event]
        assert re.search(group["matcher"], name)
        reply = self.fire(self.before_event, tool_name=name, tool_input=arguments)
        if self.before_event != "PreToolUse" or not reply:
            return reply.get("decision", ""), reply.get("reason", "")
        output = reply["hookSpecificOutput"]
        assert output["hookEventName"] == self.before_event
        return output["permissionDecision"], output["permissionDecisionReason"]

    def shell(self, command):
        """Report a command that ran in `self.cwd`."""
        return self.use("Bash", {"command": command})

    def subagent_shell(self, command):
        return self.use("Bash", {"command": command}, agent_id="a1")

    def compact(self):
        """Compact, and go on to the first tool call after it."""
        self.record(self.boundary())
        return self.start("compact") + self.tool(9000)

    def stop(self, again=False):
        return self.injected("Stop", stop_hook_active=again)

    def blocked_stop(self, again=False):
        reply = self.fire(self.stop_event, stop_hook_active=again)
        assert not reply or (set(reply), reply["decision"]) == ({"decision", "reason"}, "block")
        return reply.get("reason", "")

    def usage(self, tokens):
        return claude_reply(tokens)

    def boundary(self):
        return {"type": "system", "subtype": "compact_boundary"}

    def record(self, record):
        with self.transcript.open("a") as file:
            file.write(jsonl([record]))

    def injected(self, event, **fields):
        if not (reply := self.fire(event, **fields)):
            return ""
        text = reply["hookSpecificOutput"]["additionalContext"]
        assert reply == {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
        assert 0 < len(text.encode()) <= self.cap
        return text

    def fire(self, event, **fields):
        (group,) = json.loads(self.project.read(self.settings))["hooks"][event]
        common = {"session_id": "s1", "transcript_path": str(self.transcript), "cwd": str(self.cwd)}
        return self.run(group["hooks"][0], {**common, "hook_event_name": event, **fields})

    def run(self, handler, payload):
        env = {**os.environ, **self.environment()}
        command, stdin = self.pass_payload(handler["command"], json.dumps(payload))
        done = self.project.run("sh", "-c", command, cwd=self.cwd, input=stdin, env=env)
        assert done.code == 0, done.text
        self.log = done.err
        return done.json

    def pass_payload(self, command, payload):
        return command, payload

    def environment(self):
        return {"CLAUDE_PROJECT_DIR": str(self.project.path)}


class Codex(Claude):
    name, settings, window = "codex", ".codex/hooks.json", 258_400
    stop = Claude.blocked_stop

    def read(self, path):
        return self.shell(f"sed -n '1,200p' {os.path.relpath(self.project.path / path, self.cwd)}")

    def edit(self, path, text):
        self.project.write({path: text})
        name = os.path.relpath(self.project.path / path, self.cwd)
        patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n+{text}*** End Patch\n"
        return self.use("apply_patch", {"command": patch})

    def before_edit(self, path):
        patch = f"*** Begin Patch\n*** Update File: {self.project.path / path}\n*** End Patch\n"
        return self.permission("apply_patch", {"command": patch})

    def usage(self, tokens):
        return codex_count(tokens)

    def boundary(self):
        return codex("compacted", message="")

    def environment(self):
        return {}


class Gemini(Claude):
    name, settings, window = "gemini", ".gemini/settings.json", 1_048_576
    tool_event, stop_event, cap = "AfterTool", "AfterAgent", float("inf")
    before_event = "BeforeTool"
    stop = Claude.blocked_stop

    def read(self, path):
        return self.use("read_many_files", {"include": [str(self.project.path / path)]})

    def before_edit(self, path):
        return self.permission("replace", {"file_path": str(self.project.path / path)})

    def shell(self, command):
        return self.use("run_shell_command", {"command": command})

    def subagent_shell(self, command):
        """Report a subagent's command, which only the transcripts tell from the parent's."""
        self.record(self.usage(9000))
        os.utime(self.transcript, (1, 1))
        (own := self.transcript.parent / "s1/a1.jsonl").parent.mkdir(exist_ok=True)
        own.write_text("{}\n")
        said = self.shell(command)
        os.utime(own, (0, 0))
        return said

    def usage(self, tokens):
        return gemini_reply(tokens)

    def compact(self, summary="So far", older=False):
        content = [{"text": f"<state_snapshot>{summary}</state_snapshot>"}]
        message = {"id": "u9", "type": "user", "content": content}
        if older:
            self.record({"$set": {"messages": [message]}})
        else:
            self.record(message)
            self.record({"$patch": {"removeIds": ["u1"]}})
        return self.tool(9000)


class Cursor(Claude):
    """Like the real one, it runs Claude Code's hooks too. Its transcripts hold no usage."""

    name, settings, folder = "cursor", ".cursor/hooks.json", "."
    used = 0

    def start(self):
        return self.said("sessionStart", "additional_context", session_id="s1")

    def tool(self, tokens):
        said = ""
        while self.used < tokens:
            self.used += (size := min(tokens - self.used, 10_000))
            call = {"tool_name": "Shell", "tool_input": {}, "tool_output": "word" * size}
            said += self.said("postToolUse", "additional_context", cwd=str(self.cwd), **call)
        return said

    def use(self, name, arguments, **more):
        call = {"tool_name": name, "tool_input": arguments, "cwd": str(self.cwd), **more}
        return self.said("postToolUse", "additional_context", **call)

    def before_edit(self, path):
        call = {"tool_name": "Write", "tool_input": {"file_path": str(self.project.path / path)}}
        replies = self.replies("preToolUse", **call)
        return tuple(
            "".join(r.get(key, "") for r in replies) for key in ("permission", "agent_message")
        )

    def subagent_shell(self, command):
        assert not self.said("subagentStart", "", subagent_id="call-1", parent_conversation_id="s1")
        return self.use("Shell", {"command": command}, conversation_id="s2")

    def compact(self):
        sizes = {"context_tokens": 170_000, "context_window_size": 200_000}
        self.used = 0
        assert not self.said("preCompact", "user_message", trigger="auto", **sizes)
        return self.tool(9000)

    def stop(self, again=False, status="completed"):
        return self.said("stop", "followup_message", status=status, loop_count=int(again))

    def said(self, event, key, **fields):
        replies = self.replies(event, **fields)
        assert all(set(reply) <= {key} for reply in replies)
        return "".join(reply.get(key, "") for reply in replies)

    def replies(self, event, **fields):
        payload = {
            "conversation_id": "s1", "hook_event_name": event, "cursor_version": "2.4.0",
            "workspace_roots": [str(self.project.path)], "transcript_path": None, **fields,
        }  # fmt: skip
        groups = self.hooks(Claude.settings).get(event[0].upper() + event[1:], [])
        handlers = self.hooks(self.settings).get(event, []) + [g["hooks"][0] for g in groups]
        return [self.run(handler, payload) for handler in handlers]

    def pass_payload(self, command, payload):
        return f"{command} <<'EOF'\n{payload}\nEOF", ""

    def environment(self):
        return {**super().environment(), "CURSOR_VERSION": "2.4.0"}

    def hooks(self, path):
        exists = (self.project.path / path).exists()
        return json.loads(self.project.read(path))["hooks"] if exists else {}


class Qwen(Claude):
    name, settings, window = "qwen", ".qwen/settings.json", 300_000
    stop = Claude.blocked_stop

    def before_edit(self, path):
        return self.permission("edit", {"file_path": str(self.project.path / path)})

    def usage(self, tokens):
        counts = {"promptTokenCount": tokens}
        return {"type": "assistant", "usageMetadata": counts, "contextWindowSize": self.window}

    def boundary(self):
        return {"type": "system", "subtype": "chat_compression"}


class Copilot(Cursor):
    """It runs Claude Code's hooks too, and sends them other keys than it sends its own."""

    name, settings = "copilot", ".github/hooks/warmstart.json"
    pass_payload = Claude.pass_payload

    def start(self):
        return self.said("sessionStart", "additionalContext", source="new")

    def tool(self, tokens):
        said = ""
        while self.used < tokens:
            self.used += (size := min(tokens - self.used, 10_000))
            said += self.use("bash", {}, toolResult={"textResultForLlm": "word" * (size - 6)})
        return said

    def use(self, name, arguments, **more):
        call = {"toolName": name, "toolArgs": json.dumps(arguments), **more}
        return self.said("postToolUse", "additionalContext", **call)

    def subagent_shell(self, command):
        return self.use("bash", {"command": command}, sessionId="s2")

    def compact(self):
        self.used = 0
        assert not self.said("preCompact", "additionalContext", trigger="auto")
        return self.tool(9000)

    def stop(self, again=False):
        return self.said("agentStop", "reason", stop_hook_active=again)

    def said(self, event, key, **fields):
        name = "Stop" if event == "agentStop" else event[0].upper() + event[1:]
        common = {"timestamp": 1, "cwd": str(self.cwd), **fields}
        own, claudes = self.hooks(self.settings), self.hooks(Claude.settings)
        replies = [self.run(each, {"sessionId": "s1", **common}) for each in own.get(event, [])]
        payload = {"session_id": "s1", "hook_event_name": name, **common}
        replies += [self.run(group["hooks"][0], payload) for group in claudes.get(name, [])]
        return "".join(reply.get(key, "") for reply in replies)

    def environment(self):
        return {}
