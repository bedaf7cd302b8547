"""Seed a new repository or adopt an existing one, and install the git hooks.

No file is overwritten: the hook config, AGENTS.md and agents' settings are added to, and a logbook
that is kept elsewhere is used where it is. Once that is committed, `init` only installs the hooks.
"""

import argparse
import contextlib
import os
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from warmstart.cache import Cache
from warmstart.cli.output import print_text
from warmstart.config import ANSWERS_PATH, CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.git.repo import NotARepositoryError, Repo, env_without_repository
from warmstart.git.snapshots import Commit
from warmstart.rules.hook_managers import hook_manager_notes
from warmstart.scaffold.adopt import (
    InitRequest,
    action_lines,
    adoption_notes,
    format_preview,
    format_report,
    plan_adoption,
)
from warmstart.scaffold.git_commands import init_repository
from warmstart.scaffold.git_hooks import install_git_hooks
from warmstart.scaffold.hook_runner import fetch_manifest
from warmstart.scaffold.merge import UNMERGED_COMMENT
from warmstart.scaffold.plan import Plan, all_or_nothing
from warmstart.scaffold.rewire import is_rewirable
from warmstart.scaffold.template import parse_answers

EXAMPLES = (
    "warmstart init my-app",
    "warmstart init --dry-run",
    "warmstart init --defaults -d test_command='make check' -d agents=claude,cursor",
)


def _project_folder(argument: str | None) -> Path:
    """Return the top of the project: the folder named, or by default the enclosing repository."""
    folder = Path(argument or ".").resolve()
    if folder.exists() and not folder.is_dir():
        raise WarmstartError(f"{argument} is not a folder", "name a folder, new or existing")
    try:
        enclosing = Repo.find(folder) if folder.exists() else None
    except NotARepositoryError:
        if (folder / ".git").exists() or (folder / "HEAD").exists():
            raise
        return folder
    if enclosing is None or enclosing.top == folder:
        return folder
    # A home folder that is a repository of dotfiles is not the project.
    if argument is None and not (folder / CONFIG_PATH).exists() and enclosing.top != Path.home():
        return enclosing.top
    if enclosing.git("ls-files", "--", str(folder)):
        raise WarmstartError(
            f"{argument or folder} is inside {enclosing.top}, and a logbook belongs at the top",
            f"warmstart init {shlex.quote(str(enclosing.top))}",
        )
    return folder


def _initialise(request: InitRequest, *, repair: bool = False, dry_run: bool = False) -> str:
    """Create the repository, the files and the git hooks, all or none. Return the report."""
    with _planning_repo(request.folder) as repo:
        plan, adopted, rendering = Plan(repo), _is_adopted(repo), None
        if adopted and request.answers:
            flags = (
                f"-d {shlex.quote(f'{key}={value}')}" for key, value in request.answers.items()
            )
            fix = f".warmstart/run update {' '.join(flags)}"
            raise WarmstartError("this repository has been seeded already", fix)
        if repair or not adopted:
            rendering = plan_adoption(plan, request, first_time=not adopted)
        if dry_run:
            return format_preview(plan)
        changed = plan.actions()
    lines = action_lines(changed)
    with all_or_nothing() as journal:
        if rendering and not (request.folder / ".git").exists():
            journal.watch(request.folder / ".git")
            init_repository(request.folder, rendering.answers["default_branch"])
            lines.insert(0, f"created    a git repository in {request.folder}")
        plan.apply(journal, request.folder)
        repo = Repo.find(request.folder)
        if os.access(repo.common_dir, os.W_OK):  # else in a sandbox; `resume` names missing hooks
            lines += [f"installed  the {name} hook" for name in install_git_hooks(repo, journal)]
    fetch_manifest(repo)
    notes = [*plan.notes, *hook_manager_notes(repo)]
    if is_rewirable(repo):
        notes.append("For quicker commits, move to the check-logbook hook: .warmstart/run update")
    if rendering and lines and not adopted:
        notes += adoption_notes(repo, rendering, changed)
    return format_report(lines, notes)


def _is_adopted(repo: Repo) -> bool:
    """Return whether adoption has been committed, as it has in every teammate's clone."""
    head = Commit(repo, repo.head)
    config = head.read(CONFIG_PATH)
    is_merged = config is not None and not re.search(UNMERGED_COMMENT, config)
    return is_merged and head.exists(ANSWERS_PATH)


@contextlib.contextmanager
def _planning_repo(folder: Path) -> Iterator[Repo]:
    """Yield the repository to plan against, with a temporary `.git` if it has none.

    Planning must write nothing to the project: no folder, no `.git` and no cache.
    """
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        if (folder / ".git").exists():
            repo = Repo.find(folder)
        else:
            init_repository(scratch, "main")
            top = folder if folder.exists() else scratch
            git_variables = {"GIT_DIR": str(scratch / ".git"), "GIT_WORK_TREE": str(top)}
            repo = Repo(top, env_without_repository() | git_variables)
        repo.cache = Cache(scratch / ".git" / "cache")
        with contextlib.closing(repo):
            yield repo


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("dir", nargs="?", metavar="DIR", help="the project; by default the repository around here")
    add("--defaults", action="store_true", help="ask nothing, as when there is no terminal")
    add("-d", "--data", action="append", default=[], metavar="KEY=VALUE", help="answer a question")
    add(
        "--source",
        metavar="URL",
        help="warmstart's git repository; by default where this came from",
    )
    add("--rev", metavar="REV", help="the tag or commit to pin; by default the one that is running")
    add("--dry-run", action="store_true", help="show the diff, and change nothing")
    add("--repair", action="store_true", help="put back files and hooks that have gone missing")


def run(args: argparse.Namespace) -> int:
    """Initialise the folder."""
    ask = not args.defaults and sys.stdin.isatty() and sys.stdout.isatty()
    request = InitRequest(
        _project_folder(args.dir), parse_answers(args.data), args.source, args.rev, ask
    )
    print_text(_initialise(request, repair=args.repair, dry_run=args.dry_run))
    return 0
