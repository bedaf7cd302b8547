"""How each agent wants to be answered. OpenCode's plugin speaks Claude Code's dialect."""

import os

from warmstart.transcripts.values import Record

AGENTS = ("claude", "codex", "gemini", "cursor", "opencode")

# Claude Code takes 10,000 characters, and Codex 2,500 tokens of four bytes; Cursor does not say.
# Longer text is swapped for a preview. The rest of the room is for the warning.
BRIEFING_BYTES = {"claude": 9200, "codex": 9200, "cursor": 9200}


def reply(agent: str, event: str, text: str) -> Record:
    """The hook output that puts `text` before the model."""
    if event == "stop":
        if agent == "cursor":
            return {"followup_message": text}
        return {"decision": "block", "reason": text}
    if agent == "cursor":
        return {"additional_context": text}
    after_tool = "AfterTool" if agent == "gemini" else "PostToolUse"
    name = "SessionStart" if event == "start" else after_tool
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}


def cursor_is_wired(top: str) -> bool:
    """Whether Cursor's own settings call this hook."""
    try:
        with open(os.path.join(top, ".cursor", "hooks.json"), "rb") as file:
            return b"agent-hook cursor" in file.read()
    except OSError:
        return False
