"""Check the four conditions of the bootstrap contract, for a commit or a push."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping

from warmstart.bootstrap.checkout import temporary_workspace
from warmstart.bootstrap.ready import ready_address
from warmstart.bootstrap.result import BootstrapResult, Condition
from warmstart.bootstrap.steps import BootstrapRun
from warmstart.checks.handoff_fix import fill_fields_command, update_handoff_command
from warmstart.errors import WarmstartError
from warmstart.fixes import missing_file_advice
from warmstart.format.vocabulary import is_nothing
from warmstart.git.history import uncommitted_changes
from warmstart.git.local_state import NO_LOG_NOTE
from warmstart.git.refs import branch_matches, branch_name, current_branch
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import (
    Branch,
    base_branch_state,
    base_commits,
    branch_state_at,
    current_branch_state,
)
from warmstart.logbook.conflicts import check_conflict_markers
from warmstart.logbook.items import filled_items
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook, find_logbook, open_logbook
from warmstart.text.secrets import redact
from warmstart.text.terminal import one_line, plural

QUOTE_WIDTH = 100

Push = tuple[str, str]  # the local ref, and its revision


def committed_logbook(repo: Repo) -> Logbook:
    """Return the logbook of the commit that is checked out."""
    snapshot = Commit(repo, repo.head)
    if logbook := find_logbook(repo, snapshot):
        return logbook
    open_logbook(repo)  # raises its own error if there is no logbook on disk either
    raise WarmstartError(
        "bootstrap runs what is committed, and the logbook is not committed yet",
        'git add -A && git commit -m "Add the logbook"',
    )


def prove_commit(
    logbook: Logbook, commit: str, name: str = "", announce: Callable[[str], None] = lambda _: None
) -> BootstrapResult:
    """Check the conditions on `commit`, the tip of branch `name`, which holds `logbook`."""
    address = ready_address(logbook.config.bootstrap)
    state = WorkState(logbook, _branch_state(logbook, commit, name))
    # Read the logbook first: if that raises, no time has been spent on a build.
    progress = _timed(lambda: _check_progress(state))
    next_steps = _timed(lambda: _check_next_steps(state))
    with temporary_workspace(logbook.repo, commit) as workspace:
        steps = BootstrapRun(logbook, workspace, announce)
        start = _timed(lambda: steps.check_start(address))
        test = _timed(steps.check_test)
    conditions = {"start": start, "test": test, "progress": progress, "next": next_steps}
    notes = _notes(logbook.repo, commit, all(condition.met for condition in conditions.values()))
    if workspace.withheld and (start.output or test.output):
        names = ", ".join(workspace.withheld)
        notes.append(f"what a newcomer would lack, such as a virtualenv, was taken out of {names}")
    if any(step.output and not step.log for step in (start, test)):
        notes.append(NO_LOG_NOTE)
    return BootstrapResult(commit, conditions, notes)


def pushes_from_runner(environment: Mapping[str, str]) -> list[Push]:
    """Return the one push that a hook runner names in the environment.

    pre-commit omits the commit when a root commit is pushed.
    """
    ref = environment.get("PRE_COMMIT_LOCAL_BRANCH", "")
    return [(ref, environment.get("PRE_COMMIT_TO_REF") or ref or "HEAD")]


def pushes_from_git(lines: Iterable[str]) -> list[Push]:
    """Parse the pushes that git writes to a pre-push hook's standard input, one to a line."""
    rows = (line.rsplit(None, 3) for line in lines)  # local ref and id, then remote ref and id
    return [(row[0], row[1]) for row in rows if len(row) == 4]


def prove_pushes(repo: Repo, pushes: Iterable[Push]) -> Iterator[BootstrapResult]:
    """Yield a result for each pushed commit that has a logbook. A deletion names no commit."""
    names = {repo.resolve(rev): branch_name(ref) for ref, rev in reversed(list(pushes))}
    for commit, name in names.items():
        if commit and (logbook := find_logbook(repo, Commit(repo, commit))):
            yield prove_commit(logbook, commit, name)


def _check_progress(state: WorkState) -> Condition:
    """Check that the current handoff says what has been done."""
    logbook = state.logbook
    path = state.branch.current
    if failure := _check_readable(logbook, path):
        return failure
    done, pending = (filled_items(logbook.handoff(path), field) for field in ("done", "pending"))
    if done or (pending and "done" not in logbook.config.required_fields):
        return Condition(True, f"{path} lists {len(done)} done and {len(pending)} pending")
    if _says_none(logbook, path, "done"):
        fix = update_handoff_command(state)
    else:
        fix = fill_fields_command(state, path, ["done"])
    return Condition(False, f"{path} does not say what has been done", fix)


def _check_next_steps(state: WorkState) -> Condition:
    """Check that the current handoff names a next step, or says that the work is finished."""
    logbook = state.logbook
    path = state.branch.current
    if failure := _check_readable(logbook, path):
        return failure
    if steps := filled_items(logbook.handoff(path), "next"):
        first = one_line(redact(steps[0].text), QUOTE_WIDTH)
        return Condition(True, f"{path} lists {plural(len(steps), 'step')}, first: {first}")
    if _says_none(logbook, path, "next"):
        return Condition(True, f"{path} says that no step is left")
    fix = fill_fields_command(state, path, ["next"])
    return Condition(False, f"{path} names no next step", fix)


def _says_none(logbook: Logbook, path: str, field: str) -> bool:
    return any(map(is_nothing, logbook.handoff(path).texts(field)))


def _check_readable(logbook: Logbook, path: str) -> Condition | None:
    """Return a failed condition if the handoff is missing, unreadable or has conflict markers."""
    try:
        logbook.require_readable(path)
    except WarmstartError as error:
        return Condition(False, error.cause, error.fix)
    text = logbook.text(path)
    if text is None:
        return Condition(False, *missing_file_advice(logbook.snapshot, path))
    if conflict := next(check_conflict_markers(logbook, path, text), None):
        return Condition(False, f"{path}:{conflict.line}: {conflict.message}", conflict.fix)
    return None


def _branch_state(logbook: Logbook, commit: str, name: str) -> Branch:
    repo = logbook.repo
    if commit == repo.head and name in ("", current_branch(repo)):
        return current_branch_state(logbook)
    if branch_matches(name, logbook.config.base_branches):
        return base_branch_state(logbook, name, commit)
    return branch_state_at(logbook, name, commit, base_commits(logbook))


def _timed(check: Callable[[], Condition]) -> Condition:
    """Run one check, time it, and redact any secret that it quotes from a command or a handoff."""
    start_time = time.monotonic()
    condition = check()
    return condition._replace(
        evidence=one_line(redact(condition.evidence)),
        fix=redact(condition.fix),
        seconds=round(time.monotonic() - start_time, 2),
    )


def _notes(repo: Repo, commit: str, is_met: bool) -> list[str]:
    """Return a note if the user may think that other code was run than `commit`."""
    if commit != repo.head:
        return [] if is_met else ["this commit is not checked out: switch to its branch to fix it"]
    if count := len(uncommitted_changes(repo)):
        return [f"only what is committed was run, without your changes to {plural(count, 'file')}"]
    return [] if is_met else ["only what is committed is run, so commit the fix"]
