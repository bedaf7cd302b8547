"""Planning what a project gets: the files that it lacks, and additions to those that it has."""

from pathlib import Path
from typing import NamedTuple

from warmstart.config import ANSWERS_PATH, CONFIG_PATH, HOOK_CONFIG_PATH, Paths
from warmstart.errors import WarmstartError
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
    facts = {"probe": str(request.folder), "foreign_init": _has_foreign_script(plan)}
    facts |= hints.stack_facts(plan)
    earlier = _earlier_copy(plan, facts)
    untouched = _untouched(plan, earlier) if earlier and first_time else []
    paths = _paths(plan, untouched, first_time)
    rendering = _render(plan, request, earlier, facts, paths)
    for path in untouched:  # a plain `copier copy` knew less: seed these anew, or not at all
        plan.write(path, None)
    _seed(plan, rendering, paths)
    _configure(plan, rendering, paths, foreign_init=bool(facts["foreign_init"]))
    shared.merge_hooks(plan, rendering)
    shared.merge_settings(plan, rendering, paths["agents"])
    if first_time:
        shared.add_routine(plan, paths["agents"], rendering.files[USUAL["agents"]])
        settings.excuse_old_files(plan)
    return rendering


def _has_foreign_script(plan: Plan) -> bool:
    if settings.stated(plan, "paths").get("init") or not plan.exists(USUAL["init"]):
        return settings.stated(plan, "commands").keys() >= {*VERBS}
    script = plan.repo.top / USUAL["init"]
    return not script.is_file() or b"run_test" not in script.read_bytes()


def _earlier_copy(plan: Plan, facts: Answers) -> Rendering | None:
    stored = plan.read(ANSWERS_PATH)
    return render(*read_answers(stored), facts) if stored else None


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
    branch = hints.default_branch(plan.repo)
    defaults = {"default_branch": branch} if branch else {}
    if facts["foreign_init"]:
        defaults |= hints.script_verbs(plan, USUAL["init"])
    answers = dict(earlier.answers) if earlier else {}
    if earlier and plan.repo.head and not hints.has_branch(plan.repo, answers["default_branch"]):
        answers["default_branch"] = branch or answers["default_branch"]
    answers |= request.answers
    source = _source(plan, request, earlier)
    if (
        earlier
        and (source, answers) == (earlier.source, earlier.answers)
        and paths.items() <= USUAL.items()
    ):
        return earlier
    ask = request.ask and not earlier
    rendering = render(source, answers, facts | {"paths": paths}, defaults=defaults, ask=ask)
    reject_unknown(request.answers, rendering)
    return rendering


def _source(plan: Plan, request: Request, earlier: Rendering | None) -> Source:
    """A project that has a pin keeps it: moving that is for `update`."""
    known = earlier.source if earlier else hook_config.read_pin(plan.read(HOOK_CONFIG_PATH))
    return known or sources.choose(request.url, request.rev)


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
