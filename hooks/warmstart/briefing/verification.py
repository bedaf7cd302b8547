"""The true state of the tests: verified on this code, stale, only claimed, or unknown."""

from collections.abc import Sequence
from typing import NamedTuple

from warmstart.briefing.state import WorkState
from warmstart.evidence import records
from warmstart.evidence.records import NO_TESTS
from warmstart.evidence.trailers import ReportedRun, parse_summary, runs
from warmstart.evidence.verdict import State
from warmstart.evidence.worktree import capture
from warmstart.git.fingerprint import commit_fingerprint, fingerprint
from warmstart.git.history import between
from warmstart.logbook.ledger import filled_items
from warmstart.text.sanitize import display_line
from warmstart.text.terminal import format_age, list_some


class VerificationStatus(NamedTuple):
    """What is known. With the state `none`, `claim` is what an author typed, if anything."""

    state: State
    counts: str = ""
    source: str = ""  # where the result comes from, as in "verified on this code …"
    changed: Sequence[str] = ()
    failing: Sequence[str] = ()
    claim: str = ""

    def describe(self) -> str:
        """The state in a sentence or two, safe to print."""
        if self.claim:
            return f'claimed, not verified: "{display_line(self.claim, 120)}".'
        if self.state == "none":
            return "no run recorded."
        counts = self.counts.capitalize()
        if self.state == "stale":
            changed = list_some([display_line(path) for path in self.changed], 2) or "the code"
            return f"stale. {counts}, before {changed} changed."
        if self.counts == NO_TESTS:
            return f"none ran when this code was tried {self.source}, so there is no pass yet."
        failing = f" Failing: {list_some([display_line(name, 120) for name in self.failing])}."
        said = f"{self.state}. {counts}, verified on this code {self.source}."
        return said + failing * bool(self.failing)


def verification_status(scene: WorkState) -> VerificationStatus:
    """Local records first; then what the handoff and the trailers say, held against the code."""
    local = _local(scene)
    if local.state in ("pass", "fail"):
        return local
    path = scene.lead
    typed = filled_items(scene.logbook.handoff(path), "verification") if path else []
    written = [found for item in typed if (found := parse_summary(item.text)) and found.code]
    trailers = [(found, f"(commit {c.oid[:7]})") for c in scene.recent for found in runs(c.message)]
    summaries = [*trailers, *((found, "(per the handoff)") for found in written)]
    if summaries and (code := _code(scene, with_disk=local.state == "none")):
        for found, source in summaries:
            if found.covers(code):
                return VerificationStatus(found.state, found.counts_text, source)
    if local.state == "stale":
        return local
    if typed and not written:
        return VerificationStatus(
            "none", claim="; ".join(item.text.removesuffix(".") for item in typed)
        )
    return _stale(scene, [found for found, _ in summaries]) if summaries else local


def _local(scene: WorkState) -> VerificationStatus:
    if scene.is_live:
        verdict = scene.desk.verdict
        if not (record := verdict.record):
            return VerificationStatus("none")
        return _from_record(record)._replace(state=verdict.state, changed=verdict.changed)
    known = records.load(scene.repo)
    code = _code(scene, with_disk=False) if known else None
    matching = [record for record in known if record.code == code and not record.edited]
    return _from_record(matching[0]) if matching else VerificationStatus("none")


def _from_record(record: records.RunRecord) -> VerificationStatus:
    state: State = "pass" if record.passed else "fail"
    return VerificationStatus(
        state, record.counts_text, f"{format_age(record.time)} ago", failing=record.failing
    )


def _code(scene: WorkState, with_disk: bool) -> str | None:
    """The fingerprint of the scene's code. Reading the disk is dear, and is done once at most."""
    own = scene.logbook.own_paths
    if not scene.dirty:
        head = scene.branch.head
        return commit_fingerprint(scene.repo, head, own) if head else None
    if not with_disk or not any(change.path == scene.path for change in scene.uncommitted):
        return None
    disk = capture(scene.logbook)
    return fingerprint(scene.repo, disk.tracked.plus(disk.untracked), own)


def _stale(scene: WorkState, summaries: Sequence[ReportedRun]) -> VerificationStatus:
    """The newest run whose code is in recent history can say what has changed since."""
    repo, head = scene.repo, scene.branch.head
    for commit in (*scene.recent, *filter(None, [scene.drift.anchor])):
        code = commit_fingerprint(repo, commit.oid, scene.logbook.own_paths)
        for found in summaries:
            if head and found.covers(code):
                paths = (change.path for change in between(repo, commit.oid, head))
                changed = {*scene.dirty, *(p for p in paths if not scene.logbook.owns(p))}
                return VerificationStatus("stale", found.counts_text, changed=sorted(changed))
    return VerificationStatus("stale", summaries[0].counts_text)
