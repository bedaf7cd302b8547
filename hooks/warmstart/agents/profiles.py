"""Describe how the agents' hooks differ: one row for each agent."""

from collections.abc import Callable

from warmstart.text.windows_paths import native_path
from warmstart.transcripts.json_values import JsonObject, parse_object, string_at
from warmstart.transcripts.tool_input import codex_folder

_TEXT = "$text"  # in the form of a reply, where the message goes


class Profile:
    """Hold what sets an agent's hooks apart. `NamedTuple` is too slow to import."""

    def __init__(
        self,
        name: str,
        replies: dict[str, JsonObject],
        *,
        briefing_bytes: int | None = None,
        own_hooks: str = "",
        loads_rules: dict[str, str] | None = None,
        waits_for_start: bool = True,
        events_in_transcript: bool = False,
        subagents_follow: tuple[str, ...] = (),
        command_folder: Callable[[str, str], str] | None = None,
        reports_usage: bool = True,
        window: int = 200_000,
        window_in_settings: bool = False,
        max_percent: int = 100,
    ) -> None:
        self.name = name
        # The form of each kind of reply that it takes: start, tool, failure, stop, ask and refuse.
        self.replies = replies
        self.briefing_bytes = briefing_bytes
        self.own_hooks = own_hooks  # the file, for an agent that runs Claude Code's hooks as well
        # The kinds of `path_rules` that it loads itself: those above its folder at the "start", or
        # also those of a file that it opens with a "read".
        self.loads_rules = loads_rules or {}
        self.waits_for_start = waits_for_start  # or a tool call may come before that hook ends
        self.events_in_transcript = events_in_transcript  # no payload marks these: `gemini_events`
        # If a subagent has a session id of its own, the events of its parent that it may follow.
        self.subagents_follow = subagents_follow
        self.command_folder = command_folder  # finds in the transcript what the payload omits
        self.reports_usage = reports_usage
        self.window = window  # assumed when nothing says what it is
        self.window_in_settings = window_in_settings  # see `claude_window`
        self.max_percent = max_percent  # of the window; beyond it, a compaction would come first

    def reply(self, kind: str, text: str) -> JsonObject:
        """Return the output that carries `text`; empty if there is none, or no way to show it."""
        return _fill(self.replies.get(kind, {}), text) if text else {}


def _fill(form: JsonObject, text: str) -> JsonObject:
    return {
        key: _fill(value, text) if isinstance(value, dict) else text if value == _TEXT else value
        for key, value in form.items()
    }


def _nested(event: str, **fields: object) -> JsonObject:
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


def _context(event: str) -> JsonObject:
    return _nested(event, additionalContext=_TEXT)


def _permission(decision: str, **fields: object) -> JsonObject:
    return _nested(
        "PreToolUse", permissionDecision=decision, permissionDecisionReason=_TEXT, **fields
    )


_BLOCK: JsonObject = {"decision": "block", "reason": _TEXT}
_COMMON = {
    "start": _context("SessionStart"),
    "tool": _context("PostToolUse"),
    "failure": _context("PostToolUseFailure"),
    "stop": _BLOCK,
    "refuse": _permission("deny"),
}
_ASKING = _COMMON | {"ask": _permission("ask")}

# Claude Code takes 10,000 characters, Codex 2,500 tokens of four bytes and Copilot 10 KB; Cursor
# does not say. The rest of the room is for the context warning.
_CAPPED = 9200
_COPILOT_HOOKS = ".github/hooks/warmstart.json"

_ROWS = (
    Profile(
        "claude",
        # It shows a blocked stop as a hook error, and the reason for a question only to the user.
        _COMMON | {"stop": _context("Stop"), "ask": _permission("ask", additionalContext=_TEXT)},
        briefing_bytes=_CAPPED,
        loads_rules={"CLAUDE.md": "read", ".claude/rules": "read"},
        window_in_settings=True,
    ),
    Profile(
        "codex",
        _COMMON,
        briefing_bytes=_CAPPED,
        loads_rules={"AGENTS.md": "start"},
        command_folder=codex_folder,
    ),
    Profile(
        "gemini",
        _COMMON | {"tool": _context("AfterTool"), "refuse": {"decision": "deny", "reason": _TEXT}},
        loads_rules={"AGENTS.md": "read", "GEMINI.md": "read"},
        events_in_transcript=True,
        window=1_048_576,
        max_percent=45,
    ),
    Profile(
        "cursor",
        {
            "start": {"additional_context": _TEXT},
            "tool": {"additional_context": _TEXT},
            "stop": {"followup_message": _TEXT},
            "refuse": {"permission": "deny", "user_message": _TEXT, "agent_message": _TEXT},
        },
        briefing_bytes=_CAPPED,
        own_hooks=".cursor/hooks.json",
        loads_rules={"AGENTS.md": "read", ".cursor/rules": "read"},
        waits_for_start=False,
        subagents_follow=("subagent",),
        reports_usage=False,
    ),
    Profile("opencode", _COMMON, loads_rules={"AGENTS.md": "read"}),
    Profile("kilo", _COMMON, loads_rules={"AGENTS.md": "read"}),
    Profile("qwen", _ASKING, loads_rules={"AGENTS.md": "start", ".qwen/rules": "read"}),
    Profile("pi", _ASKING, loads_rules={"AGENTS.md": "start"}),
    Profile(
        "copilot",  # no hook comes before an edit: it would deny the call if the hook failed
        {
            "start": {"additionalContext": _TEXT},
            "tool": {"additionalContext": _TEXT},
            "stop": _BLOCK,
        },
        briefing_bytes=_CAPPED,
        own_hooks=_COPILOT_HOOKS,
        loads_rules={"AGENTS.md": "start", ".github/instructions": "read"},
        subagents_follow=("subagent", "start", "tool", "stop"),  # it does not announce every kind
        reports_usage=False,
    ),
)
AGENTS = {row.name: row for row in _ROWS}

# These run another agent's hooks, and keep their sessions under its name.
_VS_CODE = Profile(
    "copilot",
    {
        "start": _context("SessionStart"),
        "tool": _context("PostToolUse"),
        "stop": _nested("Stop", **_BLOCK),
    },
    own_hooks=_COPILOT_HOOKS,
)
_GROK_BUILD = Profile("claude", {"stop": _BLOCK})

# Claude Code's name for each key that Copilot or Grok Build calls something else.
_KEYS = {
    "sessionId": "session_id",
    "transcriptPath": "transcript_path",
    "stopHookActive": "stop_hook_active",
    "toolName": "tool_name",
    "toolArgs": "tool_input",
    "toolInput": "tool_input",
    "toolResult": "tool_output",
    "tool_result": "tool_output",
}


def parse_payload(data: bytes) -> JsonObject:
    """Return the object that an agent sent. PowerShell puts byte order marks before it."""
    return parse_object(data[data.find(b"{") :])


def with_common_keys(payload: JsonObject) -> JsonObject:
    """Return the payload with Claude Code's names for its keys, and a `cwd` that Python can use."""
    renamed = {_KEYS.get(key, key): value for key, value in payload.items()}
    return renamed | {"cwd": native_path(string_at(renamed, "cwd"))}


def calling_agent(configured: str, payload: JsonObject) -> Profile:
    """Return the agent that sent `payload`, as it came. Several run hooks that are not theirs."""
    if "cursor_version" in payload:
        return AGENTS["cursor"]
    if configured == "copilot" and "hook_event_name" in payload:
        return _VS_CODE
    if configured == "claude" and "sessionId" in payload and "hook_event_name" not in payload:
        return _GROK_BUILD
    if configured == "claude" and {"timestamp", "hook_event_name"} <= payload.keys():
        # Claude Code dates no payload. Copilot's CLI names its transcript only at a stop.
        is_cli = "stop_reason" in payload or "transcript_path" not in payload
        return AGENTS["copilot"] if is_cli else _VS_CODE
    return AGENTS[configured]
