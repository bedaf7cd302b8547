"""What adoption adds to `.warmstart/config.yaml`. A setting that is already there stays."""

import re
from typing import Any

from warmstart.config import CONFIG_PATH
from warmstart.logbook.store import open_logbook
from warmstart.rules import check
from warmstart.rules.finding import Finding
from warmstart.scaffold.plan import Plan
from warmstart.scaffold.yaml_text import YamlText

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
