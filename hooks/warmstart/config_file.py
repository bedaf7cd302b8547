"""Reading `.warmstart/config.yaml`, and checking it against the annotations of `Config`."""

import difflib
import posixpath
import re
import warnings
from collections.abc import Iterable, Mapping
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from warmstart.config import CONFIG_PATH, Config, Paths, build_config
from warmstart.errors import WarmstartError
from warmstart.text.terminal import one_line

MAX_CHARACTERS = 100_000
MAX_VALUES = 50_000  # with every alias expanded
RANGES = {
    "bootstrap.ready_port": range(65536),
    "context.handoff_percent": range(1, 101),
    "max_drift": range(10**9),
    "min_lines": range(10**9),
}
POSITIVE = range(1, 10**9)


def parse_config(text: str) -> Config:
    """The settings in `text`, with defaults for the rest."""
    return build_config(read_settings(text))


def read_settings(text: str) -> dict[str, Any]:
    """The settings in `text` as plain data. Any mistake is an error that names its line."""
    root = _compose(text)
    if root is None or _is(root, "null"):
        return {}
    settings = _mapping(root, Config, "")
    _check_apart(root, build_config(settings).paths)
    return settings


def _check_apart(root: Node, paths: Paths) -> None:
    """The folder of handoffs may hold the other files, but `tidy` must not take it for one."""
    for name, path in paths._asdict().items():
        if path == paths.handoffs and name != "handoffs":
            node = next(key for key, _ in root.value if key.value == "paths")
            cause = f"paths.{name} and paths.handoffs are both `{one_line(path, 80)}`"
            raise _error(node, cause, "give the handoffs a folder of their own")


def _compose(text: str) -> Node | None:
    if len(text) > MAX_CHARACTERS:
        raise WarmstartError(
            f"{CONFIG_PATH} is longer than {MAX_CHARACTERS:,} characters",
            "replace long lists of paths with patterns",
        )
    try:
        with warnings.catch_warnings(action="ignore"):  # YAML lets an anchor be defined again
            root: Node | None = YAML(typ="safe", pure=True).compose(text.replace("\xa0", " "))
        if root is None or _expanded_size(root, {}) <= MAX_VALUES:
            return root
    except RecursionError:
        pass
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = one_line(getattr(error, "problem", None) or str(error), 200)
        raise WarmstartError(
            f"{CONFIG_PATH}:{mark.line + 1 if mark else 1}: not valid YAML: {problem}",
            "indent with spaces, not tabs; quote a value that opens with * or ! or holds `: `",
        ) from None
    raise WarmstartError(
        f"{CONFIG_PATH} nests too deeply, or its aliases expand to over {MAX_VALUES:,} values",
        "write the settings out, without aliases",
    )


def _expanded_size(node: Node, known: dict[int, int]) -> int:
    if isinstance(node, ScalarNode):
        return 1
    if id(node) not in known:
        rows = node.value if isinstance(node, MappingNode) else [node.value]
        known[id(node)] = 1 + sum(_expanded_size(child, known) for row in rows for child in row)
    return known[id(node)]


def _value(node: Node, kind: Any, name: str) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Literal:
        return _choice(node, arguments, f"value for {name}")
    if origin is tuple:
        if not isinstance(node, SequenceNode):
            raise _error(node, f"{name} must be a list", "write it as [first, second]")
        return [_entry(item, arguments[0], name) for item in node.value]
    if kind is int:
        return _number(node, name)
    if kind is str or origin is UnionType:
        return _path(node, name) if name.startswith("paths.") else _text(node, name)
    return _mapping(node, kind, name)


def _entry(node: Node, kind: Any, name: str) -> Any:
    if isinstance(node, ScalarNode) and not node.value.strip():
        raise _error(node, f"{name} has an empty entry", "fill it in, or take it out")
    return _value(node, kind, name)


def _mapping(node: Node, kind: Any, name: str) -> dict[str, Any]:
    if not isinstance(node, MappingNode):
        raise _error(node, f"{name or 'the file'} must be a mapping", "write `key: value` lines")
    result, seen = {}, set()
    for key_node, value_node in node.value:
        key, value_kind = _key(key_node, kind, name)
        if key in seen:
            raise _error(key_node, f"`{key}` is set twice", "keep one of the two")
        seen.add(key)
        if not _is(value_node, "null"):
            result[key] = _value(value_node, value_kind, f"{name}.{key}" if name else key)
    return result


def _key(node: Node, kind: Any, name: str) -> tuple[str, Any]:
    """A key of a mapping of type `kind`, and the type of its value."""
    what = f"key in {name}" if name else "key"
    if get_origin(kind) is not Mapping:
        hints = get_type_hints(kind)
        key = _choice(node, hints, what)
        return key, hints[key]
    keys, values = get_args(kind)
    return _text(node, f"a {what}") if keys is str else _choice(node, get_args(keys), what), values


def _choice(node: Node, choices: Iterable[str], what: str) -> str:
    word = str(node.value) if isinstance(node, ScalarNode) else "…"
    if word in choices:
        return word
    nearest = difflib.get_close_matches(word[:80], choices, n=1, cutoff=0)[0]
    fix = f"did you mean `{nearest}`? The choices are {', '.join(choices)}"
    raise _error(node, f"unknown {what}: `{one_line(word, 80)}`", fix)


def _number(node: Node, name: str) -> int:
    allowed = RANGES.get(name, POSITIVE)
    digits = node.value.replace("_", "") if _is(node, "int") else ""
    if digits.isdecimal() and len(digits) < 10 and int(digits) in allowed:
        return int(digits)
    top = f"to {allowed[-1]}" if allowed.stop < POSITIVE.stop else "up"
    cause = f"{name} must be a whole number from {allowed.start} {top}"
    raise _error(node, cause, "write it in digits, without quotes")


def _text(node: Node, name: str) -> str:
    if not _is(node, "str") or re.search("[\0\ud800-\udfff]", node.value):
        raise _error(node, f"{name} must be text", "write one value, in quotes")
    return str(node.value)


def _path(node: Node, name: str) -> str:
    text = _text(node, name)
    if not text and name == "paths.memory":
        return text
    if re.search(r"[\0-\x1f]", text):
        cause = f"{name} holds a line break or another control character"
        raise _error(node, cause, "write it on one line, with `/` between folders")
    path = posixpath.normpath(text.replace("\\", "/"))
    first = path.split("/")[0].lower()
    if first in ("", ".", "..", ".git") or first.endswith(":"):
        cause = f"{name} must lie inside the repository, and `{one_line(text, 80)}` does not"
        raise _error(node, cause, "give a path relative to the top of the repository")
    return path


def _is(node: Node, tag: str) -> bool:
    return isinstance(node, ScalarNode) and str(node.tag) == f"tag:yaml.org,2002:{tag}"


def _error(node: Node, cause: str, fix: str) -> WarmstartError:
    return WarmstartError(f"{CONFIG_PATH}:{node.start_mark.line + 1}: {cause}", fix)
