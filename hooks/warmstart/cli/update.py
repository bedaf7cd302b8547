"""Move the pin to a newer revision of warmstart, and update the files that came from the template.

Your own files and your edits stay. Needs a clean work tree, and exits with 1 on a conflict.
"""

import argparse
import re
import shlex

from warmstart.checks.hook_managers import COMBINED_HOOK, hook_manager_notes
from warmstart.cli.output import print_text
from warmstart.config import (
    ANSWERS_PATH,
    ANSWERS_PATHS,
    CONFIG_PATH,
    LAUNCHER_PATH,
    UNFINISHED_UPDATE,
    Paths,
)
from warmstart.config_file import read_settings
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit, WorkTree
from warmstart.logbook.store import open_logbook
from warmstart.scaffold.adopt import template_variables
from warmstart.scaffold.find_notes import upgrade_notes
from warmstart.scaffold.git_hooks import edited_hook_notes, install_git_hooks, protected_hook_notes
from warmstart.scaffold.hook_runner import install_pin
from warmstart.scaffold.merge import (
    ATTRIBUTES_PATH,
    add_config_entries,
    merge_hooks,
    merge_settings,
    seeded_hook_ids,
)
from warmstart.scaffold.ownership import (
    add_originals,
    files_in_project,
    is_teams,
    owned_paths,
    teams_file_note,
)
from warmstart.scaffold.plan import Plan, UndoJournal, action_lines, all_or_nothing, format_report
from warmstart.scaffold.pre_commit import PreCommitConfig, find_pin, hook_configs
from warmstart.scaffold.refresh import (
    add_config_comments,
    refresh_file,
    refresh_routine,
    refresh_seeded_lines,
)
from warmstart.scaffold.removal import remove_empty_folders
from warmstart.scaffold.rewire import can_rewire, rewire
from warmstart.scaffold.template import (
    Rendering,
    TemplateSource,
    find_answers,
    newest_release,
    parse_answers,
    read_answers,
    reject_unknown_answers,
    render_template,
    update_from_template,
)

_SEED_ONLY_ANSWERS = (
    "project_name",
    "setup_command",
    "start_command",
    "test_command",
    "default_branch",
)
_ACTIONS_BY_STATUS = {"??": "created", "D": "removed", "UU": "CONFLICT"}

EXAMPLES = (
    "warmstart update",
    "warmstart update --rev v0.2.0",
    "warmstart update -d agents=claude,gemini -d mcp=true",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("--rev", metavar="REV", help="a tag or commit; by default the newest release")
    add("-d", "--data", action="append", default=[], metavar="KEY=VALUE", help="change an answer")


def run(args: argparse.Namespace) -> int:
    """Move to the revision asked for, by default the newest release, and apply changed answers.

    Copier updates the template's files that are committed. All else is planned here.
    """
    repo, answers = Repo.find(), parse_answers(args.data)
    plan = Plan(repo)
    answers_path = find_answers(plan) or ANSWERS_PATH
    recorded = _recorded_answers(plan, answers_path)
    seeded, stored = read_answers(recorded, answers_path)
    pin = find_pin(plan) or seeded
    if pin.url.removesuffix(".git") != seeded.url.removesuffix(".git"):
        raise WarmstartError(
            f"the hooks come from {pin.url}, but {answers_path} names {seeded.url}",
            f"set `_src_path: git+{pin.url}` in {answers_path}, commit, and run this again",
        )
    target = pin._replace(rev=args.rev) if args.rev else newest_release(pin)
    paths = open_logbook(repo).config.paths
    variables = template_variables(plan) | {"paths": paths._asdict()}
    rendering = render_template(target, stored | answers, variables)
    reject_unknown_answers(answers, rendering)
    merged, merged_answers = read_answers(_last_merged_answers(repo) or recorded, answers_path)
    base = render_template(pin._replace(rev=merged.rev), merged_answers, variables)
    for each in (base, rendering):
        add_originals(plan, each)
    _plan_shared_files(plan, rendering, paths.agents)  # before Copier runs, since this may fail
    upgrade_notes(plan, paths.notes)
    add_config_comments(plan, rendering)
    readme = f"{paths.handoffs}/README.md"
    refresh_seeded_lines(plan, readme, readme, base, rendering)
    refresh_seeded_lines(plan, paths.agents, Paths().agents, base, rendering)
    is_conflict = refresh_routine(plan, paths.agents, base, rendering)
    if not variables["foreign_init"] and paths.init in rendering.files:
        refresh_file(plan, paths.init, Paths().init, base, rendering)
    if LAUNCHER_PATH.encode() in (plan.read(ATTRIBUTES_PATH) or b""):
        refresh_file(plan, ATTRIBUTES_PATH, ATTRIBUTES_PATH, base, rendering)
    needs_copier = (rendering.source.rev, rendering.answers) != (seeded.rev, stored)
    excluded = _plan_owned_files(plan, base, rendering) if needs_copier else set()
    _reject_edited_answers(plan, answers_path, recorded)
    actions = plan.actions()
    with all_or_nothing() as journal:
        for path in (*base.files, *rendering.files, answers_path):
            journal.watch(repo.top / path)
        if needs_copier:
            _reject_leftover_patches(repo)
            kept = _files_to_keep(plan, base, rendering)
            update_from_template(repo, answers_path, rendering.source, answers, excluded)
            _restore_linked_files(journal, repo, kept)
        # Copier's own version of the answers file says that the update is unfinished.
        journal.write(repo.top / answers_path, rendering.files[ANSWERS_PATH])
        plan.apply(journal, repo.top)
        install_git_hooks(repo, journal)
        plan.originals.record.save(repo)
    remove_empty_folders(plan)
    plan.notes += [*edited_hook_notes(repo), *hook_manager_notes(repo), *protected_hook_notes(repo)]
    plan.notes += [
        f"`{key}` is recorded, but the files that it went into are yours now: check them."
        for key in _SEED_ONLY_ANSWERS
        if answers.get(key, stored.get(key)) != stored.get(key)
    ]
    actions |= {
        path: _ACTIONS_BY_STATUS.get(code, "changed") for path, code in _status(repo).items()
    }
    if is_conflict and plan.resolve(paths.agents) in actions:  # git knows nothing of this one
        actions[plan.resolve(paths.agents)] = "CONFLICT"
    if find_pin(WorkTree(repo)) != pin and actions.get(LAUNCHER_PATH) != "CONFLICT":
        plan.notes += install_pin(repo)
    print_text(_report(dict(sorted(actions.items())), rendering.source, plan.notes))
    return 1 if "CONFLICT" in actions.values() else 0


def _plan_owned_files(plan: Plan, base: Rendering, rendering: Rendering) -> set[str]:
    """Plan the template's files that Copier must not touch, and return their paths.

    Copier overwrites a file, and then takes its edits from git. That is safe only if git has them.
    """
    files = files_in_project(plan, owned_paths(base) | owned_paths(rendering))
    rendered = {
        plan.resolve(path): rendering.files[path] for path in files if path in rendering.files
    }
    excluded = set()
    for path in files:
        resolved, old = plan.resolve(path), base.files.get(path)
        content, is_changed = plan.disk.read(path) or b"", old != rendered.get(resolved)
        if is_teams(plan, path, old or rendering.files[path]):
            excluded.add(path)
            if is_changed:
                plan.notes.append(teams_file_note(path, "check that it still suits you"))
        elif not plan.originals.is_committed(resolved, content):
            excluded.add(path)
            if is_changed or plan.originals.has_file(resolved, content):
                plan.replace(path, rendered.get(resolved))
    return excluded


def _reject_edited_answers(plan: Plan, path: str, recorded: bytes) -> None:
    """Raise an error if the answers file, which every update rewrites, would lose text."""
    content = re.sub(UNFINISHED_UPDATE, b"", recorded)
    if not plan.originals.has_removed_text(plan.resolve(path), content, b""):
        raise WarmstartError(
            f"{path} has edits that git could not restore, and an update rewrites it",
            "commit the file, or take the edits out and give answers with -d KEY=VALUE",
        )


def _reject_leftover_patches(repo: Repo) -> None:
    """Raise an error for ignored `.rej` files, which Copier would take for its own and delete."""
    entries = repo.git_z("status", "--porcelain", "-z", "--ignored")
    if patches := [entry[3:] for entry in entries if re.fullmatch(r"(?s)!! .*\.rej", entry)]:
        raise WarmstartError(
            f"Copier would delete {shlex.join(patches)}, which git could not restore",
            "rename or delete each, then run this again",
        )


def _files_to_keep(plan: Plan, base: Rendering, rendering: Rendering) -> dict[str, bytes]:
    """Return the template's files that the project has: as edited, or else as newly rendered."""
    return {
        plan.resolve(path): new if old == base.files.get(path) else old
        for path, new in rendering.files.items()
        if (old := plan.disk.read(path)) is not None
    }


def _restore_linked_files(journal: UndoJournal, repo: Repo, kept: dict[str, bytes]) -> None:
    """Restore files that Copier deleted under one name, and that a symlink gives another."""
    for path, content in kept.items():
        if not (repo.top / path).exists():
            journal.write(repo.top / path, content)


def _recorded_answers(plan: Plan, path: str) -> bytes:
    """Return the answers file. The work tree must be clean, unless an update is unfinished."""
    stored = plan.read(path)
    if stored is None:
        raise WarmstartError(f"there is nothing to update: {path} is missing", "warmstart init")
    if _status(plan.repo) and not re.search(UNFINISHED_UPDATE, stored):
        raise WarmstartError(
            "an update needs a clean work tree, so that git can show and undo it",
            "commit your changes, or: git stash --include-untracked",
        )
    return stored


def _last_merged_answers(repo: Repo) -> bytes | None:
    """Return the newest committed answers file that `init` or a finished update wrote."""
    for commit in repo.git("log", "--format=%H", "--", *ANSWERS_PATHS).split():
        content = next(filter(None, map(Commit(repo, commit).read, ANSWERS_PATHS)), None)
        if content and not re.search(UNFINISHED_UPDATE, content):
            return content
    return None


def _plan_shared_files(plan: Plan, rendering: Rendering, agents_path: str) -> None:
    """Plan the new pin, and the changes to the files that the project and template share."""
    _plan_hook_configs(plan, rendering)
    merge_settings(plan, rendering, agents_path)
    if rendering.answers.get("memory") == "true":
        seeded = read_settings(rendering.files[CONFIG_PATH].decode())["paths"]
        add_config_entries(plan, "paths", {"memory": seeded["memory"]})


def _plan_hook_configs(plan: Plan, rendering: Rendering) -> None:
    """Plan the new pin, and the hook id that goes with it. A hook that was taken out stays out."""
    repo, configs = plan.repo, hook_configs(plan)
    if not (configs and all(config.pin for config in configs)):
        merge_hooks(plan, rendering)
    has_combined_hook = COMBINED_HOOK in seeded_hook_ids(rendering)
    for config in hook_configs(plan):
        if not config.pin:
            continue
        config.move_pin(rendering.source)
        if has_combined_hook and isinstance(config, PreCommitConfig) and can_rewire(repo, config):
            rewire(repo, config)
            plan.notes.append(
                f"{COMBINED_HOOK} now runs check-handoff and check-bootstrap, and a git hook adds"
                " the checkpoint. Each teammate's git hooks follow at their next commit."
            )
        plan.write(config.path, config.content)


def _report(actions: dict[str, str], source: TemplateSource, notes: list[str]) -> str:
    """Return the report of what the update did to each file."""
    if "CONFLICT" in actions.values():
        notes.append(
            "Your edits and the template's overlap. In each CONFLICT file, choose between the"
            " lines from <<<<<<< to >>>>>>>, then `git add` it."
        )
    elif actions:
        notes.append(f"Now at {source.rev}. Review with `git diff`, then commit.")
    return format_report(action_lines(actions), notes)


def _status(repo: Repo) -> dict[str, str]:
    """Return the `git status` code of each changed path."""
    entries = repo.git_z("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    codes = {entry[3:]: entry[:2].strip() for entry in entries}  # "XY path"
    return {path: code for path, code in codes.items() if not repo.is_nested_work_tree(path)}
