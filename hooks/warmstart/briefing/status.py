"""Gather what `status` shows."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

from warmstart.briefing.resume import (
    decisions_in_prose,
    handoff_state,
    open_items,
    unknown,
    with_reason,
)
from warmstart.briefing.state import RECENT, WorkState, current_state
from warmstart.briefing.verification import verification_status
from warmstart.errors import WarmstartError
from warmstart.evidence.trailers import checkpoints, runs
from warmstart.git.fingerprint import commit_fingerprint
from warmstart.git.history import LogEntry, log
from warmstart.git.refs import Ref
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import base_commits, locate_at, owner
from warmstart.logbook.in_flight import DORMANT_AFTER, Tip, forks_of, holds, tips, unlanded_files
from warmstart.logbook.ledger import filled_items
from warmstart.logbook.store import Logbook, find_logbook, handoff_id
from warmstart.markdown.model import Handoff
from warmstart.text.sanitize import display_line

# One line of work as `status` reports it: a work tree, or the tip of a branch.


WIDTH = 1000  # characters of any one item: a job summary holds 1 MiB at most


class BranchStatus(NamedTuple):
    """Every text in it is a single line, and safe to print."""

    name: str
    state: str  # such as "handoff 2 commits and 3 hours old"
    worktree: str | None = None
    last_commit: int | None = None  # seconds since the epoch
    handoff: str | None = None  # its id
    commits_since: int = 0
    verified: str = "none"
    tests: str = ""
    objective: str = ""
    next: Sequence[str] = ()
    pending: Sequence[str] = ()
    done: Sequence[str] = ()
    decisions: Sequence[str] = ()
    avoid: Sequence[str] = ()
    uncommitted: Sequence[str] = ()
    unknown: str | None = None


def describe(scene: WorkState, name: str = "") -> BranchStatus:
    """What the scene's handoff says, and how far it can be trusted."""
    path = scene.lead
    handoff = scene.logbook.handoff(path) if path else scene.handoff
    tests = verification_status(scene)

    def texts(field: str) -> list[str]:
        return [display_line(item.text, WIDTH) for item in filled_items(handoff, field)]

    return BranchStatus(
        name=display_line(name or _name(scene), WIDTH),
        state=display_line(handoff_state(scene), WIDTH),
        worktree=display_line(str(scene.repo.top)) if scene.is_live else None,
        last_commit=scene.recent[0].time if scene.recent else None,
        handoff=display_line(handoff_id(path)) if path else None,
        commits_since=len(scene.drift.commits),
        verified=tests.state,
        tests=tests.describe(),
        objective=" ".join(texts("objective"))[:WIDTH],
        next=texts("next"),
        pending=texts("pending"),
        done=texts("done"),
        decisions=[display_line(text, WIDTH) for text in _decisions(handoff)],
        avoid=texts("avoid"),
        uncommitted=[display_line(change.path) for change in scene.uncommitted],
        unknown=unknown(scene),
    )


def _decisions(handoff: Handoff) -> list[str]:
    replaced = {old for each in handoff.decisions for old in each.supersedes}
    live = [each for each in handoff.decisions if not each.superseded and each.id not in replaced]
    return [*map(with_reason, live), *(item.text for item in decisions_in_prose(handoff))]


def _name(scene: WorkState) -> str:
    """The branch's name. A detached head goes by the name in its handoff, if it has one."""
    branch = scene.branch
    written = owner(scene.logbook, branch.own) if branch.own and not branch.is_base else ""
    return branch.name or written or f"detached at {(branch.head or '')[:7]}"


# The files that two lines of work in flight both change.


MOST_COMMITS = 200  # of a branch, read to tell its own changes from those of its parent


class UnlandedBranch(NamedTuple):
    """A line of work, and the files that it has yet to land; `dirty` are the uncommitted ones."""

    work: BranchStatus
    head: str | None
    files: set[str]
    dirty: Sequence[str] = ()


class Overlap(NamedTuple):
    """Files that each of these branches changes."""

    branches: Sequence[str]
    files: Sequence[str]


def overlaps(repo: Repo, flying: Sequence[UnlandedBranch], bases: Sequence[str]) -> list[Overlap]:
    """Grouped by who changes them. What a stacked branch has from its parent is no overlap."""
    commits = [_own_commits(repo, each.head, bases) for each in flying]
    changers: dict[str, set[int]] = {}
    for one, other in combinations(range(len(flying)), 2):
        both = flying[one].files & flying[other].files
        if both and not commits[one].keys().isdisjoint(commits[other]):
            both &= _apart(flying[one], commits[one], commits[other])
            both &= _apart(flying[other], commits[other], commits[one])
        for path in both:
            changers.setdefault(path, set()).update((one, other))
    groups: dict[tuple[int, ...], list[str]] = {}
    for path in sorted(changers):
        groups.setdefault(tuple(sorted(changers[path])), []).append(display_line(path))
    return [Overlap([flying[n].work.name for n in group], files) for group, files in groups.items()]


def _own_commits(repo: Repo, head: str | None, bases: Sequence[str]) -> dict[str, LogEntry]:
    if not head or not (forks := forks_of(repo, head, bases)):
        return {}
    commits = log(repo, [head, *(f"^{fork}" for fork in forks)], f"-{MOST_COMMITS}")
    return {commit.oid: commit for commit in commits}


def _apart(
    flying: UnlandedBranch, mine: Mapping[str, LogEntry], theirs: Mapping[str, LogEntry]
) -> set[str]:
    changes = (change for oid in mine.keys() - theirs for change in mine[oid].changes)
    return {*flying.dirty, *(change.path for change in changes)}


# The work in flight, on every branch and in every work tree.


ALWAYS_AWAKE = 20  # the newest branches are looked at, however old they are


class Open(NamedTuple):
    """An open item, and the id of the handoff that raised it."""

    text: str
    source: str


class Checkpoint(NamedTuple):
    """A recent commit. `verified` is its trailer's result, if that is of the commit's own code."""

    commit: str
    time: int
    subject: str
    handoff: str | None
    verified: str


class StatusReport(NamedTuple):
    """`current` is what is checked out here. It is in `in_flight` too if it has work to land."""

    current: BranchStatus
    in_flight: Sequence[BranchStatus] = ()
    overlaps: Sequence[Overlap] = ()
    open_items: Sequence[Open] = ()
    checkpoints: Sequence[Checkpoint] = ()
    dormant: int = 0  # old branches that were not looked at

    @property
    def dormant_note(self) -> str:
        """What was not looked at, and how to have it looked at."""
        return (
            f"Not looked at: {self.dormant:,} more with no commit for 30 days; --all includes them"
        )

    def as_data(self) -> dict[str, Any]:
        """What `--format json` prints."""
        lists = ("in_flight", "overlaps", "open_items", "checkpoints")
        data = {key: [row._asdict() for row in getattr(self, key)] for key in lists}
        return {"current": self.current._asdict(), **data, "dormant": self.dormant}


def survey(logbook: Logbook, current_only: bool = False, everything: bool = False) -> StatusReport:
    """What is in flight, on dormant branches too with `everything`; or only what is checked out."""
    here = current_state(logbook)
    if current_only:
        return StatusReport(describe(_pull_request(here) or here))
    bases = base_commits(logbook)
    current = describe(here)
    branches = tips(logbook)
    awake = branches if everything else _recent_branches(branches)
    flying = list(_in_flight(here, current, awake, bases))
    items = open_items(here)
    heads = [head for head in (here.branch.head, *(each.head for each in flying)) if head]
    return StatusReport(
        current,
        [each.work for each in flying],
        overlaps(logbook.repo, flying, bases),
        [Open(display_line(item.text, WIDTH), display_line(item.source)) for item in items],
        _checkpoints(logbook, heads),
        len({tip.twin for tip in branches} - {tip.twin for tip in awake}),
    )


def _recent_branches(branches: Sequence[Tip]) -> list[Tip]:
    """An old branch is dear to judge: all that the bases did since it left has to be read."""
    names = set(list(dict.fromkeys(tip.twin for tip in branches))[:ALWAYS_AWAKE])
    names |= {tip.twin for tip in branches if time.time() - tip.time < DORMANT_AFTER}
    return [tip for tip in branches if tip.twin in names]


def _pull_request(here: WorkState) -> WorkState | None:
    """On CI's merge commit, the request's own head: its tests never ran on the merged code."""
    branch = here.branch
    parents = here.recent[0].parents if here.recent and not branch.name else []
    if len(parents) != 2 or parents[0] not in branch.forks or parents[1] in branch.forks:
        return None
    return _at_tip(here.logbook, "", parents[1], branch.bases)


def _in_flight(
    here: WorkState, current: BranchStatus, branches: Sequence[Tip], bases: Sequence[str]
) -> Iterator[UnlandedBranch]:
    """One for each work tree and branch with work to land. Of twins, the one that is ahead."""
    logbook = here.logbook
    seen = set()
    for scene, work in ((here, current), *_other_work_trees(logbook)):
        files = _files_to_land(logbook, scene, branches, bases)
        if files or scene.uncommitted:
            seen.add(scene.branch.name)
            yield UnlandedBranch(work, scene.branch.head, {*files, *scene.dirty}, scene.dirty)
    for tip in branches:
        if tip.twin not in seen and (files := _files_of_tip(logbook, tip, branches, bases)):
            seen.add(tip.twin)
            at_tip = partial(_at_tip, logbook, tip.twin, tip.ref.oid, bases, files)
            yield UnlandedBranch(_described(tip.ref.label, at_tip), tip.ref.oid, set(files))


def _files_of_tip(
    logbook: Logbook, tip: Tip, branches: Sequence[Tip], bases: Sequence[str]
) -> list[str]:
    """A twin that was only behind has landed with the one that was ahead."""
    files = unlanded_files(logbook, tip, bases)
    twins = (each for each in branches if files and each.twin == tip.twin and each != tip)
    ahead = (each for each in twins if holds(logbook.repo, [each.ref.oid], [tip.ref.oid]))
    return [] if any(not unlanded_files(logbook, each, bases) for each in ahead) else files


def _files_to_land(
    logbook: Logbook, scene: WorkState, branches: Sequence[Tip], bases: Sequence[str]
) -> list[str]:
    head = scene.branch.head
    if scene.branch.is_base or not head:
        return []
    detached = Tip(Ref("refs/heads/HEAD", head), scene.recent[0].time, "")
    tip = next((each for each in branches if each.ref.oid == head), detached)
    return _files_of_tip(logbook, tip, branches, bases)


def _at_tip(
    logbook: Logbook, name: str, commit: str, bases: Sequence[str], to_land: Sequence[str] = ()
) -> WorkState:
    """The forks do as well as the bases, at far less cost, unless a handoff has landed since."""
    there = logbook.at(Commit(logbook.repo, commit))
    branch = locate_at(there, name, commit, forks_of(logbook.repo, commit, bases))
    if not set(branch.unlanded) <= set(to_land):
        branch = locate_at(there, name, commit, bases)
    return WorkState(there, branch)


def _described(name: str, scene: Callable[[], WorkState]) -> BranchStatus:
    """One branch's damaged handoff must not hide the others."""
    try:
        return describe(scene(), name)
    except WarmstartError as error:
        return BranchStatus(display_line(name), display_line(f"handoff unreadable: {error.cause}"))


def _other_work_trees(logbook: Logbook) -> Iterator[tuple[WorkState, BranchStatus]]:
    """One that is missing, or has no readable logbook, is still seen through its branch."""
    for folder in logbook.repo.work_trees():
        if not os.path.exists(os.path.join(folder, ".git")):
            continue
        try:
            repo = Repo.find(folder)
            if repo.git_dir != logbook.repo.git_dir and (there := find_logbook(repo)):
                scene = current_state(there)
                yield scene, describe(scene)
        except WarmstartError:
            continue


def _checkpoints(logbook: Logbook, heads: Sequence[str]) -> list[Checkpoint]:
    commits = log(logbook.repo, heads, f"-{RECENT}", "--no-patch") if heads else []
    return [_checkpoint(logbook, commit) for commit in commits]


def _checkpoint(logbook: Logbook, commit: LogEntry) -> Checkpoint:
    named, reported = checkpoints(commit.message), runs(commit.message)
    code = commit_fingerprint(logbook.repo, commit.oid, logbook.own_paths) if reported else ""
    results = [found.state for found in reported if found.covers(code)]
    verified = results[-1] if results else "stale" if reported else "none"
    handoff = display_line(named[-1]) if named else None
    return Checkpoint(
        commit.oid, commit.time, display_line(commit.subject, WIDTH), handoff, verified
    )
