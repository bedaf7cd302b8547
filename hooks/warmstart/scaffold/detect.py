"""Existing logbook, stack and default branch."""

import contextlib
import json
import posixpath
import re
import tomllib
from collections.abc import Collection
from typing import Any

from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Snapshot
from warmstart.markdown.read_handoff import read_handoff
from warmstart.text.lines import decode

# Finding the logbook that a project already keeps.


# Folders in which a file of the right name is a logbook, and not, say, a page on progress bars.
AGENT_FOLDER = r"[._][^/]+/|memory-bank/|(docs?/|\.[^/]+/)?hand-?offs?/"
FOLDER = rf"({AGENT_FOLDER}|(docs?|notes|planning)/((ai|agents?|dev|development|architecture)/)?)?"
PROGRESS = (
    rf"{FOLDER}((claude|codex|agent|ai|session|project)[-_])?(progress|hand-?off|handover)\.(md|txt)"
    r"|(docs?/|\.[^/]+/)?hand-?offs?/(latest|current)\.md"
)
DECISION_LOG = rf"{FOLDER}((architecture|design)[-_])?(decisions|decisions?[-_]?log|adrs?)\.md"
DECISION_RECORD = (
    r"((docs?|architecture|[._][^/]+)/([^/]+/)?)?"
    r"(adrs?|(architecture[-_])?decisions|decision[-_]records)/[^/]*\d[^/]*\.md"
)
UNREADABLE = -1
STATE_FIELDS = {"objective", "done", "pending", "next"}


def find_logbook_paths(files: Snapshot, ignoring: Collection[str]) -> dict[str, str]:
    """The project's own files for `agents`, `progress` and `decisions`, where it has them."""
    listed = files.repo.git_z("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    paths = sorted({*listed} - {*ignoring}, key=lambda path: (path.count("/"), path))
    records = _named(files, paths, DECISION_RECORD)
    found = {
        "agents": _named(files, paths, r"agents\.md"),
        "progress": _handoffs(files, _named(files, paths, PROGRESS)),
        "decisions": [*_named(files, paths, DECISION_LOG), *map(posixpath.dirname, records)],
    }
    return {role: _best(role, candidates) for role, candidates in found.items() if candidates}


def _best(role: str, candidates: list[str]) -> str:
    """A file with the usual name wins: on macOS, seeding would collide with any case of it."""
    return next((path for path in candidates if path.lower() == f"{role}.md"), candidates[0])


def _named(files: Snapshot, paths: list[str], pattern: str) -> list[str]:
    wanted = re.compile(pattern, re.IGNORECASE)
    return [path for path in paths if wanted.fullmatch(path) and (files.repo.top / path).is_file()]


def _handoffs(files: Snapshot, paths: list[str]) -> list[str]:
    """Those that say the most about the state of the work come first."""
    scores = {path: _score(files, path) for path in paths}
    sure = re.compile(rf"({AGENT_FOLDER})?[^/]+", re.IGNORECASE)
    kept = [path for path in paths if scores[path] >= (0 if sure.fullmatch(path) else 2)]
    return sorted(kept, key=lambda path: -scores[path])


def _score(files: Snapshot, path: str) -> int:
    try:
        handoff = read_handoff(decode(files.read(path) or b"", path))
    except WarmstartError:
        return UNREADABLE
    return sum(bool(handoff.items(field)) for field in STATE_FIELDS)


# The port on which a Node project's `start` script serves, where its files leave no doubt.
#
# `bootstrap` needs it to tell a server from a command that hangs, so no guess will do.


# Servers that need no build first, with their usual ports, and the files that may set another.
DEV_SERVERS = {"vite": 5173, "vite dev": 5173, "next dev": 3000, "ng serve": 4200}
SETTINGS = r"\.env.*|vite\.config\.\w+|angular\.json"
SCRIPT = (
    r"(?:(?:cross-env )?PORT=(?P<variable>\d+) )?"
    r"(?:(?:node|nodemon|tsx|ts-node) (?P<entry>[\w./-]+)"
    r"|(?P<server>[a-z ]+?)(?: (?:--port[ =]|-p )(?P<option>\d+))?)"
)
PORT_IN_CODE = r"""(?:\.listen\(\s*|\bPORT\)?\s*(?:\|\||\?\?)\s*|(?i:\bport)\s*[=:]\s*)["']?(\d+)"""


def node_server_port(files: Snapshot, script: str) -> int | None:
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
    names = (name for name in files.list_files("") if re.fullmatch(SETTINGS, name))
    return any(re.search(rb"(?i)\bport\b", files.read(name) or b"") for name in names)


def _port_in_code(files: Snapshot, entry: str, variable: str | None) -> int | None:
    path = entry.removeprefix("./")
    code = (files.read(path) or files.read(f"{path}.js") or b"").decode(errors="replace")
    if ".listen(" not in code:
        return None
    ports = {variable} if variable and "env.PORT" in code else {*re.findall(PORT_IN_CODE, code)}
    return int(ports.pop()) if len(ports) == 1 else None


# Defaults that take reading a project's files, which the template cannot do by itself.


NODE_STACKS = ["node", "node-pnpm", "node-yarn"]
TEST_GROUPS = ("test", "tests", "testing", "dev")
USUAL_BRANCHES = ("main", "master", "trunk", "develop")
BROKEN_MANIFEST = (ValueError, AttributeError, TypeError, WarmstartError)


def stack_facts(files: Snapshot) -> dict[str, Any]:
    """Variables that refine the default commands in `copier.yml`."""
    facts: dict[str, Any] = {"untested": []}
    for refine in (_node, _make, _python):
        with contextlib.suppress(*BROKEN_MANIFEST):
            refine(files, facts)
    return facts


def script_verbs(files: Snapshot, script: str) -> dict[str, str]:
    """The commands that a project's own `init.sh` already takes, as answers."""
    text = _text(files, script) if files.is_executable(script) else ""
    verbs = re.findall(r"""^\s*["']?(setup|start|test)["']?\s*[|)]""", text, re.MULTILINE)
    return {f"{verb}_command": f"./{script} {verb}" for verb in verbs}


def default_branch(repo: Repo) -> str | None:
    """The branch that others merge into, if the repository says."""
    current = repo.try_git("symbolic-ref", "--short", "HEAD")
    remote = repo.try_git("symbolic-ref", "--short", "refs/remotes/origin/HEAD") or ""
    named = remote.removeprefix("origin/")
    # In a clone of a checkout, origin/HEAD names whichever branch was checked out there.
    if named and (
        named in USUAL_BRANCHES or ":" in (repo.try_git("remote", "get-url", "origin") or "")
    ):
        return named
    return next((name for name in USUAL_BRANCHES if has_branch(repo, name)), named or current)


def has_branch(repo: Repo, name: str) -> bool:
    """Whether a branch of this name exists, here or at the origin."""
    return any(repo.resolve(f"refs/{place}/{name}") for place in ("heads", "remotes/origin"))


def _node(files: Snapshot, facts: dict[str, Any]) -> None:
    scripts = json.loads(_text(files, "package.json")).get("scripts", {})
    if not scripts.get("test") or "no test specified" in scripts["test"]:
        facts["untested"] += NODE_STACKS
    if port := node_server_port(files, scripts.get("start", "")):
        facts["start_port"] = port


def _make(files: Snapshot, facts: dict[str, Any]) -> None:
    text = "".join(_text(files, name) for name in ("GNUmakefile", "makefile", "Makefile"))
    rules = re.findall(r"^([\w. -]+):(?!=)", text, re.MULTILINE)
    targets = " ".join(rules).split()
    if found := [name for name in ("test", "check", "tests") if name in targets]:
        facts["make_target"] = found[0]
    elif text and not re.search(r"^-?include\b", text, re.MULTILINE):
        facts["untested"].append("make")


def _python(files: Snapshot, facts: dict[str, Any]) -> None:
    manifest = tomllib.loads(_text(files, "pyproject.toml"))
    extras = [
        n for n in TEST_GROUPS if n in manifest.get("project", {}).get("optional-dependencies", {})
    ]
    groups = [name for name in TEST_GROUPS if name in manifest.get("dependency-groups", {})]
    if extras:
        facts["pip_target"] = f"-e '.[{extras[0]}]'"
    elif groups:
        facts["pip_group"] = groups[0]
    if manifest and not ({"project", "build-system"} & manifest.keys() or files.exists("setup.py")):
        facts["pip_target"] = ""  # only tools' settings: nothing to install


def _text(files: Snapshot, path: str) -> str:
    return (files.read(path) or b"").decode("utf-8-sig", "replace")
