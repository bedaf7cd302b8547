"""Decide which exit tests were seen to pass: in a local test record, a trailer or the handoff."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from warmstart.evidence.gone import gone_in_handoff
from warmstart.evidence.known_tests import load_known_tests
from warmstart.evidence.outcomes import matches_any, recorded_outcomes
from warmstart.evidence.records import OID, known_litter, load_records
from warmstart.evidence.ticks import with_earlier_ticks
from warmstart.evidence.trailers import exit_test_id, parse_reported_run, reported_runs
from warmstart.evidence.verdict import Verdict, work_tree_verdict
from warmstart.evidence.worktree import scan_work_tree
from warmstart.format.parsed import Handoff
from warmstart.git.fingerprint import EditedTree, tree_fingerprint
from warmstart.git.history import LogEntry, read_log
from warmstart.git.refs import current_branch
from warmstart.git.snapshots import Commit
from warmstart.logbook.plan_file import named_in, plan_path
from warmstart.logbook.store import Logbook
from warmstart.text.sanitize import display_line

TESTED_PLAN_KEY = "tested-plan"  # in a handoff's metadata: `BLOB.DIGEST`
_RECENT_COMMITS = 20


class ExitProgress(NamedTuple):
    """Hold how many exit tests a handoff has, and the names of those that are unmet."""

    total: int
    unmet: list[str]

    @property
    def met(self) -> int:
        """Count the exit tests that are met."""
        return self.total - len(self.unmet)

    def describe(self) -> str:
        """Return a line such as "1 of 2 met; unmet: test_sort", or "" if there is no exit test."""
        unmet = f"; unmet: {', '.join(self.unmet)}" if self.unmet else ""
        return display_line(f"{self.met} of {self.total} met{unmet}") if self.total else ""


def exit_progress(
    logbook: Logbook, handoff: Handoff, head: str | None, verdict: Verdict | None = None
) -> ExitProgress:
    """Return which of a handoff's exit tests are unmet. See `met_exit_tests` for the arguments."""
    names = named_in(handoff, "exit_tests")
    met = met_exit_tests(logbook, handoff, head, verdict)
    return ExitProgress(len(names), [name for name in names if name not in met])


def met_exit_tests(
    logbook: Logbook, handoff: Handoff, head: str | None, verdict: Verdict | None = None
) -> list[str]:
    """Return the handoff's exit tests that were seen to pass on the code of the logbook's snapshot.

    `head` is the commit of that snapshot. Passing the work tree's `verdict` saves a scan.
    """
    if not (names := named_in(handoff, "exit_tests")):
        return []
    if not verdict and not isinstance(logbook.snapshot, Commit):
        verdict = work_tree_verdict(logbook, plan_path(handoff))
    repo = logbook.repo
    outcomes = recorded_outcomes(repo, verdict.records if verdict else (), names)
    reported = _reported_ids(logbook, handoff, head) if len(outcomes) < len(names) else set()
    gone = gone_in_handoff(handoff)
    if verdict and (known := load_known_tests(repo, current_branch(repo), with_names=False)):
        gone = known.all_gone(gone)
    failing = [test.name for test in gone.tests if test.was_failing]  # they have never passed
    passed = (name for name in names if outcomes.get(name, exit_test_id(name) in reported))
    return [name for name in passed if not matches_any(name, failing)]


def _reported_ids(logbook: Logbook, handoff: Handoff, head: str | None) -> set[str]:
    """Return the ids of the exit tests that the handoff or a trailer reports met on this code."""
    commits = read_log(logbook.repo, [head], f"-{_RECENT_COMMITS}", "--no-patch") if head else []
    runs = [run for commit in commits for run in reported_runs(commit.message)]
    runs += filter(None, map(parse_reported_run, handoff.texts("verification")))
    if not any(run.met for run in runs):
        return set()
    tree = EditedTree(head) if isinstance(logbook.snapshot, Commit) else code_on_disk(logbook)
    codes = equivalent_fingerprints(logbook, tree, handoff, commits)
    return {test_id for run in runs if run.code in codes for test_id in run.met}


def code_on_disk(logbook: Logbook) -> EditedTree:
    """Return the files of the work tree, without those that the tests wrote."""
    litter = known_litter(logbook.repo.top, load_records(logbook.repo))
    return scan_work_tree(logbook).tree(without=litter)


def equivalent_fingerprints(
    logbook: Logbook, tree: EditedTree, handoff: Handoff, commits: Iterable[LogEntry]
) -> set[str]:
    """Return the fingerprint of `tree`, and those that it had before its plan was ticked."""
    repo, trees = logbook.repo, [tree]
    if plan := plan_path(handoff):
        entries = (Commit(repo, commit.oid).entry(plan) for commit in commits)
        stored = handoff.metadata.get(TESTED_PLAN_KEY, "")
        digests = dict(re.findall(rf"^({OID})\.(\w+)$", stored))
        oids = [*digests, *(entry.oid for entry in entries if entry)]
        trees += with_earlier_ticks(logbook, tree, plan, oids, digests)
    return {tree_fingerprint(repo, version, logbook.own_paths) for version in trees}
