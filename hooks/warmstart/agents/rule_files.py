"""Read one of the team's rule files: the paths that it is for, its text, and what it imports."""

import json
import os
import posixpath
import re
from typing import NamedTuple

from warmstart.text.lines import MAX_BYTES, split_lines

_FRONT_MATTER = r"(?s)\s*---[ \t]*\n(.*?)(?<=\n)---[ \t]*(?:\n|\Z)"
_PATTERN_KEYS = ("paths", "globs", "applyTo")
_PATTERN = r"(?:\{(?:[^{}]|\{[^{}]*\})*\}|[^,])+"  # a comma in braces does not end it
_IMPORT = r"(?<!\S)@(\S+\.md)\b"
# The kinds of rule that hold for every file unless they name some. The others then wait until a
# person or the model asks for them.
_ALWAYS_BY_DEFAULT = (".claude/rules", ".qwen/rules")


class RuleFile(NamedTuple):
    """Hold a rule file. It has no `patterns` if it is for every file of its folder."""

    patterns: list[str]
    text: str
    imports: list[str]  # paths from the top of the work tree


def read_rule_file(top: str, path: str, kind: str) -> RuleFile | None:
    """Return a rule file, or None if it is for no path, or links to something that is no rule."""
    real = os.path.realpath(os.path.join(top, path))
    if not real.startswith(os.path.join(top, "")) or not real.endswith((".md", ".mdc")):
        return None
    try:
        with open(real, "rb") as file:
            data = file.read(MAX_BYTES)
    except OSError:
        return None
    text = "\n".join(split_lines(data.decode(json.detect_encoding(data), "replace")))
    patterns: list[str] = []
    if "/" in kind:  # a folder of rules, and not a file such as `AGENTS.md`
        found = re.match(_FRONT_MATTER, text)
        front_matter, text = (found[1], text[found.end() :]) if found else ("", text)
        if [value.lower() for value in _values(front_matter, "alwaysApply")] != ["true"]:
            patterns = [value for key in _PATTERN_KEYS for value in _values(front_matter, key)]
            if not patterns and kind not in _ALWAYS_BY_DEFAULT:
                return None
    folder = posixpath.dirname(path)
    imports = [posixpath.normpath(posixpath.join(folder, n)) for n in re.findall(_IMPORT, text)]
    only_imports_sibling = text.strip() in ("@AGENTS.md", "@./AGENTS.md")
    return RuleFile(patterns, "" if only_imports_sibling else text.strip(), imports)


def _values(front_matter: str, key: str) -> list[str]:
    """Return a key's values, whether they are a list or have commas between them.

    This is not YAML, which would refuse the usual `globs: *.ts,*.tsx`.
    """
    found = re.search(rf"(?m)^{key}[ \t]*:(.*(?:\n(?:[ \t\]#-].*|$))*)", front_matter)
    without_comments = re.sub(r"(?<!\S)#.*", "", found[1] if found else "")
    lines = map(str.strip, without_comments.split("\n"))
    text = ",".join(line.removeprefix("- ") for line in lines if line.strip("|>-"))
    if text.startswith("[") and text.endswith("]"):
        text = text[1:-1]
    values = (value.strip(" \t'\"") for value in re.findall(_PATTERN, text))
    return [value for value in values if value not in ("", "null", "~")]
