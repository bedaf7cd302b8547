"""Run the `check-logbook` hook, which is `check-handoff` and `check-bootstrap` in one process."""

import contextlib
import os
from collections.abc import Callable, Sequence

from warmstart.errors import WarmstartError
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Index
from warmstart.githooks.common import hook_script, open_hook_logbook, open_state


@hook_script("check-logbook", "Run check-handoff and check-bootstrap in one process.")
def main(argv: Sequence[str]) -> int:
    """Check what is staged during a commit, and what is on disk at any other time."""
    if not (logbook := open_hook_logbook()):
        return 0
    state = open_state(logbook)
    # Imported here, so that git works while Python loads the rules.
    from warmstart.checks.wiring import prefetch_ignored_files

    prefetch_ignored_files(logbook.repo)
    from warmstart.checks.contract import check_bootstrap
    from warmstart.checks.select_rules import check_logbook
    from warmstart.logbook.finding import Report, print_report

    if isinstance(logbook.snapshot, Index) and "PRE_COMMIT" in os.environ:
        _install_missing_checkpoint(logbook.repo)
    checks: dict[str, Callable[[], Report]] = {
        "check-handoff": lambda: check_logbook(state),
        "check-bootstrap": lambda: check_bootstrap(logbook),
    }
    skipped = os.environ.get("SKIP", "").replace(",", " ").split()
    reports = [check() for name, check in checks.items() if name not in skipped]
    findings = [finding for report in reports for finding in report.findings]
    return print_report(Report(findings, [note for report in reports for note in report.notes]))


def _install_missing_checkpoint(repo: Repo) -> None:
    """Install the commit-msg hook if only the runner's hooks are there, in time for this commit.

    That is so after a plain `pre-commit install`, or a pull that took `checkpoint` from the config.
    """
    from warmstart.checks.hook_managers import runs_warmstart

    is_usual = os.path.realpath(repo.hooks_dir) == str(repo.common_dir / "hooks")
    if not is_usual or runs_warmstart(repo, os.path.join(repo.hooks_dir, "commit-msg")):
        return
    from warmstart.scaffold.git_hooks import install_git_hooks
    from warmstart.scaffold.plan import all_or_nothing

    # If this fails, `not-wired` says so and the commit goes ahead.
    with contextlib.suppress(WarmstartError, OSError), all_or_nothing() as journal:
        for name in install_git_hooks(repo, journal):
            print(f"warmstart: installed the {name} hook")
