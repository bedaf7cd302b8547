"""The files that a project and the template share: seeded if absent, and otherwise merged."""

import re

from warmstart.config import HOOK_CONFIG_PATH, LAUNCHER_PATH
from warmstart.errors import WarmstartError
from warmstart.scaffold import agent_settings, git_hooks, gitlab, hook_config
from warmstart.scaffold.plan import Plan
from warmstart.scaffold.template import Rendering
from warmstart.text.encoding import decode, encode

ATTRIBUTES_PATH = ".gitattributes"
SECTION = re.compile(r"<!-- warmstart:begin -->.*<!-- warmstart:end -->\n", re.DOTALL)


def merge_hooks(plan: Plan, rendering: Rendering) -> None:
    """Add our hooks to the project's hook config."""
    content = plan.read(HOOK_CONFIG_PATH)
    if content is None:
        return plan.write(HOOK_CONFIG_PATH, rendering.files[HOOK_CONFIG_PATH])
    installed = git_hooks.running_config(plan.repo)
    return plan.write(HOOK_CONFIG_PATH, hook_config.merge(content, rendering.source, installed))


def merge_settings(plan: Plan, rendering: Rendering, agents_path: str) -> None:
    """Wire the agents and GitLab. A file that cannot take it is noted, and stops nothing else."""
    for path in (*agent_settings.SHARED, gitlab.PIPELINE_PATH):
        try:
            if plan.resolve(path) != plan.resolve(agents_path):  # or it would import itself
                _merge_one(plan, path, rendering.files.get(path, b""))
        except WarmstartError as error:
            if path in rendering.files:
                fix = error.fix.replace("run this again", "run .warmstart/run init --repair")
                plan.notes.append(f"Not wired: {error.cause}\n  fix: {fix}")


def add_routine(plan: Plan, path: str, seeded: bytes) -> None:
    """Append the marked section of the seeded `AGENTS.md` to the project's own."""
    if section := SECTION.search(seeded.decode()):
        _append_once(plan, path, section[0])


def add_line_endings(plan: Plan, seeded: bytes) -> None:
    """Append to the project's `.gitattributes`, or on Windows the launcher would get CRLF."""
    try:
        _append_once(plan, ATTRIBUTES_PATH, seeded.decode())
    except WarmstartError as error:
        plan.notes.append(f"Left {ATTRIBUTES_PATH} alone: {error.cause}")


def _append_once(plan: Plan, path: str, addition: str) -> None:
    content = plan.read(path) or b""
    text = decode(content, path)
    if LAUNCHER_PATH in text:
        return
    newline = "\r\n" if "\r\n" in text else "\n"
    gap = "" if not text.strip() else "\n" if text.endswith("\n") else "\n\n"
    plan.write(path, encode(text + (gap + addition).replace("\n", newline), content))


def _merge_one(plan: Plan, path: str, rendered: bytes) -> None:
    content = plan.read(path)
    if content is None:
        if rendered:
            plan.write(path, rendered)
    elif path != gitlab.PIPELINE_PATH:
        merged = agent_settings.merge(path, decode(content, path), rendered.decode())
        plan.write(path, encode(merged, content))
    elif rendered:
        plan.write(path, gitlab.merge(content))
