"""Merging the template's wiring into the agent settings that a project already has."""

import json
import re
import tomllib
from collections.abc import MutableMapping
from typing import Any

import tomlkit
from markdown_it import MarkdownIt

from warmstart.errors import WarmstartError
from warmstart.scaffold import agent_jsonc
from warmstart.scaffold.agent_entries import Settings, combine

SHARED = (
    "CLAUDE.md", ".claude/settings.json", ".mcp.json",
    ".codex/hooks.json", ".codex/config.toml",
    ".gemini/settings.json",
    ".cursor/hooks.json", ".cursor/mcp.json",
    "opencode.json",
)  # fmt: skip
NO_SERVERS: Settings = {"mcp_servers": {}}


def merge(path: str, existing: str, rendered: str) -> str:
    """The text of one of `SHARED`, with warmstart's entries as they are in `rendered`.

    Everything else stays as it is. An empty `rendered` takes our hooks and servers out.
    """
    if not existing.strip():
        return rendered or existing
    if path.endswith(".md"):
        return _add_import(existing, rendered.strip())
    try:
        return (_merge_toml if path.endswith(".toml") else _merge_json)(existing, rendered)
    except (ValueError, RecursionError) as error:
        if not rendered and "warmstart" not in existing:
            return existing
        raise WarmstartError(
            f"cannot add to {path}: {error}. The file is as it was",
            "correct the file, or move it aside, then run this again",
        ) from None


def _merge_json(existing: str, rendered: str) -> str:
    settings = agent_jsonc.loads(existing)
    if not isinstance(settings, dict):
        raise ValueError("it does not hold an object")
    return agent_jsonc.rewrite(existing, combine(settings, json.loads(rendered or "{}")))


def _merge_toml(existing: str, rendered: str) -> str:
    settings = tomllib.loads(existing)
    servers = {key: value for key, value in settings.items() if key == "mcp_servers"}
    wanted = settings | combine(servers, tomllib.loads(rendered))
    if wanted == settings:
        return existing
    document = tomlkit.parse(existing)
    _update_table(document, settings, wanted)
    # Among dotted keys, tomlkit puts a new table where it swallows the keys that follow.
    for merged in (tomlkit.dumps(document), f"{existing}\n{rendered}"):
        if NO_SERVERS | tomllib.loads(merged) == NO_SERVERS | wanted:
            return re.sub(r"\r?\n", "\r\n", merged) if "\r\n" in existing else merged
    raise ValueError("its layout cannot be kept")


def _update_table(table: MutableMapping[str, Any], old: Settings, new: Settings) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if value == old.get(key):
            continue
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update_table(table[key], old[key], value)
        else:
            table[key] = value


def _add_import(existing: str, line: str) -> str:
    """Claude Code follows `@path` in prose, but not in code or comments."""
    name = line.removeprefix("@")
    if not line or existing == name:  # the latter is a link, checked out where there are none
        return existing
    spans = [span for block in MarkdownIt().parse(existing) for span in block.children or ()]
    imported = re.compile(rf"(?<!\S)@(\./)?{re.escape(name)}(?!\S)")
    if any(span.type == "text" and imported.search(span.content) for span in spans):
        return existing
    newline = "\r\n" if "\r\n" in existing else "\n"
    front = re.match(r"---\r?\n(?s:.*?)\n---\r?\n", existing)
    cut = front.end() if front else 0  # not at the end, where a code fence may have been left open
    return existing[:cut] + line + newline * 2 + existing[cut:]
