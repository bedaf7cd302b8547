"""Planning what a project gets: the files that it lacks, and additions to those that it has."""

from pathlib import Path
from typing import NamedTuple

from warmstart.config import ANSWERS_PATH, CONFIG_PATH, HOOK_CONFIG_PATH, LAUNCHER_PATH, Paths
from warmstart.errors import WarmstartError
from warmstart.rules.shell.script import syntax_error
from warmstart.scaffold import (
    agent_settings,
    discover,
    gitlab,
    hints,
    hook_config,
    settings,
    shared,
)
from warmstart.scaffold import source as sources
from warmstart.scaffold.plan import Plan
from warmstart.scaffold.source import Source
from warmstart.scaffold.template import Answers, Rendering, read_answers, reject_unknown, render

USUAL = Paths()._asdict()
ROLES = ("agents", "progress", "decisions")
VERBS = ("setup", "start", "test")
MERGED = (HOOK_CONFIG_PATH, gitlab.PIPELINE_PATH, *agent_settings.SHARED)


class Request(NamedTuple):
    """What the user asked of `init`."""

    folder: Path
    answers: Answers
    url: str | None = None
    rev: str | None = None
    ask: bool = False


def adopt(plan: Plan, request: Request, *, first_time: bool) -> Rendering:
    """Fill `plan`. Only the `first_time` are other logbooks looked for, and old faults excused."""
    facts = {"probe": str(request.folder), "foreign_init": _has_foreign_script(plan, first_time)}
    facts |= hints.stack_facts(plan)
    settings.mark_merged(plan)
    earlier = _earlier_copy(plan, facts)
    untouched = []
    if earlier and first_time:
        untouched = _untouched(plan, earlier)
        request = request._replace(answers=_corrected(plan, earlier) | request.answers)
    paths = _paths(plan, untouched, first_time)
    rendering = _render(plan, request, earlier, facts, paths)
    reject_unknown(request.answers, rendering)
    if earlier is None or request.answers:
        _reject_broken_commands(rendering.answers)
    for path in untouched:  # a plain `copier copy` knew less: seed these anew, or not at all
        plan.write(path, None)
    _seed(plan, rendering, paths)
    _configure(plan, rendering, paths, foreign_init=bool(facts["foreign_init"]))
    shared.merge_hooks(plan, rendering)
    shared.merge_settings(plan, rendering, paths["agents"])
    if first_time:
        shared.add_routine(plan, paths["agents"], rendering.files[USUAL["agents"]])
        shared.add_line_endings(plan, rendering.files[shared.ATTRIBUTES_PATH])
        settings.excuse_old_files(plan)
    return rendering


def _has_foreign_script(plan: Plan, first_time: bool) -> bool:
    """Ours calls the launcher. Once adopted, the config says, however the script is rewritten."""
    if settings.stated(plan, "commands").keys() >= {*VERBS}:
        return True
    if not first_time or settings.stated(plan, "paths").get("init"):
        return False
    script = plan.repo.top / USUAL["init"]
    is_ours = script.is_file() and LAUNCHER_PATH.encode() in script.read_bytes()
    return plan.exists(USUAL["init"]) and not is_ours


def _reject_broken_commands(answers: Answers) -> None:
    for key in (f"{verb}_command" for verb in VERBS):
        if fault := syntax_error("sh", f"run() {{\n:\n{answers[key]}\n}}\n".encode()):
            raise WarmstartError(
                f"sh cannot read `{key}`: {fault.what}",
                f"run this again with a whole POSIX shell command in -d {key}=...",
            )


def _earlier_copy(plan: Plan, facts: Answers) -> Rendering | None:
    """What the recorded answers give. The hook config has the last word on where the source is."""
    stored = plan.read(ANSWERS_PATH)
    if not stored:
        return None
    source, answers = read_answers(stored)
    pin = hook_config.read_pin(plan.read(HOOK_CONFIG_PATH)) or source
    return render(source._replace(url=pin.url), answers, facts)


def _untouched(plan: Plan, earlier: Rendering) -> list[str]:
    on_disk = (path for path in earlier.files if plan.disk.exists(path))
    plain = (path for path in on_disk if (plan.repo.top / path).resolve() == plan.repo.top / path)
    return [path for path in plain if plan.read(path) == earlier.files[path]]


def _paths(plan: Plan, untouched: list[str], search: bool) -> dict[str, str]:
    found = discover.find_logbook_paths(plan, untouched) if search else {}
    chosen = USUAL | found | settings.stated(plan, "paths")
    return {role: chosen[role] for role in (*ROLES, "handoffs")}


def _render(
    plan: Plan, request: Request, earlier: Rendering | None, facts: Answers, paths: dict[str, str]
) -> Rendering:
    source, facts = _source(plan, request, earlier), facts | {"paths": paths}
    if earlier is None:
        defaults = _defaults(plan, foreign_init=facts["foreign_init"])
        return render(source, request.answers, facts, defaults=defaults, ask=request.ask)
    answers = earlier.answers | request.answers
    if answers == earlier.answers and paths.items() <= USUAL.items():
        return earlier
    return render(source, answers, facts)


def _defaults(plan: Plan, *, foreign_init: bool) -> Answers:
    defaults = hints.script_verbs(plan, USUAL["init"]) if foreign_init else {}
    branch = hints.default_branch(plan.repo)
    return defaults | ({"default_branch": branch} if branch else {})


def _corrected(plan: Plan, earlier: Rendering) -> Answers:
    """A plain `copier copy` cannot ask git, and may have guessed at a branch that is not there."""
    if earlier.answers["default_branch"] != "main" or hints.has_branch(plan.repo, "main"):
        return {}
    return _defaults(plan, foreign_init=False)


def _source(plan: Plan, request: Request, earlier: Rendering | None) -> Source:
    """A project that has a pin keeps it: moving that is for `update`."""
    known = earlier.source if earlier else hook_config.read_pin(plan.read(HOOK_CONFIG_PATH))
    if known is None:
        return sources.choose(request.url, request.rev)
    if (
        request.rev not in (None, known.rev)
        or sources.git_url(request.url or known.url) != known.url
    ):
        plan.notes.append(f"Kept the project's pin: {known.url} at {known.rev}.")
    return known


def _seed(plan: Plan, rendering: Rendering, paths: dict[str, str]) -> None:
    moved = {USUAL[role]: paths[role] for role in ROLES}
    moved[f"{USUAL['handoffs']}/README.md"] = f"{paths['handoffs']}/README.md"
    for name, content in rendering.files.items():
        path = moved.get(name, name)
        if name in MERGED or (plan.exists(path) and name != ANSWERS_PATH):
            continue
        try:
            plan.write(path, content)
        except WarmstartError as error:
            if not name.endswith("SKILL.md"):  # people link these folders to their home
                raise
            plan.notes.append(f"Not wired: {error.cause}")


def _configure(plan: Plan, rendering: Rendering, paths: dict[str, str], foreign_init: bool) -> None:
    elsewhere = {role: path for role, path in paths.items() if path != USUAL[role]}
    if news := sorted(elsewhere.keys() - settings.stated(plan, "paths").keys()):
        settings.add(plan, "paths", elsewhere, "Where the project already kept its logbook.")
    if foreign_init:
        settings.add(plan, "commands", {v: rendering.answers[f"{v}_command"] for v in VERBS})
    if CONFIG_PATH in plan.paths:
        plan.notes += [f"Using {elsewhere[role]} in place of {USUAL[role]}." for role in news]
        if foreign_init:
            plan.notes.append(f"Left init.sh alone: the commands are in {CONFIG_PATH}.")
