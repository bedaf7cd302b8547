"""Defaults that take reading a project's files, which the template cannot do by itself."""

import contextlib
import json
import re
import tomllib
from typing import Any

from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Snapshot
from warmstart.scaffold import node_server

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
    current = repo.ask("symbolic-ref", "--short", "HEAD")
    remote = repo.ask("symbolic-ref", "--short", "refs/remotes/origin/HEAD") or ""
    named = remote.removeprefix("origin/")
    # In a clone of a checkout, origin/HEAD names whichever branch was checked out there.
    if named and (
        named in USUAL_BRANCHES or ":" in (repo.ask("remote", "get-url", "origin") or "")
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
    if port := node_server.port(files, scripts.get("start", "")):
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
