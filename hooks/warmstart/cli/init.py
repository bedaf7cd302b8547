"""Seed a new repository or adopt an existing one, and install the git hooks.

No file is overwritten: the hook config, AGENTS.md and agents' settings are added to, and a logbook
that is kept elsewhere is used where it is. Once that is committed, `init` only installs the hooks.
"""

import argparse
import contextlib
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from warmstart.cache import Cache
from warmstart.cli.output import say
from warmstart.config import ANSWERS_PATH, CONFIG_PATH
from warmstart.errors import WarmstartError
from warmstart.git.repo import NotARepositoryError, Repo, without_repository
from warmstart.git.snapshots import Commit
from warmstart.scaffold.adopt import Request, adopt, changes, closing, preview, report
from warmstart.scaffold.merge import UNMERGED
from warmstart.scaffold.plan import Plan, all_or_nothing
from warmstart.scaffold.pre_commit import advice, install
from warmstart.scaffold.template import parse_answers

# `init`: a git repository, the files, and the hooks; all of it or none.


def find_folder(named: str | None) -> Path:
    """The top of the project: the folder named, or by default the repository around here."""
    folder = Path(named or ".").resolve()
    if folder.exists() and not folder.is_dir():
        raise WarmstartError(f"{named} is not a folder", "name a folder, new or existing")
    try:
        around = Repo.find(folder) if folder.exists() else None
    except NotARepositoryError:
        if (folder / ".git").exists() or (folder / "HEAD").exists():
            raise
        return folder
    if around is None or around.top == folder:
        return folder
    # A home folder that is a repository of dotfiles is not the project.
    if named is None and not (folder / CONFIG_PATH).exists() and around.top != Path.home():
        return around.top
    if around.git("ls-files", "--", str(folder)):
        raise WarmstartError(
            f"{named or folder} is inside {around.top}, and a logbook belongs at the top",
            f"warmstart init {shlex.quote(str(around.top))}",
        )
    return folder


def initialise(request: Request, *, repair: bool = False, dry_run: bool = False) -> str:
    """Seed or adopt the folder. Returns the report."""
    with _repository_or_stand_in(request.folder) as repo:
        plan, settled, rendering = Plan(repo), _is_settled(repo), None
        if settled and request.answers:
            flags = (f"-d {shlex.quote(f'{k}={v}')}" for k, v in request.answers.items())
            fix = f".warmstart/run update {' '.join(flags)}"
            raise WarmstartError("this repository has been seeded already", fix)
        if repair or not settled:
            rendering = adopt(plan, request, first_time=not settled)
        if dry_run:
            return preview(plan)
        lines, changed = changes(plan), plan.verbs()
    with all_or_nothing() as journal:
        if rendering and not (request.folder / ".git").exists():
            journal.watch(request.folder / ".git")
            _git_init(request.folder, rendering.answers["default_branch"])
            lines.insert(0, f"created    a git repository in {request.folder}")
        plan.apply(journal, request.folder)
        repo = Repo.find(request.folder)
        lines += [f"installed  the {name} hook" for name in install(repo, journal)]
    notes = [*plan.notes, *advice(repo)]
    if rendering and lines and not settled:
        notes += closing(repo, rendering, changed)
    return report(lines, notes)


def _is_settled(repo: Repo) -> bool:
    """Whether adoption has been committed, as it has in every teammate's clone."""
    head = Commit(repo, repo.head)
    config = head.read(CONFIG_PATH)
    is_merged = config is not None and not re.search(UNMERGED, config)
    return is_merged and head.exists(ANSWERS_PATH)


@contextlib.contextmanager
def _repository_or_stand_in(folder: Path) -> Iterator[Repo]:
    """Planning writes nothing to the project: no folder, no `.git`, and no cache."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        if (folder / ".git").exists():
            repo = Repo.find(folder)
        else:
            _git_init(scratch, "main")
            top = folder if folder.exists() else scratch
            where = {"GIT_DIR": str(scratch / ".git"), "GIT_WORK_TREE": str(top)}
            repo = Repo(top, without_repository() | where)
        repo.cache = Cache(scratch / ".git" / "cache")
        yield repo


def _git_init(folder: Path, branch: str) -> None:
    argv = ("git", "init", "-q", f"--initial-branch={branch}", str(folder))
    done = subprocess.run(argv, env=without_repository(), capture_output=True)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise WarmstartError(f"`git init` failed: {said}", "put that right, then run this again")


EXAMPLES = (
    "warmstart init my-app",
    "warmstart init --dry-run",
    "warmstart init --defaults -d test_command='make check' -d agents=claude,cursor",
)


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
    request = Request(find_folder(args.dir), parse_answers(args.data), args.source, args.rev, ask)
    say(initialise(request, repair=args.repair, dry_run=args.dry_run))
    return 0
