// {{ title }} has no command hooks: this passes its events to `warmstart agent-hook`, in the form
// that Claude Code would. `warmstart update` maintains this file.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";

const FILE_TOOLS = ["edit", "multiedit", "write", "patch", "apply_patch"];

export const Warmstart = async ({ client, directory, worktree }) => {
  const top = worktree || directory;
  const sessions = new Map();

  const session = (id) => sessions.get(id) ?? sessions.set(id, {}).get(id);

  // The hook's reply, or an empty one if anything at all goes wrong.
  const ask = (event, id, facts = {}) =>
    new Promise((resolve) => {
      const launcher = join(top, ".warmstart", "run");
      const args = [launcher, "agent-hook", "{{ agent }}", event];
      const child = execFile(
        "sh",
        args,
        { cwd: top, timeout: 30000 },
        (_, out) => resolve(out),
      );
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify({ session_id: id, cwd: top, ...facts }));
    })
      .then(JSON.parse)
      .catch(() => ({}));

  const note = async (...question) =>
    (await ask(...question)).hookSpecificOutput?.additionalContext;

  const askAboutCall = (event, { sessionID, tool, args }, facts) => {
    const { isSubagent, root } = session(sessionID);
    return ask(event, root ?? sessionID, {
      agent_id: isSubagent ? sessionID : undefined,
      cwd: directory,
      tool_name: tool,
      tool_input: args,
      ...facts,
    }).then((reply) => reply.hookSpecificOutput ?? {});
  };

  const events = {
    "session.created": ({ info }) => {
      const { parentID } = info;
      // A subagent's edits belong to the session that the user talks to.
      const root = parentID && (session(parentID).root ?? parentID);
      Object.assign(session(info.id), { isSubagent: Boolean(root), root });
    },
    "session.deleted": ({ info }) => {
      sessions.delete(info.id);
    },
    "session.compacted": ({ sessionID }) => {
      Object.assign(session(sessionID), {
        source: "compact",
        briefing: undefined,
        tokens: 0,
      });
    },
    "session.error": ({ sessionID }) => {
      session(sessionID).interrupted = true;
    },
    "message.updated": ({ info }) => {
      const state = session(info.sessionID);
      if (info.role === "user") {
        state.speaker = { agent: info.agent, model: info.model };
      } else if (!info.summary) {
        const { total, input, output, cache } = info.tokens;
        state.tokens =
          total || input + output + cache.read + cache.write || state.tokens;
        state.interrupted = Boolean(info.error);
      }
    },
    "session.idle": async ({ sessionID }) => {
      const state = session(sessionID);
      if (state.isSubagent || state.interrupted || state.reminding) return;
      // A headless run exits now, so the reminder is not used up until a request carries it.
      const { reason } = await ask("stop", sessionID, { preview: true });
      if (!reason) return;
      state.reminding = true;
      const body = {
        ...state.speaker,
        parts: [{ type: "text", text: reason }],
      };
      await client.session.promptAsync({ path: { id: sessionID }, body });
    },
  };

  return {
    event: async ({ event }) => {
      try {
        await events[event.type]?.(event.properties);
      } catch {
        // A reminder is never worth a broken session.
      }
    },

    // Runs before every request. The text stays the same until a compaction, to suit prompt caches.
    "experimental.chat.system.transform": async (
      { sessionID, model },
      output,
    ) => {
      const state = session(sessionID);
      state.request = randomUUID();
      if (!sessionID || state.isSubagent) return;
      if (state.reminding) await ask("stop", sessionID);
      state.reminding = false;
      state.window = model?.limit?.context;
      state.briefing ??= note("start", sessionID, {
        source: state.source ?? "startup",
      });
      const briefing = await state.briefing;
      if (!briefing) return;
      // Some providers refuse a second system message.
      output.system.push(
        [output.system.pop(), briefing].filter(Boolean).join("\n\n"),
      );
    },

    "tool.execute.before": async (call, { args }) => {
      if (!FILE_TOOLS.includes(call.tool)) return;
      const facts = { request_id: session(call.sessionID).request };
      const reply = await askAboutCall("before", { ...call, args }, facts);
      if (reply.permissionDecision) {
        throw new Error(reply.permissionDecisionReason);
      }
    },

    "tool.execute.after": async (call, output) => {
      const { tokens, window } = session(call.sessionID);
      // The result of an MCP tool is a list of parts.
      const isText = typeof output?.output === "string";
      if (!isText && !Array.isArray(output?.content)) return;
      const { additionalContext: text } = await askAboutCall("tool", call, {
        tool_response: isText ? output.output.slice(0, 50000) : undefined,
        context_tokens: tokens,
        context_window: window,
      });
      if (text && isText) output.output += `\n\n${text}`;
      else if (text) output.content.push({ type: "text", text });
    },
  };
};
