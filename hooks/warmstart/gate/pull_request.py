"""Find a pull request's base and head, from CI or from flags, and read what it changes."""

import json
import os
from pathlib import Path
from typing import Any, Literal, NamedTuple

from warmstart.config import CONFIG_PATH, Config
from warmstart.errors import WarmstartError
from warmstart.git import refs
from warmstart.git.history import (
    Change,
    LogEntry,
    changes_between,
    merge_bases,
    nearest_tip,
    read_log,
    touched_paths,
)
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import Branch, base_branch_state, base_commits, branch_state_at
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook, find_logbook, open_logbook

_FETCH_HISTORY_FIX = (
    "fetch all history: `fetch-depth: 0` for actions/checkout, `GIT_DEPTH: 0` on GitLab, "
    "or git fetch --unshallow"
)
_QUEUED = "a merge queue does not judge again what each pull request's own run has judged"
# These queues test a batch in a pull request of their own: the bot, and how its branch starts.
_QUEUE_BRANCHES = {
    "mergify[bot]": ("mergify/merge-queue/", "tmp-mergify/merge-queue/"),
    "graphite-app[bot]": ("gtmq_",),
}
_CLOSED = "the pull request is closed, so it is skipped"


class PullRequest(NamedTuple):
    """Describe a pull request. `base` and `head` are revisions; the rest is untrusted text."""

    base: str = ""
    head: str = "HEAD"
    branch: str = ""
    body: str = ""
    skip_reason: str = ""  # why the gate does not judge it, if it does not
    target_name: str = ""  # the base's branch, if it is known
    target: str = ""  # the base as its author would name it to git
    from_fork: bool = False
    labels: tuple[str, ...] = ()
    host: Literal["github", "gitlab", ""] = ""  # empty if no CI job describes it
    is_body_cut: bool = False


class PullRequestChanges(NamedTuple):
    """Hold the commits, the changes and the head's state of a pull request.

    The head is read under the base's config, so that a change cannot exempt itself.
    """

    request: PullRequest
    head: WorkState
    merge_base: str
    commits: list[LogEntry]
    changes: list[Change]

    @property
    def logbook(self) -> Logbook:
        """Return the head's logbook."""
        return self.head.logbook

    def touched_paths(self) -> list[str]:
        """Return every changed path, with both names of a renamed file."""
        return touched_paths(self.changes)

    def code_paths(self) -> list[str]:
        """Return the changed code files that differ from the base.

        After a squash merge, a branch's diff still lists what has landed.
        """
        repo = self.logbook.repo
        base, head = Commit(repo, self.request.base), Commit(repo, self.request.head)
        code = filter(self.logbook.is_code, self.touched_paths())
        return [path for path in code if base.entry(path) != head.entry(path)]


def find_pull_request(repo: Repo, base: str | None, head: str | None) -> PullRequest:
    """Return the pull request that CI describes, with `base` and `head` overriding it.

    Both revisions of the result are resolved to commits, unless the pull request is closed.
    """
    request = described_by_ci(repo) or PullRequest()
    if request.skip_reason == _CLOSED:
        if not (base or head):
            return request  # its commits may be gone
        request = PullRequest()
    name = _branch_name_of(repo, head) if head else request.branch or refs.current_branch(repo)
    head_commit = _resolve_commit(repo, head or request.head)
    if base or not request.base:
        base = base or _nearest_base(repo, head_commit, name)
        request = request._replace(base=base, target=base, target_name=_branch_name_of(repo, base))
    return request._replace(
        base=_resolve_commit(repo, request.base), head=head_commit, branch=name or request.branch
    )


def described_by_ci(repo: Repo) -> PullRequest | None:
    """Return the pull request that this CI job runs for, if any. Its revisions are unresolved."""
    return _from_github(repo) or _from_gitlab(repo)


def _from_github(repo: Repo) -> PullRequest | None:
    if not (path := os.environ.get("GITHUB_EVENT_PATH")):
        return None
    try:
        event = json.loads(Path(path).read_bytes())
        if "merge_group" in event:
            group = event["merge_group"]  # it does not have the body, which may hold a waiver
            return PullRequest(str(group["base_sha"]), str(group["head_sha"]), skip_reason=_QUEUED)
        return _from_event(repo, event["pull_request"]) if "pull_request" in event else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise WarmstartError(
            f"cannot read the event in GITHUB_EVENT_PATH ({type(error).__name__}: {error})",
            "unset that variable, and name the range: warmstart gate --base origin/main",
        ) from None


def _from_event(repo: Repo, event: Any) -> PullRequest:
    """Read GitHub's `pull_request` event.

    `base.sha` can be older than what GitHub merged with, so it is the last resort.
    """
    if event.get("state") == "closed":
        return PullRequest(skip_reason=_CLOSED)
    head, target = str(event["head"]["sha"]), str(event["base"].get("ref", ""))
    tracking = f"refs/remotes/origin/{target}"
    if repo.resolve("HEAD^2") == head:
        base = "HEAD^1"
    else:
        base = tracking if repo.resolve(tracking) else str(event["base"]["sha"])
    base_repo, head_repo = ((event[side].get("repo") or {}).get("id") for side in ("base", "head"))
    branch, body = str(event["head"].get("ref", "")), str(event.get("body") or "")
    labels = tuple(str(label["name"]) for label in event.get("labels") or ())
    request = PullRequest(
        base, head, branch, body, from_fork=base_repo != head_repo, labels=labels, host="github"
    )
    # Anyone can name a branch, but not choose the author.
    if branch.startswith(_QUEUE_BRANCHES.get((event.get("user") or {}).get("login", ""), ())):
        request = request._replace(skip_reason=_QUEUED)
    return _with_target(request, target)


def _from_gitlab(repo: Repo) -> PullRequest | None:
    def variable(name: str) -> str:
        return os.environ.get(f"CI_MERGE_REQUEST_{name}", "")

    if not variable("DIFF_BASE_SHA"):
        return None
    tips = (variable("TARGET_BRANCH_SHA"), f"refs/remotes/origin/{variable('TARGET_BRANCH_NAME')}")
    # A fork's copy of the target branch may be older than the diff's base.
    usable = (tip for tip in tips if tip and _is_ancestor(repo, variable("DIFF_BASE_SHA"), tip))
    head = variable("SOURCE_BRANCH_SHA") or os.environ.get("CI_COMMIT_SHA") or "HEAD"
    base = next(usable, variable("DIFF_BASE_SHA"))
    branch, body = variable("SOURCE_BRANCH_NAME"), variable("DESCRIPTION")
    request = PullRequest(base, head, branch, body, host="gitlab")._replace(
        from_fork=variable("SOURCE_PROJECT_ID") != variable("PROJECT_ID"),
        labels=tuple(filter(None, variable("LABELS").split(","))),
        is_body_cut=variable("DESCRIPTION_IS_TRUNCATED") == "true",
    )
    return _with_target(request, variable("TARGET_BRANCH_NAME"))


def _with_target(request: PullRequest, target: str) -> PullRequest:
    """Return the request with its target branch.

    A fork gets the bare name: its `origin` may lack the base, and its other remotes are unknown.
    """
    label = f"origin/{target}" if target and not request.from_fork else target or request.base
    return request._replace(target_name=target, target=label)


def _is_ancestor(repo: Repo, old: str, new: str) -> bool:
    return repo.try_git("merge-base", "--is-ancestor", "--end-of-options", old, new) is not None


def _branch_name_of(repo: Repo, rev: str) -> str:
    options = ("--verify", "--symbolic-full-name", "--end-of-options")
    return refs.branch_name(repo.try_git("rev-parse", *options, rev) or "")


def _resolve_commit(repo: Repo, rev: str) -> str:
    if oid := repo.resolve(rev):
        return oid
    if repo.is_shallow:
        raise WarmstartError(f"this shallow clone has no commit `{rev}`", _FETCH_HISTORY_FIX)
    fix = "fetch it, or name a commit with --base or --head"
    raise WarmstartError(f"this repository has no commit `{rev}`", fix)


def _nearest_base(repo: Repo, head: str, name: str) -> str:
    """Return the base branch, other than the local `name`, that `head` was cut from."""
    names = open_logbook(repo).config.base_branches
    others = [
        ref for ref in refs.base_branches(repo, names) if ref.full_name != refs.LOCAL_PREFIX + name
    ]
    if not others:
        raise WarmstartError(
            f"there is no base branch to compare with (looked for {', '.join(names)})",
            _FETCH_HISTORY_FIX if repo.is_shallow else "name one: warmstart gate --base REF",
        )
    return nearest_tip(repo, head, [ref.full_name for ref in others])


def read_pull_request_changes(repo: Repo, request: PullRequest) -> PullRequestChanges:
    """Read the commits, the changes and the logbook. Raise if the history is too shallow."""
    fork_points = merge_bases(repo, [request.head], [request.base])
    commits = read_log(repo, [request.head, f"^{request.base}"]) if fork_points else []
    if repo.is_shallow and not (fork_points and all(commit.parents for commit in commits)):
        cause = "this clone is too shallow to show where the pull request left its base"
        raise WarmstartError(cause, _FETCH_HISTORY_FIX)
    if not fork_points:
        raise WarmstartError("the base and the head have no commit in common", "check --base")
    changes = changes_between(repo, fork_points[0], request.head)
    logbook = _head_logbook(repo, request, [change.path for change in changes])
    other_bases = _merge_bases_with_all_bases(logbook, request)
    if other_bases and other_bases != fork_points:
        excluded = (f"^{oid}" for oid in (request.base, *other_bases))
        commits = read_log(repo, [request.head, *excluded])
        fork_points, changes = other_bases, changes_between(repo, other_bases[0], request.head)
    branch = _branch_state(logbook, request, (request.base, *other_bases))
    return PullRequestChanges(request, WorkState(logbook, branch), fork_points[0], commits, changes)


def _merge_bases_with_all_bases(logbook: Logbook, request: PullRequest) -> tuple[str, ...]:
    """Return where a release or a hotfix left the base branches.

    What it brings from another base branch is not its own work.
    """
    names = logbook.config.base_branches
    if request.from_fork or not refs.branch_matches(request.target_name, names):
        return ()
    own_names = (request.branch, request.target_name)
    tips = [ref.oid for ref in refs.base_branches(logbook.repo, names) if ref.name not in own_names]
    return merge_bases(logbook.repo, [request.head], [request.base, *tips]) if tips else ()


def _head_logbook(repo: Repo, request: PullRequest, changed: list[str]) -> Logbook:
    """Return the head's logbook, under the base's config.

    A faulty config is refused before it lands, since afterwards only its repair can be judged.
    """
    head = Commit(repo, request.head)
    new = find_logbook(repo, head) if CONFIG_PATH in changed else None
    try:
        old = find_logbook(repo, Commit(repo, request.base))
    except WarmstartError as error:
        if not new:
            raise WarmstartError(f"on the base, {error.cause}", error.fix) from None
        old = None
    if old and new:
        return Logbook(repo, head, _config_after_moves(old, new, changed))
    if logbook := old or new or find_logbook(repo, head):
        paths = logbook.config.paths
        respelled = paths._replace(handoffs=head.spelling(paths.handoffs))
        return Logbook(repo, head, logbook.config._replace(paths=respelled))
    raise WarmstartError(
        f"neither the base nor the head has a logbook: {CONFIG_PATH} is missing",
        "run `warmstart init`, and commit what it writes",
    )


def _config_after_moves(old: Logbook, new: Logbook, changed: list[str]) -> Config:
    """Return the base's config, with the head's `commands` and the new paths of moved files."""
    path_pairs = zip(old.config.paths._asdict().items(), new.config.paths, strict=True)
    non_markdown = [path for path in changed if not path.endswith(".md")]
    moved: dict[str, Any] = {
        name: after
        for (name, before), after in path_pairs
        if isinstance(before, str) and isinstance(after, str) and before and after
        if not new.snapshot.exists(before) and not old.snapshot.exists(after)
        # Code could hide in a folder that the logbook moves to.
        if not any(path.startswith(f"{after}/") for path in non_markdown)
    }
    # The base decides what is notes, or a pull request could exempt its own handoff from the rules.
    renamed = {getattr(old.config.paths, name): after for name, after in moved.items()}
    notes = tuple(renamed.get(path, path) for path in old.config.paths.notes)
    paths = old.config.paths._replace(**moved, notes=notes)
    return old.config._replace(paths=paths, commands=new.config.commands)


def _branch_state(logbook: Logbook, request: PullRequest, bases: tuple[str, ...]) -> Branch:
    # The head is a base branch in a release, or when it is a fork's `main`.
    names = logbook.config.base_branches
    if refs.branch_matches(request.branch, names):
        return base_branch_state(logbook, request.branch, request.head)._replace(bases=bases)
    branch = branch_state_at(logbook, request.branch, request.head, bases)
    has_other_target = request.target_name and not refs.branch_matches(request.target_name, names)
    if has_other_target and request.branch and not branch.own:
        # A merge into an integration branch lands nothing, so `handoff` keeps to the same file.
        own = branch_state_at(logbook, request.branch, request.head, base_commits(logbook)).own
        if own and logbook.read(own) != logbook.at(Commit(logbook.repo, request.base)).read(own):
            squashed = tuple(path for path in branch.squashed if path != own)
            unlanded = (*branch.unlanded, own)
            return branch._replace(own=own, current=own, unlanded=unlanded, squashed=squashed)
    return branch
