"""Install warmstart's git hooks: small scripts that reach everything through the launcher.

They hold no path into a cache, so they outlive it. Each has `INSTALLED_MARK` in it. A hook of the
team's that was in its place is renamed with `OWN_HOOK_SUFFIX`, and runs first. A script
that someone has edited is never replaced or deleted, since git has no copy of it.
"""

import itertools
import os
import re
import tempfile
from importlib import resources
from pathlib import Path

from warmstart.checks.hook_managers import (
    INSTALLED_MARK,
    SELF_INSTALLING_MANAGERS,
    calls_runner,
    calls_warmstart,
    check_installed_hooks,
    configured_hooks,
    has_hooks_path,
    has_lost_python,
    is_runner_script,
    lists_combined_hook,
    read_script,
    runs_warmstart,
)
from warmstart.config import HOOK_CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Snapshot, WorkTree
from warmstart.scaffold.hook_runner import (
    LAUNCHER_ENVIRONMENT,
    has_commit_msg_hooks,
    install_runner,
)
from warmstart.scaffold.plan import UndoJournal, kept_note
from warmstart.scaffold.pre_commit import hook_configs
from warmstart.scaffold.recovery import is_copy
from warmstart.text.terminal import one_line

OWN_HOOK_SUFFIX = ".before-warmstart"

_HOOK_TYPES = (
    "pre-commit", "commit-msg", "prepare-commit-msg", "pre-merge-commit", "pre-push", "pre-rebase",
    "post-checkout", "post-commit", "post-merge", "post-rewrite",
)  # fmt: skip

# What pre-commit fills in. On Windows it also puts a line above its script.
_VARYING_LINES = r"(?m)^(INSTALL_PYTHON=.*|ARGS=\(hook-impl.*\))\n|\A#!/bin/sh\n(?=#!)"

# A script counts as edited unless it matches these. If they change, `_is_edited` needs the old too.
_HEADER = f"""\
#!/bin/sh
{INSTALLED_MARK}, which may replace this file.
# Your own hook goes beside it, with {OWN_HOOK_SUFFIX} after its name.
"""

_RUN_OWN_HOOK = f"""
# A hook may depend on its name and its neighbours, so it runs in a folder that mirrors this one.
# What it creates there is moved here afterwards.
own=$name{OWN_HOOK_SUFFIX}
[ ! -x "${{0%/*}}/$own" ] || (
  hooks=$(CDPATH='' cd -- "${{0%/*}}" && pwd) && mirror=$(mktemp -d "$hooks.XXXXXX") || exit
  trap 'rm -rf "$mirror"' EXIT
  trap 'exit 130' HUP INT TERM
  for file in "$hooks"/* "$hooks"/.[!.]*; do
    case ${{file##*/}} in
      "$name" | *.sample) ;;
      "$own") cp -pRP "$file" "$mirror/$name" ;;
      "$name.d") cp -pRP "$file" "$mirror" ;; # find would not follow a link to it
      *) [ ! -e "$file" ] || ln -s "$file" "$mirror" ;;
    esac || exit
  done
  "$mirror/$name" "$@"
  status=$?
  rm -rf "${{mirror:?}}/$name" "$mirror/$name.d"
  find "$mirror" -mindepth 1 -maxdepth 1 ! -type l -exec mv {{}} "$hooks" ';' 2>/dev/null
  exit "$status"
) || exit
"""

_RUN_RUNNER = """
if [ "${0##*/}" = "$name.legacy" ]; then
  : # the hook runner has called this script
elif [ -f prek.toml ] && command -v prek >/dev/null; then
  prek hook-impl --hook-type="$name" -- "$@"
elif [ -f .pre-commit-config.yaml ]; then
  (
    set -- --config=.pre-commit-config.yaml --hook-type="$name" --hook-dir="${0%/*}" -- "$@"
    [ ! -f .warmstart/run ] || exec sh .warmstart/run pre-commit hook-impl "$@"
    ! command -v pre-commit >/dev/null || exec pre-commit hook-impl "$@"
    echo "warmstart: this branch has no launcher and pre-commit is not on PATH, so no hook ran" >&2
  )
elif [ -f prek.toml ] && [ -f .warmstart/run ] && [ "$name" = pre-commit ]; then
  echo "warmstart: prek is not on PATH, so the other hooks in prek.toml do not run" >&2
  sh .warmstart/run check-logbook
fi || exit
"""

_RUN_CHECKPOINT = """
case ,${SKIP:-}, in
  *[,\\ ]checkpoint[,\\ ]*) ;;
  *) [ ! -f .warmstart/run ] || sh .warmstart/run checkpoint "$1" || : ;;
esac
"""


def install_git_hooks(repo: Repo, journal: UndoJournal) -> list[str]:
    """Install the git hooks that no other tool manages. Return the names of those that changed."""
    configs = hook_configs(WorkTree(repo))
    if not configs or has_hooks_path(repo) or _is_protected(repo):
        return []
    stages = _runner_stages(WorkTree(repo))
    if not lists_combined_hook(repo):
        stages.append("commit-msg")  # for the `checkpoint` id
    if unknown := [stage for stage in stages if stage not in _HOOK_TYPES]:
        raise WarmstartError(
            f"git has no hook `{one_line(str(unknown[0]), 80)}`, so nothing was changed",
            f"correct default_install_hook_types in {configs[0].path}, then run this again",
        )
    hooks = (repo.common_dir / "hooks" / name for name in _HOOK_TYPES)
    return [hook.name for hook in hooks if _install_hook(repo, journal, hook, stages)]


def protected_hook_notes(repo: Repo) -> list[str]:
    """Return a note if git hooks are missing because their folder cannot be written."""
    if has_hooks_path(repo) or not _is_protected(repo) or not any(check_installed_hooks(repo)):
        return []
    return [
        "The git hooks are not installed, so commits are not checked: their folder cannot be"
        " written, as in an agent's sandbox.\n  fix: outside the sandbox, run: .warmstart/run init"
    ]


def _is_protected(repo: Repo) -> bool:
    """Return whether the folder of hooks refuses a write. `os.access` misses some sandboxes."""
    folder = repo.common_dir / "hooks"
    try:
        tempfile.NamedTemporaryFile(dir=folder if folder.is_dir() else folder.parent).close()
    except OSError:
        return True
    return False


def edited_hook_notes(repo: Repo) -> list[str]:
    """Return a note for each of warmstart's scripts that cannot be replaced, since it is edited."""
    fix = "move your lines to {}, which runs first. Then delete it, and run: .warmstart/run init"
    return [
        _kept_note(repo, hook, fix.format(hook.with_suffix(OWN_HOOK_SUFFIX).name))
        for hook in _hook_paths(repo)
        if INSTALLED_MARK in read_script(hook) and _is_edited(hook)
    ]


def kept_hook_notes(snapshot: Snapshot) -> list[str]:
    """Return a note for each script that a removal leaves in place, since it is edited."""
    fix = "take out the lines that are not yours, or delete it"
    hooks = filter(_is_edited, _unneeded_hooks(snapshot))
    return [_kept_note(snapshot.repo, hook, fix) for hook in hooks]


def _kept_note(repo: Repo, hook: Path, fix: str) -> str:
    name = hook.relative_to(repo.top) if hook.is_relative_to(repo.top) else hook
    return kept_note(name.as_posix(), "it has edits, and git keeps no copy of a hook", fix)


def our_git_hooks(snapshot: Snapshot) -> list[Path]:
    """Return the git hooks to delete. `snapshot` has warmstart removed already."""
    return [hook for hook in _unneeded_hooks(snapshot) if not _is_edited(hook)]


def _hook_paths(repo: Repo) -> list[Path]:
    folder = repo.common_dir / "hooks"
    return [folder / f"{name}{suffix}" for name in _HOOK_TYPES for suffix in (".legacy", "")]


def _is_edited(hook: Path) -> bool:
    """Return whether a script differs from all that warmstart or pre-commit would write there."""
    script = read_script(hook)
    choices = itertools.product((False, True), repeat=2)
    originals = [_script(hook.stem, runner=runner, checkpoint=mark) for runner, mark in choices]
    originals.append((resources.files("pre_commit.resources") / "hook-tmpl").read_text("utf-8"))
    content, *others = (re.sub(_VARYING_LINES, "", text).encode() for text in (script, *originals))
    return not is_copy(content, others)


def _unneeded_hooks(snapshot: Snapshot) -> list[Path]:
    """Return the git hooks that only warmstart needs. `snapshot` has it removed already."""
    stages = _runner_stages(snapshot)
    unused = {"pre-commit", "commit-msg"} - {*stages}  # the separate hook ids run at both
    return [
        hook
        for hook in _hook_paths(snapshot.repo)
        if INSTALLED_MARK in (script := read_script(hook))
        or (hook.name in unused and _is_replaceable(script))
    ]


def remove_git_hooks(snapshot: Snapshot, journal: UndoJournal) -> list[str]:
    """Remove warmstart's scripts, and put back those that they displaced.

    Where one of them started the runner for the team's hooks, install the runner's own script.
    Return the names of those.
    """
    stages = []
    for hook in our_git_hooks(snapshot):
        script = read_script(hook)
        if "hook-impl" in script and hook.name in _runner_stages(snapshot):
            stages.append(hook.name)
        journal.write(hook, None)
        own = hook.with_suffix(OWN_HOOK_SUFFIX if INSTALLED_MARK in script else ".legacy")
        if os.path.lexists(own):
            _rename(journal, own, hook)
        if hook.name in stages and os.path.lexists(hook):  # the runner will move it to `.legacy`
            _set_aside(journal, hook.with_suffix(".legacy"))
    return [stage for stage in stages if install_runner(snapshot.repo, stage)]


def _runner_stages(snapshot: Snapshot) -> list[str]:
    """Return the git hooks at which the config asks for the hook runner."""
    configs = hook_configs(snapshot)
    return ["pre-commit", *configs[0].hook_types] if configs else []


def _install_hook(repo: Repo, journal: UndoJournal, hook: Path, stages: list[str]) -> bool:
    """Install one hook if it is needed, and return whether it changed.

    `stages` are those at which the config asks for the hook runner.
    """
    script, name = read_script(hook), hook.name
    legacy = hook.with_suffix(".legacy")  # which a runner's script calls first
    checkpoint = name == "commit-msg" and lists_combined_hook(repo)
    runner = name in stages
    if is_runner_script(script):  # it stays if the team needs it, and otherwise gives way to ours
        runner = runner or not (checkpoint and _only_ran_checkpoint(repo, script))
        if (runner and not _is_replaceable(script)) or _is_edited(hook):
            return checkpoint and _write(journal, legacy, _script(name, checkpoint=True))
        journal.write(hook, None)
        if os.path.lexists(legacy):
            _rename(journal, legacy, hook)
    elif INSTALLED_MARK in script:  # an earlier one of ours, which may have run the team's hooks
        runner = runner or (_RUN_RUNNER in script and not _only_ran_checkpoint(repo, script))
    elif re.search(SELF_INSTALLING_MANAGERS, script) or runs_warmstart(repo, hook):
        return False
    if not (runner or checkpoint):
        return False
    configured = configured_hooks(repo, name)  # what git runs anyway must not run twice
    runner = runner and not calls_runner(configured)
    checkpoint = checkpoint and not calls_warmstart(repo, name, configured)
    if not (runner or checkpoint):
        _uninstall_hook(journal, hook)
        return script != read_script(hook)
    _write(journal, hook, _script(name, runner=runner, checkpoint=checkpoint))
    return script != read_script(hook)


def _uninstall_hook(journal: UndoJournal, hook: Path) -> None:
    """Delete an unedited script of warmstart's, and put back the one that it displaced."""
    if INSTALLED_MARK in read_script(hook) and not _is_edited(hook):
        journal.write(hook, None)
        if os.path.lexists(own := hook.with_suffix(OWN_HOOK_SUFFIX)):
            _rename(journal, own, hook)


def _is_replaceable(script: str) -> bool:
    """Return whether pre-commit wrote this script for warmstart, or it can no longer run."""
    is_ours = re.search(f"{LAUNCHER_ENVIRONMENT}|--skip-on-missing-config", script)
    return "INSTALL_PYTHON=" in script and bool(is_ours or has_lost_python(script))


def _only_ran_checkpoint(repo: Repo, script: str) -> bool:
    """Return whether a script runs the runner at commit-msg only for the `checkpoint` id."""
    if not re.search(r"(name|hook-type)=commit-msg\b", script):
        return False
    history = ("log", "-1", "--format=%H", "-Sid: checkpoint", "--", HOOK_CONFIG_PATH)
    return bool(repo.is_shallow or repo.try_git(*history)) and not has_commit_msg_hooks(repo)


def _script(name: str, *, runner: bool = False, checkpoint: bool = False) -> str:
    parts = (_RUN_OWN_HOOK, _RUN_RUNNER if runner else "", _RUN_CHECKPOINT if checkpoint else "")
    return "".join((_HEADER, f"name={name}\n", *parts))


def _write(journal: UndoJournal, hook: Path, script: str) -> bool:
    """Write `script`, after moving a team's own hook aside. Return whether the file changed."""
    present = read_script(hook)
    if present == script and os.access(hook, os.X_OK):
        return False
    if INSTALLED_MARK in present and _is_edited(hook):
        return False
    if os.path.lexists(hook) and INSTALLED_MARK not in present:
        _rename(journal, hook, hook.with_suffix(OWN_HOOK_SUFFIX))
    journal.write(hook, script.encode(), mode=0o755)
    return present != script


def _set_aside(journal: UndoJournal, path: Path) -> None:
    """Free a name, by adding `.old` to the name of the file that has it."""
    if os.path.lexists(path):
        _rename(journal, path, path.with_name(f"{path.name}.old"))


def _rename(journal: UndoJournal, old: Path, new: Path) -> None:
    _set_aside(journal, new)
    journal.watch(old)
    journal.watch(new)
    old.replace(new)
