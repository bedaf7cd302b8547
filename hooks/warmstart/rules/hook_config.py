"""Whether `.pre-commit-config.yaml` runs our hooks, each at its stage."""

from collections.abc import Iterator
from typing import Any

from warmstart.config import HOOK_CONFIG_PATH, LAUNCHER_PATH
from warmstart.logbook.store import Logbook
from warmstart.rules import repairs
from warmstart.rules.finding import Finding

STAGES = {
    "check-handoff": "pre-commit",
    "check-bootstrap": "pre-commit",
    "checkpoint": "commit-msg",
}
VALIDATE = f"{LAUNCHER_PATH} pre-commit validate-config {HOOK_CONFIG_PATH}"

Fault = tuple[int, str, str]  # line, message, and fix: with none, seeding again is the fix


def check(logbook: Logbook) -> Iterator[Finding]:
    """The verdict is cached by content, so that a commit seldom has to import a YAML parser."""
    repo = logbook.repo
    data = logbook.snapshot.read(HOOK_CONFIG_PATH)
    if data is None:
        yield Finding("not-wired", HOOK_CONFIG_PATH, 1, *repairs.missing(logbook, HOOK_CONFIG_PATH))
        return
    for line, message, fix in repo.cache.remember("hooks", data, lambda: _faults(data)):
        yield Finding("not-wired", HOOK_CONFIG_PATH, line, message, fix or repairs.reseed(repo))


def _faults(data: bytes) -> list[Fault]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    yaml = YAML()
    yaml.allow_duplicate_keys = True  # as pre-commit does
    try:
        return list(_hook_faults(yaml.load(data)))
    except (YAMLError, ValueError, RecursionError, TypeError, LookupError) as error:
        mark = getattr(error, "problem_mark", None)
        fix = f"correct what this reports: {VALIDATE}"
        return [(mark.line + 1 if mark else 1, "the hook runner cannot read this file", fix)]


def _hook_faults(config: Any) -> Iterator[Fault]:
    hooks = [hook for repo in config["repos"] or () for hook in repo["hooks"]]
    named = {hook["id"]: hook for hook in hooks}
    if absent := [name for name in STAGES if name not in named]:
        yield _line(config, "repos"), f"these hooks are not listed: {', '.join(absent)}", ""
    for name, stage in STAGES.items():
        stages = dict(named.get(name, {})).get("stages")
        if stages and not {stage, stage.removeprefix("pre-")} & set(stages):
            fix = f"replace that setting with: stages: [{stage}]"
            yield _line(named[name], "stages"), f"{name} does not run at {stage}", fix


def _line(mapping: Any, key: str) -> int:
    """A key that was merged in from an anchor has no line of its own."""
    return int((mapping.lc.data or {}).get(key, [mapping.lc.line])[0]) + 1
