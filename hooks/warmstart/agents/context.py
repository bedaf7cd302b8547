"""Measure an agent's context against its window, and ask for a handoff when it fills up."""

import json
import os
import re

from warmstart.agents.profiles import AGENTS
from warmstart.agents.session_state import CONFIG, SessionState
from warmstart.transcripts.json_values import JsonObject, count_at, string_at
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
# The first pattern that is found in a model's name gives its window.
MODEL_WINDOWS = {
    r"\[1m\]|claude-(?!haiku)[a-z]+-[5-9]\b": LARGE_WINDOW,
    r"gemini": 1_048_576,
}


def context_warning(session: SessionState, payload: JsonObject, transcript: str) -> str:
    """Return the request for a handoff if the context is past the limit; once per compaction."""
    if session.has("warned") or not (usage := _measure(session, payload, transcript)):
        return ""
    profile, limits = AGENTS[session.agent], context_limits(session)
    percent = count_at(limits, "handoff_percent")
    own = count_at(limits, "windows", session.agent)
    if not (window := own or usage.window or count_at(limits, "window")):
        window, percent = _assumed_window(session, usage), min(percent, profile.max_percent)
    if usage.tokens * 100 < window * percent or not session.claim("warned"):
        return ""
    phrase = "the context holds" if profile.reports_usage else "tool calls alone come to roughly"
    setting = f"context.windows.{session.agent}"
    if not own and count_at(limits, "window"):
        setting = "context.window"
    assumed = f"an assumed window of {window:,} ({setting} in .warmstart/config.yaml)"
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


def context_limits(session: SessionState) -> JsonObject:
    """Return the config's `context` settings, parsed again only when the file has changed."""
    status = os.stat(os.path.join(session.top, CONFIG))
    stamp = f"{status.st_mtime_ns} {status.st_size}"
    limits = session.load("limits")
    if limits.get("stamp") != stamp:
        from warmstart.agents.messages import context_settings

        limits = {"stamp": stamp, **context_settings(session)._asdict()}
        session.save("limits", limits)
    return limits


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
    parts = (payload.get("tool_input"), payload.get("tool_output"))
    sizes = (len(part if isinstance(part, str) else json.dumps(part)) for part in parts)
    total = session.add_to_total("traffic", sum(min(size, MAX_RESULT_LENGTH) for size in sizes))
    return ContextUsage(total // CHARACTERS_PER_TOKEN, count_at(session.load("model"), "window"))


def _assumed_window(session: SessionState, usage: ContextUsage) -> int:
    """Return the model's usual window, or a large one if a request has already exceeded that."""
    profile = AGENTS[session.agent]
    known = (size for name, size in MODEL_WINDOWS.items() if re.search(name, usage.model.lower()))
    window = next(known, profile.window)
    if profile.reports_usage and usage.tokens > window:
        session.claim("large-window")
    return max(window, LARGE_WINDOW) if session.has("large-window") else window
