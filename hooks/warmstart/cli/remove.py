"""Take warmstart's hooks, launcher, CI jobs, skills and agent entries out of the repository.

The logbook and init.sh stay, and so do your own hooks and settings. Nothing is staged.
A file with edits that git could not restore is kept, and named.
"""

import argparse

from warmstart.cli.output import print_text
from warmstart.git.repo import Repo
from warmstart.scaffold.git_hooks import kept_hook_notes, our_git_hooks, remove_git_hooks
from warmstart.scaffold.plan import Plan, action_lines, all_or_nothing, format_report
from warmstart.scaffold.removal import plan_removal, remove_empty_folders, remove_local_state

EXAMPLES = ("warmstart remove --dry-run", "warmstart remove")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("--dry-run", action="store_true", help="show the diff, and change nothing")


def run(args: argparse.Namespace) -> int:
    """Remove warmstart, all or not at all."""
    repo = Repo.find()
    plan = Plan(repo)
    plan_removal(plan)
    hooks = [hook.name for hook in our_git_hooks(plan)]
    plan.notes += kept_hook_notes(plan)
    if args.dry_run:
        plan.notes += [f"Would remove warmstart's {name} hook." for name in hooks]
        print_text(plan.preview())
        return 0
    lines = action_lines(plan.actions()) + [f"removed    warmstart's {name} hook" for name in hooks]
    with all_or_nothing() as journal:
        plan.apply(journal, repo.top)
        runner_hooks = remove_git_hooks(plan, journal)
    lines += [f"installed  your runner's {name} hook" for name in runner_hooks]
    remove_empty_folders(plan)
    remove_local_state(repo)
    if plan.paths:
        plan.notes.append("The logbook stays. Review with `git diff`, then commit.")
    print_text(format_report(lines, plan.notes))
    return 0
