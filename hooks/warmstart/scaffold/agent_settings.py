"""Merge warmstart's hooks, permissions and MCP servers into a project's own agent settings."""

import copy
import json
import re
import tomllib
from collections.abc import MutableMapping
from typing import Any, TypeVar

import tomlkit
from markdown_it import MarkdownIt

from warmstart.errors import WarmstartError
from warmstart.scaffold.jsonc_edit import parse_jsonc, rewrite_jsonc
from warmstart.text.lines import newline_of
from warmstart.transcripts.json_values import list_at

_OUR_COMMAND = re.compile(r"""warmstart(/run)?["']? agent-hook\b""")
_OUR_PERMISSIONS = [
    f"Bash(.warmstart/run {command} *)"
    for command in ("resume", "handoff", "decide", "recall", "status", "show", "check")
]
_OUR_SERVERS = ("warmstart", "warmstart-memory")
_SERVER_TABLES = ("mcpServers", "mcp_servers", "mcp")

_Settings = dict[str, Any]
_Container = TypeVar("_Container", _Settings, list[Any])

AGENT_SETTINGS_PATHS = (
    "CLAUDE.md", ".claude/settings.json", ".mcp.json",
    ".codex/hooks.json", ".codex/config.toml",
    ".gemini/settings.json",
    ".cursor/hooks.json", ".cursor/mcp.json",
    "opencode.json", ".qwen/settings.json", ".pi/mcp.json",
)  # fmt: skip
_NO_SERVERS: _Settings = {"mcp_servers": {}}


def merge_agent_settings(path: str, existing: str, rendered: str) -> str:
    """Return the text of a settings file, with warmstart's entries as they are in `rendered`.

    Everything else stays as it is. An empty `rendered` removes warmstart's entries.
    """
    if not existing.strip():
        return rendered or existing
    if path.endswith(".md"):
        return _add_import(existing, rendered.strip().rpartition("\n")[2])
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
    settings = parse_jsonc(existing)
    if not isinstance(settings, dict):
        raise ValueError("it does not hold an object")
    return rewrite_jsonc(existing, _combine(settings, json.loads(rendered or "{}")))


def _merge_toml(existing: str, rendered: str) -> str:
    settings = tomllib.loads(existing)
    servers = {key: value for key, value in settings.items() if key == "mcp_servers"}
    wanted = settings | _combine(servers, tomllib.loads(rendered))
    if wanted == settings:
        return existing
    document = tomlkit.parse(existing)
    _update_table(document, settings, wanted)
    # Among dotted keys, tomlkit puts a new table where it swallows the keys that follow.
    for merged in (tomlkit.dumps(document), f"{existing}\n{rendered}"):
        if _NO_SERVERS | tomllib.loads(merged) == _NO_SERVERS | wanted:
            return re.sub(r"\r?\n", "\r\n", merged) if "\r\n" in existing else merged
    raise ValueError("its layout cannot be kept")


def _update_table(table: MutableMapping[str, Any], old: _Settings, new: _Settings) -> None:
    """Change a TOML table from `old` to `new`, touching only the keys that differ."""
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
    """Add an `@path` import to CLAUDE.md, unless its prose has it.

    Claude Code does not follow an import in code or comments.
    """
    name = line.removeprefix("@")
    if not line or existing == name:  # a symlink that was checked out as a plain file
        return existing
    spans = [span for block in MarkdownIt().parse(existing) for span in block.children or ()]
    imported = re.compile(rf"(?<!\S)@(\./)?{re.escape(name)}(?!\S)")
    if any(span.type == "text" and imported.search(span.content) for span in spans):
        return existing
    newline = newline_of(existing)
    # Below the front matter and the title. At the end, a code fence may have been left open.
    top = re.match(r"(---\r?\n(?s:.*?)\n---(\r?\n)+)?(# .*\n\r?\n)?", existing)
    offset = top.end() if top else 0
    if re.fullmatch(r"# .*\n", existing[offset:]):  # there is only a title
        return existing + newline + line + newline
    return existing[:offset] + line + newline * 2 + existing[offset:]


def _combine(existing: _Settings, rendered: _Settings) -> _Settings:
    """Return `existing` with warmstart's entries as in `rendered`, or raise `ValueError`."""
    merged = copy.deepcopy(existing)
    if "version" in rendered:
        merged.setdefault("version", rendered["version"])
    if "context" in rendered:
        _add_file_name(_member(merged, "context", {}), rendered["context"]["fileName"])
    if "permissions" in rendered:
        allowed = _member(_member(merged, "permissions", {}), "allow", [])
        allowed += [rule for rule in rendered["permissions"]["allow"] if rule not in allowed]
    elif not rendered:
        allowed = list_at(merged, "permissions", "allow")
        allowed[:] = [rule for rule in allowed if rule not in _OUR_PERMISSIONS]
    if "hooks" in rendered or isinstance(merged.get("hooks"), dict):
        _set_hooks(_member(merged, "hooks", {}), rendered.get("hooks", {}))
    for table in _SERVER_TABLES:
        if table in rendered or isinstance(merged.get(table), dict):
            _set_servers(_member(merged, table, {}), rendered.get(table, {}))
    return merged


def _member(parent: _Settings, key: str, empty: _Container) -> _Container:
    """Return `parent[key]`, set to `empty` if missing.

    Raise `ValueError` if it has another type.
    """
    if parent.get(key) is None:
        parent[key] = empty
    member = parent[key]
    if not isinstance(member, type(empty)):
        raise ValueError(f"`{key}` is not {'a list' if empty == [] else 'an object'}")
    return member


def _add_file_name(context: _Settings, defaults: list[str]) -> None:
    """Add the instructions file to Gemini CLI's `context.fileName`.

    It is the last of `defaults`. Those before it are what Gemini CLI reads anyway.
    """
    names = context.get("fileName") or defaults
    names = names if isinstance(names, list) else [names]
    if defaults[-1] not in names:
        context["fileName"] = [*names, defaults[-1]]
    elif not context.get("fileName"):
        context["fileName"] = defaults


def _set_servers(servers: _Settings, rendered: _Settings) -> None:
    """Add or update warmstart's servers, and remove those that are no longer rendered."""
    for name in _OUR_SERVERS:
        if name in rendered:
            _update_entry(_member(servers, name, {}), rendered[name])
        elif "--show-toplevel" in str(servers.get(name)):  # keep one that was written by hand
            del servers[name]


def _update_entry(entry: _Settings, rendered: _Settings) -> None:
    """Update an entry's command and add missing keys. A timeout or other user setting stays."""
    if "timeout" in rendered and entry.get("timeout") == rendered["timeout"] / 1000:
        entry.update(timeout=rendered["timeout"])  # an earlier release gave Qwen Code seconds
    entry.update(
        {key: rendered[key] for key in rendered if key in ("command", "args") or key not in entry}
    )


def _set_hooks(hooks: _Settings, rendered: _Settings) -> None:
    """Leave one warmstart handler on each rendered event, and none on any other."""
    for event, entries in list(hooks.items()):
        if (
            isinstance(entries, list)
            and _remove_our_handlers(entries, keep_first=event in rendered)
            and not entries
        ):
            del hooks[event]
    for event, (entry,) in rendered.items():
        entries = _member(hooks, event, [])
        if ours := _our_handlers(entries):
            _update_entry(ours[0], _our_handlers([entry])[0])
        else:
            entries.append(entry)


def _remove_our_handlers(entries: list[Any], keep_first: bool) -> bool:
    """Remove warmstart's handlers, except the first if `keep_first`. Return whether any went."""
    handlers = _our_handlers(entries)
    unwanted = handlers[1:] if keep_first else handlers
    for handler in unwanted:
        _discard(entries, handler)
    return bool(unwanted)


def _discard(entries: list[Any], handler: _Settings) -> None:
    """Remove a handler, and any group that this leaves empty."""
    for entry in list(entries):
        if group := _group_handlers(entry):
            _discard(group, handler)
            if not group:
                _discard(entries, entry)
    entries[:] = [entry for entry in entries if entry is not handler]


def _our_handlers(entries: list[Any]) -> list[_Settings]:
    """Return warmstart's handlers. Cursor lists handlers directly, other agents in groups."""
    handlers = [handler for entry in entries for handler in _group_handlers(entry) or [entry]]
    return [
        handler
        for handler in handlers
        if isinstance(handler, dict) and _OUR_COMMAND.search(str(handler.get("command")))
    ]


def _group_handlers(entry: Any) -> list[Any]:
    handlers = entry.get("hooks") if isinstance(entry, dict) else None
    return handlers if isinstance(handlers, list) else []
