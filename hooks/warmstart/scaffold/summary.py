"""What `init` and `update` tell the user."""

import os
import shlex
from collections.abc import Iterator

from warmstart.config import ANSWERS_PATH, CONFIG_PATH, HOOK_CONFIG_PATH, LAUNCHER_PATH, Paths
from warmstart.git.repo import Repo
from warmstart.logbook.store import open_logbook
from warmstart.scaffold import hints
from warmstart.scaffold.plan import Plan
from warmstart.scaffold.template import Rendering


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
    if not hints.has_branch(repo, base) and repo.ask("symbolic-ref", "--short", "HEAD") != base:
        yield (
            f"There is no branch {base} here. Fetch it, or give that name to this branch:"
            f"\n  git branch -m {shlex.quote(base)}"
        )


def _ignored(repo: Repo) -> list[str]:
    paths = open_logbook(repo).config.paths
    needed = (paths.agents, paths.progress, paths.decisions, paths.init, CONFIG_PATH, LAUNCHER_PATH)
    hidden = ("--others", "--ignored", "--exclude-standard")
    return repo.paths("ls-files", "-z", *hidden, "--", *needed, ANSWERS_PATH, HOOK_CONFIG_PATH)


def _to_stage(repo: Repo, rendering: Rendering, changed: dict[str, str]) -> str:
    """Our files alone, since a project with history may have other work in progress."""
    if repo.head is None:
        return "-A"
    pending = repo.paths("ls-files", "-z", "--modified", "--others", "--exclude-standard")
    ours = {*rendering.files, *changed}
    others = [path for path in pending if path not in ours]
    return shlex.join(sorted(ours & {*pending})) if others else "-A"
