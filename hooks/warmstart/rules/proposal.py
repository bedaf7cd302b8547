"""What a pull request proposes: its commits, its changes and its logbook."""

from typing import NamedTuple

from warmstart.config import CONFIG_PATH, Config
from warmstart.errors import WarmstartError
from warmstart.git import refs
from warmstart.git.changes import Change, between
from warmstart.git.history import LogEntry, log, merge_bases
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import Branch, locate_at, on_base
from warmstart.logbook.store import Logbook, find_logbook
from warmstart.rules.pull_request import FULL_HISTORY, PullRequest


class Proposal(NamedTuple):
    """The logbook is the head's, under the base's config: a change cannot exempt itself."""

    request: PullRequest
    logbook: Logbook
    branch: Branch
    fork: str
    commits: list[LogEntry]
    changes: list[Change]

    def touched(self) -> list[str]:
        """Every path that it changes, with both names of a renamed file."""
        return list(dict.fromkeys(path for c in self.changes for path in (c.path, c.old_path)))

    def code(self) -> list[str]:
        """The code that it changes. A branch that was squashed still lists what has landed."""
        repo = self.logbook.repo
        base, head = Commit(repo, self.request.base), Commit(repo, self.request.head)
        code = filter(self.logbook.is_code, self.touched())
        return [path for path in code if base.entry(path) != head.entry(path)]


def read_proposal(repo: Repo, request: PullRequest) -> Proposal:
    """Gather the facts. History too shallow to judge by is an error."""
    forks = merge_bases(repo, [request.head], [request.base])
    commits = log(repo, [request.head, f"^{request.base}"]) if forks else []
    if repo.is_shallow and not (forks and all(commit.parents for commit in commits)):
        cause = "this clone is too shallow to show where the pull request left its base"
        raise WarmstartError(cause, FULL_HISTORY)
    if not forks:
        raise WarmstartError("the base and the head have no commit in common", "check --base")
    changes = between(repo, forks[0], request.head)
    logbook = _logbook(repo, request, [change.path for change in changes])
    if (starts := _on_other_bases(logbook, request)) and starts != forks:
        commits = log(repo, [request.head, *(f"^{oid}" for oid in (request.base, *starts))])
        forks, changes = starts, between(repo, starts[0], request.head)
    branch = _branch(logbook, request, (request.base, *starts))
    return Proposal(request, logbook, branch, forks[0], commits, changes)


def _on_other_bases(logbook: Logbook, request: PullRequest) -> tuple[str, ...]:
    """Where a release or a hotfix left the bases. What it brings from one is not its own work."""
    names = logbook.config.base_branches
    if request.from_fork or not refs.fits(request.target_name, names):
        return ()
    ends = (request.branch, request.target_name)
    tips = [ref.oid for ref in refs.branches(logbook.repo, names) if ref.name not in ends]
    return merge_bases(logbook.repo, [request.head], [request.base, *tips]) if tips else ()


def _logbook(repo: Repo, request: PullRequest, changed: list[str]) -> Logbook:
    """A faulty config is refused before it lands: afterwards, only its repair can be judged."""
    head = Commit(repo, request.head)
    new = find_logbook(repo, head) if CONFIG_PATH in changed else None
    try:
        old = find_logbook(repo, Commit(repo, request.base))
    except WarmstartError as error:
        if not new:
            raise WarmstartError(f"on the base, {error.cause}", error.fix) from None
        old = None
    if old and new:
        return Logbook(repo, head, _after_moves(old, new, changed))
    if logbook := old or new or find_logbook(repo, head):
        return logbook.at(head)
    raise WarmstartError(
        f"neither the base nor the head has a logbook: {CONFIG_PATH} is missing",
        "run `warmstart init`, and commit what it writes",
    )


def _after_moves(old: Logbook, new: Logbook, changed: list[str]) -> Config:
    """The base's config, but for files that have moved to a new name and `init.sh`'s stand-ins."""
    places = zip(old.config.paths._asdict().items(), new.config.paths, strict=True)
    not_prose = [path for path in changed if not path.endswith(".md")]
    moved = {
        name: after
        for (name, before), after in places
        if before and after and not new.snapshot.exists(before) and not old.snapshot.exists(after)
        if not any(path.startswith(f"{after}/") for path in not_prose)  # or code could hide there
    }
    paths = old.config.paths._replace(**moved)
    return old.config._replace(paths=paths, commands=new.config.commands)


def _branch(logbook: Logbook, request: PullRequest, bases: tuple[str, ...]) -> Branch:
    if refs.fits(request.branch, logbook.config.base_branches):  # a release, or a fork's `main`
        return on_base(logbook, request.branch, request.head)._replace(bases=bases)
    return locate_at(logbook, request.branch, request.head, bases)
