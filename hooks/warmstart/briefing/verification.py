"""Work out the state of the tests: verified on this code, stale, only claimed, or unknown."""

from collections.abc import Sequence
from typing import NamedTuple

from warmstart.briefing.state import WorkState
from warmstart.evidence import records
from warmstart.evidence.records import NO_TESTS
from warmstart.evidence.trailers import ReportedRun, parse_reported_run, reported_runs
from warmstart.evidence.verdict import VerdictState
from warmstart.evidence.worktree import scan_work_tree
from warmstart.git.fingerprint import commit_fingerprint, tree_fingerprint
from warmstart.git.history import changes_between
from warmstart.logbook.ledger import filled_items
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import abbreviate_list, format_age


class VerificationStatus(NamedTuple):
    """Hold what is known of the tests. In the state `none`, `claim` is what an author typed."""

    state: VerdictState
    counts: str = ""
    source: str = ""  # where the result comes from, as in "verified on this code …"
    changed: Sequence[str] = ()
    failing: Sequence[str] = ()
    claim: str = ""

    def describe(self) -> str:
        """Return the state in a sentence or two that are safe to print."""
        if self.claim:
            return f'claimed, not verified: "{display_line(self.claim, 120)}".'
        if self.state == "none":
            return "no run recorded."
        counts = self.counts.capitalize()
        if self.state == "stale":
            changed = (
                abbreviate_list([display_line(path) for path in self.changed], 2) or "the code"
            )
            return f"stale. {counts}, before {changed} changed."
        if self.counts == NO_TESTS:
            return f"none ran when this code was tried {self.source}, so there is no pass yet."
        text = f"{self.state}. {counts}, verified on this code {self.source}."
        if self.failing:
            text += (
                f" Failing: {abbreviate_list([display_line(name, 120) for name in self.failing])}."
            )
        return text


def verification_status(state: WorkState) -> VerificationStatus:
    """Return the state of the tests, from the local records or else the trailers and handoff.

    A result that a trailer or the handoff reports counts only if it is for this very code.
    """
    local = _local_status(state)
    if local.state in ("pass", "fail"):
        return local
    items = filled_items(state.shown_handoff, "verification")
    in_handoff = [run for item in items if (run := parse_reported_run(item.text)) and run.code]
    reported = [
        (run, f"(commit {commit.oid[:7]})")
        for commit in state.recent_commits
        for run in reported_runs(commit.message)
    ]
    reported += [(run, "(per the handoff)") for run in in_handoff]
    if reported and (code := _code_fingerprint(state, may_scan_disk=local.state == "none")):
        for run, source in reported:
            if run.covers(code):
                return VerificationStatus(run.state, run.counts_text, source)
    if local.state == "stale":
        return local
    if items and not in_handoff:
        return VerificationStatus(
            "none", claim="; ".join(item.text.removesuffix(".") for item in items)
        )
    return _stale_status(state, [run for run, _ in reported]) if reported else local


def _local_status(state: WorkState) -> VerificationStatus:
    """Return what the test runs recorded in this work tree say."""
    if state.is_work_tree:
        verdict = state.verdict
        if not (record := verdict.record):
            return VerificationStatus("none")
        return _from_record(record)._replace(state=verdict.state, changed=verdict.changed)
    code = _code_fingerprint(state, may_scan_disk=False) if state.test_runs else None
    matching = [run for run in state.test_runs if run.code == code and not run.edited]
    return _from_record(matching[0]) if matching else VerificationStatus("none")


def _from_record(record: records.RunRecord) -> VerificationStatus:
    state: VerdictState = "pass" if record.result.passed else "fail"
    return VerificationStatus(
        state, record.result.counts_text, f"{format_age(record.time)} ago", failing=record.failing
    )


def _code_fingerprint(state: WorkState, may_scan_disk: bool) -> str | None:
    """Return the fingerprint of the state's code, or None if no reported run can be for it.

    Scanning the work tree is expensive, so it is done once at most.
    """
    own_paths = state.logbook.own_paths
    if not state.uncommitted_code:
        head = state.branch.head
        return commit_fingerprint(state.repo, head, own_paths) if head else None
    if not may_scan_disk or not any(
        change.path == state.path for change in state.uncommitted_changes
    ):
        return None
    disk = scan_work_tree(state.logbook)
    return tree_fingerprint(state.repo, disk.tracked.plus(disk.untracked), own_paths)


def _stale_status(state: WorkState, reported: Sequence[ReportedRun]) -> VerificationStatus:
    """Return a stale status, with what changed since the newest run on recently committed code."""
    repo, head = state.repo, state.branch.head
    for commit in (*state.recent_commits, *filter(None, [state.drift.last_update])):
        code = commit_fingerprint(repo, commit.oid, state.logbook.own_paths)
        for run in reported:
            if head and run.covers(code):
                paths = (change.path for change in changes_between(repo, commit.oid, head))
                changed = {
                    *state.uncommitted_code,
                    *(p for p in paths if not state.logbook.owns(p)),
                }
                return VerificationStatus("stale", run.counts_text, changed=sorted(changed))
    return VerificationStatus("stale", reported[0].counts_text)
