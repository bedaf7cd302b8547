"""Work out the state of the tests: verified on this code, stale, only claimed, or unknown."""

from collections.abc import Sequence
from typing import NamedTuple

from warmstart.briefing.shown_handoff import BriefingState
from warmstart.evidence import records
from warmstart.evidence.exit_tests import code_on_disk, equivalent_fingerprints
from warmstart.evidence.gone import Gone, gone_in_handoff, is_gone_line
from warmstart.evidence.known_tests import current_gone
from warmstart.evidence.records import NO_TESTS
from warmstart.evidence.trailers import ReportedRun, parse_reported_run, reported_runs
from warmstart.evidence.verdict import VerdictState, deciding_record, state_of
from warmstart.git.fingerprint import EditedTree, commit_fingerprint
from warmstart.git.history import changes_between
from warmstart.logbook.items import filled_items
from warmstart.logbook.plan_file import plan_path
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
    partial: bool = False

    def describe(self) -> str:
        """Return the state in a sentence or two that are safe to print."""
        if self.claim:
            return f'claimed, not verified: "{display_line(self.claim, 120)}".'
        if self.state == "none":
            return "no run recorded."
        counts = self.counts.capitalize() + (" in a partial run" if self.partial else "")
        if self.state == "stale":
            changed = abbreviate_list([display_line(path) for path in self.changed], 2)
            return f"stale. {counts}, before {changed or 'the code'} changed."
        if self.state == "partial":
            return f"partial. {counts} on this code {self.source}. The whole suite is not verified."
        if self.state == "unconfirmed":
            return (
                f"unconfirmed. Exit 0 on this code {self.source}, but no sign that a test passed."
            )
        if self.counts == NO_TESTS:
            return f"none ran when this code was tried {self.source}, so there is no pass yet."
        text = f"{self.state}. {counts}, verified on this code {self.source}."
        if self.failing:
            names = [display_line(name, 120) for name in self.failing]
            text += f" Failing: {abbreviate_list(names)}."
        return text


def verification_status(state: BriefingState) -> VerificationStatus:
    """Return the state of the tests, from the local records or else the trailers and handoff.

    A result that a trailer or the handoff reports counts only if it is for this very code.
    """
    local = _local_status(state)
    if local.state in ("pass", "fail"):
        return local
    items = filled_items(state.shown_handoff, "verification")
    items = [item for item in items if not is_gone_line(item.text)]
    in_handoff = [run for item in items if (run := parse_reported_run(item.text)) and run.code]
    reported = [
        (run, f"(commit {commit.oid[:7]})")
        for commit in state.recent_commits
        for run in reported_runs(commit.message)
    ]
    reported += [(run, "(per the handoff)") for run in in_handoff]
    codes = _fingerprints(state, may_scan_disk=local.state != "stale") if reported else set()
    covering = [
        VerificationStatus(run.state, run.counts_text, source, partial=run.partial)
        for run, source in reported
        if any(map(run.covers, codes))
    ]
    if covering:  # a whole run says more than a partial or unconfirmed one, even if newer
        whole = (status for status in covering if status.state in ("pass", "fail"))
        return next(whole, local if local.state in ("partial", "unconfirmed") else covering[0])
    if local.state != "none":
        return local
    if items and not in_handoff:
        claim = "; ".join(item.text.removesuffix(".") for item in items)
        return VerificationStatus("none", claim=claim)
    return _stale_status(state, [run for run, _ in reported]) if reported else local


def gone_tests(state: BriefingState) -> Gone:
    """Return the tests that the work has lost. Other work has only what its handoff says."""
    is_current = state.is_work_tree and not state.requested_path
    return current_gone(state) if is_current else gone_in_handoff(state.handoff)


def _local_status(state: BriefingState) -> VerificationStatus:
    """Return what the test runs recorded in this work tree say."""
    if state.is_work_tree:
        verdict = state.verdict
        if not (record := verdict.record):
            return VerificationStatus("none")
        return _from_record(record)._replace(state=verdict.state, changed=verdict.changed)
    codes = _fingerprints(state, may_scan_disk=False) if state.test_runs else set()
    matching = [run for run in state.test_runs if run.code in codes and not run.edited]
    return _from_record(deciding_record(matching)) if matching else VerificationStatus("none")


def _from_record(record: records.RunRecord) -> VerificationStatus:
    return VerificationStatus(
        state_of(record),
        record.result.counts_text,
        f"{format_age(record.time)} ago",
        failing=record.failing,
        partial=record.partial,
    )


def _fingerprints(state: BriefingState, may_scan_disk: bool) -> set[str]:
    """Return the fingerprints that a run on the state's code can have.

    Scanning the work tree is expensive, so it is done only if a reported run can be for it.
    """
    handoff, head = state.shown_handoff, state.branch.head
    handoff_changed = any(change.path == state.path for change in state.uncommitted_changes)
    if head and not state.uncommitted_code:
        tree = EditedTree(head)
    elif state.uncommitted_code == [plan_path(handoff)] or (may_scan_disk and handoff_changed):
        tree = code_on_disk(state.logbook)
    else:
        return set()
    return equivalent_fingerprints(state.logbook, tree, handoff, state.recent_commits)


def _stale_status(state: BriefingState, reported: Sequence[ReportedRun]) -> VerificationStatus:
    """Return a stale status, with what changed since the newest run on recently committed code."""
    repo, head, logbook = state.repo, state.branch.head, state.logbook
    for commit in (*state.recent_commits, *filter(None, [state.drift.last_update])):
        code = commit_fingerprint(repo, commit.oid, logbook.own_paths)
        run = next((run for run in reported if run.covers(code)), None)
        if head and run:
            paths = (change.path for change in changes_between(repo, commit.oid, head))
            committed = (path for path in paths if not logbook.owns(path))
            changed = sorted({*state.uncommitted_code, *committed})
            return VerificationStatus(
                "stale", run.counts_text, changed=changed, partial=run.partial
            )
    return VerificationStatus("stale", reported[0].counts_text, partial=reported[0].partial)
