"""Work out Claude Code's context window, which neither its payloads nor its transcripts give.

It depends on the model, the provider and the user's settings. Hooks inherit its environment.
"""

import os
import re

from warmstart.transcripts.json_values import JsonObject, count_at, parse_object, string_at

SMALL, LARGE = 200_000, 1_000_000
_LARGE_SUFFIX = "[1m]"
_LARGE_MODEL = r"claude-(?!haiku)[a-z]+-[5-9]\b|claude-opus-4[-.][7-9]\b"
_CLOUD_PROVIDERS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")


def user_settings(top: str) -> JsonObject:
    """Return Claude Code's settings: the user's, overridden by the project's and the local ones."""
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    project = os.path.join(top, ".claude")
    settings: JsonObject = {}
    for folder, name in ((home, "settings"), (project, "settings"), (project, "settings.local")):
        try:
            with open(os.path.join(folder, f"{name}.json"), "rb") as file:
                settings |= parse_object(file.read())
        except OSError:
            continue
    return settings


def model_window(model: str, settings: JsonObject) -> int:
    """Return the window that a model has with this provider."""
    if _LARGE_SUFFIX in model or _is_chosen_with_suffix(model, settings):
        return LARGE
    address = os.environ.get("ANTHROPIC_BASE_URL", "")
    if "sonnet" in model and address and "//api.anthropic.com" not in address:
        return SMALL
    if "opus" in model and any(map(_is_set, _CLOUD_PROVIDERS)):
        return SMALL
    return LARGE if re.search(_LARGE_MODEL, model) else SMALL


def compaction_limit(settings: JsonObject) -> int:
    """Return the size at which the user has it compact, whatever the model; or 0."""
    variable = os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "")
    chosen = int(variable) if variable.isdecimal() else count_at(settings, "autoCompactWindow")
    chosen = chosen and max(chosen, 100_000)  # it goes no lower
    return min(chosen or SMALL, SMALL) if _is_set("CLAUDE_CODE_DISABLE_1M_CONTEXT") else chosen


def _is_chosen_with_suffix(model: str, settings: JsonObject) -> bool:
    """Return whether the user chose this family of models with `[1m]`, which a transcript drops."""
    if not (family := re.search("opus|sonnet", model)):
        return False
    chosen = (os.environ.get("ANTHROPIC_MODEL") or string_at(settings, "model")).lower()
    pinned = os.environ.get(f"ANTHROPIC_DEFAULT_{family[0].upper()}_MODEL", "").lower()
    return _LARGE_SUFFIX in pinned or (_LARGE_SUFFIX in chosen and family[0] in chosen)


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true", "yes", "on")
