"""Our block in `.pre-commit-config.yaml`; install the git hooks."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml.nodes import Node, SequenceNode

from warmstart.config import HOOK_CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.fixes import append_command
from warmstart.git.repo import Repo, without_repository
from warmstart.git.snapshots import WorkTree
from warmstart.rules.hook_managers import CALLS, LEFTHOOK_CONFIGS, RUNS_US, check_installed_hooks
from warmstart.scaffold.plan import Journal
from warmstart.scaffold.template import Source, commit_of
from warmstart.scaffold.yaml_edit import YamlText
from warmstart.text.terminal import one_line

# Our block in `.pre-commit-config.yaml`: finding it, adding it and moving its pin.


HOOKS = ("check-handoff", "check-bootstrap", "checkpoint")
GIT_HOOKS = ("pre-commit", "commit-msg")
OLD_STAGE_NAMES = {"commit": "pre-commit", "push": "pre-push", "merge-commit": "pre-merge-commit"}
OLD_PYTHON = r"(?<![\d.])(2|3\.(\d|10))(?!\d)"
PIN_COMMENT = "This rev is warmstart's one pin: .warmstart/run and CI follow it."


def read_pin(content: bytes | None) -> Source | None:
    """The repository and revision of our block, if there is one."""
    config = YamlText(content or b"", HOOK_CONFIG_PATH)
    found = _ours(config)
    return Source(found[1]["repo"], found[1]["rev"]) if found else None


def git_hooks(content: bytes | None) -> list[str]:
    """The git hooks that the config wants installed."""
    wanted = YamlText(content or b"", HOOK_CONFIG_PATH).data.get("default_install_hook_types")
    return list(dict.fromkeys((*GIT_HOOKS, *(wanted if isinstance(wanted, list) else ()))))


def merge_hook_config(content: bytes, source: Source, installed: Iterable[str] = ()) -> bytes:
    """The config with our hooks. `installed` names the git hooks that already run it."""
    config = YamlText(content, HOOK_CONFIG_PATH)
    _add_message_stage(config, list(installed))
    listed = {hook.get("id") for block in _blocks(config) for hook in _hooks(block)}
    if found := _ours(config):
        hooks = config.node("hooks", found[0])
        if (absent := [hook for hook in _entries(config) if hook["id"] not in listed]) and hooks:
            config.extend_node(hooks, absent)
    elif "check-handoff" not in listed:  # or the project runs them as local hooks
        block = {"repo": source.url, "rev": source.rev, "hooks": _entries(config)}
        config.add("repos", [block], comment=PIN_COMMENT)
    return config.content


def move_pin(content: bytes, to: Source) -> bytes:
    """The config at another revision. A pin that `autoupdate --freeze` made stays a commit."""
    config = YamlText(content, HOOK_CONFIG_PATH)
    found = _ours(config)
    node = found and config.node("rev", found[0])
    if not node:
        return content
    frozen = re.compile(r"[ \t]*# frozen: (\S+)").match(config.text, node.end_mark.index)
    if frozen:
        config.splice(*frozen.span(1), to.rev)
    if not _names(node.value, wanted := commit_of(to) if frozen else to.rev):
        config.replace(node, wanted)
    return config.content


def _names(pinned: str, rev: str) -> bool:
    """`autoupdate` writes a commit in full, and a new spelling costs everyone an install."""
    short = re.fullmatch(r"(?:.+-g)?([0-9a-f]{7,})", rev)
    return pinned == rev or bool(short and len(pinned) == 40 and pinned.startswith(short[1]))


def _entries(config: YamlText) -> list[dict[str, str]]:
    """Our hooks. They cannot be installed on an old Python that the project sets for its own."""
    versions = config.data.get("default_language_version")
    python = str(versions.get("python")) if isinstance(versions, dict) else ""
    own = {"language_version": "python3"} if re.search(OLD_PYTHON, python) else {}
    return [{"id": name, **own} for name in HOOKS]


def _add_message_stage(config: YamlText, installed: list[str]) -> None:
    """A hook with no `stages` runs at every installed one: keep the others from commit-msg."""
    types = config.data.get("default_install_hook_types") or []
    if "default_stages" not in config.data and "commit-msg" not in types:
        lists = [hook.get("stages") for block in _blocks(config) for hook in _hooks(block)]
        named = [stage for each in lists if isinstance(each, list) for stage in each]
        stages = ["pre-commit", *types, *installed, *named, "manual"]
        kept = dict.fromkeys(OLD_STAGE_NAMES.get(s, s) for s in stages if s != "commit-msg")
        config.add("default_stages", list(kept), before="repos")
    if absent := [name for name in GIT_HOOKS if name not in types]:
        config.add("default_install_hook_types", absent, before="repos")


def _ours(config: YamlText) -> tuple[Node, dict[str, Any]] | None:
    """By the same signs as `.warmstart/run` goes."""
    nodes = config.node("repos")
    if not isinstance(nodes, SequenceNode):
        return None
    for node, block in zip(nodes.value, config.data["repos"], strict=True):
        if isinstance(block, dict) and block.get("repo") and block.get("rev"):
            named = re.search(r"/warmstart(\.git)?$", str(block["repo"]))
            if named or any(hook.get("id") in HOOKS[:2] for hook in _hooks(block)):
                return node, block
    return None


def _blocks(config: YamlText) -> Iterator[dict[str, Any]]:
    return (block for block in config.data.get("repos", ()) if isinstance(block, dict))


def _hooks(block: dict[str, Any]) -> Iterator[dict[str, Any]]:
    return (hook for hook in block.get("hooks", ()) if isinstance(hook, dict))


# Installing the git hooks that no other tool manages.


# pre-commit keeps a script that it finds, under another name. These would not survive that.
BY_OWN_NAME = r"husky|overcommit"
NOT_OURS_TO_MOVE = rf"{BY_OWN_NAME}|lefthook|\bprek\b|--config=(?!\.pre-commit-config\.yaml)"


def running_config(repo: Repo) -> list[str]:
    """The git hooks through which a hook runner already runs the config in this clone."""
    hooks = sorted(hook_folder(repo).glob("*"))
    return [hook.name for hook in hooks if not hook.suffix and "hook-impl" in read_script(hook)]


def install(repo: Repo, journal: Journal) -> list[str]:
    """Install those that no other tool manages. Returns the names of those that changed."""
    content = WorkTree(repo).read(HOOK_CONFIG_PATH)
    if content is None or repo.try_git("config", "core.hooksPath") is not None:
        return []
    folder = hook_folder(repo)
    before = {name: read_script(folder / name) for name in git_hooks(content)}
    names = [name for name, script in before.items() if not re.search(NOT_OURS_TO_MOVE, script)]
    for name in names:
        journal.watch(folder / name)
        journal.watch(folder / f"{name}.legacy")
    if names:
        _run_installer(repo, names, prefer_prek="prek" in before["pre-commit"])
    return [name for name in names if read_script(folder / name) != before[name]]


def _run_installer(repo: Repo, names: list[str], *, prefer_prek: bool) -> None:
    prek = shutil.which("prek") if prefer_prek else None
    runner = (prek,) if prek else (sys.executable, "-P", "-m", "pre_commit")
    # Without the option, no commit would pass on a branch from before the config.
    argv = (*runner, "install", "--allow-missing-config", *(f"--hook-type={n}" for n in names))
    done = subprocess.run(
        argv, cwd=repo.top, env=without_repository(),
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )  # fmt: skip
    if done.returncode:
        said = one_line(done.stdout.decode(errors="replace"), 400)
        raise WarmstartError(
            f"cannot install the git hooks, so nothing was changed: {said}",
            "put right what it reports, then run this again",
        )


def hook_folder(repo: Repo) -> Path:
    """Where git looks for hooks unless `core.hooksPath` is set."""
    return repo.common_dir / "hooks"


def read_script(script: Path) -> str:
    """A file's text; empty if there is none."""
    return script.read_text("utf-8", "replace") if script.is_file() else ""


# What to add, and where, when a tool other than pre-commit manages the git hooks.


def advice(repo: Repo) -> list[str]:
    """What is left for the user to do before git runs the hooks."""
    if repo.try_git("config", "core.hooksPath") is not None:
        fixes = [finding.fix for finding in check_installed_hooks(repo)]
        return _to_run("core.hooksPath is set, so another tool manages the git hooks", fixes)
    husky = _to_run("husky will take over the git hooks once it is installed", [*_husky(repo)])
    return [*husky, *_managed(repo)]


def _husky(repo: Repo) -> Iterator[str]:
    for name, call in CALLS.items():
        script = repo.top / ".husky" / name
        if script.parent.is_dir() and not re.search(RUNS_US, read_script(script)):
            yield append_command(repo, f".husky/{name}", call)


def _managed(repo: Repo) -> Iterator[str]:
    for name, call in CALLS.items():
        script = read_script(hook_folder(repo) / name)
        if "lefthook" in script:
            yield from _lefthook(repo, name, call.replace('"$1"', "{1}"))
        elif re.search(BY_OWN_NAME, script):
            yield f"Another tool manages the {name} hook. Have it run:\n  {call}"


def _lefthook(repo: Repo, name: str, call: str) -> Iterator[str]:
    files = [file for file in os.listdir(repo.top) if re.fullmatch(LEFTHOOK_CONFIGS, file)]
    if not any(call in read_script(repo.top / file) for file in files):
        yield (
            f"lefthook manages the {name} hook. Add to its config whichever lines it lacks:\n"
            f"  {name}:\n    commands:\n      warmstart:\n        run: {call}"
        )


def _to_run(reason: str, commands: list[str]) -> list[str]:
    return ["\n  ".join((f"{reason}. To add warmstart's, run:", *commands))] if commands else []
