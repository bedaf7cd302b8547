"""Which of an agent's settings are warmstart's, and how they join the others."""

import copy
import re
from typing import Any, TypeVar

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
