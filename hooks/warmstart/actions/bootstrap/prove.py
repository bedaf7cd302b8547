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
from warmstart.logbook import branch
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
    handoff = _current_handoff(logbook, commit, name)
    read: dict[Name, Condition] = {  # first: a logbook that cannot be read should cost no build
        "progress": _timed(lambda: reading.can_see_progress(logbook, handoff)),
        "next": _timed(lambda: reading.can_pick_up(logbook, handoff)),
    }
    with workspace(logbook.repo, commit) as space:
        trial = Trial(logbook, space, announce)
        start, test = _timed(lambda: trial.can_start(address)), _timed(trial.can_test)
    notes = _uncommitted_note(logbook.repo, commit)
    if space.withheld and not (start.met and test.met):
        notes.append(f"your own settings were taken out of {', '.join(space.withheld)}")
    return Proof(commit, {"start": start, "test": test, **read}, notes)


def _current_handoff(logbook: Logbook, commit: str, name: str) -> str:
    repo = logbook.repo
    if commit == repo.head and name in ("", refs.current_branch(repo)):
        return branch.locate(logbook).current
    if refs.fits(name, logbook.config.base_branches):
        return logbook.config.paths.progress
    return branch.locate_at(logbook, name, commit, branch.base_commits(logbook)).current


def _timed(judge: Callable[[], Condition]) -> Condition:
    began = time.monotonic()
    return judge().redacted()._replace(seconds=round(time.monotonic() - began, 2))


def _uncommitted_note(repo: Repo, commit: str) -> list[str]:
    count = len(uncommitted(repo)) if commit == repo.head else 0
    return [f"left out, since not committed: changes to {plural(count, 'file')}"] if count else []
