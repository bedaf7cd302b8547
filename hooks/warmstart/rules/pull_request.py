"""Finding out which commits a pull request is made of, from CI or from the command line."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from warmstart.errors import WarmstartError
from warmstart.git import refs
from warmstart.git.repo import Repo
from warmstart.logbook.store import open_logbook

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
    return repo.ask("merge-base", "--is-ancestor", "--end-of-options", old, new) is not None


def _branch_of(repo: Repo, rev: str) -> str:
    full_name = repo.ask("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", rev)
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
