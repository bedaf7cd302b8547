"""Locate the agents' own folders. Every briefing loads this module, so it imports no reader."""

import os
from collections.abc import Iterator
from pathlib import Path


def agent_home(variable: str, default: str) -> Path:
    """Return the folder in an environment variable, or else `default` in the home folder."""
    return Path(os.path.expanduser(os.environ.get(variable) or f"~/{default}"))


def hookless_transcripts() -> Iterator[Path]:
    """Yield every project's transcripts of the agents whose hooks warmstart cannot use."""
    yield from agent_home("KIMI_CODE_HOME", ".kimi-code").glob(
        "sessions/*/*/agents/main/wire.jsonl"
    )
    yield from agent_home("KIMI_SHARE_DIR", ".kimi").glob("sessions/*/*/wire.jsonl")
    yield from agent_home("GROK_HOME", ".grok").glob("sessions/*/*/updates.jsonl")
    yield from agent_home("XDG_DATA_HOME", ".local/share").glob("goose/sessions/sessions.db")
    for variable, subfolder in (("GOOSE_PATH_ROOT", "data"), ("APPDATA", "Block/goose/data")):
        if root := os.environ.get(variable):
            yield from Path(root, subfolder).glob("sessions/sessions.db")
