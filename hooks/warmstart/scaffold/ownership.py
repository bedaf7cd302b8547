"""Tell what in a project came from the template, and what is the team's."""

import contextlib
import re
from collections.abc import Iterable, Iterator

from warmstart.checks.gitlab import PIPELINE_PATH
from warmstart.checks.hook_managers import HOOK_CONFIG_PATHS
from warmstart.config import (
    ANSWERS_PATH,
    ANSWERS_PATHS,
    CONFIG_PATH,
    HOOK_CONFIG_PATH,
    LAUNCHER_PATH,
    Paths,
)
from warmstart.errors import WarmstartError
from warmstart.logbook.file_budget import ROUTINE_SECTION
from warmstart.scaffold.agent_settings import AGENT_SETTINGS_PATHS
from warmstart.scaffold.merge import (
    ATTRIBUTES_PATH,
    UNMERGED_COMMENT,
    config_entries,
    seeded_hook_ids,
)
from warmstart.scaffold.plan import Plan, kept_note
from warmstart.scaffold.pre_commit import hook_configs
from warmstart.scaffold.recovery import is_copy
from warmstart.scaffold.template import Rendering, find_answers

SHARED_PATHS = (*AGENT_SETTINGS_PATHS, ATTRIBUTES_PATH, PIPELINE_PATH)

_DEFAULTS = Paths()
_PROJECTS_PATHS = (*_DEFAULTS, *SHARED_PATHS, *HOOK_CONFIG_PATHS, CONFIG_PATH, *ANSWERS_PATHS)


def owned_paths(rendering: Rendering) -> set[str]:
    """Return the files that are the template's alone: the launcher, CI jobs, skills and plugins."""
    paths = rendering.files.keys() - {*_PROJECTS_PATHS}
    return {path for path in paths if not path.endswith("/README.md")}  # of the handoffs


def files_in_project(plan: Plan, paths: Iterable[str]) -> list[str]:
    """Return those of `paths` that are files, and are not linked to outside the work tree."""
    files = []
    for path in sorted(paths):
        with contextlib.suppress(WarmstartError):
            if plan.disk.read(path) is not None:
                files.append(path)
    return files


def existing_files(plan: Plan, rendering: Rendering, agents_path: str) -> dict[str, bytes]:
    """Return the team's files at the paths that `init` seeds or adds to."""
    paths = files_in_project(plan, {*rendering.files, *HOOK_CONFIG_PATHS, agents_path})
    return {
        plan.resolve(path): content
        for path in paths
        if (content := plan.disk.read(path)) is not None
        and not (path in rendering.files and is_copy(content, [rendering.files[path]]))
    }


def add_originals(plan: Plan, rendering: Rendering) -> None:
    """Tell the plan all that `rendering` can give back. Call this before the pin is changed."""
    for path, content in _template_texts(plan, rendering):
        with contextlib.suppress(WarmstartError):  # the plan refuses a link that leads outside
            plan.originals.add(plan.resolve(path), content)


def _template_texts(plan: Plan, rendering: Rendering) -> Iterator[tuple[str, bytes]]:
    """Yield each file of the template, or its part of a file, with its path in the project."""
    files, paths = dict(rendering.files), _DEFAULTS._asdict() | config_entries(plan, "paths")
    if section := re.search(ROUTINE_SECTION.encode(), files.pop(_DEFAULTS.agents)):
        yield paths["agents"], section[0]
    yield paths["init"], files.pop(_DEFAULTS.init, b"")
    yield find_answers(plan) or ANSWERS_PATH, files.pop(ANSWERS_PATH)
    yield from files.items()
    if comment := re.search(UNMERGED_COMMENT, plan.disk.read(CONFIG_PATH) or b""):
        yield CONFIG_PATH, comment[0] + files[CONFIG_PATH]
    for config in hook_configs(plan.disk):
        if config.pin:
            block = type(config)(b"")
            block.add_block(config.pin, seeded_hook_ids(rendering))
            yield config.path, block.content
    yield HOOK_CONFIG_PATH, b"language_version: python3\n" * 3  # for each of the separate ids


def teams_file_note(path: str, fix: str) -> str:
    """Return the note on a file for which `is_teams` holds."""
    return kept_note(path, "it is your own, and did not come from the template", fix)


def is_teams(plan: Plan, path: str, rendered: bytes) -> bool:
    """Return whether the file at one of the template's paths is the team's, and was never seeded.

    Warmstart creates no links, and adds a file only while it writes the answers file.
    """
    resolved, content = plan.resolve(path), plan.disk.read(path) or b""
    if (plan.repo.top / path).is_symlink() or resolved in plan.originals.record.found:
        return True
    if plan.originals.is_from_template(resolved, content):
        return False
    if LAUNCHER_PATH.encode() in rendered and b"warmstart/run" not in content:
        return True
    options = ("-1", "--format=%H", "--no-renames", "--diff-filter=A")
    commit = plan.repo.try_git("log", *options, "--", resolved)
    changed = ("diff-tree", "-r", "--root", "--no-commit-id")
    return bool(commit and not plan.repo.git(*changed, commit, "--", *ANSWERS_PATHS))
