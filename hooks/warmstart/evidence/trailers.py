"""Write and parse the `Checkpoint:` and `Verified:` trailers and the `verification` field."""

import re
from pathlib import Path
from typing import NamedTuple, cast

from warmstart.evidence.records import COUNT_UNKNOWN, NO_TESTS
from warmstart.evidence.verdict import Verdict, VerdictState, staged_verdict
from warmstart.files import write_atomically
from warmstart.git.message import (
    MESSAGE_CONFIG_ARGS,
    decode_message,
    read_message_conventions,
    with_trailers,
)
from warmstart.logbook.branch import current_branch_state
from warmstart.logbook.store import Logbook, handoff_id
from warmstart.markdown.inline import as_code
from warmstart.text.terminal import one_line, plural

NOT_RUN = "Not run"

_CHECKPOINT = r"Checkpoint: (.+) \(\d+ done, \d+ pending, \d+ next\)"
_NUMBER = "[0-9]{1,20}"
_REPORTED_RUN = (
    rf"(?:^|: )(?P<state>pass|fail|stale), "
    rf"(?P<counts>(?:{_NUMBER} passed, {_NUMBER} failed|{NO_TESTS}|{COUNT_UNKNOWN})"
    rf"(?:, {_NUMBER} skipped)?(?:, exit {_NUMBER})?)"
    r"(?:, [0-9][0-9,]{0,19} untracked files? left out)?"
    r", code (?P<code>[0-9a-f]{12})"
    r"(?: \((?P<tracked_code>[0-9a-f]{12}) without untracked files\))?\.?$"
)

# Narrow enough to leave alone a team's own trailers of the same names.
_OUR_TRAILERS = (
    rf"{_CHECKPOINT}\s*$"
    r"|Verified: (none\s*$|(pass|fail|stale)\b.*\bcode [0-9a-f]{12}\b)"
)


class ReportedRun(NamedTuple):
    """Hold what a trailer or a handoff says about the tests."""

    state: VerdictState
    counts_text: str = ""
    code: str = ""
    tracked_code: str = ""

    def covers(self, fingerprint: str) -> bool:
        """Return whether this is a pass or a fail of the code with that fingerprint."""
        codes = filter(None, (self.code, self.tracked_code))
        return self.state in ("pass", "fail") and fingerprint in codes


def add_trailers(logbook: Logbook, file: Path) -> None:
    """Add the trailers to the commit message in `file`, replacing those of an amended commit."""
    logbook.repo.prefetch(*MESSAGE_CONFIG_ARGS)
    message = decode_message(file.read_bytes())
    verdict = staged_verdict(logbook)
    trailers = [f"Checkpoint: {_checkpoint_value(logbook)}", f"Verified: {verified_value(verdict)}"]
    conventions = read_message_conventions(logbook.repo, message)
    updated = with_trailers(
        message, [one_line(line) for line in trailers], _OUR_TRAILERS, conventions
    )
    if updated != message:
        write_atomically(file, updated.encode(errors="surrogateescape"), sync=False)


def _checkpoint_value(logbook: Logbook) -> str:
    """Return the value of the `Checkpoint:` trailer: the current handoff and its item counts."""
    path = current_branch_state(logbook).current
    name, text = f"counts {logbook.config.field_names}", logbook.snapshot.read(path) or b""
    counts = logbook.repo.cache.get_or_compute(name, text, lambda: _item_counts(logbook, path))
    return f"{handoff_id(path)} ({counts})"


def _item_counts(logbook: Logbook, path: str) -> str:
    # Imported here to keep it off the commit path when the counts are cached.
    from warmstart.logbook.ledger import filled_items

    handoff = logbook.handoff(path)
    fields = ("done", "pending", "next")
    return ", ".join(f"{len(filled_items(handoff, field))} {field}" for field in fields)


def verified_value(verdict: Verdict) -> str:
    """Return the value of the `Verified:` trailer. It holds none of the user's text."""
    if not verdict.record:
        return verdict.state
    parts = [verdict.state, verdict.record.result.counts_text]
    if verdict.left_out:
        parts.append(f"{plural(verdict.left_out, 'untracked file')} left out")
    return ", ".join([*parts, f"code {verdict.code}"])


def verification_field(verdict: Verdict) -> str:
    """Return the handoff's `verification` field, as Markdown.

    It is not yet known whether the untracked files will be committed, so the field gives the
    fingerprint both with and without them.
    """
    if not verdict.record:
        return NOT_RUN
    line = f"{as_code(verdict.record.command)}: {verified_value(verdict)}"
    if verdict.tracked_code not in ("", verdict.code):
        line += f" ({verdict.tracked_code} without untracked files)"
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
    state, counts, code, tracked_code = match.groups("")
    return ReportedRun(cast(VerdictState, state), counts, code, tracked_code)


def checkpoint_ids(message: str) -> list[str]:
    """Return the handoff ids in the `Checkpoint:` trailers of a commit message.

    A squashed commit may hold several trailers, indented and anywhere in the message.
    """
    return re.findall(rf"(?m)^[ \t]*{_CHECKPOINT}", message)


def reported_runs(message: str) -> list[ReportedRun]:
    """Return the test runs in the `Verified:` trailers of a commit message."""
    lines = re.findall(r"(?m)^[ \t]*(Verified: .*)", message)
    return [run for line in lines if (run := parse_reported_run(line)) and run.code]
