"""Merge our entries into agents' settings."""

import copy
import json
import re
import tomllib
from collections.abc import MutableMapping
from typing import Any, TypeVar

import tomlkit
from markdown_it import MarkdownIt

from warmstart.errors import WarmstartError
from warmstart.scaffold.jsonc_edit import loads, rewrite

# Which of an agent's settings are warmstart's, and how they join the others.


OUR_COMMAND = re.compile(r"""warmstart(/run)?["']? agent-hook\b""")
OUR_SERVERS = ("warmstart", "warmstart-memory")
SERVER_TABLES = ("mcpServers", "mcp_servers", "mcp")

Settings = dict[str, Any]
Container = TypeVar("Container", Settings, list[Any])


def combine(existing: Settings, fresh: Settings) -> Settings:
    """`existing`, with our entries as in `fresh`. Raises `ValueError` if they cannot go in."""
    merged = copy.deepcopy(existing)
    if "version" in fresh:
        merged.setdefault("version", fresh["version"])
    if "context" in fresh:
        _add_file_name(_member(merged, "context", {}), fresh["context"]["fileName"])
    if "hooks" in fresh or isinstance(merged.get("hooks"), dict):
        _set_hooks(_member(merged, "hooks", {}), fresh.get("hooks", {}))
    for table in SERVER_TABLES:
        if table in fresh or isinstance(merged.get(table), dict):
            _set_servers(_member(merged, table, {}), fresh.get(table, {}))
    return merged


def _member(parent: Settings, key: str, empty: Container) -> Container:
    if parent.get(key) is None:
        parent[key] = empty
    member = parent[key]
    if not isinstance(member, type(empty)):
        raise ValueError(f"`{key}` is not {'a list' if empty == [] else 'an object'}")
    return member


def _add_file_name(context: Settings, defaults: list[str]) -> None:
    """The last name is the logbook's. Those before it are only what Gemini CLI reads anyway."""
    names = context.get("fileName") or defaults
    names = names if isinstance(names, list) else [names]
    if defaults[-1] not in names:
        context["fileName"] = [*names, defaults[-1]]
    elif not context.get("fileName"):
        context["fileName"] = defaults


def _set_servers(servers: Settings, fresh: Settings) -> None:
    for name in OUR_SERVERS:
        if name in fresh:
            _refresh(_member(servers, name, {}), fresh[name])
        elif "--show-toplevel" in str(servers.get(name)):  # one written by hand is not ours to drop
            del servers[name]


def _refresh(entry: Settings, fresh: Settings) -> None:
    """What is run is ours to say. A time-out, or anything else that the user set, stays."""
    entry.update(
        {key: fresh[key] for key in fresh if key in ("command", "args") or key not in entry}
    )


def _set_hooks(hooks: Settings, fresh: Settings) -> None:
    for event, entries in list(hooks.items()):
        if isinstance(entries, list) and _drop_ours(entries, keep=event in fresh) and not entries:
            del hooks[event]
    for event, (entry,) in fresh.items():
        entries = _member(hooks, event, [])
        if ours := _our_handlers(entries):
            _refresh(ours[0], _our_handlers([entry])[0])
        else:
            entries.append(entry)


def _drop_ours(entries: list[Any], keep: bool) -> bool:
    """Remove our handlers, but for the first if `keep`. Say whether any went."""
    unwanted = _our_handlers(entries)[keep:]
    for handler in unwanted:
        _discard(entries, handler)
    return bool(unwanted)


def _discard(entries: list[Any], handler: Settings) -> None:
    for entry in list(entries):
        if group := _group(entry):
            _discard(group, handler)
            if not group:
                _discard(entries, entry)
    entries[:] = [entry for entry in entries if entry is not handler]


def _our_handlers(entries: list[Any]) -> list[Settings]:
    """Cursor lists handlers directly, and the other agents in groups."""
    handlers = [handler for entry in entries for handler in _group(entry) or [entry]]
    return [
        h for h in handlers if isinstance(h, dict) and OUR_COMMAND.search(str(h.get("command")))
    ]


def _group(entry: Any) -> list[Any]:
    handlers = entry.get("hooks") if isinstance(entry, dict) else None
    return handlers if isinstance(handlers, list) else []


# Merging the template's wiring into the agent settings that a project already has.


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
    settings = loads(existing)
    if not isinstance(settings, dict):
        raise ValueError("it does not hold an object")
    return rewrite(existing, combine(settings, json.loads(rendered or "{}")))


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
