"""Merge into files that the project already has."""

import re
from typing import Any

from warmstart.config import CONFIG_PATH, HOOK_CONFIG_PATH, LAUNCHER_PATH
from warmstart.errors import WarmstartError
from warmstart.logbook.store import open_logbook
from warmstart.rules import check
from warmstart.rules.finding import Finding
from warmstart.scaffold import agent_settings
from warmstart.scaffold.plan import Plan
from warmstart.scaffold.pre_commit import merge_hook_config, running_config
from warmstart.scaffold.template import Rendering
from warmstart.scaffold.yaml_edit import YamlText
from warmstart.text.lines import decode, encode

# Including our jobs from a project's own `.gitlab-ci.yml`.


PIPELINE_PATH = ".gitlab-ci.yml"
JOBS_PATH = ".warmstart/gitlab-ci.yml"


def merge_gitlab_ci(content: bytes) -> bytes:
    """The pipeline with our jobs, in a stage that it has."""
    if JOBS_PATH.encode() in content:
        return content
    pipeline = YamlText(content, PIPELINE_PATH)
    include: dict[str, Any] = {"local": JOBS_PATH}
    stages = [stage for stage in pipeline.data.get("stages", ()) if stage not in (".pre", ".post")]
    if stages and "test" not in stages:
        include["inputs"] = {"stage": stages[0]}
    pipeline.add("include", [include])
    return pipeline.content


# The files that a project and the template share: seeded if absent, and otherwise merged.


ATTRIBUTES_PATH = ".gitattributes"
SECTION = re.compile(r"<!-- warmstart:begin -->.*<!-- warmstart:end -->\n", re.DOTALL)


def merge_hooks(plan: Plan, rendering: Rendering) -> None:
    """Add our hooks to the project's hook config."""
    content = plan.read(HOOK_CONFIG_PATH)
    if content is None:
        return plan.write(HOOK_CONFIG_PATH, rendering.files[HOOK_CONFIG_PATH])
    installed = running_config(plan.repo)
    return plan.write(HOOK_CONFIG_PATH, merge_hook_config(content, rendering.source, installed))


def merge_settings(plan: Plan, rendering: Rendering, agents_path: str) -> None:
    """Wire the agents and GitLab. A file that cannot take it is noted, and stops nothing else."""
    for path in (*agent_settings.SHARED, PIPELINE_PATH):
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
    elif path != PIPELINE_PATH:
        merged = agent_settings.merge(path, decode(content, path), rendered.decode())
        plan.write(path, encode(merged, content))
    elif rendered:
        plan.write(path, merge_gitlab_ci(content))


# What adoption adds to `.warmstart/config.yaml`. A setting that is already there stays.


DEBT = "What these files lacked when they were adopted. Delete a line once it is put right."
UNMERGED = rb"(?m)^# Copied, but not yet merged .*\n"  # left by a plain `copier copy`
URGENT = ("secret", "hidden-text", "conflict-marker")


def stated(plan: Plan, key: str) -> dict[str, Any]:
    """The entries that the config has under a top-level key."""
    entries = YamlText(plan.read(CONFIG_PATH) or b"", CONFIG_PATH).data.get(key)
    return entries if isinstance(entries, dict) else {}


def add(plan: Plan, key: str, entries: dict[str, Any], comment: str = "") -> None:
    """Add those of `entries` that the config lacks under a top-level key."""
    known = stated(plan, key)
    if absent := {name: value for name, value in entries.items() if name not in known}:
        config = YamlText(plan.read(CONFIG_PATH) or b"", CONFIG_PATH)
        config.add(key, absent, comment="" if known else comment)
        plan.write(CONFIG_PATH, config.content)


def mark_merged(plan: Plan) -> None:
    """Take out the line which says that adoption has yet to happen."""
    if content := plan.read(CONFIG_PATH):
        plan.write(CONFIG_PATH, re.sub(UNMERGED, b"", content))


def excuse_old_files(plan: Plan) -> None:
    """Turn each error in a logbook file from before adoption into a warning for that file."""
    debts: dict[str, dict[str, str]] = {}
    for finding in _old_errors(plan):
        debts.setdefault(_pattern(finding.path), {})[finding.rule] = "warning"
        if finding.rule in URGENT:
            plan.notes.append(f"Look at {finding.path}:{finding.line} soon: {finding.message}")
    add(plan, "per_file", debts, DEBT)
    if debts:
        plan.notes.append(
            f"What the old files lack is now a warning, under `per_file` in {CONFIG_PATH}."
            " To see it:\n  .warmstart/run check"
        )


def _old_errors(plan: Plan) -> list[Finding]:
    logbook = open_logbook(plan.repo, plan)
    errors = [found for found in check.check_logbook(logbook).findings if found.severity == "error"]
    return [found for found in errors if logbook.kind(found.path) and _is_old(plan, found.path)]


def _is_old(plan: Plan, path: str) -> bool:
    """The files that were seeded, or adopted by an earlier run, all name the launcher."""
    content = plan.disk.read(path)
    return content is not None and b".warmstart/run" not in content


def _pattern(path: str) -> str:
    """A pattern for this file alone, and no other of the same name."""
    return "/" + re.sub(r"[*?\[]", r"[\g<0>]", path)
