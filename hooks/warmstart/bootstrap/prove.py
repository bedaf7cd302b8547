"""Check all four conditions, for a commit or a push."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping

from warmstart.bootstrap.checkout import workspace
from warmstart.bootstrap.ready import ready_address
from warmstart.bootstrap.result import BootstrapResult, Condition, Name
from warmstart.bootstrap.steps import BootstrapRun
from warmstart.errors import WarmstartError
from warmstart.fixes import missing_file_advice
from warmstart.git import refs
from warmstart.git.history import uncommitted
from warmstart.git.refs import branch_name
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import Branch, base_commits, current_branch_state, locate_at, on_base
from warmstart.logbook.drift import measure_drift
from warmstart.logbook.ledger import filled_items
from warmstart.logbook.store import Logbook, find_logbook, open_logbook
from warmstart.markdown.vocabulary import is_nothing
from warmstart.rules.content import check_conflict_markers
from warmstart.rules.handoff_fix import fill_fields_command, update_handoff_command
from warmstart.text.secrets import redact
from warmstart.text.terminal import one_line, plural

# Can a newcomer see progress and pick up the next steps? The committed handoff tells.


QUOTE_WIDTH = 100


def can_see_progress(logbook: Logbook, branch: Branch) -> Condition:
    """The current handoff says what has been done."""
    path = branch.current
    if fault := _unreadable(logbook, path):
        return fault
    done, pending = (filled_items(logbook.handoff(path), field) for field in ("done", "pending"))
    if done or (pending and "done" not in logbook.config.required_fields):
        return Condition(True, f"{path} lists {len(done)} done and {len(pending)} pending")
    if _says_none(logbook, path, "done"):
        fix = update_handoff_command(logbook, branch, measure_drift(logbook, branch).commits)
    else:
        fix = fill_fields_command(logbook, branch, path, ["done"])
    return Condition(False, f"{path} does not say what has been done", fix)


def can_pick_up(logbook: Logbook, branch: Branch) -> Condition:
    """The current handoff says what to do first, or that the work is finished."""
    path = branch.current
    if fault := _unreadable(logbook, path):
        return fault
    if steps := filled_items(logbook.handoff(path), "next"):
        first = one_line(redact(steps[0].text), QUOTE_WIDTH)
        return Condition(True, f"{path} lists {plural(len(steps), 'step')}, first: {first}")
    if _says_none(logbook, path, "next"):
        return Condition(True, f"{path} says that no step is left")
    fix = fill_fields_command(logbook, branch, path, ["next"])
    return Condition(False, f"{path} names no next step", fix)


def _says_none(logbook: Logbook, path: str, field: str) -> bool:
    return any(map(is_nothing, logbook.handoff(path).texts(field)))


def _unreadable(logbook: Logbook, path: str) -> Condition | None:
    text = logbook.text(path)
    if text is None:
        return Condition(False, *missing_file_advice(logbook.snapshot, path))
    if conflict := next(check_conflict_markers(logbook.repo, path, text), None):
        return Condition(False, f"{path}:{conflict.line}: {conflict.message}", conflict.fix)
    return None


# Run the whole contract on one commit.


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
) -> BootstrapResult:
    """Judge `commit`, the tip of the branch `name`. `logbook` is the one that it holds."""
    address = ready_address(logbook.config.bootstrap)
    branch = _locate(logbook, commit, name)
    read: dict[Name, Condition] = {  # first: a logbook that cannot be read should cost no build
        "progress": _timed(lambda: can_see_progress(logbook, branch)),
        "next": _timed(lambda: can_pick_up(logbook, branch)),
    }
    with workspace(logbook.repo, commit) as space:
        trial = BootstrapRun(logbook, space, announce)
        start, test = _timed(lambda: trial.can_start(address)), _timed(trial.can_test)
    conditions: dict[Name, Condition] = {"start": start, "test": test, **read}
    notes = _notes(logbook.repo, commit, all(each.met for each in conditions.values()))
    if space.withheld and (start.output or test.output):
        names = ", ".join(space.withheld)
        notes.append(f"what a newcomer would lack, such as a virtualenv, was taken out of {names}")
    return BootstrapResult(commit, conditions, notes)


def _locate(logbook: Logbook, commit: str, name: str) -> Branch:
    repo = logbook.repo
    if commit == repo.head and name in ("", refs.current_branch(repo)):
        return current_branch_state(logbook)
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


# Which commits a push sends.


Push = tuple[str, str]  # the local ref, and its revision


def from_runner(environment: Mapping[str, str]) -> list[Push]:
    """A hook runner names one ref; pre-commit omits its commit when a root commit is pushed."""
    ref = environment.get("PRE_COMMIT_LOCAL_BRANCH", "")
    return [(ref, environment.get("PRE_COMMIT_TO_REF") or ref or "HEAD")]


def pushed_from_git(lines: Iterable[str]) -> list[Push]:
    """Git itself writes a line for each ref to the hook's standard input."""
    return [(words[0], words[1]) for line in lines if len(words := line.rsplit(None, 3)) == 4]


def prove_pushes(repo: Repo, pushes: Iterable[Push]) -> Iterator[BootstrapResult]:
    """One proof for each commit that has a logbook. A deletion names no commit."""
    names = {repo.resolve(rev): branch_name(ref) for ref, rev in reversed(list(pushes))}
    for commit, name in names.items():
        if commit and (logbook := find_logbook(repo, Commit(repo, commit))):
            yield prove(logbook, commit, name)
