"""Run the whole contract on one commit."""

import time
from collections.abc import Callable

from warmstart.actions.bootstrap import reading
from warmstart.actions.bootstrap.proof import Condition, Name, Proof
from warmstart.actions.bootstrap.running import Trial
from warmstart.errors import WarmstartError
from warmstart.evidence.bootstrap.ready import ready_address
from warmstart.evidence.bootstrap.workspace import workspace
from warmstart.git import refs
from warmstart.git.changes import uncommitted
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import Branch, base_commits, locate, locate_at, on_base
from warmstart.logbook.store import Logbook, find_logbook, open_logbook
from warmstart.text.terminal import plural


def committed_logbook(repo: Repo) -> Logbook:
    """The logbook of the commit that is checked out."""
    snapshot = Commit(repo, repo.head)
    if logbook := find_logbook(repo, snapshot):
        return logbook
    open_logbook(repo)  # with none on disk either, this says so
    raise WarmstartError(
        "bootstrap runs what is committed, and the logbook is not committed yet",
        'git add -A && git commit -m "Add the logbook"',
    )


def prove(
    logbook: Logbook, commit: str, name: str = "", announce: Callable[[str], None] = lambda _: None
) -> Proof:
    """Judge `commit`, the tip of the branch `name`. `logbook` is the one that it holds."""
    address = ready_address(logbook.config.bootstrap)
    branch = _locate(logbook, commit, name)
    read: dict[Name, Condition] = {  # first: a logbook that cannot be read should cost no build
        "progress": _timed(lambda: reading.can_see_progress(logbook, branch)),
        "next": _timed(lambda: reading.can_pick_up(logbook, branch)),
    }
    with workspace(logbook.repo, commit) as space:
        trial = Trial(logbook, space, announce)
        start, test = _timed(lambda: trial.can_start(address)), _timed(trial.can_test)
    conditions: dict[Name, Condition] = {"start": start, "test": test, **read}
    notes = _notes(logbook.repo, commit, all(each.met for each in conditions.values()))
    if space.withheld and (start.output or test.output):
        names = ", ".join(space.withheld)
        notes.append(f"what a newcomer would lack, such as a virtualenv, was taken out of {names}")
    return Proof(commit, conditions, notes)


def _locate(logbook: Logbook, commit: str, name: str) -> Branch:
    repo = logbook.repo
    if commit == repo.head and name in ("", refs.current_branch(repo)):
        return locate(logbook)
    if refs.fits(name, logbook.config.base_branches):
        return on_base(logbook, name, commit)
    return locate_at(logbook, name, commit, base_commits(logbook))


def _timed(judge: Callable[[], Condition]) -> Condition:
    began = time.monotonic()
    return judge().redacted()._replace(seconds=round(time.monotonic() - began, 2))


def _notes(repo: Repo, commit: str, is_met: bool) -> list[str]:
    if commit != repo.head:
        return [] if is_met else ["this commit is not checked out: switch to its branch to fix it"]
    if count := len(uncommitted(repo)):
        return [f"only what is committed was run, without your changes to {plural(count, 'file')}"]
    return [] if is_met else ["only what is committed is run, so commit the fix"]
