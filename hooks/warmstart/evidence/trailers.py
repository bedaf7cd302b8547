"""Write and parse the trailers of a checkpoint, and the handoff's `verification` field."""

import hashlib
import os
import re
from collections.abc import Iterable
from typing import Any, NamedTuple, cast

from warmstart.evidence.outcomes import passed_tests
from warmstart.evidence.records import COUNT_UNKNOWN, ERROR_SHOWN, NO_TESTS, Counts
from warmstart.evidence.verdict import Verdict, VerdictState, staged_verdict
from warmstart.files import write_atomically
from warmstart.format.parsed import NOT_RUN
from warmstart.git.message import (
    CHECKPOINT,
    EXIT_TESTS_MET,
    REVERTS,
    TESTS_GONE,
    VERIFIED,
    read_message,
    read_message_conventions,
    with_trailers,
)
from warmstart.git.repo import Repo
from warmstart.logbook.branch import Branch
from warmstart.logbook.store import Logbook, handoff_id
from warmstart.text.terminal import one_line, plural

_MAX_COLUMNS = 80  # gitlint's default

_CHECKPOINT_LINE = r"Checkpoint:\s+(.+?)\s+\(\d+ done, \d+ pending, \d+ next\)"
_NUMBER = "[0-9]{1,20}"
_TESTS_GONE_LINE = rf"Tests-gone: ({_NUMBER}) \(({_NUMBER}) failing\)"
_REPORTED_RUN = (
    rf"(?:^|: )(?P<state>pass|fail|unconfirmed|partial|stale), "
    rf"(?P<counts>(?:{_NUMBER} passed, {_NUMBER} failed|{NO_TESTS}|{COUNT_UNKNOWN})"
    rf"(?:, {_NUMBER} skipped)?(?:, exit {_NUMBER}|, {ERROR_SHOWN})?)"
    r"(?P<partial>, partial)?"
    r"(?:, [0-9][0-9,]{0,19} untracked files? left out)?"
    r", code (?P<code>[0-9a-f]{12})"
    r"(?: \((?P<tracked_code>[0-9a-f]{12}) without untracked files\))?\.?"
    rf"(?: {EXIT_TESTS_MET}(?P<met>(?: [0-9a-f]{{8}})+))?$"
)

# Narrow enough to leave alone a team's own trailers of the same names.
_OUR_TRAILERS = (
    rf"{_CHECKPOINT_LINE}\s*$"
    r"|Verified: (none\s*$|(pass|fail|unconfirmed|partial|stale)\b.*\bcode [0-9a-f]{12}\s*$)"
    rf"|{_TESTS_GONE_LINE}\s*$"
    rf"|{EXIT_TESTS_MET}(\s+[0-9a-f]{{8}})+\s*$"
)


class ReportedRun(NamedTuple):
    """Hold what a trailer or a handoff says about the tests."""

    state: VerdictState
    counts_text: str = ""
    code: str = ""
    tracked_code: str = ""
    partial: bool = False
    met: tuple[str, ...] = ()  # the ids of the exit tests that passed

    def covers(self, fingerprint: str) -> bool:
        """Return whether this is a result for the code with that fingerprint."""
        codes = filter(None, (self.code, self.tracked_code))
        return self.state != "stale" and fingerprint in codes


def add_trailers(logbook: Logbook, branch: Branch, file: str) -> None:
    """Add the trailers to the commit message in `file`, replacing those of an amended commit."""
    if not logbook.config.trailers:
        return
    message = read_message(file)
    conventions = read_message_conventions(logbook.repo, message)
    trailers = _trailers(logbook, branch)
    # After `git revert -n`, a message of the author's own is all that would be left of the revert.
    reverted = logbook.repo.resolve("REVERT_HEAD")
    if reverted and reverted[:7] not in message and _only_undoes(logbook.repo, reverted):
        trailers.append(f"{REVERTS} {reverted}")
    updated = with_trailers(message, trailers, _OUR_TRAILERS, conventions)
    if updated != message:
        write_atomically(file, updated.encode(errors="surrogateescape"), sync=False)


def _only_undoes(repo: Repo, commit: str) -> bool:
    """Return whether the staged changes are the reverse of a commit, and nothing else."""
    options = ("diff", "--no-ext-diff", "--no-color", "--no-renames", "--binary", "-U0")
    patches = (repo.try_git(*options, *args) for args in (["--cached"], [commit, f"{commit}^"]))
    staged, reverse = (repo.git("patch-id", input=os.fsencode(each or "")) for each in patches)
    return staged == reverse


def _trailers(logbook: Logbook, branch: Branch) -> list[str]:
    """Return the trailers for the staged code. A branch with no handoff gets no `Checkpoint:`."""
    repo, path = logbook.repo, branch.current
    name, text = f"trailers {logbook.config.field_names}", logbook.read(path) or b""
    handoff = repo.cache.get_or_compute(name, text, lambda: _describe_handoff(logbook, path))
    verdict = staged_verdict(logbook, handoff["plan"])
    trailers = []
    if branch.own:
        trailers.append([CHECKPOINT, one_line(handoff_id(path)), f"({handoff['counts']})"])
    has_tests = verdict.record and verdict.record.counts != Counts()
    value = verified_value(verdict) if has_tests else "none"
    trailers.append([VERIFIED, *re.split("(?<=,) ", value)])
    if met := passed_tests(repo, verdict.records, handoff["exit_tests"]):
        trailers.append([EXIT_TESTS_MET, *map(exit_test_id, met)])
    newest = verdict.records[0] if verdict.records else verdict.record
    if verdict.state != "stale" and newest and len(newest.gone) == 2 and not branch.is_base:
        trailers.append([TESTS_GONE, "{} ({} failing)".format(*newest.gone)])
    return [line for parts in trailers for line in _fold(parts)]


def _describe_handoff(logbook: Logbook, path: str) -> dict[str, Any]:
    # Imported here to keep them off the commit path when the result is cached.
    from warmstart.logbook.items import filled_items
    from warmstart.logbook.plan_file import named_in, plan_path

    handoff = logbook.handoff(path)
    fields = ("done", "pending", "next")
    return {
        "counts": ", ".join(f"{len(filled_items(handoff, field))} {field}" for field in fields),
        "plan": plan_path(handoff),
        "exit_tests": named_in(handoff, "exit_tests"),
    }


def _fold(parts: Iterable[str]) -> list[str]:
    """Join the parts of a trailer, and wrap it onto indented lines if it is too wide."""
    lines: list[str] = []
    for part in parts:
        if lines and len(f"{lines[-1]} {part}") <= _MAX_COLUMNS:
            lines[-1] += f" {part}"
        else:
            lines.append(f"  {part}" if lines else part)
    return lines


def exit_test_id(name: str) -> str:
    """Return the short hash that stands for an exit test, whose name may be any text."""
    return hashlib.sha1(name.encode(errors="replace")).hexdigest()[:8]


def verified_value(verdict: Verdict) -> str:
    """Return the value of the `Verified:` trailer. It holds none of the user's text."""
    if not verdict.record:
        return verdict.state
    parts = [verdict.state, verdict.record.result.counts_text]
    if verdict.record.partial and verdict.state != "partial":
        parts.append("partial")
    if verdict.left_out:
        parts.append(f"{plural(verdict.left_out, 'untracked file')} left out")
    return ", ".join([*parts, f"code {verdict.code}"])


def verification_field(verdict: Verdict, met: Iterable[str] = ()) -> str:
    """Return the handoff's `verification` field, as Markdown. `met` names its met exit tests.

    It is not yet known whether the untracked files will be committed, so the field gives the
    fingerprint both with and without them.
    """
    from warmstart.format.inline import as_code  # the commit-msg hook loads this module

    if not verdict.record:
        return NOT_RUN
    line = f"{as_code(verdict.record.command)}: {verified_value(verdict)}"
    if verdict.tracked_code not in ("", verdict.code):
        line += f" ({verdict.tracked_code} without untracked files)"
    if ids := " ".join(map(exit_test_id, met)):
        line += f". {EXIT_TESTS_MET} {ids}"
    return line


def parse_reported_run(text: str) -> ReportedRun | None:
    """Parse a `Verified:` trailer or a `verification` field.

    Return None for any other wording, such as a result typed by hand.
    """
    text = " ".join(text.split())
    if text.removeprefix("Verified: ").rstrip(".").lower() in ("none", NOT_RUN.lower()):
        return ReportedRun("none")
    if not (match := re.search(_REPORTED_RUN, text)):
        return None
    state, counts, partial, code, tracked_code, met = match.groups("")
    is_partial = bool(partial) or state == "partial"
    return ReportedRun(
        cast(VerdictState, state), counts, code, tracked_code, is_partial, tuple(met.split())
    )


def checkpoint_ids(message: str) -> list[str]:
    """Return the handoff ids in the `Checkpoint:` trailers of a commit message.

    A squashed commit may hold several trailers, indented and anywhere in the message.
    """
    return re.findall(rf"(?m)^[ \t]*{_CHECKPOINT_LINE}", message)


def reported_gone(message: str) -> tuple[int, int]:
    """Return how many tests a commit's trailer counts as gone, and how many were failing."""
    match = re.search(rf"(?m)^[ \t]*{_TESTS_GONE_LINE}", message)
    return (int(match[1]), int(match[2])) if match else (0, 0)


def reported_runs(message: str) -> list[ReportedRun]:
    """Return the test runs in the `Verified:` trailers of a commit message."""
    continuation = rf"(?:(?<=,)\r?\n[ \t]+.*)*(?:\s+{EXIT_TESTS_MET}(?:\s+[0-9a-f]{{8}}\b)+)?"
    trailers = re.findall(rf"(?m)^[ \t]*(Verified: [^\r\n]*{continuation})", message)
    return [run for text in trailers if (run := parse_reported_run(text)) and run.code]
