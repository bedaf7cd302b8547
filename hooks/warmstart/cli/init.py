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
from warmstart.checks.hook_managers import (
    HOOK_CONFIG_PATHS,
    calls_runner,
    configured_hooks,
    hook_manager_notes,
)
from warmstart.cli.output import print_text
from warmstart.config import ANSWERS_PATH, ANSWERS_PATHS, CONFIG_PATH, LAUNCHER_PATH, Paths
from warmstart.config_file import read_settings
from warmstart.errors import WarmstartError
from warmstart.git.other_repos import init_repository
from warmstart.git.refs import current_branch
from warmstart.git.repo import NotARepositoryError, Repo, env_without_repository
from warmstart.git.snapshots import Commit
from warmstart.logbook.store import find_logbook, open_logbook
from warmstart.scaffold.adopt import InitRequest, plan_adoption, render_recorded
from warmstart.scaffold.detect import has_branch
from warmstart.scaffold.git_hooks import edited_hook_notes, install_git_hooks, protected_hook_notes
from warmstart.scaffold.hook_runner import fetch_manifest
from warmstart.scaffold.merge import UNMERGED_COMMENT, add_settings
from warmstart.scaffold.ownership import files_in_project
from warmstart.scaffold.plan import Plan, action_lines, all_or_nothing, format_report
from warmstart.scaffold.rewire import is_rewirable
from warmstart.scaffold.template import (
    Answers,
    Ask,
    Rendering,
    find_answers,
    format_answer,
    parse_answers,
    reject_unknown_answers,
    render_template,
)
from warmstart.text.lines import read_text_file

EXAMPLES = (
    "warmstart init my-app",
    "warmstart init --dry-run",
    "warmstart init --defaults -d test_command='make check' -d agents=claude,cursor",
    "warmstart init --defaults --data-file house/answers.yml --config house/config.yaml",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("dir", nargs="?", metavar="DIR", help="the project; by default the repository around here")
    add("--defaults", action="store_true", help="ask nothing, as when there is no terminal")
    add("--ask-all", action="store_true", help="also ask what is otherwise detected or assumed")
    add("-d", "--data", action="append", default=[], metavar="KEY=VALUE", help="answer a question")
    add("--data-file", metavar="FILE", help="answer questions from a YAML file; -d overrides it")
    add("--config", metavar="FILE", help="add the settings in this file that the config lacks")
    add(
        "--source",
        metavar="URL",
        help="warmstart's git repository; by default where this came from",
    )
    add("--rev", metavar="REV", help="the tag or commit to pin; by default the one that is running")
    add("--dry-run", action="store_true", help="show the diff, and change nothing")
    add("--repair", action="store_true", help="put back files and hooks that have gone missing")
    add(
        "--summary",
        choices=("no", "only"),
        help="for init.sh: leave out the closing summary and next step, or only print those",
    )


def run(args: argparse.Namespace) -> int:
    """Initialise the folder."""
    can_ask = not args.defaults and sys.stdin.isatty() and sys.stdout.isatty()
    if args.ask_all and not can_ask:
        raise WarmstartError(
            "--ask-all needs a terminal, and cannot go with --defaults",
            "leave it out, and give the answers with -d KEY=VALUE",
        )
    ask: Ask = "all" if args.ask_all else "few" if can_ask else "none"
    answers = parse_answers(args.data, args.data_file)
    settings = _read_config(args.config) if args.config else ""
    request = InitRequest(_project_folder(args.dir), answers, args.source, args.rev, ask, settings)
    if args.summary != "only":
        print_text(_initialise(request, args))
    elif not _is_adopted(repo := Repo.find(request.folder)) and (
        rendering := render_recorded(Plan(repo), {"probe": str(repo.top)})
    ):
        print_text("\n\n".join(_summary(repo, rendering, {})))
    return 0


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


def _initialise(request: InitRequest, args: argparse.Namespace) -> str:
    """Create the repository, the files and the git hooks, all or none. Return the report."""
    with _planning_repo(request.folder) as repo:
        plan, adopted = Plan(repo), _is_adopted(repo)
        rendering = None
        if adopted and request.answers:
            _reject_changed_answers(plan, request.answers)
        if request.settings and (kept := add_settings(plan, request.settings)):
            plan.notes.append(f"Kept the project's own {', '.join(kept)} in {CONFIG_PATH}.")
        if args.repair or not adopted:
            rendering = plan_adoption(plan, request, first_time=not adopted)
        plan.notes += edited_hook_notes(repo)
        if args.dry_run:
            return plan.preview()
        changed = plan.actions()
    lines = action_lines(changed)
    with all_or_nothing() as journal:
        if rendering and not (request.folder / ".git").exists():
            journal.watch(request.folder / ".git")
            init_repository(request.folder, rendering.answers["default_branch"])
            lines.insert(0, f"created    a git repository in {request.folder}")
        plan.apply(journal, request.folder)
        repo = Repo.find(request.folder)
        lines += [_hook_line(repo, name) for name in install_git_hooks(repo, journal)]
        if rendering and changed:
            plan.originals.record.save(repo)
    fetch_manifest(repo)
    notes = [*plan.notes, *hook_manager_notes(repo), *protected_hook_notes(repo)]
    if is_rewirable(repo):
        notes.append("For quicker commits, move to the check-logbook hook: .warmstart/run update")
    if rendering and lines and not adopted:
        notes += _adoption_notes(repo, rendering)
    notes += _setup_notes(repo) if lines else ()
    if rendering and not adopted and args.summary != "no":
        notes += _summary(repo, rendering, changed)
    return format_report(lines, notes)


def _reject_changed_answers(plan: Plan, answers: Answers) -> None:
    """Raise an error unless the answers are those recorded, once Copier has parsed them."""
    if not (recorded := render_recorded(plan, {})):
        return
    wanted = render_template(recorded.source, recorded.answers | answers, {})
    reject_unknown_answers(answers, wanted)
    if changed := [key for key in answers if wanted.answers[key] != recorded.answers[key]]:
        flags = (f"-d {shlex.quote(format_answer(key, answers[key]))}" for key in changed)
        raise WarmstartError(
            f"this repository was seeded already, with a different answer to {', '.join(changed)}",
            f".warmstart/run update {' '.join(flags)}",
        )


def _read_config(path: str) -> str:
    """Return the text of a config file, or raise an error that names its first mistake."""
    text = read_text_file(path)
    try:
        read_settings(text)
    except WarmstartError as error:
        raise WarmstartError(error.cause.replace(CONFIG_PATH, path), error.fix) from None
    return text


def _is_adopted(repo: Repo) -> bool:
    """Return whether adoption has been committed, as it has in every teammate's clone."""
    head = Commit(repo, repo.head)
    config = head.read(CONFIG_PATH)
    is_merged = config is not None and not re.search(UNMERGED_COMMENT, config)
    return is_merged and find_answers(head) is not None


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


def _hook_line(repo: Repo, name: str) -> str:
    if name == "pre-commit" and calls_runner(configured_hooks(repo, name)):
        return f"removed    warmstart's {name} hook, since git's config starts the hook runner"
    return f"installed  the {name} hook"


def _setup_notes(repo: Repo) -> Iterator[str]:
    """Yield the config's setup command, if it has one: no seeded `init.sh` will run that."""
    if (logbook := find_logbook(repo)) and (setup := logbook.config.commands.setup):
        yield f"To set up this checkout and test it:\n  {setup}\n  .warmstart/run verify"


def _adoption_notes(repo: Repo, rendering: Rendering) -> Iterator[str]:
    """Yield the notes to print after a first adoption."""
    if rendering.source.is_local:
        yield (
            f"The pin is {rendering.source.url}, which only this machine can fetch. For teammates"
            f" and CI, replace it with a URL in the hook config and {ANSWERS_PATH}."
        )
    if rendering.source.needs_ssh:
        yield (
            f"The pin is {rendering.source.url}, so each teammate needs an SSH key for it. CI has"
            " none, and tries HTTPS instead: unless that repository is public, give its jobs a"
            " credential."
        )
    base = rendering.answers["default_branch"]
    if not has_branch(repo, base) and current_branch(repo) != base:
        yield (
            f"There is no branch {base} here. Fetch it, or give that name to this branch:"
            f"\n  git branch -m {shlex.quote(base)}"
        )
    if "claude" in rendering.answers["agents"]:
        yield "Start Claude Code at the top of the repository: elsewhere it runs none of the hooks."
    if "codex" in rendering.answers["agents"]:
        yield "Codex runs a project's hooks only after you approve them with /hooks."


def _summary(repo: Repo, rendering: Rendering, changed: dict[str, str]) -> Iterator[str]:
    """Yield what the team now has, and the one next step: `./init.sh`, or else the commit."""
    paths, answers = open_logbook(repo).config.paths, rendering.answers
    lines = [
        f"Your team now has a logbook: {paths.agents}, {paths.progress} and {paths.decisions}."
    ]
    if agents := ", ".join(answers["agents"]):
        lines.append(f"These agents get a briefing from it at the start of a session: {agents}.")
    if answers["ci"] != "none":
        job = "" if answers.get("bootstrap_job") == "false" else ", and tests a fresh checkout"
        lines.append(f"CI rejects a change that lacks a handoff or breaks a decision{job}.")
    yield "\n".join(lines)
    # The steps hold no comments: pasted into zsh, those would be arguments.
    steps = [] if os.path.samefile(repo.top, ".") else [f"cd {shlex.quote(str(repo.top))}"]
    if changed.get(Paths().init) == "created":
        yield f"Next, to set up and test:\n  {' && '.join((*steps, './init.sh'))}"
        return
    steps.append(f"git add {_git_add_arguments(repo, rendering, changed)}")
    if ignored := _ignored_files(repo):
        yield "Git ignores some files that the hooks need, so add those with -f."
        steps.append(f"git add -f {shlex.join(ignored)}")
    if repo.try_git("config", "--type=bool", "core.fileMode") == "false":  # as on Windows
        scripts = [path for path in (LAUNCHER_PATH, Paths().init) if (repo.top / path).is_file()]
        steps.append(f"git add --chmod=+x {shlex.join(scripts)}")
    yield "\n  ".join(("Next, commit it:", *steps, 'git commit -m "Add the warmstart logbook"'))


def _ignored_files(repo: Repo) -> list[str]:
    """Return the untracked files that the hooks need but git ignores."""
    paths = open_logbook(repo).config.paths
    needed = (paths.agents, paths.progress, paths.decisions, paths.init, CONFIG_PATH, LAUNCHER_PATH)
    options = ("--others", "--ignored", "--exclude-standard")
    return repo.git_z("ls-files", "-z", *options, "--", *needed, *ANSWERS_PATHS, *HOOK_CONFIG_PATHS)


def _git_add_arguments(repo: Repo, rendering: Rendering, changed: dict[str, str]) -> str:
    """Return arguments for `git add` that leave out any other work in progress."""
    if repo.head is None:
        return "-A"
    pending = repo.git_z("ls-files", "-z", "--modified", "--others", "--exclude-standard")
    paths = open_logbook(repo).config.paths
    logbook = (paths.agents, paths.progress, paths.decisions, f"{paths.handoffs}/README.md")
    ours = {*rendering.files, *changed, *logbook, *HOOK_CONFIG_PATHS}
    ours |= {Plan(repo).resolve(path) for path in files_in_project(Plan(repo), ours)}
    if not (mixed := {path.split("/")[0] for path in pending if path not in ours}):
        return "-A"
    tops = {path: path.split("/")[0] for path in pending if path in ours}
    return shlex.join(sorted({path if top in mixed else top for path, top in tops.items()}))
