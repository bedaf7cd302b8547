"""A stand-in for Pi, which loads the real extension into node and calls its handlers."""

from support.opencode import OpenCode

HOST = """
import { createInterface } from "node:readline";
const handlers = {};
(await import(process.argv[1])).default({ on: (name, handler) => (handlers[name] = handler) });
const sessionManager = { getSessionId: () => "s1", getSessionFile: () => undefined };
for await (const line of createInterface({ input: process.stdin })) {
  const [name, event, usage, answer] = JSON.parse(line);
  const context = { cwd: process.cwd(), sessionManager, getContextUsage: () => usage };
  Object.assign(context, { hasUI: answer != null, ui: { confirm: async () => answer } });
  console.log(JSON.stringify((await handlers[name](event, context)) ?? {}));
}
"""


class Pi(OpenCode):
    name, plugin, script, folder = "pi", ".pi/extensions/warmstart.js", HOST, "."

    def start(self):
        self.call("session_start", {})
        return self.request()

    def request(self):
        messages = self.call("context", {"messages": []}).get("messages", [])
        return "".join(message["content"] for message in messages)

    def tool(self, tokens):
        return self.use("bash", {"command": "ls"}, tokens)

    def use(self, name, arguments, tokens=None):
        event = {"toolName": name, "input": arguments, "content": [{"type": "text", "text": ""}]}
        reply = self.call("tool_result", event, {"tokens": tokens, "contextWindow": self.window})
        return "".join(part["text"] for part in reply.get("content", []))

    def before_edit(self, path, answer=None):
        """With an `answer`, there is a user who gives it."""
        reply = self.call("tool_call", {"toolName": "edit", "input": {"path": path}}, None, answer)
        return "deny" if reply.get("block") else "", reply.get("reason", "")

    def compact(self):
        self.call("session_compact", {})
        return self.request() + self.tool(9000)

    def stop(self, again=False):
        reply = self.call("agent_before_settle", {"entries": [], "outcome": "completed"})
        assert not reply or reply["continue"]
        return "".join(entry["content"] for entry in reply.get("entries", []))
