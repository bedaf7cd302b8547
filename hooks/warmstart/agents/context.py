"""Measure an agent's context against its window, and ask for a handoff when it fills up."""

import json

from warmstart.agents import claude_window
from warmstart.agents.profiles import AGENTS
from warmstart.agents.settings import cached_settings
from warmstart.sessions.session_state import SessionState
from warmstart.transcripts.json_values import JsonObject, count_at, list_at, parse_object, string_at
from warmstart.transcripts.usage import ContextUsage, latest_usage

CONTEXT_WARNING = (
    "warmstart: {usage}, {share} {window}. Detail is lost when the context is compacted, so "
    "this project's routine is to write the handoff at this point. From the top of the repository: "
    "`.warmstart/run handoff --done '...' --pending '...' --next '...'`, with `--objective '...'` "
    "if it has none. Unfinished or failing work is a valid handoff. The work can go on afterwards."
)

CHARACTERS_PER_TOKEN = 4
MAX_RESULT_LENGTH = 40_000  # characters; of a longer one, the model is shown only a part
LARGE_WINDOW = 1_000_000
_UNITS = {"k": 1000, "m": 1_000_000}


def context_warning(session: SessionState, payload: JsonObject, transcript: str) -> str:
    """Return the request for a handoff if the context is past the limit; once per compaction."""
    if session.has("warned") or not (usage := _measure(session, payload, transcript)):
        return ""
    profile, limits = AGENTS[session.agent], cached_settings(session)
    percent = count_at(limits, "handoff_percent")
    own = count_at(limits, "windows", session.agent)
    settings = claude_window.user_settings(session.top) if profile.window_in_settings else None
    if not (window := own or usage.window or count_at(limits, "window")):
        window, percent = (
            _assumed_window(session, usage, settings),
            min(percent, profile.max_percent),
        )
    if settings is not None and not own:
        window = min(window, claude_window.compaction_limit(settings) or window)
    if usage.tokens * 100 < window * percent or not session.claim("warned"):
        return ""
    phrase = "the context holds" if profile.reports_usage else "tool calls alone come to roughly"
    setting = f"context.windows.{session.agent}"
    if not own and count_at(limits, "window"):
        setting = "context.window"
    remedy = f"to correct it, set {setting} in .warmstart/config.yaml"
    assumed = f"an assumed window of {window:,} ({remedy})"
    return CONTEXT_WARNING.format(
        usage=f"{phrase} {usage.tokens:,} tokens",
        share=f"{usage.tokens * 100 // window}% of" if usage.tokens <= window else "more than",
        window=f"its window of {window:,}" if window == usage.window else assumed,
    )


def note_model(session: SessionState, payload: JsonObject) -> None:
    """Save the model and window that a payload names, since later ones may not."""
    model, window = string_at(payload, "model"), count_at(payload, "context_window_size")
    if model or window:
        session.save("model", {"name": model, "window": window})


def _measure(session: SessionState, payload: JsonObject, transcript: str) -> ContextUsage | None:
    """Return the size of the context: from a plugin's payload, the transcript or an estimate."""
    if tokens := count_at(payload, "context_tokens"):
        return ContextUsage(tokens, count_at(payload, "context_window"))
    if usage := latest_usage(transcript):
        named = string_at(payload, "model") or string_at(session.load("model"), "name")
        # Only a payload has the `[1m]` after a name; only the transcript sees a change of model.
        return usage._replace(model=named) if named.startswith(usage.model) else usage
    if AGENTS[session.agent].reports_usage:
        return None
    total = session.add_to_total("traffic", _characters(payload))
    window = _chosen_window(payload) or count_at(session.load("model"), "window")
    return ContextUsage(total // CHARACTERS_PER_TOKEN, window)


def _characters(payload: JsonObject) -> int:
    """Return the length of a call and its result. For a read, Cursor sends only the length."""
    result = payload.get("tool_output", payload.get("tool_response"))
    parts = (payload.get("tool_input"), result)
    sizes = [len(part if isinstance(part, str) else json.dumps(part)) for part in parts]
    sizes.append(count_at(parse_object(result), "content_length"))
    return sum(min(size, MAX_RESULT_LENGTH) for size in sizes)


def _chosen_window(payload: JsonObject) -> int:
    """Return the window among Cursor's parameters of the model, written like `1m`; or 0."""
    for parameter in list_at(payload, "model_params"):
        size = string_at(parameter, "value").lower()
        if string_at(parameter, "id") == "context" and size[:-1].isdecimal():
            return int(size[:-1]) * _UNITS.get(size[-1], 0)
    return 0


def _assumed_window(session: SessionState, usage: ContextUsage, settings: JsonObject | None) -> int:
    """Return the usual window, or a large one if a request has already exceeded that."""
    profile = AGENTS[session.agent]
    window = profile.window
    if settings is not None:
        window = claude_window.model_window(usage.model.lower(), settings)
    if profile.reports_usage and usage.tokens > window:
        session.claim("large-window")
    return max(window, LARGE_WINDOW) if session.has("large-window") else window
