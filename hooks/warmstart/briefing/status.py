"""The work in flight, on every branch and in every work tree."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from warmstart.briefing import lasting
from warmstart.briefing.clashes import Flying, Overlap, overlaps
from warmstart.briefing.flight import DORMANT_AFTER, Tip, forks_of, holds, tips, unlanded_files
from warmstart.briefing.scene import RECENT, Scene, present
from warmstart.briefing.trailers import checkpoints, runs
from warmstart.briefing.words import safe_line
from warmstart.briefing.work import WIDTH, Work, describe
from warmstart.errors import WarmstartError
from warmstart.git.fingerprint import commit_fingerprint
from warmstart.git.history import LogEntry, log
from warmstart.git.refs import Ref
from warmstart.git.repo import Repo
from warmstart.git.snapshots import Commit
from warmstart.logbook.branch import base_commits, locate_at
from warmstart.logbook.store import Logbook, find_logbook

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


class Survey(NamedTuple):
    """`current` is what is checked out here. It is in `in_flight` too if it has work to land."""

    current: Work
    in_flight: Sequence[Work] = ()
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


def survey(logbook: Logbook, current_only: bool = False, everything: bool = False) -> Survey:
    """What is in flight, on dormant branches too with `everything`; or only what is checked out."""
    here = present(logbook)
    if current_only:
        return Survey(describe(_pull_request(here) or here))
    bases = base_commits(logbook)
    current = describe(here)
    branches = tips(logbook)
    awake = branches if everything else _awake(branches)
    flying = list(_in_flight(here, current, awake, bases))
    items = lasting.open_items(here)
    heads = [head for head in (here.branch.head, *(each.head for each in flying)) if head]
    return Survey(
        current,
        [each.work for each in flying],
        overlaps(logbook.repo, flying, bases),
        [Open(safe_line(item.text, WIDTH), safe_line(item.source)) for item in items],
        _checkpoints(logbook, heads),
        len({tip.twin for tip in branches} - {tip.twin for tip in awake}),
    )


def _awake(branches: Sequence[Tip]) -> list[Tip]:
    """An old branch is dear to judge: all that the bases did since it left has to be read."""
    names = set(list(dict.fromkeys(tip.twin for tip in branches))[:ALWAYS_AWAKE])
    names |= {tip.twin for tip in branches if time.time() - tip.time < DORMANT_AFTER}
    return [tip for tip in branches if tip.twin in names]


def _pull_request(here: Scene) -> Scene | None:
    """On CI's merge commit, the request's own head: its tests never ran on the merged code."""
    branch = here.branch
    parents = here.recent[0].parents if here.recent and not branch.name else []
    if len(parents) != 2 or parents[0] not in branch.forks or parents[1] in branch.forks:
        return None
    return _at_tip(here.logbook, "", parents[1], branch.bases)


def _in_flight(
    here: Scene, current: Work, branches: Sequence[Tip], bases: Sequence[str]
) -> Iterator[Flying]:
    """One for each work tree and branch with work to land. Of twins, the one that is ahead."""
    logbook = here.logbook
    seen = set()
    for scene, work in ((here, current), *_other_work_trees(logbook)):
        files = _files_to_land(logbook, scene, branches, bases)
        if files or scene.uncommitted:
            seen.add(scene.branch.name)
            yield Flying(work, scene.branch.head, {*files, *scene.dirty}, scene.dirty)
    for tip in branches:
        if tip.twin not in seen and (files := _files_of_tip(logbook, tip, branches, bases)):
            seen.add(tip.twin)
            at_tip = partial(_at_tip, logbook, tip.twin, tip.ref.oid, bases, files)
            yield Flying(_described(tip.ref.label, at_tip), tip.ref.oid, set(files))


def _files_of_tip(
    logbook: Logbook, tip: Tip, branches: Sequence[Tip], bases: Sequence[str]
) -> list[str]:
    """A twin that was only behind has landed with the one that was ahead."""
    files = unlanded_files(logbook, tip, bases)
    twins = (each for each in branches if files and each.twin == tip.twin and each != tip)
    ahead = (each for each in twins if holds(logbook.repo, [each.ref.oid], [tip.ref.oid]))
    return [] if any(not unlanded_files(logbook, each, bases) for each in ahead) else files


def _files_to_land(
    logbook: Logbook, scene: Scene, branches: Sequence[Tip], bases: Sequence[str]
) -> list[str]:
    head = scene.branch.head
    if scene.branch.is_base or not head:
        return []
    detached = Tip(Ref("refs/heads/HEAD", head), scene.recent[0].time, "")
    tip = next((each for each in branches if each.ref.oid == head), detached)
    return _files_of_tip(logbook, tip, branches, bases)


def _at_tip(
    logbook: Logbook, name: str, commit: str, bases: Sequence[str], to_land: Sequence[str] = ()
) -> Scene:
    """The forks do as well as the bases, at far less cost, unless a handoff has landed since."""
    there = logbook.at(Commit(logbook.repo, commit))
    branch = locate_at(there, name, commit, forks_of(logbook.repo, commit, bases))
    if not set(branch.unlanded) <= set(to_land):
        branch = locate_at(there, name, commit, bases)
    return Scene(there, branch)


def _described(name: str, scene: Callable[[], Scene]) -> Work:
    """One branch's damaged handoff must not hide the others."""
    try:
        return describe(scene(), name)
    except WarmstartError as error:
        return Work(safe_line(name), safe_line(f"handoff unreadable: {error.cause}"))


def _other_work_trees(logbook: Logbook) -> Iterator[tuple[Scene, Work]]:
    """One that is missing, or has no readable logbook, is still seen through its branch."""
    for folder in logbook.repo.work_trees():
        if not os.path.exists(os.path.join(folder, ".git")):
            continue
        try:
            repo = Repo.find(folder)
            if repo.git_dir != logbook.repo.git_dir and (there := find_logbook(repo)):
                scene = present(there)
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
    handoff = safe_line(named[-1]) if named else None
    return Checkpoint(commit.oid, commit.time, safe_line(commit.subject, WIDTH), handoff, verified)
