"""Describe how the agents' hooks differ: one row for each agent."""

from warmstart.transcripts.json_values import JsonObject


class Profile:
    """Hold what sets an agent's hooks apart. `NamedTuple` is too slow to import."""

    def __init__(
        self,
        *,
        context_key: str = "",
        stop_key: str = "",
        tool_event: str = "PostToolUse",
        briefing_bytes: int | None = None,
        own_hooks: str = "",
        reports_usage: bool = True,
        window: int = 200_000,
        max_percent: int = 100,
    ) -> None:
        # The keys of a reply's text, where the reply is not in Claude Code's form.
        self.context_key, self.stop_key = context_key, stop_key
        self.tool_event = tool_event
        self.briefing_bytes = briefing_bytes
        self.own_hooks = own_hooks  # the file, for an agent that runs Claude Code's hooks as well
        self.reports_usage = reports_usage
        self.window = window  # assumed when nothing says what it is
        self.max_percent = max_percent  # of the window; beyond it, a compaction would come first


# Claude Code takes 10,000 characters, Codex 2,500 tokens of four bytes and Copilot 10 KB; Cursor
# does not say. The rest of the room is for the context warning.
_CAPPED = 9200

AGENTS = {
    "claude": Profile(briefing_bytes=_CAPPED),
    "codex": Profile(briefing_bytes=_CAPPED),
    "gemini": Profile(tool_event="AfterTool", window=1_048_576, max_percent=45),
    "cursor": Profile(
        context_key="additional_context",
        stop_key="followup_message",
        briefing_bytes=_CAPPED,
        own_hooks=".cursor/hooks.json",
        reports_usage=False,
    ),
    "opencode": Profile(),
    "kilo": Profile(),
    "qwen": Profile(),
    "pi": Profile(),
    "copilot": Profile(
        context_key="additionalContext",
        briefing_bytes=_CAPPED,
        own_hooks=".github/hooks/warmstart.json",
        reports_usage=False,
    ),
}

# Claude Code's name for each key that Copilot or Grok Build calls something else.
_KEYS = {
    "sessionId": "session_id",
    "transcriptPath": "transcript_path",
    "stopHookActive": "stop_hook_active",
    "toolArgs": "tool_input",
    "toolResult": "tool_output",
    "tool_result": "tool_output",
}


def with_common_keys(payload: JsonObject) -> JsonObject:
    """Return the payload with Claude Code's names for its keys."""
    return {_KEYS.get(key, key): value for key, value in payload.items()}


def calling_agent(configured: str, payload: JsonObject) -> str:
    """Return the agent that sent `payload`: Cursor and Copilot also run Claude Code's hooks."""
    if "cursor_version" in payload:
        return "cursor"
    # Claude Code dates no payload, and always names its transcript. Copilot does so only at a stop.
    is_dated = configured == "claude" and {"timestamp", "hook_event_name"} <= payload.keys()
    is_copilot = is_dated and ("stop_reason" in payload or "transcript_path" not in payload)
    return "copilot" if is_copilot else configured
