"""Read and edit warmstart's block in `.pre-commit-config.yaml` and in `prek.toml`."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import tomlkit
from ruamel.yaml.nodes import Node
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array

from warmstart.checks.hook_managers import COMBINED_HOOK, HOOK_CONFIG_PATHS, PREK_CONFIG_PATH
from warmstart.checks.wiring import HOOK_STAGES
from warmstart.config import HOOK_CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.git.snapshots import Snapshot
from warmstart.scaffold.template import TemplateSource, commit_of
from warmstart.scaffold.yaml_edit import YamlText
from warmstart.text.lines import decode_file, encode_like, newline_of
from warmstart.text.terminal import one_line

_OLD_PYTHON = r"(?<![\d.])(2|3\.(\d|10))(?!\d)"
_PIN_COMMENT = "This rev is warmstart's one pin: .warmstart/run and CI follow it."
_CI_COMMENT = "pre-commit.ci gives hooks no network, and this one needs it to install warmstart."
_OUR_COMMENTS = rf"(?m)(^\r?\n)?^ *# (This rev is .* one pin: .*|{re.escape(_CI_COMMENT)}\r?)\n"
_FROZEN_COMMENT = r"[ \t]*# frozen: (\S+)"


class HookConfig(ABC):
    """Read a hook runner's config. A subclass edits it, and keeps every other byte."""

    path: str

    @abstractmethod
    def __init__(self, content: bytes) -> None:
        """Parse the file."""

    @property
    @abstractmethod
    def data(self) -> dict[str, Any]:
        """Return the config as dicts, lists and strings."""

    @property
    @abstractmethod
    def content(self) -> bytes:
        """Return the edited file."""

    @abstractmethod
    def add_block(self, source: TemplateSource, ids: Sequence[str]) -> None:
        """Add warmstart's block, with these hooks."""

    @abstractmethod
    def add_to_block(self, ids: Sequence[str]) -> None:
        """Add hooks to warmstart's block."""

    @abstractmethod
    def move_pin(self, source: TemplateSource) -> None:
        """Pin `source`. A pin that `autoupdate --freeze` made stays a commit id."""

    @abstractmethod
    def remove_block(self) -> None:
        """Remove warmstart's block, and what was added with it."""

    @property
    def pin(self) -> TemplateSource | None:
        """Return the repository and revision of warmstart's block, if there is one."""
        block = self._our_block
        return TemplateSource(str(block["repo"]), str(block["rev"])) if block else None

    @property
    def our_hooks(self) -> list[dict[str, Any]]:
        """Return the entries of warmstart's block."""
        return _hooks(self._our_block)

    @property
    def hook_types(self) -> list[str]:
        """Return the git hooks that the config asks the runner to install."""
        return _list_at(self.data, "default_install_hook_types")

    def merge(self, source: TemplateSource, ids: Sequence[str]) -> None:
        """Add the hooks in `ids`, or all the separate ids if the config already has one."""
        blocks = _list_at(self.data, "repos")
        listed = [hook.get("id") for block in blocks for hook in _hooks(block)]
        if COMBINED_HOOK in listed:
            return
        if "check-handoff" in listed or "check-bootstrap" in listed:
            ids = list(HOOK_STAGES)
        missing = [name for name in ids if name not in listed]
        if self.pin and missing:
            self.add_to_block(missing)
        elif not self.pin and "check-handoff" not in listed:  # or they are run as local hooks
            self.add_block(source, ids)

    @property
    def _our_block(self) -> Any:
        return next(filter(is_warmstart_block, _list_at(self.data, "repos")), None)


class PreCommitConfig(HookConfig):
    """Edit `.pre-commit-config.yaml`."""

    path = HOOK_CONFIG_PATH

    def __init__(self, content: bytes) -> None:
        self.yaml = YamlText(content, self.path)

    @property
    def data(self) -> dict[str, Any]:
        return self.yaml.data

    @property
    def content(self) -> bytes:
        return self.yaml.content

    @property
    def our_hooks_node(self) -> Node:
        """Return the list of hooks in warmstart's block."""
        return self._our_node("hooks")

    def add_block(self, source: TemplateSource, ids: Sequence[str]) -> None:
        block = {"repo": source.url, "rev": source.rev, "hooks": self._entries(ids)}
        self.yaml.add("repos", [block], comment=_PIN_COMMENT)
        self._skip_in_ci(ids)

    def add_to_block(self, ids: Sequence[str]) -> None:
        self.yaml.extend_node(self.our_hooks_node, self._entries(ids))
        self._skip_in_ci(ids)

    def move_pin(self, source: TemplateSource) -> None:
        node = self._our_node("rev")
        frozen = re.compile(_FROZEN_COMMENT).match(self.yaml.text, node.end_mark.index)
        if frozen:
            self.yaml.splice(*frozen.span(1), source.rev)
        wanted = commit_of(source.url, source.rev) if frozen else source.rev
        if not _is_same_revision(node.value, wanted):
            self.yaml.replace(node, wanted)

    def remove_block(self) -> None:
        skipped = _list_at(self.data.get("ci"), "skip")
        self.yaml.discard(("ci", "skip"), [hook.get("id") for hook in self.our_hooks])
        if skipped and self.data["ci"] in ({"skip": []}, {"skip": ""}):
            self.yaml.remove_key("ci")
        elif skipped and not self.data["ci"]["skip"] and (ci := self.yaml.node("ci")):
            self.yaml.remove(ci, [*self.data["ci"]].index("skip"))
        self.yaml.discard(("repos",), [self._our_block])
        text = re.sub(_OUR_COMMENTS, "", self.yaml.text)
        if self.data.get("repos") == "":  # pre-commit wants a list
            text = re.sub(r"(?m)^repos:", "repos: []", text)
        self.yaml.splice(0, len(self.yaml.text), text)

    def _entries(self, ids: Sequence[str]) -> list[dict[str, str]]:
        """Return an entry for each id. Those that the runner installs need a new enough Python."""
        versions = self.data.get("default_language_version")
        python = str(versions.get("python")) if isinstance(versions, dict) else ""
        override = {"language_version": "python3"} if re.search(_OLD_PYTHON, python) else {}
        return [{"id": name} | (override if name in HOOK_STAGES else {}) for name in ids]

    def _our_node(self, key: str) -> Node:
        repos = self.yaml.node("repos")
        node = repos and self.yaml.node(key, repos.value[self.data["repos"].index(self._our_block)])
        if not node:
            cause = f"warmstart's block in {self.path} has no `{key}`"
            raise WarmstartError(cause, "add it, then run this again")
        return node

    def _skip_in_ci(self, ids: Sequence[str]) -> None:
        """Keep pre-commit.ci from running the hook that goes through the launcher."""
        if COMBINED_HOOK not in ids or COMBINED_HOOK in _list_at(self.data.get("ci"), "skip"):
            return
        if (ci := self.yaml.node("ci")) and (skip := self.yaml.node("skip", ci)):
            self.yaml.extend_node(skip, [COMBINED_HOOK])
        else:
            self.yaml.add("ci", {"skip": [COMBINED_HOOK]}, comment=_CI_COMMENT)


class PrekConfig(HookConfig):
    """Edit `prek.toml`."""

    path = PREK_CONFIG_PATH

    def __init__(self, content: bytes) -> None:
        self._original = content
        self._load(decode_file(content, self.path))

    @property
    def data(self) -> dict[str, Any]:
        return self._document

    @property
    def content(self) -> bytes:
        return encode_like(self._document.as_string(), self._original)

    def add_block(self, source: TemplateSource, ids: Sequence[str]) -> None:
        hooks = ", ".join(f'{{ id = "{name}" }}' for name in ids)
        url, rev = (tomlkit.string(text).as_string() for text in source)
        keys = (f"repo = {url}", f"rev = {rev}", f"hooks = [{hooks}]")
        if isinstance(repos := self.data.get("repos"), Array):
            repos.append(tomlkit.value(f"{{ {', '.join(keys)} }}"))
            return
        text = self._document.as_string()
        self._load(newline_of(text).join((text, f"# {_PIN_COMMENT}", "[[repos]]", *keys, "")))

    def add_to_block(self, ids: Sequence[str]) -> None:
        hooks = self._our_block.setdefault("hooks", [])
        for name in ids:
            is_inline = isinstance(hooks, Array)
            hooks.append(tomlkit.value(f'{{ id = "{name}" }}') if is_inline else {"id": name})

    def move_pin(self, source: TemplateSource) -> None:
        rev = self._our_block["rev"]
        if frozen := re.match(_FROZEN_COMMENT, rev.trivia.comment):
            rev.trivia.comment = rev.trivia.comment.replace(frozen[1], source.rev, 1)
        wanted = commit_of(source.url, source.rev) if frozen else source.rev
        if not _is_same_revision(rev, wanted):
            self._our_block["rev"] = wanted

    def remove_block(self) -> None:
        if self._our_block:
            self.data["repos"].remove(self._our_block)
            self._load(re.sub(_OUR_COMMENTS, "", self._document.as_string()))

    def _load(self, text: str) -> None:
        try:
            self._document = tomlkit.parse(text)
        except TOMLKitError as error:
            cause = f"{self.path}: not valid TOML: {one_line(str(error), 200)}"
            raise WarmstartError(cause, "correct it, then run this again") from None


def hook_configs(snapshot: Snapshot) -> list[HookConfig]:
    """Return the project's hook configs, in the order in which the launcher reads them."""
    return [
        PrekConfig(content) if path == PREK_CONFIG_PATH else PreCommitConfig(content)
        for path in HOOK_CONFIG_PATHS
        if (content := snapshot.read(path)) is not None
    ]


def find_pin(snapshot: Snapshot) -> TemplateSource | None:
    """Return the pin that the launcher follows, if a hook config has one."""
    return next((config.pin for config in hook_configs(snapshot) if config.pin), None)


def is_warmstart_block(block: Any) -> bool:
    """Return whether an entry of `repos` is warmstart's, by the same test as `.warmstart/run`."""
    if not (isinstance(block, dict) and block.get("repo") and block.get("rev")):
        return False
    checks = (COMBINED_HOOK, "check-handoff", "check-bootstrap")  # others may have a `checkpoint`
    is_named = re.search(r"/warmstart(\.git)?$", str(block["repo"]))
    return bool(is_named) or any(hook.get("id") in checks for hook in _hooks(block))


def _is_same_revision(pinned: str, rev: str) -> bool:
    """Return whether two revisions are equal, or `rev` abbreviates the commit `pinned`.

    `autoupdate` writes a commit in full, and respelling it would make everyone reinstall the hooks.
    """
    short = re.fullmatch(r"(?:.+-g)?([0-9a-f]{7,})", rev)
    return pinned == rev or bool(short and len(pinned) == 40 and pinned.startswith(short[1]))


def _hooks(block: Any) -> list[dict[str, Any]]:
    return [hook for hook in _list_at(block, "hooks") if isinstance(hook, dict)]


def _list_at(mapping: Any, key: str) -> list[Any]:
    """Return the list under `key`, or an empty one if the config has anything else there."""
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, list) else []
