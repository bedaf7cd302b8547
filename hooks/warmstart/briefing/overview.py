"""Sum up a repository for its lead: what is blocked, what landed in a period, and what is stale.

Only commits are read, so the result does not depend on what is checked out.
"""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from warmstart.briefing.blockers import (
    MAX_WIDTH,
    Blocker,
    OpenItemSummary,
    assign_items,
    find_blockers,
    items_at_tip,
    state_of_base,
    summarize_items,
)
from warmstart.briefing.branch_status import BranchStatus
from warmstart.briefing.period import Period, read_period
from warmstart.briefing.shown_handoff import UNSHALLOW, BriefingState
from warmstart.briefing.status import rulings_first, summarize_decision
from warmstart.briefing.unlanded import committed_branches
from warmstart.config import CONFIG_PATH, Config
from warmstart.error_handler import as_user_error
from warmstart.errors import WarmstartError
from warmstart.git import refs
from warmstart.git.repo import NotARepositoryError, Repo, env_without_repository
from warmstart.git.snapshots import Commit, WorkTree
from warmstart.logbook.base_history import base_tips
from warmstart.logbook.store import Logbook, find_logbook
from warmstart.skipped_files import SkippedFiles
from warmstart.text.dates import format_day
from warmstart.text.globs import any_path_matches
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import abbreviate_list

QUIET_DAYS = 7
_FETCH_ALL = "git remote set-branches origin '*' && git fetch"

# A clone's settings can name programs. Commands that read only commits start these two kinds: the
# file system monitor, and whatever a partial clone uses to fetch a missing object.
_NO_MONITOR = "'core.fsmonitor='"
_NO_FETCH = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


class UnusedDecision(NamedTuple):
    """Hold a live decision whose paths match no file."""

    id: str
    title: str
    why: str
    ruling: bool
    applies_to: Sequence[str]


class PendingItem(NamedTuple):
    """Hold an open item of a branch in flight that does not call itself a blocker."""

    branch: str
    text: str
    id: str


class Overview(NamedTuple):
    """Hold the summary of one repository, or why it cannot be read."""

    name: str
    path: str
    error: str | None = None
    bases: Sequence[str] = ()  # the refs that were read; the first gives the items and decisions
    blocked: Sequence[Blocker] = ()
    pending: Sequence[PendingItem] = ()
    in_flight: Sequence[BranchStatus] = ()
    dormant: int = 0
    period: Period | None = None
    open_items: Sequence[OpenItemSummary] = ()  # oldest first
    live_decisions: int = 0
    rulings: int = 0
    unused_decisions: Sequence[UnusedDecision] = ()
    quiet_branches: Sequence[BranchStatus] = ()  # the longest quiet first
    unknown: Sequence[str] = ()


def summarize_clones(
    folders: Iterable[str], since: int | None, include_dormant: bool
) -> list[Overview]:
    """Return the summary of each clone, once. One that fails gets its `error`."""
    overviews: dict[Path, Overview] = {}
    for folder in folders:
        path = Path(os.path.realpath(os.path.expanduser(folder)))
        try:
            with closing(_open_clone(path)) as repo:
                if (path := repo.top) not in overviews:
                    overviews[path] = summarize(repo, since, include_dormant)
        except Exception as error:  # whatever is wrong with one clone, the others are still shown
            overviews[path] = Overview("", display_line(str(path)), _describe_error(error))
    names = map(display_line, _distinct_names(list(overviews)))
    return [each._replace(name=name) for name, each in zip(names, overviews.values(), strict=True)]


def _describe_error(error: Exception) -> str:
    if os.environ.get("WARMSTART_DEBUG") and not isinstance(error, WarmstartError):
        raise error
    problem = as_user_error(error)
    fix = "give --repo a clone's folder" if isinstance(error, NotARepositoryError) else problem.fix
    return display_line(f"{problem.cause}; fix: {fix}", MAX_WIDTH)


def _open_clone(start: Path) -> Repo:
    """Open a clone so that git starts no program which the clone names."""
    env = env_without_repository() | _NO_FETCH
    env["GIT_CONFIG_PARAMETERS"] = f"{env.get('GIT_CONFIG_PARAMETERS', '')} {_NO_MONITOR}".lstrip()
    repo = Repo(start, env)
    inside = os.path.relpath(start, repo.top).replace(os.sep, "/")
    if inside != "." and not Commit(repo, repo.head).exists(inside):
        raise WarmstartError(f"{start} is only an untracked folder in {repo.top}", "check the path")
    return repo


def _distinct_names(paths: Sequence[Path]) -> Iterator[str]:
    """Yield the name of each folder, with as many of its parents as tell it from the others."""
    all_parts = [path.parts for path in paths]
    for parts in all_parts:
        depth = 1
        while depth < len(parts) and sum(p[-depth:] == parts[-depth:] for p in all_parts) > 1:
            depth += 1
        yield Path(*parts[-depth:]).as_posix()


def summarize(repo: Repo, since: int | None, include_dormant: bool) -> Overview:
    """Sum up a repository, with what landed from `since` on, if that is given."""
    with SkippedFiles() as skipped:
        logbook, tips = _open_at_base(repo)
        base = state_of_base(logbook, tips[0])
        in_flight, dormant = committed_branches(base, include_dormant)
        items = [items_at_tip(logbook, tip) for tip in tips], [each.items for each in in_flight]
        open_items, live, rulings, unused = logbook.cached(
            "overview", tips[0].oid, lambda: _read_base(base)
        )
        period = None if since is None else read_period(logbook, tips, since)
    quiet_from = time.time() - QUIET_DAYS * 86400
    quiet = [each for each in in_flight if each.last_commit and each.last_commit < quiet_from]
    return Overview(
        name=display_line(repo.top.name),
        path=display_line(str(repo.top)),
        bases=[display_line(tip.short_name) for tip in tips],
        blocked=find_blockers(*items),
        pending=[
            PendingItem(branch.name, item.text, item.id)
            for branch, item in assign_items(*items)
            if not (branch.raised or item.is_blocker)
        ],
        in_flight=in_flight,
        dormant=dormant,
        period=period,
        open_items=list(map(OpenItemSummary._make, open_items)),
        live_decisions=live,
        rulings=rulings,
        unused_decisions=list(map(UnusedDecision._make, unused)),
        quiet_branches=sorted(quiet, key=lambda each: each.last_commit or 0),
        unknown=list(map(display_line, _unknown(repo, period, in_flight, skipped))),
    )


def _open_at_base(repo: Repo) -> tuple[Logbook, list[refs.Ref]]:
    """Return the logbook of the first base branch, and the tips of all the bases.

    The config names the bases. The checkout may be older than the config, or the bases than it.
    """
    usual = refs.base_branches(repo, Config().base_branches)
    revs = [
        repo.resolve("refs/remotes/origin/HEAD"),
        *(ref.oid for ref in reversed(usual)),
        repo.head,
    ]
    snapshots = [*(Commit(repo, rev) for rev in revs), WorkTree(repo)]
    if not (logbook := next(filter(None, (find_logbook(repo, each) for each in snapshots)), None)):
        raise WarmstartError(
            f"there is no logbook here: {CONFIG_PATH} is missing", "warmstart init"
        )
    tips = base_tips(logbook)
    if not tips and repo.head and not repo.git("remote"):  # no base exists, so this branch is it
        tips = [refs.Ref(refs.LOCAL_PREFIX + (refs.current_branch(repo) or "HEAD"), repo.head)]
    if not tips:
        raise WarmstartError(
            f"this clone has no commit on {' or '.join(logbook.config.base_branches)}",
            f"fetch the base branch, or correct base_branches in {CONFIG_PATH}",
        )
    if not (at_base := find_logbook(repo, Commit(repo, tips[0].oid))):
        return logbook, tips
    is_same = at_base.config.base_branches == logbook.config.base_branches
    return at_base, tips if is_same else base_tips(at_base) or tips


def _read_base(base: BriefingState) -> tuple[list[OpenItemSummary], int, int, list[UnusedDecision]]:
    """Return a base's open items, how many decisions and rulings hold, and the unused ones."""
    items = summarize_items(base, base.open_items, date_all=True)
    items.sort(key=lambda item: item.time or 0)  # one with no date is older than the clone
    live = rulings_first(base)
    files = Commit(base.repo, base.branch.head).all_files()
    unused = [
        UnusedDecision(*summarize_decision(each), list(map(display_line, each.applies_to)))
        for each in live
        if each.applies_to and not any_path_matches(each.applies_to, files)
    ]
    return items, len(live), sum(each.ruling for each in live), unused


def _unknown(
    repo: Repo, period: Period | None, in_flight: Sequence[BranchStatus], skipped: SkippedFiles
) -> Iterator[str]:
    """Yield what this clone cannot show, and how to fix that."""
    if repo.is_shallow:
        lacks = (
            "the age of older items, the commits behind a merge, and branches that it did not fetch"
        )
        if period and period.cut_off:
            lacks = f"what landed up to {format_day(period.cut_off)}, {lacks}"
        yield f"This clone is shallow, and may not show {lacks}. Run: {UNSHALLOW}"
    elif "*" not in (repo.try_git("config", "--get-all", "remote.origin.fetch") or "*"):
        yield f"This clone fetches only some branches. Run: {_FETCH_ALL}"
    if unreadable := [each.name for each in in_flight if each.is_unreadable]:
        yield f"The handoff is unreadable on {abbreviate_list(unreadable)}"
    if not (errors := list(skipped.errors.values())):
        return
    paths = abbreviate_list(list(skipped.errors))
    if repo.try_git("config", "--get-regexp", r"^remote\..*\.promisor$"):
        yield f"This partial clone lacks a version of {paths}. Run this in it once, without --repo"
    else:
        yield f"Left out a version of {paths}: {errors[0].cause}; {errors[0].fix}"
