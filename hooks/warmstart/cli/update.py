"""Move the pin to a newer revision of warmstart, and update the files that came from the template.

Your own files and your edits stay. Needs a clean work tree, and exits with 1 on a conflict.
"""

import argparse
import re

from warmstart.cli.output import print_text
from warmstart.config import ANSWERS_PATH, ANSWERS_PATHS, CONFIG_PATH, UNFINISHED_UPDATE
from warmstart.config_file import read_settings
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.store import open_logbook
from warmstart.rules.hook_managers import COMBINED_HOOK, hook_manager_notes
from warmstart.scaffold.adopt import template_variables
from warmstart.scaffold.git_hooks import install_git_hooks
from warmstart.scaffold.merge import (
    add_config_entries,
    merge_hooks,
    merge_settings,
    seeded_hook_ids,
)
from warmstart.scaffold.plan import Journal, Plan, action_lines, all_or_nothing, format_report
from warmstart.scaffold.pre_commit import PreCommitConfig, find_pin, hook_configs
from warmstart.scaffold.refresh import refresh_routine, refresh_script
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

    Copier updates the files that the template owns. The shared files and the pin are planned here.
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
    _plan_shared_files(plan, rendering, paths.agents)  # before Copier runs, since this may fail
    is_conflict = refresh_routine(plan, paths.agents, base, rendering)
    if not variables["foreign_init"] and paths.init in rendering.files:
        refresh_script(plan, paths.init, base, rendering)
    with all_or_nothing() as journal:
        for path in (*rendering.files, answers_path):
            journal.watch(repo.top / path)
        if (rendering.source.rev, rendering.answers) != (seeded.rev, stored):
            kept = _files_to_keep(plan, base, rendering)
            update_from_template(repo.top, answers_path, rendering.source, answers)
            _restore_linked_files(journal, repo, kept)
        # Copier's own version of the answers file says that the update is unfinished.
        journal.write(repo.top / answers_path, rendering.files[rendering.answers_path])
        plan.apply(journal, repo.top)
        install_git_hooks(repo, journal)
    plan.notes += hook_manager_notes(repo)
    plan.notes += [
        f"`{key}` is recorded, but the files that it went into are yours now: check them."
        for key in _SEED_ONLY_ANSWERS
        if answers.get(key, stored.get(key)) != stored.get(key)
    ]
    status = _status(repo)
    if is_conflict:  # git knows nothing of this one
        status[plan.resolve(paths.agents)] = "UU"
    print_text(_report(status, rendering.source, plan.notes))
    return 1 if "UU" in status.values() else 0


def _files_to_keep(plan: Plan, base: Rendering, rendering: Rendering) -> dict[str, bytes]:
    """Return the template's files that the project has: as edited, or else as newly rendered."""
    return {
        plan.resolve(path): new if old == base.files.get(path) else old
        for path, new in rendering.files.items()
        if (old := plan.disk.read(path)) is not None
    }


def _restore_linked_files(journal: Journal, repo: Repo, kept: dict[str, bytes]) -> None:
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


def _report(status: dict[str, str], source: TemplateSource, notes: list[str]) -> str:
    """Return the report of what the update changed, from the files' `git status` codes."""
    actions = {path: _ACTIONS_BY_STATUS.get(code, "changed") for path, code in status.items()}
    if "CONFLICT" in actions.values():
        notes.append(
            "Your edits and the template's overlap. In each CONFLICT file, choose between the"
            " lines from <<<<<<< to >>>>>>>, then `git add` it."
        )
    elif actions:
        notes.append(f"Now at {source.rev}. Review with `git diff`, then commit.")
    return format_report(action_lines(actions), notes)


def _status(repo: Repo) -> dict[str, str]:
    """Return the `git status` code of each changed path, sorted by path."""
    entries = repo.git_z("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    return dict(sorted((entry[3:], entry[:2].strip()) for entry in entries))  # "XY path"
