"""Move the pin to a newer revision of warmstart, and update the files that the template owns.

Your own files and your edits stay. Needs a clean work tree, and exits with 1 on a conflict.
"""

import argparse
from typing import NamedTuple

from warmstart.cli.output import say
from warmstart.config import ANSWERS_PATH, HOOK_CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.logbook.store import open_logbook
from warmstart.scaffold import template
from warmstart.scaffold.adopt import report
from warmstart.scaffold.merge import add, merge_hooks, merge_settings
from warmstart.scaffold.plan import Plan, all_or_nothing
from warmstart.scaffold.pre_commit import move_pin, read_pin
from warmstart.scaffold.template import Answers, Rendering, Source, newest, parse_answers

# `update`: the template's files through Copier, then the shared files and the pin.


SEEDED_ONCE = ("project_name", "setup_command", "start_command", "test_command", "default_branch")
VERBS = {"??": "created", "D": "removed", "UU": "CONFLICT"}


class UpdateResult(NamedTuple):
    """What to tell the user, and the files that they must merge by hand."""

    report: str
    conflicts: list[str]


def update(repo: Repo, rev: str | None, answers: Answers) -> UpdateResult:
    """Move to `rev`, by default the newest release, and take in changed answers."""
    plan = Plan(repo)
    seeded, stored = _seeded_from(plan)
    pin = read_pin(plan.read(HOOK_CONFIG_PATH)) or seeded
    if pin.url.removesuffix(".git") != seeded.url.removesuffix(".git"):
        raise WarmstartError(
            f"the hooks come from {pin.url}, but {ANSWERS_PATH} names {seeded.url}",
            f"set `_src_path: git+{pin.url}` in {ANSWERS_PATH}, commit, and run this again",
        )
    target = pin._replace(rev=rev) if rev else newest(pin)
    paths = open_logbook(repo).config.paths
    rendering = template.render(target, stored | answers, {"paths": paths._asdict()})
    template.reject_unknown(answers, rendering)
    _plan_shared(plan, rendering, paths.agents)  # before Copier runs: this must fail first
    with all_or_nothing() as journal:
        for path in rendering.files:
            journal.watch(repo.top / path)
        template.update(repo.top, rendering.source, answers)
        plan.apply(journal, repo.top)
    plan.notes += [
        f"`{key}` is recorded, but the files that it went into are yours now: edit them."
        for key in SEEDED_ONCE
        if answers.get(key, stored.get(key)) != stored.get(key)
    ]
    return _outcome(repo, rendering.source, plan.notes)


def _seeded_from(plan: Plan) -> tuple[Source, Answers]:
    stored = plan.read(ANSWERS_PATH)
    if stored is None:
        raise WarmstartError(
            f"there is nothing to update: {ANSWERS_PATH} is missing", "warmstart init"
        )
    if _status(plan.repo):
        raise WarmstartError(
            "an update needs a clean work tree, so that git can show and undo it",
            "commit your changes, or: git stash --include-untracked",
        )
    return template.read_answers(stored)


def _plan_shared(plan: Plan, rendering: Rendering, agents_path: str) -> None:
    content = plan.read(HOOK_CONFIG_PATH)
    if content and read_pin(content):  # a hook that the team took out stays out
        plan.write(HOOK_CONFIG_PATH, move_pin(content, rendering.source))
    else:
        merge_hooks(plan, rendering)
    merge_settings(plan, rendering, agents_path)
    if rendering.answers.get("memory") == "true":
        add(plan, "paths", {"memory": "docs/memory.jsonl"})


def _outcome(repo: Repo, source: Source, notes: list[str]) -> UpdateResult:
    status = _status(repo)
    conflicts = [path for path, code in status.items() if code == "UU"]
    lines = [f"{VERBS.get(code, 'changed'):<11}{path}" for path, code in status.items()]
    if conflicts:
        notes.append(
            "Your edits and the template's overlap. In each CONFLICT file, choose between the"
            " lines from <<<<<<< to >>>>>>>, then `git add` it."
        )
    elif lines:
        notes.append(f"Now at {source.rev}. Review with `git diff`, then commit.")
    return UpdateResult(report(lines, notes), conflicts)


def _status(repo: Repo) -> dict[str, str]:
    entries = repo.git_z("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    return {entry[3:]: entry[:2].strip() for entry in sorted(entries, key=lambda each: each[3:])}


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
    """Update the repository."""
    outcome = update(Repo.find(), args.rev, parse_answers(args.data))
    say(outcome.report)
    return 1 if outcome.conflicts else 0
