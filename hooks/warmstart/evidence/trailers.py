"""Write and parse `Checkpoint:`, `Verified:` and the `Verification` line."""

import re
from pathlib import Path
from typing import NamedTuple, cast

from warmstart.evidence.records import NO_TESTS, UNKNOWN
from warmstart.evidence.verdict import State, Verdict, judge_staged
from warmstart.files import write_atomically
from warmstart.git.message import SETTINGS, decode_message, read_conventions, with_trailers
from warmstart.logbook.branch import current_branch_state
from warmstart.logbook.store import Logbook, handoff_id
from warmstart.markdown.inline import as_code
from warmstart.text.terminal import one_line, plural

# A verdict as one line, for a trailer or a handoff, and back.


NOT_RUN = "Not run"

_N = "[0-9]{1,20}"
_SUMMARY = (
    rf"(?:^|: )(?P<state>pass|fail|stale), "
    rf"(?P<counts>(?:{_N} passed, {_N} failed|{NO_TESTS}|{UNKNOWN})"
    rf"(?:, {_N} skipped)?(?:, exit {_N})?)"
    r"(?:, (?P<left_out>[0-9][0-9,]{0,19}) untracked files? left out)?"
    r", code (?P<code>[0-9a-f]{12})"
    r"(?: \((?P<tracked_code>[0-9a-f]{12}) without untracked files\))?\.?$"
)


class ReportedRun(NamedTuple):
    """What a trailer or a handoff says about the tests."""

    state: State
    counts_text: str = ""
    code: str = ""
    tracked_code: str = ""
    left_out: int = 0

    def covers(self, fingerprint: str) -> bool:
        """Whether this is a pass or a fail of the code with that fingerprint."""
        codes = filter(None, (self.code, self.tracked_code))
        return self.state in ("pass", "fail") and fingerprint in codes


def trailer(verdict: Verdict) -> str:
    """The value of `Verified:`. It holds no text of the user's."""
    if not verdict.record:
        return verdict.state
    parts = [verdict.state, verdict.record.counts_text]
    if verdict.left_out:
        parts.append(f"{plural(verdict.left_out, 'untracked file')} left out")
    return ", ".join([*parts, f"code {verdict.code}"])


def handoff_line(verdict: Verdict) -> str:
    """The `verification` field, as Markdown.

    Nobody knows yet whether the untracked files will be committed, so it names the code both ways.
    """
    if not verdict.record:
        return NOT_RUN
    line = f"{as_code(verdict.record.command)}: {trailer(verdict)}"
    if verdict.tracked_code not in ("", verdict.code):
        line += f" ({verdict.tracked_code} without untracked files)"
    return line


def parse_summary(text: str) -> ReportedRun | None:
    """Read either form back. None for other wording, such as a result typed by hand."""
    text = " ".join(text.split())
    if text.removeprefix("Verified: ").rstrip(".").lower() in ("none", NOT_RUN.lower()):
        return ReportedRun("none")
    if not (found := re.search(_SUMMARY, text)):
        return None
    state, counts, left_out, code, tracked_code = found.groups("")
    number = int(left_out.replace(",", "") or 0)
    return ReportedRun(cast(State, state), counts, code, tracked_code, number)


# What a commit message says as a checkpoint. A squash may bury several, and indent them.


def checkpoints(message: str) -> list[str]:
    """The ids of the handoffs that it names."""
    return re.findall(r"(?m)^[ \t]*Checkpoint: (.+) \(\d+ done, \d+ pending, \d+ next\)", message)


def runs(message: str) -> list[ReportedRun]:
    """The test runs that it reports."""
    lines = re.findall(r"(?m)^[ \t]*(Verified: .*)", message)
    return [found for line in lines if (found := parse_summary(line)) and found.code]


# The trailers that make every commit a checkpoint.


# Narrow enough to leave alone a team's own trailers of the same names.
OURS = (
    r"Checkpoint: .+ \(\d+ done, \d+ pending, \d+ next\)\s*$"
    r"|Verified: (none\s*$|(pass|fail|stale)\b.*\bcode [0-9a-f]{12}\b)"
)


def add_checkpoint(logbook: Logbook, file: Path) -> None:
    """Add the trailers to the commit message in `file`, replacing those of an amended commit."""
    logbook.repo.prefetch(*SETTINGS)
    message = decode_message(file.read_bytes())
    verdict = judge_staged(logbook, explain=False)
    trailers = [f"Checkpoint: {_progress(logbook)}", f"Verified: {trailer(verdict)}"]
    conventions = read_conventions(logbook.repo, message)
    marked = with_trailers(message, [one_line(line) for line in trailers], OURS, conventions)
    if marked != message:
        write_atomically(file, marked.encode(errors="surrogateescape"), sync=False)


def _progress(logbook: Logbook) -> str:
    path = current_branch_state(logbook).current
    name, text = f"counts {logbook.config.field_names}", logbook.snapshot.read(path) or b""
    counts = logbook.repo.cache.get_or_compute(name, text, lambda: _counts(logbook, path))
    return f"{handoff_id(path)} ({counts})"


def _counts(logbook: Logbook, path: str) -> str:
    from warmstart.logbook.ledger import filled_items

    handoff = logbook.handoff(path)
    return ", ".join(f"{len(filled_items(handoff, f))} {f}" for f in ("done", "pending", "next"))
