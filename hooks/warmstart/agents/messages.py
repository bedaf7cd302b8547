"""Write the briefing that an agent gets at a start, and the reminder that it gets at a stop."""

import contextlib
import hashlib
import itertools
import os
import stat
import time

from warmstart.agents.session_state import SessionState
from warmstart.briefing.resume import build_briefing
from warmstart.config import Context
from warmstart.errors import WarmstartError
from warmstart.evidence.records import known_litter, load_records
from warmstart.evidence.trailers import parse_reported_run
from warmstart.evidence.verdict import work_tree_verdict
from warmstart.git.history import changes_between, read_log, uncommitted_changes
from warmstart.git.repo import Repo
from warmstart.logbook.branch import current_branch_state
from warmstart.logbook.drift import handoff_statements, is_code_commit, measure_drift
from warmstart.logbook.store import Logbook, open_logbook
from warmstart.rules.finding import severity_of
from warmstart.text.terminal import one_line, plural
from warmstart.transcripts.json_values import JsonObject, string_at, strings_at

REMINDER = (
    "warmstart: code changed in this session ({files}) and the handoff does not say so yet. "
    "Record where things stand, from the top of the repository: "
    "`.warmstart/run handoff --done '...' --pending '...' --next '...'`, with `--objective '...'` "
    "if it has none. Unfinished or failing work is a valid handoff: nothing else needs doing, and "
    "you can stop once it is written. This reminder comes only once."
)

MAX_HASHED_FILES, MAX_HASHED_BYTES = 500, 1 << 20  # beyond either, compare size and mtime instead
REFLOG_ENTRIES = 200
# The reflog actions that are the session's own work, unlike a pull, a checkout or a rebase.
COMMIT_ACTIONS = ("commit:", "commit (amend):", "cherry-pick:")

# Stated as a fact: agents distrust hook output that reads as an order.
PREFACE = "warmstart briefing, from this repository's logbook and its git history:\n"
# Claude Code takes 10,000 characters, and Codex 2,500 tokens of four bytes; Cursor does not say.
# They replace longer text with a preview. The rest of the room is for the context warning.
BRIEFING_BYTES = {"claude": 9200, "codex": 9200, "cursor": 9200}
SESSION_LIFETIME_SECONDS = 14 * 24 * 60 * 60


def start_briefing(session: SessionState, reset_baseline: bool, reserved: int = 0) -> str:
    """Return the briefing, or why there is none, and save a baseline if the session has none.

    With `reset_baseline`, changes made so far no longer count as this session's. `reserved` is
    the number of bytes that the same reply needs for other text.
    """
    _prune_old_sessions(session)
    try:
        logbook = open_logbook(Repo.find(session.top))
        if reset_baseline or not session.has("baseline"):
            _save_baseline(session, logbook)
        max_bytes = BRIEFING_BYTES.get(session.agent)
        return _briefing_within(logbook, max_bytes and max_bytes - reserved)
    except WarmstartError as error:
        cause, fix = one_line(error.cause, 500), one_line(error.fix, 500)
        return f"warmstart could not prepare the briefing: {cause}\nfix: {fix}"


def stop_reminder(session: SessionState) -> str:
    """Return the reminder if this session changed code that the handoff omits, or else ""."""
    if not (baseline := session.load("baseline")):
        return ""
    logbook = open_logbook(Repo.find(session.top))
    edited = _changed_since(logbook, baseline, _uncommitted_code(logbook))
    changed = sorted(edited | _changed_since(logbook, baseline, _committed_code(logbook, baseline)))
    if not changed:
        return ""
    branch = current_branch_state(logbook)
    if severity_of(logbook.config, "behind", branch.current) == "off":
        return ""
    if not edited and not measure_drift(logbook, branch).commits:
        return ""
    rewritten = _handoff_content(logbook, branch.current) != strings_at(baseline, "said")
    if rewritten and _handoff_is_current(logbook, branch.current, changed):
        return ""
    more = f" and {plural(len(changed) - 1, 'other file')}" if len(changed) > 1 else ""
    return REMINDER.format(files=one_line(changed[0], 120) + more)


def context_settings(session: SessionState) -> Context:
    """Return the `context` settings, or the defaults: the briefing reports a broken config."""
    try:
        return open_logbook(Repo.find(session.top)).config.context
    except WarmstartError:
        return Context()


def _briefing_within(logbook: Logbook, max_bytes: int | None) -> str:
    """Return the briefing in `max_bytes`. Lowering its budget drops the least important first."""
    budget = logbook.config.budgets.briefing
    while True:
        briefing = build_briefing(logbook, budget)
        text = PREFACE + briefing.text
        size = len(text.encode(errors="replace"))
        if max_bytes is None or size <= max_bytes:
            return text
        budget = min(budget, briefing.tokens) * max_bytes * 9 // (size * 10)


def _prune_old_sessions(session: SessionState) -> None:
    """Delete the state of sessions that have not been used for two weeks."""
    with contextlib.suppress(OSError):
        os.utime(session.folder)
        for entry in list(os.scandir(os.path.dirname(session.folder))):
            if time.time() - entry.stat().st_mtime > SESSION_LIFETIME_SECONDS:
                import shutil

                shutil.rmtree(entry, ignore_errors=True)


def _save_baseline(session: SessionState, logbook: Logbook) -> None:
    """Save the changes, last commit and handoff text that exist before the session works."""
    dirty = _uncommitted_code(logbook)
    stamps = {
        path: _file_stamp(logbook.repo, path, by_content=len(dirty) <= MAX_HASHED_FILES)
        for path in dirty
    }
    reflog = _reflog(logbook.repo, 1)
    content = _handoff_content(logbook, current_branch_state(logbook).current)
    session.save("baseline", {"dirty": stamps, "reflog": reflog, "said": content})


def _uncommitted_code(logbook: Logbook) -> set[str]:
    """Return the code files with uncommitted changes, without those that test runs leave."""
    paths = {
        change.path for change in uncommitted_changes(logbook.repo) if logbook.is_code(change.path)
    }
    return paths - known_litter(logbook.repo.top, load_records(logbook.repo))


def _committed_code(logbook: Logbook, baseline: JsonObject) -> set[str]:
    """Return the code files changed by commits made in this work tree since the baseline."""
    baseline_reflog = strings_at(baseline, "reflog")
    since = itertools.takewhile(
        lambda entry: entry not in baseline_reflog, _reflog(logbook.repo, REFLOG_ENTRIES)
    )
    entries = (entry.split(" ", 2) for entry in since)
    oids = [oid for oid, _, action in entries if action.startswith(COMMIT_ACTIONS)]
    if not oids or not (head := logbook.repo.head):
        return set()
    commits = (
        commit
        for commit in read_log(logbook.repo, oids, "--no-walk")
        if is_code_commit(logbook, commit)
    )
    touched = {change.path for commit in commits for change in commit.changes}
    # An amended commit also lists what it changed before the session.
    net_changes = changes_between(
        logbook.repo, baseline_reflog[0].split()[0] if baseline_reflog else None, head
    )
    return set(filter(logbook.is_code, touched.intersection(change.path for change in net_changes)))


def _reflog(repo: Repo, limit: int) -> list[str]:
    """Return the newest entries of HEAD's reflog, each as `oid selector action`."""
    options = ("--walk-reflogs", "--date=unix", "--format=%H %gd %gs", "-z", f"-{limit}")
    return list(filter(None, (repo.try_git("log", *options, "HEAD", "--") or "").split("\0")))


def _changed_since(logbook: Logbook, baseline: JsonObject, paths: set[str]) -> set[str]:
    """Return `paths`, without those that are still as they were at the baseline."""
    before = {path: string_at(baseline, "dirty", path) for path in paths}
    return {
        path
        for path, stamp in before.items()
        if not stamp
        or stamp != _file_stamp(logbook.repo, path, by_content=stamp.startswith("content"))
    }


def _file_stamp(repo: Repo, path: str, by_content: bool) -> str:
    """Return a string that changes when the file does: a hash, or its mtime and size."""
    try:
        status = os.lstat(repo.top / path)
        if by_content and stat.S_ISREG(status.st_mode) and status.st_size <= MAX_HASHED_BYTES:
            return f"content {hashlib.sha256((repo.top / path).read_bytes()).hexdigest()}"
    except OSError:
        return "absent"
    if stat.S_ISDIR(status.st_mode):  # a nested repository, whose mtime means nothing
        return "folder"
    return f"time {status.st_mtime_ns} {status.st_size}"


def _handoff_content(logbook: Logbook, path: str) -> list[str]:
    return sorted(handoff_statements(logbook, logbook.text(path) or "", path))


def _handoff_is_current(logbook: Logbook, handoff: str, changed: list[str]) -> bool:
    """Return whether the handoff is newer than the code, or cites a test of exactly this code."""
    if _mtime(logbook.repo, handoff) >= max(_mtime(logbook.repo, path) for path in changed):
        return True
    # A stash, a hook runner's too, moves a file's time and leaves its content as it was.
    summaries = map(parse_reported_run, logbook.handoff(handoff).texts("verification"))
    if not (summary := next(filter(None, summaries), None)):
        return False
    verdict = work_tree_verdict(logbook)
    return verdict.state != "stale" and summary.covers(verdict.code)


def _mtime(repo: Repo, path: str) -> int:
    return os.lstat(repo.top / path).st_mtime_ns if os.path.lexists(repo.top / path) else 0
