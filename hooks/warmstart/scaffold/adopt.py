"""Plan the seeding of a new project, or the adoption of an existing one.

A project gets the files that it lacks, and additions to those that it has.
"""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from warmstart.checks.gitlab import PIPELINE_PATH
from warmstart.config import ANSWERS_PATH, CONFIG_PATH, HOOK_CONFIG_PATH, LAUNCHER_PATH, Paths
from warmstart.config_file import read_settings
from warmstart.errors import WarmstartError
from warmstart.logbook.ending import has_tests
from warmstart.scaffold.agent_settings import AGENT_SETTINGS_PATHS
from warmstart.scaffold.detect import (
    default_branch,
    find_logbook_paths,
    find_subprojects,
    has_branch,
    has_tests_outside,
    project_name,
    release_branches,
    remote_name,
    script_answers,
    stack_variables,
    stacks_without_code,
)
from warmstart.scaffold.find_notes import find_notes, list_notes
from warmstart.scaffold.merge import (
    ATTRIBUTES_PATH,
    add_config_entries,
    add_line_endings,
    add_routine,
    add_settings,
    config_entries,
    fit_budgets,
    mark_merged,
    merge_hooks,
    merge_settings,
    note_existing_errors,
)
from warmstart.scaffold.ownership import add_originals, existing_files
from warmstart.scaffold.plan import Plan
from warmstart.scaffold.pre_commit import find_pin
from warmstart.scaffold.template import (
    Answers,
    Ask,
    Rendering,
    TemplateSource,
    choose_source,
    find_answers,
    git_url,
    read_answers,
    reject_unknown_answers,
    render_template,
)
from warmstart.shell.init_script import find_syntax_error
from warmstart.text.terminal import abbreviate_list

_DEFAULT_PATHS = Paths()._asdict()
_ROLES = ("agents", "progress", "decisions")
_VERBS = ("setup", "start", "test")
_MERGED_PATHS = (HOOK_CONFIG_PATH, PIPELINE_PATH, *AGENT_SETTINGS_PATHS)


class InitRequest(NamedTuple):
    """Hold the arguments of `init`."""

    folder: Path
    answers: Answers
    url: str | None
    rev: str | None
    ask: Ask
    settings: str  # the text of the file given with `--config`


def plan_adoption(plan: Plan, request: InitRequest, *, first_time: bool) -> Rendering:
    """Plan the files to write.

    On first adoption, also find an existing logbook and list the team's notes.
    """
    variables = template_variables(plan, first_time) | {"probe": str(request.folder)}
    guessed = _guessed_answers(plan)
    mark_merged(plan)
    as_copied = {key: variables[key] for key in ("foreign_init", "no_notes", "probe")}
    earlier = render_recorded(plan, as_copied if guessed else variables)
    unedited, answers = [], request.answers
    if earlier and first_time:
        unedited = _unedited_files(plan, earlier)
        if CONFIG_PATH not in unedited or not (variables["foreign_init"] or "init.sh" in unedited):
            guessed &= {"project_name"}  # the others went into a file that has been edited
        answers = _corrected_branch(plan, earlier) | answers
    if earlier:
        answers = {key: earlier.answers[key] for key in earlier.answers.keys() - guessed} | answers
    paths = _logbook_paths(plan, unedited, first_time)
    variables["has_tests"] = has_tests(plan, plan.repo.files())  # an earlier copy did not know
    base = answers.get("default_branch") or default_branch(plan.repo)
    variables["release_branches"] = releases = (
        release_branches(plan.repo, base) if first_time else []
    )
    rendering = _render(plan, request._replace(answers=answers), earlier, variables, paths)
    reject_unknown_answers(request.answers, rendering)
    if earlier is None or request.answers:
        _reject_broken_commands(rendering.answers)
    _note_answers(plan, earlier, rendering)
    if earlier is None:
        plan.originals.record.start(existing_files(plan, rendering, paths["agents"]))
    add_originals(plan, earlier or rendering)
    for path in unedited:  # from a plain `copier copy`, which detects less: seed them afresh
        plan.originals.add(path, plan.disk.read(path) or b"")
        plan.write(path, None)
    _seed(plan, rendering, paths)
    if earlier is None and request.settings:  # `--config` made the file, so it was not seeded
        add_settings(plan, rendering.files[CONFIG_PATH].decode())
    _configure(plan, rendering, paths, foreign_init=bool(variables["foreign_init"]))
    merge_hooks(plan, rendering)
    merge_settings(plan, rendering, paths["agents"])
    if first_time:
        add_routine(plan, paths["agents"], rendering.files[_DEFAULT_PATHS["agents"]])
        add_line_endings(plan, rendering.files[ATTRIBUTES_PATH])
        _note_release_branches(plan, releases)
        _list_notes(plan, unedited, request.settings)
        fit_budgets(plan)
        note_existing_errors(plan)
    return rendering


def template_variables(plan: Plan, first_time: bool = False) -> Answers:
    """Return what the template needs to know of the project, besides the answers."""
    return {
        "foreign_init": _has_foreign_script(plan, first_time),
        "no_notes": config_entries(plan, "paths").get("notes") == [],
        **_folder_variables(plan, ""),
    }


def _folder_variables(plan: Plan, folder: str) -> Answers:
    return {
        "probe": str(plan.repo.top / folder),
        "without_code": stacks_without_code(plan, folder),
        **stack_variables(plan, folder),
    }


def _has_foreign_script(plan: Plan, first_time: bool) -> bool:
    """Return whether `init.sh` is the project's own, and not the seeded one.

    The seeded script calls the launcher. After adoption the config decides, however the script has
    been rewritten.
    """
    if config_entries(plan, "commands").keys() >= {*_VERBS}:
        return True
    if not first_time or config_entries(plan, "paths").get("init"):
        return False
    script = plan.repo.top / _DEFAULT_PATHS["init"]
    is_ours = script.is_file() and LAUNCHER_PATH.encode() in script.read_bytes()
    return plan.exists(_DEFAULT_PATHS["init"]) and not is_ours


def _reject_broken_commands(answers: Answers) -> None:
    """Raise an error for a setup, start or test command that sh cannot parse."""
    for key in (f"{verb}_command" for verb in _VERBS):
        if fault := find_syntax_error("sh", f"run() {{\n:\n{answers[key]}\n}}\n".encode()):
            raise WarmstartError(
                f"sh cannot read `{key}`: {fault.message}",
                f"run this again with a whole POSIX shell command in -d {key}=...",
            )


def render_recorded(plan: Plan, variables: Answers) -> Rendering | None:
    """Render the recorded answers, if there are any. The hook config's URL overrides theirs."""
    path = find_answers(plan)
    if not (path and (stored := plan.read(path))):
        return None
    source, answers = read_answers(stored, path)
    pin = find_pin(plan) or source
    return render_template(source._replace(url=pin.url), answers, variables)


def _unedited_files(plan: Plan, earlier: Rendering) -> list[str]:
    """Return the files of an earlier copy that are still as rendered, and not behind a symlink."""
    on_disk = (path for path in earlier.files if plan.disk.exists(path))
    on_disk = (path for path in on_disk if plan.spelling(path) == path)
    unlinked = (
        path for path in on_disk if (plan.repo.top / path).resolve() == plan.repo.top / path
    )
    return [path for path in unlinked if plan.read(path) == earlier.files[path]]


def _logbook_paths(plan: Plan, unedited: list[str], first_time: bool) -> dict[str, str]:
    """Return the logbook's paths: those configured, else those found, else the defaults."""
    found = find_logbook_paths(plan, unedited) if first_time else {}
    chosen = _DEFAULT_PATHS | found | config_entries(plan, "paths")
    chosen["handoffs"] = plan.spelling(chosen["handoffs"])
    return {role: chosen[role] for role in (*_ROLES, "handoffs", "memory")}


def _note_release_branches(plan: Plan, found: list[str]) -> None:
    """Name the release branches that the config has taken, so that a wrong guess is seen."""
    listed = read_settings(plan.read_text(CONFIG_PATH)).get("base_branches", ())
    if added := [name for name in found if name in listed]:
        plan.notes.append(
            f"These count as release branches, on which work lands: {abbreviate_list(added, 10)}."
            f" See `base_branches` in {CONFIG_PATH}."
        )


def _list_notes(plan: Plan, seeded: list[str], settings: str) -> None:
    """List the notes in the config and in the report, unless `--config` has chosen them."""
    if "notes" not in read_settings(settings).get("paths", {}):
        list_notes(plan, find_notes(plan, seeded))
    if notes := config_entries(plan, "paths").get("notes"):
        plan.notes.append(
            f"These stay in your own layout, as notes: {abbreviate_list(notes, 10)}. The briefing"
            f" quotes or names them, and `recall` searches them. See `notes` in {CONFIG_PATH}."
        )


def _render(
    plan: Plan,
    request: InitRequest,
    earlier: Rendering | None,
    variables: Answers,
    paths: dict[str, str],
) -> Rendering:
    """Render the template, or reuse the earlier rendering if its inputs are the same."""
    source = _pinned_source(plan, request, earlier)
    variables = variables | {"paths": paths}
    answers = request.answers
    has_default_paths = paths.items() <= _DEFAULT_PATHS.items()
    has_news = variables["has_tests"] or variables["release_branches"]
    if earlier and answers == earlier.answers and has_default_paths and not has_news:
        return earlier
    defaults = _default_answers(plan, foreign_init=variables["foreign_init"])
    if not answers.keys() & {"stack", "test_command"}:
        defaults = _subproject_commands(plan, source, variables) | defaults
    ask = "none" if earlier else request.ask
    return render_template(source, answers, variables, defaults=defaults, ask=ask)


def _default_answers(plan: Plan, *, foreign_init: bool) -> Answers:
    """Return the default answers that the repository suggests."""
    defaults = script_answers(plan, _DEFAULT_PATHS["init"]) if foreign_init else {}
    name = project_name(plan) or remote_name(plan.repo)
    found = {"default_branch": default_branch(plan.repo), "project_name": name}
    return defaults | {key: value for key, value in found.items() if value}


def _subproject_commands(plan: Plan, source: TemplateSource, variables: Answers) -> Answers:
    """Return commands that set up and test each subproject, if the top has no tests to run."""
    if not (folders := find_subprojects(plan)):
        return {}
    top = render_template(source, {}, variables).answers
    # With pip, the top's files often hold only settings, and pytest there would lack the packages.
    if top["test_command"] and (top["stack"] != "python" or has_tests_outside(plan, folders)):
        return {}
    setups, tests = [top["setup_command"]], []
    for folder in folders:
        answers = render_template(source, {}, _folder_variables(plan, folder)).answers
        if answers["test_command"]:
            enter = f"cd {shlex.quote(folder.rstrip('/'))}"
            tests.append(f"({enter} && {answers['test_command']})")
            setups.append(f"({enter} && {answers['setup_command']})")
    if not tests:
        return {}
    return {"setup_command": " && ".join(filter(None, setups)), "test_command": " && ".join(tests)}


def _guessed_answers(plan: Plan) -> set[str]:
    """Return the questions that a plain `copier copy` answered from file names alone."""
    listed = re.search(r"(?m)^# Copied, .*\(guessed: (.*)\)", plan.read_text(CONFIG_PATH))
    return set(listed[1].split()) if listed else set()


def _note_answers(plan: Plan, earlier: Rendering | None, rendering: Rendering) -> None:
    """Confirm the main answers in one line, or name those that differ from an earlier copy's."""
    answers = rendering.answers
    if earlier is None:
        line = "Project: {project_name}. Stack: {stack}. Base branch: {default_branch}."
        plan.notes.append(line.format_map(answers))
    elif changed := [key for key in answers if answers[key] != earlier.answers.get(key)]:
        lines = (f"{key}: {' '.join(str(answers[key]).split()) or 'none'}" for key in changed)
        plan.notes.append("\n  ".join(("These answers have changed since the copy:", *lines)))


def _corrected_branch(plan: Plan, earlier: Rendering) -> Answers:
    """Return the real default branch as an answer, if an earlier copy guessed it wrongly.

    A plain `copier copy` cannot ask git, so it may have chosen a branch that does not exist.
    """
    if earlier.answers["default_branch"] != "main" or has_branch(plan.repo, "main"):
        return {}
    return {"default_branch": default_branch(plan.repo) or "main"}


def _pinned_source(plan: Plan, request: InitRequest, earlier: Rendering | None) -> TemplateSource:
    """Return the source to render. A project that has a pin keeps it: only `update` moves that."""
    pin = earlier.source if earlier else find_pin(plan)
    if pin is None:
        return choose_source(request.url, request.rev)
    if request.rev not in (None, pin.rev) or git_url(request.url or pin.url) != pin.url:
        plan.notes.append(f"Kept the project's pin: {pin.url} at {pin.rev}.")
    return pin


def _seed(plan: Plan, rendering: Rendering, paths: dict[str, str]) -> None:
    """Plan the rendered files that the project lacks, at the project's own paths."""
    moved = {_DEFAULT_PATHS[role]: paths[role] for role in _ROLES}
    moved[f"{_DEFAULT_PATHS['handoffs']}/README.md"] = f"{paths['handoffs']}/README.md"
    moved[ANSWERS_PATH] = find_answers(plan) or ANSWERS_PATH
    for name, content in rendering.files.items():
        path = moved.get(name, name)
        if name in _MERGED_PATHS or (plan.exists(path) and name != ANSWERS_PATH):
            continue
        try:
            plan.write(path, content)
        except WarmstartError as error:
            if not name.endswith("SKILL.md"):  # people link these folders to their home
                raise
            plan.notes.append(f"Not wired: {error.cause}")


def _configure(plan: Plan, rendering: Rendering, paths: dict[str, str], foreign_init: bool) -> None:
    """Record in the config any non-default paths, and commands that `init.sh` does not run."""
    custom_paths = {role: path for role, path in paths.items() if path != _DEFAULT_PATHS[role]}
    if new_roles := sorted(custom_paths.keys() - config_entries(plan, "paths").keys()):
        comment = "Where the project already kept its logbook."
        add_config_entries(plan, "paths", custom_paths, comment)
    if foreign_init:
        commands = {verb: rendering.answers[f"{verb}_command"] for verb in _VERBS}
        add_config_entries(plan, "commands", commands)
    if CONFIG_PATH in plan.paths:
        plan.notes += [
            f"Using {custom_paths[role]} in place of {_DEFAULT_PATHS[role]}." for role in new_roles
        ]
        if foreign_init:
            plan.notes.append(f"Left init.sh alone: the commands are in {CONFIG_PATH}.")
