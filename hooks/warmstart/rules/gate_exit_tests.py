"""Report a pull request's exit tests: those that are unmet, and those dropped (`exit-dropped`)."""

from collections.abc import Iterator

from warmstart.evidence.exit_tests import exit_progress
from warmstart.fixes import command_then_add, flag_args
from warmstart.git.snapshots import Commit
from warmstart.logbook.plan_file import named_in
from warmstart.rules.finding import Finding
from warmstart.rules.pull_request import PullRequestChanges
from warmstart.text.sanitize import display_line


def check_dropped_exit_tests(pull: PullRequestChanges) -> Iterator[Finding]:
    """Yield a finding for each exit test that the branch's handoff named once, and no longer."""
    logbook, path = pull.logbook, pull.branch.own
    if not path:
        return
    edits = (commit for commit in pull.commits if path in (each.path for each in commit.changes))
    versions = (logbook.at(Commit(logbook.repo, commit.oid)).handoff(path) for commit in edits)
    named = dict.fromkeys(name for handoff in versions for name in named_in(handoff, "exit_tests"))
    kept = named_in(logbook.handoff(path), "exit_tests")
    for name in (display_line(name) for name in named if name not in kept):
        fix = command_then_add(logbook.repo, path, "handoff", *flag_args("--exit-test", name))
        yield Finding("exit-dropped", path, 1, f"the exit test `{name}` was dropped", fix)


def unmet_exit_notes(pull: PullRequestChanges) -> list[str]:
    """Return a note on the unmet exit tests, if there are any. Unfinished work may still land."""
    if not (path := pull.branch.own):
        return []
    progress = exit_progress(pull.logbook, pull.logbook.handoff(path), pull.request.head)
    return [f"exit tests: {progress.describe()}"] if progress.unmet else []
