"""The briefing at a start, the reminder at a stop."""

import contextlib
import hashlib
import itertools
import os
import stat
import time

from warmstart.agents.state import BRIEFING_BYTES, SessionState
from warmstart.briefing.resume import brief
from warmstart.config import Context
from warmstart.errors import WarmstartError
from warmstart.evidence.records import known_litter, load
from warmstart.evidence.trailers import parse_summary
from warmstart.evidence.verdict import judge_work_tree
from warmstart.git.history import between, log, uncommitted
from warmstart.git.repo import Repo
from warmstart.logbook.branch import current_branch_state
from warmstart.logbook.drift import is_code_commit, measure_drift, substance
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.rules.finding import severity_of
from warmstart.text.terminal import one_line, plural
from warmstart.transcripts.json_values import JsonObject, string, strings

# The reminder at a stop: has this session changed code that the handoff does not describe?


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


def take_baseline(session: SessionState, logbook: Logbook) -> None:
    """Note what was already changed, committed and said, since none of it is this session's."""
    dirty = _uncommitted_code(logbook)
    stamps = {
        path: _stamp(logbook.repo, path, by_content=len(dirty) <= HASHED_FILES) for path in dirty
    }
    reflog = _reflog(logbook.repo, 1)
    said = _said(logbook, current_branch_state(logbook).current)
    session.save("baseline", {"dirty": stamps, "reflog": reflog, "said": said})


def reminder(session: SessionState) -> str:
    """What to tell an agent that is stopping; empty if nothing is known to be amiss."""
    if not (baseline := session.load("baseline")):
        return ""
    logbook = open_logbook(Repo.find(session.top))
    edited = _changed(logbook, baseline, _uncommitted_code(logbook))
    changed = sorted(edited | _changed(logbook, baseline, _committed_code(logbook, baseline)))
    if not changed:
        return ""
    branch = current_branch_state(logbook)
    if severity_of(logbook.config, "behind", branch.current) == "off":
        return ""
    if not edited and not measure_drift(logbook, branch).commits:
        return ""
    rewritten = _said(logbook, branch.current) != strings(baseline, "said")
    if rewritten and _is_latest(logbook, branch.current, changed):
        return ""
    more = f" and {plural(len(changed) - 1, 'other file')}" if changed[1:] else ""
    return REMINDER.format(files=one_line(changed[0], 120) + more)


def _uncommitted_code(logbook: Logbook) -> set[str]:
    paths = {change.path for change in uncommitted(logbook.repo) if logbook.is_code(change.path)}
    return paths - known_litter(logbook.repo.top, load(logbook.repo))


def _committed_code(logbook: Logbook, baseline: JsonObject) -> set[str]:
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
    return list(filter(None, (repo.try_git("log", *options, "HEAD", "--") or "").split("\0")))


def _changed(logbook: Logbook, baseline: JsonObject, paths: set[str]) -> set[str]:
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


# The start of a session: brief the agent, and note how things stand.


# Stated as a fact: agents distrust hook output that poses as an order.
PREFACE = "warmstart briefing, from this repository's logbook and its git history:\n"
KEPT_SECONDS = 14 * 24 * 60 * 60


def open_session(session: SessionState, anew: bool) -> str:
    """The briefing, or why there is none. With `anew`, earlier changes are not this session's."""
    _prune(session)
    try:
        logbook = open_logbook(Repo.find(session.top))
        if anew or not session.has("baseline"):
            take_baseline(session, logbook)
        return _fitted(logbook, BRIEFING_BYTES.get(session.agent))
    except WarmstartError as error:
        cause, fix = one_line(error.cause, 500), one_line(error.fix, 500)
        return f"warmstart could not prepare the briefing: {cause}\nfix: {fix}"


def context_settings(session: SessionState) -> Context:
    """When to ask for a handoff. A broken config is reported with the briefing, not here."""
    try:
        return open_logbook(Repo.find(session.top)).config.context
    except WarmstartError:
        return Context()


def _fitted(logbook: Logbook, cap: int | None) -> str:
    """Lower the budget until the text fits, so that the least important goes first."""
    budget = logbook.config.budgets.briefing
    while True:
        briefing = brief(logbook, budget)
        text = PREFACE + briefing.text
        size = len(text.encode(errors="replace"))
        if cap is None or size <= cap:
            return text
        budget = min(budget, briefing.tokens) * cap * 9 // (size * 10)


def _prune(session: SessionState) -> None:
    with contextlib.suppress(OSError):
        os.utime(session.folder)
        for entry in list(os.scandir(os.path.dirname(session.folder))):
            if time.time() - entry.stat().st_mtime > KEPT_SECONDS:
                import shutil

                shutil.rmtree(entry, ignore_errors=True)
