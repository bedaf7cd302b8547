"""Our block in `.pre-commit-config.yaml`: finding it, adding it and moving its pin."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ruamel.yaml.nodes import Node, SequenceNode

from warmstart.config import HOOK_CONFIG_PATH
from warmstart.scaffold.source import Source, commit_of
from warmstart.scaffold.yaml_text import YamlText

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


def merge(content: bytes, source: Source, installed: Iterable[str] = ()) -> bytes:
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
