"""Decide which of a project's files are notes, and list them in the config."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence

from warmstart.config import CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.format.document import HANDOFF_BLOCK, marked_ranges, parse_document
from warmstart.format.layout import is_standard_handoff, is_standard_log
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.scaffold.detect import decoding_error, find_note_files
from warmstart.scaffold.merge import add_config_entries, config_entries
from warmstart.scaffold.plan import Plan
from warmstart.scaffold.yaml_edit import YamlText
from warmstart.text.terminal import abbreviate_list

# What earlier releases wrote above the `per_file` entries that lowered an adopted file's errors.
_LOWERED_COMMENT = r"(?m)^(\r?\n)?# What these files lacked when they were adopted\..*\n"
_TEXT_RULES = {"secret", "hidden-text", "conflict-marker"}


def find_notes(plan: Plan, seeded: Collection[str]) -> list[str]:
    """Return the project's own files that are not in warmstart's format."""
    logbook = open_logbook(plan.repo, plan)
    paths = logbook.config.paths
    in_folder = (path for path in logbook.handoff_paths() if not _names_branch(logbook, path))
    others = {*map(plan.resolve, find_note_files(plan.disk, seeded)), *in_folder}
    others -= {paths.progress, paths.decisions, paths.agents}
    for path in sorted(others):
        if error := decoding_error(plan.disk, path):
            others.remove(path)
            plan.notes.append(
                f"Left out of the notes, because it cannot be read: {error.cause}. To have it"
                f" quoted and searched, {error.fix}, and add it to `notes` in {CONFIG_PATH}."
            )
    main = (
        path
        for path in (paths.progress, paths.decisions)
        if plan.disk.read(path) is not None and path not in seeded
    )
    return [
        *(path for path in main if not _is_standard(logbook, path)),
        *sorted(path for path in others if posixpath.dirname(path) != paths.decisions),
    ]


def list_notes(plan: Plan, notes: Sequence[str]) -> None:
    """Write `paths.notes`, unless the config lists some already."""
    config = YamlText(plan.read(CONFIG_PATH) or b"", CONFIG_PATH)
    if notes and config_entries(plan, "paths").get("notes") == []:  # from a plain `copier copy`
        if node := config.node("notes", config.node("paths")):
            config.extend_node(node, list(notes))
        plan.write(CONFIG_PATH, config.content)
    add_config_entries(plan, "paths", {"notes": list(notes)})


def upgrade_notes(plan: Plan, notes: Sequence[str]) -> None:
    """List the notes of a project that an earlier release seeded, and drop their lowered errors."""
    if "notes" in config_entries(plan, "paths"):
        return
    list_notes(plan, notes)
    if notes:
        plan.notes.append(
            f"These are now notes, which are quoted and no longer interpreted: "
            f"{abbreviate_list(notes, 10)}. Record what still holds with `handoff` and `decide`."
        )
    config = YamlText(plan.read(CONFIG_PATH) or b"", CONFIG_PATH)
    lowered = list(_lowered_patterns(config_entries(plan, "per_file"), notes))
    if lowered and len(lowered) == len(config.data["per_file"]):
        config.remove_key("per_file")
        config.splice(0, len(config.text), re.sub(_LOWERED_COMMENT, "", config.text))
    else:
        for pattern in lowered:
            if node := config.node("per_file"):
                config.remove(node, list(config.data["per_file"]).index(pattern))
    plan.write(CONFIG_PATH, config.content)


def kept_block_notes(plan: Plan, progress: str) -> list[str]:
    """Return a note if warmstart's block stays in the team's own progress file."""
    if b"<!-- warmstart: handoff -->" not in (plan.read(progress) or b""):
        return []
    return [
        f"Kept the last handoff in {progress}. To have only your own text there, delete the lines"
        " from `<!-- warmstart: handoff -->` to `<!-- warmstart: end -->`."
    ]


def _lowered_patterns(per_file: dict[str, object], notes: Sequence[str]) -> Iterable[str]:
    """Yield the entries that only lower rules which no longer apply to notes."""
    patterns = {"/" + re.sub(r"[*?\[]", r"[\g<0>]", path) for path in notes}
    for pattern, rules in per_file.items():
        is_lowered = isinstance(rules, dict) and all(
            rule not in _TEXT_RULES and severity == "warning" for rule, severity in rules.items()
        )
        if pattern in patterns and is_lowered:
            yield pattern


def _names_branch(logbook: Logbook, path: str) -> bool:
    """Return whether warmstart wrote a handoff, as before a `remove` or after a plain copy."""
    return "branch" in logbook.handoff(path).metadata


def _is_standard(logbook: Logbook, path: str) -> bool:
    if (text := logbook.text(path)) is None:
        return False
    try:
        if path == logbook.config.paths.decisions:
            return is_standard_log(text)
        has_block = marked_ranges(parse_document(text), HANDOFF_BLOCK)  # left by `remove`
        return not has_block and is_standard_handoff(text, logbook.config)
    except WarmstartError:
        return False
