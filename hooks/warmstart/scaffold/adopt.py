"""Plan a seeding or an adoption, and report it."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from warmstart.config import ANSWERS_PATH, CONFIG_PATH, HOOK_CONFIG_PATH, LAUNCHER_PATH, Paths
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.logbook.store import open_logbook
from warmstart.scaffold import agent_settings
from warmstart.scaffold.detect import (
    default_branch,
    find_logbook_paths,
    has_branch,
    script_verbs,
    stack_facts,
)
from warmstart.scaffold.merge import (
    ATTRIBUTES_PATH,
    PIPELINE_PATH,
    add,
    add_line_endings,
    add_routine,
    excuse_old_files,
    mark_merged,
    merge_hooks,
    merge_settings,
    stated,
)
from warmstart.scaffold.plan import Plan
from warmstart.scaffold.pre_commit import read_pin
from warmstart.scaffold.template import (
    Answers,
    Rendering,
    Source,
    choose,
    git_url,
    read_answers,
    reject_unknown,
    render,
)
from warmstart.shell.init_script import syntax_error

# Planning what a project gets: the files that it lacks, and additions to those that it has.


USUAL = Paths()._asdict()
ROLES = ("agents", "progress", "decisions")
VERBS = ("setup", "start", "test")
MERGED = (HOOK_CONFIG_PATH, PIPELINE_PATH, *agent_settings.SHARED)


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
    facts |= stack_facts(plan)
    mark_merged(plan)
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
    merge_hooks(plan, rendering)
    merge_settings(plan, rendering, paths["agents"])
    if first_time:
        add_routine(plan, paths["agents"], rendering.files[USUAL["agents"]])
        add_line_endings(plan, rendering.files[ATTRIBUTES_PATH])
        excuse_old_files(plan)
    return rendering


def _has_foreign_script(plan: Plan, first_time: bool) -> bool:
    """Ours calls the launcher. Once adopted, the config says, however the script is rewritten."""
    if stated(plan, "commands").keys() >= {*VERBS}:
        return True
    if not first_time or stated(plan, "paths").get("init"):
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
    pin = read_pin(plan.read(HOOK_CONFIG_PATH)) or source
    return render(source._replace(url=pin.url), answers, facts)


def _untouched(plan: Plan, earlier: Rendering) -> list[str]:
    on_disk = (path for path in earlier.files if plan.disk.exists(path))
    plain = (path for path in on_disk if (plan.repo.top / path).resolve() == plan.repo.top / path)
    return [path for path in plain if plan.read(path) == earlier.files[path]]


def _paths(plan: Plan, untouched: list[str], search: bool) -> dict[str, str]:
    found = find_logbook_paths(plan, untouched) if search else {}
    chosen = USUAL | found | stated(plan, "paths")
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
    defaults = script_verbs(plan, USUAL["init"]) if foreign_init else {}
    branch = default_branch(plan.repo)
    return defaults | ({"default_branch": branch} if branch else {})


def _corrected(plan: Plan, earlier: Rendering) -> Answers:
    """A plain `copier copy` cannot ask git, and may have guessed at a branch that is not there."""
    if earlier.answers["default_branch"] != "main" or has_branch(plan.repo, "main"):
        return {}
    return _defaults(plan, foreign_init=False)


def _source(plan: Plan, request: Request, earlier: Rendering | None) -> Source:
    """A project that has a pin keeps it: moving that is for `update`."""
    known = earlier.source if earlier else read_pin(plan.read(HOOK_CONFIG_PATH))
    if known is None:
        return choose(request.url, request.rev)
    if request.rev not in (None, known.rev) or git_url(request.url or known.url) != known.url:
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
    if news := sorted(elsewhere.keys() - stated(plan, "paths").keys()):
        add(plan, "paths", elsewhere, "Where the project already kept its logbook.")
    if foreign_init:
        add(plan, "commands", {v: rendering.answers[f"{v}_command"] for v in VERBS})
    if CONFIG_PATH in plan.paths:
        plan.notes += [f"Using {elsewhere[role]} in place of {USUAL[role]}." for role in news]
        if foreign_init:
            plan.notes.append(f"Left init.sh alone: the commands are in {CONFIG_PATH}.")


# What `init` and `update` tell the user.


def changes(plan: Plan) -> list[str]:
    """One line for each file."""
    return [f"{verb:<11}{path}" for path, verb in plan.verbs().items()]


def preview(plan: Plan) -> str:
    """The diff of a dry run."""
    return report([plan.diff().removesuffix("\n")] if plan.paths else [], plan.notes)


def report(lines: list[str], notes: list[str]) -> str:
    """What was done, then each note as a paragraph."""
    return "\n\n".join(
        ("\n".join(lines) or "warmstart: all in place, nothing to change", *dict.fromkeys(notes))
    )


def closing(repo: Repo, rendering: Rendering, changed: dict[str, str]) -> Iterator[str]:
    """What a first adoption leaves for the user to know and to do."""
    if rendering.source.is_local:
        yield (
            f"The pin is {rendering.source.url}, which only this machine can fetch. For teammates"
            f" and CI, replace it with a URL in {HOOK_CONFIG_PATH} and {ANSWERS_PATH}."
        )
    yield from _absent_base(repo, rendering.answers["default_branch"])
    if "codex" in rendering.answers["agents"]:
        yield "Codex runs a project's hooks only after you approve them with /hooks."
    # The steps hold no comments: pasted into zsh, those would be arguments.
    steps = [] if os.path.samefile(repo.top, ".") else [f"cd {shlex.quote(str(repo.top))}"]
    if changed.get(Paths().init) == "created":
        steps.append("./init.sh")
    steps.append(f"git add {_to_stage(repo, rendering, changed)}")
    if ignored := _ignored(repo):
        yield "Git ignores some files that the hooks need, so add those with -f."
        steps.append(f"git add -f {shlex.join(ignored)}")
    yield "\n  ".join(("Next:", *steps, 'git commit -m "Add the warmstart logbook"'))


def _absent_base(repo: Repo, base: str) -> Iterator[str]:
    if not has_branch(repo, base) and repo.try_git("symbolic-ref", "--short", "HEAD") != base:
        yield (
            f"There is no branch {base} here. Fetch it, or give that name to this branch:"
            f"\n  git branch -m {shlex.quote(base)}"
        )


def _ignored(repo: Repo) -> list[str]:
    paths = open_logbook(repo).config.paths
    needed = (paths.agents, paths.progress, paths.decisions, paths.init, CONFIG_PATH, LAUNCHER_PATH)
    hidden = ("--others", "--ignored", "--exclude-standard")
    return repo.git_z("ls-files", "-z", *hidden, "--", *needed, ANSWERS_PATH, HOOK_CONFIG_PATH)


def _to_stage(repo: Repo, rendering: Rendering, changed: dict[str, str]) -> str:
    """Our files alone, since a project with history may have other work in progress."""
    if repo.head is None:
        return "-A"
    pending = repo.git_z("ls-files", "-z", "--modified", "--others", "--exclude-standard")
    ours = {*rendering.files, *changed}
    others = [path for path in pending if path not in ours]
    return shlex.join(sorted(ours & {*pending})) if others else "-A"
