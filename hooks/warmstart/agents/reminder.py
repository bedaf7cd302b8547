"""The reminder at a stop: has this session changed code that the handoff does not describe?"""

import hashlib
import itertools
import os
import stat

from warmstart.agents.session import Session
from warmstart.evidence.litter import known_litter
from warmstart.evidence.records import load
from warmstart.evidence.summary import parse_summary
from warmstart.evidence.verdict import judge_work_tree
from warmstart.git.changes import between, uncommitted
from warmstart.git.history import log
from warmstart.git.repo import Repo
from warmstart.logbook.branch import locate
from warmstart.logbook.drift import is_code_commit, measure
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.logbook.substance import substance
from warmstart.rules.severity import severity_of
from warmstart.text.terminal import one_line, plural
from warmstart.transcripts.values import Record, string, strings

REMINDER = (
    "warmstart: code changed in this session ({files}) and the handoff does not say so yet. "
    "Record where things stand, from the top of the repository: "
    "`.warmstart/run handoff --done '...' --pending '...' --next '...'`, with `--objective '...'` "
    "if it has none. Unfinished or failing work is a valid handoff: nothing else needs doing, and "
    "you can stop once it is written. This reminder comes only once."
)

HASHED_FILES, HASHED_BYTES = 500, 1 << 20  # beyond either, size and time stand for the content
REFLOG_ENTRIES = 200
OWN_WORK = ("commit:", "commit (amend):", "cherry-pick:")  # unlike a pull, a checkout or a rebase


def take_baseline(session: Session, logbook: Logbook) -> None:
    """Note what was already changed, committed and said, since none of it is this session's."""
    dirty = _uncommitted_code(logbook)
    stamps = {
        path: _stamp(logbook.repo, path, by_content=len(dirty) <= HASHED_FILES) for path in dirty
    }
    reflog = _reflog(logbook.repo, 1)
    said = _said(logbook, locate(logbook).current)
    session.save("baseline", {"dirty": stamps, "reflog": reflog, "said": said})


def reminder(session: Session) -> str:
    """What to tell an agent that is stopping; empty if nothing is known to be amiss."""
    if not (baseline := session.load("baseline")):
        return ""
    logbook = open_logbook(Repo.find(session.top))
    edited = _changed(logbook, baseline, _uncommitted_code(logbook))
    changed = sorted(edited | _changed(logbook, baseline, _committed_code(logbook, baseline)))
    if not changed:
        return ""
    branch = locate(logbook)
    if severity_of(logbook.config, "behind", branch.current) == "off":
        return ""
    if not edited and not measure(logbook, branch).commits:
        return ""
    rewritten = _said(logbook, branch.current) != strings(baseline, "said")
    if rewritten and _is_latest(logbook, branch.current, changed):
        return ""
    more = f" and {plural(len(changed) - 1, 'other file')}" if changed[1:] else ""
    return REMINDER.format(files=one_line(changed[0], 120) + more)


def _uncommitted_code(logbook: Logbook) -> set[str]:
    paths = {change.path for change in uncommitted(logbook.repo) if logbook.is_code(change.path)}
    return paths - known_litter(logbook.repo.top, load(logbook.repo))


def _committed_code(logbook: Logbook, baseline: Record) -> set[str]:
    """The code in the commits that were made in this work tree since the baseline."""
    known = strings(baseline, "reflog")
    since = itertools.takewhile(lambda e: e not in known, _reflog(logbook.repo, REFLOG_ENTRIES))
    entries = (entry.split(" ", 2) for entry in since)
    oids = [oid for oid, _, action in entries if action.startswith(OWN_WORK)]
    if not oids or not (head := logbook.repo.head):
        return set()
    commits = (c for c in log(logbook.repo, oids, "--no-walk") if is_code_commit(logbook, c))
    touched = {change.path for commit in commits for change in commit.changes}
    # An amended commit also lists what it changed before the session.
    net = between(logbook.repo, known[0].split()[0] if known else None, head)
    return set(filter(logbook.is_code, touched.intersection(change.path for change in net)))


def _reflog(repo: Repo, limit: int) -> list[str]:
    options = ("--walk-reflogs", "--date=unix", "--format=%H %gd %gs", "-z", f"-{limit}")
    return list(filter(None, (repo.ask("log", *options, "HEAD", "--") or "").split("\0")))


def _changed(logbook: Logbook, baseline: Record, paths: set[str]) -> set[str]:
    """`paths`, less those that are still as someone left them before the session."""
    before = {path: string(baseline, "dirty", path) for path in paths}
    return {
        path
        for path, stamp in before.items()
        if not stamp or stamp != _stamp(logbook.repo, path, by_content=stamp.startswith("content"))
    }


def _stamp(repo: Repo, path: str, by_content: bool) -> str:
    try:
        status = os.lstat(repo.top / path)
        if by_content and stat.S_ISREG(status.st_mode) and status.st_size <= HASHED_BYTES:
            return f"content {hashlib.sha256((repo.top / path).read_bytes()).hexdigest()}"
    except OSError:
        return "absent"
    if stat.S_ISDIR(status.st_mode):  # a nested repository, whose time says nothing
        return "folder"
    return f"time {status.st_mtime_ns} {status.st_size}"


def _said(logbook: Logbook, path: str) -> list[str]:
    return sorted(substance(logbook, logbook.text(path) or "", path))


def _is_latest(logbook: Logbook, handoff: str, changed: list[str]) -> bool:
    """Whether the handoff was written after the code, or cites a test of exactly this code."""
    if _time(logbook.repo, handoff) >= max(_time(logbook.repo, path) for path in changed):
        return True
    # A stash, a hook runner's too, moves a file's time and leaves its content as it was.
    summaries = map(parse_summary, logbook.handoff(handoff).texts("verification"))
    if not (summary := next(filter(None, summaries), None)):
        return False
    verdict = judge_work_tree(logbook)
    return verdict.state != "stale" and summary.covers(verdict.code)


def _time(repo: Repo, path: str) -> int:
    return os.lstat(repo.top / path).st_mtime_ns if os.path.lexists(repo.top / path) else 0
