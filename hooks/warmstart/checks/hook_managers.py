"""Check that git calls warmstart in this clone, and say what to add where it does not.

Git may call it through pre-commit, prek, husky, lefthook, a script in `core.hooksPath`, or a
hook that its config names.
"""

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from warmstart.config import HOOK_CONFIG_PATH, LAUNCHER_PATH
from warmstart.fixes import append_command, filter_command, shell_path, warmstart_command
from warmstart.git.repo import Repo
from warmstart.git.snapshots import WorkTree
from warmstart.logbook.finding import Finding

if TYPE_CHECKING:
    from pathlib import Path

PREK_CONFIG_PATH = "prek.toml"
HOOK_CONFIG_PATHS = (PREK_CONFIG_PATH, HOOK_CONFIG_PATH)  # prek prefers the first
COMBINED_HOOK = "check-logbook"
INSTALLED_MARK = "# Installed by warmstart"
# These tools write their own git hooks again at each install, so ours would not last.
SELF_INSTALLING_MANAGERS = r"husky|overcommit|lefthook"

# The command that each git hook must run.
HOOK_COMMANDS = {
    "pre-commit": f"{LAUNCHER_PATH} check-handoff && {LAUNCHER_PATH} check-bootstrap",
    "commit-msg": f'{LAUNCHER_PATH} checkpoint "$1"',
}
_RUNNER = r"hook-impl|\bprek\b|pre[-_]commit[\"']? +run\b"
# The name of a folder, such as `/src/warmstart-app/`, is no call.
_CALLS_OR_DELEGATES = rf"(?m)^[^#\n]*(warmstart(/run|(?![\w.-]*/))|{_RUNNER})"
# A runner that is given one hook's id, or another config, does not reach warmstart's hook.
_RUNS_OTHER_HOOKS = (
    r"(pre[-_]commit|prek) +run +(\w|.*(--config|-c\b)(?!.*(pre-commit-config\.yaml|prek\.toml))).*"
)
_CALLS_CHECKPOINT = r"(?m)^[^#\n]*warmstart.*checkpoint"
# Under `sh -e`, a failure on the left of `&&` does not keep a later line from running.
_IGNORED_FAILURE = r"(?m)^\S+ check-handoff && \S+ check-bootstrap$(\n(#.*)?)*\n[^#\n]"
# A script in another language, or one whose last command ends it. A line added to it cannot run.
_CANNOT_APPEND = r"\A#!(?!.*sh\b)|(?m:^)(exit|exec)\b.*(\n[ \t]*(#.*)?)*\Z"
_LEFTHOOK_CONFIGS = r"\.?lefthook(-local)?\.(ya?ml|toml|jsonc?)"


class _HookFix(NamedTuple):
    """Hold a shell command to paste, or else an instruction to follow by hand."""

    text: str
    is_command: bool = True


def check_installed_hooks(repo: Repo) -> Iterator[Finding]:
    """Report the git hooks that do not run warmstart, with one finding for each distinct fix."""
    for fix, stages in _stages_by_fix(repo).items():
        message = f"in this clone, git does not run warmstart at {' or '.join(stages)}"
        path = PREK_CONFIG_PATH if (repo.top / PREK_CONFIG_PATH).exists() else HOOK_CONFIG_PATH
        yield Finding("not-wired", path, 1, message, fix.text)


def check_repeated_hooks(repo: Repo) -> Iterator[Finding]:
    """Report a hook runner that both git's config and warmstart's hook script start."""
    script = read_script(os.path.join(repo.hooks_dir, "pre-commit"))
    is_ours = INSTALLED_MARK in script and "hook-impl" in script
    if is_ours and calls_runner(configured_hooks(repo, "pre-commit")):
        message = "in this clone, the hooks run twice: from git's config, and from its hook script"
        yield Finding("not-wired", HOOK_CONFIG_PATH, 1, message, warmstart_command(repo, "init"))


def hook_manager_notes(repo: Repo) -> Iterator[str]:
    """Yield the fixes of `check_installed_hooks` that `init` cannot make, as notes for it to print.

    Also yield the lines to add for a husky that is not installed yet.
    """
    reason = "Another tool manages the git hooks"
    if has_hooks_path(repo):
        reason = "core.hooksPath is set, so another tool manages the git hooks"
    elif (repo.top / ".husky").is_dir():
        husky_fixes = [_husky_fix(repo, repo.top / ".husky" / stage) for stage in HOOK_COMMANDS]
        husky_reason = "husky will take over the git hooks once it is installed"
        yield from _notes(husky_reason, [fix for fix in husky_fixes if fix])
    fixes = [fix for fix in _stages_by_fix(repo) if fix.text != warmstart_command(repo, "init")]
    yield from _notes(reason, fixes)


def _notes(reason: str, fixes: list[_HookFix]) -> Iterator[str]:
    if commands := [fix.text for fix in fixes if fix.is_command]:
        yield "\n  ".join((f"{reason}. To add warmstart's, run:", *commands))
    if instructions := [fix.text for fix in fixes if not fix.is_command]:
        yield "\n  ".join((f"{reason}. To add warmstart's by hand:", *instructions))


def _stages_by_fix(repo: Repo) -> dict[_HookFix, list[str]]:
    stages: dict[_HookFix, list[str]] = {}
    for stage in HOOK_COMMANDS:
        hook = os.path.join(repo.hooks_dir, stage)
        if runs_warmstart(repo, hook) and os.access(hook, os.X_OK):
            continue
        if calls_warmstart(repo, stage, configured_hooks(repo, stage)):
            continue
        if fix := _hook_fix(repo, repo.hooks_dir / stage):
            stages.setdefault(fix, []).append(stage)
    return stages


def _hook_fix(repo: Repo, hook: "Path") -> _HookFix | None:
    """Return what would make git call warmstart through `hook`, or None if another tool does."""
    script, stage = read_script(hook), hook.name
    if hook.parent.name == "_" and script:  # husky's stub, which calls the script one folder up
        return None if runs_warmstart(repo, hook) else _husky_fix(repo, hook.parent.parent / stage)
    if runs_warmstart(repo, hook):
        return _HookFix(f"chmod +x {shell_path(repo, str(hook))}")
    if "lefthook" in script:
        return _lefthook_fix(repo, stage)
    if has_hooks_path(repo):  # pre-commit refuses to install there
        return _hooks_path_fix(repo, hook, script)
    if runs_warmstart(repo, repo.top / ".husky" / stage):
        return _HookFix(_at_top(repo, "npx husky"))
    if re.search(SELF_INSTALLING_MANAGERS, script):
        instruction = f"have the tool that manages {stage} run: {HOOK_COMMANDS[stage]}"
        return _HookFix(instruction, is_command=False)
    return _HookFix(warmstart_command(repo, "init"))


def _husky_fix(repo: Repo, hook: "Path") -> _HookFix | None:
    """Return the command that adds warmstart to a script in `.husky`, unless it is there."""
    command = HOOK_COMMANDS[hook.name]
    if re.search(_IGNORED_FAILURE, read_script(hook)):
        edit = "sed 's/run check-bootstrap$/& || exit 1/'"
        return _HookFix(filter_command(WorkTree(repo), str(hook.relative_to(repo.top)), edit))
    if runs_warmstart(repo, hook):
        return None
    line = f"{command} || exit 1" if hook.name == "pre-commit" else command
    return _append_fix(repo, hook, line)


def _hooks_path_fix(repo: Repo, hook: "Path", script: str) -> _HookFix:
    """Return the fix that adds warmstart to a hook script in `core.hooksPath`."""
    if hook.parent.exists() and not hook.parent.is_dir():  # /dev/null turns all hooks off
        folder = shell_path(repo, str(repo.common_dir / "hooks"))
        return _HookFix(f'git config core.hooksPath "$(mkdir -p {folder} && cd {folder} && pwd)"')
    # The folder may serve other repositories, and a check that is already there must still count.
    call = f"[ ! -e {LAUNCHER_PATH} ] || {{ {HOOK_COMMANDS[hook.name]}; }}"
    if script:
        return _append_fix(repo, hook, "[ $? -eq 0 ] || exit 1", call)
    folder, path = shell_path(repo, str(hook.parent)), shell_path(repo, str(hook))
    create = f"mkdir -p {folder} && echo '#!/bin/sh' > {path}"
    return _HookFix(f"{create} && {_append_fix(repo, hook, call).text}")


def _append_fix(repo: Repo, hook: "Path", *lines: str) -> _HookFix:
    """Return the command that appends `lines` to a hook, or an instruction if they cannot run."""
    path = shell_path(repo, str(hook))
    if re.search(_CANNOT_APPEND, read_script(hook)):
        instruction = f"have {path} run this shell command before it exits: {lines[-1]}"
        return _HookFix(instruction, is_command=False)
    return _HookFix(f"{append_command(repo, str(hook), *lines)} && chmod +x {path}")


def _lefthook_fix(repo: Repo, stage: str) -> _HookFix | None:
    """Return what to add to lefthook's config, or None if it may already run warmstart."""
    names = sorted(name for name in os.listdir(repo.top) if re.fullmatch(_LEFTHOOK_CONFIGS, name))
    texts = {name: read_script(repo.top / name) for name in reversed(names)}
    yaml_names = [name for name in texts if name.endswith((".yml", ".yaml"))]
    blocks = {
        name: _yaml_block(text, stage) if name in yaml_names else text
        for name, text in texts.items()
    }
    if any(calls_warmstart(repo, stage, block) for block in blocks.values()):
        return None
    if any(re.search(r"(?m)^(extends|remotes):", text) for text in texts.values()):
        return None  # the hook may be set in a file that we do not read
    call = HOOK_COMMANDS[stage].replace('"$1"', "{1}")
    if not yaml_names or blocks[yaml_names[0]]:
        instruction = f"add a command to {stage} in lefthook's config, with: run: {call}"
        return _HookFix(instruction, is_command=False)
    lines = (f"{stage}:", "  commands:", "    warmstart:", f"      run: {call}")
    return _HookFix(append_command(repo, yaml_names[0], *lines))


def _yaml_block(yaml: str, key: str) -> str:
    """Return the text of a top-level YAML key and its value."""
    found = re.search(rf"(?m)^[\"']?{key}[\"']?:.*(\n([ \t#].*|\r?)$)*", yaml)
    return found[0] if found else ""


def has_hooks_path(repo: Repo) -> bool:
    """Return whether git's config names another folder of hooks."""
    return repo.try_git("config", "core.hooksPath") is not None


def configured_hooks(repo: Repo, stage: str) -> str:
    """Return the commands that git's config adds at `stage`, each with the script that it names.

    Git runs these as well as the script in its folder of hooks. An older git lists and runs none.
    """
    names = (repo.try_git("hook", "list", "-z", stage) or "").split("\0")
    commands = [repo.try_git("config", f"hook.{name}.command") or "" for name in names if name]
    words = (word.strip("\"'") for command in commands for word in command.split()[:2])
    files = (os.path.join(repo.top, os.path.expanduser(word)) for word in words)
    scripts = (read_script(file) for file in files if not file.endswith(LAUNCHER_PATH))
    text = "\n".join((*commands, *(script for script in scripts if script.startswith("#!"))))
    return re.sub(_RUNS_OTHER_HOOKS, "", text)


def calls_runner(script: str) -> bool:
    """Return whether a script starts pre-commit or prek."""
    return bool(re.search(rf"(?m)^[^#\n]*({_RUNNER})", script))


def _at_top(repo: Repo, command: str) -> str:
    """Return `command` so that it runs at the top of the repository from the current folder."""
    top = shell_path(repo, ".")
    return command if top == "." else f"(cd {top} && {command})"


def runs_warmstart(repo: Repo, hook: str | os.PathLike[str]) -> bool:
    """Return whether a git hook runs warmstart, by itself or through a hook runner."""
    script = read_script(hook)
    if is_runner_script(script):
        if has_lost_python(script):
            return False
        script += read_script(f"{hook}.legacy")
    return calls_warmstart(repo, os.path.basename(hook), script)


def calls_warmstart(repo: Repo, stage: str, script: str) -> bool:
    """Return whether `script` does warmstart's work at `stage`.

    A runner adds the checkpoint only where its config lists the separate hook ids.
    """
    needs_own_call = stage == "commit-msg" and lists_combined_hook(repo)
    return bool(re.search(_CALLS_CHECKPOINT if needs_own_call else _CALLS_OR_DELEGATES, script))


def lists_combined_hook(repo: Repo) -> bool:
    """Return whether the config that the runner reads has `check-logbook`, without parsing it."""
    configs = (read_script(os.path.join(repo.top, path)) for path in HOOK_CONFIG_PATHS)
    config = next(filter(None, configs), "")
    return COMBINED_HOOK in config and bool(re.search(rf"(?m)^[^#\n]*id\W+{COMBINED_HOOK}", config))


def is_runner_script(script: str) -> bool:
    """Return whether pre-commit or prek wrote `script`, to run the usual config."""
    if "# File generated by pre" not in script:
        return False
    return not re.search(r"--config=\W?(?!\W?(pre-commit-config\.yaml|prek\.toml))", script)


def has_lost_python(script: str) -> bool:
    """Return whether a script of pre-commit's can find neither its Python nor pre-commit."""
    _, found, rest = script.partition("\nINSTALL_PYTHON=")
    if not found or os.path.exists(rest.partition("\n")[0].strip("'")):
        return False
    return not any(os.path.exists(f"{folder}/pre-commit") for folder in os.get_exec_path())


def read_script(path: str | os.PathLike[str]) -> str:
    """Return a file's text, or an empty string if it cannot be read."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
