// {{ title }} has no command hooks: this passes its events to `warmstart agent-hook`, in the form
// that Claude Code would. `warmstart update` maintains this file.
import { execFile } from "node:child_process";
import { join } from "node:path";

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

  const events = {
    "session.created": ({ info }) => {
      session(info.id).isSubagent = Boolean(info.parentID);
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

    "tool.execute.after": async ({ sessionID, tool, args }, output) => {
      const { isSubagent, tokens, window } = session(sessionID);
      // The result of an MCP tool has no text to add to; the next tool's will.
      if (typeof output?.output !== "string") return;
      const text = await note("tool", sessionID, {
        agent_id: isSubagent ? sessionID : undefined,
        cwd: directory,
        tool_name: tool,
        tool_input: args,
        tool_response: output.output.slice(0, 50000),
        context_tokens: tokens,
        context_window: window,
      });
      if (text) output.output += `\n\n${text}`;
    },
  };
};
