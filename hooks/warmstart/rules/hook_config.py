"""Whether `.pre-commit-config.yaml` runs our hooks, and lets `checkpoint` see the message."""

import os
import re
from collections.abc import Iterator
from typing import Any

from warmstart.config import HOOK_CONFIG_PATH
from warmstart.logbook.store import Logbook
from warmstart.rules import repairs
from warmstart.rules.finding import Finding

STAGES = {
    "check-handoff": "pre-commit",
    "check-bootstrap": "pre-commit",
    "checkpoint": "commit-msg",
}
MESSAGE_NAME = "(COMMIT_EDITMSG|MERGE_MSG)$"

Fault = tuple[int, str, str]  # line, message, and fix: with none, seeding again is the fix


def check(logbook: Logbook) -> Iterator[Finding]:
    """The verdict is cached by content, so that a commit seldom has to import a YAML parser."""
    repo = logbook.repo
    data = logbook.snapshot.read(HOOK_CONFIG_PATH)
    if data is None:
        yield Finding("not-wired", HOOK_CONFIG_PATH, 1, *repairs.missing(logbook, HOOK_CONFIG_PATH))
        return
    message_file = os.path.relpath(repo.git_dir / "COMMIT_EDITMSG", repo.top).replace(os.sep, "/")
    faults = repo.cache.remember(f"hooks {message_file}", data, lambda: _faults(data, message_file))
    for line, message, fix in faults:
        yield Finding("not-wired", HOOK_CONFIG_PATH, line, message, fix or repairs.seed_again(repo))


def _faults(data: bytes, message_file: str) -> list[Fault]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    yaml = YAML()
    yaml.allow_duplicate_keys = True  # as pre-commit does
    try:
        config = yaml.load(data)
        return [*_hook_faults(config), *_filter_faults(config, message_file)]
    except (YAMLError, ValueError, RecursionError, TypeError, LookupError, re.error) as error:
        mark = getattr(error, "problem_mark", None)
        fix = "correct what this reports: pre-commit validate-config " + HOOK_CONFIG_PATH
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


def _filter_faults(config: Any, message_file: str) -> Iterator[Fault]:
    """pre-commit applies its top-level filters to the message file as to any other."""
    for key, must_match in (("files", True), ("exclude", False)):
        pattern = config.get(key)
        if isinstance(pattern, str) and bool(re.search(pattern, message_file)) != must_match:
            message = f"the top-level `{key}` hides the commit message from the checkpoint hook"
            quoted = _widened(pattern, must_match).replace("'", "''")
            yield _line(config, key), message, f"replace that setting with: {key}: '{quoted}'"


def _widened(pattern: str, must_match: bool) -> str:
    """The same filter, on one line, but for the message file."""
    flags = re.match(r"\(\?([aimsux]+)\)", pattern)
    body = pattern[flags.end() :] if flags else pattern
    if flags and "x" in flags[1]:
        body = " ".join(re.sub(r"(?<!\S)#.*", "", body).split())
    own = f"(?{flags[1] if flags else ''}:{body})"
    return f"{own}|{MESSAGE_NAME}" if must_match else f"^(?!.*{MESSAGE_NAME}).*?{own}"


def _line(mapping: Any, key: str) -> int:
    """A key that was merged in from an anchor has no line of its own."""
    return int((mapping.lc.data or {}).get(key, [mapping.lc.line])[0]) + 1
