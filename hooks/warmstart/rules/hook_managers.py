"""Whether git calls our hooks in this clone, directly or through a hook manager."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from warmstart.config import HOOK_CONFIG_PATH, LAUNCHER_PATH
from warmstart.fixes import append_command, shell_path, warmstart_command
from warmstart.git.repo import Repo
from warmstart.rules.finding import Finding

CALLS = {
    "pre-commit": f"{LAUNCHER_PATH} check-handoff && {LAUNCHER_PATH} check-bootstrap",
    "commit-msg": f'{LAUNCHER_PATH} checkpoint "$1"',
}
RUNS_US = r"(?m)^[^#\n]*(warmstart|hook-impl|\bprek\b|pre[-_]commit[\"']? +run\b)"
LEFTHOOK_CONFIGS = r"\.?lefthook(-local)?\.(ya?ml|toml|jsonc?)"


def check_installed_hooks(repo: Repo) -> Iterator[Finding]:
    """One finding for each distinct fix."""
    folder = repo.hooks_dir
    stages_by_fix: dict[str, list[str]] = {}
    for stage in CALLS:
        if fix := _fix(repo, folder / stage):
            stages_by_fix.setdefault(fix, []).append(stage)
    for fix, stages in stages_by_fix.items():
        message = f"in this clone, git does not run warmstart at {' or '.join(stages)}"
        yield Finding("not-wired", HOOK_CONFIG_PATH, 1, message, fix)


def _fix(repo: Repo, hook: Path) -> str | None:
    """What would make git call us through `hook`. None if it already does."""
    script = _read(hook)
    if hook.parent.name == "_" and script:  # husky's own; it calls the team's, one folder up
        own = hook.parent.parent / hook.name
        return None if _runs_us(script + _read(own)) else _appending(repo, own, CALLS[hook.name])
    if _runs_us(script):
        return None if os.access(hook, os.X_OK) else f"chmod +x {shell_path(repo, str(hook))}"
    if "lefthook" in script:
        return _lefthook_fix(repo, hook.name)
    if repo.try_git("config", "core.hooksPath") is not None:  # pre-commit refuses to install there
        return _own_script_fix(repo, hook, script)
    if _runs_us(_read(repo.top / ".husky" / hook.name)):
        return _at_top(repo, "npx husky")
    return warmstart_command(repo, "init")


def _own_script_fix(repo: Repo, hook: Path, script: str) -> str:
    if hook.parent.exists() and not hook.parent.is_dir():  # /dev/null turns all hooks off
        folder = shell_path(repo, str(repo.common_dir / "hooks"))
        return f'git config core.hooksPath "$(mkdir -p {folder} && cd {folder} && pwd)"'
    # The folder may serve other repositories, and a check that is already there must still count.
    call = f"[ ! -e {LAUNCHER_PATH} ] || {{ {CALLS[hook.name]}; }}"
    word = shell_path(repo, str(hook))
    if script:
        return f"{_appending(repo, hook, '[ $? -eq 0 ] || exit 1', call)} && chmod +x {word}"
    create = f"mkdir -p {shell_path(repo, str(hook.parent))} && echo '#!/bin/sh' > {word}"
    return f"{create} && {_appending(repo, hook, call)} && chmod +x {word}"


def _lefthook_fix(repo: Repo, stage: str) -> str | None:
    names = sorted(name for name in os.listdir(repo.top) if re.fullmatch(LEFTHOOK_CONFIGS, name))
    texts = {name: _read(repo.top / name) for name in reversed(names)}
    yaml = [name for name in texts if name.endswith((".yml", ".yaml"))]
    blocks = {name: _block(text, stage) if name in yaml else text for name, text in texts.items()}
    if any(map(_runs_us, blocks.values())):
        return None
    if any(re.search(r"(?m)^(extends|remotes):", text) for text in texts.values()):
        return None  # the hook may be set in a file that we do not read
    call = CALLS[stage].replace('"$1"', "{1}")
    if not yaml or blocks[yaml[0]]:
        return f"add a command to {stage} in lefthook's config, with: run: {call}"
    lines = (f"{stage}:", "  commands:", "    warmstart:", f"      run: {call}")
    return append_command(repo, yaml[0], *lines)


def _block(yaml: str, key: str) -> str:
    found = re.search(rf"(?m)^[\"']?{key}[\"']?:.*(\n([ \t#].*|\r?)$)*", yaml)
    return found[0] if found else ""


def _appending(repo: Repo, file: Path, *lines: str) -> str:
    return append_command(repo, str(file), *lines)


def _at_top(repo: Repo, line: str) -> str:
    top = shell_path(repo, ".")
    return line if top == "." else f"(cd {top} && {line})"


def _runs_us(script: str) -> bool:
    return bool(re.search(RUNS_US, script))


def _read(file: Path) -> str:
    try:
        return file.read_text("utf-8", "replace")
    except OSError:
        return ""
