"""A failed step as a condition: its output, and the likeliest fix."""

from warmstart.actions.bootstrap.proof import Condition
from warmstart.evidence.bootstrap.causes import Cause, causes
from warmstart.evidence.bootstrap.workspace import Workspace
from warmstart.evidence.preview import preview
from warmstart.git.repo import Repo
from warmstart.rules.finding import typed_path

IN_GENERAL = "correct what the output shows; if it works for you, compare with a fresh clone"


def failure(
    space: Workspace, step: str, evidence: str, fix: str = "", otherwise: str = ""
) -> Condition:
    """Without a `fix`, the output is searched for what only the author's machine has.

    `otherwise` is the fix if that finds nothing.
    """
    output = preview(space.log(step), failed=True)
    if not fix and space.absent_submodules:
        evidence += f", and git could not fetch the submodule {space.absent_submodules[0]}"
        fix = "git submodule update --init --recursive"
    if not fix and (cause := next(causes(space.repo, space.top, output), None)):
        fix = _remedy(space.repo, cause)
    shown, log = output.replace(str(space.top), "."), str(space.keep_log(step) or "")
    return Condition(False, evidence, fix or otherwise or IN_GENERAL, shown, log)


def _remedy(repo: Repo, cause: Cause) -> str:
    name = cause.name
    if cause.kind == "not installed":
        return f"setup does not install `{name}`: add it to the project's dependencies, or to setup"
    if cause.setting:
        return f"only your own {name} sets {cause.setting}: give it a default, or have setup set it"
    if cause.kind == "ignored":
        return f"your checkout has {name}, which git ignores: have setup create it"
    state = "has changes that are" if cause.kind == "edited" else "is in your checkout, but"
    return f"{name} {state} not committed: git add {typed_path(repo, name)} && git commit"
