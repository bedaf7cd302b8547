"""Recognise routine upkeep: a version bump, new hook pins, or the result of `warmstart update`.

Upkeep is recognised by what changed in each file, so other changes beside it still count as code.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from warmstart.checks.hook_managers import HOOK_CONFIG_PATHS
from warmstart.config import CONFIG_PATH
from warmstart.git.repo import READ_LIMIT, SUBMODULE_MODE
from warmstart.git.snapshots import Commit
from warmstart.text.globs import path_matches

_VERSION_LISTS = ("VERSION", "VERSION.txt", "version.txt", ".release-please-manifest.json")
_MANIFESTS = (
    *_VERSION_LISTS, "package.json", "lerna.json", "deno.json", "deno.jsonc", "jsr.json",
    "manifest.json", "plugin.json", "tauri.conf.json", "composer.json", "vcpkg.json",
    "pyproject.toml", "setup.cfg", "setup.py", "__init__.py", "__about__.py", "__version__.py",
    "_version.py", "version.*", ".bumpversion.*", "Cargo.toml", "Project.toml", "gleam.toml",
    "pom.xml", "build.gradle", "build.gradle.kts", "gradle.properties", "build.sbt", "*.csproj",
    "*.fsproj", "*.vbproj", "*.nuspec", "Directory.Build.props", "*.gemspec", "*.podspec",
    "mix.exs", "pubspec.yaml", "Chart.yaml", "galaxy.yml", "shard.yml", "*.cabal", "DESCRIPTION",
    "CMakeLists.txt", "meson.build", "build.zig.zon", "CITATION.cff",
)  # fmt: skip
_NUMBER = r"(?<![\d.])\d++(?:\.\d++)++(?:[-+.]?[0-9A-Za-z]++)*+"
_VERSION_KEY = (
    r"(?<![\w-])(?:_*+version_*+|(?:current|app|package|assembly|file|project)_?version"
    r"|version(?:name|prefix)|revision)"
)
_SETS_VALUE = r"""["']?(?:: ?&?\w++(?= =)| string)?[ \t]*+(?::?=|[:>])?[ \t]*+["']?v?"""
# These have a `version` too, but it is another project's.
_DEPENDENCIES = (
    r"(?ms)<(dependency|plugin|parent|PackageReference)\b(?:[^>]*/>|.*?</\1>)"
    r"|^\[[^\]\n]*dependenc[^\]\n]*\].*?(?=^\[|\Z)|^dependencies:.*?(?=^\w|\Z)"
    r"|=[ \t]*\{[^\n]*\}|^[ \t]*(?:id|kotlin|cmake_minimum_required)\b[ (][^\n]*"
)
# A release sets these in a manifest too.
_BUILD_NUMBER_OR_DATE = r"""(?i)\b(?:version_?code|date(?:-released)?)[ :="']++[\d-]++"""

_HOOK_PIN = rf"""(?m)\brev ?[:=] *["']?[^\s"',}}]+["']?(?: +#.*)?|(?<=[=@]){_NUMBER}"""

_ANSWERS = ("/.warmstart/*answers*", "/.copier-answers*warmstart*")
_WIRING = (
    "/.warmstart/", f"!/{CONFIG_PATH}", *_ANSWERS, "/.github/workflows/warmstart*.yml",
    "/init.sh", *HOOK_CONFIG_PATHS,
    "/.gitattributes", "/.mcp.json", "/opencode.json", "/opencode.jsonc",
    "/.opencode/plugins/warmstart.js", "/.claude/settings.json", "/.gemini/settings.json",
    "/.codex/hooks.json", "/.codex/config.toml", "/.cursor/hooks.json", "/.cursor/mcp.json",
    "/.kilo/plugins/warmstart.js", "/.qwen/settings.json", "/.github/hooks/warmstart.json",
    "/.pi/extensions/warmstart.js", "/.pi/mcp.json",
)  # fmt: skip
# The lines that an update may add to files that are otherwise the project's own.
_WIRING_LINES = {
    CONFIG_PATH: (r"(?m)^(?:paths:| +(?:memory|notes): .*|per_file:|#.*)$"),
    ".gitlab-ci.yml": r"(?m)^(?:include:|#.*|.*\.warmstart/.*)$",
}
# An entry of `per_file` that an update drops once its file is listed as notes.
_LOWERED_ERRORS = r"""(?m)^ +"?/.+:\r?\n(?: +[a-z-]+: warning\r?\n)+"""


class _Edit(NamedTuple):
    path: str
    before: str
    after: str

    def is_confined_to(self, pattern: str) -> bool:
        """Return whether the two texts differ, but only in matches of `pattern`."""
        before, after = (re.sub(pattern, "\0", text) for text in (self.before, self.after))
        return self.before != self.after and before == after


def find_upkeep(old: Commit, new: Commit, paths: Sequence[str]) -> dict[str, str]:
    """Return those of `paths` whose change is only upkeep, each with the name of that upkeep."""

    def read_edit(path: str) -> _Edit:
        return _Edit(path, _read_text(old, path), _read_text(new, path))

    manifests = [read_edit(path) for path in paths if path_matches(_MANIFESTS, path)]
    released = {
        version
        for edit in manifests
        for version in _own_versions(edit.path, edit.after) - _own_versions(edit.path, edit.before)
    }
    is_update = any(path_matches(_ANSWERS, path) for path in paths)
    upkeep = {}
    for path in paths:
        if is_update and (path_matches(_WIRING, path) or _only_changes_wiring(read_edit(path))):
            upkeep[path] = "an update of warmstart"
        elif path_matches(HOOK_CONFIG_PATHS, path) and read_edit(path).is_confined_to(_HOOK_PIN):
            upkeep[path] = "a change of hook pins"
        elif released and _is_version_bump(read_edit(path), released):
            upkeep[path] = "a version bump"
    return upkeep


def _read_text(commit: Commit, path: str) -> str:
    """Return a file's text, or "" if there is no file that can be read whole."""
    entry = commit.entry(path)
    data = commit.repo.read_data(entry.oid) if entry and entry.mode != SUBMODULE_MODE else b""
    return data.decode("latin-1") if len(data) < READ_LIMIT else ""


def _own_versions(path: str, text: str) -> set[str]:
    """Return the versions that a manifest gives its own project."""
    if path_matches(_VERSION_LISTS, path):
        return set(re.findall(_NUMBER, text))
    declaration = f"(?i){_VERSION_KEY}{_SETS_VALUE}({_NUMBER})"
    return set(re.findall(declaration, re.sub(_DEPENDENCIES, "", text)))


def _is_version_bump(edit: _Edit, released: set[str]) -> bool:
    """Return whether only version numbers changed, and each became one that is being released.

    In a manifest that may be any number, since a monorepo's packages depend on each other.
    Elsewhere, it must be the value of a name that ends in `version`.
    """
    anywhere = path_matches(_MANIFESTS, edit.path)
    if not edit.is_confined_to(f"{_BUILD_NUMBER_OR_DATE}|{_NUMBER}" if anywhere else _NUMBER):
        return False
    pairs = zip(re.findall(_NUMBER, edit.before), re.finditer(_NUMBER, edit.after), strict=False)
    return all(
        new[0] in released and (anywhere or _follows_version_name(new))
        for old, new in pairs
        if old != new[0]
    )


def _follows_version_name(number: re.Match[str]) -> bool:
    before = number.string[max(number.start() - 40, 0) : number.start()]
    return bool(re.search(rf"(?i)(?:version|release)_*(?! *>){_SETS_VALUE}\Z", before))


def _only_changes_wiring(edit: _Edit) -> bool:
    if not (pattern := _WIRING_LINES.get(edit.path)):
        return False
    kept = re.sub(_LOWERED_ERRORS, lambda old: old[0] * (old[0] in edit.after), edit.before)
    before, after = (re.sub(pattern, "", text).split() for text in (kept, edit.after))
    return before == after
