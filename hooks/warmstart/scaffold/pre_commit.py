"""Add warmstart's block to `.pre-commit-config.yaml`, move its pin, and install the git hooks."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ruamel.yaml.nodes import Node, SequenceNode

from warmstart.config import HOOK_CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo, env_without_repository
from warmstart.git.snapshots import WorkTree
from warmstart.rules.hook_managers import HOOK_COMMANDS, NAME_DEPENDENT_MANAGERS, read_script
from warmstart.rules.wiring import HOOK_STAGES
from warmstart.scaffold.plan import Journal
from warmstart.scaffold.template import TemplateSource, commit_of
from warmstart.scaffold.yaml_edit import YamlText
from warmstart.text.terminal import one_line

_OLD_STAGE_NAMES = {"commit": "pre-commit", "push": "pre-push", "merge-commit": "pre-merge-commit"}
_OLD_PYTHON = r"(?<![\d.])(2|3\.(\d|10))(?!\d)"
_PIN_COMMENT = "This rev is warmstart's one pin: .warmstart/run and CI follow it."

# Hook scripts that pre-commit must not rename or replace.
_FOREIGN_SCRIPT = (
    rf"{NAME_DEPENDENT_MANAGERS}|lefthook|\bprek\b|--config=(?!\.pre-commit-config\.yaml)"
)


class _RepoBlock(NamedTuple):
    """Hold one entry of `repos`, as a YAML node and as data."""

    node: Node
    data: dict[str, Any]


def read_pin(content: bytes | None) -> TemplateSource | None:
    """Return the repository and revision of warmstart's block, if the config has one."""
    config = YamlText(content or b"", HOOK_CONFIG_PATH)
    ours = _warmstart_block(config)
    return TemplateSource(ours.data["repo"], ours.data["rev"]) if ours else None


def _hook_types(content: bytes | None) -> list[str]:
    """Return the git hooks to install: warmstart's, and any others that the config asks for."""
    wanted = YamlText(content or b"", HOOK_CONFIG_PATH).data.get("default_install_hook_types")
    return list(dict.fromkeys((*HOOK_COMMANDS, *(wanted if isinstance(wanted, list) else ()))))


def merge_hook_config(
    content: bytes, source: TemplateSource, installed: Iterable[str] = ()
) -> bytes:
    """Return the config with warmstart's hooks.

    `installed` names the git hooks that already run the config.
    """
    config = YamlText(content, HOOK_CONFIG_PATH)
    _add_commit_msg_stage(config, list(installed))
    listed = {hook.get("id") for block in _blocks(config) for hook in _hooks(block)}
    if ours := _warmstart_block(config):
        hooks = config.node("hooks", ours.node)
        missing = [hook for hook in _hook_entries(config) if hook["id"] not in listed]
        if hooks and missing:
            config.extend_node(hooks, missing)
    elif "check-handoff" not in listed:  # or the project runs them as local hooks
        block = {"repo": source.url, "rev": source.rev, "hooks": _hook_entries(config)}
        config.add("repos", [block], comment=_PIN_COMMENT)
    return config.content


def move_pin(content: bytes, source: TemplateSource) -> bytes:
    """Return the config pinned to `source`.

    A pin that `autoupdate --freeze` made stays a commit id.
    """
    config = YamlText(content, HOOK_CONFIG_PATH)
    ours = _warmstart_block(config)
    node = ours and config.node("rev", ours.node)
    if not node:
        return content
    frozen = re.compile(r"[ \t]*# frozen: (\S+)").match(config.text, node.end_mark.index)
    if frozen:
        config.splice(*frozen.span(1), source.rev)
    if not _is_same_revision(node.value, wanted := commit_of(source) if frozen else source.rev):
        config.replace(node, wanted)
    return config.content


def _is_same_revision(pinned: str, rev: str) -> bool:
    """Return whether two revisions are equal, or `rev` abbreviates the commit `pinned`.

    `autoupdate` writes a commit in full, and respelling it would make everyone reinstall the hooks.
    """
    short = re.fullmatch(r"(?:.+-g)?([0-9a-f]{7,})", rev)
    return pinned == rev or bool(short and len(pinned) == 40 and pinned.startswith(short[1]))


def _hook_entries(config: YamlText) -> list[dict[str, str]]:
    """Return the config entries of warmstart's hooks.

    They override a default Python that is too old to install them on.
    """
    versions = config.data.get("default_language_version")
    python = str(versions.get("python")) if isinstance(versions, dict) else ""
    override = {"language_version": "python3"} if re.search(_OLD_PYTHON, python) else {}
    return [{"id": name, **override} for name in HOOK_STAGES]


def _add_commit_msg_stage(config: YamlText, installed: list[str]) -> None:
    """Add the commit-msg hook type, and keep the project's other hooks out of that stage.

    A hook with no `stages` would otherwise run at every stage that is installed.
    """
    types = config.data.get("default_install_hook_types") or []
    if "default_stages" not in config.data and "commit-msg" not in types:
        stages = ["pre-commit", *types, *installed, *_explicit_stages(config), "manual"]
        kept = dict.fromkeys(_OLD_STAGE_NAMES.get(stage, stage) for stage in stages)
        kept.pop("commit-msg", None)
        config.add("default_stages", list(kept), before="repos")
    if missing := [name for name in HOOK_COMMANDS if name not in types]:
        config.add("default_install_hook_types", missing, before="repos")


def _explicit_stages(config: YamlText) -> Iterator[str]:
    for block in _blocks(config):
        for hook in _hooks(block):
            if isinstance(hook.get("stages"), list):
                yield from hook["stages"]


def _warmstart_block(config: YamlText) -> _RepoBlock | None:
    """Return warmstart's block, recognised in the same way as in `.warmstart/run`."""
    nodes = config.node("repos")
    if not isinstance(nodes, SequenceNode):
        return None
    for node, block in zip(nodes.value, config.data["repos"], strict=True):
        if isinstance(block, dict) and block.get("repo") and block.get("rev"):
            named = re.search(r"/warmstart(\.git)?$", str(block["repo"]))
            # Not `checkpoint`, an id that another repository may well use.
            stages = (HOOK_STAGES.get(str(hook.get("id"))) for hook in _hooks(block))
            if named or "pre-commit" in stages:
                return _RepoBlock(node, block)
    return None


def _blocks(config: YamlText) -> Iterator[dict[str, Any]]:
    return (block for block in config.data.get("repos", ()) if isinstance(block, dict))


def _hooks(block: dict[str, Any]) -> Iterator[dict[str, Any]]:
    return (hook for hook in block.get("hooks", ()) if isinstance(hook, dict))


def installed_hook_types(repo: Repo) -> list[str]:
    """Return the git hooks through which a hook runner already runs the config in this clone."""
    hooks = sorted((repo.common_dir / "hooks").glob("*"))
    return [hook.name for hook in hooks if not hook.suffix and "hook-impl" in read_script(hook)]


def install_git_hooks(repo: Repo, journal: Journal) -> list[str]:
    """Install the git hooks that no other tool manages. Return the names of those that changed."""
    content = WorkTree(repo).read(HOOK_CONFIG_PATH)
    if content is None or repo.try_git("config", "core.hooksPath") is not None:
        return []
    folder = repo.common_dir / "hooks"
    before = {name: read_script(folder / name) for name in _hook_types(content)}
    names = [name for name, script in before.items() if not re.search(_FOREIGN_SCRIPT, script)]
    for name in names:
        journal.watch(folder / name)
        journal.watch(folder / f"{name}.legacy")
    if names:
        _run_installer(repo, names, prefer_prek="prek" in before["pre-commit"])
    return [name for name in names if read_script(folder / name) != before[name]]


def _run_installer(repo: Repo, names: list[str], *, prefer_prek: bool) -> None:
    prek = shutil.which("prek") if prefer_prek else None
    runner = (prek,) if prek else (sys.executable, "-P", "-m", "pre_commit")
    # Without --allow-missing-config, no commit would pass on a branch from before the config.
    options = ("--allow-missing-config", *(f"--hook-type={name}" for name in names))
    process = subprocess.run(
        (*runner, "install", *options), cwd=repo.top, env=env_without_repository(),
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )  # fmt: skip
    if process.returncode:
        output = one_line(process.stdout.decode(errors="replace"), 400)
        raise WarmstartError(
            f"cannot install the git hooks, so nothing was changed: {output}",
            "fix what it reports, then run this again",
        )
