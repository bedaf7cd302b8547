"""Base, head and changes of a pull request, from CI or flags."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from warmstart.config import CONFIG_PATH, Config
from warmstart.errors import WarmstartError
from warmstart.git import refs
from warmstart.git.history import Change, LogEntry, between, log, merge_bases
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import Branch, locate_at, on_base
from warmstart.logbook.store import Logbook, find_logbook, open_logbook

# Finding out which commits a pull request is made of, from CI or from the command line.


FULL_HISTORY = (
    "fetch all history: `fetch-depth: 0` for actions/checkout, `GIT_DEPTH: 0` on GitLab, "
    "or git fetch --unshallow"
)


class PullRequest(NamedTuple):
    """`base` and `head` are revisions. The rest is untrusted text."""

    base: str = ""
    head: str = "HEAD"
    branch: str = ""
    body: str = ""
    queued: bool = False  # in a merge queue, where the body cannot be seen
    target_name: str = ""  # the base's branch, if it is known
    target: str = ""  # the base as its author would name it to git
    from_fork: bool = False


def find_pull_request(repo: Repo, base: str | None, head: str | None) -> PullRequest:
    """What CI describes, overridden by the given revisions, with both resolved to commits."""
    request = _from_github(repo) or _from_gitlab(repo) or PullRequest()
    name = _branch_of(repo, head or "HEAD") if head else request.branch or refs.current_branch(repo)
    head_commit = _commit(repo, head or request.head)
    if base or not request.base:
        base = base or _nearest_base(repo, head_commit, name)
        request = request._replace(base=base, target=base, target_name=_branch_of(repo, base))
    return request._replace(
        base=_commit(repo, request.base), head=head_commit, branch=name or request.branch
    )


def _from_github(repo: Repo) -> PullRequest | None:
    if not (path := os.environ.get("GITHUB_EVENT_PATH")):
        return None
    try:
        event = json.loads(Path(path).read_bytes())
        if "merge_group" in event:
            group = event["merge_group"]
            return PullRequest(str(group["base_sha"]), str(group["head_sha"]), queued=True)
        return _from_event(repo, event["pull_request"]) if "pull_request" in event else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise WarmstartError(
            f"cannot read the event in GITHUB_EVENT_PATH ({type(error).__name__}: {error})",
            "unset that variable, and name the range: warmstart gate --base origin/main",
        ) from None


def _from_event(repo: Repo, event: Any) -> PullRequest:
    """`base.sha` can be older than what GitHub merged with, so it is the last resort."""
    head, target = str(event["head"]["sha"]), str(event["base"].get("ref", ""))
    tracking = f"refs/remotes/origin/{target}"
    if repo.resolve("HEAD^2") == head:
        base = "HEAD^1"
    else:
        base = tracking if repo.resolve(tracking) else str(event["base"]["sha"])
    ours, theirs = ((event[side].get("repo") or {}).get("id") for side in ("base", "head"))
    branch, body = str(event["head"].get("ref", "")), str(event.get("body") or "")
    return _hosted(PullRequest(base, head, branch, body), target, from_fork=ours != theirs)


def _from_gitlab(repo: Repo) -> PullRequest | None:
    def get(name: str) -> str:
        return os.environ.get(f"CI_MERGE_REQUEST_{name}", "")

    if not get("DIFF_BASE_SHA"):
        return None
    tips = (get("TARGET_BRANCH_SHA"), f"refs/remotes/origin/{get('TARGET_BRANCH_NAME')}")
    # A fork's copy of the target branch may be older than the diff's base.
    usable = (t for t in tips if t and _is_ancestor(repo, get("DIFF_BASE_SHA"), t))
    head = get("SOURCE_BRANCH_SHA") or os.environ.get("CI_COMMIT_SHA") or "HEAD"
    base = next(usable, get("DIFF_BASE_SHA"))
    request = PullRequest(base, head, get("SOURCE_BRANCH_NAME"), get("DESCRIPTION"))
    from_fork = get("SOURCE_PROJECT_ID") != get("PROJECT_ID")
    return _hosted(request, get("TARGET_BRANCH_NAME"), from_fork)


def _hosted(request: PullRequest, target: str, from_fork: bool) -> PullRequest:
    """A fork's `origin` may lack the base, and no one knows what else its remotes are called."""
    label = f"origin/{target}" if target and not from_fork else target or request.base
    return request._replace(target_name=target, target=label, from_fork=from_fork)


def _is_ancestor(repo: Repo, old: str, new: str) -> bool:
    return repo.try_git("merge-base", "--is-ancestor", "--end-of-options", old, new) is not None


def _branch_of(repo: Repo, rev: str) -> str:
    full_name = repo.try_git(
        "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", rev
    )
    return refs.branch_name(full_name or "")


def _commit(repo: Repo, rev: str) -> str:
    if oid := repo.resolve(rev):
        return oid
    fix = FULL_HISTORY if repo.is_shallow else "fetch it, or name a commit with --base or --head"
    clone = "shallow clone" if repo.is_shallow else "repository"
    raise WarmstartError(f"this {clone} has no commit `{rev}`", fix)


def _nearest_base(repo: Repo, head: str, name: str) -> str:
    """The base branch that `head` is least ahead of; of several, the one that has moved on most."""

    def distance(ref: refs.Ref) -> tuple[int, int]:
        counts = repo.git("rev-list", "--left-right", "--count", f"{head}...{ref.oid}").split()
        return int(counts[0]), -int(counts[1])

    names = open_logbook(repo).config.base_branches
    others = [ref for ref in refs.branches(repo, names) if ref.full_name != refs.LOCAL + name]
    if not others:
        raise WarmstartError(
            f"there is no base branch to compare with (looked for {', '.join(names)})",
            FULL_HISTORY if repo.is_shallow else "name one: warmstart gate --base REF",
        )
    return min(others, key=distance).full_name


# What a pull request proposes: its commits, its changes and its logbook.


class PullRequestChanges(NamedTuple):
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


def read_proposal(repo: Repo, request: PullRequest) -> PullRequestChanges:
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
    return PullRequestChanges(request, logbook, branch, forks[0], commits, changes)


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
