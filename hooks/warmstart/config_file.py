"""Parse `.warmstart/config.yaml`, and validate it against the annotations of `Config`."""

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

_MAX_CHARACTERS = 100_000
_MAX_VALUES = 50_000  # with every alias expanded
_RANGES = {
    "bootstrap.ready_port": range(65536),
    "context.handoff_percent": range(1, 101),
    "max_drift": range(10**9),
    "min_lines": range(10**9),
}
_POSITIVE = range(1, 10**9)


def read_settings(text: str) -> dict[str, Any]:
    """Return the settings in `text` as plain data. A mistake raises an error naming its line."""
    root = _compose(text)
    if root is None or _has_tag(root, "null"):
        return {}
    settings = _read_mapping(root, Config, "")
    _check_handoffs_path(root, build_config(settings).paths)
    return settings


def _check_handoffs_path(root: Node, paths: Paths) -> None:
    """Refuse a `paths.handoffs` that equals another path, which `tidy` would confuse with it."""
    for name, path in paths._asdict().items():
        if path == paths.handoffs and name != "handoffs":
            node = next(key for key, _ in root.value if key.value == "paths")
            cause = f"paths.{name} and paths.handoffs are both `{one_line(path, 80)}`"
            raise _error_at(node, cause, "give the handoffs a folder of their own")


def _compose(text: str) -> Node | None:
    """Parse YAML into nodes, which keep their line numbers, within the size limits."""
    if len(text) > _MAX_CHARACTERS:
        raise WarmstartError(
            f"{CONFIG_PATH} is longer than {_MAX_CHARACTERS:,} characters",
            "replace long lists of paths with patterns",
        )
    try:
        with warnings.catch_warnings(action="ignore"):  # YAML lets an anchor be defined again
            root: Node | None = YAML(typ="safe", pure=True).compose(text.replace("\xa0", " "))
        if root is None or _expanded_size(root, {}) <= _MAX_VALUES:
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
        f"{CONFIG_PATH} nests too deeply, or its aliases expand to over {_MAX_VALUES:,} values",
        "write the settings out, without aliases",
    )


def _expanded_size(node: Node, sizes: dict[int, int]) -> int:
    """Count the values under `node` with every alias expanded, memoising by node in `sizes`."""
    if isinstance(node, ScalarNode):
        return 1
    if id(node) not in sizes:
        rows = node.value if isinstance(node, MappingNode) else [node.value]
        sizes[id(node)] = 1 + sum(_expanded_size(child, sizes) for row in rows for child in row)
    return sizes[id(node)]


def _read_value(node: Node, annotation: Any, name: str) -> Any:
    """Return the value of the setting `name`, validated against its type annotation."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return _read_choice(node, arguments, f"value for {name}")
    if origin is tuple:
        if not isinstance(node, SequenceNode):
            raise _error_at(node, f"{name} must be a list", "write it as [first, second]")
        return [_read_list_item(item, arguments[0], name) for item in node.value]
    if annotation is bool:
        return _read_choice(node, ("true", "false"), f"value for {name}") == "true"
    if annotation is int:
        return _read_number(node, name)
    if annotation is str or origin is UnionType:
        return _read_path(node, name) if name.startswith("paths.") else _read_text(node, name)
    return _read_mapping(node, annotation, name)


def _read_list_item(node: Node, annotation: Any, name: str) -> Any:
    if isinstance(node, ScalarNode) and not node.value.strip():
        raise _error_at(node, f"{name} has an empty entry", "fill it in, or take it out")
    return _read_value(node, annotation, name)


def _read_mapping(node: Node, annotation: Any, name: str) -> dict[str, Any]:
    if not isinstance(node, MappingNode):
        raise _error_at(node, f"{name or 'the file'} must be a mapping", "write `key: value` lines")
    result, seen = {}, set()
    for key_node, value_node in node.value:
        key, value_annotation = _read_key(key_node, annotation, name)
        if key in seen:
            raise _error_at(key_node, f"`{key}` is set twice", "keep one of the two")
        seen.add(key)
        if not _has_tag(value_node, "null"):
            result[key] = _read_value(
                value_node, value_annotation, f"{name}.{key}" if name else key
            )
    return result


def _read_key(node: Node, annotation: Any, name: str) -> tuple[str, Any]:
    """Return a validated key of a mapping, and the annotation of its value."""
    description = f"key in {name}" if name else "key"
    if get_origin(annotation) is not Mapping:
        hints = get_type_hints(annotation)
        key = _read_choice(node, hints, description)
        return key, hints[key]
    key_type, value_type = get_args(annotation)
    if key_type is str:
        return _read_text(node, f"a {description}"), value_type
    return _read_choice(node, get_args(key_type), description), value_type


def _read_choice(node: Node, choices: Iterable[str], description: str) -> str:
    word = str(node.value) if isinstance(node, ScalarNode) else "…"
    if word in choices:
        return word
    nearest = difflib.get_close_matches(word[:80], choices, n=1, cutoff=0)[0]
    fix = f"did you mean `{nearest}`? The choices are {', '.join(choices)}"
    raise _error_at(node, f"unknown {description}: `{one_line(word, 80)}`", fix)


def _read_number(node: Node, name: str) -> int:
    allowed = _RANGES.get(name, _POSITIVE)
    digits = node.value.replace("_", "") if _has_tag(node, "int") else ""
    if digits.isdecimal() and len(digits) < 10 and int(digits) in allowed:
        return int(digits)
    upper_bound = f"to {allowed[-1]}" if allowed.stop < _POSITIVE.stop else "up"
    cause = f"{name} must be a whole number from {allowed.start} {upper_bound}"
    raise _error_at(node, cause, "write it in digits, without quotes")


def _read_text(node: Node, name: str) -> str:
    if not _has_tag(node, "str") or re.search("[\0\ud800-\udfff]", node.value):
        raise _error_at(node, f"{name} must be text", "write one value, in quotes")
    return str(node.value)


def _read_path(node: Node, name: str) -> str:
    text = _read_text(node, name)
    if not text and name == "paths.memory":
        return text
    if re.search(r"[\0-\x1f]", text):
        cause = f"{name} holds a line break or another control character"
        raise _error_at(node, cause, "write it on one line, with `/` between folders")
    path = posixpath.normpath(text.replace("\\", "/"))
    first = path.split("/")[0].lower()
    if first in ("", ".", "..", ".git") or first.endswith(":"):
        cause = f"{name} must lie inside the repository, and `{one_line(text, 80)}` does not"
        raise _error_at(node, cause, "give a path relative to the top of the repository")
    return path


def _has_tag(node: Node, tag: str) -> bool:
    return isinstance(node, ScalarNode) and str(node.tag) == f"tag:yaml.org,2002:{tag}"


def _error_at(node: Node, cause: str, fix: str) -> WarmstartError:
    return WarmstartError(f"{CONFIG_PATH}:{node.start_mark.line + 1}: {cause}", fix)
