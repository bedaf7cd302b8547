"""The port on which a Node project's `start` script serves, where its files leave no doubt.

`bootstrap` needs it to tell a server from a command that hangs, so no guess will do.
"""

import re

from warmstart.git.snapshots import Snapshot

# Servers that need no build first, with their usual ports, and the files that may set another.
DEV_SERVERS = {"vite": 5173, "vite dev": 5173, "next dev": 3000, "ng serve": 4200}
SETTINGS = r"\.env.*|vite\.config\.\w+|angular\.json"
SCRIPT = (
    r"(?:(?:cross-env )?PORT=(?P<variable>\d+) )?"
    r"(?:(?:node|nodemon|tsx|ts-node) (?P<entry>[\w./-]+)"
    r"|(?P<server>[a-z ]+?)(?: (?:--port[ =]|-p )(?P<option>\d+))?)"
)
PORT_IN_CODE = r"""(?:\.listen\(\s*|\bPORT\)?\s*(?:\|\||\?\?)\s*|(?i:\bport)\s*[=:]\s*)["']?(\d+)"""


def port(files: Snapshot, script: str) -> int | None:
    """None if `script` starts no server, or none whose port is known."""
    found = re.fullmatch(SCRIPT, script.strip())
    if found is None or _has_port_setting(files):
        return None
    if found["entry"]:
        return _port_in_code(files, found["entry"], found["variable"])
    if found["server"] in DEV_SERVERS and not found["variable"]:
        return int(found["option"] or DEV_SERVERS[found["server"]])
    return None


def _has_port_setting(files: Snapshot) -> bool:
    names = (name for name in files.list("") if re.fullmatch(SETTINGS, name))
    return any(re.search(rb"(?i)\bport\b", files.read(name) or b"") for name in names)


def _port_in_code(files: Snapshot, entry: str, variable: str | None) -> int | None:
    path = entry.removeprefix("./")
    code = (files.read(path) or files.read(f"{path}.js") or b"").decode(errors="replace")
    if ".listen(" not in code:
        return None
    ports = {variable} if variable and "env.PORT" in code else {*re.findall(PORT_IN_CODE, code)}
    return int(ports.pop()) if len(ports) == 1 else None
