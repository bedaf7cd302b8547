"""Find the landed work that was reverted, and why, in the recent history.

A message says what it reverts, by a commit's id, a pull request's number or a subject. Git says
whether that had landed, and which files the revert changed.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from warmstart.git.history import later_names, read_log
from warmstart.git.message import TRAILER_KEYS
from warmstart.logbook.state import WorkState
from warmstart.logbook.store import Logbook

_MAX_COMMITS = 5000
_MAX_REVERTS = 100

# What git, GitHub and GitLab write, and what Conventional Commits make of it.
_NUMBER = r"(?: \([#!]\d+\))?"
_SUBJECT = rf'(?:[\w()!-]+: )?([Rr]evert|[Rr]eapply)[,:]? "(.*)"{_NUMBER}'
_REVERT_TYPE = rf"revert(?:\([\w-]+\))?!?: (.*?){_NUMBER}"  # may name the new state instead
_REVERTED_COMMIT = r"(?:This reverts commit|Reverts:) ([0-9a-f]{7,64})\b"
_REVERTED_REQUEST = r"(?:^Reverts [\w./-]*|This reverts merge request [\w./-]*)([#!]\d+)"
_OWN_REQUEST = r"\A.*\(([#!]\d+)\)$|\AMerge pull request (#\d+)|^See merge request [\w./-]*(!\d+)"
_BOILERPLATE = (
    rf"{_REVERTED_COMMIT}(?: \(.*\))?(?:, reversing\s+changes made to \w+(?: \(.*\))?)?[.,]?"
    rf"|{_REVERTED_REQUEST}\.?|^(?:\* )?{_SUBJECT}$|^See merge request .*|^-{{3,}}$"
    r"|^(?:\w+-)+(?:by|[Ii]d|on): .*"
    rf"|^(?:Handoff:|Overrides:|{'|'.join(TRAILER_KEYS)}) .*(?:\n[ \t].*)*"
    r"|<!--(?s:.*?)-->|^# \*\*\* SAY WHY .*"
)


class Revert(NamedTuple):
    """Hold a revert that still stands. `title` is that of the work which it took back."""

    commit: str
    date: str
    title: str
    reason: str
    paths: list[str]  # under the names that they have now
    targets: list[str]  # the commits that it took back
    landings: list[str]  # the commits on a base branch that had brought those in


class _Commit(NamedTuple):
    """Hold a commit. The `title` of a host's merge is that of its pull request."""

    oid: str
    parents: list[str]
    date: str
    message: str
    title: str
    body: str


def standing_reverts(state: WorkState) -> list[Revert]:
    """Return the reverts of landed work, newest first, without those that were reverted in turn."""
    logbook, branch = state.logbook, state.branch
    if not (head := branch.head):
        return []
    landed = [head] if branch.is_base else list(branch.merge_bases)
    if len(landed) == 1 and head != landed[0] and not _may_revert(state, f"{landed[0]}..{head}"):
        head = landed[0]  # so the answer stays cached as the branch grows

    def compute() -> list[Revert]:
        reverts = [*islice(_History(logbook, head, landed).reverts(), _MAX_REVERTS)]
        paths = {path for revert in reverts for path in revert.paths}
        moved = later_names(state.repo, reverts[-1].commit, head, paths) if reverts else {}
        return [each._replace(paths=[moved.get(p, p) for p in each.paths]) for each in reverts]

    key = f"{head} {landed} {logbook.own_paths}"
    return [Revert(*row) for row in state.repo.cache.get_or_compute("reverts", key, compute)]


def _may_revert(state: WorkState, commits: str) -> bool:
    options = ("-1", "--regexp-ignore-case", "--grep=revert", "--grep=reapply")
    return bool(state.repo.cached_git("rev-list", *options, commits, "--"))


class _History:
    """Hold the newest commits before `head`. `landed` are the newest of them on a base branch."""

    def __init__(self, logbook: Logbook, head: str, landed: Sequence[str]) -> None:
        self._logbook = logbook
        options = (f"-{_MAX_COMMITS}", "-z", "--no-notes", "--format=%H %P%n%cs%n%B")
        commits = map(_parse_commit, logbook.repo.git_z("log", *options, head, "--"))
        self._commits = {commit.oid: commit for commit in commits}
        self._landings = self._find_landings(landed)
        self._targets: dict[str, list[_Commit]] = {}

    def reverts(self) -> Iterator[Revert]:
        """Yield each revert that stands. A host's merge and the commit in it are one."""
        copies: dict[tuple[str, str], list[_Commit]] = {}
        for commit in filter(_mentions_revert, self._commits.values()):
            work = _unwrap(commit.title)[0]
            copies.setdefault((self._landings.get(commit.oid, commit.oid), work), []).append(commit)
        undone: set[str] = set()
        for (landing, _), commits in islice(copies.items(), 3 * _MAX_REVERTS):
            oids = {landing, *(commit.oid for commit in commits)}
            targets = [target for commit in commits for target in self._targets_of(commit)]
            stands = undone.isdisjoint(oids) and self._takes_back(commits[0])
            undone.update(target.oid for target in targets)
            if stands and (revert := self._describe(commits, targets)):
                yield revert

    def _describe(self, commits: list[_Commit], targets: list[_Commit]) -> Revert | None:
        """Return a revert with its files, unless it took back only work that had not landed."""
        first = commits[0]
        landing = self._landings.get(first.oid)
        landed = [each for each in targets if self._landings.get(each.oid, landing) != landing]
        work, depth = _unwrap(first.title)
        if not landed and (targets or not depth or landing != first.oid):
            return None
        paths = self._files_of([first])
        if not depth:  # a squash may do more than revert
            paths = sorted(set(paths) & set(self._files_of(landed)))
        title = _unwrap(landed[0].title)[0] if landed else work
        titles = [each.title for each in commits if title.partition(" (#")[0] not in each.title]
        texts = [*titles, *(each.body for each in commits)]
        reasons = (" ".join(re.sub(f"(?m){_BOILERPLATE}", "", text).split()) for text in texts)
        reason = " ".join(dict.fromkeys(filter(None, reasons)))
        oids = [each.oid for each in landed]
        landings = [self._landings[oid] for oid in oids]
        return Revert(first.oid, first.date, title, reason, paths, oids, landings)

    def _takes_back(self, commit: _Commit) -> bool:
        """Return whether a commit removes work, and does not restore what a revert removed."""
        depth, seen = 0, {commit.oid}
        while (targets := self._targets_of(commit)) and targets[0].oid not in seen:
            commit, depth = targets[0], depth + 1
            seen.add(commit.oid)
        return (depth + _unwrap(commit.title)[1]) % 2 == 1

    def _targets_of(self, commit: _Commit) -> list[_Commit]:
        """Return the commits that one reverts, as far as they can be found."""
        if commit.oid not in self._targets:
            self._targets[commit.oid] = self._named_by_id(commit) or self._named_otherwise(commit)
        return self._targets[commit.oid]

    def _named_by_id(self, commit: _Commit) -> list[_Commit]:
        ids = re.findall(_REVERTED_COMMIT, commit.message)[:_MAX_REVERTS]
        oids = (id if id in self._commits else self._logbook.repo.resolve(id) for id in ids)
        return [self._commits[oid] for oid in oids if oid in self._commits]

    def _named_otherwise(self, commit: _Commit) -> list[_Commit]:
        """Find the pull request or the subject that a message names: a rebase changes the ids."""
        requests = re.findall(_REVERTED_REQUEST, commit.message, re.MULTILINE)
        if subject := re.fullmatch(_SUBJECT, commit.title):
            title = subject[2] if subject[1].lower() == "revert" else f'Revert "{subject[2]}"'
        else:
            title = typed[1] if (typed := re.fullmatch(_REVERT_TYPE, commit.title)) else ""
        if not requests and not title:
            return []
        commits = list(self._commits.values())
        older = commits[commits.index(commit) + 1 :]
        found = [each for r in requests for each in older if r in each.message and _lands(each, r)]
        return (found or [each for each in older if title and _has_title(each, title)])[:1]

    def _find_landings(self, landed: Sequence[str]) -> dict[str, str]:
        """Return, for each landed commit, the commit on a base branch that brought it in."""
        landings: dict[str, str] = {}
        for tip in landed:
            line = []
            while tip in self._commits:
                line.append(tip)
                tip = "".join(self._commits[tip].parents[:1])
            for landing in reversed(line):
                waiting = [landing]
                while waiting:
                    if (oid := waiting.pop()) in self._commits and oid not in landings:
                        landings[oid] = landing
                        waiting += self._commits[oid].parents
        return landings

    def _files_of(self, commits: Sequence[_Commit]) -> list[str]:
        oids = [commit.oid for commit in commits]
        entries = read_log(self._logbook.repo, oids, "--no-walk", "--diff-merges=first-parent")
        paths = (change.path for entry in entries for change in entry.changes)
        return [path for path in paths if not self._logbook.owns(path)]


def _parse_commit(record: str) -> _Commit:
    ids, date, message = record.replace("\r\n", "\n").split("\n", 2)
    oid, *parents = ids.split()
    title, _, body = message.partition("\n")
    if len(parents) > 1 and title.startswith("Merge ") and body.strip():
        title, _, body = body.strip().partition("\n")
    return _Commit(oid, parents, date, message, title, body)


def _mentions_revert(commit: _Commit) -> bool:
    if "evert" not in commit.message and "eapply" not in commit.title:
        return False
    names_target = re.search(f"(?m){_REVERTED_COMMIT}|{_REVERTED_REQUEST}", commit.message)
    return bool(
        names_target or _unwrap(commit.title)[1] or re.fullmatch(_REVERT_TYPE, commit.title)
    )


def _unwrap(title: str) -> tuple[str, int]:
    """Return the title of the original work, and how many reverts lie between."""
    depth = 0
    while found := re.fullmatch(_SUBJECT, title):
        title, depth = found[2], depth + (1 if found[1].lower() == "revert" else 2)
    return title, depth


def _has_title(commit: _Commit, title: str) -> bool:
    """Return whether a commit has a title, apart from the number that a squash adds."""
    return title in (commit.title, commit.title.rpartition(" (#")[0])


def _lands(commit: _Commit, request: str) -> bool:
    """Return whether a commit is the merge or the squash of a pull request, given as `#12`."""
    return any(request in found for found in re.findall(_OWN_REQUEST, commit.message, re.MULTILINE))
