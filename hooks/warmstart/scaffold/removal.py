"""Plan the removal of all that the template gave a project, except the logbook and `init.sh`."""

import contextlib
import json
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

from warmstart.checks.gitlab import JOBS_PATH, PIPELINE_PATH
from warmstart.checks.hook_managers import HOOK_COMMANDS
from warmstart.config import ANSWERS_PATH, CONFIG_PATH, LAUNCHER_PATH, Paths
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.file_budget import ROUTINE_SECTION
from warmstart.scaffold.adopt import render_recorded, template_variables
from warmstart.scaffold.agent_settings import AGENT_SETTINGS_PATHS, merge_agent_settings
from warmstart.scaffold.find_notes import kept_block_notes
from warmstart.scaffold.jsonc_edit import parse_jsonc, rewrite_jsonc
from warmstart.scaffold.merge import config_entries, merge_gitlab_ci
from warmstart.scaffold.ownership import (
    SHARED_PATHS,
    add_originals,
    files_in_project,
    is_teams,
    owned_paths,
    teams_file_note,
)
from warmstart.scaffold.plan import Plan, kept_note
from warmstart.scaffold.pre_commit import PreCommitConfig, hook_configs
from warmstart.scaffold.recovery import delete_seed_record
from warmstart.scaffold.rewire import remove_stage_settings
from warmstart.scaffold.template import Rendering, find_answers
from warmstart.scaffold.yaml_edit import YamlText
from warmstart.text.lines import decode_file, encode_like

_DEFAULTS = Paths()
_STRUCTURED_SUFFIXES = (".json", ".toml", ".yaml", ".yml")

_SECTION = ROUTINE_SECTION.replace("(?s)", r"(?s)(^\r?\n)?")  # with the blank line before it
_HOOK_CALL = r"\.warmstart/run (check-(logbook|handoff|bootstrap)|checkpoint)"
# The lines that `init` tells people to add: to a script, and to lefthook's config.
_HOOK_LINES = (
    rf"^{_HOOK_CALL}( \"\$1\"| && {_HOOK_CALL})?( \|\| exit 1)?\r?\n",
    r"^\[ \$\? -eq 0 \] \|\| exit 1\r?\n(?=\[ ! -e \.warmstart/run \])",
    r"^\[ ! -e \.warmstart/run \] \|\| \{.*\}\r?\n",
    rf"^[\w-]+:\s+commands:\s+warmstart:\s+run: {_HOOK_CALL}.*\n(?!\s*^[ \t]+\S)",
    rf"^ +[\w-]+:\s+run: {_HOOK_CALL}.*\n(?!\s*^ {{6}})",
)
_ADVISED_LINES = "".join(
    f"{call}\n{call} || exit 1\n"
    f"[ $? -eq 0 ] || exit 1\n[ ! -e {LAUNCHER_PATH} ] || {{ {call}; }}\n"
    f"{stage}:\n  commands:\n    warmstart:\n      run: {call}\n"
    for stage, call in HOOK_COMMANDS.items()
)
# What the seeded `init.sh` has the launcher do, and what stands in for it.
_SCRIPT_EDITS = {
    r"^ +\.warmstart/run (init|mcp|resume)\b.*\n": "",
    r"^ *# .*`\.warmstart/run .*\n": "",
    r"^# The (briefing gives|last line is) .*\n": "",
    r"report=\$\(\.warmstart/run verify(?s:.*?)esac(\n.*\$report.*)?": "sh ./init.sh test || true",
}
_LOCAL_FOLDER = ".warmstart/local"
_LOCAL_STATE = (
    "announced", "bootstrap", "handoffs", "runs", "seeded.json", "temp-dirs", "writable",
    "write.lock",
)  # fmt: skip


def plan_removal(plan: Plan) -> None:
    """Plan the removal. A project without an answers file has nothing to remove."""
    paths = _DEFAULTS._asdict() | config_entries(plan, "paths")
    if not (rendering := render_recorded(plan, template_variables(plan) | {"paths": paths})):
        return
    add_originals(plan, rendering)
    _delete_owned_files(plan, rendering)
    for config in hook_configs(plan):
        if isinstance(config, PreCommitConfig) and {"id": "checkpoint"} in config.our_hooks:
            remove_stage_settings(plan.repo, config.yaml)
        config.remove_block()
        _restore(plan, config.path, config.content)
    for path in files_in_project(plan, {*SHARED_PATHS} & {*rendering.files}):
        if plan.resolve(path) != plan.resolve(paths["agents"]):
            _restore_shared_file(plan, path, rendering.files[path].decode())
    _restore(plan, paths["agents"], _edit(plan, paths["agents"], {_SECTION: ""}))
    plan.write(paths["init"], _edit(plan, paths["init"], _SCRIPT_EDITS))
    for path in _files_with(plan, _HOOK_CALL):
        plan.originals.add(plan.resolve(path), _ADVISED_LINES.encode())
        _restore(plan, path, _edit(plan, path, dict.fromkeys(_HOOK_LINES, "")))
    _reject_uncommitted_changes(plan.repo, plan.keep_unrecoverable())
    for path in _others_in_local_folder(plan.repo):
        reason, fix = "warmstart did not write it", "move it, or delete it if you no longer need it"
        plan.notes.append(kept_note(path, reason, fix))
    plan.notes += kept_block_notes(plan, paths["progress"])
    if left := _files_with(plan, re.escape(LAUNCHER_PATH)):
        plan.notes.append(f"These still call {LAUNCHER_PATH}, so edit them: {', '.join(left)}")


def remove_empty_folders(plan: Plan) -> None:
    """Remove the folders that the applied plan has emptied."""
    for path in plan.paths:
        for folder in (plan.repo.top / path).parents[: path.count("/")]:
            with contextlib.suppress(OSError):
                folder.rmdir()


def remove_local_state(repo: Repo) -> None:
    """Delete this work tree's local state, except for the part in the git directory."""
    delete_seed_record(repo)
    for folder in map(Path, repo.state_dirs):
        if folder.is_symlink():
            folder.unlink()
        elif folder == repo.top / _LOCAL_FOLDER and _others_in_local_folder(repo):
            for entry in filter(_is_local_state, list(folder.iterdir())):
                shutil.rmtree(entry, ignore_errors=True) if entry.is_dir() else entry.unlink()
        elif not folder.is_relative_to(repo.git_dir):
            shutil.rmtree(folder, ignore_errors=True)
    with contextlib.suppress(OSError):
        (repo.top / CONFIG_PATH).parent.rmdir()


def _others_in_local_folder(repo: Repo) -> list[str]:
    """Return the paths in the work tree's folder of local state that warmstart did not write."""
    folder = repo.top / _LOCAL_FOLDER
    entries = sorted(folder.iterdir()) if folder.is_dir() and not folder.is_symlink() else []
    others = (entry for entry in entries if not _is_local_state(entry))
    return [f"{_LOCAL_FOLDER}/{entry.name}" for entry in others if entry.name != ".gitignore"]


def _is_local_state(entry: Path) -> bool:
    return entry.name in _LOCAL_STATE or entry.name.startswith(("warmstart-", ".warmstart-"))


def _delete_owned_files(plan: Plan, rendering: Rendering) -> None:
    """Plan to delete the template's own files, but not the team's that have the same paths."""
    plan.replace(find_answers(plan) or ANSWERS_PATH, None)
    for path in files_in_project(plan, {*owned_paths(rendering), CONFIG_PATH}):
        if is_teams(plan, path, rendering.files[path]):
            plan.notes.append(teams_file_note(path, "delete it if you no longer need it"))
        else:
            plan.replace(path, None)


def _reject_uncommitted_changes(repo: Repo, kept: list[str]) -> None:
    """Raise an error if a commit or a stash would let some of the `kept` files be removed."""
    if not (kept and Commit(repo, repo.head).exists(CONFIG_PATH)):
        return
    if unsaved := repo.git_z("diff", "--name-only", "-z", "HEAD", "--", *kept):
        raise WarmstartError(
            f"uncommitted changes would be lost: {', '.join(unsaved)}",
            f"commit them, or: git stash push -- {shlex.join(f':/{path}' for path in unsaved)}",
        )


def _restore_shared_file(plan: Plan, path: str, rendered: str) -> None:
    """Plan a settings file without what `rendered` added to it."""
    content = plan.read(path) or b""
    is_as_found = plan.originals.record.is_as_found(plan.resolve(path), content)
    if is_as_found and LAUNCHER_PATH.encode() not in content:
        return
    text = decode_file(content, path)
    before = decode_file(_before_adoption(plan, path) or b"", path)
    if path == PIPELINE_PATH:
        text = _without_jobs(YamlText(content, path))
        plan.originals.add(plan.resolve(path), merge_gitlab_ci(text.encode()))
    elif path in AGENT_SETTINGS_PATHS and not path.endswith(".md"):
        text = _without_entries(path, text, rendered, before)
    else:
        for line in {*rendered.splitlines()} - {*before.splitlines(), ""}:
            text = re.sub(rf"(?m)^{re.escape(line)}(\r?\n){{1,2}}", "", text)
    _restore(plan, path, encode_like(text, content))


def _without_entries(path: str, text: str, rendered: str, before: str) -> str:
    """Return an agent's settings without warmstart's entries, or the keys that only held them."""
    stripped = merge_agent_settings(path, text, "")
    if stripped == text or path.endswith(".toml"):
        return stripped
    try:
        own = parse_jsonc(before)
    except ValueError:
        own = {}
    return rewrite_jsonc(stripped, _subtract(parse_jsonc(stripped), json.loads(rendered), own))


def _without_jobs(pipeline: YamlText) -> str:
    """Return a GitLab pipeline without the `include` of warmstart's jobs."""
    includes = pipeline.data.get("include")
    ours = [each for each in includes or () if JOBS_PATH in str(each)]
    pipeline.discard(("include",), ours)
    if ours and ours == includes:
        pipeline.remove_key("include")
    return pipeline.text


def _subtract(settings: Any, rendered: Any, before: Any) -> Any:
    """Return `settings` without the values that came from `rendered` and were not in `before`.

    They stay if the project has added others beside them: its own hook may need our `version`.
    """
    if isinstance(settings, list) and isinstance(rendered, list):
        old = before if isinstance(before, list) else [before]
        rest = [item for item in settings if item in old or item not in rendered]
        if rest == old:
            return before
        return settings if rest else []
    if not (isinstance(settings, dict) and isinstance(rendered, dict)):
        return settings
    before = before if isinstance(before, dict) else {}
    kept = {}
    for key, value in settings.items():
        inner = _subtract(value, rendered.get(key), before.get(key))
        if inner or key in before or key not in rendered:
            kept[key] = inner
    own = {key: value for key, value in kept.items() if key in before or value != rendered.get(key)}
    return own if own == before else kept


def _restore(plan: Plan, path: str, content: bytes | None) -> None:
    """Plan `content`, or the file as it was before adoption if they differ only in layout."""
    if content is None or content == plan.read(path):
        return
    before = _before_adoption(plan, path)
    if before and b"\r\n" in content and b"\r\n" not in before:  # git has converted them
        before = before.replace(b"\n", b"\r\n")
    if _without_layout(path, content) == _without_layout(path, before or b""):
        was_there = before is None and plan.resolve(path) in plan.originals.record.found
        content = content if was_there else before
    elif before:  # an addition at the end came after a blank line
        content = content.rstrip() + before.removeprefix(before.rstrip())
    plan.write(path, content)


def _without_layout(path: str, content: bytes) -> list[bytes]:
    """Return a file's lines that are not blank, or its words if it holds structured settings.

    The words leave out the syntax that `init` may have added around its entries. That is a hook
    config's `repos` key, and the dash that makes a single GitLab `include` a list.
    """
    if not path.endswith(_STRUCTURED_SUFFIXES):
        return [line for line in content.splitlines() if line.strip()]
    text = re.sub(rb"(?m)^repos\b *[:=]|^(include:(?:\s|#.*)*+)- ", rb"\1", content)
    return re.findall(rb"[^\s,\[\]{}]+", text)


def _before_adoption(plan: Plan, path: str) -> bytes | None:
    """Return a file as it was last committed without warmstart, or None if it was not there."""
    repo = plan.repo
    revisions = ["HEAD"]
    if Commit(repo, repo.head).exists(LAUNCHER_PATH):
        changes = repo.git("log", "--format=%H^", "-S.warmstart/", "--", plan.resolve(path)).split()
        adoptions = repo.git("log", "--format=%H^", "--diff-filter=A", "--", LAUNCHER_PATH).split()
        revisions = changes + adoptions
    versions = (Commit(repo, repo.resolve(rev)).read(path) for rev in revisions)
    return next((each for each in versions if b".warmstart/" not in (each or b"")), None)


def _edit(plan: Plan, path: str, replacements: dict[str, str]) -> bytes | None:
    """Return a file with each pattern replaced, or None if there is no such file."""
    if (content := plan.read(path)) is None:
        return None
    text = decode_file(content, path)
    for pattern, replacement in replacements.items():
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return encode_like(text, content)


def _files_with(plan: Plan, pattern: str) -> list[str]:
    """Return the files, other than Markdown, that match `pattern` once the plan is applied."""
    found = plan.repo.try_git("grep", "-lIzE", "--untracked", pattern) or ""
    paths = (path for path in found.split("\0") if path and not path.endswith(".md"))
    return [path for path in paths if re.search(pattern.encode(), plan.read(path) or b"")]
