// Pi has no command hooks: this passes its events to `warmstart agent-hook`, in the form that
// Claude Code would. `warmstart update` maintains this file.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";

const FILE_TOOLS = ["edit", "write"];

// The hook's reply, or an empty one if anything at all goes wrong.
const send = (event, { cwd, sessionManager }, facts) =>
  new Promise((resolve) => {
    const args = [".warmstart/run", "agent-hook", "pi", event];
    const child = execFile("sh", args, { cwd, timeout: 30000 }, (_, out) =>
      resolve(out),
    );
    const session = {
      session_id: sessionManager.getSessionId(),
      transcript_path: sessionManager.getSessionFile(),
    };
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ ...session, cwd, ...facts }));
  })
    .then(JSON.parse)
    .then((reply) => reply.hookSpecificOutput ?? reply)
    .catch(() => ({}));

const ask = async (...question) => {
  const reply = await send(...question);
  return reply.reason ?? reply.additionalContext;
};

const message = (content) => ({
  customType: "warmstart",
  content,
  display: true,
});

export default (pi) => {
  let briefing, request;
  let source = "startup";

  pi.on("session_start", () => {
    [briefing, source] = [undefined, "startup"];
  });

  pi.on("session_compact", () => {
    [briefing, source] = [undefined, "compact"];
  });

  // Runs before every request. The text stays the same until a compaction, to suit prompt caches.
  pi.on("context", async ({ messages }, context) => {
    request = randomUUID();
    const text = await (briefing ??= ask("start", context, { source }));
    if (!text) return;
    return {
      messages: [
        { role: "custom", timestamp: 0, ...message(text) },
        ...messages,
      ],
    };
  });

  pi.on("tool_call", async ({ toolName, input }, context) => {
    if (!FILE_TOOLS.includes(toolName)) return;
    const reply = await send("before", context, {
      tool_name: toolName,
      tool_input: input,
      can_ask: Boolean(context.hasUI),
      request_id: request,
    });
    const { permissionDecision, permissionDecisionReason: reason } = reply;
    if (permissionDecision === "deny") return { block: true, reason };
    if (!reason || (await context.ui.confirm("Allow this edit?", reason))) {
      return;
    }
    return { block: true, reason: `${reason}\nThe user declined the edit.` };
  });

  pi.on("tool_result", async (event, context) => {
    // The model does not see the result of a call that a script made.
    if (event.parentToolCallId) return;
    const usage = context.getContextUsage();
    const text = await ask("tool", context, {
      tool_name: event.toolName,
      tool_input: event.input,
      tool_response: event.content.map((part) => part.text?.slice(0, 50000)),
      context_tokens: usage?.tokens,
      context_window: usage?.contextWindow,
    });
    if (text) return { content: [...event.content, { type: "text", text }] };
  });

  pi.on("agent_before_settle", async ({ entries, outcome }, context) => {
    const text = await ask("stop", context, { status: outcome });
    if (!text) return;
    return {
      entries: [...entries, { type: "custom_message", ...message(text) }],
      continue: true,
    };
  });
};
