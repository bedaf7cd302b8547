"""A stand-in for OpenCode, which loads the real plugin into node and calls its handlers."""

import json
import shutil
import subprocess

HOST = """
import { createInterface } from "node:readline";
const { Warmstart } = await import(process.argv[1]);
const prompts = [];
const client = { session: { promptAsync: async (request) => prompts.push(request) } };
const hooks = await Warmstart({ client, directory: process.cwd(), worktree: process.argv[2] });
for await (const line of createInterface({ input: process.stdin })) {
  const [name, input, output] = JSON.parse(line);
  await hooks[name](input, output).catch((error) => (output.error = error.message));
  console.log(JSON.stringify([output, prompts.splice(0)]));
}
"""
SPEAKER = {"agent": "plan", "model": {"providerID": "local", "modelID": "large"}}


class OpenCode:
    name, window, log = "opencode", 128_000, ""
    plugin, script, folder = ".opencode/plugins/warmstart.js", HOST, "docs"

    def __init__(self, project):
        plugin = project.path.parent / "plugin.mjs"
        shutil.copy(project.path / self.plugin, plugin)
        self.id, self.project, self.cwd = "ses_1", project, project.path / self.folder
        self.host = subprocess.Popen(
            ["node", "--input-type=module", "-e", self.script, plugin.as_uri(), project.path],
            cwd=self.cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
        )  # fmt: skip

    def close(self):
        self.host.communicate()
        assert self.host.returncode == 0

    def start(self, **info):
        self.event("session.created", info={"id": self.id, **info})
        self.event("message.updated", info={"sessionID": self.id, "role": "user", **SPEAKER})
        return self.request()

    def request(self):
        asked = {"sessionID": self.id, "model": {"limit": {"context": self.window}}}
        output, _ = self.call("experimental.chat.system.transform", asked, {"system": ["Base"]})
        (system,) = output["system"]
        return system.removeprefix("Base")

    def tool(self, tokens):
        self.reply(tokens)
        self.reply(0)  # the message that is being written has no usage yet
        asked = {"tool": "bash", "sessionID": self.id, "callID": "c1", "args": {}}
        output, _ = self.call("tool.execute.after", asked, {"title": "ls", "output": "app.py"})
        return output["output"].removeprefix("app.py")

    def use(self, name, arguments, session=None):
        asked = {"tool": name, "sessionID": session or self.id, "callID": "c1", "args": arguments}
        return self.call("tool.execute.after", asked, {"output": ""})[0]["output"].lstrip()

    def read(self, path):
        return self.use("read", {"filePath": str(self.project.path / path)})

    def edit(self, path, text):
        self.project.write({path: text})
        return self.use("write", {"filePath": str(self.project.path / path), "content": text})

    def before_edit(self, path):
        asked = {"tool": "edit", "sessionID": self.id, "callID": "c1"}
        arguments = {"filePath": str(self.project.path / path)}
        reason = self.call("tool.execute.before", asked, {"args": arguments})[0].get("error", "")
        return reason and "deny", reason

    def shell(self, command):
        return self.use("bash", {"command": command})

    def subagent_shell(self, command):
        self.event("session.created", info={"id": "ses_2", "parentID": self.id})
        return self.use("bash", {"command": command}, "ses_2")

    def compact(self):
        self.reply(self.window, summary=True)
        self.event("session.compacted", sessionID=self.id)
        return self.request() + self.tool(9000)

    def stop(self, again=False):
        if not (prompts := self.event("session.idle", sessionID=self.id)):
            return ""
        text = prompts[0]["body"]["parts"][0]["text"]
        body = {**SPEAKER, "parts": [{"type": "text", "text": text}]}
        assert prompts == [{"path": {"id": self.id}, "body": body}]
        self.request()
        return text

    def reply(self, tokens, **more):
        usage = {"input": tokens // 2, "output": 0, "cache": {"read": tokens // 2, "write": 0}}
        info = {"sessionID": self.id, "role": "assistant", "tokens": usage, **more}
        self.event("message.updated", info=info)

    def event(self, kind, **properties):
        return self.call("event", {"event": {"type": kind, "properties": properties}}, None)[1]

    def call(self, *arguments):
        print(json.dumps(arguments), file=self.host.stdin, flush=True)
        return json.loads(self.host.stdout.readline())


class Kilo(OpenCode):
    name, plugin = "kilo", ".kilo/plugins/warmstart.js"
