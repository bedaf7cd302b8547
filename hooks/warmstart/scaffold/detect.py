"""Detect what a project already has: a logbook, a stack's commands and a default branch."""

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
from warmstart.shell import makefile
from warmstart.text.lines import decode_file

# Folders in which a file of the right name is a logbook, and not, say, a page on progress bars.
_AGENT_FOLDER = r"[._][^/]+/|memory-bank/|(docs?/|\.[^/]+/)?hand-?offs?/"
_LOGBOOK_FOLDER = (
    rf"({_AGENT_FOLDER}|(docs?|notes|planning)/((ai|agents?|dev|development|architecture)/)?)?"
)
_PROGRESS_FILE = (
    rf"{_LOGBOOK_FOLDER}((claude|codex|agent|ai|session|project)[-_])?(progress|hand-?off|handover)\.(md|txt)"
    r"|(docs?/|\.[^/]+/)?hand-?offs?/(latest|current)\.md"
)
_DECISION_LOG = (
    rf"{_LOGBOOK_FOLDER}((architecture|design)[-_])?(decisions|decisions?[-_]?log|adrs?)\.md"
)
_DECISION_RECORD = (
    r"((docs?|architecture|[._][^/]+)/([^/]+/)?)?"
    r"(adrs?|(architecture[-_])?decisions|decision[-_]records)/[^/]*\d[^/]*\.md"
)
_UNREADABLE = -1
_STATE_FIELDS = {"objective", "done", "pending", "next"}

# Servers that need no build first, with their usual ports, and the files that may set another.
_DEV_SERVERS = {"vite": 5173, "vite dev": 5173, "next dev": 3000, "ng serve": 4200}
_PORT_SETTING_FILES = r"\.env.*|vite\.config\.\w+|angular\.json"
_START_SCRIPT = (
    r"(?:(?:cross-env )?PORT=(?P<variable>\d+) )?"
    r"(?:(?:node|nodemon|tsx|ts-node) (?P<entry>[\w./-]+)"
    r"|(?P<server>[a-z ]+?)(?: (?:--port[ =]|-p )(?P<option>\d+))?)"
)
_PORT_IN_CODE = (
    r"""(?:\.listen\(\s*|\bPORT\)?\s*(?:\|\||\?\?)\s*|(?i:\bport)\s*[=:]\s*)["']?(\d+)"""
)

NODE_STACKS = ["node", "node-pnpm", "node-yarn"]
_TEST_TARGETS = ("test", "check", "tests")
_TEST_GROUPS = ("test", "tests", "testing", "dev")
_COMMON_BASE_BRANCHES = ("main", "master", "trunk", "develop")
_MANIFEST_ERRORS = (ValueError, AttributeError, TypeError, WarmstartError)


def find_logbook_paths(files: Snapshot, ignoring: Collection[str]) -> dict[str, str]:
    """Return the project's own `agents`, `progress` and `decisions` paths, where it has them."""
    listed = files.repo.git_z("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    paths = sorted({*listed} - {*ignoring}, key=lambda path: (path.count("/"), path))
    records = _matching_files(files, paths, _DECISION_RECORD)
    logs = _matching_files(files, paths, _DECISION_LOG)
    candidates = {
        "agents": _matching_files(files, paths, r"agents\.md"),
        "progress": _ranked_handoffs(files, _matching_files(files, paths, _PROGRESS_FILE)),
        "decisions": [*logs, *map(posixpath.dirname, records)],
    }
    return {role: _preferred_path(role, found) for role, found in candidates.items() if found}


def _preferred_path(role: str, candidates: list[str]) -> str:
    """Return the file with the default name, or else the first candidate.

    On macOS, a seeded file would collide with that name in any letter case.
    """
    return next((path for path in candidates if path.lower() == f"{role}.md"), candidates[0])


def _matching_files(files: Snapshot, paths: list[str], pattern: str) -> list[str]:
    regex = re.compile(pattern, re.IGNORECASE)
    return [path for path in paths if regex.fullmatch(path) and (files.repo.top / path).is_file()]


def _ranked_handoffs(files: Snapshot, paths: list[str]) -> list[str]:
    """Return the files that are handoffs, those with the most fields first.

    Outside the top folder and agents' folders, a file needs two fields to count.
    """
    scores = {path: _count_state_fields(files, path) for path in paths}
    likely_location = re.compile(rf"({_AGENT_FOLDER})?[^/]+", re.IGNORECASE)
    kept = [path for path in paths if scores[path] >= (0 if likely_location.fullmatch(path) else 2)]
    return sorted(kept, key=lambda path: -scores[path])


def _count_state_fields(files: Snapshot, path: str) -> int:
    """Count the fields about the state of the work that a file fills in."""
    try:
        handoff = read_handoff(decode_file(files.read(path) or b"", path))
    except WarmstartError:
        return _UNREADABLE
    return sum(bool(handoff.items(field)) for field in _STATE_FIELDS)


def node_server_port(files: Snapshot, script: str) -> int | None:
    """Return the port on which a Node `start` script serves, or None unless that is certain.

    `bootstrap` needs the port to tell a server from a command that hangs, so it is never guessed.
    """
    match = re.fullmatch(_START_SCRIPT, script.strip())
    if match is None or _has_port_setting(files):
        return None
    if match["entry"]:
        return _port_in_code(files, match["entry"], match["variable"])
    if match["server"] in _DEV_SERVERS and not match["variable"]:
        return int(match["option"] or _DEV_SERVERS[match["server"]])
    return None


def _has_port_setting(files: Snapshot) -> bool:
    names = (name for name in files.list_files("") if re.fullmatch(_PORT_SETTING_FILES, name))
    return any(re.search(rb"(?i)\bport\b", files.read(name) or b"") for name in names)


def _port_in_code(files: Snapshot, entry: str, env_port: str | None) -> int | None:
    """Return the port on which the entry file listens, if it names exactly one."""
    path = entry.removeprefix("./")
    code = (files.read(path) or files.read(f"{path}.js") or b"").decode(errors="replace")
    if ".listen(" not in code:
        return None
    ports = {env_port} if env_port and "env.PORT" in code else {*re.findall(_PORT_IN_CODE, code)}
    return int(ports.pop()) if len(ports) == 1 else None


def stack_variables(files: Snapshot) -> dict[str, Any]:
    """Return the variables that refine the default commands in `copier.yml`.

    They come from the contents of manifests, which the template cannot read by itself.
    """
    variables: dict[str, Any] = {"untested": []}
    for detect in (_detect_node, _detect_make, _detect_python):
        with contextlib.suppress(*_MANIFEST_ERRORS):
            detect(files, variables)
    return variables


def script_answers(files: Snapshot, script: str) -> dict[str, str]:
    """Return an answer for each command that a project's own `init.sh` already takes."""
    text = _read_text(files, script) if files.is_executable(script) else ""
    verbs = re.findall(r"""^\s*["']?(setup|start|test)["']?\s*[|)]""", text, re.MULTILINE)
    return {f"{verb}_command": f"./{script} {verb}" for verb in verbs}


def default_branch(repo: Repo) -> str | None:
    """Return the branch that others merge into, if the repository shows it."""
    current = repo.try_git("symbolic-ref", "--short", "HEAD")
    remote = repo.try_git("symbolic-ref", "--short", "refs/remotes/origin/HEAD") or ""
    remote_default = remote.removeprefix("origin/")
    # In a clone of a checkout, origin/HEAD names whichever branch was checked out there.
    if remote_default and (
        remote_default in _COMMON_BASE_BRANCHES
        or ":" in (repo.try_git("remote", "get-url", "origin") or "")
    ):
        return remote_default
    existing = (name for name in _COMMON_BASE_BRANCHES if has_branch(repo, name))
    return next(existing, remote_default or current)


def has_branch(repo: Repo, name: str) -> bool:
    """Return whether a branch of this name exists, locally or at the origin."""
    return any(repo.resolve(f"refs/{prefix}/{name}") for prefix in ("heads", "remotes/origin"))


def _detect_node(files: Snapshot, variables: dict[str, Any]) -> None:
    scripts = json.loads(_read_text(files, "package.json")).get("scripts", {})
    if not scripts.get("test") or "no test specified" in scripts["test"]:
        variables["untested"] += NODE_STACKS
    if port := node_server_port(files, scripts.get("start", "")):
        variables["start_port"] = port


def _detect_make(files: Snapshot, variables: dict[str, Any]) -> None:
    """Choose the target that runs the tests, or record that the makefile has none."""
    path = next((name for name in makefile.MAKEFILE_NAMES if files.read(name)), None)
    if path is None:
        return
    targets = [name for name in _TEST_TARGETS if makefile.has_make_target(files, path, name)]
    # A catch-all or built-in rule also counts as a target, so look for the name outside recipes.
    words = re.split(r"[\s:=]+", re.sub(r"(?m)^\t.*|#.*", "", _read_text(files, path)))
    if {"include", "-include"}.isdisjoint(words):
        targets = [name for name in targets if name in words]
    if targets:
        variables["make_target"] = next((name for name in targets if name in words), targets[0])
    else:
        variables["untested"].append("make")


def _detect_python(files: Snapshot, variables: dict[str, Any]) -> None:
    manifest = tomllib.loads(_read_text(files, "pyproject.toml"))
    optional = manifest.get("project", {}).get("optional-dependencies", {})
    extras = [name for name in _TEST_GROUPS if name in optional]
    groups = [name for name in _TEST_GROUPS if name in manifest.get("dependency-groups", {})]
    if extras:
        variables["pip_target"] = f"-e '.[{extras[0]}]'"
    elif groups:
        variables["pip_group"] = groups[0]
    if manifest and not ({"project", "build-system"} & manifest.keys() or files.exists("setup.py")):
        variables["pip_target"] = ""  # it holds only tool settings: nothing to install


def _read_text(files: Snapshot, path: str) -> str:
    return (files.read(path) or b"").decode("utf-8-sig", "replace")
